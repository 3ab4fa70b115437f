"""Prints tables and progress: a race's results, a batch's tallies and a replay's report."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from podrace.rules.clock import format_seconds
from podrace.rules.record import CarResult
from podrace.support.errors import printable

# Every race prints a table, and should not wait for what replays import.
if TYPE_CHECKING:
    from podrace.replay.comparison import Agreement, Difference, Run
    from podrace.replay.moment import CarAt, ExplainedMoment
    from podrace.replay.replaying import Replay
    from podrace.sim.batch import Tally

GROUPS = {"driver": "Driver", "slot": "Grid slot", "track": "Track"}
HEADINGS = ("Finished", "Wins", "Mean place", "Best lap", "Mean lap", "Overtakes", "Rescues")

RUNS_PRINTED = 10
_NEVER_WRAPS = 1000
_SHOWN = ("place", "lap", "checkpoint", "lane", "link", "point", "value", "wrong_way")


def print_table(
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    names: int | None = 0,
    gap: int = 1,
    fit: bool = False,
) -> None:
    """The column `names` is set left. To `fit` the terminal it folds; otherwise nothing does."""
    columns = (
        Column(heading, overflow="fold")
        if n == names
        else Column(heading, justify="right", no_wrap=True)
        for n, heading in enumerate(headings)
    )
    table = Table(*columns, box=None, pad_edge=False, padding=(0, 0, 0, gap))
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(highlight=False, width=None if fit else _NEVER_WRAPS).print(table)


@contextmanager
def progress_bar(doing: str, total: int) -> Iterator[Callable[[], None]]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = total == 1 or not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda: bar.advance(task)


def print_results(results: Sequence[CarResult]) -> None:
    columns = {
        "Place": [str(r.place) for r in results],
        "Driver": [r.driver for r in results],
        "Total": [_time(r.total) if r.finished else _why_unfinished(r) for r in results],
        "Gap": [_gap(r, results[0]) for r in results],
        "Best lap": [_time(r.best_lap) for r in results],
    }
    if any(r.wrong_way for r in results):
        columns["Wrong way"] = [_time(r.wrong_way or None) for r in results]
    if any(r.rescues for r in results):
        columns["Rescues"] = [str(r.rescues or "") for r in results]
    print_table(list(columns), zip(*columns.values(), strict=True), names=1, gap=2, fit=True)


def _why_unfinished(result: CarResult) -> str:
    return f"out on lap {result.eliminated}" if result.eliminated else "unfinished"


def _time(seconds: float | None) -> str:
    return "" if seconds is None else format_seconds(seconds)


def _gap(result: CarResult, winner: CarResult) -> str:
    if result is winner or result.total is None or winner.total is None:
        return ""
    return f"+{format_seconds(result.total - winner.total)}"


def print_tallies(sums: "dict[str, list[Tally]]") -> None:
    for field, tallies in sums.items():
        if field == "driver":
            tallies = sorted(tallies, key=lambda tally: (-tally.wins, tally.mean_place))
        else:
            print()
        print_table((GROUPS[field], *HEADINGS), map(_tally_row, tallies), fit=True)


def _tally_row(tally: "Tally") -> list[object]:
    laps = [_time(lap or None) for lap in (tally.best_lap, tally.mean_lap)]
    places = [f"{tally.finishes}/{tally.starts}", tally.wins, f"{tally.mean_place:.2f}"]
    return [tally.name, *places, *laps, tally.overtakes, tally.rescues]


def print_replay(replay: "Replay") -> None:
    drive = replay.history.drive
    way = " in reverse" if drive.settings.reverse else ""
    counts = f"{_some(replay.samples, 'sample')} of {_some(len(replay.results), 'car')}"
    print(f"A {replay.kind} on {printable(replay.track)}{way}: {counts}.\n")
    if replay.agreement:
        print(f"{'Field':<18}{'Matched':>11}{'Compared':>11}{'Share':>10}")
        for field, counted in replay.agreement.items():
            print(f"{field:<18}{counted.matched:>11,}{counted.compared:>11,}{_share(counted):>10}")
        print(f"\n{_verdict(replay.first_difference)}")
        print(*replay.hints, sep="\n", end="\n" * bool(replay.hints))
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


def print_moment(moment: "ExplainedMoment") -> None:
    print(f"\nOur state round {moment.time:.3f} s. In brackets: what was recorded, if it differs.")
    rows: list[list[object]] = []
    for time, cars in groupby(moment.cars, lambda car: car.time):
        rows.append([])
        for row, car in enumerate(cars):
            rows.append(["" if row else f"{time:.3f}", car.car, *(_both(car, n) for n in _SHOWN)])
    headings = [name.replace("_", " ").capitalize() for name in ("time", "car", *_SHOWN)]
    print_table(headings, rows, names=None)
    print()
    for cause in moment.causes:
        order = f" The order becomes {' '.join(map(str, cause.order))}." if cause.order else ""
        rules = ", ".join(cause.rules)
        print(f"{cause.time:9.3f} s  Car {cause.car} {cause.what} ({rules}).{order}")
    if not any(cause.order for cause in moment.causes):
        print("Our order has not changed since the start.")


def _both(car: "CarAt", name: str) -> str:
    form = ".2f" if name == "value" else "d"
    recorded = f"({car.recorded[name]:{form}}) " if name in car.recorded else ""
    return f"{recorded}{car.state[name]:{form}}"


def _share(counted: "Agreement") -> str:
    """Rounded down, so that only full agreement reads as 100%."""
    return f"{counted.matched * 10_000 // counted.compared / 100:.2f}%"


def _verdict(difference: "Difference | None") -> str:
    if difference is None:
        return "No difference."
    car = "" if difference.car is None else f", car {difference.car}"
    recorded, computed = (
        printable(str("none" if value is None else value))
        for value in (difference.recorded, difference.computed)
    )
    where = f"at {difference.time:.3f} s{car}, {difference.field}"
    closer = f"\n--explain {difference.time:.3f} shows the trackers, gates and scans there."
    verdict = f"First difference {where}: recorded {recorded}, computed {computed}."
    return verdict + closer * (difference.field in ("order", "path_point", *_SHOWN))


def _run(run: "Run") -> str:
    cars = f"car{'s' * (len(run.cars) > 1)} {', '.join(map(str, run.cars))}"
    return f"{run.start:9.3f} s  {_some(run.samples, 'sample'):<14}{', '.join(run.fields)}; {cars}"


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
