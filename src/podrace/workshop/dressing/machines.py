"""Landmarks that move: each has a base that stands still, and parts that run in a loop."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from podrace.files.scenery import AnimationModel, MovingMesh, PlacedAnimation
from podrace.support.records import Floats, Ints
from podrace.track.geometry import UP
from podrace.workshop.dressing.faces import (
    CUT_OUT,
    FOOTING,
    SHEET,
    Faces,
    box,
    joined,
    lathe,
    patch,
    welded,
    with_area,
    yawed,
)
from podrace.workshop.paint.brushes import Random
from podrace.workshop.paint.materials import Material
from podrace.workshop.paint.themes import Theme, towards_sun

FRAME_RATE = 6  # poses are blended, so few are needed
SQUARE = np.eye(3)


class Site(NamedTuple):
    kind: str
    position: Floats
    turn: float
    size: float


class Motion(NamedTuple):
    faces: Faces
    rotations: ArrayLike  # for each frame, or one for all
    positions: ArrayLike


class MovingLandmark(NamedTuple):
    base: Callable[[Random], list[Faces]]
    radius: float  # of the ground that it takes up
    motions: Callable[[Floats], Iterator[Motion]]  # given each frame's share of the loop
    seconds: int


def pitched(angles: ArrayLike) -> Floats:
    """Rotations about Y, which tip +Z towards +X."""
    return yawed(angles)[..., [1, 2, 0], :][..., [1, 2, 0]]


def lattice(storeys: int, bottom: float, top: float) -> list[Faces]:
    """A tower of girders, 10 to a storey, on a plinth 2 high."""
    widths = np.linspace(bottom, top, storeys + 1)
    parts = [box((bottom + 2, bottom + 2), FOOTING, 2, Material.CONCRETE, Material.METAL)]
    for storey, width in enumerate(widths[:-1]):
        floor, taper = 2 + 10 * storey, widths[storey + 1] / width
        frame = box((width, width), floor, floor + 10, Material.TRUSS, taper=taper)
        frame.uvs[:], frame.properties[:] = patch(right=0.5), CUT_OUT
        parts.append(frame)
    return parts


def ship() -> list[Faces]:
    booster = lathe([(2.4, 0), (2.4, 18), (0, 24)], 4, Material.HAZARD)
    return [
        lathe([(0, 2), (5.5, 0), (4, 4)], 8, Material.METAL),
        lathe([(4, 4), (5.5, 10), (5.5, 34), (3.6, 44), (0, 52)], 8, Material.TANK),
        *(booster.placed([0, y, 0]) for y in (-7, 7)),
    ]


def launch_pad(random: Random | None = None) -> list[Faces]:
    mast = joined(lattice(4, 6, 5)).placed([12, 0, 0])
    return [box((28, 26), FOOTING, 3, Material.CONCRETE, Material.METAL), mast]


def _crane(loop: Floats) -> Iterator[Motion]:
    jib = box((46, 3), 0, 3.5, Material.TRUSS).placed([13, 0, 0])
    jib.properties[:] = CUT_OUT
    cable = box((0.4, 0.4), -14, 0, Material.METAL).placed([32, 0, 0])
    load = box((9, 4), -18, -14, Material.SCREEN, Material.METAL).placed([32, 0, 0])
    cab = box((8, 5), -2, 4.5, Material.HAZARD, Material.METAL).placed([-5, 0, 0])
    yield Motion(joined([jib, cable, load, cab]), yawed(1.3 * np.sin(2 * np.pi * loop)), 43 * UP)


def _dish(loop: Floats) -> Iterator[Motion]:
    bowl = lathe([(0, 0), (7, 1.5), (13, 5.5)], 10, Material.CONCRETE)
    bowl.properties[:] = SHEET
    horn = box((1, 1), 0, 11, Material.HAZARD, taper=0.4)
    yield Motion(joined([bowl, horn]), pitched(0.9) @ yawed(2 * np.pi * loop), 22 * UP)


def _pump(loop: Floats) -> Iterator[Motion]:
    head = box((3, 2.6), -5, 3, Material.HAZARD, Material.METAL, 0.6).placed([11, 0, 0])
    beam = joined([box((22, 1.8), -1, 1, Material.METAL, Material.METAL), head])
    yield Motion(beam, pitched(0.35 * np.sin(2 * np.pi * loop)), 13 * UP)


def _wheel(loop: Floats) -> Iterator[Motion]:
    spoke = box((1.2, 1.2), 0, 15, Material.METAL)
    arm = joined([spoke, box((5, 4), 14, 18, Material.HAZARD, Material.METAL, 0.7)])
    rim = lathe([(13, -1), (13, 1)], 12, Material.PIPE)
    rim.points, rim.properties[:] = rim.points[..., [0, 2, 1]], SHEET
    arms = [arm.turned(pitched(turn)) for turn in np.arange(8) * np.pi / 4]
    yield Motion(joined([rim, *arms]), pitched(2 * np.pi * loop), [0, -5, 21])


def _geyser(loop: Floats) -> Iterator[Motion]:
    """With no air to stop them, what it throws falls back as an umbrella."""
    jet = lathe([(1.2, 0), (2.6, 22), (7, 40), (15, 47), (24, 40)], 8, Material.PLUME, 1)
    jet.properties[:] = CUT_OUT
    surge = (0.85 + 0.2 * np.sin(4 * np.pi * loop))[:, None, None]
    yield Motion(jet, surge * yawed(2 * np.pi * loop), 4 * UP)
    bomb = lathe([(0, -1.6), (1.5, 0), (0, 1.6)], 4, Material.LAMP, 1)
    for number in range(6):
        flown = (loop + number / 6) % 1
        size = np.minimum(8 * np.minimum(flown, 1 - flown - 1 / len(loop)), 1).clip(0)
        arc = np.c_[34 * flown, 0 * flown, 220 * flown * (1 - flown)] @ yawed(2.4 * number)
        yield Motion(bomb, size[:, None, None] * SQUARE, arc)


def _shuttle(loop: Floats) -> Iterator[Motion]:
    """It waits, lifts off and climbs out of sight. Then the next one stands there."""
    flown = np.clip((loop - 0.2) / 0.8, 0, 1)
    path = np.c_[-500 * flown**4, 0 * flown, 3 + 1500 * flown**2.6]
    yield Motion(joined(ship()), pitched(-0.5 * flown**2), path)
    flame = lathe([(0, -46), (6.5, -9), (4, 1)], 6, Material.LAMP, 1)
    lit = np.minimum(12 * flown, 1) * (0.9 + 0.1 * (-1) ** np.arange(len(loop)))
    yield Motion(flame, lit[:, None, None] * pitched(-0.5 * flown**2), path)


MACHINES = {
    "crane": MovingLandmark(lambda _: lattice(4, 6, 4), 8, _crane, 16),
    "dish": MovingLandmark(lambda _: lattice(2, 10, 3), 12, _dish, 10),
    "pump": MovingLandmark(lambda _: lattice(1, 6, 2), 13, _pump, 4),
    "wheel": MovingLandmark(lambda _: lattice(2, 8, 5), 18, _wheel, 9),
    "geyser": MovingLandmark(
        lambda _: [lathe([(15, FOOTING / 2), (6, 3), (2.5, 7)], 8, Material.CLIFF)], 15, _geyser, 6
    ),
    "shuttle": MovingLandmark(launch_pad, 20, _shuttle, 24),
}


def motions_of(kind: str) -> list[Motion]:
    machine = MACHINES[kind]
    return list(machine.motions(np.linspace(0, 1, FRAME_RATE * machine.seconds, endpoint=False)))


def animation_model(kind: str, theme: Theme, materials: Ints) -> AnimationModel:
    """`materials` are those of the track's pages, in order."""
    frames, parts = FRAME_RATE * MACHINES[kind].seconds, []
    for faces, rotations, positions in motions_of(kind):
        faces = with_area(faces)
        sunlit = 0.78 + 0.22 * faces.facing @ towards_sun(theme)
        faces.light = np.where(np.isnan(faces.light), sunlit, faces.light)
        faces.pages = np.searchsorted(materials, faces.pages)
        poses = np.full((frames, 3, 3), rotations, float), np.full((frames, 3), positions, float)
        parts.append(MovingMesh(welded(faces), 0, *poses))
    return AnimationModel(kind, parts)


def placed_animation(site: Site, model: int) -> PlacedAnimation:
    return PlacedAnimation(model, site.position, site.size * yawed(site.turn), speed=FRAME_RATE)
