"""The picture of a track's race paths: the whole track, and three places close up."""

from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from podrace.plots.cases import follower_cases
from podrace.plots.layers import VALUE_COLOURS, Layers, View
from podrace.plots.picture import MUTED, add_heading, save_picture, short_name
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Floats
from podrace.track.choices import Difficulty
from podrace.track.course import Course
from podrace.track.geometry import in_units, points_of
from podrace.track.model import Track

Box = tuple[float, float, float, float]  # left, bottom, width and height, in inches

CLOSE_UPS = 3
_CLOSE_UP_UNITS = 280.0  # across
_WIDTH, _LEFT, _RIGHT, _TOP, _GAP = 13.0, 0.7, 0.3, 1.15, 0.3


def plot_paths(
    track: Track,
    output: Path,
    *,
    reverse: bool = False,
    difficulty: Difficulty = Difficulty.NORMAL,
    cases: int = 0,
    seed: int = 0,
) -> None:
    save_picture(lambda: paths_figure(track, reverse, difficulty, cases, seed), output)


def paths_figure(
    track: Track, reverse: bool, difficulty: Difficulty, cases: int, seed: int
) -> Figure:
    course, grid = track.course(reverse, difficulty), track.direction(reverse).grid
    if cases and len(course.paths.points) == 0:
        raise InputError(track.source, "has no race paths, so the follower has no cases on it")
    layers = Layers(track, course, grid, follower_cases(course, cases, seed) if cases else None)
    low, high = layers.extent.min(axis=0), layers.extent.max(axis=0)
    size = (high - low) + 0.05 * (high - low).max() + 20
    height, whole, close_ups = _layout(size[0] / size[1], bottom=1.0 if cases else 0.7)
    figure = Figure(figsize=(_WIDTH, height))
    overview = _axes(figure, whole)
    layers.draw(overview, _view((low + high) / 2, max(size / whole[2:]), whole), 1.0)
    overview.tick_params(labelsize=8)
    for letter, box, (name, centre) in zip(
        ascii_uppercase, close_ups, _sights(course, grid), strict=False
    ):
        view, axes = _view(centre, _CLOSE_UP_UNITS / box[2], box), _axes(figure, box)
        layers.draw(axes, view, 1.7)
        axes.set(xticks=[], yticks=[], title=f"{letter}  {name}")
        _frame(overview, view, letter)
    title = f"{short_name(track.name, 30)}: race paths"
    add_heading(figure, title, _summary(course, reverse, difficulty))
    _add_keys(figure, layers, has_values=len(course.paths.points) > 0)
    return figure


def _layout(shape: float, bottom: float) -> tuple[float, Box, list[Box]]:
    """The close-ups go under a wide track, and beside any other."""
    inner = _WIDTH - _LEFT - _RIGHT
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


def _view(centre: Floats, units_per_inch: float, box: Box) -> View:
    return View(centre[:2], np.array(box[2:]) * units_per_inch / 2, units_per_inch)


def _frame(overview: Axes, view: View, letter: str) -> None:
    (x, y), (width, height) = view.centre - view.half, 2 * view.half
    overview.add_patch(Rectangle((x, y), width, height, fill=False, color=MUTED, linewidth=0.6))
    corner = max(x, overview.get_xlim()[0]), min(y + height, overview.get_ylim()[1])
    overview.annotate(letter, corner, (2, -10), textcoords="offset points", weight="bold")


def _sights(course: Course, grid: Floats) -> Iterator[tuple[str, Floats]]:
    """Places worth a close look, the best first, and not too near each other."""
    paths = course.paths
    start = grid[0, 0] - grid[0, 1] * _CLOSE_UP_UNITS / 20
    candidates = [("The start", start)]
    points = in_units(paths.points)
    for fork in paths.nodes[paths.nodes["out_count"] > 1]:
        link = paths.links[paths.node_links[fork.first_out]]
        beyond = points[link.first_point + min(link.point_count - 1, 7)]
        candidates.append(("A fork", beyond))
    heading = paths.points["heading_x"] + 1j * paths.points["heading_y"]
    turning = np.abs(np.angle(heading[6:] * heading[:-6].conj()))
    turning *= paths.points["link"][6:] == paths.points["link"][:-6]
    candidates += [("A bend", points[at + 3]) for at in np.argsort(-turning)[:1000]]
    candidates += [
        ("A gate", gate) for gate in points_of(course.gates.quads, "corner_").mean(axis=1) / ONE
    ]
    shown: list[tuple[str, Floats]] = []
    for name, place in candidates:
        is_apart = all(
            np.abs(place - other)[:2].max() > 0.7 * _CLOSE_UP_UNITS for _, other in shown
        )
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


def _add_keys(figure: Figure, layers: Layers, has_values: bool) -> None:
    height = figure.get_size_inches()[1]
    rows = [handles for handles in (layers.case_key(), layers.key()) if handles]
    for row, handles in enumerate(rows):
        anchor = (0.5, (0.1 + 0.3 * row) / height)
        figure.legend(
            handles=handles,
            loc="lower center",
            bbox_to_anchor=anchor,
            ncols=len(handles),
            columnspacing=1.4,
            handletextpad=0.5,
            borderaxespad=0,
        )
    if has_values:
        axes = _axes(figure, (_WIDTH - _RIGHT - 4, height - 0.55, 4, 0.12))
        figure.colorbar(
            ScalarMappable(layers.value_range, VALUE_COLOURS), axes, orientation="horizontal"
        )
        axes.set_title("A link's value: the distance to the lap line", color=MUTED)
        axes.tick_params(labelsize=8)
        axes.invert_xaxis()
