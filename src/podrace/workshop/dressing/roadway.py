"""The road itself: its surface, walls, bridges and tunnels."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_dilation

from podrace.files.scenery import NO_PAGE, ROAD, TERRAIN_SHIFT, VISIBLE, WALL
from podrace.support.records import Floats
from podrace.track.geometry import UP, unit
from podrace.workshop.dressing.faces import (
    LAP_LINE_DEPTH,
    SHEET,
    Faces,
    Sweep,
    between,
    board,
    box,
    patch,
    quads,
)
from podrace.workshop.dressing.landscape import GROUNDED, Terrain, tiled
from podrace.workshop.layout.curves import smoothed
from podrace.workshop.layout.stations import (
    BARRIER_HEIGHT,
    BARRIER_WIDTH,
    LEFT,
    RIGHT,
    SIGNS,
    Branch,
    Road,
)
from podrace.workshop.paint.materials import Material

SHOULDER = 2.0
KERB_CURVATURE = 1 / 320
DECK_DEPTH = 1.4
# The solid wall is invisible, and much taller than the barrier, so that no car gets over it.
WALL_HEIGHT, FLIGHT_WALL_HEIGHT, WALL_FOOT = 12.0, 24.0, 1.0
NOSE_HEIGHT = 8.0
SCREEN_HEIGHT = 4.6
PLAZA_BAND = 22.0

PILLAR_STRIDE = 16  # stations
TUNNEL_HEIGHT = 8.0
# From the road up to the middle of the roof: the share of the half width, the height, and V.
TUNNEL_PROFILE = ((1, -0.1, 1), (1, 4.2, 0.72), (0.72, 7.0, 0.45), (0, TUNNEL_HEIGHT, 0))
LID_REACH, LID_HEIGHT = 17.0, 19.0


def road_surface(sweep: Sweep, light: Floats) -> Iterator[Faces]:
    """A shoulder and half a carriageway on each side of the middle."""
    road, pieces = sweep.road, sweep.pieces
    right, left = road.edge(RIGHT), road.edge(LEFT)
    ledge, paved = road.ledge[pieces], ~road.gap[pieces]
    properties = VISIBLE | np.where(ledge, WALL, ROAD | road.slip[pieces] << TERRAIN_SHIFT)
    kinds = {
        Material.CLIFF: road.ledge,
        Material.REPAIR: road.repairs,
        Material.RAMP: road.ramp,
        Material.JUNCTION: road.crossed,
        Material.SLIPPERY: road.slip > 0,
    }
    paving = np.select(list(kinds.values()), list(kinds), Material.ROAD)[pieces]
    if road.closed:
        paving[pieces < LAP_LINE_DEPTH] = Material.CHEQUER
    bending = np.abs(smoothed(road.curvature, 8, road.closed)[pieces]) > KERB_CURVATURE
    verge = np.where(bending, Material.KERB, Material.SHOULDER)
    strip = partial(sweep.strip, properties=properties, light=sweep.at_corners(light))
    for side, sign in enumerate(SIGNS):
        # Where a branch is trimmed, its markings are cut off rather than squeezed.
        across = [0 * road.half, sign * (road.half - SHOULDER), road.edge(side)]
        middle, kerb, edge = (np.clip(offsets, np.minimum(right, left), left) for offsets in across)
        pages = np.where(road.walled[pieces, side], verge, Material.SHOULDER)
        pages[road.open[pieces, side]], pages[ledge] = Material.BRINK, Material.CLIFF
        inner = strip((sweep.line(kerb), sweep.line(middle)), paving)
        reached = [sweep.at_corners(np.abs(line / across[1])) for line in (kerb, middle)]
        inner.uvs[..., 1] = np.where([True, True, False, False], *reached)
        for faces in (inner, strip((sweep.line(edge), sweep.line(kerb)), pages)):
            yield faces[paved].flipped() if side == LEFT else faces[paved]


def walls(sweep: Sweep, light: Floats) -> Iterator[Faces]:
    road = sweep.road
    lit = sweep.at_corners(0.92 * light)
    top = np.minimum(np.where(road.flight, FLIGHT_WALL_HEIGHT, WALL_HEIGHT), road.headroom - 2)
    for side in (RIGHT, LEFT):
        line, pieces = partial(sweep.wall_line, side), sweep.pieces
        edged = road.walled[pieces, side] & ~road.gap[pieces]
        walled, screened = edged & ~road.open[pieces, side], road.screened[pieces, side]
        foot, crest, base = line(0, -0.1), line(0, BARRIER_HEIGHT), line(BARRIER_WIDTH, -DECK_DEPTH)
        seen = (walled | screened) & ~road.tunnel[pieces]
        solid, screen = (line(0, -WALL_FOOT), line(0, top)), (crest, line(0, SCREEN_HEIGHT))
        strips = [
            sweep.strip(solid, NO_PAGE, walled, properties=WALL, light=1),
            sweep.strip((foot, crest), Material.BARRIER, seen, (0.5, 0.02), light=lit),
            sweep.strip((crest, base), Material.BARRIER, seen, (0.52, 1)),
            sweep.strip((line(0, 0), base), Material.BARRIER, edged & ~walled, (0.66, 1)),
            sweep.strip(screen, Material.SCREEN, screened, properties=SHEET, light=lit),
        ]
        yield from (faces.flipped() if side == RIGHT else faces for faces in strips)


def lips(road: Road) -> Iterator[Faces]:
    """The cut end of the road on each side of a gap, with a beacon at each corner."""
    for station in (np.flatnonzero(np.diff(road.gap)) + 1).tolist():
        ends = road.surface(station, road.half[station] * np.array([1.02, -1.02]))
        sheet = board(ends[0], ends[1], 3) - 3 * UP
        yield quads(sheet, Material.HAZARD, patch(bottom=0.2), SHEET, light=1)
        beacon = box((1, 1), -3, 5, Material.HAZARD, light=1)
        yield from (beacon.placed(end + (end - ends.mean(axis=0)) * 0.04) for end in ends)


def end_wall(road: Road) -> Iterator[Faces]:
    """Closes a dead end."""
    left, right = road.surface(road.last, road.half[-1] * np.array([1.03, -1.03]), -WALL_FOOT)
    height = min(WALL_HEIGHT, road.headroom[-1] - 2) + WALL_FOOT
    yield quads(board(left, right, height), NO_PAGE, None, WALL, 1)
    yield quads(board(left, right, 4), Material.HAZARD, patch(bottom=0.2), SHEET, light=1)


def plaza_floor(sweep: Sweep, light: Floats) -> Iterator[Faces]:
    """In bands, from the rim to the middle."""
    half = sweep.road.half[0]
    offsets = np.linspace(-half, half, int(2 * half / PLAZA_BAND) + 2)
    for outer, inner in pairwise(offsets):
        lines, lit = (sweep.line(outer), sweep.line(inner)), sweep.at_corners(light)
        faces = sweep.strip(lines, Material.PAVING, properties=VISIBLE | ROAD, light=lit)
        faces.uvs = tiled(faces.points, faces.facing[:, 0], np.zeros(len(faces), np.bool_))
        yield faces


def noses(branch: Branch) -> Iterator[Faces]:
    """Closes the gap between the two walls that meet at each end of a branch, and marks it."""
    for tips, junction in branch.noses:
        back = unit((junction - tips[0]) * [1, 1, 0])
        solid = quads(board(tips[0], tips[1], NOSE_HEIGHT) - WALL_FOOT * UP, NO_PAGE, None, WALL, 1)
        yield solid if solid.facing[0, 0] @ back > 0 else solid.flipped()
        marker = box((1.6, 1.6), -1, 3.4, Material.HAZARD, Material.HAZARD, light=1)
        yield marker.placed(tips.mean(axis=0) - 0.8 * back, np.arctan2(back[1], back[0]))


def bridges(sweep: Sweep, terrain: Terrain) -> Iterator[Faces]:
    road = sweep.road
    aloft = road.depth >= GROUNDED
    decked = (aloft[sweep.pieces] | aloft[sweep.rows[1:]]) & ~road.gap[sweep.pieces]
    edges = [road.edge(side) + SIGNS[side] * BARRIER_WIDTH for side in (LEFT, RIGHT)]
    underside = sweep.line(edges[0], -DECK_DEPTH), sweep.line(edges[1], -DECK_DEPTH)
    yield sweep.strip(underside, Material.METAL, decked, light=0.5)
    unsupported = binary_dilation(road.gap, iterations=2)
    spaced = (np.arange(road.last + 1) % PILLAR_STRIDE == 0) | binary_dilation(unsupported)
    stations = np.repeat(np.flatnonzero(aloft & spaced & ~unsupported), 2)
    offsets = np.resize([-0.62, 0.62], len(stations)) * road.half[stations]
    tops = road.surface(stations, offsets, -DECK_DEPTH / 2)
    lengths = tops[:, 2] - terrain.height_at(tops)
    stands = (lengths > 1.5) & (terrain.roads_below(tops, 4) < 4)
    for station, top, length in zip(stations[stands], tops[stands], lengths[stands], strict=True):
        pillar = box((2.6, 3), -min(length, 400) - 4, 0, Material.CONCRETE, taper=1.4)
        yield pillar.placed(top, road.bearing(station))


def tunnels(sweep: Sweep, light: Floats, terrain: Terrain) -> Iterator[Faces]:
    """A lining, a lid of rock that fills the cutting above it, and a portal at each end."""
    road, rows = sweep.road, sweep.rows
    if not road.tunnel.any():
        return
    inside, lit = road.tunnel[sweep.pieces], sweep.at_corners(light + 0.2)
    ridge = np.minimum(LID_HEIGHT, road.headroom - DECK_DEPTH - 0.5)
    for sign in SIGNS:
        reach = road.half + LID_REACH
        open_land = terrain.clearance(road.line(sign * reach)) > LID_REACH - 4
        reach = np.where(open_land, reach, road.half + BARRIER_WIDTH)
        lining = [road.line(sign * share * road.half, up) for share, up, _ in TUNNEL_PROFILE]
        lid = [road.line(sign * reach, -6), road.line(sign * reach, ridge), road.line(0, ridge)]
        spans = pairwise(v for *_, v in TUNNEL_PROFILE)
        batches = [
            sweep.strip((low[rows], high[rows]), Material.TUNNEL, inside, span, light=lit)
            for (low, high), span in zip(pairwise(lining), spans, strict=True)
        ]
        batches += [
            sweep.strip((high[rows], low[rows]), Material.CLIFF, inside, (0, 0.6))
            for low, high in pairwise(lid)
        ]
        for station in np.flatnonzero(np.diff(road.tunnel, prepend=road.tunnel[-2])).tolist():
            portal = _portal(road, station, np.array(lining)[:, station], np.array(lid)[:, station])
            batches += portal if road.tunnel[station] else [part.flipped() for part in portal]
        yield from (faces if sign > 0 else faces.flipped() for faces in batches)


def _portal(road: Road, station: int, opening: Floats, lid: Floats) -> list[Faces]:
    """One side of it: a striped frame round the opening, and a wall out to the lid."""
    frame = opening + (opening - road.surface(station)) * [0.1, 0.1, 0.22]
    wall = np.array([lid[0], (lid[0] + 3 * lid[1]) / 4, lid[1], lid[2]])
    return [
        quads(between(opening, frame), Material.HAZARD, patch(bottom=0.25), light=0.95),
        quads(between(frame, wall), Material.METAL, light=0.9),
    ]
