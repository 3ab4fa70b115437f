"""Things that line a stretch of road: pipes, fences, lamps, arches and stands."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from podrace.files.scenery import TWO_SIDED, VISIBLE
from podrace.support.records import Bools, Floats, Ints
from podrace.workshop.description import Roadside
from podrace.workshop.dressing.faces import Faces, between, joined, patch, quads
from podrace.workshop.dressing.land import Land
from podrace.workshop.dressing.roadway import BARRIER_HEIGHT
from podrace.workshop.dressing.signs import free_side, gantry
from podrace.workshop.dressing.solids import CUT_OUT, UP, box
from podrace.workshop.dressing.sweep import Sweep
from podrace.workshop.layout.road import LEFT, RIGHT, SIGNS
from podrace.workshop.paint.materials import Material

SIDES = {"left": [LEFT], "right": [RIGHT], "both": [RIGHT, LEFT]}
ARCH_STRIDE, LAMP_STRIDE, SUPPORT_STRIDE = 18, 24, 12  # stations
PIPE_RADIUS, PIPE_OUT, PIPE_UP = 1.3, 3.0, 3.4
# Out from the wall and up, from the front of a stand, over its seats, to its roof and its back.
STAND_PROFILE = ((3, -3), (3, 2.5), (17, 12), (17, 14.5), (11, 16), (17.5, 15.5), (17.5, -6))
STAND_PAGES = (
    Material.CONCRETE,
    Material.CROWD,
    Material.KERB,
    Material.METAL,
    Material.METAL,
    Material.CONCRETE,
)


def lined(sweep: Sweep, stations: Ints, item: Roadside, land: Land) -> Iterator[Faces]:
    """Whatever has no room, beside a junction or another road, is left out."""
    road = sweep.road
    if item.kind == "arches":
        for station in stations[::ARCH_STRIDE]:
            yield gantry(road, station, None, land)
        return
    make, reach = _MAKERS[item.kind]
    for side in SIDES[item.side]:
        chosen = np.zeros(road.last + 1, np.bool_)
        chosen[free_side(road, stations, side, reach, land)] = True
        yield from make(sweep, chosen, side)


def _whole(sweep: Sweep, chosen: Bools) -> Bools:
    return np.logical_and.reduceat(chosen[:-1], sweep.pieces)


def _extruded(
    sweep: Sweep, where: Bools, side: int, profile: Floats, pages: list[Material], ends: bool
) -> Iterator[Faces]:
    """Sweeps a profile that runs clockwise as seen with the road on its left."""
    road, sign = sweep.road, SIGNS[side]
    edge, outwards = sweep.line(road.edge(side)), sign * np.c_[road.left, 0 * road.half][sweep.rows]
    lines = [edge + out * outwards + up * UP for out, up in profile]
    for (first, second), page in zip(pairwise(lines), pages, strict=True):
        faces = sweep.strip((first, second), page, where)
        yield faces if side == LEFT else faces.flipped()
    if ends:
        rows = np.flatnonzero(np.diff(where, prepend=False, append=False))
        cap = np.stack([lines[0], lines[1], lines[2], lines[-1]], axis=1)[rows]
        yield quads(cap, Material.METAL, None, VISIBLE | TWO_SIDED)


def _pipes(sweep: Sweep, chosen: Bools, side: int) -> Iterator[Faces]:
    road, where = sweep.road, _whole(sweep, chosen)
    turns = np.linspace(1.5 * np.pi, -0.5 * np.pi, 6)
    profile = [PIPE_OUT, PIPE_UP] + PIPE_RADIUS * np.c_[np.cos(turns), np.sin(turns)]
    for number, faces in enumerate(
        _extruded(sweep, where, side, profile, [Material.PIPE] * 5, False)
    ):
        faces.uvs[..., 1] = (number + 1 - faces.uvs[..., 1]) / 5
        yield faces
    ends = set(sweep.rows[np.flatnonzero(np.diff(where, prepend=False, append=False))])
    starts = sweep.pieces[where]
    for station in sorted({*starts[starts % (2 * SUPPORT_STRIDE) == 0], *ends}):
        foot = road.surface(station, SIGNS[side] * road.half[station])
        foot[:2] += SIGNS[side] * PIPE_OUT * road.left[station]
        depth = -3 - road.drop[station]
        if station in ends:
            support = box((3.2, 3.2), depth, PIPE_UP + 1.8, Material.METAL, Material.HAZARD)
        else:
            support = box((1, 2.2), depth, PIPE_UP - 0.6, Material.CONCRETE)
        yield support.placed(foot, road.bearing(station))


def _fence(sweep: Sweep, chosen: Bools, side: int) -> Iterator[Faces]:
    edge = sweep.road.edge(side) + SIGNS[side] * 0.6
    lines = sweep.line(edge, BARRIER_HEIGHT - 0.8), sweep.line(edge, BARRIER_HEIGHT + 3.4)
    yield sweep.strip(lines, Material.FENCE, _whole(sweep, chosen), properties=CUT_OUT)


def _lamps(sweep: Sweep, chosen: Bools, side: int) -> Iterator[Faces]:
    road, sign = sweep.road, SIGNS[side]
    arm = np.array([[0, 0, 9.6], [0, -4.6, 11]])
    head = box((1.1, 2.4), 10.4, 11, Material.LAMP, light=1).placed([0, -4.6, 0])
    lamp = joined(
        [
            box((0.6, 0.6), -2, 10, Material.METAL, taper=0.6),
            quads(
                between(arm, arm + 0.4 * UP), Material.METAL, patch(bottom=0.1), VISIBLE | TWO_SIDED
            ),
            head,
            quads(head.points[::-1, 0], Material.LAMP, light=1),
        ]
    )
    stations = np.flatnonzero(chosen & ~road.flight)
    for station in stations[stations % LAMP_STRIDE == side * LAMP_STRIDE // 2]:
        foot = road.surface(station, sign * (road.half[station] + 1.1))
        yield lamp.placed(foot, road.bearing(station) + (0 if side == LEFT else np.pi))


def _stands(sweep: Sweep, chosen: Bools, side: int) -> Iterator[Faces]:
    profile = np.array(STAND_PROFILE)
    for faces in _extruded(sweep, _whole(sweep, chosen), side, profile, list(STAND_PAGES), True):
        faces.light[faces.pages == Material.CROWD] = 1
        yield faces


# Each kind's maker, and the room that it needs outside the wall.
_MAKERS: dict[str, tuple[Callable[[Sweep, Bools, int], Iterator[Faces]], float]] = {
    "pipes": (_pipes, PIPE_OUT),
    "fence": (_fence, 1.0),
    "lamps": (_lamps, 1.5),
    "stands": (_stands, 18.0),
}
