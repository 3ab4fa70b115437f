"""The picture of a track's race paths: the whole track, and three places close up."""

from collections.abc import Iterator
from functools import partial
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from podrace.plots.follower_cases import PlottedCases, follower_cases
from podrace.plots.picture import INK, MUTED, WIDTH, headed_figure, short_name
from podrace.rules.tracker import is_allowed
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Floats
from podrace.track.choices import Difficulty
from podrace.track.course import (
    CHECKPOINT,
    LANE_TYPE_MASK,
    LAP_LINE,
    NEW_SECTION,
    PIT_LANE,
    Course,
    gate_numbers,
)
from podrace.track.geometry import in_units
from podrace.track.model import Track

VALUE_COLOURS = colormaps["viridis"]

_ROAD, _PIT = "#e6e8eb", "#f7c6dc"
_STYLES: dict[str, dict[str, Any]] = {
    "wall": {"color": "#7d868f", "linewidth": 0.4},
    "lane": {"color": "#a9b4c0", "linewidth": 0.3},
    "pit lane": {"color": "#ffa94d", "linewidth": 3.2, "solid_capstyle": "butt"},
    "section gate": {"color": MUTED, "linewidth": 0.8},
    "checkpoint": {"color": "#1666c5", "linewidth": 2.0},
    "lap line": {"color": INK, "linewidth": 2.4},
}
_GATES = {"section gate": NEW_SECTION, "checkpoint": CHECKPOINT, "lap line": LAP_LINE}
_OUTCOME_COLOURS = ("#9aa3ad", "#2a9d6f", "#f0a202", "#d62839", "#8338ec")
_MATCHED = "#8fb8a8"
_SET_COLOURS = ("#d62839", "#8338ec", "#f77f00", "#e500a4", "#0077b6", "#7f4f24", INK, "#808000")
_NODE: dict[str, Any] = {"marker": "o", "color": "white", "markeredgecolor": INK, "linestyle": ""}
_SHORTEST_GATE = 0.17  # inches, so that it shows from under its node
_SLOT = np.array([[2.6, 0], [-2.2, 1.5], [-2.2, -1.5]])  # forward and left of a grid slot

Box = tuple[float, float, float, float]  # left, bottom, width and height, in inches

CLOSE_UPS = 3
_CLOSE_UP_UNITS = 280.0  # across
_LEFT, _RIGHT, _TOP, _GAP = 0.7, 0.3, 1.15, 0.3


class Crop:
    def __init__(self, centre: Floats, units_per_inch: float, box: Box) -> None:
        half = np.array(box[2:]) * units_per_inch / 2
        self.low, self.high = centre[:2] - half, centre[:2] + half
        self.units_per_inch = units_per_inch

    def touches(self, shapes: Floats) -> Bools:
        """For [shape, corner, axis]."""
        flat = shapes[..., :2]
        inside = (flat.max(axis=1) >= self.low) & (flat.min(axis=1) <= self.high)
        return np.asarray(inside.all(axis=1))


class CourseDrawing:
    def __init__(self, track: Track, course: Course, grid: Floats, cases: PlottedCases | None):
        self._cases, paths = cases, course.paths
        self._colours = (_MATCHED, *_SET_COLOURS) if cases and cases.whose else _OUTCOME_COLOURS
        road = track.surfaces.road.corners
        self._road = road[np.argsort(road[..., 2].mean(axis=1))]
        self._pits = np.array([pit.corners for pit in track.pits]).reshape(-1, 4, 3)
        self._slots = grid[:, :1] + _SLOT @ grid[:, 1:]
        self._nodes = in_units(paths.nodes)
        self.lines = {"wall": _spans(track.surfaces.walls.corners), **_lanes(course)}
        self.lines |= _gates(course)
        steps = np.flatnonzero(np.diff(paths.points["link"]) == 0)
        links = in_units(paths.points)[np.column_stack([steps, steps + 1])]
        upwards = np.argsort(links[:, 0, 2], kind="stable")
        self._links, self._values = links[upwards], paths.points["value"][steps][upwards] / ONE
        self.value_range = Normalize(0, max(paths.lap_length / ONE, 1))
        self.extent = np.vstack([road.reshape(-1, 3), grid[:, 0], links[:, 0]])[:, :2]

    def draw(self, axes: Axes, view: Crop, boldness: float) -> None:
        def seen(shapes: Floats) -> Any:
            return shapes[view.touches(shapes)][..., :2]

        add = partial(axes.add_collection, autolim=False)
        for shapes, colour in ((self._road, _ROAD), (self._pits, _PIT)):
            add(PolyCollection(seen(shapes), color=colour, linewidth=0.4, rasterized=True))
        for name, lines in self.lines.items():
            style = {**_STYLES[name], "linewidth": _STYLES[name]["linewidth"] * boldness}
            if is_gate := name in _GATES:
                lines = _lengthened(lines, _SHORTEST_GATE * view.units_per_inch)
            # One broken line is far quicker to draw than thousands.
            x, y = np.pad(seen(lines), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).T
            axes.plot(x.T.ravel(), y.T.ravel(), zorder=4 if is_gate else 2, **style)
        links = LineCollection(seen(self._links), lw=1.7 * boldness, capstyle="round", zorder=3)
        links.set_color(VALUE_COLOURS(self.value_range(self._values[view.touches(self._links)])))
        add(links)
        add(PolyCollection(seen(self._slots), color=INK, linewidth=0, zorder=6))
        axes.plot(*self._nodes.T[:2], markersize=2.8 * boldness, zorder=7, **_NODE)
        if (cases := self._cases) is not None:
            shown, size = view.touches(cases.positions[:, None]), 2.2 * boldness**2.5
            is_marked = (cases.outcomes > 0) & bool(cases.whose)
            colours = np.array(self._colours)[cases.outcomes]
            for chosen, style in (
                (~is_marked, {"s": size, "linewidths": 0, "zorder": 5}),
                (is_marked, {"s": 16 * boldness, "marker": "x", "linewidths": 0.9, "zorder": 8}),
            ):
                x, y, _ = cases.positions[shown & chosen].T
                axes.scatter(x, y, c=colours[shown & chosen], rasterized=True, **style)
        axes.set(xlim=(view.low[0], view.high[0]), ylim=(view.low[1], view.high[1]))

    def key(self) -> list[Artist]:
        handles: list[Artist] = [Patch(color=_ROAD, label="road")]
        handles += [Patch(color=_PIT, label="pit")] * bool(len(self._pits))
        for name, lines in self.lines.items():
            style = {**_STYLES[name], "linewidth": max(_STYLES[name]["linewidth"], 1)}
            handles += [Line2D([], [], label=name, **style)] * bool(len(lines))
        if len(self._nodes):
            handles.append(Line2D([], [], color=VALUE_COLOURS(0.5), linewidth=3, label="link"))
            handles.append(Line2D([], [], label="node", **_NODE))
        return [*handles, Line2D([], [], color=INK, marker=">", linestyle="", label="grid slot")]

    def case_key(self) -> list[Artist]:
        if (cases := self._cases) is None:
            return []
        counts = np.bincount(cases.outcomes, minlength=len(cases.kinds))
        labels = [f"{kind} ({count:,})" for kind, count in zip(cases.kinds, counts, strict=True)]
        return [
            Line2D([], [], c=colour, marker="x" if n and cases.whose else "o", ls="", label=label)
            for n, (label, colour) in enumerate(zip(labels, self._colours, strict=False))
        ]


def _lanes(course: Course) -> dict[str, Floats]:
    points = in_units(course.lanes.lane_points)
    found = {"lane": [np.zeros((0, 2, 3))], "pit lane": [np.zeros((0, 2, 3))]}
    for lane in course.lanes.lanes:
        is_pit = lane.constraint & LANE_TYPE_MASK == PIT_LANE
        if is_pit or is_allowed(lane):
            own = points[lane.first_point : lane.first_point + lane.point_count]
            found["pit lane" if is_pit else "lane"].append(np.stack([own[:-1], own[1:]], axis=1))
    return {name: np.concatenate(parts) for name, parts in found.items()}


def _gates(course: Course) -> dict[str, Floats]:
    spans = _spans(in_units(course.gates.quads, "corner_"))
    return {name: spans[list(gate_numbers(course.gates, kind))] for name, kind in _GATES.items()}


def _spans(faces: Floats) -> Floats:
    """Each upright face as a line between the two corners that lie furthest apart from above."""
    corners = faces.shape[1]
    gaps = np.linalg.norm(faces[:, :, None, :2] - faces[:, None, :, :2], axis=-1)
    ends = np.column_stack(np.divmod(gaps.reshape(-1, corners**2).argmax(axis=1), corners))
    return np.take_along_axis(faces, ends[..., None], axis=1)


def _lengthened(lines: Floats, shortest: float) -> Floats:
    middles = lines.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(np.diff(lines[..., :2], axis=1), axis=-1, keepdims=True)
    return np.asarray(middles + (lines - middles) * np.maximum(shortest / (sizes + 1e-9), 1))


def paths_figure(
    track: Track, reverse: bool, difficulty: Difficulty, cases: int | PlottedCases, seed: int
) -> Figure:
    course, grid = track.course(reverse, difficulty), track.direction(reverse).grid
    shown = cases if isinstance(cases, PlottedCases) else None
    if isinstance(cases, int) and cases:
        if len(course.paths.points) == 0:
            raise InputError(track.source, "has no race paths, so the follower has no cases on it")
        shown = follower_cases(course, cases, seed)
    layers = CourseDrawing(track, course, grid, shown)
    low, high = layers.extent.min(axis=0), layers.extent.max(axis=0)
    size = (high - low) + 0.05 * (high - low).max() + 20
    height, whole, close_ups = _layout(size[0] / size[1], bottom=1.0 if cases else 0.7)
    title = f"{short_name(track.name, 30)}: race paths"
    figure = headed_figure(height, title, _summary(course, reverse, difficulty))
    overview = _axes(figure, whole)
    layers.draw(overview, Crop((low + high) / 2, max(size / whole[2:]), whole), 1.0)
    overview.tick_params(labelsize=8)
    sights = _sights(course, grid, _mismatches(shown, low, high))
    for letter, box, (name, centre) in zip(ascii_uppercase, close_ups, sights, strict=False):
        view, axes = Crop(centre, _CLOSE_UP_UNITS / box[2], box), _axes(figure, box)
        layers.draw(axes, view, 1.7)
        axes.set(xticks=[], yticks=[], title=f"{letter}  {name}")
        _frame(overview, view, letter)
    if shown and shown.whose:
        credit = f"Answers: {short_name(shown.whose, 130)}"
        figure.text(0.6 / WIDTH, 1 - 0.9 / height, credit, color=MUTED)
    _add_keys(figure, layers, has_values=len(course.paths.points) > 0)
    return figure


def _layout(shape: float, bottom: float) -> tuple[float, Box, list[Box]]:
    """The close-ups go under a wide track, and beside any other."""
    inner = WIDTH - _LEFT - _RIGHT
    if shape > 1.6:
        width, tall = (inner - (CLOSE_UPS - 1) * _GAP) / CLOSE_UPS, 2.9
        boxes = [(_LEFT + n * (width + _GAP), bottom, width, tall) for n in range(CLOSE_UPS)]
        whole = (_LEFT, bottom + tall + 0.65, inner, max(inner / shape, 1.5))
    else:
        width, tall, step = 4.0, 2.6, 2.6 + 0.4
        boxes = [(_LEFT + inner - width, bottom + n * step, width, tall) for n in range(CLOSE_UPS)]
        boxes.reverse()
        whole = (_LEFT, bottom + 0.15, inner - width - _GAP, (CLOSE_UPS - 1) * step + tall - 0.15)
    return whole[1] + whole[3] + _TOP, whole, boxes


def _axes(figure: Figure, box: Box) -> Axes:
    left, bottom, width, height = np.divide(box, np.tile(figure.get_size_inches(), 2))
    return figure.add_axes((left, bottom, width, height))


def _frame(overview: Axes, view: Crop, letter: str) -> None:
    (x, y), (width, height) = view.low, view.high - view.low
    overview.add_patch(Rectangle((x, y), width, height, fill=False, color=MUTED, linewidth=0.6))
    corner = max(x, overview.get_xlim()[0]), min(y + height, overview.get_ylim()[1])
    overview.annotate(letter, corner, (2, -10), textcoords="offset points", weight="bold")


def _mismatches(cases: PlottedCases | None, low: Floats, high: Floats) -> Floats:
    """The first of those that lie on the map."""
    if cases is None or not cases.whose:
        return np.zeros((0, 3))
    is_on_map = ((cases.positions[:, :2] >= low) & (cases.positions[:, :2] <= high)).all(axis=1)
    return cases.positions[is_on_map & (cases.outcomes > 0)][:1000]


def _sights(course: Course, grid: Floats, mismatches: Floats) -> Iterator[tuple[str, Floats]]:
    """Places worth a close look, the best first, and not too near each other."""
    paths = course.paths
    start = grid[0, 0] - grid[0, 1] * _CLOSE_UP_UNITS / 20
    candidates = [*(("Mismatches", place) for place in mismatches), ("The start", start)]
    points = in_units(paths.points)
    for fork in paths.nodes[paths.nodes["out_count"] > 1]:
        link = paths.links[paths.node_links[fork.first_out]]
        beyond = points[link.first_point + min(link.point_count - 1, 7)]
        candidates.append(("A fork", beyond))
    heading = paths.points["heading_x"] + 1j * paths.points["heading_y"]
    turning = np.abs(np.angle(heading[6:] * heading[:-6].conj()))
    turning *= paths.points["link"][6:] == paths.points["link"][:-6]
    candidates += [("A bend", points[at + 3]) for at in np.argsort(-turning)[:1000]]
    gates = in_units(course.gates.quads, "corner_").mean(axis=1)
    shown: list[tuple[str, Floats]] = []
    for name, place in [*candidates, *(("A gate", gate) for gate in gates)]:
        gaps = (np.abs(place - other)[:2].max() for _, other in shown)
        is_apart = all(gap > 0.7 * _CLOSE_UP_UNITS for gap in gaps)
        if is_apart and (name != "A fork" or name not in dict(shown)):
            shown.append((name, place))
            yield name, place


def _summary(course: Course, reverse: bool, difficulty: Difficulty) -> str:
    heading = f"{'Reverse' if reverse else 'Forward'}, {difficulty}."
    if len(course.paths.points) == 0:
        return f"{heading} It has gates, but no race paths."
    return (
        f"{heading} A lap of {course.paths.lap_length // ONE:,} units, in"
        f" {len(course.lanes.sections)} sections and {len(course.paths.links)} links."
    )


def _add_keys(figure: Figure, layers: CourseDrawing, has_values: bool) -> None:
    height = figure.get_size_inches()[1]
    rows = [handles for handles in (layers.case_key(), layers.key()) if handles]
    for row, handles in enumerate(rows):
        anchor = (0.5, (0.1 + 0.3 * row) / height)
        figure.legend(
            handles=handles,
            loc="lower center",
            bbox_to_anchor=anchor,
            ncols=len(handles),
            fontsize=min(10, 1600 / sum(len(str(each.get_label())) + 7 for each in handles)),
            columnspacing=1.4,
            handletextpad=0.5,
            borderaxespad=0,
        )
    if has_values:
        axes = _axes(figure, (WIDTH - _RIGHT - 4, height - 0.55, 4, 0.12))
        scale = ScalarMappable(layers.value_range, VALUE_COLOURS)
        figure.colorbar(scale, axes, orientation="horizontal")
        axes.set_title("A link's value: the distance to the lap line", color=MUTED)
        axes.tick_params(labelsize=8)
        axes.invert_xaxis()
