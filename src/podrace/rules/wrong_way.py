"""Judges the direction of one of the follower's runs (F5, F6)."""

from podrace.rules.arithmetic import Vector, level_dot, normalise
from podrace.rules.graph import BACK, FORWARD, closer_behind, nearest_neighbour, step_between
from podrace.rules.relocation import RUNS_BETWEEN_RELOCATIONS
from podrace.rules.road import is_outside, place_on_road, step_beside
from podrace.rules.state import CarState
from podrace.support.fixed import LARGEST, ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE, Paths

VOTES = 4
WRONG_WAY_DISTANCE = 30 * ONE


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
        and is_outside(place_on_road(paths, point, position))
    ):
        return True
    is_receding = level_dot((position[0] - here.x, position[1] - here.y, 0), displacement) > 0
    return is_receding and closer_behind(paths, point, position) != NONE


@inline_kernel
def vote(paths: Paths, point: int, position: Vector, displacement: Vector) -> int:
    """Positive if the car runs with the path, negative if against, and zero if undecided."""
    total = 0
    ahead = behind = point
    for _ in range(VOTES // 2):
        further = nearest_neighbour(paths, ahead, FORWARD, position)
        earlier = nearest_neighbour(paths, behind, BACK, position)
        total += _sign(level_dot(step_between(paths, ahead, further), displacement))
        total += _sign(level_dot(step_between(paths, earlier, behind), displacement))
        ahead, behind = further, earlier
    if total == 0:
        return _sign(level_dot(step_beside(paths, point, position), displacement))
    return total


@kernel
def distance_against(paths: Paths, point: int, position: Vector, displacement: Vector) -> int:
    step = step_beside(paths, point, position)
    # ODDITY (F6): the step's height is dropped, at Gold's 0x4c6dd4.
    x, y, z = normalise(step[0], step[1], 0)
    along = (displacement[0] * x + displacement[1] * y + displacement[2] * z) >> 16
    return max(-along, 0)


@inline_kernel
def _sign(number: int) -> int:
    return 1 if number > 0 else -1 if number < 0 else 0
