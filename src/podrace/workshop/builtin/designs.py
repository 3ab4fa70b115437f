"""The shapes, paint and settings of the eight cars. +X is forward, and the road is at Z = -0.45."""

from typing import Literal, NamedTuple

import numpy as np

from podrace.files.car_file import FOUR_WHEEL_DRIVE, FRONT_DRIVE, REAR_DRIVE, CarBuild, CarSettings
from podrace.files.scenery import Page
from podrace.support.records import Floats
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

Rib = tuple[float, float, float, float]  # x, half width, bottom, top
Pattern = Literal["stripes", "arrow", "hazard", "bands", "waves", "halves", "rays", "flames"]

# What the views cover, in the car's own units.
HALF_LENGTH, HALF_WIDTH, LOWEST, HIGHEST = 2.6, 1.5, -0.35, 1.6
# Where they lie on the page: left, top, right, bottom.
TOP_VIEW, SIDE_VIEW = (0.0, 0.0, 1.0, 0.5), (0.0, 0.5, 1.0, 0.75)
TAIL, WHEEL, FLAME = (0.0, 0.75, 0.25, 1.0), (0.25, 0.75, 0.5, 1.0), (0.5, 0.75, 0.75, 1.0)
GLASS, METAL, TYRE = (0.75, 0.75, 0.875, 1.0), (0.875, 0.75, 1.0, 0.875), (0.875, 0.875, 1.0, 1.0)
DRAWN = 2 * SIZE  # and then halved, for smooth edges
DARK = 0x18181C

Area = tuple[float, float, float, float]


class Shell(NamedTuple):
    """A skin over sections, from the rear forwards. Off the middle, it has a twin."""

    sections: tuple[Rib, ...]
    y: float = 0.0
    squareness: float = 0.6  # 0 is a wedge in section, and 1 a box
    finish: Literal["paint", "glass", "metal"] = "paint"


class Jet(NamedTuple):
    y: float
    z: float
    radius: float
    rear: float = -2.35
    front: float = -1.0


class Design(NamedTuple):
    name: str
    settings: CarSettings
    colours: tuple[int, int]
    pattern: Pattern
    shells: tuple[Shell, ...]
    jets: tuple[Jet, ...]


def _canopy(
    rear: float, front: float, half: float, base: float, top: float, square: float = 0.35
) -> Shell:
    length, rise = front - rear, top - base
    sections = (
        (rear, 0.6 * half, base, base + 0.25 * rise),
        (rear + 0.3 * length, half, base, top),
        (rear + 0.6 * length, half, base - 0.05, top - 0.06 * rise),
        (front, 0.65 * half, base - 0.15, base),
    )
    return Shell(sections, 0, square, "glass")


def _wing(rear: float, half: float, z: float, chord: float = 0.55) -> Shell:
    return Shell(((rear, half, z + 0.06, z + 0.13), (rear + chord, half, z - 0.04, z + 0.01)), 0, 1)


def _fin(y: float, rear: float, front: float, base: float, top: float) -> Shell:
    sections = (
        (rear, 0.04, top - 0.25, top),
        (rear + 0.45, 0.06, base, top),
        (front, 0.04, base, base + 0.05),
    )
    return Shell(sections, y, 1)


def _fender(x: float, before: float = 0.75, after: float = 0.75, top: float = 0.66) -> Shell:
    sections = (
        (x - after, 0.24, -0.2, top - 0.3),
        (x - 0.4, 0.34, 0.3, top),
        (x + 0.35, 0.34, 0.32, top - 0.03),
        (x + before, 0.22, -0.2, 0.14),
    )
    return Shell(sections, 1.1, 0.75)


BUILDS = {
    "Ember": CarBuild(),
    "Stiletto": CarBuild(850, REAR_DRIVE, 0.3),
    "Mule": CarBuild(1300, FOUR_WHEEL_DRIVE, 0.1),
    "Wasp": CarBuild(750, FRONT_DRIVE, 0.6),
    "Manta": CarBuild(1050, REAR_DRIVE, -0.5),
    "Anvil": CarBuild(1400, REAR_DRIVE, 0.2),
    "Scarab": CarBuild(1100, FRONT_DRIVE, -0.3),
    "Comet": CarBuild(900, FOUR_WHEEL_DRIVE, 0.8),
}

# fmt: off
DESIGNS = (
    Design("Ember", CarSettings(60, 60, 60, 60, 60), (0xD82018, 0xF8F0E0), "stripes", (
        Shell(((-2.25, 0.95, -0.1, 0.55), (-1.3, 1.0, -0.25, 0.68), (-0.6, 1.25, -0.25, 0.6),
               (0.7, 1.2, -0.25, 0.52), (1.5, 0.95, -0.25, 0.42), (2.4, 0.8, -0.2, 0.02))),
        _canopy(-1.4, 1.2, 0.72, 0.52, 1.08), _fender(1.6), _fender(-1.6, after=0.65, top=0.72),
        _wing(-2.35, 1.3, 1.02), _fin(0.7, -2.25, -1.5, 0.5, 1.05),
    ), (Jet(0.28, 0.08, 0.17),)),
    Design("Stiletto", CarSettings(45, 65, 65, 50, 75), (0xE8ECF0, 0x1858D8), "arrow", (
        Shell(((-2.1, 0.55, -0.15, 0.5), (-1.0, 0.7, -0.25, 0.7), (0.3, 0.55, -0.25, 0.52),
               (1.6, 0.32, -0.15, 0.3), (2.55, 0.08, -0.12, 0.0)), 0, 0.35),
        Shell(((-1.1, 0.25, -0.25, 0.3), (-0.2, 0.36, -0.25, 0.4), (0.9, 0.12, -0.25, 0.0)), 0.85),
        _canopy(-0.9, 1.0, 0.42, 0.5, 0.95), _wing(2.08, 1.35, -0.22, 0.35),
        _fin(0, -2.4, -0.6, 0.5, 1.45), _wing(-2.4, 1.1, 1.3, 0.45),
    ), (Jet(0, 0.25, 0.4, -2.45), Jet(0.68, 0.1, 0.2, -2.25))),
    Design("Mule", CarSettings(50, 70, 65, 55, 60), (0xF0A810, 0x24242C), "hazard", (
        Shell(((-2.25, 0.98, -0.1, 0.75), (-1.0, 0.98, -0.2, 0.8), (0.9, 0.98, -0.2, 0.75),
               (2.0, 0.92, -0.15, 0.66), (2.25, 0.85, -0.1, 0.35)), 0, 0.95),
        _canopy(-0.5, 1.5, 0.88, 0.75, 1.42, 0.9), _wing(-0.1, 0.85, 1.42, 0.9),
        Shell(((-2.25, 0.24, 0.5, 0.66), (-1.05, 0.26, 0.5, 0.7), (-0.8, 0.26, -0.2, 0.3),
               (0.8, 0.26, -0.2, 0.3), (1.05, 0.26, 0.5, 0.68), (2.2, 0.24, 0.45, 0.58)), 1.18, 1),
        Shell(((2.2, 1.35, -0.25, 0.15), (2.45, 1.1, -0.25, -0.05)), 0, 1, "metal"),
    ), (Jet(0.48, 1.02, 0.3, -2.3, -0.4),)),
    Design("Wasp", CarSettings(75, 45, 55, 70, 55), (0xC8E818, 0x181820), "bands", (
        Shell(((-2.5, 0.08, 0.45, 0.6), (-1.9, 0.62, 0.0, 0.95), (-1.1, 0.8, -0.2, 1.1),
               (-0.3, 0.36, -0.1, 0.5), (0.6, 0.72, -0.25, 0.52), (1.5, 0.6, -0.2, 0.42),
               (2.2, 0.25, -0.1, 0.12)), 0, 0.4),
        _canopy(-0.1, 1.7, 0.55, 0.45, 1.0),
        Shell(((-1.5, 0.1, 0.95, 1.0), (-0.9, 0.36, 0.75, 0.82), (0.3, 0.1, 0.35, 0.4)), 0.95, 1),
        Shell(((1.9, 0.16, -0.2, 0.1), (2.5, 0.04, -0.2, -0.12)), 0.55, 0.5, "metal"),
    ), (Jet(0.66, 0.12, 0.22, -2.2),)),
    Design("Manta", CarSettings(50, 60, 70, 50, 70), (0x10A8B0, 0xF0F8F8), "waves", (
        Shell(((-2.3, 1.35, 0.3, 0.5), (-1.6, 1.45, 0.3, 0.72), (-0.8, 1.42, -0.25, 0.64),
               (0.8, 1.38, -0.25, 0.58), (1.6, 1.42, 0.25, 0.62), (2.15, 1.2, -0.15, 0.3),
               (2.45, 0.6, -0.15, -0.05)), 0, 0.7),
        Shell(((-2.2, 0.85, -0.15, 0.4), (2.0, 0.85, -0.25, 0.3)), 0, 1, "metal"),
        _canopy(-1.9, 1.3, 0.55, 0.58, 0.98), _fin(1.2, -2.45, -0.9, 0.5, 1.25),
    ), (Jet(0.22, 0.08, 0.19), Jet(0.64, 0.08, 0.19))),
    Design("Anvil", CarSettings(70, 50, 65, 50, 65), (0x485058, 0xF86818), "halves", (
        Shell(((-2.25, 0.98, -0.05, 0.8), (-1.0, 1.0, -0.25, 0.75), (1.2, 0.98, -0.25, 0.6),
               (2.3, 0.95, -0.2, 0.48)), 0, 0.9),
        _canopy(-1.9, 0.3, 0.8, 0.72, 1.16, 0.8), _fender(-1.6, 1.3, 0.65, 0.85),
        Shell(((0.6, 0.34, 0.55, 0.95), (1.4, 0.4, 0.55, 1.02)), 0, 1, "metal"),
        Shell(((2.1, 1.42, -0.25, 0.5), (2.45, 1.42, -0.3, -0.1)), 0, 0.9),
        _wing(-2.45, 1.0, 0.86, 0.4),
    ), (Jet(0.5, 0.0, 0.2), Jet(1.12, -0.08, 0.13, -0.5, 0.9))),
    Design("Scarab", CarSettings(55, 55, 60, 70, 60), (0x7830C0, 0xF8C838), "rays", (
        Shell(((-2.2, 0.6, -0.05, 0.45), (-1.7, 0.95, -0.2, 0.98), (-0.7, 1.2, -0.25, 1.25),
               (0.3, 1.15, -0.25, 1.05), (1.2, 0.9, -0.25, 0.55), (2.15, 0.55, -0.15, 0.15)),
              0, 0.4),
        _canopy(-0.1, 1.75, 0.66, 0.55, 1.16), _fender(1.6, 0.6, 0.6), _fender(-1.6, 0.6, 0.6),
        _fin(0, -1.9, -0.2, 0.9, 1.5),
    ), (Jet(0, 0.3, 0.3, -2.4),)),
    Design("Comet", CarSettings(65, 50, 55, 65, 65), (0x1838A8, 0xFF9820), "flames", (
        Shell(((-1.9, 0.3, -0.05, 0.4), (-0.8, 0.6, -0.25, 0.58), (0.6, 0.58, -0.25, 0.5),
               (1.7, 0.25, -0.15, 0.15)), 0, 0.4),
        Shell(((-1.2, 0.3, 0.2, 0.9), (-0.4, 0.42, -0.25, 0.85), (0.9, 0.36, -0.2, 0.62),
               (1.7, 0.3, 0.1, 0.6), (2.5, 0.06, 0.05, 0.15)), 0.88, 0.4),
        _canopy(-1.0, 1.0, 0.45, 0.5, 1.0), _wing(-2.1, 0.8, 0.72, 0.7),
        _fin(0.92, -2.3, -1.1, 1.0, 1.55),
    ), (Jet(0.92, 0.76, 0.36, -2.35, -0.6),)),
)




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
