"""The race record: what timing gates do to it, missing one, and the results (G3 to G5, G7)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from podrace.rules.arithmetic import Vector
from podrace.rules.road import ahead_of, is_astray, place_on_road
from podrace.rules.state import CarState, Standings
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track import course
from podrace.track.course import Event, Paths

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


@kernel
def cross_timing_gate(standings: Standings, index: int, event: Event, checkpoints: int) -> None:
    car = standings.cars[index]
    car.crossed_at = standings.race[0].clock
    is_first_checkpoint = event.action == course.CHECKPOINT and event.number == 1
    if is_first_checkpoint and checkpoints > 1 and is_due_at_lap_line(car, checkpoints):
        car.missed_checkpoint = 1
    elif event.action == course.LAP_LINE:
        _cross_lap_line(standings, index, checkpoints)
    elif car.lap == 0:
        return
    elif event.action == course.CHECKPOINT:
        _cross_checkpoint(standings, index, event.number, checkpoints)
    elif event.action == course.LAP_LINE_BACKWARDS:
        if car.checkpoint == 0:
            car.lap -= 1
            car.checkpoint = checkpoints if car.lap > 0 else 0
            car.best_lap = _best_lap(standings, index, checkpoints)
    elif car.checkpoint > 0 and event.number in (car.checkpoint, course.ANY_CHECKPOINT):
        car.checkpoint -= 1


@inline_kernel
def _cross_lap_line(standings: Standings, index: int, checkpoints: int) -> None:
    car, race = standings.cars[index], standings.race[0]
    if car.lap > 0:
        if car.checkpoint < checkpoints:
            car.missed_checkpoint = 1
            return
        standings.stamps[index, _split_being_driven(car, checkpoints)] = race.clock
    car.lap += 1
    car.checkpoint = 0
    car.missed_checkpoint = 0
    car.best_lap = _best_lap(standings, index, checkpoints)
    if car.lap > race.laps:
        car.finished = 1
        car.total = race.clock
        car.wrong_way = 0
        race.finishers += 1


@inline_kernel
def _cross_checkpoint(standings: Standings, index: int, number: int, checkpoints: int) -> None:
    car = standings.cars[index]
    if car.checkpoint < checkpoints and number in (car.checkpoint + 1, course.ANY_CHECKPOINT):
        standings.stamps[index, _split_being_driven(car, checkpoints)] = standings.race[0].clock
        car.checkpoint += 1
        car.missed_checkpoint = 0
    elif number > car.checkpoint + 1:
        car.missed_checkpoint = 1


@inline_kernel
def _split_being_driven(car: CarState, checkpoints: int) -> int:
    return (car.lap - 1) * (checkpoints + 1) + car.checkpoint


@inline_kernel
def _best_lap(standings: Standings, index: int, checkpoints: int) -> int:
    best = started = 0
    for lap in range(1, standings.cars[index].lap):
        ended = standings.stamps[index, lap * (checkpoints + 1) - 1]
        best = ended - started if lap == 1 else min(best, ended - started)
        started = ended
    return best


@dataclass(frozen=True)
class CarResult:
    place: int
    car: int
    driver: str
    finished: bool
    total: float | None
    best_lap: float | None
    laps: list[float]  # the complete ones
    splits: list[list[float]]  # for each of those
    rescues: int
    wrong_way: float  # time spent flagged
    eliminated: int | None = None  # the lap on which it went out


def results_of(
    standings: Standings, drivers: Sequence[str], rescues: Sequence[int] | None = None
) -> list[CarResult]:
    """In the order of the race. `drivers` and `rescues` are in grid order."""
    rescues = [0] * len(standings.cars) if rescues is None else rescues
    return [_result(standings, car, drivers[car], rescues[car]) for car in standings.order.tolist()]


def _result(standings: Standings, index: int, driver: str, rescues: int) -> CarResult:
    car = standings.cars[index]
    durations = np.diff(standings.stamps[index], prepend=0) / ONE
    splits = durations.reshape(standings.race[0].laps, -1)[: max(car.lap - 1, 0)]
    return CarResult(
        place=int(car.place),
        car=index,
        driver=driver,
        finished=bool(car.finished),
        total=int(car.total) / ONE if car.finished else None,
        best_lap=int(car.best_lap) / ONE if len(splits) else None,
        laps=splits.sum(axis=1).tolist(),
        splits=splits.tolist(),
        rescues=int(rescues),
        wrong_way=int(car.wrong_way_time) / ONE,
        eliminated=int(car.eliminated) or None,
    )
