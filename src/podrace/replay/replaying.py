"""Runs the rules over a file, and reports how what it recorded compares with their answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from podrace.files.installed import GameChoice
from podrace.replay.comparison import Comparison, Coverage, FinalRecord, compare_record
from podrace.replay.conventions import Convention
from podrace.replay.drive import History, ReplayOptions, RuledBlock
from podrace.replay.file_kinds import ReplayKind, kind_of
from podrace.replay.ghost import GhostRun, compare_lanes, compare_times
from podrace.replay.moment import ExplainedMoment, explain_moment
from podrace.replay.recording.answers import Simulation, compare_frames, why_not_simulated
from podrace.replay.recording.recording_file import MOST_FRAMES, Recording, require_as_raced
from podrace.replay.trace.trace_file import Trace
from podrace.replay.trace.trace_run import Samples, TraceRun
from podrace.replay.versions import OPENING_SECONDS, RULES_VERSION, explain
from podrace.rules.record import CarResult, results_of
from podrace.rules.state import Standings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints
from podrace.track.choices import Difficulty, Edition
from podrace.track.model import Track

MOST_RUNS_LISTED = 1000
_JSON_KEYS = (
    *("kind", "track", "results", "samples", "agreement"),
    *("first_difference", "explained", "runs", "run_count", "untested", "hints"),
)


class Replay:
    """What a replay found. `times` are its samples'; it was raced under version `rules`."""

    def __init__(
        self,
        kind: ReplayKind,
        history: History,
        comparison: Comparison,
        times: Ints,
        results: list[CarResult],
        rules: int = RULES_VERSION,
        trace: Trace | None = None,
    ) -> None:
        self.kind, self.history, self.trace = kind, history, trace
        self.track, self.untested = history.drive.track.name, history.drive.untested
        self.results = results  # for what the moves show
        self.samples = len(times)
        self.hints: list[str] = []  # what would explain the differences
        self.agreement = comparison.agreement  # for each field that was compared
        differing = [field for field, counts in self.agreement.items() if counts.share < 1]
        missed = {field: comparison.differing(times, field) for field in differing}
        early = [name for name, at in missed.items() if len(at) and at[-1] < OPENING_SECONDS * ONE]
        self.explained = explain(differing, early, rules, history.drive.start)
        self._excused = self.explained.fields if self.explained else []
        self.first_difference = comparison.first_difference(self._excused)
        self.runs, self.run_count = comparison.runs(times, MOST_RUNS_LISTED)
        self.order_differs_at = comparison.differing(times, "place", "order") / ONE

    def agrees(self, share: float = 1.0) -> bool:
        """Whether every field that is not explained matched in this share of its samples."""
        return all(c.share >= share or name in self._excused for name, c in self.agreement.items())

    def explain(self, seconds: float) -> ExplainedMoment:
        """Each car's tracker round that time, and the gates and scans that ran."""
        return explain_moment(self.history, self.trace, seconds)

    def as_json(self) -> dict[str, Any]:
        return {key: to_builtins(getattr(self, key), enc_hook=float) for key in _JSON_KEYS}


def replay_file(
    path: str | Path,
    track: Track | str | Path | None = None,
    *,
    game: GameChoice = None,
    humans: Iterable[int] = (),
    laps: int | None = None,
    reverse: bool | None = None,
    difficulty: Difficulty | None = None,
    edition: Edition | None = None,
    run: int | None = None,
    simulate: bool = True,
    conventions: Iterable[Convention | str] = (),
) -> Replay:
    """Replays a recording, a trace or a ghost. A recording needs none of the other arguments."""
    names = [conventions] if isinstance(conventions, str) else list(conventions)
    if unknown := [name for name in names if name not in list(Convention)]:
        cause = f"has {unknown[0]!r}, which is none of {', '.join(Convention)}"
        raise InputError("conventions", cause)
    raced, followed = (laps, reverse, difficulty, edition), list(map(Convention, names))
    options = ReplayOptions(track, game, tuple(humans), *raced, run, followed)
    return replay_with(Path(path), options, simulate)


def replay_with(path: Path, options: ReplayOptions, simulate: bool) -> Replay:
    kind = kind_of(path)
    if options.run is not None and kind is not ReplayKind.GHOST:
        raise InputError(path, f"is a {kind}, and only a ghost has runs; leave --run out")
    if options.conventions and kind is not ReplayKind.TRACE:
        raise InputError(path, f"is a {kind}, not a trace; leave --{min(options.conventions)} out")
    if kind is ReplayKind.RECORDING:
        return _replay_recording(Recording(path), options, simulate)
    return (_replay_ghost if kind is ReplayKind.GHOST else _replay_trace)(path, options)


def _replay_recording(recording: Recording, options: ReplayOptions, simulate: bool) -> Replay:
    require_as_raced(recording, options)
    comparison, frames = Comparison(MOST_FRAMES), 0
    unsimulated = why_not_simulated(recording.header) if simulate else "it was turned off"
    simulation = None if unsimulated else Simulation(recording)

    def compare(ruled: RuledBlock, _: Standings) -> None:
        nonlocal frames
        compare_frames(comparison, ruled, frames)
        frames += len(ruled.clocks)
        if simulation:
            simulation.follow(comparison, ruled.block)

    history = History(recording.drive(), each=compare)
    untested = history.drive.untested
    if unsimulated:
        untested.append(f"Simulating again from the controls: {unsimulated}.")
    if (rules := recording.header.rules_version) > RULES_VERSION:
        untested.append(f"Version {rules} of the rules, which it was raced under: upgrade podrace.")
    if not recording.header.players:
        untested.append("The player's follower: every car was a computer's.")
    if recording.ending is None:
        untested.append("Final records: the recording was cut off, and is compared up to there.")
    results = _compare_records(comparison, history, recording.results, rescues=recording.rescues())
    return Replay(ReplayKind.RECORDING, history, comparison, history.clocks[1:], results, rules)


def _replay_trace(path: Path, options: ReplayOptions) -> Replay:
    run = TraceRun(path, options)
    history = History(run.drive)
    samples = Samples(run, history)
    comparison = samples.compare()
    results = _compare_records(comparison, history, run.trace.records.values(), run.coverage)
    run.drive.untested += run.hints(history)
    rules = run.trace.race.rules_version or RULES_VERSION
    replay = Replay(ReplayKind.TRACE, history, comparison, samples.times, results, rules, run.trace)
    if not replay.agrees():
        replay.hints = [*run.raw.advice(run.drive.track), *samples.counting_hints()]
    return replay


def _replay_ghost(path: Path, options: ReplayOptions) -> Replay:
    ghost = GhostRun(path, options)
    history = History(ghost.drive)
    comparison = Comparison(len(history.clocks))
    ghost.drive.untested.append("Order, trackers and the wrong-way bit: a ghost stores none.")
    results = _compare_records(comparison, history, [])
    if ghost.times is None:
        ghost.drive.untested.append("Lap and split times: this run has none stored.")
    else:
        compare_times(comparison, ghost.times, min(results, key=lambda each: each.car), history)
    compare_lanes(comparison, ghost, options.difficulty)
    return Replay(ReplayKind.GHOST, history, comparison, history.clocks, results)


def _compare_records(
    comparison: Comparison,
    history: History,
    records: Iterable[FinalRecord],
    coverage: Sequence[Coverage] | None = None,
    rescues: Sequence[int] | None = None,
) -> list[CarResult]:
    """Returns the results, with cars numbered as in the file."""
    drive, end = history.drive, int(history.clocks[-1]) / ONE
    results, by_number = [], {record.car: record for record in records}
    for found in results_of(history.standings, drive.drivers, rescues):
        seen = coverage[found.car] if coverage else Coverage()
        laps, splits = found.laps[seen.first_lap - 1 :], found.splits[seen.first_lap - 1 :]
        number, best_lap = drive.numbers[found.car], min(laps, default=None)
        result = replace(found, car=number, laps=laps, splits=splits, best_lap=best_lap)
        if record := by_number.get(number):
            compare_record(comparison, record, result, seen, end)
            result = replace(result, rescues=max(record.rescues, result.rescues))
        results.append(result)
    return results
