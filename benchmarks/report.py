"""What a part yields, and how that gets into docs/performance.md."""

import math
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


class UnavailableError(Exception):
    """A part needs something that this machine lacks."""


class Target(NamedTuple):
    what: str
    figure: float
    least: float = -math.inf
    most: float = math.inf

    @property
    def is_met(self):
        return self.least <= self.figure <= self.most


class Table(NamedTuple):
    name: str  # of its block in the page
    header: list
    rows: list

    def markdown(self):
        rule = ["---", *["---:"] * (len(self.header) - 1)]
        lines = [self.header, rule, *self.rows]
        return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def cell(value):
    """Numbers get three figures, or all of their whole part."""
    if isinstance(value, str):
        return value
    if isinstance(value, int) or not 0 < abs(value) < 100:
        return f"{value:,.0f}"
    return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}"


def targets_table(targets):
    def row(target):
        has_most = math.isfinite(target.most)
        bound = f"≤ {target.most:g}" if has_most else f"≥ {target.least:g}"
        return [target.what, target.figure, bound, "met" if target.is_met else "**missed**"]

    return Table("targets", ["What", "Measured", "Target", ""], list(map(row, targets)))


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores of "
        f"{model[1] if model else platform.machine()}, with Linux, Python "
        f"{platform.python_version()}, Numba {version('numba')} and NumPy {version('numpy')}. "
        f"The five-minute load average at the end was {os.getloadavg()[1]:.1f}."
    )


def write_into_page(blocks):
    """Each block goes between `<!-- NAME -->` and the next `<!-- end -->`."""
    page = PAGE.read_text()
    for name, block in blocks.items():
        before, start, rest = page.partition(f"<!-- {name} -->")
        _, end, after = rest.partition("<!-- end -->")
        if not end:
            raise SystemExit(f"{PAGE} has no block named {name}")
        page = f"{before}{start}\n{block}\n{end}{after}"
    PAGE.write_text(page)
