"""The player's follower: it keeps the tracker on the car's road (F1 to F3, F7, F8)."""

from podrace.rules.arithmetic import Vector, squared_length
from podrace.rules.graph import BACK, nearest_neighbour, squared_distance
from podrace.rules.relocation import relocate
from podrace.rules.road import is_astray, road_offsets
from podrace.rules.state import CarState
from podrace.rules.tracker import MOST_STEPS, set_tracker, step_tracker
from podrace.rules.wrong_way import judge_direction
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE, Paths

RUN_DISTANCE_UNITS = 10
RELOCATION_HEIGHT = 8 * ONE
RUNS_BETWEEN_RELOCATIONS = 6
DEAD_LEAP_LIMIT = 2500 << 32  # 50 units squared, in the wrong scale


@inline_kernel
def follow_player(paths: Paths, car: CarState, position: Vector, first_edition: int) -> bool:
    """One frame; says if the tracker stepped (Gold 0x4c688c, first edition 0x4d09bc)."""
    displacement = (position[0] - car.run_x, position[1] - car.run_y, position[2] - car.run_z)
    stepped = False
    if squared_length(*displacement) >= RUN_DISTANCE_UNITS * RUN_DISTANCE_UNITS:
        car.run_x, car.run_y, car.run_z = position
        stepped = _run(paths, car, position, displacement, first_edition)
    car.wrong_way_frames += car.wrong_way
    return stepped


@inline_kernel
def has_leapt(distance_before: int, distance_after: int) -> bool:
    # ODDITY (F8): no two 32-bit values differ by this much. Gold keeps the limit at 0x4e8ff5.
    return abs(distance_before - distance_after) > DEAD_LEAP_LIMIT


@kernel
def _run(
    paths: Paths, car: CarState, position: Vector, displacement: Vector, first_edition: int
) -> bool:
    distance_before = squared_distance(paths.points[car.path_point], position)
    stepped = step_tracker(paths, car, position, first_edition)
    if not stepped:
        _walk_back(paths, car, position)
    if car.runs_to_wait > 0:
        car.runs_to_wait -= 1
    elif _needs_relocating(paths, car, position, distance_before):
        set_tracker(paths, car, relocate(paths, car.path_point, position))
        car.runs_to_wait = RUNS_BETWEEN_RELOCATIONS
    judge_direction(paths, car, position, displacement)
    return stepped


@inline_kernel
def _walk_back(paths: Paths, car: CarState, position: Vector) -> None:
    """Keeps the votes beside a reversing car, which relocation is too rare to do in a hairpin."""
    for _ in range(MOST_STEPS):
        earlier = nearest_neighbour(paths, car.path_point, BACK, position)
        distance = squared_distance(paths.points[car.path_point], position)
        if earlier == NONE or squared_distance(paths.points[earlier], position) >= distance:
            return
        set_tracker(paths, car, earlier)


@inline_kernel
def _needs_relocating(paths: Paths, car: CarState, position: Vector, distance_before: int) -> bool:
    point, link = paths.points[car.path_point], paths.links[car.link]
    is_branch = (
        paths.nodes[link.start_node].out_count > 1 or paths.nodes[link.end_node].in_count > 1
    )
    # Until a wall parts the branches either will do, and relocating would only start the wait.
    along, _, outside, _ = road_offsets(point, position)
    return (
        (is_branch and outside > along >> 1)
        or abs(position[2] - point.z) > RELOCATION_HEIGHT
        or is_astray(point, position)
        or has_leapt(distance_before, squared_distance(point, position))
    )
