"""Walks the race paths, never over the lap line (P6), and places a car on their road."""

from typing import NamedTuple

from podrace.rules.arithmetic import Vector, squared_length
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE, PathPoint, Paths

FORWARD = 1
BACK = -1

# A car is off a point's road this far along it, beyond its edges, or from its surface.
FAR_ALONG = 6 * ONE
FAR_OUTSIDE = 3 * ONE
FAR_ABOVE_OR_BELOW = 4 * ONE


@inline_kernel
def squared_distance(point: PathPoint, position: Vector) -> int:
    return squared_length(point.x - position[0], point.y - position[1], point.z - position[2])


@inline_kernel
def step_between(paths: Paths, start: int, end: int) -> Vector:
    """The vector from one point to another; zero if either is NONE."""
    if start == NONE or end == NONE:
        return 0, 0, 0
    a, b = paths.points[start], paths.points[end]
    return b.x - a.x, b.y - a.y, b.z - a.z


@inline_kernel
def crosses_lap_line(paths: Paths, earlier: int, later: int) -> bool:
    return paths.points[later].value - paths.points[earlier].value > paths.lap_length >> 1


@inline_kernel
def ends_link(paths: Paths, point: int, way: int) -> bool:
    link = paths.links[paths.points[point].link]
    return point == (
        link.first_point + link.point_count - 1 if way == FORWARD else link.first_point
    )


@inline_kernel
def branch_count(paths: Paths, point: int, way: int) -> int:
    if not ends_link(paths, point, way):
        return 1
    link = paths.links[paths.points[point].link]
    if way == FORWARD:
        return paths.nodes[link.end_node].out_count
    return paths.nodes[link.start_node].in_count


@inline_kernel
def neighbour(paths: Paths, point: int, way: int, branch: int) -> int:
    """The next point FORWARD or BACK on one branch; NONE if the lap line lies between."""
    beside = point + way
    if ends_link(paths, point, way):
        link = paths.links[paths.points[point].link]
        if way == FORWARD:
            out = paths.links[paths.node_links[paths.nodes[link.end_node].first_out + branch]]
            beside = out.first_point
        else:
            into = paths.links[paths.node_links[paths.nodes[link.start_node].first_in + branch]]
            beside = into.first_point + into.point_count - 1
    earlier, later = (point, beside) if way == FORWARD else (beside, point)
    return NONE if crosses_lap_line(paths, earlier, later) else beside


@inline_kernel
def nearest_neighbour(paths: Paths, point: int, way: int, position: Vector) -> int:
    """The next point FORWARD or BACK, on the branch where it is nearest; or NONE."""
    if point == NONE:
        return NONE
    if ends_link(paths, point, way):
        return _nearest_across_node(paths, point, way, position)
    earlier = min(point, point + way)
    return NONE if crosses_lap_line(paths, earlier, earlier + 1) else point + way


@kernel
def _nearest_across_node(paths: Paths, point: int, way: int, position: Vector) -> int:
    nearest = NONE
    for branch in range(branch_count(paths, point, way)):
        nearest = nearer(paths, nearest, neighbour(paths, point, way, branch), position)
    return nearest


@inline_kernel
def nearer(paths: Paths, best: int, candidate: int, position: Vector) -> int:
    """Whichever point is nearer. Either may be NONE, and `best` wins a tie."""
    if best == NONE or candidate == NONE:
        return max(best, candidate)
    distance = squared_distance(paths.points[candidate], position)
    return candidate if distance < squared_distance(paths.points[best], position) else best


@kernel
def step_at(paths: Paths, point: int, way: int, position: Vector) -> Vector:
    """The step FORWARD or BACK of a point or, where the paths end, the one on its other side."""
    beside = nearest_neighbour(paths, point, way, position)
    if beside == NONE:
        way = -way
        beside = nearest_neighbour(paths, point, way, position)
    x, y, z = step_between(paths, point, beside)
    return way * x, way * y, way * z


@kernel
def closer_behind(paths: Paths, point: int, position: Vector) -> int:
    """The point before this one, if the car is nearer to it; or NONE."""
    earlier = nearer(paths, point, nearest_neighbour(paths, point, BACK, position), position)
    return NONE if earlier == point else earlier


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


@inline_kernel
def step_beside(paths: Paths, point: int, position: Vector) -> Vector:
    way = BACK if ahead_of(paths.points[point], position) < 0 else FORWARD
    return step_at(paths, point, way, position)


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
