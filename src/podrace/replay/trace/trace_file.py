"""Reads a trace's rows, and the final records beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from podrace.files.kinds import MEGABYTE, file_content
from podrace.replay.comparison import FinalRecord
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, ONE, to_fixed
from podrace.support.records import Bools, Floats, Ints
from podrace.support.sheets import METRES, SECONDS, Column, Sheet, read_sheet
from podrace.track.choices import MOST_CARS, MOST_LAPS, Difficulty, Edition

CHOICES = ("lane", "link", "point")
ANSWERS = ("lap", "checkpoint", "place", "wrong_way")
_COLUMNS = [
    Column("time", units=SECONDS),
    Column("car"),
    *(Column(axis, units=METRES) for axis in "xyz"),
    *(Column(name, required=False) for name in CHOICES),
    Column("crossed_at", required=False, units=SECONDS),
    *(Column(name, required=False) for name in ANSWERS),
]


class TraceRace(Struct, omit_defaults=True):
    """How the race was run. The results file may say; options overrule it."""

    track: str | None = None
    laps: Annotated[int, Meta(ge=1, le=MOST_LAPS)] | None = None
    reverse: bool | None = None
    difficulty: Difficulty | None = None
    edition: Edition | None = None
    humans: list[int] = []
    rules_version: Annotated[int, Meta(ge=1)] | None = None  # of ours, if they gave the answers


class ResultsFile(Struct):
    results: list[FinalRecord]
    race: TraceRace = msgspec.field(default_factory=TraceRace)


@dataclass
class Trace:
    """Rows are in the file's order."""

    path: Path
    seconds: Floats
    times: Ints  # 16.16
    cars: Ints  # positions in `numbers`
    numbers: list[int]
    positions: Floats  # (rows, 3)
    optional: dict[str, Floats]  # NaN where blank
    rows_of: list[Ints]  # for each car
    final: ResultsFile


def results_path(trace: Path) -> Path:
    return trace.parent / f"{trace.stem}.results.json"


def read_trace(path: Path) -> Trace:
    sheet = read_sheet(path, _COLUMNS, may_be_cut=True)
    _check_cells(path, sheet)
    columns = sheet.columns
    numbers = np.flatnonzero(np.bincount(columns["car"].astype(np.int64)))
    cars = np.searchsorted(numbers, columns["car"])
    rows_of = [np.flatnonzero(cars == car) for car in range(len(numbers))]
    times = to_fixed(columns["time"])
    for number, rows in zip(numbers, rows_of, strict=True):
        if len(falls := np.flatnonzero(np.diff(times[rows]) < 0)):
            earlier, later = sheet.rows[rows[falls[0] : falls[0] + 2]]
            cause = f"row {later}: car {number}'s time is before that of row {earlier}"
            raise InputError(path, f"{cause}; a trace holds one race, in order of time")
    optional = {
        column.name: columns[column.name]
        for column in _COLUMNS
        if not column.required and not np.isnan(columns.get(column.name, np.nan)).all()
    }
    positions = np.column_stack([columns[axis] for axis in "xyz"])
    final = _read_results(results_path(path))
    return Trace(
        path, columns["time"], times, cars, numbers.tolist(), positions, optional, rows_of, final
    )


def _check_cells(path: Path, sheet: Sheet) -> None:
    def refuse(name: str, faulty: Bools, cause: str) -> None:
        if faulty.any():
            row = faulty.argmax()
            cell = f"row {sheet.rows[row]}, column '{name}': {sheet.columns[name][row]:.15g}"
            raise InputError(path, f"{cell} {cause}")

    for name, column in sheet.columns.items():
        if name in ("time", "x", "y", "z", "crossed_at"):
            limit = f"is too large: the game's numbers stay under {(LARGEST + 1) // ONE:,}"
            refuse(name, np.abs(column) > LARGEST / ONE, limit)
        else:
            refuse(name, np.abs(column - np.rint(column)) > 0, "is not a whole number")
            refuse(name, np.abs(column) > 2 * LARGEST + 1, "is too large")
    cars = sheet.columns["car"]
    refuse("car", (cars < 0) | (cars >= MOST_CARS), f"is not one of 0 to {MOST_CARS - 1}")


def _read_results(path: Path) -> ResultsFile:
    if not path.exists():
        return ResultsFile([])
    text = file_content(path, 4 * MEGABYTE).decode("utf-8-sig", "replace")
    try:
        found: list[FinalRecord] | ResultsFile = msgspec.json.decode(
            text, type=list[FinalRecord] | ResultsFile
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(path, f"is not a list of results: {error}") from error
    final = ResultsFile(found) if isinstance(found, list) else found
    cars = [record.car for record in final.results]
    if twice := [car for car in set(cars) if cars.count(car) > 1]:
        raise InputError(path, f"lists car {twice[0]} more than once")
    return final
