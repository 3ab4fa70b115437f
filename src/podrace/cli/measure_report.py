"""Prints what `measure` and `capture` found, for people or as JSON."""

import json
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from podrace.measure.experiment import Experiment
from podrace.measure.measurement import BranchReport, CaseResult, Measurement, Progress, SetResult
from podrace.measure.needs import IncompleteProfileError
from podrace.support.errors import InputError, printable

if TYPE_CHECKING:
    from podrace.measure.capturing import Captured

STAND_IN_NOTE = "Agreement with the stand-in says nothing about the original game."

_WIDTH = 100
_BRANCHES_SHOWN = 20


@contextmanager
def progress_bar(cases: int | None) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def advance(name: str, done: int) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name, total=cases)
            bars.advance(tasks[name], done)

        yield advance


@contextmanager
def listing_gaps() -> Iterator[None]:
    try:
        yield
    except IncompleteProfileError as error:
        for line in _gap_lines(error.gaps):
            print(printable(line), file=sys.stderr)
        cause = "lacks what is listed above. Add it to a copy, as docs/measuring.md shows"
        raise InputError(error.source, cause) from error


def print_measurement(result: Measurement, asked: Experiment, as_json: bool) -> None:
    if not as_json:
        print("\n".join(map(printable, _lines(result, asked))))
        return
    report = asdict(result)
    for name, tally in report["sets"].items():
        for trouble in filter(None, (tally["first_mismatch"], tally["fault"])):
            trouble["run_again"] = asked.command_for(name, trouble["case"])
    print(json.dumps(report))


def print_capture(captured: "Captured", as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(captured), default=str))
        return
    summary = f"{captured.samples:,} samples, to {captured.seconds:.2f} s of the race"
    print(printable(f"Wrote {captured.trace}: {summary}. Stopped by {captured.ended_by}."))
    if captured.results:
        print(printable(f"Wrote the race records to {captured.results}."))
    if captured.torn:
        print(f"Left out {captured.torn:,} readings made while the game was writing.")


def _lines(result: Measurement, asked: Experiment) -> Iterator[str]:
    yield f"Reference: {result.reference}"
    yield f"Track:     {result.track}"
    yield ""
    yield f"{'Set':<10}{'Matched':>10}{'Cases':>11}  Compared"
    for name, tally in result.sets.items():
        counts = f"{name:<10}{tally.matched:>10,}{tally.cases:>11,}  "
        yield from _wrapped(counts, ", ".join(_compared(tally)) or "nothing")
    for name, tally in result.sets.items():
        if comparison := result.case or tally.first_mismatch:
            yield ""
            yield from _comparison_lines(name, comparison, is_first=result.case is None)
            if not result.case:
                yield f"  Run it again: {asked.command_for(name, comparison.case)}"
        if tally.fault:
            yield ""
            yield f"Stopped at {tally.fault.what}"
            if not result.case:
                yield f"  Run it again: {asked.command_for(name, tally.fault.case)}"
    if result.not_run:
        yield from ("", "Not run:", *_gap_lines(result.not_run))
    if result.branches:
        yield from ("", *_branch_lines(result.branches))
    if result.stand_in:
        yield from ("", STAND_IN_NOTE)


def _compared(tally: SetResult) -> Iterator[str]:
    for name, count in tally.differing.items():
        yield f"{name} ({count:,} differ)" if count else name


def _comparison_lines(name: str, comparison: CaseResult, is_first: bool) -> Iterator[str]:
    title = f"{'First mismatch: ' if is_first else ''}{name} case {comparison.case}"
    if comparison.function != name:
        title += f" ({comparison.function})"
    if comparison.sequence_from != comparison.case:
        title += f", in a sequence from case {comparison.sequence_from}"
    yield title
    inputs = (f"{key}={_value(value)}" for key, value in comparison.inputs.items())
    yield from _wrapped("  Inputs: ", " ".join(inputs))
    # A whole field's answers would bury the few that matter.
    is_long = len(_value(comparison.ours)) > 4 * _WIDTH and comparison.differs
    for key in comparison.differs if is_long else comparison.ours:
        ours, theirs = _value(comparison.ours[key]), _value(comparison.theirs[key])
        if key in comparison.differs:
            yield from (f"  {key:<18}ours    {ours}", f"  {'':<18}theirs  {theirs}")
        else:
            yield f"  {key:<18}both    {ours}"
    if is_long:
        yield "  The other answers agree."


def _value(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _gap_lines(gaps: dict[str, list[str]]) -> Iterator[str]:
    for job, lacking in gaps.items():
        yield from _wrapped(f"  {job + ' needs':<16}", "; ".join(lacking))


def _branch_lines(report: BranchReport) -> Iterator[str]:
    yield (
        f"Conditional branches: {report.both_ways} went both ways, {len(report.one_way)} only one"
        f" way, and {len(report.never_reached)} were never reached."
    )
    branches = (
        sorted(report.one_way, key=lambda branch: not branch.landmarks) + report.never_reached
    )
    for branch in branches[:_BRANCHES_SHOWN]:
        landmarks = f", beside {' and '.join(branch.landmarks)}" if branch.landmarks else ""
        yield f"  {branch.address:#x}  {branch.within}  {branch.went}{landmarks}"
        if branch.landmarks:
            yield from (f"      {line}" for line in branch.code)
    if len(branches) > _BRANCHES_SHOWN:
        yield f"  ... and {len(branches) - _BRANCHES_SHOWN} more, which --json lists."


def _wrapped(start: str, text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start))
