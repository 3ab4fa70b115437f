"""Turns a lap of lane points into a smooth line that keeps clear of walls and drops."""

import numpy as np

from podrace.sim.drivers.survey import survey
from podrace.sim.drivers.waypoints import Waypoint
from podrace.sim.physics.chassis import GRAVITY
from podrace.sim.physics.ground import Ground
from podrace.support.records import Floats, Table

SPACING = 4.0
FEWEST_WAYPOINTS = 16
MOST_WAYPOINTS = 16384  # twice the longest lap that path values can measure
SMOOTHING_RANGE = (2, 24)
TAPER = 0.07  # room opens and closes by no more than this for each unit driven
SPARE_JUMP_SPEED = 1.25
FASTEST_JUMP = 60.0
RUN_UP_THRUST = 5.0


def line_through(points: Floats, ground: Ground) -> tuple[Table[Waypoint], float]:
    """The waypoints of a closed line, and the distance from each to the next."""
    steps = np.sort(_steps(points))
    # Enough to take out the corners between lane points, whatever their spacing.
    usual_step = steps[len(steps) // 2] / SPACING
    passes = int(np.clip(0.6 * usual_step * usual_step, *SMOOTHING_RANGE))
    positions, spacing = _evenly_spaced(points)
    heights = positions[:, 2].copy()
    positions = _smoothed(positions, passes)
    positions[:, 2] = heights
    waypoints = _surveyed(positions, ground)
    push = _push_clear(waypoints)
    if push.any():
        positions = waypoints["position"].copy()
        positions[:, 0] -= waypoints["heading_y"] * push
        positions[:, 1] += waypoints["heading_x"] * push
        waypoints = _surveyed(positions, ground)
    _add_shape(waypoints, spacing)
    _add_jumps(waypoints, spacing)
    return waypoints, spacing


def _steps(points: Floats) -> Floats:
    step = np.roll(points, -1, axis=0) - points
    lengths: Floats = np.sqrt(step[:, 0] * step[:, 0] + step[:, 1] * step[:, 1])
    return np.maximum(lengths, 1e-6)


def _evenly_spaced(points: Floats) -> tuple[Floats, float]:
    steps = _steps(points)
    ends = np.cumsum(steps)
    count = int(np.clip(ends[-1] // SPACING, FEWEST_WAYPOINTS, MOST_WAYPOINTS))
    spacing = float(ends[-1] / count)
    wanted = np.arange(count) * spacing
    before = np.searchsorted(ends, wanted, side="right")
    share = 1 - (ends[before] - wanted) / steps[before]
    following = points[(before + 1) % len(points)]
    return points[before] + (following - points[before]) * share[:, None], max(spacing, 0.5)


def _smoothed(values: Floats, passes: int) -> Floats:
    padded = np.take(values, np.arange(-passes, len(values) + passes), axis=0, mode="wrap")
    for _ in range(passes):
        padded = 0.5 * padded[1:-1] + 0.25 * (padded[:-2] + padded[2:])
    return padded


def _surveyed(positions: Floats, ground: Ground) -> Table[Waypoint]:
    chord = np.roll(positions, -1, axis=0) - np.roll(positions, 1, axis=0)
    length = np.sqrt(np.maximum(chord[:, 0] * chord[:, 0] + chord[:, 1] * chord[:, 1], 1e-12))
    waypoints = Waypoint.table(
        len(positions),
        position=positions,
        heading_x=chord[:, 0] / length,
        heading_y=chord[:, 1] / length,
    )
    survey(ground.road, ground.walls, waypoints)
    return waypoints


def _push_clear(waypoints: Table[Waypoint]) -> Floats:
    """How far to the left each waypoint should move."""
    left, right = waypoints["room_left"], waypoints["room_right"]
    too_narrow = np.minimum(left + right, 0) / 2
    to_left = _tapered(np.minimum(right - too_narrow, 0), TAPER * SPACING)
    to_right = _tapered(np.minimum(left - too_narrow, 0), TAPER * SPACING)
    return _smoothed(to_right - to_left, 6)


def _tapered(values: Floats, slope: float) -> Floats:
    """The highest curve under these values, round a lap, that is nowhere steeper than `slope`."""
    return np.minimum(_foreseen(values, slope), _foreseen(values[::-1], slope)[::-1])


def _foreseen(values: Floats, slope: float) -> Floats:
    """The least of each value and those after it, which count `slope` more for every step."""
    ramp = np.arange(2 * len(values)) * slope
    lowest: Floats = np.minimum.accumulate((np.tile(values, 2) + ramp)[::-1])[::-1] - ramp
    return np.where(lowest[: len(values)] < values - 1e-6, lowest[: len(values)], values)


def _add_shape(waypoints: Table[Waypoint], spacing: float) -> None:
    x, y, z = waypoints["heading_x"], waypoints["heading_y"], waypoints["position"][:, 2]
    steps = _steps(waypoints["position"])
    turn = (x * np.roll(y, -1) - y * np.roll(x, -1)) / np.maximum(steps, 0.5)
    waypoints["curvature"][:] = _smoothed(0.5 * (turn + np.roll(turn, 1)), 1)
    waypoints["dip"][:] = _smoothed(np.roll(z, 1) + np.roll(z, -1) - 2 * z, 4) / (spacing * spacing)
    for side in ("room_left", "room_right"):
        waypoints[side][:] = _tapered(np.maximum(waypoints[side], 0), TAPER * spacing)


def _add_jumps(waypoints: Table[Waypoint], spacing: float) -> None:
    """Finds the speed that each gap needs at its lip, and so along the run up to it."""
    solid, z = np.flatnonzero(waypoints["grip"] > 0), waypoints["position"][:, 2]
    lengths = (np.roll(solid, -1) - solid) % len(waypoints)
    lips, lengths = solid[lengths > 1], lengths[lengths > 1]
    width = lengths * spacing
    spare_height = (z[lips] - z[lips - 1]) * lengths + z[lips] - z[(lips + lengths) % len(z)]
    needed = np.zeros(len(waypoints))
    needed[lips] = GRAVITY * width * width / (2 * np.maximum(spare_height, 0) + 0.5)
    needed = np.minimum(needed * SPARE_JUMP_SPEED * SPARE_JUMP_SPEED, FASTEST_JUMP * FASTEST_JUMP)
    waypoints["least_speed"][:] = np.sqrt(np.abs(_foreseen(-needed, 2 * RUN_UP_THRUST * spacing)))
