"""Turns the designs into the eight built-in cars."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, WHEELS, Car, CarLook
from podrace.files.scenery import Mesh, Page
from podrace.support.records import Floats
from podrace.workshop.builtin.designs import (
    BUILDS,
    DESIGNS,
    FLAME,
    GLASS,
    HALF_LENGTH,
    HALF_WIDTH,
    HIGHEST,
    LOWEST,
    METAL,
    SIDE_VIEW,
    TAIL,
    TOP_VIEW,
    TYRE,
    WHEEL,
    Area,
    Design,
    Jet,
    Shell,
    livery,
)
from podrace.workshop.dressing.faces import (
    Faces,
    between,
    joined,
    lathe,
    patch,
    quads,
    welded,
    with_area,
)

PAGE = 0
WHEEL_RADIUS, TYRE_WIDTH, WHEEL_SIDES, JET_SIDES = 0.45, 0.44, 16, 8
AXLE_X, AXLE_Y = 1.6, 1.2
DENT_DEPTH = 0.07  # for each state of damage

Part = TypeVar("Part", Shell, Jet)

SIDE_REACH = 0.9  # the side parts lie within this of the middle


def body(design: Design) -> Faces:
    axles = [
        Shell(((x - 0.1, AXLE_Y, -0.06, 0.06), (x + 0.1, AXLE_Y, -0.06, 0.06)), 0, 1, "metal")
        for x in (-AXLE_X, AXLE_X)
    ]
    shells = [twin for shell in (*design.shells, *axles) for twin in _twins(shell)]
    jets = [twin for jet in design.jets for twin in _twins(jet)]
    faces = with_area(joined([*map(_shell, shells), *map(_jet, jets)]))
    faces.light[:] = 1
    return faces


def dented(faces: Faces, state: int) -> Faces:
    """Corners move by where they are, so that faces which met still meet."""
    x, y, z = faces.points.T
    knocks = np.sin(np.stack([7 * y + 11 * z, 5 * x + 13 * z + 1, 6 * x + 9 * y + 2]).T)
    points = faces.points * (1 - 0.015 * state) + state * DENT_DEPTH * knocks
    return replace(faces, points=points, light=faces.light - 0.05 * state * (1 + knocks[..., 0]))


def wheel() -> Faces:
    drum = _drum(
        WHEEL_RADIUS, WHEEL_RADIUS, -TYRE_WIDTH / 2, TYRE_WIDTH / 2, WHEEL_SIDES, TYRE, WHEEL
    )
    drum.light[:] = 1
    return drum.placed([0, 0, 0], np.pi / 2)


def _twins(part: Part) -> Iterator[Part]:
    yield part
    if part.y:
        yield part._replace(y=-part.y)


def _within(area: Area, across: Floats, down: Floats) -> Floats:
    shares = np.stack([across, down], axis=-1).clip(0.015, 0.985)
    return np.asarray(area[:2] + shares * np.subtract(area[2:], area[:2]))


def _shell(shell: Shell) -> Faces:
    square = shell.squareness
    # Half of a section, from the keel up to the spine: shares of its half width and its height.
    half = np.array(
        [
            [0, 0],
            [0.7 + 0.3 * square, 0],
            [1, 0.3 + 0.4 * square],
            [0.45 + 0.45 * square, 0.86 + 0.14 * square],
            [0, 1],
        ]
    )
    outline = np.vstack([half, half[-2::-1] * [-1, 1]])
    rings = [
        np.c_[
            np.full(len(outline), x),
            shell.y + width * outline[:, 0],
            low + (high - low) * outline[:, 1],
        ]
        for x, width, low, high in shell.sections
    ]
    skin = quads([between(rear, front) for rear, front in pairwise(rings)], PAGE)
    fan = np.array([[0, 1, 2, 2], [0, 2, 3, 4], [0, 4, 5, 6], [0, 6, 7, 7]])
    tail, nose = quads(rings[0][fan], PAGE).flipped(), quads(rings[-1][fan], PAGE)
    faces = joined([skin, nose, tail])
    x, y, z = np.moveaxis(faces.points, 2, 0)
    low, high = z.min(), z.max()
    along, normal = 0.5 + x / (2 * HALF_LENGTH), np.abs(faces.facing[:, :1])
    if shell.finish == "paint":
        from_side = _within(SIDE_VIEW, along, (HIGHEST - z) / (HIGHEST - LOWEST))
        from_above = _within(TOP_VIEW, along, 0.5 - y / (2 * HALF_WIDTH))
        faces.uvs = np.where(normal[..., 1:2] > normal[..., 2:], from_side, from_above)
        _, width, low, high = shell.sections[0]
        if min(2 * width, high - low) > 0.18:
            stern = _within(TAIL, 0.5 + (y - shell.y) / (2 * width), (high - z) / (high - low))
            faces.uvs[-len(fan) :] = stern[-len(fan) :]
    else:
        faces.uvs = _within(
            GLASS if shell.finish == "glass" else METAL, along, (high - z) / (high - low)
        )
    return faces


def _drum(
    rear_radius: float,
    front_radius: float,
    rear: float,
    front: float,
    sides: int,
    skin: Area,
    ends: Area,
) -> Faces:
    """A cylinder along X."""
    tube = lathe([(rear_radius, rear), (front_radius, front)], sides, PAGE)
    tube.uvs[:] = _within(skin, *patch().T[::-1])
    rim = tube.points[:, 0, :2] / rear_radius
    fan = np.array([[0, corner, corner + 1, corner + 2] for corner in range(1, sides - 2, 2)])
    uvs = _within(ends, *np.moveaxis(0.5 + rim[fan] / 2, 2, 0))
    caps = (
        quads(tube.points[:, 0][fan], PAGE, uvs).flipped(),
        quads(tube.points[:, 3][fan], PAGE, uvs),
    )
    faces = joined([tube, *caps])
    faces.points = faces.points[..., [2, 0, 1]]
    return faces


def _jet(jet: Jet) -> Faces:
    drum = _drum(jet.radius, 0.8 * jet.radius, jet.rear, jet.front, JET_SIDES, METAL, FLAME)
    return drum.placed([0, jet.y, jet.z])


def builtin_cars(bare: bool = False) -> list[Car]:
    hubs = np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]]) * [AXLE_X, AXLE_Y, 0]
    return [
        Car(
            design.name,
            design.settings,
            hubs.copy(),
            WHEEL_RADIUS,
            CarLook([], [], []) if bare else _look(design, number),
            build=BUILDS[design.name],
        )
        for number, design in enumerate(DESIGNS, 1)
    ]


def _look(design: Design, number: int) -> CarLook:
    return car_look(body(design), [welded(wheel())] * len(WHEELS), [livery(design, number)])


def car_look(faces: Faces, wheels: list[Mesh], pages: list[Page]) -> CarLook:
    """Cuts a body into its parts, and dents them."""
    x, y, _ = faces.points.mean(axis=1).T
    parts = 2 * np.digitize(-x, [-SIDE_REACH, SIDE_REACH]) + (y < 0)
    states = [dented(faces, state) for state in range(DAMAGE_STATES)]
    meshes = [[welded(state[parts == part]) for part in range(len(BODY_PARTS))] for state in states]
    return CarLook(meshes, wheels, pages)
