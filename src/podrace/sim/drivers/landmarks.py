"""Where a line meets the course's gates, and other roads."""

from typing import NamedTuple

import numpy as np

from podrace.sim.drivers.waypoints import Waypoint
from podrace.support.records import Bools, Table
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NONE, Gates
from podrace.track.gate_events import gate_events
from podrace.track.positions import in_units
from podrace.track.rays import dots

NEAR_MISS = 8.0  # a line this far beside a gate is meant to go through it
POST_MARGIN = 1.5
CROSSING_CELL = (10.0, 10.0, 5.0)
PARALLEL = 0.85  # how far the headings in a cell agree, or are opposite, on an ordinary road


class Passage(NamedTuple):
    waypoint: int  # the first beyond the gate
    leg: int  # that begins there, or NONE at a gate which times nothing
    room_left: float
    room_right: float
    top: float


def passages_of(waypoints: Table[Waypoint], gates: Gates) -> list[Passage]:
    positions = waypoints["position"]
    passages: dict[int, tuple[float, Passage]] = {}
    corners_of, normals = in_units(gates.quads, "corner_"), in_units(gates.quads, "normal_")
    for number, (gate, corners, normal) in enumerate(
        zip(gates.quads, corners_of, normals, strict=True)
    ):
        is_behind = dots(positions - corners[0], normal) < 0
        for index in np.flatnonzero(is_behind != np.roll(is_behind, 1)):
            waypoint, offsets = waypoints[index], corners - positions[index]
            left = offsets[:, 1] * waypoint.heading_x - offsets[:, 0] * waypoint.heading_y
            ahead = offsets[:, 0] * waypoint.heading_x + offsets[:, 1] * waypoint.heading_y
            miss = max(left.min(), -left.max(), ahead.min(), -ahead.max())
            if miss > NEAR_MISS or not offsets[:, 2].min() - 2 < 0 < offsets[:, 2].max():
                continue
            events = dict(gate_events(gates, gate, along=not is_behind[index]))
            leg = 1 if LAP_LINE in events else events.get(CHECKPOINT, -2) + 1
            if leg != NONE or (NEW_SECTION in events and left.min() < 0 < left.max()):
                leg = leg if leg == NONE else leg % (gates.checkpoints + 1)
                room = left.max() - POST_MARGIN, -left.min() - POST_MARGIN
                passage = Passage(int(index), leg, *room, np.sort(corners[:, 2])[2])
                # Of one checkpoint's gates on parallel roads, the line takes one.
                key = leg if leg != NONE else NONE - number
                passages[key] = min(passages.get(key, (np.inf, passage)), (miss, passage))
    return [passage for _, passage in passages.values()]


def level_crossings(waypoints: Table[Waypoint]) -> Bools:
    """The waypoints, of any number of lines, near which others run at an angle."""
    x, y = waypoints["heading_x"], waypoints["heading_y"]
    crosses = np.zeros(len(waypoints), np.bool_)
    for shift in (0, 0.5):
        cells = np.floor(waypoints["position"] / CROSSING_CELL + shift).astype(np.int64)
        keys = (cells[:, 0] << 40) + (cells[:, 1] << 20) + cells[:, 2]
        _, cell, counts = np.unique(keys, return_inverse=True, return_counts=True)
        # With their angles doubled, opposite headings agree.
        a, b = (np.bincount(cell, part) / counts for part in (x * x - y * y, 2 * x * y))
        crosses |= (a * a + b * b < PARALLEL * PARALLEL)[cell]
    return crosses
