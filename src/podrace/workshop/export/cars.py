"""A car as glTF: its undamaged body parts and its wheels, facing +Z as glTF's models do."""

import numpy as np

from podrace.files.car_file import BODY_PARTS, WHEELS, Car
from podrace.workshop.export.glb import Glb
from podrace.workshop.export.meshes import Painter

_NOSE_TO_THE_FRONT = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])


def car_glb(car: Car) -> bytes:
    glb = Glb()
    painter = Painter(glb, car.name, car.look.pages)
    on_the_ground = np.array([0.0, 0.0, car.wheel_radius])
    pieces = [
        *zip(map("body {}".format, BODY_PARTS), car.look.body[0], np.zeros((6, 3)), strict=True),
        *zip(map("wheel {}".format, WHEELS), car.look.wheels, car.wheel_positions, strict=True),
    ]
    nodes = [
        glb.node(name, mesh, place @ _NOSE_TO_THE_FRONT + on_the_ground, _NOSE_TO_THE_FRONT)
        for name, piece, place in pieces
        if (mesh := painter.mesh(name, piece)) is not None
    ]
    return glb.to_bytes(car.name, glb.group(car.name, nodes))
