"""Many races of computer cars, on as many threads as there are cores, and their sum."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from itertools import count
from math import fsum
from threading import Event
from typing import NamedTuple

import numpy as np

from podrace.files.car_file import Car
from podrace.files.outputs import FileKind
from podrace.rules.record import CarResult
from podrace.rules.state import Standings
from podrace.sim.entrants import field_of
from podrace.sim.race import Race
from podrace.sim.settings import LARGEST_SEED, RaceSettings
from podrace.support.errors import spreadsheet_text
from podrace.track.model import Track

_SECONDS_BETWEEN_LOOKS = 0.1


class Fixture(NamedTuple):
    track: Track
    cars: Sequence[Car]


class Outcome(NamedTuple):
    """One car in one race. Times are seconds, and None where there is none."""

    race: int
    track: str
    seed: int
    slot: int  # on the grid, from 0
    driver: str
    car: str
    place: int
    finished: bool
    total: float | None
    best_lap: float | None
    mean_lap: float | None
    laps: int  # completed
    overtakes: int
    rescues: int


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_batch(
    fixtures: Sequence[Fixture],
    settings: RaceSettings,
    races: int,
    jobs: int | None = None,
    on_race: Callable[[], None] = lambda: None,
) -> list[list[Outcome]]:
    """Each race's outcomes, in order. After Ctrl-C there are fewer than `races`.

    The tracks take turns, and the seed rises by one each time round.
    """
    finished: dict[int, list[Outcome]] = {}
    numbers, stop = count(), Event()

    def work() -> None:
        try:
            while not stop.is_set() and (number := next(numbers)) < races:
                finished[number] = _run_race(fixtures, settings, number)
                on_race()
        finally:
            stop.set()

    with suppress(KeyboardInterrupt):
        # Here rather than on a thread, so that Ctrl-C also stops a first run's compiling.
        for fixture in fixtures:
            _start_race(fixture, settings)
        threads = min(jobs or usable_cores(), races)
        with ThreadPoolExecutor(threads) as pool:
            try:
                workers: list[Future[None]] = [pool.submit(work) for _ in range(threads)]
                # On Windows, Ctrl-C does not end a wait that has no time limit.
                while wait(workers, _SECONDS_BETWEEN_LOOKS).not_done:
                    pass
                for worker in workers:
                    worker.result()
            finally:
                stop.set()
    return [finished[number] for number in sorted(finished)]


def count_overtakes(standings: Standings) -> list[int]:
    """For each car, how often it reached a timing gate before one that beat it to the last."""
    cars, splits = standings.stamps.shape
    per_lap = splits // standings.race[0].laps
    passed = (standings.cars["lap"] - 1) * per_lap + standings.cars["checkpoint"]
    stamps = np.where(np.arange(splits) < passed[:, None], standings.stamps, np.inf)
    stamps = np.column_stack([np.arange(cars), stamps])
    leads = (stamps[:, None] < stamps).astype(int) - (stamps[:, None] > stamps)
    # A dead heat leaves two cars as they were.
    latest = np.maximum.accumulate(np.where(leads != 0, np.arange(splits + 1), 0), axis=2)
    changes = np.diff(np.take_along_axis(leads, latest, axis=2), axis=2)
    return [int(passes) for passes in (changes > 0).sum(axis=(1, 2))]


def _start_race(fixture: Fixture, settings: RaceSettings) -> Race:
    return Race(fixture.track, settings, field_of(fixture.track, settings, cars=fixture.cars))


def _run_race(fixtures: Sequence[Fixture], settings: RaceSettings, number: int) -> list[Outcome]:
    rounds, turn = divmod(number, len(fixtures))
    seed = (settings.seed + rounds) % (LARGEST_SEED + 1)
    race = _start_race(fixtures[turn], replace(settings, seed=seed))
    race.run()
    overtakes = count_overtakes(race.standings)

    def outcome(result: CarResult) -> Outcome:
        return Outcome(
            race=number,
            track=race.track.name,
            seed=seed,
            slot=result.car,
            driver=result.driver,
            car=race.entrants[result.car].car.name,
            place=result.place,
            finished=result.finished,
            total=result.total,
            best_lap=result.best_lap,
            mean_lap=sum(result.laps) / len(result.laps) if result.laps else None,
            laps=len(result.laps),
            overtakes=overtakes[result.car],
            rescues=result.rescues,
        )

    return [outcome(result) for result in race.results()]


OUTCOMES = FileKind.table("the results of a batch", Outcome._fields)


class Tally(NamedTuple):
    name: str | int  # the driver, the grid slot or the track
    starts: int
    finishes: int
    wins: int
    mean_place: float
    best_lap: float | None
    mean_lap: float | None
    overtakes: int
    rescues: int


def tallies(races: Iterable[list[Outcome]], field: str) -> list[Tally]:
    """A tally for each value of one of Outcome's fields, in order."""
    groups: dict[str | int, list[Outcome]] = defaultdict(list)
    for race in races:
        for outcome in race:
            groups[getattr(outcome, field)].append(outcome)
    return [_tally(name, groups[name]) for name in sorted(groups)]


def _tally(name: str | int, outcomes: list[Outcome]) -> Tally:
    laps = sum(o.laps for o in outcomes)
    return Tally(
        name=name,
        starts=len(outcomes),
        finishes=sum(o.finished for o in outcomes),
        wins=sum(o.finished and o.place == 1 for o in outcomes),
        mean_place=sum(o.place for o in outcomes) / len(outcomes),
        best_lap=min((o.best_lap for o in outcomes if o.best_lap is not None), default=None),
        mean_lap=fsum((o.mean_lap or 0) * o.laps for o in outcomes) / laps if laps else None,
        overtakes=sum(o.overtakes for o in outcomes),
        rescues=sum(o.rescues for o in outcomes),
    )


def csv_bytes(races: Iterable[list[Outcome]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(Outcome._fields)
    writer.writerows(map(_cell, outcome) for race in races for outcome in race)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return int(value) if isinstance(value, bool) else value
