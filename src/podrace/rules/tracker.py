"""The path point that stands for a car in the order (P3 to P6), and its lane (P7)."""

from podrace.rules.arithmetic import COARSE_BITS, Vector, squared_length
from podrace.rules.road import FORWARD, crosses_lap_line, ends_link, nearer, squared_distance
from podrace.rules.state import CarState
from podrace.support.kernel import inline_kernel, kernel
from podrace.track import course
from podrace.track.course import NONE, Lane, Lanes, Link, Node, Paths


@inline_kernel
def set_tracker(paths: Paths, car: CarState, point: int) -> None:
    car.path_point = point
    car.link = paths.points[point].link
    car.value = paths.points[point].value


@inline_kernel
def step_tracker(paths: Paths, car: CarState, position: Vector, first_edition: int) -> bool:
    """Steps while the following point is closer, and says if it did (first edition 0x4b0ec0)."""
    steps = 0
    # A fork's node can be nearer than the point behind it, so a cycle might never end.
    while steps < len(paths.points):
        present = car.path_point
        if ends_link(paths, present, FORWARD):
            following, distance = _follow_link(paths, car.link, position, first_edition)
        else:
            following = present + 1
            distance = squared_distance(paths.points[following], position)
        if following == NONE or distance >= squared_distance(paths.points[present], position):
            break
        if crosses_lap_line(paths, present, following):
            break
        set_tracker(paths, car, following)
        steps += 1
    return steps > 0


@kernel
def return_to_lap_end(paths: Paths, car: CarState, position: Vector) -> None:
    """Undoes Troncon's start of a lap, for a car that backs over the line."""
    nearest = NONE
    for slot in range(len(paths.lap_ends)):
        nearest = nearer(paths, nearest, paths.lap_ends[slot], position)
    if nearest != NONE:
        set_tracker(paths, car, nearest)


@kernel
def _follow_link(paths: Paths, link: int, position: Vector, first_edition: int) -> tuple[int, int]:
    """The point after a link's last, or NONE, and the squared distance that P3 compares."""
    node = paths.nodes[paths.links[link].end_node]
    if node.out_count == 0:
        return NONE, 0
    if node.out_count == 1:
        following = paths.links[paths.node_links[node.first_out]].first_point
        return following, squared_distance(paths.points[following], position)
    x, y, z = _mean_first_point(paths, node)
    if not first_edition:
        # ODDITY (P5): Gold overwrites the mean with the node's position, at 0x4abbf5.
        x, y, z = node.x, node.y, node.z
    distance = squared_length(x - position[0], y - position[1], z - position[2])
    return _choose_branch(paths, node, position), distance


@inline_kernel
def _mean_first_point(paths: Paths, node: Node) -> Vector:
    x = y = z = 0
    for slot in range(node.first_out, node.first_out + node.out_count):
        first = paths.points[paths.links[paths.node_links[slot]].first_point]
        x, y, z = x + first.x, y + first.y, z + first.z
    return x // node.out_count, y // node.out_count, z // node.out_count


@inline_kernel
def _choose_branch(paths: Paths, node: Node, position: Vector) -> int:
    """P4: the nearest first point among the links that the car has entered, or NONE."""
    nearest = NONE
    for slot in range(node.first_out, node.first_out + node.out_count):
        link = paths.links[paths.node_links[slot]]
        x, y, z = _first_step(paths, link)
        entered = (
            ((position[0] - node.x) >> COARSE_BITS) * (x >> COARSE_BITS)
            + ((position[1] - node.y) >> COARSE_BITS) * (y >> COARSE_BITS)
            + ((position[2] - node.z) >> COARSE_BITS) * (z >> COARSE_BITS)
        )
        if entered >= 0:
            nearest = nearer(paths, nearest, link.first_point, position)
    return nearest


@inline_kernel
def _first_step(paths: Paths, link: Link) -> Vector:
    first = paths.points[link.first_point]
    if link.point_count == 1:
        end = paths.nodes[link.end_node]
        return end.x - first.x, end.y - first.y, end.z - first.z
    second = paths.points[link.first_point + 1]
    return second.x - first.x, second.y - first.y, second.z - first.z


@inline_kernel
def is_allowed(lane: Lane) -> bool:
    """Whether the ordinary choice may take this lane."""
    kind = lane.constraint & course.LANE_TYPE_MASK
    is_special = course.RECOVERY_LANE <= kind <= course.START_LANE
    return not (is_special or lane.constraint & course.DISABLED_LANE or lane.entry == NONE)


@kernel
def choose_lane(lanes: Lanes, section: int, level: int) -> int:
    """The allowed lane whose level is nearest, or NONE (first edition 0x4593fc)."""
    first = lanes.sections[section].first_lane
    best, best_gap = NONE, 0
    for index in range(first, first + lanes.sections[section].lane_count):
        gap = abs(lanes.lanes[index].level - level)
        if is_allowed(lanes.lanes[index]) and (best == NONE or gap < best_gap):
            best, best_gap = index, gap
    return best


@kernel
def start_section(
    lanes: Lanes, paths: Paths, car: CarState, section: int, wanted_lane: int, position: Vector
) -> None:
    first = lanes.sections[section].first_lane
    end = first + lanes.sections[section].lane_count
    is_usable = first <= wanted_lane < end and lanes.lanes[wanted_lane].entry != NONE
    lane = wanted_lane if is_usable else choose_lane(lanes, section, car.level)
    entry = NONE
    if lane != NONE:
        car.lane = lane
        entry = lanes.lanes[lane].entry
    if car.is_player:
        entry = NONE
        for index in range(first, end):
            entry = nearer(paths, entry, lanes.lanes[index].entry, position)
    if entry != NONE:
        set_tracker(paths, car, entry)
