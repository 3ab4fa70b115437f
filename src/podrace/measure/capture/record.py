"""Samples a running game until its race ends, and keeps all that it got."""

import logging
import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from podrace.files.installed import GameChoice
from podrace.measure.capture.process import ProcessEndedError, process_memory
from podrace.measure.capture.sampler import Sample, Sampler, TornError, UnreadableError
from podrace.measure.capture.trace import TraceWriter, final_records, race_laps
from podrace.measure.plan import USUAL_RATE
from podrace.measure.profile.model import Profile
from podrace.replay.outputs import check_output
from podrace.replay.trace.reader import ResultsFile, TraceRace, results_path
from podrace.support.atomic import atomic_file, write_atomically
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.track.choices import MOST_CARS

# Until some car has gone this far, the game is in a menu or a countdown, and its clock may restart.
_UNDER_WAY = 10 * ONE

log = logging.getLogger(__name__)


@dataclass
class Captured:
    samples: int = 0
    torn: int = 0  # readings left out because the game was writing
    seconds: float = 0.0  # the race's clock at the last sample
    ended_by: str = ""
    results: Path | None = None


def capture(
    pid: int,
    profile: Profile,
    output: Path,
    *,
    rate: float = USUAL_RATE,
    seconds: float | None = None,
    cars: int = MOST_CARS,
    game: GameChoice = None,
) -> Captured:
    """Writes a trace and, beside it, the race's settings and final records."""
    if os.path.isdir(output):  # noqa: PTH112 (which would raise)
        raise InputError(output, "is a folder, not a file")
    for path in (output, results_path(output)):
        check_output(path, game, profile.source)
    with process_memory(pid) as read, _catching_signals() as interrupted:
        sampler = Sampler(profile, read, cars)
        with atomic_file(output) as file:
            log.info("Capturing process %d. Ctrl-C stops, and keeps the trace.", pid)
            session = _Session(sampler, TraceWriter(file.fileno()))
            session.run(1 / rate, seconds or math.inf, interrupted)
            if session.last is None:
                raise InputError(f"process {pid}", f"gave no sample: {session.trouble}")
        _write_results(session.last, profile, results_path(output), session.outcome)
    return session.outcome


class _Session:
    def __init__(self, sampler: Sampler, trace: TraceWriter) -> None:
        self._sampler, self._trace = sampler, trace
        self._first: Sample | None = None
        self._under_way = self._has_said = False
        self.last: Sample | None = None
        self.trouble = "it ended at once"
        self.outcome = Captured()

    def run(self, interval: float, seconds: float, interrupted: list[int]) -> None:
        due = started = time.monotonic()
        while not (ending := self._take_sample()):
            due = max(due + interval, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
            if interrupted or due - started > seconds:
                ending = "an interruption" if interrupted else "the time limit"
                break
        self.outcome.ended_by, self.outcome.samples = ending, self._trace.samples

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
            self.outcome.torn += 1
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
                return "the end of the race"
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
            self.last, self.outcome.seconds = sample, clock / ONE
        return None


def _write_results(last: Sample, profile: Profile, path: Path, outcome: Captured) -> None:
    """Written even with no records, so that an earlier race's never stand beside this trace."""
    humans = np.flatnonzero(last.get("is_player", 0)).tolist()
    race = TraceRace(laps=race_laps(last), edition=profile.file.edition, humans=humans)
    records = final_records(last)
    write_atomically(path, msgspec.json.format(msgspec.json.encode(ResultsFile(records, race))))
    outcome.results = path if records else None


@contextmanager
def _catching_signals() -> Iterator[list[int]]:
    """Turns Ctrl-C, a closed terminal and `kill` into a request to stop after this sample."""
    caught: list[int] = []
    in_main_thread = threading.current_thread() is threading.main_thread()
    kinds = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if in_main_thread else ()
    previous = {kind: signal.signal(kind, lambda kind, _: caught.append(kind)) for kind in kinds}
    try:
        yield caught
    finally:
        for kind, handler in previous.items():
            signal.signal(kind, handler)
