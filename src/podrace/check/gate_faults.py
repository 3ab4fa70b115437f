"""Gates that lanes miss or that stand off the road; gates and slots that face backwards."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from podrace.check.lane_faults import MOST_OVER_ROAD, LaneLines
from podrace.check.report import FaultKind, Found
from podrace.support.records import Bools, Floats, Ints
from podrace.track import course
from podrace.track.course import CHECKPOINT, LAP_LINE, Gates, Paths, gate_events, gate_numbers
from podrace.track.decode.gate_decoder import GateSides, headings_of
from podrace.track.geometry import QUAD_HALVES, UP, Triangles, dots, first_hits, in_units, lengths

# A gate stands between two sections' lanes, so each lane is drawn on at both ends to reach it.
_EXTRA_STEPS = 1.5
_LEAST_EXTRA = 12.0
_TIMING_GATES = {LAP_LINE: "the lap line", CHECKPOINT: "a checkpoint"}
_PLUMB_LINES = 128  # on each of a gate's diagonals

_GRID_REACH = 200.0
_SAME_ROAD = 10.0  # a path point this much further than the nearest may still be a slot's own
_OPPOSED = -0.5
_GATE_MARGIN = 2.0
_SAME_VERTEX = 0.1


def sides_of(gates: Gates) -> list[GateSides]:
    """The gates as they were before they became tables."""
    corners, normals = in_units(gates.quads, "corner_"), in_units(gates.quads, "normal_")
    along, against = (
        [list(dict(gate_events(gates, quad, way))) for quad in gates.quads] for way in (True, False)
    )
    return list(map(GateSides, corners, normals, along, against))


class _Crossings:
    """Finds which lanes pass through which gates."""

    def __init__(self, lines: LaneLines, gates: Gates) -> None:
        self.lines, self.gates, self._sides = lines, gates, sides_of(gates)
        # Recovery and start lanes need not run from gate to gate.
        kinds = lines.lanes.lanes["constraint"][lines.owners[lines.steps]] & course.LANE_TYPE_MASK
        steps = lines.steps[~np.isin(kinds, [course.RECOVERY_LANE, course.START_LANE])]
        self.owners = lines.owners[steps]
        starts, ends = lines.positions[steps], lines.positions[steps + 1]
        spans = np.maximum(lengths(ends - starts), 1e-9)[:, None]
        extra = (ends - starts) * np.maximum(_EXTRA_STEPS, _LEAST_EXTRA / spans)
        self.starts = starts - extra * (np.diff(self.owners, prepend=-1) != 0)[:, None]
        self.ends = ends + extra * (np.diff(self.owners, append=-1) != 0)[:, None]

    def steps_through(self, numbers: list[int]) -> dict[int, Ints]:
        halves = np.reshape([self._sides[n].corners[QUAD_HALVES] for n in numbers], (-1, 3, 3))
        triangles = Triangles(halves, halves[:, 0], np.zeros(len(halves), np.int64))
        _, hit = first_hits(triangles, self.starts, self.ends)
        steps = np.flatnonzero(hit >= 0)
        return {gate: steps[hit[steps] // 2 == place] for place, gate in enumerate(numbers)}

    def lanes_of(self, steps: Ints) -> set[int]:
        return set(self.owners[steps].tolist())

    def any_runs(self, action: int, gate: int, steps: Ints) -> bool:
        """Whether any of these steps through the gate goes the way that runs this action."""
        own = self._sides[gate]
        is_along = dots(self.ends[steps] - self.starts[steps], own.normal) > 0
        return bool(np.where(is_along, action in own.along, action in own.against).any())

    def lanes_passing(self, gate: int, sections: set[int]) -> set[int]:
        """The lanes of these sections that cross the gate's plane, inside the gate or not."""
        chosen = np.isin(self.lines.lanes.lanes["section"], list(sections))[self.owners]
        corner, normal = self._sides[gate].corners[0], self._sides[gate].normal
        before, after = (dots(p[chosen] - corner, normal) < 0 for p in (self.starts, self.ends))
        return set(self.owners[chosen][before != after].tolist())


def gates_missed(lines: LaneLines, gates: Gates) -> Iterator[Found]:
    crossings = _Crossings(lines, gates)
    for action, role in _TIMING_GATES.items():
        yield from _timing_gates_missed(crossings, action, role)
    yield from _section_gates_missed(crossings)


def gates_off_the_road(gates: Gates, road: Triangles) -> Iterator[Found]:
    """For a course with no lanes: a timing gate that no car can drive through counts no lap."""
    shares = np.linspace(0, 1, _PLUMB_LINES)[:, None, None, None]
    for action, role in _TIMING_GATES.items():
        numbers = list(gate_numbers(gates, action))
        corners = in_units(gates.quads[numbers], "corner_").reshape(-1, 4, 3)
        tops = corners[:, :2] * (1 - shares) + corners[:, 2:] * shares
        bottoms, heights = tops.copy(), corners[..., 2]
        tops[..., 2] = heights.max(axis=1, keepdims=True)
        bottoms[..., 2] = heights.min(axis=1, keepdims=True) - MOST_OVER_ROAD
        _, hit = first_hits(road, tops.reshape(-1, 3), bottoms.reshape(-1, 3))
        for place in np.flatnonzero((hit.reshape(tops.shape[:-1]) < 0).all(axis=(0, 2))):
            yield FaultKind.GATE_MISSED, f"no road passes through gate {numbers[place]}, {role}"


def _timing_gates_missed(crossings: _Crossings, action: int, role: str) -> Iterator[Found]:
    """Where one lane of a section passes through a timing gate, all must, or through its twin."""
    numbers = gate_numbers(crossings.gates, action)
    steps = crossings.steps_through(list(numbers))
    through = {gate: crossings.lanes_of(steps[gate]) for gate in numbers}
    sections = crossings.lines.lanes.lanes["section"]
    timed: dict[int, set[int]] = defaultdict(set)
    for gate, lanes in through.items():
        timed[numbers[gate]] |= lanes
    for gate, lanes in through.items():
        if not lanes:
            yield FaultKind.GATE_MISSED, f"no lane passes through gate {gate}, {role}"
            continue
        if not crossings.any_runs(action, gate, steps[gate]):
            yield FaultKind.BACKWARDS, f"gate {gate}, {role}"
        passing = crossings.lanes_passing(gate, {int(sections[lane]) for lane in lanes})
        for lane in sorted(passing - timed[numbers[gate]]):
            name = crossings.lines.name(lane)
            yield FaultKind.GATE_MISSED, f"{name} misses gate {gate}, {role}"


def _section_gates_missed(crossings: _Crossings) -> Iterator[Found]:
    """A lane must come from its own section's gate, and lead to another's."""
    started = gate_numbers(crossings.gates, course.NEW_SECTION)
    own_gates = {section: gate for gate, section in reversed(started.items())}
    entered = defaultdict(set)
    for gate, steps in crossings.steps_through(list(started)).items():
        for lane in crossings.lanes_of(steps):
            entered[lane].add(started[gate])
    for lane in np.unique(crossings.owners).tolist():
        name, section = crossings.lines.name(lane), crossings.lines.lanes.lanes[lane].section
        if section not in own_gates:
            yield FaultKind.GATE_MISSED, f"no gate starts section {section}"
        elif section not in entered[lane]:
            yield FaultKind.GATE_MISSED, f"{name} misses gate {own_gates[section]}, its start"
        if len(own_gates) > 1 and not entered[lane] - {section}:
            yield FaultKind.GATE_MISSED, f"{name} misses the gate of the next section"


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


def slot_faults(grid: Floats, gates: Gates, paths: Paths) -> Iterator[Found]:
    places, headings = grid[:, 0], grid[:, 1] / lengths(grid[:, 1])[:, None]
    is_backwards, is_past = np.zeros((2, len(grid)), bool)
    positions, ways = in_units(paths.points), headings_of(paths.points)
    for number, (place, heading) in enumerate(zip(places, headings, strict=True)):
        gaps = lengths(positions - place)
        near = ways[gaps <= gaps.min(initial=np.inf) + _SAME_ROAD]
        is_backwards[number] = len(near) and (dots(near, heading) < _OPPOSED).all()
    if lines := _one_way_gates(gates, LAP_LINE):
        line = min(lines, key=lambda line: lengths(places - line.corners.mean(axis=0)).min())
        past, agreement = line.past(places), dots(headings, line.forwards)
        at_line = line.is_in_line(places) & (np.abs(past) < _GRID_REACH)
        is_backwards |= at_line & (agreement < _OPPOSED)
        is_past = at_line & (agreement > -_OPPOSED) & (past >= 0)
    # Without paths, the grid's own heading has said which way the line is crossed.
    if len(paths.points) == 0 and is_past.mean() > 0.5:
        yield FaultKind.BACKWARDS, "the grid faces away from the lap line"
        return
    for slot in np.flatnonzero(is_backwards):
        yield FaultKind.BACKWARDS, f"grid slot {slot}"
    for slot in np.flatnonzero(is_past):
        yield FaultKind.GRID_PAST_THE_LINE, f"slot {slot}"


def backward_checkpoints(gates: Gates, road: Triangles) -> Iterator[Found]:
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
        sides = (from_line, at_line[:, 1], ahead, behind), (to_line, at_line[:, 0], behind, ahead)
        votes = [(seeds, far) for d, seeds, near, far in sides if d[near].min() < d[far].min()]
        # One side of the line is enough only if no way leads from it round the gate.
        is_cut_off = (np.isinf(net.distances(seeds, closed)[far]).all() for seeds, far in votes)
        if len(votes) == 2 or any(is_cut_off):
            yield FaultKind.BACKWARDS, f"gate {gate.number}, a checkpoint"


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
        self._spans = lengths(np.diff(self._centres[self._steps], axis=1)[:, 0])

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
        from scipy.sparse import csgraph, csr_array

        count = len(self._centres)
        is_open = ~np.isin(np.sort(self._steps) @ [count, 1], np.sort(closed) @ [count, 1])
        net = csr_array((self._spans[is_open], tuple(self._steps[is_open].T)), (count, count))
        return np.asarray(csgraph.dijkstra(net, indices=seeds, min_only=True))


def _one_way_gates(gates: Gates, action: int) -> list[_OneWay]:
    ways = [(n, gate.corners, gate.way_through(action)) for n, gate in enumerate(sides_of(gates))]
    return [_OneWay(number, corners, way) for number, corners, way in ways if way is not None]
