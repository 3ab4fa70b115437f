"""The road's surface and its walls."""

from collections.abc import Iterator

import numpy as np

from podrace.files.scenery import NO_PAGE, ROAD, TERRAIN_SHIFT, VISIBLE, WALL
from podrace.support.records import Floats
from podrace.workshop.dressing.faces import Faces, quads
from podrace.workshop.dressing.solids import UP, board, box
from podrace.workshop.dressing.sweep import LAP_LINE_DEPTH, Sweep
from podrace.workshop.layout.curves import smoothed, unit
from podrace.workshop.layout.road import LEFT, RIGHT, SIGNS, Branch
from podrace.workshop.paint.materials import Material

SHOULDER = 2.0
KERB_CURVATURE = 1 / 320
BARRIER_HEIGHT, BARRIER_WIDTH = 1.5, 0.8
DECK_DEPTH = 1.4
# The solid wall is invisible, and much taller than the barrier, so that no car gets over it.
WALL_HEIGHT, FLIGHT_WALL_HEIGHT, WALL_FOOT = 12.0, 24.0, 1.0
NOSE_HEIGHT = 8.0


def road_surface(sweep: Sweep, light: Floats) -> Iterator[Faces]:
    """A shoulder and half a carriageway on each side of the middle."""
    road, pieces = sweep.road, sweep.pieces
    right, left = road.edge(RIGHT), road.edge(LEFT)
    properties = VISIBLE | ROAD | road.slip[pieces] << TERRAIN_SHIFT
    paving = np.select(
        [road.repairs[pieces], road.ramp[pieces], road.slip[pieces] > 0],
        [Material.REPAIR, Material.RAMP, Material.SLIPPERY],
        Material.ROAD,
    )
    if road.closed:
        paving[pieces < LAP_LINE_DEPTH] = Material.CHEQUER
    bending = np.abs(smoothed(road.curvature, 8, road.closed)[pieces]) > KERB_CURVATURE
    verge = np.where(bending, Material.KERB, Material.SHOULDER)
    lit = sweep.at_corners(light)
    for side, sign in enumerate(SIGNS):
        # Where a branch is trimmed, its markings are cut off rather than squeezed.
        across = [0 * road.half, sign * (road.half - SHOULDER), road.edge(side)]
        middle, kerb, edge = (np.clip(offsets, np.minimum(right, left), left) for offsets in across)
        pages = np.where(road.walled[pieces, side], verge, Material.SHOULDER)
        inner = sweep.strip(
            (sweep.line(kerb), sweep.line(middle)), paving, None, (1, 0), properties, lit
        )
        reached = [sweep.at_corners(np.abs(line / across[1])) for line in (kerb, middle)]
        inner.uvs[..., 1] = np.where([True, True, False, False], *reached)
        outer = sweep.strip(
            (sweep.line(edge), sweep.line(kerb)), pages, None, (1, 0), properties, lit
        )
        yield from (faces.flipped() if side == LEFT else faces for faces in (inner, outer))


def walls(sweep: Sweep, light: Floats) -> Iterator[Faces]:
    road = sweep.road
    lit = sweep.at_corners(0.92 * light)
    top = np.minimum(np.where(road.flight, FLIGHT_WALL_HEIGHT, WALL_HEIGHT), road.headroom - 2)
    for side, sign in enumerate(SIGNS):
        edge, walled = road.edge(side), road.walled[sweep.pieces, side]
        outside = edge + sign * BARRIER_WIDTH
        foot, crest = sweep.line(edge, -0.1), sweep.line(edge, BARRIER_HEIGHT)
        base = sweep.line(outside, -DECK_DEPTH)
        solid = (sweep.line(edge, -WALL_FOOT), sweep.line(edge, top))
        seen = walled & ~road.tunnel[sweep.pieces]
        strips = [
            sweep.strip(solid, NO_PAGE, walled, properties=WALL, light=1),
            sweep.strip((foot, crest), Material.BARRIER, seen, (0.5, 0.02), light=lit),
            sweep.strip((crest, base), Material.BARRIER, seen, (0.52, 1)),
        ]
        yield from (faces.flipped() if side == RIGHT else faces for faces in strips)


def noses(branch: Branch) -> Iterator[Faces]:
    """Closes the gap between the two walls that meet at each end of a branch, and marks it."""
    for tips, junction in branch.noses:
        back = unit((junction - tips[0]) * [1, 1, 0])
        solid = quads(board(tips[0], tips[1], NOSE_HEIGHT) - WALL_FOOT * UP, NO_PAGE, None, WALL, 1)
        yield solid if solid.facing[0, 0] @ back > 0 else solid.flipped()
        marker = box((1.6, 1.6), -1, 3.4, Material.HAZARD, Material.HAZARD, light=1)
        yield marker.placed(tips.mean(axis=0) - 0.8 * back, np.arctan2(back[1], back[0]))
