"""Where a car stands on the road at a path point."""

from typing import NamedTuple

from podrace.rules.arithmetic import Vector
from podrace.rules.graph import BACK, FORWARD, nearest_neighbour, step_between
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE, PathPoint, Paths

# A car is off a point's road this far along it, beyond its edges, or from its surface.
FAR_ALONG = 6 * ONE
FAR_OUTSIDE = 3 * ONE
FAR_ABOVE_OR_BELOW = 4 * ONE


class Placing(NamedTuple):
    along: int
    side: int
    outside: int  # beyond the road's edges
    height: int  # negative below the road
    span: int  # along the road to the next point


@inline_kernel
def ahead_of(point: PathPoint, position: Vector) -> int:
    return along_road(point, position[0] - point.x, position[1] - point.y)


@inline_kernel
def along_road(point: PathPoint, x: int, y: int) -> int:
    return (x * point.heading_x + y * point.heading_y) >> 16


@inline_kernel
def across_road(point: PathPoint, x: int, y: int) -> int:
    return (y * point.heading_x - x * point.heading_y) >> 16


@kernel
def step_beside(paths: Paths, point: int, position: Vector) -> Vector:
    """The step on the car's side of a point or, where the paths end, the one on the other."""
    way = BACK if ahead_of(paths.points[point], position) < 0 else FORWARD
    beside = nearest_neighbour(paths, point, way, position)
    if beside == NONE:
        way = -way
        beside = nearest_neighbour(paths, point, way, position)
    x, y, z = step_between(paths, point, beside)
    return way * x, way * y, way * z


@kernel
def place_on_road(paths: Paths, index: int, position: Vector) -> Placing:
    point, step = paths.points[index], step_beside(paths, index, position)
    along = ahead_of(point, position)
    leftwards = across_road(point, position[0] - point.x, position[1] - point.y)
    outside = max(0, leftwards - point.left, -leftwards - point.right)
    height = position[2] - point.z - (leftwards * point.bank >> 16)
    # On a slope, any height up to that half-way to the next point is the road's.
    rise = (-step[2] if along < 0 else step[2]) >> 1
    height -= min(max(height, min(rise, 0)), max(rise, 0))
    span = abs(along_road(point, step[0], step[1]))
    return Placing(abs(along), abs(leftwards), outside, height, span)


@inline_kernel
def is_outside(placing: Placing) -> bool:
    # The road bends between its points.
    return placing.outside > FAR_OUTSIDE + (placing.along >> 2)


@inline_kernel
def is_off_level(placing: Placing) -> bool:
    return abs(placing.height) > FAR_ABOVE_OR_BELOW + (placing.along >> 3)


@inline_kernel
def is_far(placing: Placing) -> bool:
    """F2's large distance. It is level, since F2 has a limit of its own for height."""
    return placing.along > FAR_ALONG + (3 * placing.span >> 2) or is_outside(placing)


@inline_kernel
def is_astray(placing: Placing) -> bool:
    return is_far(placing) or is_off_level(placing)
