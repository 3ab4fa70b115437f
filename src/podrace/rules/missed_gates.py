"""Notices a player who has gone past a timing gate without going through it."""

from podrace.rules.arithmetic import Vector
from podrace.rules.road import ahead_of, is_astray, place_on_road
from podrace.rules.state import CarState
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import Paths

# How far past a gate the paths may put a car that has yet to cross it.
MARGIN = 50 * ONE
# How much of a lap is just past the line.
LAP_START = 400 * ONE


@inline_kernel
def is_due_at_lap_line(car: CarState, checkpoints: int) -> bool:
    return car.lap == 0 or car.checkpoint == checkpoints


@inline_kernel
def has_missed_gate(paths: Paths, car: CarState, position: Vector) -> bool:
    checkpoints = len(paths.legs) - 1
    if is_due_at_lap_line(car, checkpoints):
        # Relocation, or a Troncon that is a gate of its own, has begun the next lap.
        into_lap = paths.lap_length - car.value
        if MARGIN < into_lap < min(LAP_START, paths.lap_length >> 2):
            return car.lap == 0 or car.value > paths.legs[checkpoints].highest + MARGIN
        for slot in range(len(paths.lap_ends)):
            if paths.lap_ends[slot] == car.path_point:
                return _is_past_lap_end(paths, car, position)
        return False
    # Where points are far apart, a tracker reaches the first beyond a gate before its car does.
    gate = min(paths.legs[car.checkpoint].lowest - MARGIN, paths.legs[car.checkpoint + 1].highest)
    return car.value < gate and not is_astray(place_on_road(paths, car.path_point, position))


@kernel
def _is_past_lap_end(paths: Paths, car: CarState, position: Vector) -> bool:
    to_line = min(max(car.value, 0), place_on_road(paths, car.path_point, position).span)
    return ahead_of(paths.points[car.path_point], position) > to_line + MARGIN
