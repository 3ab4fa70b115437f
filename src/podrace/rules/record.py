"""A car's race record: what a timing gate does to it, and the results (G3 to G5, G7)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from podrace.rules.missed_gates import is_due_at_lap_line
from podrace.rules.state import CarState, Standings
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import ANY_CHECKPOINT, CHECKPOINT, LAP_LINE, LAP_LINE_BACKWARDS, Event


@kernel
def cross_timing_gate(standings: Standings, index: int, event: Event, checkpoints: int) -> None:
    car = standings.cars[index]
    car.crossed_at = standings.race[0].clock
    is_first_checkpoint = event.action == CHECKPOINT and event.number == 1
    if is_first_checkpoint and checkpoints > 1 and is_due_at_lap_line(car, checkpoints):
        car.missed_checkpoint = 1
    elif event.action == LAP_LINE:
        _cross_lap_line(standings, index, checkpoints)
    elif car.lap == 0:
        return
    elif event.action == CHECKPOINT:
        _cross_checkpoint(standings, index, event.number, checkpoints)
    elif event.action == LAP_LINE_BACKWARDS:
        if car.checkpoint == 0:
            car.lap -= 1
            car.checkpoint = checkpoints if car.lap > 0 else 0
            car.best_lap = _best_lap(standings, index, checkpoints)
    elif car.checkpoint > 0 and event.number in (car.checkpoint, ANY_CHECKPOINT):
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
    if car.checkpoint < checkpoints and number in (car.checkpoint + 1, ANY_CHECKPOINT):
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


def results_of(
    standings: Standings, drivers: Sequence[str], rescues: Sequence[int] | None = None
) -> list[CarResult]:
    """In the order of the race. `drivers` and `rescues` are in grid order."""
    return [
        _result(standings, index, drivers[index], 0 if rescues is None else int(rescues[index]))
        for index in standings.order.tolist()
    ]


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
        rescues=rescues,
        wrong_way=int(car.wrong_way_time) / ONE,
    )
