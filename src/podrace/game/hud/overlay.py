"""What the rules see, drawn into the scene: race paths, gates, and each car's tracker."""

from functools import cached_property
from typing import Any

import moderngl
import numpy as np
from numpy.typing import ArrayLike, NDArray

from podrace.game.hud.canvas import AMBER, BLUE, GLASS, GREY, WHITE, Canvas
from podrace.game.hud.readings import PANEL_WIDTH
from podrace.game.hud.track_map import link_lines, timing_numbers
from podrace.game.scene.gpu import Chunks, Patches, blend, compact_groups, quad_indices
from podrace.game.scene.scene import Scene
from podrace.game.scene.triangles import TINTED
from podrace.rules.state import CarState, Standings
from podrace.support.fixed import ONE
from podrace.support.records import Floats
from podrace.track.choices import MOST_CARS
from podrace.track.course import NONE, Course, Gates, Paths
from podrace.track.geometry import UP, in_units, points_of, unit

# Paths run through these as their value falls, and start again every so many units.
_VALUE_COLOURS = np.array([[0.2, 1, 0.5, 0.85], [0.2, 0.7, 1, 0.85], [1, 0.4, 0.9, 0.85]])
_VALUE_CYCLE = 600
_DIAMOND = np.array([[1, 0, 0], [0, 1, 0], [0, -1, 0], [-1, 0, 0]])

_GATES = {"Lap line": WHITE, "Checkpoint": AMBER, "Other gate": BLUE}
_LEGEND_ROW = 14.0


class Overlay:
    """It is released with its scene, and makes nothing until it is first drawn."""

    def __init__(self, scene: Scene, course: Course) -> None:
        self._scene, self._course = scene, course
        self._points = in_units(course.paths.points)

    def draw(self, standings: Standings) -> None:
        """Straight after the scene has drawn a viewport."""
        gpu, (still, trackers) = self._scene.gpu, self._parts
        trackers.replace([self._trackers(standings).tobytes()])
        blend(gpu.context, moderngl.DEPTH_TEST)
        gpu.context.fbo.depth_mask = False
        still.draw(still.in_view(self._scene.view))
        trackers.draw()
        gpu.context.fbo.depth_mask = True

    @cached_property
    def _parts(self) -> tuple[Chunks, Patches]:
        gpu, course, program = self._scene.gpu, self._course, self._scene.gpu.program("overlay")
        quads = np.concatenate([_paths(course.paths), _gates(course.gates)])
        groups = compact_groups(quads[:, quad_indices(1)].reshape(-1, 3))
        return Chunks(gpu, program, groups), Patches(gpu, program, TINTED, 3 * MOST_CARS)

    def _trackers(self, standings: Standings) -> NDArray[Any]:
        """A post on each tracker's point, tied to its car."""
        cars = np.flatnonzero(standings.cars["path_point"] != NONE)
        points = self._points[standings.cars["path_point"][cars]]
        colours, tops = np.array(self._scene.cars.colours)[cars], points + 1.8 * UP
        camera = self._scene.view.camera
        ties = self._scene.bodies["position"][cars] + UP
        return np.concatenate(
            [
                _ribbons(points, tops, 0.045, colours, points - camera.eye),
                _ribbons(ties, tops, 0.025, colours, tops - camera.eye),
                _quads(tops[:, None] + 0.22 * _DIAMOND[:, [2, 0, 1]] @ camera.axes, colours),
            ]
        )


def _paths(paths: Paths) -> NDArray[Any]:
    lines = [*link_lines(paths), np.zeros(0, np.int64)]
    starts = np.concatenate([line[:-1] for line in lines])
    ends = np.concatenate([line[1:] for line in lines])
    points = in_units(paths.points)
    phases = -paths.points["value"] / ONE / _VALUE_CYCLE
    stops = np.arange(len(_VALUE_COLOURS)) / len(_VALUE_COLOURS)
    colours = np.column_stack([np.interp(phases, stops, c, period=1) for c in _VALUE_COLOURS.T])
    ribbons = _ribbons(points[starts], points[ends], 0.13, colours[starts], UP)
    return np.concatenate([ribbons, _quads(points[:, None] + 0.55 * _DIAMOND, colours)])


def _gates(gates: Gates) -> NDArray[Any]:
    corners = in_units(gates.quads, "corner_")
    colours = np.tile(_GATES["Other gate"], (len(corners), 1))
    opacities = np.full(len(corners), 0.08)
    for gate, number in timing_numbers(gates).items():
        colours[gate], opacities[gate] = _GATES["Checkpoint" if number else "Lap line"], 0.25
    normals = points_of(gates.quads, "normal_")
    frames = [_ribbons(corners[:, n - 1], corners[:, n], 0.15, colours, normals) for n in range(4)]
    panes = _quads(corners[:, [0, 1, 3, 2]], np.column_stack([colours[:, :3], opacities]))
    return np.concatenate([panes, *frames])


def _ribbons(
    starts: Floats, ends: Floats, half_width: float, colours: Floats, facing: ArrayLike
) -> NDArray[Any]:
    across = unit(np.cross(ends - starts, np.asarray(facing, np.float64))) * half_width
    corners = [starts - across, starts + across, ends - across, ends + across]
    return _quads(np.stack(corners, axis=1), colours)


def _quads(corners: Floats, colours: Floats) -> NDArray[Any]:
    quads = np.zeros((len(corners), 4), TINTED)
    quads["position"], quads["tint"] = corners, colours[:, None] * 255
    return quads


def draw_legend(canvas: Canvas, right: float, bottom: float, car: CarState) -> None:
    figures = [("Link", car.link), ("Point", car.path_point), ("Value", car.value // ONE)]
    left, top = right - PANEL_WIDTH, bottom - 3 * _LEGEND_ROW - 10
    canvas.panel(left, top, PANEL_WIDTH, bottom - top, GLASS, radius=5)
    for row, (name, colour) in enumerate(_GATES.items()):
        y = top + 12 + row * _LEGEND_ROW
        canvas.panel(left + 8, y - 4, 8, 8, colour, outline=1.5)
        canvas.text(name, left + 20, y, 10, WHITE)
        if car.path_point != NONE:
            canvas.text(figures[row][0], left + 86, y, 10, GREY)
            canvas.text(str(figures[row][1]), right - 7, y, 10, WHITE, "right")
