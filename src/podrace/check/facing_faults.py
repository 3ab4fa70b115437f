"""Grid slots that face backwards or stand past the line, and checkpoints that face backwards."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from podrace.check.faults import Fault, Kind
from podrace.check.geometry import UP
from podrace.check.lane_faults import MOST_OVER_ROAD
from podrace.support.records import Bools, Floats, Ints
from podrace.track.course import CHECKPOINT, LAP_LINE, Course, Gates, gate_events
from podrace.track.decode.gate_sides import headings_of
from podrace.track.geometry import Triangles, dots, in_units, lengths

_GRID_REACH = 200.0
_SAME_ROAD = 10.0  # a path point this much further than the nearest may still be a slot's own
_OPPOSED = -0.5
_GATE_MARGIN = 2.0
_SAME_VERTEX = 0.1


class _OneWay(NamedTuple):
    """A timing gate, and the way through it that counts."""

    number: int
    corners: Floats
    forwards: Floats

    def past(self, points: Floats) -> Floats:
        return dots(points - self.corners[0], self.forwards)

    def is_in_line(self, points: Floats) -> Bools:
        across = np.cross(UP, self.forwards)
        sides, placed = dots(self.corners, across), dots(points, across)
        return np.asarray(np.abs(placed - placed.clip(sides.min(), sides.max())) <= _GATE_MARGIN)


def slot_faults(grid: Floats, course: Course) -> Iterator[Fault]:
    places, headings = grid[:, 0], grid[:, 1] / lengths(grid[:, 1])[:, None]
    is_backwards, is_past = _against_the_paths(places, headings, course), np.zeros(len(grid), bool)
    if lines := _one_way_gates(course.gates, LAP_LINE):
        line = min(lines, key=lambda line: lengths(places - line.corners.mean(axis=0)).min())
        past, agreement = line.past(places), dots(headings, line.forwards)
        at_line = line.is_in_line(places) & (np.abs(past) < _GRID_REACH)
        is_backwards |= at_line & (agreement < _OPPOSED)
        is_past = at_line & (agreement > -_OPPOSED) & (past >= 0)
    # Without paths, the grid's own heading has said which way the line is crossed.
    if len(course.paths.points) == 0 and is_past.mean() > 0.5:
        yield Fault(Kind.BACKWARDS, "the grid faces away from the lap line")
        return
    for slot in np.flatnonzero(is_backwards):
        yield Fault(Kind.BACKWARDS, f"grid slot {slot}")
    for slot in np.flatnonzero(is_past):
        yield Fault(Kind.GRID_PAST_THE_LINE, f"slot {slot}")


def backward_checkpoints(gates: Gates, road: Triangles) -> Iterator[Fault]:
    """For a course with no lanes: those that the road leads through the wrong way.

    Where a crossing, a two-way road or a gap leaves that in doubt, nothing is said.
    """
    lines, checkpoints = (_one_way_gates(gates, action) for action in (LAP_LINE, CHECKPOINT))
    if not lines or not checkpoints:
        return
    net = _RoadNet(road)
    at_line = np.concatenate([net.steps_through(line) for line in lines])
    from_line, to_line = (net.distances(at_line[:, side], at_line) for side in (1, 0))
    for gate in checkpoints:
        steps = net.steps_through(gate)
        if len(steps) == 0:
            continue
        behind, ahead = steps.T
        closed = np.concatenate([at_line, steps])
        votes = [
            (seeds, far)
            for distances, seeds, near, far in (
                (from_line, at_line[:, 1], ahead, behind),
                (to_line, at_line[:, 0], behind, ahead),
            )
            if distances[near].min() < distances[far].min()
        ]
        # One side of the line is enough only if no way leads from it round the gate.
        if len(votes) == 2 or any(
            np.isinf(net.distances(seeds, closed)[far]).all() for seeds, far in votes
        ):
            yield Fault(Kind.BACKWARDS, f"gate {gate.number}, a checkpoint")


class _RoadNet:
    """The road's triangles, joined where they share an edge."""

    def __init__(self, road: Triangles) -> None:
        self._centres = road.corners.mean(axis=1)
        places = np.rint(road.corners.reshape(-1, 3) / _SAME_VERTEX)
        vertices = np.unique(places, axis=0, return_inverse=True)[1].reshape(-1, 3)
        edges = np.sort(np.stack([vertices, np.roll(vertices, 1, axis=1)], axis=2)).reshape(-1, 2)
        order = np.lexsort(edges.T)
        shared = np.flatnonzero((edges[order[1:]] == edges[order[:-1]]).all(axis=1))
        pairs = np.column_stack([order[shared], order[shared + 1]]) // 3
        self._steps = np.concatenate([pairs, pairs[:, ::-1]])
        spans = lengths(np.diff(self._centres[self._steps], axis=1)[:, 0])
        self._onward: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for (start, end), span in zip(self._steps.tolist(), spans.tolist(), strict=True):
            self._onward[start].append((end, span))

    def steps_through(self, gate: _OneWay) -> Ints:
        """The triangle behind the gate, and the one ahead, of each step forwards through it."""
        past = gate.past(self._centres)[self._steps]
        across = (past[:, 0] < 0) & (past[:, 1] >= 0)
        (starts, ends), (before, after) = self._centres[self._steps[across].T], past[across].T
        met = starts + (ends - starts) * (before / (before - after))[:, None]
        low, high = gate.corners[:, 2].min() - MOST_OVER_ROAD, gate.corners[:, 2].max()
        inside = gate.is_in_line(met) & (low <= met[:, 2]) & (met[:, 2] <= high)
        return np.asarray(self._steps[across][inside])

    def distances(self, seeds: Ints, closed: Ints) -> Floats:
        """To each triangle, by way of no closed step."""
        barred = {*map(tuple, closed.tolist()), *map(tuple, closed[:, ::-1].tolist())}
        distances = np.full(len(self._centres), np.inf)
        pending = sorted((0.0, seed) for seed in seeds.tolist())
        while pending:
            distance, triangle = heapq.heappop(pending)
            if distance < distances[triangle]:
                distances[triangle] = distance
                for other, span in self._onward[triangle]:
                    if (triangle, other) not in barred:
                        heapq.heappush(pending, (distance + span, other))
        return distances


def _one_way_gates(gates: Gates, action: int) -> list[_OneWay]:
    corners, normals = in_units(gates.quads, "corner_"), in_units(gates.quads, "normal_")
    found = []
    for number, quad in enumerate(gates.quads):
        along, against = (action in dict(gate_events(gates, quad, way)) for way in (True, False))
        if along != against:
            found.append(_OneWay(number, corners[number], normals[number] * (1 if along else -1)))
    return found


def _against_the_paths(places: Floats, headings: Floats, course: Course) -> Bools:
    points = course.paths.points
    against = np.zeros(len(places), bool)
    if len(points):
        positions, ways = in_units(points), headings_of(points)
        for slot, (place, heading) in enumerate(zip(places, headings, strict=True)):
            gaps = lengths(positions - place)
            against[slot] = (dots(ways[gaps <= gaps.min() + _SAME_ROAD], heading) < _OPPOSED).all()
    return against
