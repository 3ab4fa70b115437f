"""The shapes, paint and settings of the eight cars. +X is forward, and the road is at Z = -0.45."""

from typing import Literal, NamedTuple

from podrace.files.car_file import FOUR_WHEEL_DRIVE, FRONT_DRIVE, REAR_DRIVE, CarBuild, CarSettings

Rib = tuple[float, float, float, float]  # x, half width, bottom, top
Pattern = Literal["stripes", "arrow", "hazard", "bands", "waves", "halves", "rays", "flames"]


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
    build: CarBuild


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


# fmt: off
DESIGNS = (
    Design("Ember", CarSettings(60, 60, 60, 60, 60), (0xD82018, 0xF8F0E0), "stripes", (
        Shell(((-2.25, 0.95, -0.1, 0.55), (-1.3, 1.0, -0.25, 0.68), (-0.6, 1.25, -0.25, 0.6),
               (0.7, 1.2, -0.25, 0.52), (1.5, 0.95, -0.25, 0.42), (2.4, 0.8, -0.2, 0.02))),
        _canopy(-1.4, 1.2, 0.72, 0.52, 1.08), _fender(1.6), _fender(-1.6, after=0.65, top=0.72),
        _wing(-2.35, 1.3, 1.02), _fin(0.7, -2.25, -1.5, 0.5, 1.05),
    ), (Jet(0.28, 0.08, 0.17),), CarBuild()),
    Design("Stiletto", CarSettings(45, 65, 65, 50, 75), (0xE8ECF0, 0x1858D8), "arrow", (
        Shell(((-2.1, 0.55, -0.15, 0.5), (-1.0, 0.7, -0.25, 0.7), (0.3, 0.55, -0.25, 0.52),
               (1.6, 0.32, -0.15, 0.3), (2.55, 0.08, -0.12, 0.0)), 0, 0.35),
        Shell(((-1.1, 0.25, -0.25, 0.3), (-0.2, 0.36, -0.25, 0.4), (0.9, 0.12, -0.25, 0.0)), 0.85),
        _canopy(-0.9, 1.0, 0.42, 0.5, 0.95), _wing(2.08, 1.35, -0.22, 0.35),
        _fin(0, -2.4, -0.6, 0.5, 1.45), _wing(-2.4, 1.1, 1.3, 0.45),
    ), (Jet(0, 0.25, 0.4, -2.45), Jet(0.68, 0.1, 0.2, -2.25)), CarBuild(850, REAR_DRIVE, 0.3)),
    Design("Mule", CarSettings(50, 70, 65, 55, 60), (0xF0A810, 0x24242C), "hazard", (
        Shell(((-2.25, 0.98, -0.1, 0.75), (-1.0, 0.98, -0.2, 0.8), (0.9, 0.98, -0.2, 0.75),
               (2.0, 0.92, -0.15, 0.66), (2.25, 0.85, -0.1, 0.35)), 0, 0.95),
        _canopy(-0.5, 1.5, 0.88, 0.75, 1.42, 0.9), _wing(-0.1, 0.85, 1.42, 0.9),
        Shell(((-2.25, 0.24, 0.5, 0.66), (-1.05, 0.26, 0.5, 0.7), (-0.8, 0.26, -0.2, 0.3),
               (0.8, 0.26, -0.2, 0.3), (1.05, 0.26, 0.5, 0.68), (2.2, 0.24, 0.45, 0.58)), 1.18, 1),
        Shell(((2.2, 1.35, -0.25, 0.15), (2.45, 1.1, -0.25, -0.05)), 0, 1, "metal"),
    ), (Jet(0.48, 1.02, 0.3, -2.3, -0.4),), CarBuild(1300, FOUR_WHEEL_DRIVE, 0.1)),
    Design("Wasp", CarSettings(75, 45, 55, 70, 55), (0xC8E818, 0x181820), "bands", (
        Shell(((-2.5, 0.08, 0.45, 0.6), (-1.9, 0.62, 0.0, 0.95), (-1.1, 0.8, -0.2, 1.1),
               (-0.3, 0.36, -0.1, 0.5), (0.6, 0.72, -0.25, 0.52), (1.5, 0.6, -0.2, 0.42),
               (2.2, 0.25, -0.1, 0.12)), 0, 0.4),
        _canopy(-0.1, 1.7, 0.55, 0.45, 1.0),
        Shell(((-1.5, 0.1, 0.95, 1.0), (-0.9, 0.36, 0.75, 0.82), (0.3, 0.1, 0.35, 0.4)), 0.95, 1),
        Shell(((1.9, 0.16, -0.2, 0.1), (2.5, 0.04, -0.2, -0.12)), 0.55, 0.5, "metal"),
    ), (Jet(0.66, 0.12, 0.22, -2.2),), CarBuild(750, FRONT_DRIVE, 0.6)),
    Design("Manta", CarSettings(50, 60, 70, 50, 70), (0x10A8B0, 0xF0F8F8), "waves", (
        Shell(((-2.3, 1.35, 0.3, 0.5), (-1.6, 1.45, 0.3, 0.72), (-0.8, 1.42, -0.25, 0.64),
               (0.8, 1.38, -0.25, 0.58), (1.6, 1.42, 0.25, 0.62), (2.15, 1.2, -0.15, 0.3),
               (2.45, 0.6, -0.15, -0.05)), 0, 0.7),
        Shell(((-2.2, 0.85, -0.15, 0.4), (2.0, 0.85, -0.25, 0.3)), 0, 1, "metal"),
        _canopy(-1.9, 1.3, 0.55, 0.58, 0.98), _fin(1.2, -2.45, -0.9, 0.5, 1.25),
    ), (Jet(0.22, 0.08, 0.19), Jet(0.64, 0.08, 0.19)), CarBuild(1050, REAR_DRIVE, -0.5)),
    Design("Anvil", CarSettings(70, 50, 65, 50, 65), (0x485058, 0xF86818), "halves", (
        Shell(((-2.25, 0.98, -0.05, 0.8), (-1.0, 1.0, -0.25, 0.75), (1.2, 0.98, -0.25, 0.6),
               (2.3, 0.95, -0.2, 0.48)), 0, 0.9),
        _canopy(-1.9, 0.3, 0.8, 0.72, 1.16, 0.8), _fender(-1.6, 1.3, 0.65, 0.85),
        Shell(((0.6, 0.34, 0.55, 0.95), (1.4, 0.4, 0.55, 1.02)), 0, 1, "metal"),
        Shell(((2.1, 1.42, -0.25, 0.5), (2.45, 1.42, -0.3, -0.1)), 0, 0.9),
        _wing(-2.45, 1.0, 0.86, 0.4),
    ), (Jet(0.5, 0.0, 0.2), Jet(1.12, -0.08, 0.13, -0.5, 0.9)), CarBuild(1400, REAR_DRIVE, 0.2)),
    Design("Scarab", CarSettings(55, 55, 60, 70, 60), (0x7830C0, 0xF8C838), "rays", (
        Shell(((-2.2, 0.6, -0.05, 0.45), (-1.7, 0.95, -0.2, 0.98), (-0.7, 1.2, -0.25, 1.25),
               (0.3, 1.15, -0.25, 1.05), (1.2, 0.9, -0.25, 0.55), (2.15, 0.55, -0.15, 0.15)),
              0, 0.4),
        _canopy(-0.1, 1.75, 0.66, 0.55, 1.16), _fender(1.6, 0.6, 0.6), _fender(-1.6, 0.6, 0.6),
        _fin(0, -1.9, -0.2, 0.9, 1.5),
    ), (Jet(0, 0.3, 0.3, -2.4),), CarBuild(1100, FRONT_DRIVE, -0.3)),
    Design("Comet", CarSettings(65, 50, 55, 65, 65), (0x1838A8, 0xFF9820), "flames", (
        Shell(((-1.9, 0.3, -0.05, 0.4), (-0.8, 0.6, -0.25, 0.58), (0.6, 0.58, -0.25, 0.5),
               (1.7, 0.25, -0.15, 0.15)), 0, 0.4),
        Shell(((-1.2, 0.3, 0.2, 0.9), (-0.4, 0.42, -0.25, 0.85), (0.9, 0.36, -0.2, 0.62),
               (1.7, 0.3, 0.1, 0.6), (2.5, 0.06, 0.05, 0.15)), 0.88, 0.4),
        _canopy(-1.0, 1.0, 0.45, 0.5, 1.0), _wing(-2.1, 0.8, 0.72, 0.7),
        _fin(0.92, -2.3, -1.1, 1.0, 1.55),
    ), (Jet(0.92, 0.76, 0.36, -2.35, -0.6),), CarBuild(900, FOUR_WHEEL_DRIVE, 0.8)),
)
