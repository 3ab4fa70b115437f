"""Chooses a tracker's link and point afresh (F2).

The nearest point will not do. A lap can use one road twice, and cross itself, so a car stays on
its own stretch of the lap until it has left that road and stands on another.
"""

from podrace.rules import road
from podrace.rules.arithmetic import COARSE_BITS, Vector
from podrace.rules.road import FAR_ABOVE_OR_BELOW, Placing
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.cells import listed_near
from podrace.track.course import NONE, POINT_REACH_UNITS, PathPoint, Paths

RUNS_BETWEEN_RELOCATIONS = 6  # F3
REACH = POINT_REACH_UNITS * ONE
# Within this of the lap line, only its gate takes a tracker from one side to the other.
LAP_LINE_GUARD = 100 * ONE
# A car may cut this much off an open hairpin without having turned round.
LONGEST_CUT = 120 * ONE
# This far from its own road, a car has left it, whichever way it is heading.
LOST = 64 * ONE

# A wall or a storey between car and point counts for far more than distance on the same road,
# but for no more than a leap of MOST_OFF_ROAD along the lap.
OVERSHOOT_WEIGHT = 8  # past half-way to the next point
ABOVE_WEIGHT = 8  # a car can fly over its road, but is never under it
BELOW_WEIGHT = 32
OUTSIDE_WEIGHT = 32
MOST_OFF_ROAD = 160 * ONE


@kernel
def relocate(paths: Paths, present: int, position: Vector, displacement: Vector) -> int:
    """Gold 0x4aa8a0."""
    own = _best_on_stretch(paths, present, position, displacement)
    if not road.is_astray(road.place_on_road(paths, own, position)):
        return own
    other = road_under(paths, present, position)
    if other != NONE and _has_changed_roads(paths, own, other, position, displacement):
        return other
    return own


@kernel
def road_under(paths: Paths, present: int, position: Vector) -> int:
    """The best point of any road that the car is on, or NONE. `present` may be NONE."""
    best, least = NONE, 0
    start, end = listed_near(paths.cells, position[0], position[1])
    for slot in range(start, end):
        index = paths.cells.items[slot]
        if _is_candidate(paths, present, index, position):
            placing = road.place_on_road(paths, index, position)
            if not road.is_astray(placing) and (best == NONE or _misfit(placing) < least):
                best, least = index, _misfit(placing)
    return best


@inline_kernel
def _best_on_stretch(paths: Paths, present: int, position: Vector, displacement: Vector) -> int:
    placing = road.place_on_road(paths, present, position)
    best, least = present, _misfit(placing)
    start, end = listed_near(paths.cells, position[0], position[1])
    for slot in range(start, end):
        index = paths.cells.items[slot]
        leap = paths.points[present].value - paths.points[index].value
        is_cut = 0 < leap <= LONGEST_CUT and _keeps_to(paths.points[index], displacement)
        cost = 0 if is_cut else _square(max(abs(leap) - placing.along, 0))
        if cost < least and _is_candidate(paths, present, index, position):
            cost += _misfit(road.place_on_road(paths, index, position))
            if cost < least:
                best, least = index, cost
    return best


@inline_kernel
def _is_candidate(paths: Paths, present: int, index: int, position: Vector) -> bool:
    point = paths.points[index]
    if max(abs(point.x - position[0]), abs(point.y - position[1])) > REACH:
        return False
    longest_leap = max(paths.lap_length - LAP_LINE_GUARD, paths.lap_length >> 1)
    return present == NONE or abs(point.value - paths.points[present].value) <= longest_leap


@inline_kernel
def _has_changed_roads(
    paths: Paths, own: int, other: int, position: Vector, displacement: Vector
) -> bool:
    here = road.place_on_road(paths, own, position)
    there = road.place_on_road(paths, other, position)
    # Two stretches that share a floor are not told apart by height, however uneven it is.
    is_another_storey = (
        road.is_off_level(here)
        and abs(here.height - there.height) > FAR_ABOVE_OR_BELOW
        and abs(paths.points[own].z - paths.points[other].z) > FAR_ABOVE_OR_BELOW
    )
    if (is_another_storey and here.height < 0) or max(here.outside, here.along - here.span) > LOST:
        return True
    # A car that holds its course is only passing an island, or flying by a bridge.
    holds_course = _keeps_to(paths.points[own], displacement) and not _keeps_to(
        paths.points[other], displacement
    )
    return (is_another_storey or road.is_outside(here)) and not holds_course


@inline_kernel
def _keeps_to(point: PathPoint, displacement: Vector) -> bool:
    """Whether the car is heading within 45 degrees of the road's way."""
    x, y, _ = displacement
    return road.along_road(point, x, y) > abs(road.across_road(point, x, y))


@inline_kernel
def _misfit(placing: Placing) -> int:
    weight = BELOW_WEIGHT if placing.height < 0 else ABOVE_WEIGHT
    off_road = min(OUTSIDE_WEIGHT * placing.outside + weight * abs(placing.height), MOST_OFF_ROAD)
    along = placing.along + OVERSHOOT_WEIGHT * max(placing.along - (placing.span >> 1), 0)
    return _square(along) + _square(placing.side) + _square(off_road)


@inline_kernel
def _square(length: int) -> int:
    return (length >> COARSE_BITS) * (length >> COARSE_BITS)
