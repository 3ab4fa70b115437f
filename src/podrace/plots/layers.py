"""Draws a course from above, within one view."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from podrace.plots.cases import Cases, Outcome
from podrace.plots.picture import INK, MUTED
from podrace.rules.tracker import is_allowed
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Floats
from podrace.track.course import (
    CHECKPOINT,
    LANE_TYPE_MASK,
    LAP_LINE,
    NEW_SECTION,
    PIT_LANE,
    Course,
    gate_numbers,
)
from podrace.track.geometry import in_units, points_of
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
_GATE_KINDS = {LAP_LINE: "lap line", CHECKPOINT: "checkpoint", NEW_SECTION: "section gate"}
_OUTCOME_COLOURS = ("#9aa3ad", "#2a9d6f", "#f0a202", "#d62839", "#8338ec")
_NODE: dict[str, Any] = {"marker": "o", "color": "white", "markeredgecolor": INK, "linestyle": ""}
_SHORTEST_GATE = 0.17  # inches, so that it shows from under its node
_SLOT = np.array([[2.6, 0], [-2.2, 1.5], [-2.2, -1.5]])  # forward and left of a grid slot


class View(NamedTuple):
    centre: Floats
    half: Floats  # of the width and the height
    units_per_inch: float

    def touches(self, shapes: Floats) -> Bools:
        """For [shape, corner, axis]."""
        flat = shapes[..., :2] - self.centre
        inside = (flat.max(axis=1) >= -self.half) & (flat.min(axis=1) <= self.half)
        return np.asarray(inside.all(axis=1))


class Layers:
    def __init__(self, track: Track, course: Course, grid: Floats, cases: Cases | None) -> None:
        self._cases, paths = cases, course.paths
        road = track.surfaces.road.corners
        self._road = road[np.argsort(road[..., 2].mean(axis=1))]
        self._pits = np.array([pit.corners for pit in track.pits]).reshape(-1, 4, 3)
        self._slots = grid[:, :1] + _SLOT @ grid[:, 1:]
        self._nodes = in_units(paths.nodes)
        self.lines = {
            "wall": _spans(track.surfaces.walls.corners),
            **_lanes(course),
            **_gates(course),
        }
        steps = np.flatnonzero(np.diff(paths.points["link"]) == 0)
        links = points_of(paths.points)[np.column_stack([steps, steps + 1])] / ONE
        upwards = np.argsort(links[:, 0, 2], kind="stable")
        self._links, self._values = links[upwards], paths.points["value"][steps][upwards] / ONE
        self.value_range = Normalize(0, max(paths.lap_length / ONE, 1))
        self.extent = np.vstack([road.reshape(-1, 3), grid[:, 0], links[:, 0]])[:, :2]

    def draw(self, axes: Axes, view: View, boldness: float) -> None:
        def seen(shapes: Floats) -> Any:
            return shapes[view.touches(shapes)][..., :2]

        for shapes, colour in ((self._road, _ROAD), (self._pits, _PIT)):
            faces = PolyCollection(seen(shapes), color=colour, linewidth=0.4, rasterized=True)
            axes.add_collection(faces, autolim=False)
        for name, lines in self.lines.items():
            style = {**_STYLES[name], "linewidth": _STYLES[name]["linewidth"] * boldness}
            if name in _GATE_KINDS.values():
                lines = _lengthened(lines, _SHORTEST_GATE * view.units_per_inch)
            # One broken line is far quicker to draw than thousands.
            x, y = np.pad(seen(lines), ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).T
            axes.plot(
                x.T.ravel(), y.T.ravel(), zorder=4 if name in _GATE_KINDS.values() else 2, **style
            )
        links = LineCollection(
            seen(self._links), linewidth=1.7 * boldness, capstyle="round", zorder=3
        )
        links.set_color(VALUE_COLOURS(self.value_range(self._values[view.touches(self._links)])))
        axes.add_collection(links, autolim=False)
        axes.add_collection(
            PolyCollection(seen(self._slots), color=INK, linewidth=0, zorder=6), autolim=False
        )
        axes.plot(*self._nodes.T[:2], markersize=2.8 * boldness, zorder=7, **_NODE)
        if self._cases is not None:
            shown = view.touches(self._cases.positions[:, None])
            x, y, _ = self._cases.positions[shown].T
            colours = np.array(_OUTCOME_COLOURS)[self._cases.outcomes[shown]]
            axes.scatter(
                x, y, 2.2 * boldness**2.5, colours, linewidths=0, zorder=5, rasterized=True
            )
        low, high = view.centre - view.half, view.centre + view.half
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))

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
        if self._cases is None:
            return []
        counts = np.bincount(self._cases.outcomes, minlength=len(Outcome))
        return [
            Line2D(
                [], [], color=colour, marker="o", linestyle="", label=f"{kind.value} ({count:,})"
            )
            for kind, colour, count in zip(Outcome, _OUTCOME_COLOURS, counts, strict=True)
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
    return {
        name: spans[list(gate_numbers(course.gates, action))]
        for action, name in reversed(_GATE_KINDS.items())
    }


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
