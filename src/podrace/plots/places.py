"""The picture of the cars' places through a race."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from podrace.plots.picture import FAINT, INK, MUTED, RED, WIDTH, headed_figure, short_name
from podrace.replay.replaying import Replay
from podrace.rules.clock import format_seconds
from podrace.support.fixed import ONE
from podrace.support.records import Floats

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
_LAP_MARK: dict[str, Any] = {"marker": "o", "mfc": "white", "linestyle": "", "markeredgewidth": 1.4}


def places_figure(replay: Replay) -> Figure:
    cars, seconds = len(replay.results), replay.history.clocks / ONE
    height = 2.3 + 0.5 * max(cars, 2)
    figure = headed_figure(height, f"{short_name(replay.track, 30)}: places", _summary(replay))
    axes = figure.add_axes((1.7 / WIDTH, 1.0 / height, 1 - 4.4 / WIDTH, 1 - 2.25 / height))
    axes.set(xlim=(seconds[0], max(seconds[-1], seconds[0] + 1)), ylim=(cars + 0.5, 0.5), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(12, steps=[1, 3, 6, 10], integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda t, _: f"{t // 60:.0f}'{t % 60:02.0f}"))
    axes.spines[["left", "right", "top"]].set_visible(False)
    _mark_laps(axes, replay, seconds)
    _mark_differences(axes, replay.order_differs_at)
    leans = _leans(replay, seconds)
    for car in range(cars):
        _draw_car(axes, replay, car, seconds, leans)
    key = [Line2D([], [], color=MUTED, label="a car ends a lap", **_LAP_MARK)]
    if "place" in replay.agreement:
        label = f"our order differs from the recorded one ({len(replay.order_differs_at):,})"
        key.append(Line2D([], [], color=RED, marker="|", markersize=12, linestyle="", label=label))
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
    times = seconds[changes, None] + np.outer(leans[changes], (-1, 1))
    corners = places[changes[:, None] + (0, 1)]
    x = np.r_[seconds[0], times.ravel(), seconds[-1]]
    y = np.r_[places[0], corners.ravel(), places[-1]]
    outline = withStroke(linewidth=3.0, foreground="white")
    axes.plot(x, y, color=colour, linewidth=2.0, path_effects=[outline])
    ends = np.flatnonzero((np.diff(laps) > 0) & (laps[1:] > 1)) + 1
    mark: dict[str, Any] = _LAP_MARK | {"color": colour, "markersize": 6 if laps.max() <= 30 else 3}
    axes.plot(seconds[ends], places[ends], zorder=3, clip_on=False, **mark)
    name = short_name(result.driver, 14)
    _label(axes, 0, places[0], -8, name, color=colour, ha="right", weight="bold")
    _label(axes, 1, places[-1], 10, f"{result.place}  {name}", color=colour, weight="bold")
    total = "unfinished" if result.total is None else format_seconds(result.total)
    _label(axes, 1, places[-1], 176, total, color=INK, ha="right")


def _label(axes: Axes, side: int, place: int, offset: int, text: str, **style: Any) -> None:
    units = ("axes fraction", "data"), "offset points"
    axes.annotate(text, (side, place), (offset, 0), *units, va="center", **style)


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
            above = axes.get_xaxis_transform()
            axes.text((start + end) / 2, 1.02, f"lap {lap}", transform=above, ha="center", c=MUTED)


def _mark_differences(axes: Axes, times: Floats) -> None:
    start, end = axes.get_xlim()
    columns = np.floor((times - start) / (end - start) * _MOST_RED_LINES)
    drawn = times[np.unique(columns, return_index=True)[1]].clip(min=start)
    transform = axes.get_xaxis_transform()
    axes.vlines(drawn, 0, 1, RED, transform=transform, linewidth=0.9, zorder=1)


def _summary(replay: Replay) -> str:
    told = f"As the rules order the moves of a {replay.kind} of {replay.samples:,} samples."
    if (order := replay.agreement.get("order")) is None:
        return f"{told} It records no order to compare."
    return f"{told} The recorded order agrees in {order.matched:,} of {order.compared:,}."
