"""Chooses a tracker's link and point afresh (F2)."""

from podrace.rules.arithmetic import COARSE_BITS, Vector
from podrace.rules.nearby import listed_near
from podrace.rules.road import road_offsets
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE, POINT_REACH_UNITS, PathPoint, Paths

REACH = POINT_REACH_UNITS * ONE
# Within this of the lap line, only its gate takes a tracker from one side to the other.
LAP_LINE_GUARD = 100 * ONE

# A wall or a storey between car and point counts for far more than distance on the same road.
SIDE_WEIGHT = 1
ALONG_WEIGHT = 4
ABOVE_WEIGHT = 8  # a car can fly over its road, but is never under it
BELOW_WEIGHT = 32
OUTSIDE_WEIGHT = 32


@kernel
def relocate(paths: Paths, present: int, position: Vector) -> int:
    """The point whose road the car is on; `present` if none is in reach (Gold 0x4aa8a0)."""
    value = paths.points[present].value
    longest_leap = max(paths.lap_length - LAP_LINE_GUARD, paths.lap_length >> 1)
    best, least = NONE, 0
    start, end = listed_near(paths.cells, position[0], position[1])
    for slot in range(start, end):
        point = paths.points[paths.cells.items[slot]]
        in_reach = max(abs(point.x - position[0]), abs(point.y - position[1])) <= REACH
        if in_reach and abs(point.value - value) <= longest_leap:
            cost = _misfit(point, position)
            if best == NONE or cost < least:
                best, least = paths.cells.items[slot], cost
    return present if best == NONE else best


@inline_kernel
def _misfit(point: PathPoint, position: Vector) -> int:
    along, side, outside, height = road_offsets(point, position)
    along = ALONG_WEIGHT * (along >> COARSE_BITS)
    side = SIDE_WEIGHT * (side >> COARSE_BITS)
    outside = OUTSIDE_WEIGHT * (outside >> COARSE_BITS)
    height = (BELOW_WEIGHT if height < 0 else ABOVE_WEIGHT) * (abs(height) >> COARSE_BITS)
    return along * along + side * side + outside * outside + height * height
