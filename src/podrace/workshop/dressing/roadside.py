"""What lines a road: gantries, chevrons, hoardings, pipes, fences, lamps, arches and stands."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_erosion

from podrace.files.scenery import TWO_SIDED
from podrace.support.records import Bools, Floats, Ints
from podrace.track.geometry import UP
from podrace.workshop.description import Roadside
from podrace.workshop.dressing.faces import (
    CUT_OUT,
    SHEET,
    Faces,
    Sweep,
    between,
    board,
    box,
    joined,
    patch,
    quads,
)
from podrace.workshop.dressing.landscape import Land, Terrain
from podrace.workshop.layout.stations import BARRIER_HEIGHT, LEFT, SIDES, SIGNS, Road
from podrace.workshop.paint.materials import BANNER_ROWS, FIRST_ADVERT, Material

GANTRY_HEIGHT = 9.5
CHEVRON_CURVATURE, CHEVRON_STRIDE = 1 / 190, 12
HAIRPIN_CURVATURE = 1 / 52
BLIND_OUT, BLIND_HEIGHT, BLIND_LENGTH = 4.7, 5.6, 200.0
BLIND_REACH = 60.0  # how far behind a board another road is looked for
HOARDING_STRIDE = 70

ARCH_STRIDE, LAMP_STRIDE, SUPPORT_STRIDE, HOUSE_STRIDE = 18, 24, 12, 14  # stations
PIPE_RADIUS, PIPE_OUT, PIPE_UP = 1.3, 3.0, 3.4
# Out from the wall and up, from the front of a stand, over its seats, to its roof and its back.
STAND_PROFILE = ((3, -3), (3, 2.5), (17, 12), (17, 14.5), (11, 16), (17.5, 15.5), (17.5, -6))
STAND_PAGES = [Material.CONCRETE, Material.CROWD, Material.KERB]  # as far as the roof
STAND_PAGES += [Material.METAL, Material.METAL, Material.CONCRETE]


def open_sky(road: Road, stations: Ints) -> Ints:
    """Those of the stations where something tall can stand over or beside the road."""
    return np.extract(~road.tunnel[stations] & np.isinf(road.headroom[stations]), stations)


def free_side(road: Road, stations: Ints, side: int, reach: float, land: Land) -> Ints:
    """Those of the stations that have so much room outside one wall."""
    stations = open_sky(road, stations)
    spots = road.surface(stations, SIGNS[side] * (road.half[stations] + reach))
    roomy = land.clearance(spots) > min(reach - 1, 0.8 * reach)
    return np.extract(road.walled[stations, side] & ~road.gap[stations] & roomy, stations)


def _banner_uvs(rows: Ints) -> Floats:
    count = BANNER_ROWS
    return np.asarray(patch(0, 0.004, 1, 1 / count - 0.004) + rows[:, None, None] * [0, 1 / count])


def gantry(road: Road, station: int, banner: int | None, land: Land) -> Faces:
    """Two posts and a girder, with a banner that reads from both directions."""
    near = road.around(station, 4)
    reach = road.half[station] + 1.7
    feet = road.surface(station, [reach, -reach])
    overhead = len(open_sky(road, near)) < len(near) or road.flight[station]
    if overhead or land.clearance(feet).min() < 0.8:
        return joined([])
    beam = feet[:, 2].max() + GANTRY_HEIGHT
    parts = [
        box((1.5, 1.5), z - 2, beam + 3, Material.METAL).placed([x, y, 0], road.bearing(station))
        for x, y, z in feet
    ]
    left, right = np.c_[feet[:, :2], [beam, beam]]
    bays = np.linspace(left, right, max(2, round(reach / 3)) + 1)
    parts.append(quads(board(bays[:-1], bays[1:], 2.8), Material.TRUSS, None, CUT_OUT))
    if banner is not None:
        middle, across = (left + right) / 2 - 0.3 * UP, (right - left) * min(0.42, 6.8 / reach)
        ahead = 0.4 * np.append(road.heading[station], 0)
        uvs = _banner_uvs(np.array([banner]))
        for sign in SIGNS:
            face = board(middle - sign * (across + ahead), middle + sign * (across - ahead), 3.4)
            parts.append(quads(face, Material.BANNERS, uvs, light=1))
    return joined(parts)


def chevrons(sweep: Sweep, terrain: Terrain) -> Iterator[Faces]:
    """On the outside of a bend, pointing inwards, so that they are right both ways round."""
    road, stations = sweep.road, np.arange(sweep.road.last)
    for side, sign in enumerate(SIGNS):
        bending = -sign * road.curvature[stations]
        stride = np.where(bending > HAIRPIN_CURVATURE, CHEVRON_STRIDE // 3, CHEVRON_STRIDE)
        bends = stations[(bending > CHEVRON_CURVATURE) & (stations % stride == 0)]
        bends = free_side(road, bends, side, 4.6, terrain)
        yield _blind(sweep, bends, side, terrain)
        foot = road.surface(bends, sign * (road.half[bends] + 0.4))
        outwards = sign * np.c_[road.left[bends], np.zeros(len(bends))]
        lift = np.clip(terrain.height_at(foot + 4 * outwards) - foot[:, 2], 2.2, 7)
        inner = foot + lift[:, None] * UP
        sheet = board(inner + 4 * outwards, inner, 2.4)
        yield quads(sheet, Material.CHEVRON, None, SHEET, 1)
        post = np.stack([foot, foot + outwards / 2, inner + outwards / 2, inner], axis=1)
        yield quads(post, Material.METAL, patch(right=0.1), SHEET)


def _blind(sweep: Sweep, boards: Ints, side: int, land: Land) -> Faces:
    """A wall behind boards that back on to another road, from which they point the wrong way."""
    road, chosen = sweep.road, np.zeros(sweep.road.last + 1, np.bool_)
    behind = road.surface(boards, SIGNS[side] * (road.half[boards] + BLIND_REACH))
    for station in boards[land.clearance(behind) < 0.4 * BLIND_REACH]:
        near = road.around(station, BLIND_LENGTH / 2)
        chosen[free_side(road, near, side, BLIND_OUT, land)] = True
    lines = sweep.wall_line(side, BLIND_OUT, -2), sweep.wall_line(side, BLIND_OUT, BLIND_HEIGHT)
    return sweep.strip(lines, Material.METAL, _whole(sweep, chosen), (1, 0.5), SHEET)


def diversion(barred: Road, station: int, towards: Floats) -> Faces:
    """Arrows that only a reverse race sees, over the road that ends at the foot of a drop."""
    offsets = np.linspace(-1, 1, 6) * barred.half[station]
    ends = barred.surface(station, offsets, 5.6)
    is_left = (towards[:2] - barred.plan[station]) @ barred.left[station] > 0
    uvs = patch() if is_left else patch(1, 0, 0, 1)
    arrows = quads(board(ends[:-1], ends[1:], 3.8), Material.CHEVRON, uvs, light=1)
    post = box((0.5, 0.5), -6, 0, Material.METAL)
    return joined([arrows, post.placed(ends[0]), post.placed(ends[-1])])


def hoardings(road: Road, land: Land) -> Iterator[Faces]:
    """Advertisements on top of the barriers of straights."""
    for side, sign in enumerate(SIGNS):
        stations = np.arange(20 + side * HOARDING_STRIDE // 2, road.last - 20, HOARDING_STRIDE)
        stations = stations[np.abs(road.curvature[stations]) < 1 / 400]
        stations = free_side(road, stations, side, 9, land)
        stations = stations[road.walled[stations - 6, side] & road.walled[stations + 6, side]]
        stations = stations[~(road.open[:, side] | road.flight)[stations]]
        left, right = (
            road.surface(ends, sign * (road.half[ends] + 0.4), 1.4)
            for ends in (stations - 5 * sign, stations + 5 * sign)
        )
        adverts = FIRST_ADVERT + (stations // 35) % (BANNER_ROWS - FIRST_ADVERT)
        yield quads(board(left, right, 2.8), Material.BANNERS, _banner_uvs(adverts), light=0.95)
        yield quads(board(right, left, 2.8), Material.METAL, patch(bottom=0.25))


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
        yield quads(cap, Material.METAL, None, SHEET)


def _pipes(sweep: Sweep, chosen: Bools, side: int) -> Iterator[Faces]:
    road, where = sweep.road, _whole(sweep, chosen)
    turns = np.linspace(1.5 * np.pi, -0.5 * np.pi, 6)
    profile = [PIPE_OUT, PIPE_UP] + PIPE_RADIUS * np.c_[np.cos(turns), np.sin(turns)]
    strips = _extruded(sweep, where, side, profile, [Material.PIPE] * 5, False)
    for number, faces in enumerate(strips):
        faces.uvs[..., 1] = (number + 1 - faces.uvs[..., 1]) / 5
        yield faces
    ends = set(sweep.rows[np.flatnonzero(np.diff(where, prepend=False, append=False))])
    starts = sweep.pieces[where]
    for station in sorted({*starts[starts % (2 * SUPPORT_STRIDE) == 0], *ends}):
        foot = road.surface(station, SIGNS[side] * road.half[station])
        foot[:2] += SIGNS[side] * PIPE_OUT * road.left[station]
        depth = -3 - road.depth[station]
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
    post = box((0.6, 0.6), -2, 10, Material.METAL, taper=0.6)
    bracket = quads(between(arm, arm + 0.4 * UP), Material.METAL, patch(bottom=0.1), SHEET)
    lamp = joined([post, bracket, head, quads(head.points[::-1, 0], Material.LAMP, light=1)])
    stations = np.flatnonzero(chosen & ~road.flight)
    for station in stations[stations % LAMP_STRIDE == side * LAMP_STRIDE // 2]:
        foot = road.surface(station, sign * (road.half[station] + 1.1))
        yield lamp.placed(foot, road.bearing(station) + (0 if side == LEFT else np.pi))


def _stands(sweep: Sweep, chosen: Bools, side: int) -> Iterator[Faces]:
    profile = np.array(STAND_PROFILE)
    for faces in _extruded(sweep, _whole(sweep, chosen), side, profile, STAND_PAGES, True):
        faces.light[faces.pages == Material.CROWD] = 1
        yield faces


def _houses(sweep: Sweep, chosen: Bools, side: int) -> Iterator[Faces]:
    road, stations = sweep.road, np.flatnonzero(binary_erosion(chosen, iterations=6))
    for station in stations[stations % HOUSE_STRIDE == 5 * side]:
        random = np.random.default_rng([station, side])
        storeys, depth = int(random.integers(4, 15)), random.uniform(13, 16)
        house = box((23, depth), 3, 3 + 3 * storeys, Material.WINDOWS)
        house.uvs[:] = patch(bottom=storeys / 16)
        x, _, z = np.moveaxis(house.points, 2, 0)
        house.points[..., 2] -= (z > 3) * (x > 0) * random.choice([0, 0, 7])
        foot = road.surface(station, SIGNS[side] * road.half[station])
        foot[:2] += SIGNS[side] * (2.5 + depth / 2) * road.left[station]
        house.properties |= TWO_SIDED  # it has lost its roof
        base = box((24, depth + 1), -4 - road.depth[station], 3, Material.CONCRETE)
        yield joined([house, base]).placed(foot, road.bearing(station))


# Each kind's maker, and the room that it needs outside the wall.
_MAKERS: dict[str, tuple[Callable[[Sweep, Bools, int], Iterator[Faces]], float]] = {
    "pipes": (_pipes, PIPE_OUT),
    "fence": (_fence, 1.0),
    "lamps": (_lamps, 1.5),
    "stands": (_stands, 18.0),
    "houses": (_houses, 19.0),
}
