"""Samples a running game until its race ends, and writes a trace and final records."""

import errno
import logging
import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from podrace.files.installed import GameChoice
from podrace.files.outputs import RaceFile, check_output
from podrace.measure.processes import ProcessEndedError, process_memory
from podrace.measure.profile import Profile
from podrace.measure.sampler import Sample, Sampler, TornError, UnreadableError
from podrace.measure.vocabulary import ORIGIN, POSITION
from podrace.replay.comparison import FinalRecord, record_of
from podrace.replay.file_kinds import RESULTS, TRACE
from podrace.replay.trace.trace_file import ResultsFile, TraceRace, results_bytes, results_path
from podrace.rules.record import results_of
from podrace.rules.state import CarState, RaceState, Standings
from podrace.support.atomic import naming_failure, write_atomically
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.signals import collecting_stops
from podrace.track.choices import MOST_LAPS

# A trace's columns, and the values that fill them.
_COLUMNS = {
    **{name: name for name in (*POSITION, *ORIGIN, "lane", "link")},
    "point": "point_number",
    **{name: name for name in ("crossed_at", "place", "lap", "checkpoint", "wrong_way")},
}
_IN_FIXED_POINT = (*POSITION, *ORIGIN, "crossed_at")
_BLANK_IF_NEGATIVE = ("lane", "link", "point", "crossed_at")

# Until some car has gone this far, the game is in a menu or a countdown, and its clock may restart.
_UNDER_WAY = 10 * ONE
_END_OF_RACE, _TIME_LIMIT = "the end of the race", "the time limit"

log = logging.getLogger(__name__)


class TraceWriter:
    """Writes whole samples or nothing, so that a full disk leaves a sound trace."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._columns: list[str] = []
        self._length = self.samples = 0

    def add(self, sample: Sample) -> None:
        """With one more axis in front, it is several. Raises OSError if there is no room."""
        heading, cars = "", sample["x"].shape[-1]
        if not self.samples:
            self._columns = [column for column, name in _COLUMNS.items() if name in sample]
            heading = ",".join(["time", "car", *self._columns]) + "\n"
        times = (sample["clock"].ravel() / ONE).tolist()
        keys = [f"{time},{car}" for time in times for car in range(cars)]
        rows = zip(keys, *(_cells(column, sample) for column in self._columns), strict=True)
        text = (heading + "\n".join(map(",".join, rows)) + "\n").encode()
        os.lseek(self._descriptor, self._length, os.SEEK_SET)
        if os.write(self._descriptor, text) < len(text):
            os.ftruncate(self._descriptor, self._length)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._length += len(text)
        self.samples += len(times)

    def start_again(self) -> None:
        os.ftruncate(self._descriptor, 0)
        self._length = self.samples = 0


def _cells(column: str, sample: Sample) -> list[str]:
    if _COLUMNS[column] not in sample:
        return [""] * sample["x"].size
    values = sample[_COLUMNS[column]].ravel()
    cells = (values / ONE if column in _IN_FIXED_POINT else values).tolist()
    return ["" if cell < 0 and column in _BLANK_IF_NEGATIVE else str(cell) for cell in cells]


def _laps(sample: Sample) -> int | None:
    laps = int(sample["laps"][0]) if "laps" in sample else 0
    return laps if 1 <= laps <= MOST_LAPS else None


def final_records(sample: Sample) -> list[FinalRecord]:
    """In the order of the race, with only what the profile places. Without times there are none."""
    cars, laps = len(sample["x"]), _laps(sample)
    splits = int(sample["checkpoints"][0]) + 1 if "checkpoints" in sample else 0
    has_stamps = {"stamps", "lap"} <= sample.keys() and 0 < splits <= sample["stamps"].shape[1]
    if not has_stamps and "total" not in sample:
        return []
    stamps = np.zeros((cars, 1), np.int64)
    if has_stamps:
        laps = min(laps or MOST_LAPS, sample["stamps"].shape[1] // splits)
        stamps = sample["stamps"][:, : laps * splits]
    known = {name: sample[name] for name in ("place", "lap", "finished", "total") if name in sample}
    state = CarState.table(cars, **({"finished": sample.get("total", 0) > 0} | known))
    race = RaceState.table(1, laps=laps if has_stamps else 1)
    standings = Standings(race, state, np.argsort(state["place"], kind="stable"), stamps)
    records = [record_of(result) for result in results_of(standings, [""] * cars)]
    for record in records:
        record.driver = f"Car {record.car}"
        record.place = record.place if "place" in sample else None
        if "total" not in sample:
            record.total, record.finished = None, record.finished if "finished" in sample else None
        if not has_stamps:
            record.laps = record.splits = None
    return records


def check_trace(output: Path, game: GameChoice, inputs: list[str | Path], force: bool) -> None:
    for path, kind in ((output, TRACE), (results_path(output), RESULTS)):
        check_output(path, kind, game, *inputs, force=force)


@dataclass
class Captured:
    trace: Path
    samples: int = 0
    torn: int = 0  # readings left out because the game was writing
    seconds: float = 0.0  # the race's clock at the last sample
    ended_by: str = ""
    results: Path | None = None


def capture(
    pid: int,
    profile: Profile,
    output: Path,
    rate: float,
    seconds: float | None,
    cars: int,
    game: GameChoice,
    force: bool,
) -> Captured:
    """Writes a trace and, beside it, the race's settings and final records."""
    if os.path.isdir(output):  # noqa: PTH112 (which would raise)
        raise InputError(output, "is a folder, not a file")
    trace = RaceFile(output)
    check_trace(output, game, [profile.source], force)
    with process_memory(pid) as read, collecting_stops() as interrupted, naming_failure(output):
        sampler = Sampler(profile, read, cars)
        file = trace.open(lambda path: not os.path.lexists(results_path(path)))
        outcome = Captured(trace.path)
        session = _Session(sampler, TraceWriter(file.fileno()), outcome)
        try:
            log.info("Capturing process %d. Ctrl-C stops, and keeps the trace.", pid)
            session.run(1 / rate, seconds or math.inf, interrupted)
        finally:
            if session.last is None:
                trace.discard()
        if session.last is None:
            raise InputError(f"process {pid}", f"gave no sample: {session.trouble}")
        records, may_replace = final_records(session.last), False
        with suppress(OSError):  # a trace that may not be on the disk replaces nothing
            os.fsync(file.fileno())
            may_replace = _may_replace(output, records, outcome.ended_by)
        trace.close(may_replace)
        # Even with no records, so that an earlier race's never stand beside this trace.
        humans = np.flatnonzero(session.last.get("is_player", 0)).tolist()
        race = TraceRace(laps=_laps(session.last), edition=profile.file.edition, humans=humans)
        write_atomically(results_path(trace.path), results_bytes(ResultsFile(records, race)))
    outcome.trace, outcome.results = trace.path, results_path(trace.path) if records else None
    return outcome


def _may_replace(output: Path, records: list[FinalRecord], ended_by: str) -> bool:
    """A race that was cut short replaces no trace that may hold a finished one."""
    earlier = []
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
        earlier = msgspec.json.decode(results_path(output).read_bytes(), type=ResultsFile).results
    if not TRACE.matches(output) or (records and all(record.finish() for record in records)):
        return True
    if earlier and not any(record.finish() for record in earlier):
        return True
    if any(record.finish() for record in records):
        return ended_by == _END_OF_RACE
    # Where the profile places no times, only the way that a capture ended tells.
    return not earlier and not records and ended_by in (_END_OF_RACE, _TIME_LIMIT)


class _Session:
    def __init__(self, sampler: Sampler, trace: TraceWriter, outcome: Captured) -> None:
        self._sampler, self._trace, self._outcome = sampler, trace, outcome
        self._first: Sample | None = None
        self._under_way = self._has_said = False
        self.last: Sample | None = None
        self.trouble = "it ended at once"

    def run(self, interval: float, seconds: float, interrupted: list[int]) -> None:
        due = started = time.monotonic()
        while not (ending := self._take_sample()):
            due = max(due + interval, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
            if interrupted or due - started > seconds:
                ending = "an interruption" if interrupted else _TIME_LIMIT
                break
        self._outcome.ended_by, self._outcome.samples = ending, self._trace.samples

    def _take_sample(self) -> str | None:
        """Says why, if the capture is over."""
        try:
            return self._keep(self._sampler.sample())
        except ProcessEndedError:
            return "the game's exit"
        except OSError as error:
            if self.last is None:
                raise
            return f"a failed write ({error.strerror})"
        except TornError:
            self._outcome.torn += 1
            self._wait("its cars never read the same twice, with a place each. Try --cars")
        except UnreadableError as error:
            self._wait(str(error))
        return None

    def _wait(self, trouble: str) -> None:
        if self.last is None and trouble == self.trouble and not self._has_said:
            log.info("Waiting for a race: %s.", trouble)
            self._has_said = True
        self.trouble = trouble

    def _keep(self, sample: Sample) -> str | None:
        last, clock = self.last, int(sample["clock"][0])
        if last is not None and (clock < last["clock"][0] or len(sample["x"]) != len(last["x"])):
            if self._under_way:
                return _END_OF_RACE
            self._trace.start_again()
            self._first = self.last = last = None
        if clock < 0:
            self._wait("its clock is before the start signal")
        elif last is None or any(not np.array_equal(sample[n], last.get(n, ())) for n in sample):
            self._trace.add(sample)
            first = self._first = self._first or sample
            # A menu may move the cars to a new grid, but its clock stands still.
            has_moved = max(np.abs(sample[a] - first[a]).max() for a in "xy") > _UNDER_WAY
            self._under_way |= bool(has_moved and clock > first["clock"][0])
            self.last, self._outcome.seconds = sample, clock / ONE
        return None
