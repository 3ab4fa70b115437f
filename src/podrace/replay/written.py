"""The files that a replay can be asked to write."""

from pathlib import Path
from typing import NamedTuple

from podrace.files.installed import GameChoice
from podrace.replay.outputs import check_output
from podrace.replay.report import Replay
from podrace.replay.request import Kind, kind_of
from podrace.replay.rows import write_states
from podrace.replay.trace.export import export_trace
from podrace.replay.trace.reader import results_path
from podrace.support.errors import InputError


class Written(NamedTuple):
    states: Path | None
    trace: Path | None
    rate: float | None
    lanes: bool

    def check(self, source: Path, track: str | None, game: GameChoice) -> None:
        kind = kind_of(source)
        if self.trace is None and (self.rate is not None or not self.lanes):
            raise InputError("--rate and --no-lanes", "shape a trace, so they need --trace OUT.csv")
        if self.trace is not None and kind is not Kind.RECORDING:
            raise InputError(source, f"is a {kind}, and only a recording is written as a trace")
        used: list[str | Path] = [source, *([track] if track else [])]
        used += [results_path(source)] if kind is Kind.TRACE else []
        for output in (self.states, self.trace, self.trace and results_path(self.trace)):
            if output is not None:
                check_output(output, game, *used)
                used.append(output)

    def write(self, replay: Replay) -> None:
        if self.trace is not None:
            export_trace(replay.history.drive.path, self.trace, self.rate, self.lanes)
        if self.states is not None:
            write_states(replay, self.states)
