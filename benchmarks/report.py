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
    name: str  # of its block in the page, if it has one
    header: list
    rows: list
    words: int = 1  # how many columns come before the figures

    def markdown(self):
        rule = ["---"] * self.words + ["---:"] * (len(self.header) - self.words)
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
    """`targets` lists each part's."""

    def row(part, target):
        has_most = math.isfinite(target.most)
        bound = f"≤ {target.most:g}" if has_most else f"≥ {target.least:g}"
        missed = "" if target.is_met else " **missed**"
        return [f"`{part}`", target.what, target.figure, bound + missed]

    rows = [row(part, target) for part in targets for target in targets[part]]
    return Table("targets", ["Part", "What", "Measured", "Target"], rows, words=2)


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"Measured on {len(os.sched_getaffinity(0))} cores of "
        f"{model[1] if model else platform.machine()}, with Linux, Python "
        f"{platform.python_version()}, Numba {version('numba')} and NumPy {version('numpy')}. "
        f"The five-minute load average at the end was {os.getloadavg()[1]:.1f}."
    )


def write_into_page(tables, targets, parts):
    """Renews the rows of the parts that ran, and each table that has a block in the page."""
    page = PAGE.read_text()
    new = targets_table(targets).markdown().splitlines()
    rows = [
        row
        for part in parts
        for row in (new if part in targets else page.splitlines())
        if row.startswith(f"| `{part}` |") and row.count("|") == new[0].count("|")
    ]
    blocks = {table.name: table.markdown() for table in tables}
    blocks["targets"] = "\n".join([*new[:2], *rows, "", machine()])

    def renewed(block):
        return f"<!-- {block[1]} -->\n{blocks.get(block[1], block[2])}\n<!-- end -->"

    PAGE.write_text(re.sub(r"<!-- (\w+) -->\n(.*?)\n<!-- end -->", renewed, page, flags=re.DOTALL))
