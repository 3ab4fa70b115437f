"""Sums a batch up, and writes its outcomes as CSV."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import fsum
from pathlib import Path
from typing import NamedTuple

from podrace.files.installed import GameChoice, refuse_output_in_game
from podrace.sim.batch import Outcome
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.support.text import spreadsheet_text
from podrace.track.model import Track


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


@contextmanager
def csv_output(
    path: Path | None, tracks: Sequence[Track], game: GameChoice = None
) -> Iterator[Callable[[list[list[Outcome]]], None]]:
    """Gives a function that writes the races. A bad path is refused before they run."""
    if path is None:
        yield lambda races: None
        return
    refuse_output_in_game(path, game)
    for source in (Path(track.source) for track in tracks):
        if os.path.realpath(path) == os.path.realpath(source):
            raise InputError(path, "is one of the tracks, and would be overwritten")

    def write(races: list[list[Outcome]]) -> None:
        if not races:
            raise KeyboardInterrupt  # with nothing to keep, an earlier file stays
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(Outcome._fields)
        writer.writerows(map(_cell, outcome) for race in races for outcome in race)
        file.write(text.getvalue().encode())

    with atomic_file(path) as file:
        yield write


def _cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return int(value) if isinstance(value, bool) else value
