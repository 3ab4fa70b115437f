"""The picture of a layout that cannot be built, with its faults numbered."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from podrace.plots.picture import MUTED, add_heading, short_name
from podrace.support.errors import printable
from podrace.workshop.builder import RefusedLayout

_RED = "#e5182d"
_WIDTH, _MAP_HEIGHT, _LINE_HEIGHT = 13.0, 7.0, 0.19  # inches


def refusal_figure(refusal: RefusedLayout) -> Figure:
    lines = _key(refusal.details or [refusal.cause])
    below = 0.8 + _LINE_HEIGHT * len(lines)
    height = 1 + _MAP_HEIGHT + below
    figure = Figure(figsize=(_WIDTH, height))
    axes = figure.add_axes((0.7 / _WIDTH, below / height, 1 - 1 / _WIDTH, _MAP_HEIGHT / height))
    axes.add_collection(LineCollection(refusal.outlines, color=MUTED, linewidth=0.8))
    for number, spots in enumerate(refusal.spots, 1):
        axes.scatter(
            spots[:, 0],
            spots[:, 1],
            s=380,
            facecolors="none",
            edgecolors=_RED,
            linewidths=1.6,
            zorder=3,
        )
        for spot in spots:
            offset = (12, 10 - 13 * (number % 3))  # so that faults in one place can all be read
            axes.annotate(
                str(number), spot, offset, textcoords="offset points", color=_RED, weight="bold"
            )
    axes.set_aspect("equal", adjustable="datalim")
    axes.autoscale()
    name = short_name(Path(refusal.source).name, 40)
    add_heading(figure, f"{name}: refused", "The roads as far as they could be laid out.")
    figure.text(0.7 / _WIDTH, (below - 0.5) / height, "\n".join(lines), va="top")
    return figure


def _key(faults: Sequence[str]) -> list[str]:
    numbered = (f"{number}. {printable(fault)}" for number, fault in enumerate(faults, 1))
    return [
        line for text in numbered for line in textwrap.wrap(text, 150, subsequent_indent="    ")
    ]
