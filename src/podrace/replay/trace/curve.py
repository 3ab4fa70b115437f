"""Where a car was between its samples: at any tested points, and on a curve along the road."""

from typing import NamedTuple

import numpy as np

from podrace.replay.comparison import rounding_of
from podrace.replay.drive import NO_JUMPS
from podrace.replay.loops import locate
from podrace.replay.trace.trace_file import Trace
from podrace.rules.clock import FRAME_LENGTH, LONGEST_FRAME
from podrace.support.fixed import LARGEST_UNITS, ONE, to_fixed
from podrace.support.records import Bools, Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.course import CHECKPOINT, LAP_LINE, NONE, Course, Gates, Paths, gate_numbers
from podrace.track.geometry import dots, in_units, lengths

# In units a second. Top speeds are near 85.
FASTEST_CAR = 200.0
# A curve overshoots a sample if its speed there is over three times that of a step beside it.
_MOST_SPEED_UP = 2.0

SHORTEST_ROUTE = 30.0
# A route that is no more than this longer than its chord is straight enough.
LEAST_DETOUR = 0.4
# Over more than this, the bends at its ends would swing a curve off even a straight road.
LONGEST_CHORD = 120.0
_SPACING = 15.0
_MOST_WAYPOINTS = 64  # in one move
_WALL_CLEARANCE = 1.0

_ROWS_TRIED = 1000

_MOVES_THAT_TELL = 4
# A gap under this share of the frame's own move is too short to hold another frame.
_NEAR = 0.25


class Knots(NamedTuple):
    times: Ints  # rising
    positions: Floats


def knots_of(times: Ints, positions: Floats) -> Knots:
    """One car's samples. Of those that share a clock, the first is nearest to it."""
    times = times.copy()
    if len(times) > 1 and times[-1] == times[-2] and (positions[-1] != positions[-2]).any():
        # No later sample will show where this one has got to.
        times[-1] += FRAME_LENGTH
    kept = np.diff(times, prepend=times[0] - 1) > 0
    return Knots(times[kept], positions[kept])


def is_teleport(distances: Floats, spans: Ints) -> Bools:
    # A sample's position can be a frame newer than its clock.
    return distances > FASTEST_CAR * (spans + FRAME_LENGTH) / ONE


def positions_at(knots: Knots, clocks: Ints) -> Floats:
    """On a cubic through the knots. A teleport stays one move, right after its first sample."""
    times, points = knots
    if len(times) == 1:
        return np.repeat(points, len(clocks), axis=0)
    before = np.clip(np.searchsorted(times, clocks, "right") - 1, 0, len(times) - 1)
    positions = points[before]
    between = np.flatnonzero((clocks > times[before]) & (clocks < times[-1]))
    if len(between) == 0:
        return positions
    spans, steps = np.diff(times), np.diff(points, axis=0)
    leaps = is_teleport(lengths(steps), spans)
    velocities = _velocities(steps / spans[:, None], spans, leaps)
    leaving = velocities[:-1] * spans[:, None] - steps
    arriving = velocities[1:] * spans[:, None] - steps
    step = before[between]
    share = np.where(leaps[step], 1.0, (clocks[between] - times[step]) / spans[step])[:, None]
    rest = 1 - share
    positions[between] += share * (
        steps[step] + rest * (rest * leaving[step] - share * arriving[step])
    )
    return np.clip(positions, -LARGEST_UNITS, LARGEST_UNITS)


def _velocities(means: Floats, spans: Ints, leaps: Bools) -> Floats:
    """At each knot, from the steps on both sides; from one, at an end or beside a teleport."""
    means = np.where(leaps[:, None], 0, means)
    earlier, later = np.vstack([means[:1], means]), np.vstack([means, means[-1:]])
    earlier[1:][leaps], later[:-1][leaps] = later[1:][leaps], earlier[:-1][leaps]
    before, after = np.r_[spans[0], spans][:, None], np.r_[spans, spans[-1]][:, None]
    blend = (earlier * after + later * before) / (before + after)
    most = _MOST_SPEED_UP * np.minimum(lengths(earlier), lengths(later))
    most[dots(earlier, later) < 0] = 0
    return np.asarray(blend * np.minimum(1, most / np.maximum(lengths(blend), 1e-12))[:, None])


class _Bearings(NamedTuple):
    found: Bools
    values: Floats
    places: Floats  # on the path, level with the car
    sides: Floats


def curve_through(knots: Knots, course: Course) -> Knots:
    """With waypoints along the paths, in the long moves."""
    times, positions = knots = _short_of_gates(knots, course.gates)
    paths = course.paths
    moves = np.flatnonzero(~is_teleport(np.full(len(times) - 1, SHORTEST_ROUTE), np.diff(times)))
    if len(moves) == 0 or paths.lap_length <= 0 or len(paths.points) == 0:
        return knots
    road, lap, spans = _Road(paths), paths.lap_length / ONE, np.diff(times)[moves]
    start, end = (road.bearings(positions[rows]) for rows in (moves, moves + 1))
    drops = (start.values - end.values + lap / 2) % lap - lap / 2
    routes = np.abs(drops)
    bends = start.found & end.found & (routes >= SHORTEST_ROUTE) & ~is_teleport(routes, spans)
    chords = np.minimum(lengths(end.places - start.places), LONGEST_CHORD)
    bends &= routes > chords + LEAST_DETOUR
    pieces = np.where(bends, np.minimum(routes // _SPACING, _MOST_WAYPOINTS), 1).astype(np.int64)
    move, place = spread_runs(pieces - 1)
    share = (place + 1) / pieces[move]
    start, end = (_Bearings._make(column[move] for column in each) for each in (start, end))
    found = road.places_at((start.values - drops[move] * share) % lap, share, start, end)
    kept = ~np.isnan(found[:, 0])
    at = (times[moves][move] + spans[move] * share).astype(np.int64)
    where = moves[move][kept] + 1
    return Knots(np.insert(times, where, at[kept]), np.insert(positions, where, found[kept], 0))


class _Road:
    """The paths' points, in units."""

    def __init__(self, paths: Paths) -> None:
        points, self._paths = paths.points, paths
        x, y, bank = (points[field] / ONE for field in ("heading_x", "heading_y", "bank"))
        self._values, self._places = points["value"] / ONE, in_units(points)
        self._heading, self._left = np.column_stack([x, y, 0 * x]), np.column_stack([-y, x, bank])
        room = np.column_stack([points["left"], points["right"]]) / ONE - _WALL_CLEARANCE
        self._room = np.maximum(room, 0)

    def bearings(self, positions: Floats) -> _Bearings:
        points = locate(self._paths, positions)
        offsets, heading = positions - self._places[points], self._heading[points]
        along, sides = dots(offsets, heading), np.cross(heading, offsets)[:, 2]
        places = self._places[points] + along[:, None] * heading
        return _Bearings(points != NONE, self._values[points] - along, places, sides)

    def places_at(self, values: Floats, share: Floats, start: _Bearings, end: _Bearings) -> Floats:
        """Beside the link that comes nearest to the move's ends; NaN if none has that value."""
        found, least = np.full((len(values), 3), np.nan), np.full(len(values), np.inf)
        sides = start.sides + share * (end.sides - start.sides)
        by_value = np.argsort(values)
        ascending = values[by_value]
        for link in self._paths.links:
            own = np.arange(link.first_point, link.first_point + link.point_count)[::-1]
            rows = by_value[slice(*np.searchsorted(ascending, self._values[own[[0, -1]]]))]
            if len(rows) == 0:
                continue
            cost = np.zeros(len(rows))
            for at in (start, end):
                cost += lengths(self._along(own, self._places, at.values[rows]) - at.places[rows])
            least[rows] = np.minimum(least[rows], cost)
            rows, columns = rows[cost == least[rows]], (self._places, self._left, self._room)
            places, left, room = (self._along(own, column, values[rows]) for column in columns)
            found[rows] = places + left * np.clip(sides[rows], -room[:, 1], room[:, 0])[:, None]
        return found

    def _along(self, own: Ints, column: Floats, values: Floats) -> Floats:
        return np.column_stack([np.interp(values, self._values[own], c) for c in column[own].T])


def _short_of_gates(knots: Knots, gates: Gates) -> Knots:
    """A sample within rounding of a gate goes just before it: R2 forgives only lateness."""
    times, positions = knots.times, knots.positions.copy()
    step = rounding_of(positions[:: len(positions) // _ROWS_TRIED + 1])
    if step <= 1 / ONE:
        return knots
    timing = gates.quads[sorted(gate_numbers(gates, LAP_LINE) | gate_numbers(gates, CHECKPOINT))]
    corners, normals = in_units(timing, "corner_")[:, 0], in_units(timing, "normal_")
    for corner, normal in zip(corners, normals, strict=True):
        distances = dots(positions - corner, normal)
        # The last sample has no later one to cross by.
        rows = 1 + np.flatnonzero(np.abs(distances[1:-1]) < step)
        rows = rows[np.abs(distances[rows - 1]) >= step]
        positions[rows] += (np.sign(distances[rows - 1]) * step - distances[rows])[:, None] * normal
    return Knots(times, positions)


def with_tested_points(trace: Trace, sampled: list[Knots]) -> tuple[list[Knots], bool, Ints]:
    """Each car's knots, with the starts of frames that only `from` points show (G1, R4).

    Also whether the samples are whole frames, and the jumps, as `blocks_through` takes them.
    """
    if trace.origins is None:
        return sampled, False, NO_JUMPS
    earlier = np.full(len(trace.times), -1)
    for own in trace.rows_of:
        own = own[np.diff(trace.times[own], prepend=trace.times[own[0]] - 1) > 0]
        earlier[own[1:]] = own[:-1]
    moves = lengths(trace.positions - trace.origins)
    # A move of no length may be one whose start the game has already overwritten.
    rows = np.flatnonzero((earlier >= 0) & (moves > 0) & (trace.times > 0))
    times, cars = trace.times[rows], trace.cars[rows]
    origins, moves = trace.origins[rows], moves[rows]
    spans = times - trace.times[earlier[rows]]
    gaps = lengths(origins - trace.positions[earlier[rows]])
    # A game whose moves do not join up exactly never tests the little gaps between them.
    follows = gaps == 0 if 2 * np.count_nonzero(gaps) < len(gaps) else gaps < _NEAR * moves
    are_frames = len(rows) >= _MOVES_THAT_TELL and bool(follows.mean() > 0.5)
    leaps = is_teleport(gaps, spans)
    jumps = are_frames & (gaps > 0) & (follows | leaps) & (spans <= LONGEST_FRAME)
    skips = ~follows & ~leaps & (spans > 1)
    # The frame's length is its share of the way from the last sample, over all the cars.
    _, sample = np.unique(times[skips], return_inverse=True)
    shares = np.bincount(sample, moves[skips]) / np.bincount(sample, (moves + gaps)[skips])
    longest = np.minimum(spans[skips] - 1, LONGEST_FRAME)
    began = times[skips] - np.clip(shares[sample] * spans[skips], 1, longest).astype(np.int64)
    knots = []
    for car, (clocks, positions) in enumerate(sampled):
        is_own = cars[skips] == car
        at = np.searchsorted(clocks, began[is_own])
        points = np.insert(positions, at, origins[skips][is_own], 0)
        knots.append(Knots(np.insert(clocks, at, began[is_own]), points))
    return knots, are_frames, np.column_stack([times, cars, to_fixed(origins)])[jumps]
