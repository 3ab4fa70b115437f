"""The files that a replay can be asked to write: its states, and a recording as a trace."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from podrace.files.outputs import FileKind, check_output, is_same_file
from podrace.replay.drive import STATE_FIELDS, Drive, ReplayOptions, boundaries_at, point_numbers
from podrace.replay.file_kinds import RESULTS, TRACE, ReplayKind, kind_of
from podrace.replay.recording.recording_file import Recording
from podrace.replay.replaying import Replay
from podrace.replay.trace.trace_file import ResultsFile, race_of, results_path, writing_trace
from podrace.rules.clock import FRAMES_PER_SECOND
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints

_Rows = dict[str, NDArray[Any]]

_ROWS_AT_ONCE = 8192
_RECORDED = ("lane", "link", "path_point", "crossed_at", "place", "lap", "checkpoint", "wrong_way")
# Release 0.1.0 wrote no trackers.
_STATES = FileKind.table(
    "a replay's states", ("time", "car", "value", "place", "lap"), STATE_FIELDS
)


def check_outputs(
    source: Path, options: ReplayOptions, states: Path | None, trace: Path | None, force: bool
) -> None:
    kind = kind_of(source)
    if trace is not None and kind is not ReplayKind.RECORDING:
        raise InputError(source, f"is a {kind}, and only a recording is written as a trace")
    results = results_path(source) if kind is ReplayKind.TRACE else None
    inputs = source, results, str(options.track or "")
    outputs = [(states, _STATES)] if states else []
    outputs += [(trace, TRACE), (results_path(trace), RESULTS)] if trace else []
    for (one, _), (other, _) in combinations(outputs, 2):
        if is_same_file(one, other):
            raise InputError(other, "this command also uses that file for another output")
    for output, output_kind in outputs:
        check_output(output, output_kind, options.game, *inputs, force=force)


def write_states(replay: Replay, path: Path) -> None:
    """Our state at the clock of each of the file's rows."""
    history, trace = replay.history, replay.trace
    numbers, clocks = np.array(history.drive.numbers), history.clocks
    count = len(trace.cars) if trace else replay.samples * len(numbers)

    def rows_from(first: int) -> _Rows:
        rows = np.arange(first, min(first + _ROWS_AT_ONCE, count))
        if trace:
            cars, at = trace.cars[rows], boundaries_at(clocks, trace.times[rows])
        else:  # a recording has no sample at the start
            cars, at = rows % len(numbers), rows // len(numbers) + len(clocks) - replay.samples
        states = {name: history[name][at, cars] for name in STATE_FIELDS}
        times = trace.seconds[rows] if trace else clocks[at] / ONE
        return {"time": times, "car": numbers[cars], **states, "value": states["value"] / ONE}

    with atomic_file(path) as file:
        _write_rows(file, map(rows_from, range(0, count, _ROWS_AT_ONCE)))


def export_trace(source: Path, output: Path, rate: float | None = None, lanes: bool = True) -> None:
    """Takes `rate` samples a second, each at the end of a frame; by default, every frame."""
    if rate is not None and not rate > 0:
        raise InputError("--rate", f"must be above 0, not {rate:g}")
    recording = Recording(source)
    recording.require_columns(_RECORDED)
    final = ResultsFile(recording.results, race_of(recording.header))
    final.race.rules_version = recording.header.rules_version
    rate = rate if rate is not None and rate < FRAMES_PER_SECOND else None
    with writing_trace(output, final) as file:
        _write_rows(file, _samples(recording.drive(), rate, lanes))


def _samples(drive: Drive, rate: float | None, lanes: bool) -> Iterator[_Rows]:
    """From the start to the last frame."""

    def rows_of(clocks: Ints, recorded: dict[str, Ints]) -> _Rows:
        times, cars = np.meshgrid(clocks / ONE, drive.numbers, indexing="ij")
        rows: _Rows = {"time": times, "car": cars}
        rows |= {axis: recorded[f"move.to_{axis}"] / ONE for axis in "xyz"}
        if lanes and rate:  # with every frame, each move starts where the last one ended
            rows |= {f"from_{axis}": recorded[f"move.from_{axis}"] / ONE for axis in "xyz"}
        if lanes and len(drive.course.paths.links):
            point = point_numbers(drive.course, recorded)
            rows.update(lane=recorded["lane"], link=recorded["link"], point=point)
        stamps = recorded["crossed_at"]
        rows["crossed_at"] = np.where(stamps < 0, np.nan, stamps / ONE)
        answers = ("place", "lap", "checkpoint", *(() if rate else ("wrong_way",)))  # R4
        return rows | {name: recorded[name] for name in answers}

    clocks = np.zeros(1, np.int64)
    for index, load in enumerate(drive.blocks):
        lengths, moves, recorded, _ = load()
        if index == 0:
            grid = {f"move.{e}_{a}": moves[f"from_{a}"][:1] for e in ("from", "to") for a in "xyz"}
            yield rows_of(clocks, grid | {name: drive.start.cars[name][None] for name in _RECORDED})
        clocks = np.cumsum(np.r_[clocks[-1], lengths])
        kept = np.diff(np.floor(clocks / ONE * rate)) > 0 if rate else np.full(len(lengths), True)
        kept[-1] |= index == len(drive.blocks) - 1
        yield rows_of(clocks[1:][kept], {name: column[kept] for name, column in recorded.items()})


def _write_rows(file: BinaryIO, parts: Iterable[_Rows]) -> None:
    """Six decimals give a 16.16 number back exactly. NaN is left empty."""
    for number, part in enumerate(parts):
        if number == 0:
            file.write(f"{','.join(part)}\n".encode())
        line = ",".join("%.6f" if c.dtype.kind == "f" else "%d" for c in part.values()) + "\n"
        rows = zip(*(column.ravel().tolist() for column in part.values()), strict=True)
        file.write("".join([line % row for row in rows]).replace("nan", "").encode())
