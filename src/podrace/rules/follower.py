"""The follower keeps a player's tracker on its road, and judges its direction (F1 to F8)."""

from podrace.rules import road
from podrace.rules.arithmetic import Vector, level_dot, normalise, squared_length
from podrace.rules.relocation import RUNS_BETWEEN_RELOCATIONS, relocate
from podrace.rules.road import BACK, FORWARD
from podrace.rules.state import CarState
from podrace.rules.tracker import set_tracker, step_tracker
from podrace.support.fixed import LARGEST, ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE, Paths

STRETCH_STEPS = 4  # each way
FOLD_RANGE_SQUARED = 40 * 40

_CHOICE_BITS = 8
_CHOICE_MASK = (1 << _CHOICE_BITS) - 1

VOTES = 4
WRONG_WAY_DISTANCE = 30 * ONE

RUN_DISTANCE_UNITS = 10
RELOCATION_HEIGHT = 8 * ONE
DEAD_LEAP_LIMIT = 2500 << 32  # 50 units squared, in the wrong scale


@kernel
def find_fold(paths: Paths, point: int, position: Vector) -> bool:
    """Gold 0x4c6854."""
    step = road.step_at(paths, point, FORWARD, position)
    folds_ahead = _folds(paths, point, FORWARD, step, position)
    return folds_ahead or _folds(paths, point, BACK, step, position)


@kernel
def _folds(paths: Paths, origin: int, way: int, step: Vector, position: Vector) -> bool:
    # Kernels cannot allocate a stack, so a route is one number: a branch choice for each step.
    route = 0
    while route != NONE:
        point, next_route = origin, NONE
        for depth in range(STRETCH_STEPS):
            shift = depth * _CHOICE_BITS
            branch, branches = (route >> shift) & _CHOICE_MASK, road.branch_count(paths, point, way)
            if branch + 1 < branches:
                next_route = (route & ((1 << shift) - 1)) | ((branch + 1) << shift)
            reached = road.neighbour(paths, point, way, branch) if branches > 0 else NONE
            if reached == NONE:
                break
            earlier, later = (point, reached) if way == FORWARD else (reached, point)
            is_close = road.squared_distance(paths.points[reached], position) <= FOLD_RANGE_SQUARED
            if is_close and level_dot(road.step_between(paths, earlier, later), step) < 0:
                return True
            point = reached
        route = next_route
    return False


@inline_kernel
def judge_direction(paths: Paths, car: CarState, position: Vector, displacement: Vector) -> None:
    verdict = vote(paths, car.path_point, position, displacement)
    if verdict > 0 and not _is_out_of_sight(paths, car, position, displacement):
        car.distance_against = 0
        car.wrong_way = 0
    elif verdict < 0:
        against = distance_against(paths, car.path_point, position, displacement)
        car.distance_against = min(car.distance_against + against, LARGEST)
        if car.distance_against > WRONG_WAY_DISTANCE:
            car.wrong_way = 1


@inline_kernel
def _is_out_of_sight(paths: Paths, car: CarState, position: Vector, displacement: Vector) -> bool:
    """A car that reverses round a bend from its tracker seems to run with the steps there."""
    point, here = car.path_point, paths.points[car.path_point]
    if (
        car.wrong_way
        and car.runs_to_wait < RUNS_BETWEEN_RELOCATIONS
        and road.is_outside(road.place_on_road(paths, point, position))
    ):
        return True
    is_receding = level_dot((position[0] - here.x, position[1] - here.y, 0), displacement) > 0
    return is_receding and road.closer_behind(paths, point, position) != NONE


@inline_kernel
def vote(paths: Paths, point: int, position: Vector, displacement: Vector) -> int:
    """Positive if the car runs with the path, negative if against, and zero if undecided."""
    total = 0
    ahead = behind = point
    for _ in range(VOTES // 2):
        further = road.nearest_neighbour(paths, ahead, FORWARD, position)
        earlier = road.nearest_neighbour(paths, behind, BACK, position)
        total += _sign(level_dot(road.step_between(paths, ahead, further), displacement))
        total += _sign(level_dot(road.step_between(paths, earlier, behind), displacement))
        ahead, behind = further, earlier
    if total == 0:
        return _sign(level_dot(road.step_beside(paths, point, position), displacement))
    return total


@kernel
def distance_against(paths: Paths, point: int, position: Vector, displacement: Vector) -> int:
    step = road.step_beside(paths, point, position)
    # ODDITY (F6): the step's height is dropped, at Gold's 0x4c6dd4.
    x, y, z = normalise(step[0], step[1], 0)
    along = (displacement[0] * x + displacement[1] * y + displacement[2] * z) >> 16
    return max(-along, 0)


@inline_kernel
def _sign(number: int) -> int:
    return 1 if number > 0 else -1 if number < 0 else 0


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
    distance_before = road.squared_distance(paths.points[car.path_point], position)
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
    earlier = road.closer_behind(paths, car.path_point, position)
    if earlier != NONE and find_fold(paths, car.path_point, position):
        while earlier != NONE:
            set_tracker(paths, car, earlier)
            earlier = road.closer_behind(paths, earlier, position)


@inline_kernel
def _needs_relocating(paths: Paths, car: CarState, position: Vector, distance_before: int) -> bool:
    point, link = paths.points[car.path_point], paths.links[car.link]
    return (
        paths.nodes[link.start_node].out_count > 1
        or road.branch_count(paths, car.path_point, FORWARD) > 1
        or abs(position[2] - point.z) > RELOCATION_HEIGHT
        or road.is_far(road.place_on_road(paths, car.path_point, position))
        or has_leapt(distance_before, road.squared_distance(point, position))
    )
