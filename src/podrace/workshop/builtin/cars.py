"""The eight built-in cars."""

import numpy as np

from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, WHEELS, Car, CarLook
from podrace.workshop.builtin.bodywork import AXLE_X, AXLE_Y, WHEEL_RADIUS, body, dented, wheel
from podrace.workshop.builtin.designs import DESIGNS, Design
from podrace.workshop.builtin.liveries import livery
from podrace.workshop.dressing.faces import welded

SIDE_REACH = 0.9  # the side parts lie within this of the middle


def builtin_cars() -> list[Car]:
    hubs = np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]]) * [AXLE_X, AXLE_Y, 0]
    return [
        Car(design.name, design.settings, hubs.copy(), WHEEL_RADIUS, _look(design, number))
        for number, design in enumerate(DESIGNS, 1)
    ]


def _look(design: Design, number: int) -> CarLook:
    faces = body(design)
    x, y, _ = faces.points.mean(axis=1).T
    parts = 2 * np.digitize(-x, [-SIDE_REACH, SIDE_REACH]) + (y < 0)
    states = [dented(faces, state) for state in range(DAMAGE_STATES)]
    meshes = [[welded(state[parts == part]) for part in range(len(BODY_PARTS))] for state in states]
    return CarLook(meshes, [welded(wheel())] * len(WHEELS), [livery(design, number)])
