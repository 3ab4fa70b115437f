"""Bridges and tunnels."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from podrace.support.records import Floats
from podrace.workshop.dressing.faces import Faces, between, patch, quads
from podrace.workshop.dressing.roadway import BARRIER_WIDTH, DECK_DEPTH
from podrace.workshop.dressing.solids import box
from podrace.workshop.dressing.sweep import Sweep
from podrace.workshop.dressing.terrain import GROUNDED, Terrain
from podrace.workshop.layout.road import LEFT, RIGHT, SIGNS, Road
from podrace.workshop.paint.materials import Material

PILLAR_STRIDE = 16  # stations
TUNNEL_HEIGHT = 8.0
# From the road up to the middle of the roof: the share of the half width, the height, and V.
TUNNEL_PROFILE = ((1, -0.1, 1), (1, 4.2, 0.72), (0.72, 7.0, 0.45), (0, TUNNEL_HEIGHT, 0))
LID_REACH, LID_HEIGHT = 17.0, 19.0


def bridges(sweep: Sweep, terrain: Terrain) -> Iterator[Faces]:
    road = sweep.road
    aloft = road.drop >= GROUNDED
    edges = [road.edge(side) + SIGNS[side] * BARRIER_WIDTH for side in (LEFT, RIGHT)]
    underside = sweep.line(edges[0], -DECK_DEPTH), sweep.line(edges[1], -DECK_DEPTH)
    yield sweep.strip(
        underside, Material.METAL, aloft[sweep.pieces] | aloft[sweep.rows[1:]], light=0.5
    )
    stations = np.flatnonzero(aloft)
    stations = np.repeat(stations[stations % PILLAR_STRIDE == 0], 2)
    offsets = np.resize([-0.62, 0.62], len(stations)) * road.half[stations]
    tops = road.surface(stations, offsets, -DECK_DEPTH / 2)
    lengths = tops[:, 2] - terrain.height_at(tops)
    stands = (lengths > 1.5) & (terrain.land.roads_below(tops, 4) < 4)
    for station, top, length in zip(stations[stands], tops[stands], lengths[stands], strict=True):
        pillar = box((2.6, 3), -min(length, 400) - 4, 0, Material.CONCRETE, taper=1.4)
        yield pillar.placed(top, road.bearing(station))


def tunnels(sweep: Sweep, light: Floats, terrain: Terrain) -> Iterator[Faces]:
    """A lining, a lid of rock that fills the cutting above it, and a portal at each end."""
    road = sweep.road
    if not road.tunnel.any():
        return
    inside, lit = road.tunnel[sweep.pieces], sweep.at_corners(light + 0.2)
    ridge = np.minimum(LID_HEIGHT, road.headroom - DECK_DEPTH - 0.5)
    for sign in SIGNS:
        reach = road.half + LID_REACH
        open_land = terrain.land.clearance(road.line(sign * reach)) > LID_REACH - 4
        reach = np.where(open_land, reach, road.half + BARRIER_WIDTH)
        lining = [road.line(sign * share * road.half, up) for share, up, _ in TUNNEL_PROFILE]
        lid = [road.line(sign * reach, -6), road.line(sign * reach, ridge), road.line(0, ridge)]
        spans = pairwise(v for *_, v in TUNNEL_PROFILE)
        batches = [
            sweep.strip(
                (low[sweep.rows], high[sweep.rows]), Material.TUNNEL, inside, span, light=lit
            )
            for (low, high), span in zip(pairwise(lining), spans, strict=True)
        ]
        batches += [
            sweep.strip((high[sweep.rows], low[sweep.rows]), Material.CLIFF, inside, (0, 0.6))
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
