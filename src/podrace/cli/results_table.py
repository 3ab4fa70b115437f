"""Prints a race's results as the game would."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from podrace.rules.clock import format_seconds
from podrace.rules.record import CarResult
from podrace.support.text import printable


def print_results(results: Sequence[CarResult]) -> None:
    columns = {
        "Total": [_time(r.total) if r.finished else "unfinished" for r in results],
        "Gap": [_gap(r, results[0]) for r in results],
        "Best lap": [_time(r.best_lap) for r in results],
    }
    if any(r.wrong_way for r in results):
        columns["Wrong way"] = [_time(r.wrong_way or None) for r in results]
    if any(r.rescues for r in results):
        columns["Rescues"] = [str(r.rescues or "") for r in results]
    headings = [Column(heading, justify="right") for heading in columns]
    table = Table(Column("Place", justify="right"), "Driver", *headings, box=None, pad_edge=False)
    for result, *cells in zip(results, *columns.values(), strict=True):
        table.add_row(str(result.place), Text(printable(result.driver)), *cells)
    Console(highlight=False).print(table)


def _time(seconds: float | None) -> str:
    return "" if seconds is None else format_seconds(seconds)


def _gap(result: CarResult, winner: CarResult) -> str:
    if result is winner or result.total is None or winner.total is None:
        return ""
    return f"+{format_seconds(result.total - winner.total)}"
