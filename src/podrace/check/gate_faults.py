"""Gates that a lane misses or crosses backwards, and timing gates that stand off the road."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from podrace.check.faults import Fault, Kind
from podrace.check.geometry import LaneLines
from podrace.check.lane_faults import MOST_OVER_ROAD
from podrace.support.records import Floats, Ints
from podrace.track.course import (
    CHECKPOINT,
    LANE_TYPE_MASK,
    LAP_LINE,
    NEW_SECTION,
    RECOVERY_LANE,
    START_LANE,
    Gates,
    gate_events,
    gate_numbers,
)
from podrace.track.geometry import Triangles, dots, first_hits, in_units, lengths

# A gate stands between two sections' lanes, so each lane is drawn on at both ends to reach it.
_EXTRA_STEPS = 1.5
_LEAST_EXTRA = 12.0
_TIMING_GATES = {LAP_LINE: "the lap line", CHECKPOINT: "a checkpoint"}
_PLUMB_LINES = 128  # on each of a gate's diagonals


class _Crossings:
    """Finds which lanes pass through which gates."""

    def __init__(self, lines: LaneLines, gates: Gates) -> None:
        self.lines, self.gates = lines, gates
        # Recovery and start lanes need not run from gate to gate.
        kinds = lines.lanes.lanes["constraint"][lines.owners[lines.steps]] & LANE_TYPE_MASK
        steps = lines.steps[~np.isin(kinds, [RECOVERY_LANE, START_LANE])]
        self.owners = lines.owners[steps]
        starts, ends = lines.positions[steps], lines.positions[steps + 1]
        spans = np.maximum(lengths(ends - starts), 1e-9)[:, None]
        extra = (ends - starts) * np.maximum(_EXTRA_STEPS, _LEAST_EXTRA / spans)
        self.starts = starts - extra * (np.diff(self.owners, prepend=-1) != 0)[:, None]
        self.ends = ends + extra * (np.diff(self.owners, append=-1) != 0)[:, None]

    def steps_through(self, numbers: list[int]) -> dict[int, Ints]:
        corners = in_units(self.gates.quads[numbers], "corner_").reshape(-1, 4, 3)
        halves: Floats = corners[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)
        triangles = Triangles(halves, halves[:, 0], np.zeros(len(halves), np.int64))
        _, hit = first_hits(triangles, self.starts, self.ends)
        steps = np.flatnonzero(hit >= 0)
        return {gate: steps[hit[steps] // 2 == place] for place, gate in enumerate(numbers)}

    def lanes_of(self, steps: Ints) -> set[int]:
        return set(self.owners[steps].tolist())

    def any_runs(self, action: int, gate: int, steps: Ints) -> bool:
        """Whether any of these steps through the gate goes the way that runs this action."""
        normal = in_units(self.gates.quads[gate : gate + 1], "normal_")[0]
        ways = np.unique(dots(self.ends[steps] - self.starts[steps], normal) > 0)
        events = (gate_events(self.gates, self.gates.quads[gate], along) for along in ways)
        return any(kind == action for chain in events for kind, _ in chain)

    def lanes_passing(self, gate: int, sections: set[int]) -> set[int]:
        """The lanes of these sections that cross the gate's plane, inside the gate or not."""
        chosen = np.isin(self.lines.lanes.lanes["section"], list(sections))[self.owners]
        quad = self.gates.quads[gate : gate + 1]
        corner, normal = in_units(quad, "corner_")[0, 0], in_units(quad, "normal_")[0]
        before, after = (dots(p[chosen] - corner, normal) < 0 for p in (self.starts, self.ends))
        return set(self.owners[chosen][before != after].tolist())


def gate_faults(lines: LaneLines, gates: Gates) -> Iterator[Fault]:
    crossings = _Crossings(lines, gates)
    for action, role in _TIMING_GATES.items():
        yield from _timing_gates_missed(crossings, action, role)
    yield from _section_gates_missed(crossings)


def gates_off_the_road(gates: Gates, road: Triangles) -> Iterator[Fault]:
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
            yield Fault(Kind.GATE_MISSED, f"no road passes through gate {numbers[place]}, {role}")


def _timing_gates_missed(crossings: _Crossings, action: int, role: str) -> Iterator[Fault]:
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
            yield Fault(Kind.GATE_MISSED, f"no lane passes through gate {gate}, {role}")
            continue
        if not crossings.any_runs(action, gate, steps[gate]):
            yield Fault(Kind.BACKWARDS, f"gate {gate}, {role}")
        passing = crossings.lanes_passing(gate, {int(sections[lane]) for lane in lanes})
        for lane in sorted(passing - timed[numbers[gate]]):
            yield Fault(
                Kind.GATE_MISSED, f"{crossings.lines.name(lane)} misses gate {gate}, {role}"
            )


def _section_gates_missed(crossings: _Crossings) -> Iterator[Fault]:
    """A lane must come from its own section's gate, and lead to another's."""
    started = gate_numbers(crossings.gates, NEW_SECTION)
    own_gates = {section: gate for gate, section in reversed(started.items())}
    entered = defaultdict(set)
    for gate, steps in crossings.steps_through(list(started)).items():
        for lane in crossings.lanes_of(steps):
            entered[lane].add(started[gate])
    for lane in np.unique(crossings.owners).tolist():
        name, section = crossings.lines.name(lane), crossings.lines.lanes.lanes[lane].section
        if section not in own_gates:
            yield Fault(Kind.GATE_MISSED, f"no gate starts section {section}")
        elif section not in entered[lane]:
            yield Fault(Kind.GATE_MISSED, f"{name} misses gate {own_gates[section]}, its start")
        if len(own_gates) > 1 and not entered[lane] - {section}:
            yield Fault(Kind.GATE_MISSED, f"{name} misses the gate of the next section")
