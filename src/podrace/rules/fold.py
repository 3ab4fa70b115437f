"""Whether the path doubles back close to the car (F4)."""

from podrace.rules.arithmetic import Vector, level_dot
from podrace.rules.graph import (
    BACK,
    FORWARD,
    branch_count,
    neighbour,
    own_step,
    squared_distance,
    step_between,
)
from podrace.support.kernel import kernel
from podrace.track.course import NONE, Paths

STRETCH_STEPS = 4  # each way
FOLD_RANGE_SQUARED = 40 * 40

_CHOICE_BITS = 8
_CHOICE_MASK = (1 << _CHOICE_BITS) - 1


@kernel
def find_fold(paths: Paths, point: int, position: Vector) -> bool:
    """Gold 0x4c6854."""
    step = own_step(paths, point, position)
    return _folds(paths, point, FORWARD, step, position) or _folds(
        paths, point, BACK, step, position
    )


@kernel
def _folds(paths: Paths, origin: int, way: int, step: Vector, position: Vector) -> bool:
    # Kernels cannot allocate a stack, so a route is one number: a branch choice for each step.
    route = 0
    while route != NONE:
        point, next_route = origin, NONE
        for depth in range(STRETCH_STEPS):
            shift = depth * _CHOICE_BITS
            branch, branches = (route >> shift) & _CHOICE_MASK, branch_count(paths, point, way)
            if branch + 1 < branches:
                next_route = (route & ((1 << shift) - 1)) | ((branch + 1) << shift)
            reached = neighbour(paths, point, way, branch) if branches > 0 else NONE
            if reached == NONE:
                break
            earlier, later = (point, reached) if way == FORWARD else (reached, point)
            is_close = squared_distance(paths.points[reached], position) <= FOLD_RANGE_SQUARED
            if is_close and level_dot(step_between(paths, earlier, later), step) < 0:
                return True
            point = reached
        route = next_route
    return False
