"""Lanes that leave the road or pass through a wall, and grid slots that are not on the road."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from podrace.check.report import FaultKind, Found
from podrace.sim.physics.floors import HIGHEST_STEP, SEAM
from podrace.support.records import Bools, Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.course import DISABLED_LANE, Lanes
from podrace.track.geometry import LEVEL, UP, Triangles, dots, first_hits, in_units, lengths

MOST_UNDER_ROAD = 1.0
MOST_OVER_ROAD = 3.0
MOST_SLOT_HEIGHT = 2.0
LONGEST_JUMP = 250.0  # between the lane's points on either side

_JUMP_LEEWAY = 3.0
_GRAVITY, _TOP_SPEED = 9.8, 85.0
_SLOPE_OF_AN_UNSEEN_RAMP = 0.5
_FLANK = 4.0
_OFF_THE_GROUND = 0.25  # so that a lane drawn on the road's surface cannot slip under a wall
_LONGEST_DROP = 1000.0
_STRIDES = 48  # in which a step of a lane is driven
_MOST_STEPS_DRIVEN = 5_000


class LaneLines(NamedTuple):
    """The points of the lanes that cars may take, one lane after another."""

    lanes: Lanes
    positions: Floats
    owners: Ints  # each point's lane
    places: Ints  # and its number within it

    @property
    def steps(self) -> Ints:
        """The points that have a next one in their lane."""
        return np.flatnonzero(self.places[1:] > 0)

    def name(self, lane: int) -> str:
        section = self.lanes.lanes[lane].section
        return f"section {section}, lane {lane - self.lanes.sections[section].first_lane}"


def lane_lines(lanes: Lanes) -> LaneLines:
    """Disabled lanes are left out: they may lead anywhere, and no car takes them."""
    table = lanes.lanes
    owners, places = spread_runs(table["point_count"] * (table["constraint"] & DISABLED_LANE == 0))
    positions = in_units(lanes.lane_points)[table["first_point"][owners] + places]
    return LaneLines(lanes, positions, owners, places)


def heights_over_road(road: Triangles, points: Floats, above: float, below: float) -> Floats:
    """How high each point is over the topmost road in this range of it; inf if there is none."""
    shares, _ = first_hits(road, points + above * UP, points - below * UP)
    return shares * (above + below) - above


def off_road_faults(lines: LaneLines, road: Triangles) -> Iterator[Found]:
    """The first stretch of each lane that has no road under it, and is not a jump."""
    off = np.flatnonzero(~_is_on_road(road, lines.positions))
    if len(off) == 0:
        return
    beside = np.zeros(len(lines.positions), bool)
    beside[off] = _is_beside_road(lines, off, road)
    breaks = np.flatnonzero((np.diff(off) > 1) | (lines.places[off[1:]] == 0)) + 1
    told = -1
    for run in np.split(off, breaks):
        lane = int(lines.owners[run[0]])
        if lane != told and (beside[run].any() or not _is_jump(lines, run[0], run[-1])):
            told = lane
            first, last = lines.places[run[[0, -1]]]
            points = f"point {first}" if first == last else f"points {first} to {last}"
            yield FaultKind.LANE_OFF_ROAD, f"{lines.name(lane)}, {points}"


def wall_faults(lines: LaneLines, ground: Triangles, walls: Triangles) -> Iterator[Found]:
    positions, steps = lines.positions + _OFF_THE_GROUND * UP, lines.steps
    through = steps[first_hits(walls, positions[steps], positions[steps + 1])[1] >= 0]
    if len(driven := through[:_MOST_STEPS_DRIVEN]):
        through = np.r_[driven[_stops_a_car(lines, driven, ground, walls)], through[len(driven) :]]
    lanes, firsts = np.unique(lines.owners[through], return_index=True)
    for lane, point in zip(lanes.tolist(), lines.places[through[firsts]], strict=True):
        yield FaultKind.LANE_THROUGH_WALL, f"{lines.name(lane)}, after point {point}"


def grid_faults(grid: Floats, road: Triangles) -> Iterator[Found]:
    heights = heights_over_road(road, grid[:, 0], MOST_UNDER_ROAD, _LONGEST_DROP)
    for slot in np.flatnonzero(heights > MOST_SLOT_HEIGHT):
        height = heights[slot]
        where = f"is {height:.1f} above the road" if height < np.inf else "has no road under it"
        yield FaultKind.GRID_IN_THE_AIR, f"slot {slot} {where}"


def _stops_a_car(lines: LaneLines, steps: Ints, ground: Triangles, walls: Triangles) -> Bools:
    """A lane cuts the corners of stairs, ramps and cliffs, where a car rides over their faces."""
    starts, ends = lines.positions[steps], lines.positions[steps + 1]
    before = starts - lines.positions[steps - (lines.places[steps] > 0)]
    shares = np.linspace(0, 1, _STRIDES + 1)
    way = starts[:, None] + (ends - starts)[:, None] * shares[:, None]
    along = lengths((ends - starts) * LEVEL)[:, None] * shares
    climb = before[:, 2:] / np.maximum(lengths(before * LEVEL), 1e-9)[:, None]
    tops = way.copy()
    tops[..., 2] = np.maximum(starts[:, 2:] + climb.clip(0, 1) * along, ends[:, 2:]) + HIGHEST_STEP
    way[..., 2] -= MOST_UNDER_ROAD / 2
    found = first_hits(ground, tops.reshape(-1, 3), way.reshape(-1, 3))[0].reshape(along.shape)
    heights = tops[..., 2] + (way - tops)[..., 2] * np.minimum(found, 1)
    # Off an edge, a car comes down at no more than 45 degrees.
    way[..., 2] = np.maximum.accumulate(heights + along, axis=1) - along + HIGHEST_STEP
    strides, reached = way[:, :-1], way[:, 1:].copy()
    reached[..., 2] = strides[..., 2]
    hit = first_hits(walls, strides.reshape(-1, 3), reached.reshape(-1, 3))[1]
    return np.asarray((hit >= 0).reshape(len(steps), -1).any(axis=1))


def _is_on_road(road: Triangles, points: Floats) -> Bools:
    """A point may happen to lie over a crack that a wheel bridges."""
    is_on = np.zeros(len(points), bool)
    for x, y in ((0, 0), (SEAM, 0), (0, SEAM), (-SEAM, 0), (0, -SEAM), (SEAM, SEAM)):
        if len(off := np.flatnonzero(~is_on)):
            moved = points[off] + np.array([x, y, 0])
            is_on[off] = heights_over_road(road, moved, MOST_UNDER_ROAD, MOST_OVER_ROAD) < np.inf
    return is_on


def _is_beside_road(lines: LaneLines, points: Ints, road: Triangles) -> Bools:
    """Road on one flank means that the lane has strayed off its edge, where a gap has none."""
    positions, last = lines.positions, len(lines.positions) - 1
    ahead = np.minimum(points + 1, last)
    ahead = np.where(lines.owners[ahead] == lines.owners[points], ahead, points)
    across = np.cross(UP, positions[ahead] - positions[points - (lines.places[points] > 0)])
    across *= _FLANK / np.maximum(lengths(across), 1e-9)[:, None]
    flanks = np.concatenate([positions[points] + across, positions[points] - across])
    left, right = _is_on_road(road, flanks).reshape(2, -1)
    return np.asarray(left != right)


def _is_jump(lines: LaneLines, first: int, last: int) -> bool:
    """Whether a car could fly it: short, straight, and within reach of its ramp at top speed."""
    place, count = lines.places[first], lines.lanes.lanes[lines.owners[first]].point_count
    has_landing = lines.places[last] < count - 1
    if place == 0 and not has_landing:
        return False
    flight = lines.positions[first - (place > 0) : last + 1 + has_landing]
    offsets = flight - flight[0]
    level = offsets * LEVEL
    span = float(lengths(level[-1]))
    if not 0 < span <= LONGEST_JUMP:
        return False
    along, aside = dots(level, level[-1]) / span, np.cross(level, level[-1])[:, 2] / span
    heights, aim = offsets[:, 2], _ramp_slope(lines, first) * along
    fall = _GRAVITY / 2 * (span / _TOP_SPEED) ** 2
    strays = np.max([np.abs(aside), heights - aim, heights[-1] * along / span - heights])
    return bool(strays <= _JUMP_LEEWAY and (not has_landing or heights[-1] <= aim[-1] - fall))


def _ramp_slope(lines: LaneLines, first: int) -> float:
    """The steeper of the lane's last two steps before this point."""
    if lines.places[first] < 2:
        return _SLOPE_OF_AN_UNSEEN_RAMP
    steps = np.diff(lines.positions[first - min(lines.places[first], 3) : first], axis=0)
    return float((steps[:, 2] / np.maximum(np.hypot(steps[:, 0], steps[:, 1]), 1e-9)).max())
