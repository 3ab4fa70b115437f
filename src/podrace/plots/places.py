"""The picture of the cars' places through a race."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from podrace.plots.picture import FAINT, INK, MUTED, add_heading, short_name
from podrace.replay.replaying import Replay
from podrace.rules.clock import format_seconds
from podrace.support.fixed import ONE
from podrace.support.records import Floats

DIFFERENCE_COLOUR = "#e5182d"

# Told apart with any colour vision, and none of them red.
_CAR_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#7a5230",
    "#5e3c99",
    "#59636e",
)
_MOST_LAP_LABELS = 12
_MOST_RED_LINES = 4000  # more than the picture is wide
_LAP_MARK: dict[str, Any] = {
    "marker": "o",
    "markerfacecolor": "white",
    "linestyle": "",
    "markeredgewidth": 1.4,
}


def places_figure(replay: Replay) -> Figure:
    cars, seconds = len(replay.results), replay.history.clocks / ONE
    width, height = 13.0, 2.3 + 0.5 * max(cars, 2)
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((1.7 / width, 1.0 / height, 1 - 4.4 / width, 1 - 2.25 / height))
    axes.set(xlim=(seconds[0], max(seconds[-1], seconds[0] + 1)), ylim=(cars + 0.5, 0.5), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(12, steps=[1, 3, 6, 10], integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda t, _: f"{t // 60:.0f}'{t % 60:02.0f}"))
    axes.spines[["left", "right", "top"]].set_visible(False)
    _mark_laps(axes, replay, seconds)
    _mark_differences(axes, replay.order_differs_at)
    leans = _leans(replay, seconds)
    for car in range(cars):
        _draw_car(axes, replay, car, seconds, leans)
    add_heading(figure, f"{short_name(replay.track, 30)}: places", _summary(replay))
    key = [Line2D([], [], color=MUTED, label="a car ends a lap", **_LAP_MARK)]
    if "place" in replay.agreement:
        label = f"our order differs from the recorded one ({len(replay.order_differs_at):,})"
        key.append(
            Line2D(
                [],
                [],
                color=DIFFERENCE_COLOUR,
                marker="|",
                markersize=12,
                linestyle="",
                label=label,
            )
        )
    figure.legend(handles=key, loc="lower center", ncols=2)
    return figure


def _leans(replay: Replay, seconds: Floats) -> Floats:
    """A pass takes one frame. It is drawn this much wider each way, to show who passed whom."""
    changed = np.diff(replay.history["place"], axis=0) != 0
    leans = np.full(len(changed), np.ptp(seconds) / 300)
    for changes in map(np.flatnonzero, changed.T):
        gaps = np.diff(np.r_[seconds[0], seconds[changes], seconds[-1]])
        leans[changes] = np.minimum(leans[changes], np.minimum(gaps[:-1], gaps[1:]) / 2)
    return leans


def _draw_car(axes: Axes, replay: Replay, car: int, seconds: Floats, leans: Floats) -> None:
    drive = replay.history.drive
    places, laps = replay.history["place"][:, car], replay.history["lap"][:, car]
    result = next(result for result in replay.results if result.car == drive.numbers[car])
    colour = _CAR_COLOURS[result.car]
    changes = np.flatnonzero(np.diff(places))
    lean = leans[changes]
    times = np.column_stack([seconds[changes] - lean, seconds[changes] + lean])
    corners = np.column_stack([places[changes], places[changes + 1]])
    axes.plot(
        np.r_[seconds[0], times.ravel(), seconds[-1]],
        np.r_[places[0], corners.ravel(), places[-1]],
        color=colour,
        linewidth=2.0,
        path_effects=[withStroke(linewidth=3.0, foreground="white")],
    )
    ends = np.flatnonzero((np.diff(laps) > 0) & (laps[1:] > 1)) + 1
    size = 6 if laps.max() <= 30 else 3
    axes.plot(
        seconds[ends],
        places[ends],
        color=colour,
        markersize=size,
        zorder=3,
        clip_on=False,
        **_LAP_MARK,
    )
    name = short_name(result.driver, 14)
    _label(axes, 0, places[0], -8, name, color=colour, ha="right", weight="bold")
    _label(axes, 1, places[-1], 10, f"{result.place}  {name}", color=colour, weight="bold")
    total = "unfinished" if result.total is None else format_seconds(result.total)
    _label(axes, 1, places[-1], 176, total, color=INK, ha="right")


def _label(axes: Axes, side: int, place: int, offset: int, text: str, **style: Any) -> None:
    axes.annotate(
        text,
        (side, place),
        (offset, 0),
        ("axes fraction", "data"),
        "offset points",
        va="center",
        **style,
    )


def _mark_laps(axes: Axes, replay: Replay, seconds: Floats) -> None:
    """The leader's."""
    leading = np.maximum.accumulate(replay.history["lap"].max(axis=1)).clip(min=1)
    laps, firsts = np.unique(leading, return_index=True)
    edges = np.append(seconds[firsts], seconds[-1])
    every = -(-len(laps) // _MOST_LAP_LABELS)
    for lap, start, end in zip(laps.tolist(), edges, edges[1:], strict=False):
        if lap > (replay.history.drive.settings.laps or lap):
            break
        if lap % 2:
            axes.axvspan(start, end, color=FAINT, alpha=0.35, linewidth=0, zorder=0)
        if lap % every == 0:
            at = ((start + end) / 2, 1.02)
            axes.annotate(
                f"lap {lap}", at, xycoords=("data", "axes fraction"), ha="center", color=MUTED
            )


def _mark_differences(axes: Axes, times: Floats) -> None:
    start, end = axes.get_xlim()
    columns = np.floor((times - start) / (end - start) * _MOST_RED_LINES)
    drawn = times[np.unique(columns, return_index=True)[1]].clip(min=start)
    transform = axes.get_xaxis_transform()
    axes.vlines(drawn, 0, 1, DIFFERENCE_COLOUR, transform=transform, linewidth=0.9, zorder=1)


def _summary(replay: Replay) -> str:
    told = f"As the rules order the moves of a {replay.kind} of {replay.samples:,} samples."
    if (order := replay.agreement.get("order")) is None:
        return f"{told} It records no order to compare."
    return f"{told} The recorded order agrees in {order.matched:,} of {order.compared:,}."
