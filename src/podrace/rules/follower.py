"""The player's follower: it keeps the tracker on the car's road (F1 to F3, F7, F8)."""

from podrace.rules.arithmetic import Vector, squared_length
from podrace.rules.fold import find_fold
from podrace.rules.graph import FORWARD, branch_count, closer_behind, squared_distance
from podrace.rules.relocation import RUNS_BETWEEN_RELOCATIONS, relocate
from podrace.rules.road import is_far, place_on_road
from podrace.rules.state import CarState
from podrace.rules.tracker import set_tracker, step_tracker
from podrace.rules.wrong_way import judge_direction
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE, Paths

RUN_DISTANCE_UNITS = 10
RELOCATION_HEIGHT = 8 * ONE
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
    if car.runs_to_wait > 0:
        car.runs_to_wait -= 1
        if not stepped:
            _back_round_fold(paths, car, position)
    elif _needs_relocating(paths, car, position, distance_before):
        set_tracker(paths, car, relocate(paths, car.path_point, position, displacement))
        car.runs_to_wait = RUNS_BETWEEN_RELOCATIONS
    judge_direction(paths, car, position, displacement)
    return stepped


@inline_kernel
def _back_round_fold(paths: Paths, car: CarState, position: Vector) -> None:
    """What a fold changes: a reversing car would be right round it before the wait was over."""
    earlier = closer_behind(paths, car.path_point, position)
    if earlier != NONE and find_fold(paths, car.path_point, position):
        while earlier != NONE:
            set_tracker(paths, car, earlier)
            earlier = closer_behind(paths, earlier, position)


@inline_kernel
def _needs_relocating(paths: Paths, car: CarState, position: Vector, distance_before: int) -> bool:
    point, link = paths.points[car.path_point], paths.links[car.link]
    return (
        paths.nodes[link.start_node].out_count > 1
        or branch_count(paths, car.path_point, FORWARD) > 1
        or abs(position[2] - point.z) > RELOCATION_HEIGHT
        or is_far(place_on_road(paths, car.path_point, position))
        or has_leapt(distance_before, squared_distance(point, position))
    )
