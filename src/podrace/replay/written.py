"""The files that a replay can be asked to write."""

from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from podrace.files.installed import GameChoice
from podrace.files.outputs import FileKind, check_output, is_same_file
from podrace.replay.outputs import RESULTS, TRACE
from podrace.replay.report import Replay
from podrace.replay.request import Kind, kind_of
from podrace.replay.rows import write_states
from podrace.replay.trace.export import export_trace
from podrace.replay.trace.reader import results_path
from podrace.support.errors import InputError

_STATES = FileKind.table(
    "a replay's states",
    ("time", "car", "place", "lap", "checkpoint", "value", "wrong_way"),
    ("lane", "link", "point"),
)


class Written(NamedTuple):
    states: Path | None
    trace: Path | None
    rate: float | None
    lanes: bool

    def check(self, source: Path, track: str | None, game: GameChoice, force: bool) -> None:
        kind = kind_of(source)
        if self.trace is None and (self.rate is not None or not self.lanes):
            raise InputError("--rate and --no-lanes", "shape a trace, so they need --trace OUT.csv")
        if self.trace is not None and kind is not Kind.RECORDING:
            raise InputError(source, f"is a {kind}, and only a recording is written as a trace")
        inputs = (source, track, results_path(source) if kind is Kind.TRACE else None)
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
