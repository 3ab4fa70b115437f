"""The race records as results (G7). Times are seconds, which hold 16.16 values exactly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from podrace.rules.state import Standings
from podrace.support.fixed import ONE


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
