"""A car from a mesh and five settings."""

import re

import numpy as np

from podrace.files.car_file import MOST_IN_TOTAL, MOST_PER_SETTING, Car, CarSettings
from podrace.files.read_car import MOST_AXLE_WIDTH, WHEEL_CORNERS, WHEELBASE_RANGE
from podrace.files.scenery import VISIBLE
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.track.geometry import RIDE_HEIGHT
from podrace.workshop.builtin.bodywork import car_look
from podrace.workshop.dressing.faces import welded, with_area
from podrace.workshop.glb import NOSE_TO_THE_FRONT
from podrace.workshop.meshes.mesh_file import MeshFile
from podrace.workshop.meshes.textures import coloured, painted

MOST_CAR_TRIANGLES = 20_000  # its file holds the body three times
SHORTEST_CAR = 1.5
_CAR_PAGE = 128
_USUAL_HUBS = np.array([0.32, 0.42, 0.0])  # as shares of the length and the width


def car_settings(stated: str | None) -> CarSettings:
    if stated is None:
        return CarSettings()
    if re.fullmatch(r"( *[0-9]{1,3} *,){4} *[0-9]{1,3} *", stated):
        settings = CarSettings(*map(int, stated.split(",")))
        if max(settings) <= MOST_PER_SETTING and sum(settings) <= MOST_IN_TOTAL:
            return settings
    limits = f"each 0 to {MOST_PER_SETTING}, and at most {MOST_IN_TOTAL} together"
    raise InputError("--settings", f"needs five numbers with commas between them, {limits}")


def mesh_car(mesh: MeshFile, name: str, settings: CarSettings) -> Car:
    """Objects with `wheel` in their names turn, if there are some at each corner."""
    counts = [len(piece.corners) for piece in mesh.pieces]
    if sum(counts) > MOST_CAR_TRIANGLES:
        cause = f"has {sum(counts):,} triangles, and a car's limit is {MOST_CAR_TRIANGLES:,}"
        raise InputError(mesh.path, cause)
    faces, pages = painted(mesh.path, mesh.pieces, _CAR_PAGE)
    faces = faces.turned(NOSE_TO_THE_FRONT.T)
    faces.properties |= VISIBLE
    middle, size = _box(faces.points)
    length, width, _ = size
    if not max(SHORTEST_CAR, width) <= length <= WHEELBASE_RANGE[1] or width > MOST_AXLE_WIDTH:
        rule = f"A car is {SHORTEST_CAR} to {WHEELBASE_RANGE[1]:g} long and faces +Z (Blender's -Y)"
        cause = f"is {length:.3g} long and {width:.3g} wide. {rule}; see --scale"
        raise InputError(mesh.path, cause)
    names = ["wheel" in piece.name and "steering" not in piece.name for piece in mesh.pieces]
    x, y, _ = (faces.points.mean(axis=1) - middle).T
    corners = np.where(np.repeat(names, counts), 2 * (x < 0) + (y < 0), -1)
    wheels = [faces[corners == corner] for corner in range(len(WHEEL_CORNERS))]
    if all(map(len, wheels)):
        hubs, sizes = np.array([_box(wheel.points) for wheel in wheels]).swapaxes(0, 1)
        faces, radius = faces[corners < 0], float(sizes[:, 2].mean() / 2)
    else:
        hubs = middle + WHEEL_CORNERS * _USUAL_HUBS * size + (0, 0, RIDE_HEIGHT - size[2] / 2)
        wheels, radius = [faces[corners < -1]] * len(wheels), RIDE_HEIGHT
    origin = hubs.mean(axis=0)
    turning = [welded(with_area(w.placed(-hub))) for w, hub in zip(wheels, hubs, strict=True)]
    look = car_look(with_area(faces.placed(-origin)), turning, pages)
    for part in (*(part for state in look.body for part in state), *look.wheels):
        coloured(part)
    return Car(name, settings, (hubs - origin) * (1, 1, 0), radius, look)


def _box(points: Floats) -> tuple[Floats, Floats]:
    """The middle and the size."""
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    return (low + high) / 2, high - low
