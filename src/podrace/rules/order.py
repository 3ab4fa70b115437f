"""The order of the cars: at gates (G6), between them (O1 to O5), and in an elimination (G8)."""

from podrace.rules.state import CarState, Standings
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE


@inline_kernel
def scan_cars_ahead(standings: Standings, index: int) -> None:
    """After a step of this car's tracker (first edition 0x4afd3c)."""
    car = standings.cars[index]
    nearest = car.place - 2
    # ODDITY (O3): a car that is not passed does not end the scan.
    for slot in range(nearest, -1, -1):
        other = standings.cars[standings.order[slot]]
        # ODDITY (O4): later comparisons test the lap twice, and the checkpoint never.
        is_level = other.checkpoint == car.checkpoint if slot == nearest else other.lap == car.lap
        if other.lap == car.lap and is_level and car.value < other.value:
            _swap(standings, slot, car.place - 1)


@kernel
def reorder_after_forward_crossing(standings: Standings, index: int) -> None:
    """Moves the car ahead of every car with less progress (first edition 0x42c264)."""
    car = standings.cars[index]
    for slot in range(car.place - 1):
        if _has_more_progress(car, standings.cars[standings.order[slot]]):
            while car.place - 1 > slot:
                _swap(standings, car.place - 2, car.place - 1)
            return


@kernel
def reorder_after_backward_crossing(standings: Standings, index: int) -> None:
    """Drops the car behind every car with more progress."""
    car = standings.cars[index]
    for slot in range(_cars_in(standings) - 1, car.place - 1, -1):
        if _has_more_progress(standings.cars[standings.order[slot]], car):
            while car.place - 1 < slot:
                _swap(standings, car.place - 1, car.place)
            return


@kernel
def eliminate_last(standings: Standings) -> None:
    """A car is out once all the others that are still in have completed a lap, and it has not."""
    race = standings.race[0]
    last, lap = NONE, race.cars_out + 1
    for slot in range(_cars_in(standings)):
        if standings.cars[standings.order[slot]].lap <= lap:
            if last != NONE:
                return
            last = slot
    if last != NONE and _cars_in(standings) > 1:
        standings.cars[standings.order[last]].eliminated = lap
        for slot in range(last, _cars_in(standings) - 1):
            _swap(standings, slot, slot + 1)
        race.cars_out += 1


@inline_kernel
def _cars_in(standings: Standings) -> int:
    return len(standings.order) - standings.race[0].cars_out


@inline_kernel
def _has_more_progress(car: CarState, other: CarState) -> bool:
    return car.lap > other.lap or (car.lap == other.lap and car.checkpoint > other.checkpoint)


@inline_kernel
def _swap(standings: Standings, slot: int, other_slot: int) -> None:
    order = standings.order
    order[slot], order[other_slot] = order[other_slot], order[slot]
    standings.cars[order[slot]].place = slot + 1
    standings.cars[order[other_slot]].place = other_slot + 1
