"""Prints what a replay found."""

import math

from podrace.cli.results_table import print_results
from podrace.replay.comparison import Agreement, Difference, Run
from podrace.replay.report import Replay
from podrace.support.text import printable

RUNS_PRINTED = 10


def print_replay(replay: Replay) -> None:
    drive = replay.history.drive
    way = " in reverse" if drive.settings.reverse else ""
    counts = f"{_some(replay.samples, 'sample')} of {_some(len(replay.results), 'car')}"
    print(f"A {replay.kind} on {printable(replay.track)}{way}: {counts}.\n")
    if replay.agreement:
        print(f"{'Field':<18}{'Matched':>11}{'Compared':>11}{'Share':>10}")
        for field, counted in replay.agreement.items():
            print(f"{field:<18}{counted.matched:>11,}{counted.compared:>11,}{_share(counted):>10}")
        print(f"\n{_verdict(replay.first_difference)}")
    else:
        print("It holds no answers to compare.")
    if explained := replay.explained:
        print(f"Older rules explain the differences in {', '.join(explained.fields)}.")
        print(explained.why)
    if replay.runs:
        print(f"\n{_some(replay.run_count, 'run')} of differing samples:")
        print("\n".join(f"  {_run(run)}" for run in replay.runs[:RUNS_PRINTED]))
        if replay.run_count > RUNS_PRINTED:
            print(f"  and {replay.run_count - RUNS_PRINTED:,} more; --json lists them")
    if replay.untested:
        print("\nNot tested:")
        print("\n".join(f"  {printable(note)}" for note in replay.untested))
    print(flush=True)
    print_results(replay.results)


def _share(counted: Agreement) -> str:
    """Rounded down, so that only full agreement reads as 100%."""
    return f"{math.floor(counted.matched * 10_000 / counted.compared) / 100:.2f}%"


def _verdict(difference: Difference | None) -> str:
    if difference is None:
        return "No difference."
    car = "" if difference.car is None else f", car {difference.car}"
    recorded, computed = (
        printable(str("none" if value is None else value))
        for value in (difference.recorded, difference.computed)
    )
    where = f"at {difference.time:.3f} s{car}, {difference.field}"
    return f"First difference {where}: recorded {recorded}, computed {computed}."


def _run(run: Run) -> str:
    cars = f"car{'s' * (len(run.cars) > 1)} {', '.join(map(str, run.cars))}"
    return f"{run.start:9.3f} s  {_some(run.samples, 'sample'):<14}{', '.join(run.fields)}; {cars}"


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
