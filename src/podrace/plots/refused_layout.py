"""The picture of a layout that cannot be built, with its faults numbered."""

import textwrap
from pathlib import Path
from typing import Any

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from podrace.plots.picture import MUTED, RED, WIDTH, headed_figure, short_name
from podrace.support.errors import printable
from podrace.workshop.builder import RefusedLayout

_MAP_HEIGHT, _LINE_HEIGHT = 7.0, 0.19  # inches
_wrap = textwrap.TextWrapper(150, subsequent_indent="    ").wrap
_RING: dict[str, Any] = {"s": 380, "facecolors": "none", "edgecolors": RED, "linewidths": 1.6}


def refusal_figure(refusal: RefusedLayout) -> Figure:
    faults = enumerate(refusal.details or [refusal.cause], 1)
    lines = [line for number, fault in faults for line in _wrap(f"{number}. {printable(fault)}")]
    below = 0.8 + _LINE_HEIGHT * len(lines)
    height = 1 + _MAP_HEIGHT + below
    title = f"{short_name(Path(refusal.source).name, 40)}: refused"
    figure = headed_figure(height, title, "The roads as far as they could be laid out.")
    axes = figure.add_axes((0.7 / WIDTH, below / height, 1 - 1 / WIDTH, _MAP_HEIGHT / height))
    axes.add_collection(LineCollection(refusal.outlines, color=MUTED, linewidth=0.8))
    for number, spots in enumerate(refusal.spots, 1):
        axes.scatter(spots[:, 0], spots[:, 1], zorder=3, **_RING)
        for spot in spots:
            offset = (12, 10 - 13 * (number % 3))  # so that faults in one place can all be read
            axes.annotate(
                str(number), spot, offset, textcoords="offset points", color=RED, weight="bold"
            )
    axes.set_aspect("equal", adjustable="datalim")
    axes.autoscale()
    figure.text(0.7 / WIDTH, (below - 0.5) / height, "\n".join(lines), va="top")
    return figure
