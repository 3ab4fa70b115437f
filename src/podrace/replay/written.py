"""The files that a replay can be asked to write: its states, and a recording as a trace."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from podrace.files.installed import GameChoice
from podrace.files.outputs import FileKind, check_output, is_same_file
from podrace.replay.drive import STATE_FIELDS, Drive
from podrace.replay.file_kinds import RESULTS, TRACE, ReplayKind, kind_of
from podrace.replay.recording.recording_file import Recording
from podrace.replay.replaying import Replay, Rows
from podrace.replay.trace.trace_file import ResultsFile, TraceRace, results_path
from podrace.rules.clock import FRAMES_PER_SECOND
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints
from podrace.track.geometry import points_of

CsvRows = dict[str, NDArray[Any]]

_ROWS_AT_ONCE = 8192

_RECORDED = ("lane", "link", "path_point", "crossed_at", "place", "lap", "checkpoint", "wrong_way")

_STATES = FileKind.table(
    "a replay's states",
    ("time", "car", "place", "lap", "checkpoint", "value", "wrong_way"),
    ("lane", "link", "point"),
)


def write_rows(path: Path, blocks: Iterable[CsvRows]) -> None:
    """Six decimals give a 16.16 number back exactly. NaN is left empty."""
    with atomic_file(path) as file:
        for number, block in enumerate(blocks):
            if number == 0:
                file.write(f"{','.join(block)}\n".encode())
            line = ",".join("%.6f" if c.dtype.kind == "f" else "%d" for c in block.values()) + "\n"
            rows = zip(*(column.ravel().tolist() for column in block.values()), strict=True)
            file.write("".join([line % row for row in rows]).replace("nan", "").encode())


def write_states(replay: Replay, path: Path) -> None:
    """Our state at the clock of each of the file's rows."""
    history, numbers = replay.history, np.array(replay.history.drive.numbers)

    def block(rows: Rows) -> CsvRows:
        states = {name: history[name][rows.boundaries, rows.cars] for name in STATE_FIELDS}
        states["value"] = states["value"] / ONE
        return {"time": rows.seconds, "car": numbers[rows.cars], **states}

    write_rows(path, map(block, _row_blocks(replay)))


def _row_blocks(replay: Replay) -> Iterator[Rows]:
    if replay.rows is not None:
        for first in range(0, len(replay.rows.cars), _ROWS_AT_ONCE):
            yield Rows(*(column[first : first + _ROWS_AT_ONCE] for column in replay.rows))  # type: ignore[arg-type]
        return
    clocks, cars = replay.history.clocks, len(replay.results)
    for first in range(cars, len(clocks) * cars, _ROWS_AT_ONCE):
        rows = np.arange(first, min(first + _ROWS_AT_ONCE, len(clocks) * cars))
        yield Rows(clocks[rows // cars] / ONE, rows % cars, rows // cars)


def export_trace(source: Path, output: Path, rate: float | None = None, lanes: bool = True) -> None:
    """Takes `rate` samples a second, each at the end of a frame; by default, every frame."""
    if rate is not None and not rate > 0:
        raise InputError("--rate", f"must be above 0, not {rate:g}")
    recording = Recording(source)
    header, drive = recording.header, recording.drive()
    if missing := set(_RECORDED) - {column.name for column in header.frame_columns}:
        raise InputError(source, f"is damaged: it has no column '{min(missing)}'")
    race = TraceRace(
        track=header.track.name,
        laps=header.laps,
        reverse=header.reverse,
        difficulty=header.difficulty,
        edition=header.edition,
        humans=[car for car, stored in enumerate(header.cars) if stored.player],
        rules_version=header.rules_version,
    )
    final = ResultsFile(recording.ending.results if recording.ending else [], race)
    rate = rate if rate is not None and rate < FRAMES_PER_SECOND else None
    # Nested, so that a trace that cannot be written leaves the old pair of files as it was.
    with atomic_file(results_path(output)) as file:
        file.write(msgspec.json.format(msgspec.json.encode(final)) + b"\n")
        file.flush()
        samples = _samples(drive, rate)
        write_rows(output, (_block(drive, *part, lanes, rate is None) for part in samples))


def _samples(drive: Drive, rate: float | None) -> Iterator[tuple[Ints, Ints, dict[str, Ints]]]:
    """Clocks, positions and recorded columns, from the start to the last frame."""
    clock = 0
    for index, load in enumerate(drive.stretches):
        lengths, moves, recorded, _ = load()
        if index == 0:
            start = {name: drive.start.cars[name][None] for name in _RECORDED}
            yield np.zeros(1, np.int64), points_of(moves[:1], "from_"), start
        clocks = np.cumsum(np.r_[clock, lengths])
        kept = np.diff(np.floor(clocks / ONE * rate)) > 0 if rate else np.full(len(lengths), True)
        kept[-1] |= index == len(drive.stretches) - 1
        columns = {name: recorded[name][kept] for name in _RECORDED}
        yield clocks[1:][kept], points_of(moves[kept], "to_"), columns
        clock = int(clocks[-1])


def _block(
    drive: Drive,
    clocks: Ints,
    positions: Ints,
    recorded: dict[str, Ints],
    lanes: bool,
    every_frame: bool,
) -> CsvRows:
    times, cars = np.meshgrid(clocks / ONE, drive.numbers, indexing="ij")
    block: CsvRows = {"time": times, "car": cars}
    block.update(zip("xyz", np.moveaxis(positions, -1, 0) / ONE, strict=True))
    if lanes and len(links := drive.course.paths.links):
        firsts = links["first_point"][np.clip(recorded["link"], 0, len(links) - 1)]
        block.update(lane=recorded["lane"], link=recorded["link"])
        block["point"] = recorded["path_point"] - firsts
    stamps = recorded["crossed_at"]
    block["crossed_at"] = np.where(stamps < 0, np.nan, stamps / ONE)
    block.update({name: recorded[name] for name in ("place", "lap", "checkpoint")})
    if every_frame:  # R4
        block["wrong_way"] = recorded["wrong_way"]
    return block


class Written(NamedTuple):
    states: Path | None
    trace: Path | None
    rate: float | None
    lanes: bool

    def check(self, source: Path, track: str | None, game: GameChoice, force: bool) -> None:
        kind = kind_of(source)
        if self.trace is None and (self.rate is not None or not self.lanes):
            raise InputError("--rate and --no-lanes", "shape a trace, so they need --trace OUT.csv")
        if self.trace is not None and kind is not ReplayKind.RECORDING:
            raise InputError(source, f"is a {kind}, and only a recording is written as a trace")
        inputs = (source, track, results_path(source) if kind is ReplayKind.TRACE else None)
        outputs = [(self.states, _STATES)] if self.states else []
        outputs += [(self.trace, TRACE), (results_path(self.trace), RESULTS)] if self.trace else []
        for (one, _), (other, _) in combinations(outputs, 2):
            if is_same_file(one, other):
                raise InputError(other, "this command also uses that file for another output")
        for output, output_kind in outputs:
            check_output(output, output_kind, game, *inputs, force=force)

    def write(self, replay: Replay) -> None:
        if self.trace is not None:
            export_trace(replay.history.drive.path, self.trace, self.rate, self.lanes)
        if self.states is not None:
            write_states(replay, self.states)
