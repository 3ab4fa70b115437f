"""Walks the path graph point by point, never over the lap line (P6)."""

from podrace.rules.arithmetic import Vector, squared_length
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE, PathPoint, Paths

FORWARD = 1
BACK = -1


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
def own_step(paths: Paths, point: int, position: Vector) -> Vector:
    """The step that leaves a point or, at the end of the lap, the one that leads to it."""
    following = nearest_neighbour(paths, point, FORWARD, position)
    if following != NONE:
        return step_between(paths, point, following)
    return step_between(paths, nearest_neighbour(paths, point, BACK, position), point)


@kernel
def closer_behind(paths: Paths, point: int, position: Vector) -> int:
    """The point before this one, if the car is nearer to it; or NONE."""
    earlier = nearer(paths, point, nearest_neighbour(paths, point, BACK, position), position)
    return NONE if earlier == point else earlier
