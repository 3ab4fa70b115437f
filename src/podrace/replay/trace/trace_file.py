"""A trace's rows, and the final records beside it."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from podrace.files.kinds import MEGABYTE, file_content
from podrace.files.outputs import FileKind, first_bytes
from podrace.replay.comparison import FinalRecord
from podrace.replay.conventions import Convention
from podrace.replay.recording.header import Header
from podrace.support.atomic import atomic_file, naming_failure
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, ONE, to_fixed
from podrace.support.records import Bools, Floats
from podrace.support.sheets import METRES, SECONDS, Column, Sheet, read_sheet
from podrace.track.choices import MOST_CARS, MOST_LAPS, Difficulty, Edition

POINTS = [tuple(prefix + axis for axis in "xyz") for prefix in ("", "from_", "to_")]
TRACKER = ("link", "point")
COMPARED = ("lap", "checkpoint", "place", "wrong_way", *TRACKER)

_POSITION, _FROM, _TO = POINTS
_MILLISECONDS = ("ms", "msec", "millis", "milliseconds")
_IN_MILLISECONDS = FileKind(
    "a trace in milliseconds",
    lambda path: bool(re.search(rb"(?i)(time|crossed.?at)[\W_]*(ms|millis)", first_bytes(path))),
)


class TraceRace(Struct, omit_defaults=True):
    """How the race was run. The results file may say; options overrule it."""

    track: str | None = None
    laps: Annotated[int, Meta(ge=1, le=MOST_LAPS)] | None = None
    reverse: bool | None = None
    difficulty: Difficulty | None = None
    edition: Edition | None = None
    humans: list[int] = []
    rules_version: Annotated[int, Meta(ge=1)] | None = None  # of ours, if they gave the answers
    conventions: list[Convention] = []


class ResultsFile(Struct):
    results: list[FinalRecord]
    race: TraceRace = msgspec.field(default_factory=TraceRace)


class StoredRecord(FinalRecord):
    """In its recorder's units and numbering, so without our limits."""

    car: int
    total: float | None = None
    laps: list[float] | None = None
    splits: list[list[float]] | None = None


class StoredResults(Struct):
    results: list[StoredRecord]
    race: TraceRace = msgspec.field(default_factory=TraceRace)

    def cars(self) -> list[int]:
        return [record.car for record in self.results]


class Trace:
    """Checks a sheet that is in our conventions, and empties it. Rows are in the file's order."""

    def __init__(self, path: Path, sheet: Sheet, stored: StoredResults) -> None:
        _check_cells(path, sheet)
        columns = sheet.columns
        self.path, self.seconds, self.times = path, columns["time"], to_fixed(columns["time"])
        self.numbers: list[int] = np.bincount(columns["car"].astype(np.int64)).nonzero()[0].tolist()
        # Positions in `numbers`.
        self.cars: NDArray[Any] = np.searchsorted(self.numbers, columns.pop("car")).astype(np.int8)
        self.rows_of = [np.flatnonzero(self.cars == car) for car in range(len(self.numbers))]
        for number, rows in zip(self.numbers, self.rows_of, strict=True):
            if len(falls := np.flatnonzero(np.diff(self.times[rows]) < 0)):
                earlier, later = sheet.rows[rows[falls[0] : falls[0] + 2]]
                cause = f"row {later}: car {number}'s time is before that of row {earlier}"
                raise InputError(path, f"{cause}; a trace holds one race, in order of time")
        for name in columns.keys() & TRACKER:  # a car without a tracker has nothing to compare
            columns[name][columns[name] < 0] = np.nan
        filled = [name for name, column in columns.items() if not np.isnan(column).all()]
        self.optional = {n: _narrowed(columns.pop(n)) for n in ("lane", *COMPARED) if n in filled}
        self.optional |= {"crossed_at": columns["crossed_at"]} if "crossed_at" in filled else {}

        def points(names: tuple[str, ...], otherwise: Floats) -> Floats:
            given = np.column_stack([columns.pop(name) for name in names])
            return np.where(np.isnan(given).any(axis=1, keepdims=True), otherwise, given)

        # The tested points: where the frame ended and, if the trace tells, where it began.
        positions = np.column_stack([columns.pop(axis) for axis in _POSITION])
        self.positions = points(_TO, positions) if _TO[0] in filled else positions
        self.origins = points(_FROM, self.positions) if _FROM[0] in filled else None
        self.race, self.records = stored.race, _checked_records(results_path(path), stored)


def _narrowed(counts: Floats) -> NDArray[Any]:
    """Whole numbers, and NaN for blanks: in half the memory, if that holds them exactly."""
    return counts if (np.abs(counts) > 1 << 23).any() else counts.astype(np.float32)


def results_path(trace: Path) -> Path:
    return trace.parent / f"{trace.stem}.results.json"


def race_of(header: Header) -> TraceRace:
    told = header.laps, header.reverse, header.difficulty, header.edition, header.players
    return TraceRace(header.track.name, *told)


def results_bytes(final: ResultsFile) -> bytes:
    return msgspec.json.format(msgspec.json.encode(final)) + b"\n"


@contextmanager
def writing_trace(path: Path, final: ResultsFile) -> Iterator[BinaryIO]:
    """And then `final` beside it. If either cannot be written, the old pair stays as it was."""
    with atomic_file(results_path(path)) as results, atomic_file(path) as trace:
        yield trace
        with naming_failure(results_path(path)):
            results.write(results_bytes(final))
            results.flush()


def read_columns(path: Path, in_milliseconds: bool = False) -> Sheet:
    time = SECONDS + _MILLISECONDS * in_milliseconds
    columns = [
        Column("time", units=time),
        Column("car"),
        *(Column(name, required=name in _POSITION, units=METRES) for name in chain(*POINTS)),
        Column("crossed_at", required=False, units=time),
        *(Column(name, required=False) for name in ("lane", *COMPARED)),
    ]
    try:
        sheet = read_sheet(path, columns, may_be_cut=True)
    except InputError as error:
        if not in_milliseconds and _IN_MILLISECONDS.matches(path):
            raise InputError(path, f"{error.cause}. Its header calls for --milliseconds") from error
        raise
    for names in POINTS:
        if 0 < len(missing := [name for name in names if name not in sheet.columns]) < len(names):
            cause = f"has no column '{missing[0]}', and needs all of {', '.join(names)} or none"
            raise InputError(path, cause)
    return sheet


def _check_cells(path: Path, sheet: Sheet) -> None:
    def refuse(name: str, faulty: Bools, cause: str) -> None:
        if faulty.any():
            row = faulty.argmax()
            cell = f"row {sheet.rows[row]}, column '{name}': {sheet.columns[name][row]:.15g}"
            raise InputError(path, f"{cell} {cause}")

    for name, column in sheet.columns.items():
        if name in ("time", "crossed_at", *chain(*POINTS)):
            limit = f"is too large: the game's numbers stay under {(LARGEST + 1) // ONE:,}"
            refuse(name, np.abs(column) > LARGEST / ONE, limit)
        else:
            refuse(name, np.abs(column - np.rint(column)) > 0, "is not a whole number")
            refuse(name, np.abs(column) > 2 * LARGEST + 1, "is too large")
    cars = sheet.columns["car"]
    refuse("car", (cars < 0) | (cars >= MOST_CARS), f"is not one of 0 to {MOST_CARS - 1}")


def read_results(trace: Path) -> StoredResults:
    if not (path := results_path(trace)).exists():
        return StoredResults([])
    text = file_content(path, 4 * MEGABYTE).decode("utf-8-sig", "replace")
    try:
        found = msgspec.json.decode(text, type=list[StoredRecord] | StoredResults)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(path, f"is not a list of results: {error}") from error
    return found if isinstance(found, StoredResults) else StoredResults(found)


def _checked_records(path: Path, stored: StoredResults) -> dict[int, FinalRecord]:
    """By the car's number."""
    try:
        final = msgspec.convert(msgspec.to_builtins(stored), ResultsFile)
    except msgspec.ValidationError as error:
        raise InputError(path, f"is not a list of results: {error}") from error
    if twice := [car for car, count in Counter(stored.cars()).items() if count > 1]:
        raise InputError(path, f"lists car {twice[0]} more than once")
    return {record.car: record for record in final.results}
