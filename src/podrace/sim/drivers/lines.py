"""Turns a lap of lane points into a smooth line that keeps clear of walls and drops."""

from typing import NamedTuple

import numpy as np

from podrace.sim.drivers.survey import DETOUR_LINES, DETOUR_SPACING, ROAD, Footing, survey, walk
from podrace.sim.drivers.waypoints import Waypoint
from podrace.sim.physics.chassis import GRAVITY
from podrace.sim.physics.ground import Ground
from podrace.support.records import Bools, Floats, Ints, Table
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NONE, Gates, gate_events
from podrace.track.geometry import dots, in_units

NEAR_MISS = 8.0  # a line this far beside a gate is meant to go through it
POST_MARGIN = 1.5
CROSSING_CELL = (10.0, 10.0, 5.0)
PARALLEL = 0.85  # how far the headings in a cell agree, or are opposite, on an ordinary road

SPACING = 4.0
FEWEST_WAYPOINTS = 16
MOST_WAYPOINTS = 16384  # twice the longest lap that path values can measure
SMOOTHING_RANGE = (2, 24)
MOST_SMOOTHING = 120
WOBBLE = 0.004  # a line whose bends usually change by more than this is a careless one
TAPER = 0.07  # room opens and closes by no more than this for each unit driven
DETOUR_TAPER = 0.2
DETOUR_REACH = 24  # waypoints either side of an obstacle
LANE_STEP = 60.0  # the longest that is expected between a lane's points

KICK = 0.22  # a fall in slope that sends a car flying
RUN_UP, RUN_OUT = 14, 10  # waypoints kept straight before a jump and after it
MOST_STRAIGHTENING = 9.0
LANDING_MARGIN = 7.0
SPARE_JUMP_SPEED = 1.18
FASTEST_JUMP = 65.0
RUN_UP_THRUST = 6.0
LONGEST_RUN_UP = 150  # waypoints
COASTING_SPEED = 20.0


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
    for number, (gate, corners) in enumerate(zip(gates.quads, corners_of, strict=True)):
        is_behind = dots(positions - corners[0], normals[number]) < 0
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


def line_through(points: Floats, ground: Ground, gates: Gates) -> tuple[Table[Waypoint], float]:
    """The waypoints of a closed line, and the distance from each to the next."""
    positions, spacing = _evenly_spaced(points)
    positions[:, :2] = _calmed(positions[:, :2], np.median(_steps(points)) / SPACING)
    positions = _on_the_ground(positions, ground)
    waypoints = _surveyed(positions, ground, gates)
    push, takes_off = _push_clear(waypoints), _take_offs(waypoints, spacing)
    if push.any() or takes_off.any():
        positions = _shifted(waypoints, push)
        in_the_air = takes_off | (waypoints["grip"] == 0)
        for lip, length in zip(*_runs(in_the_air), strict=True):
            _straighten(positions, waypoints, push, lip - RUN_UP, RUN_UP + length + RUN_OUT)
        waypoints = _surveyed(positions, ground, gates)
    _add_shape(waypoints, spacing)
    _add_least_speeds(waypoints, spacing)
    return waypoints, spacing


def distance_to(is_there: Bools, spacing: float) -> Floats:
    """From each waypoint to the next that is marked."""
    return _foreseen(np.where(is_there, 0.0, MOST_WAYPOINTS * SPACING), spacing)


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


def _calmed(plan: Floats, usual_step: float) -> Floats:
    """Without the corners between lane points, whatever their spacing, or a careless wobble."""
    passes = int(np.clip(0.6 * usual_step * usual_step, *SMOOTHING_RANGE))
    plan = _smoothed(plan, passes)
    while passes < MOST_SMOOTHING and _wobble(plan) > WOBBLE:
        plan, passes = _smoothed(plan, passes), 2 * passes
    return plan


def _wobble(plan: Floats) -> float:
    x, y = np.diff(plan, axis=0).T
    bends = (x[:-1] * y[1:] - y[:-1] * x[1:]) / SPACING
    return float(np.median(np.abs(np.diff(bends))))


def _waypoints_at(positions: Floats) -> Table[Waypoint]:
    chord = np.roll(positions, -1, axis=0) - np.roll(positions, 1, axis=0)
    length = np.sqrt(np.maximum(chord[:, 0] * chord[:, 0] + chord[:, 1] * chord[:, 1], 1e-12))
    x, y = chord[:, :2].T / length
    return Waypoint.table(len(positions), position=positions, heading_x=x, heading_y=y)


def _shifted(waypoints: Table[Waypoint], leftwards: Floats) -> Floats:
    positions: Floats = waypoints["position"].copy()
    positions[:, 0] -= waypoints["heading_y"] * leftwards
    positions[:, 1] += waypoints["heading_x"] * leftwards
    positions[:, 2] -= waypoints["bank"] * leftwards
    return positions


def _on_the_ground(positions: Floats, ground: Ground) -> Floats:
    """At a car's height, and round whatever the lane runs into."""
    waypoints, lines = _waypoints_at(positions), np.zeros(len(positions), np.int64)
    way, _ = _walked(waypoints, lines, ground)
    if (way["found"] != ROAD).any():
        lines = -_tapered(np.where(way["found"] != ROAD, -DETOUR_REACH, 0.0), 1).astype(np.int64)
        way, taken = _walked(waypoints, np.minimum(lines, DETOUR_LINES), ground)
        # Wide of the obstacle, and gently.
        aside = np.sign(taken) * (np.abs(taken) + 0.5) * DETOUR_SPACING
        positions = _shifted(waypoints, _swerve(aside, -aside, DETOUR_TAPER, 8))
        positions[:, 2] = way["height"]
        way, _ = _walked(_waypoints_at(positions), 0 * lines, ground)
    positions[:, 2] = way["height"]
    return positions


def _walked(waypoints: Table[Waypoint], lines: Ints, ground: Ground) -> tuple[Table[Footing], Ints]:
    """The cheapest way round, and how many lines to the left of each waypoint it is."""
    count = len(waypoints)
    ways = Footing.table(count * (2 * DETOUR_LINES + 1), cost=np.inf).reshape(count, -1)
    heights = waypoints["position"][:, 2]
    lowest = np.min([np.roll(heights, -n) for n in range(int(LANE_STEP / SPACING))], axis=0)
    walk(ground, waypoints, lowest, lines, ways)  # type: ignore[arg-type]
    taken = np.full(count, DETOUR_LINES)
    if lines.any():
        taken[-1], came_from = ways["cost"][-1].argmin(), ways["came_from"]
        for index in np.flatnonzero(lines[:-1])[::-1]:
            taken[index] = came_from[index + 1, taken[index + 1]]
    return ways[np.arange(count), taken], taken - DETOUR_LINES


def _runs(is_in: Bools) -> tuple[Ints, Ints]:
    """The waypoint before each run of marked ones, and the steps to the one after it."""
    others = np.flatnonzero(~is_in)
    lengths = (np.roll(others, -1) - others) % len(is_in)
    return others[lengths > 1], lengths[lengths > 1]


def _take_offs(waypoints: Table[Waypoint], spacing: float) -> Bools:
    slope, z, is_solid = waypoints["slope"], waypoints["position"][:, 2], waypoints["grip"] > 0
    falls_away = np.minimum(np.roll(slope, -1), (np.roll(z, -1) - z) / spacing) < slope - KICK
    return np.asarray(is_solid & (falls_away | ~np.roll(is_solid, -1)))


def _straighten(
    positions: Floats, waypoints: Table[Waypoint], push: Floats, first: int, steps: int
) -> None:
    """A car cannot steer in the air. `positions` are the waypoints', pushed to the left."""
    span = np.arange(first, first + steps + 1) % len(positions)
    shift, there = np.zeros((len(positions), 2)), waypoints[span]
    start, end = positions[span[[0, -1]], :2]
    straight = start + np.arange(steps + 1)[:, None] * (end - start) / steps
    shift[span] = straight - positions[span, :2]
    left = push[span] + shift[span, 1] * there["heading_x"] - shift[span, 0] * there["heading_y"]
    fits = (left < there["edge_left"] - 1) & (-left < there["edge_right"] - 1)
    if np.abs(shift).max() < MOST_STRAIGHTENING and fits[there["grip"] > 0].all():
        positions[:, :2] += _smoothed(shift, 4)


def _surveyed(positions: Floats, ground: Ground, gates: Gates) -> Table[Waypoint]:
    waypoints = _waypoints_at(positions)
    survey(ground, waypoints)
    for lip, length in zip(*_runs(waypoints["grip"] == 0), strict=True):
        # A look to the side from a gap's very brink may fall into it, if that lies aslant.
        brinks = np.array([lip, lip + length]) % len(waypoints)
        for side in ("edge_left", "edge_right", "room_left", "room_right"):
            inland = waypoints[side][(brinks + np.array([-1, 1])) % len(waypoints)]
            waypoints[side][brinks] = np.where(length > 2, inland, waypoints[side][brinks])
        landing = (lip + length + np.arange(RUN_OUT * 2)) % len(waypoints)
        waypoints["room_left"][landing] -= LANDING_MARGIN
        waypoints["room_right"][landing] -= LANDING_MARGIN
    _add_gates(waypoints, passages_of(waypoints, gates), gates.checkpoints + 1)
    return waypoints


def _add_gates(waypoints: Table[Waypoint], passages: list[Passage], legs: int) -> None:
    """Leads the line through its gates, and notes which timing gate each waypoint follows."""
    waypoints["headroom"][:] = np.inf
    for passage in passages:
        for waypoint in waypoints[passage.waypoint - 1], waypoints[passage.waypoint]:
            waypoint.room_left = min(waypoint.room_left, passage.room_left)
            waypoint.room_right = min(waypoint.room_right, passage.room_right)
            waypoint.headroom = passage.top - waypoint.position[2]
    timed = sorted((passage.waypoint, passage.leg) for passage in passages if passage.leg != NONE)
    waypoints["leg"][:] = NONE
    if [leg for _, leg in timed] == [(timed[0][1] + n) % legs for n in range(legs) if timed]:
        for first, leg in [(0, timed[-1][1]), *timed] if timed else []:
            waypoints["leg"][first:] = leg


def _push_clear(waypoints: Table[Waypoint]) -> Floats:
    """How far to the left each waypoint should move."""
    left, right = waypoints["room_left"], waypoints["room_right"]
    too_narrow = np.minimum(left + right, 0) / 2
    return _swerve(left - too_narrow, right - too_narrow, TAPER, 6)


def _swerve(left: Floats, right: Floats, taper: float, passes: int) -> Floats:
    """A gentle move to the left that makes up for any room under 0 on either side."""
    to_right, to_left = (_tapered(np.minimum(room, 0), taper * SPACING) for room in (left, right))
    return _smoothed(to_right - to_left, passes)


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
    waypoints["to_take_off"][:] = distance_to(_take_offs(waypoints, spacing), spacing)
    waypoints["to_open_edge"][:] = distance_to(waypoints["is_walled"] == 0, spacing)
    for side in ("room_left", "room_right"):
        waypoints[side][:] = _tapered(np.maximum(waypoints[side], 0), TAPER * spacing)


def _add_least_speeds(waypoints: Table[Waypoint], spacing: float) -> None:
    """For the lip of each gap and the end of each floor without drive, and the way up to them."""
    z, slope = waypoints["position"][:, 2], waypoints["slope"]
    for before, length in zip(*_runs(waypoints["drive"] == 0), strict=True):
        _run_up_to(waypoints, (before + length) % len(z), COASTING_SPEED * COASTING_SPEED, spacing)
    for lip, length in zip(*_runs(waypoints["grip"] == 0), strict=True):
        width = length * spacing
        spare_height = slope[lip] * width + z[lip] - z[(lip + length) % len(z)]
        level = GRAVITY * width * width / (2 * max(spare_height, 0) + 0.5)
        needed = level * (1 + slope[lip] * slope[lip]) * SPARE_JUMP_SPEED * SPARE_JUMP_SPEED
        _run_up_to(waypoints, lip, min(needed, FASTEST_JUMP * FASTEST_JUMP), spacing)


def _run_up_to(waypoints: Table[Waypoint], last: int, squared: float, spacing: float) -> None:
    """Works back from the square of the speed that is needed at a waypoint."""
    for index in range(last, last - min(LONGEST_RUN_UP, len(waypoints) - 1), -1):
        here, before = waypoints[index], waypoints[index - 1]
        if squared <= 0 or here.grip == 0:
            return
        here.least_speed = max(here.least_speed, np.sqrt(squared))
        # The foot of a ramp takes the part of the speed that runs into it.
        kink = max(here.slope - before.slope, 0) / (1 + max(here.slope * before.slope, 0))
        climb = max(here.position[2] - before.position[2], 0)
        squared = squared * (1 + kink * kink) + 2 * GRAVITY * climb
        squared -= 2 * spacing * RUN_UP_THRUST * before.drive
