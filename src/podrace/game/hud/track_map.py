"""The whole track from above, with every car on it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from podrace.game.hud.canvas import AMBER, BLACK, GREEN, RED, WHITE, Canvas, Colour, Point
from podrace.game.hud.readings import Moment, missed_gate
from podrace.sim.vectors import clamp
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints
from podrace.track.course import (
    CHECKPOINT,
    LAP_LINE,
    SHORT_CUT_LANE,
    Course,
    Gates,
    Paths,
    gate_numbers,
)
from podrace.track.geometry import in_units
from podrace.track.model import Track

LARGEST = (200.0, 130.0)
# A long thin track is stretched across, so that its two carriageways come apart.
_MOST_STRETCH, _THINNEST = 3.0, 0.55
_MARGIN = 7.0
_PIXELS_A_UNIT = 6
_ROAD, _EDGE = (238, 240, 245, 255), (6, 7, 12, 170)


def link_lines(paths: Paths) -> list[Ints]:
    """Each link's points, followed by the first point of a link that leaves its end."""
    lines = []
    for link in paths.links:
        node = paths.nodes[link.end_node]
        onward = paths.node_links[node.first_out : node.first_out + min(node.out_count, 1)]
        own = np.arange(link.first_point, link.first_point + link.point_count)
        lines.append(np.concatenate([own, paths.links["first_point"][onward]]))
    return [line for line in lines if len(line) > 1]


def timing_numbers(gates: Gates) -> dict[int, int]:
    """For each timing gate: 0 if it is the lap line, and otherwise its checkpoint."""
    checkpoints = gate_numbers(gates, CHECKPOINT).items()
    numbered = {gate: number or len(gates.quads) + gate for gate, number in checkpoints}
    return numbered | dict.fromkeys(gate_numbers(gates, LAP_LINE), 0)


def draw_marker(canvas: Canvas, x: float, y: float, colour: Colour) -> None:
    canvas.disc(x, y, 4.8, BLACK)
    canvas.disc(x, y, 3.6, colour)


class TrackMap:
    """`size` is in canvas units."""

    def __init__(
        self, canvas: Canvas, track: Track, course: Course, colours: Sequence[Colour] = ()
    ) -> None:
        self._canvas, self._colours = canvas, colours
        lines = _road_lines(track, course)
        self._fit(np.concatenate([np.zeros((0, 2)), *lines]))
        self._image = canvas.load_image(self._picture(lines, 3 if len(course.paths.points) else 1))
        middles = in_units(course.gates.quads, "corner_").mean(axis=1).tolist()
        self._gates = {n: self.place(middles[g]) for g, n in timing_numbers(course.gates).items()}
        self._pits = [self.place(pit.corners.mean(axis=0).tolist()) for pit in track.pits[:4]]

    def place(self, point: Sequence[float]) -> Point:
        """Where a point of the track lies on the map, kept within its edges."""
        (x, y), (left, top), (width, height) = self._turned(point), self._shift, self.size
        return clamp(x + left, 0, width), clamp(y + top, 0, height)

    def draw(self, x: float, y: float, moment: Moment | None = None, own: int = 0) -> None:
        canvas = self._canvas
        canvas.image(self._image, x, y, *self.size)
        missed = missed_gate(moment.state(own), moment.per_lap - 1) if moment else None
        canvas.recall(self._draw_fixtures, x, y, missed)
        if moment:
            self._draw_cars(x, y, moment, own)

    def release(self) -> None:
        self._image.release()

    def _draw_fixtures(self, canvas: Canvas, left: float, top: float, missed: int | None) -> None:
        for across, down in self._pits:
            canvas.panel(left + across - 4.5, top + down - 4.5, 9, 9, GREEN, radius=2)
            canvas.text("P", left + across, top + down, 9, BLACK, "centre")
        for number, (across, down) in self._gates.items():
            x, y = left + across, top + down
            if number == missed:
                canvas.disc(x, y, 8 if number else 11, RED, outline=2.5)
            if number == 0:
                canvas.panel(x - 5, y - 5, 10, 10, BLACK, radius=1.5)
                canvas.panel(x - 4, y - 4, 4, 4, WHITE)
                canvas.panel(x, y, 4, 4, WHITE)
            elif number != missed:
                canvas.disc(x, y, 2.8, WHITE)
                canvas.disc(x, y, 1.4, BLACK)

    def _draw_cars(self, left: float, top: float, moment: Moment, own: int) -> None:
        canvas, positions = self._canvas, moment.bodies["position"].tolist()
        for car in [*range(len(moment.order), len(positions)), *moment.still_in[::-1]]:
            if car != own:
                x, y = self.place(positions[car])
                draw_marker(canvas, left + x, top + y, self._colours[car])
        x, y = self.place(positions[own])
        across, down = self._turned(moment.bodies["forward"][own].tolist())
        x, y, angle = left + x, top + y, math.atan2(down, across)
        canvas.arrow(x + math.cos(angle) * 2.4, y + math.sin(angle) * 2.4, 15, angle, BLACK)
        canvas.arrow(x + math.cos(angle) * 1.4, y + math.sin(angle) * 1.4, 9.5, angle, AMBER)

    def _turned(self, vector: Sequence[float]) -> Point:
        (xx, xy), (yx, yy) = self._turn
        return vector[0] * xx + vector[1] * yx, vector[0] * xy + vector[1] * yy

    def _fit(self, points: Floats) -> None:
        """Turns the track to lie along the map, whichever way it fills it best."""
        points = points if len(points) else np.zeros((1, 2))
        angles = np.radians(np.arange(0, 180, 3))
        cos, sin = np.cos(angles), np.sin(angles)
        # Y runs down the screen, so each of these also mirrors.
        turns = np.array([[cos, sin], [sin, -cos]]).transpose(2, 0, 1)
        sample = points[:: len(points) // 2000 + 1]
        turn = turns[np.ptp(sample @ turns, axis=1)[:, 1].argmin()]
        extent = np.maximum(np.ptp(points @ turn, axis=0), 1)
        stretch = np.array([1, np.clip(_THINNEST * extent[0] / extent[1], 1, _MOST_STRETCH)])
        scale = stretch * ((np.array(LARGEST) - 2 * _MARGIN) / (extent * stretch)).min()
        self._turn = (turn * scale).tolist()
        self._shift = (_MARGIN - (points @ self._turn).min(axis=0)).tolist()
        width, height = (extent * scale + 2 * _MARGIN).tolist()
        self.size = (width, height)

    def _picture(self, lines: list[Floats], road_width: float) -> NDArray[np.uint8]:
        width, height = (round(side * _PIXELS_A_UNIT) for side in self.size)
        picture = Image.new("RGBA", (width, height))
        pen = ImageDraw.Draw(picture)
        drawn = [
            ((line @ self._turn + self._shift) * _PIXELS_A_UNIT).ravel().tolist() for line in lines
        ]
        for units, colour in ((road_width + 3, _EDGE), (road_width, _ROAD)):
            pixels = round(units * _PIXELS_A_UNIT)
            for line in drawn:
                pen.line(line, colour, pixels, joint="curve" if len(line) > 4 else None)
                for end in (line[:2], line[-2:]):
                    pen.circle(end, pixels / 2 - 0.5, colour)
        return np.asarray(picture)


def _road_lines(track: Track, course: Course) -> list[Floats]:
    """The road's middle, but for hidden short cuts. With no race paths, lines across its faces."""
    points = course.paths.points
    if not len(points):
        corners = track.surfaces.road.corners[..., :2]
        return list(((corners + np.roll(corners, 1, axis=1)) / 2)[:: len(corners) // 4000 + 1])
    leftward = np.column_stack([-points["heading_y"], points["heading_x"]]) / ONE
    # Beside an opening the far wall is another road's, so the move to the middle is limited.
    to_middle = np.clip((points["left"] - points["right"]) / (2 * ONE), -15, 15)
    middles = np.column_stack([points["x"], points["y"]]) / ONE + leftward * to_middle[:, None]
    lanes = course.lanes.lanes
    secrets = points["link"][lanes["entry"][lanes["constraint"] & SHORT_CUT_LANE != 0]]
    # Only where there is another way, in case a real track means something else by that bit.
    forks = course.paths.nodes["out_count"][course.paths.links["start_node"][secrets]] > 1
    lines = link_lines(course.paths)
    return [middles[line] for line in lines if points["link"][line[0]] not in secrets[forks]]
