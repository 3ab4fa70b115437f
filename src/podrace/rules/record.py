"""What a timing gate does to a car's race record (G3 to G5, G7)."""

from podrace.rules.missed_gates import is_due_at_lap_line
from podrace.rules.state import CarState, Standings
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
