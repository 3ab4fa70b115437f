"""Prints what `measure` and `capture` found, for people or as JSON."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from podrace.measure.experiment import Experiment
from podrace.measure.measurement import Measurement, Progress
from podrace.measure.needs import IncompleteProfileError
from podrace.measure.summary import gap_lines, summary_of
from podrace.support.errors import InputError, printable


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
        for line in gap_lines(error.gaps):
            print(printable(line), file=sys.stderr)
        cause = "lacks what is listed above. Add it to a copy, as docs/measuring.md shows"
        raise InputError(error.source, cause) from error


def print_measurement(result: Measurement, asked: Experiment, as_json: bool) -> None:
    if not as_json:
        print(summary_of(result, asked.command_for))
        return
    report = asdict(result)
    for name, tally in report["sets"].items():
        for trouble in filter(None, (tally["first_mismatch"], tally["fault"])):
            trouble["run_again"] = asked.command_for(name, trouble["case"])
    print(json.dumps(report))
