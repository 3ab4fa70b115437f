"""Shows a batch's progress and its tallies."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from podrace.rules.clock import format_seconds
from podrace.sim.batch import Tally
from podrace.support.text import printable

GROUPS = {"driver": "Driver", "slot": "Grid slot", "track": "Track"}
HEADINGS = ("Finished", "Wins", "Mean place", "Best lap", "Mean lap", "Overtakes", "Rescues")


@contextmanager
def race_progress(races: int) -> Iterator[Callable[[], None]]:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task = bar.add_task("Racing", total=races)
        yield lambda: bar.advance(task)


def print_tallies(sums: dict[str, list[Tally]]) -> None:
    console = Console(highlight=False)
    for number, (field, tallies) in enumerate(sums.items()):
        columns = [Column(heading, justify="right", no_wrap=True) for heading in HEADINGS]
        table = Table(
            Column(GROUPS[field], overflow="fold"), *columns, box=None, padding=(0, 1, 0, 0)
        )
        if field == "driver":
            tallies = sorted(tallies, key=lambda tally: (-tally.wins, tally.mean_place))
        for tally in tallies:
            table.add_row(Text(printable(str(tally.name))), *_cells(tally))
        console.print(*([""] if number else []), table, sep="\n")


def _cells(tally: Tally) -> list[str]:
    laps = [format_seconds(lap) if lap else "" for lap in (tally.best_lap, tally.mean_lap)]
    places = [f"{tally.finishes}/{tally.starts}", str(tally.wins), f"{tally.mean_place:.2f}"]
    return [*places, *laps, str(tally.overtakes), str(tally.rescues)]
