"""Shapes and paints the eight built-in cars, from their designs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, WHEELS, Car, CarLook
from podrace.files.scenery import Mesh, Page
from podrace.support.records import Floats
from podrace.workshop.builtin.designs import DESIGNS, Design, Jet, Pattern, Shell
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
from podrace.workshop.paint.brushes import (
    SIZE,
    band,
    gradient,
    lettering,
    noise,
    over,
    page_of,
    rgb,
    shaded,
    stripes,
)

PAGE = 0
WHEEL_RADIUS, TYRE_WIDTH, WHEEL_SIDES, JET_SIDES = 0.45, 0.44, 16, 8
AXLE_X, AXLE_Y = 1.6, 1.2
DENT_DEPTH = 0.07  # for each state of damage

# What the views cover, in the car's own units.
HALF_LENGTH, HALF_WIDTH, LOWEST, HIGHEST = 2.6, 1.5, -0.35, 1.6
# Where they lie on the page: left, top, right, bottom.
TOP_VIEW, SIDE_VIEW = (0.0, 0.0, 1.0, 0.5), (0.0, 0.5, 1.0, 0.75)
TAIL, WHEEL, FLAME = (0.0, 0.75, 0.25, 1.0), (0.25, 0.75, 0.5, 1.0), (0.5, 0.75, 0.75, 1.0)
GLASS, METAL, TYRE = (0.75, 0.75, 0.875, 1.0), (0.875, 0.75, 1.0, 0.875), (0.875, 0.875, 1.0, 1.0)
DRAWN = 2 * SIZE  # and then halved, for smooth edges
DARK = 0x18181C

Area = tuple[float, float, float, float]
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
    profile = [(WHEEL_RADIUS, -TYRE_WIDTH / 2), (WHEEL_RADIUS, TYRE_WIDTH / 2)]
    drum = _drum(profile, WHEEL_SIDES, TYRE, WHEEL)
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
    across = [0, 0.7 + 0.3 * square, 1, 0.45 + 0.45 * square, 0]
    half = np.c_[across, [0, 0, 0.3 + 0.4 * square, 0.86 + 0.14 * square, 1]]
    out, up = np.vstack([half, half[-2::-1] * [-1, 1]]).T
    rings = [
        np.c_[np.full(len(out), x), shell.y + width * out, low + (high - low) * up]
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
        area = GLASS if shell.finish == "glass" else METAL
        faces.uvs = _within(area, along, (high - z) / (high - low))
    return faces


def _drum(profile: list[tuple[float, float]], sides: int, skin: Area, ends: Area) -> Faces:
    """A cylinder along X, from the radius and the X of its rear and its front."""
    tube = lathe(profile, sides, PAGE)
    tube.uvs[:] = _within(skin, *patch().T[::-1])
    rim = tube.points[:, 0, :2] / profile[0][0]
    fan = np.array([[0, corner, corner + 1, corner + 2] for corner in range(1, sides - 2, 2)])
    uvs = _within(ends, *np.moveaxis(0.5 + rim[fan] / 2, 2, 0))
    rear, front = (quads(tube.points[:, corner][fan], PAGE, uvs) for corner in (0, 3))
    faces = joined([tube, rear.flipped(), front])
    faces.points = faces.points[..., [2, 0, 1]]
    return faces


def _jet(jet: Jet) -> Faces:
    drum = _drum([(jet.radius, jet.rear), (0.8 * jet.radius, jet.front)], JET_SIDES, METAL, FLAME)
    return drum.placed([0, jet.y, jet.z])


def builtin_cars(bare: bool = False) -> list[Car]:
    hubs = np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]]) * [AXLE_X, AXLE_Y, 0]
    cars, blank, wheels = [], CarLook([], [], []), [welded(wheel())] * len(WHEELS)
    for number, design in enumerate(DESIGNS, 1):
        look = blank if bare else car_look(body(design), wheels, [livery(design, number)])
        name, settings, build = design.name, design.settings, design.build
        cars.append(Car(name, settings, hubs.copy(), WHEEL_RADIUS, look, build=build))
    return cars


def car_look(faces: Faces, wheels: list[Mesh], pages: list[Page]) -> CarLook:
    """Cuts a body into its parts, and dents them."""
    x, y, _ = faces.points.mean(axis=1).T
    parts = 2 * np.digitize(-x, [-SIDE_REACH, SIDE_REACH]) + (y < 0)
    states = [dented(faces, state) for state in range(DAMAGE_STATES)]
    meshes = [[welded(state[parts == part]) for part in range(len(BODY_PARTS))] for state in states]
    return CarLook(meshes, wheels, pages)


def livery(design: Design, number: int) -> Page:
    random = np.random.default_rng(number)
    views = {
        TOP_VIEW: _top(design, number),
        SIDE_VIEW: _side(design),
        TAIL: _tail(design),
        WHEEL: _wheel(design, number),
        FLAME: gradient(_polar(FLAME)[0], 0xFFFFFF, 0xFFF0B0, 0xFF9020, 0xB02810, DARK, 0x9098A0),
        GLASS: gradient(_grid(GLASS)[1], 0x88B8D8, 0x284868, 0x101828, 0x182838),
        METAL: gradient(stripes(_grid(METAL)[0], 4, 0.2), 0x70747C, 0x383840),
        TYRE: gradient(stripes(_grid(TYRE)[1], 4, 0.2), 0x2C2C30, DARK),
    }
    picture = np.zeros((DRAWN, DRAWN, 3))
    for area, view in views.items():
        left, top, right, bottom = (round(DRAWN * share) for share in area)
        picture[top:bottom, left:right] = view
    picture = picture.reshape(SIZE, 2, SIZE, 2, 3).mean(axis=(1, 3))
    return page_of(shaded(picture, 0.018 * noise(random, 10, 4)))


def _grid(area: Area) -> tuple[Floats, Floats]:
    """Across and down the area, from 0 to 1."""
    columns, rows = round(DRAWN * (area[2] - area[0])), round(DRAWN * (area[3] - area[1]))
    across, down = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
    return across, down


def _polar(area: Area) -> tuple[Floats, Floats]:
    across, down = (2 * values - 1 for values in _grid(area))
    return np.hypot(across, down), np.arctan2(down, across) / (2 * np.pi)


def _pattern(pattern: Pattern, x: Floats, out: Floats) -> Floats:
    """Where the second colour goes. `out` is the distance from the car's spine."""
    match pattern:
        case "stripes":
            return band(out, 0.08, 0.34) + band(out, 1.42, 1.52)
        case "arrow":
            return band(x + 1.6 * out, 0.9, 1.9) + band(x + 1.6 * out, 0.45, 0.65) + (x < -1.9)
        case "hazard":
            return stripes(x + out, 1.6) * ((np.abs(x) > 1.6) | (out > 1.3))
        case "bands":
            return stripes(x + 0.35 * out**2, 1.5) * (x < -0.2) + band(out, 0, 0.18) * (x > 0)
        case "waves":
            return band(out - 0.25 * np.sin(1.5 * x), 0.72, 0.98) + band(x + out**2 / 3, 2.25, 3)
        case "halves":
            return band(out, 0, 0.45) + (x + out > 3.1) + band(out, 1.2, 1.4)
        case "rays":
            return stripes(np.arctan2(out, 2.3 - x) + 0.03, 5.5, 0.3)
        case "flames":
            return band(x - 0.7 * np.abs(np.sin(7 * out)), 0.3, 9) + band(x, -2.1, -1.9)


def _paintwork(design: Design, x: Floats, out: Floats) -> Floats:
    base = np.full((*x.shape, 3), rgb(design.colours[0]))
    seams = sum(band(x, at, at + 0.025) for at in (-1.25, -0.45, 1.15)) + band(out, 0.6, 0.625)
    return shaded(over(base, design.colours[1], _pattern(design.pattern, x, out)), -0.3 * seams)


def _top(design: Design, number: int) -> Floats:
    across, down = _grid(TOP_VIEW)
    x, y = HALF_LENGTH * (2 * across - 1), HALF_WIDTH * (1 - 2 * down)
    picture = _paintwork(design, x, np.abs(y))
    vents = band(x, -1.85, -1.4) * band(np.abs(y), 0.4, 0.58) * stripes(x, 9)
    picture = over(over(picture, DARK, vents), 0xF8F8F0, np.hypot(x - 1.65, y) < 0.27)
    picture = over(picture, DARK, lettering(str(number), 0.5 + y / 0.28, 0.5 + (x - 1.65) / 0.32))
    return over(picture, 0xFFFCE0, band(x, 2.08, 2.24) * band(np.abs(y), 0.45, 1.2))


def _side(design: Design) -> Floats:
    across, down = _grid(SIDE_VIEW)
    x, z = HALF_LENGTH * (2 * across - 1), HIGHEST - down * (HIGHEST - LOWEST)
    picture = _paintwork(design, x, np.abs(1.65 - 1.1 * z))
    intake = band(x + z / 2, -0.75, -0.3) * band(z, 0.02, 0.3) * stripes(x + z / 2, 7, 0.7)
    return over(picture, DARK, intake + (z < -0.14))


def _tail(design: Design) -> Floats:
    across, down = _grid(TAIL)
    aside = np.abs(2 * across - 1)
    picture = gradient(down, design.colours[0], design.colours[0], DARK, DARK)
    picture = over(picture, DARK, band(down, 0.14, 0.46) * (aside < 0.92))
    lamps = band(down, 0.2, 0.38) * band(aside, 0.3, 0.86)
    return over(picture, gradient(np.abs(down - 0.29) * 9, 0xFFB070, 0xFF2010), lamps)


def _wheel(design: Design, number: int) -> Floats:
    out, turn = _polar(WHEEL)
    picture = gradient(out, DARK, DARK, DARK, 0x38383C, 0x202024)
    spokes = stripes(turn, 3 + number % 4, 0.45) * (out < 0.6) + band(out, 0.54, 0.64)
    return over(over(picture, 0xC8CCD4, spokes), design.colours[1], out < 0.2)
