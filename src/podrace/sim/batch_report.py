"""Sums a batch up, and writes its outcomes as CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable
from math import fsum
from typing import NamedTuple

from podrace.files.outputs import FileKind
from podrace.sim.batch import Outcome
from podrace.support.text import spreadsheet_text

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
