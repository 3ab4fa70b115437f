"""Gates that a lane misses."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from podrace.check.faults import Fault, Kind
from podrace.check.geometry import LaneLines, gate_numbers
from podrace.support.records import Floats
from podrace.track.course import (
    CHECKPOINT,
    LANE_TYPE_MASK,
    LAP_LINE,
    NEW_SECTION,
    RECOVERY_LANE,
    START_LANE,
    Gates,
)
from podrace.track.model import Triangles
from podrace.track.positions import in_units
from podrace.track.rays import dots, first_hits, lengths

# A gate stands between two sections' lanes, so each lane is drawn on at both ends to reach it.
_EXTRA_STEPS = 1.5
_LEAST_EXTRA = 12.0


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

    def lanes_through(self, numbers: list[int]) -> dict[int, set[int]]:
        corners = in_units(self.gates.quads[numbers], "corner_").reshape(-1, 4, 3)
        halves: Floats = corners[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)
        triangles = Triangles(halves, halves[:, 0], np.zeros(len(halves), np.int64))
        _, hit = first_hits(triangles, self.starts, self.ends)
        through: dict[int, set[int]] = {number: set() for number in numbers}
        for step in np.flatnonzero(hit >= 0):
            through[numbers[hit[step] // 2]].add(int(self.owners[step]))
        return through

    def lanes_passing(self, gate: int, sections: set[int]) -> set[int]:
        """The lanes of these sections that cross the gate's plane, inside the gate or not."""
        chosen = np.isin(self.lines.lanes.lanes["section"], list(sections))[self.owners]
        quad = self.gates.quads[gate : gate + 1]
        corner, normal = in_units(quad, "corner_")[0, 0], in_units(quad, "normal_")[0]
        before, after = (dots(p[chosen] - corner, normal) < 0 for p in (self.starts, self.ends))
        return set(self.owners[chosen][before != after].tolist())


def gate_faults(lines: LaneLines, gates: Gates) -> Iterator[Fault]:
    crossings = _Crossings(lines, gates)
    yield from _timing_gates_missed(crossings, LAP_LINE, "the lap line")
    yield from _timing_gates_missed(crossings, CHECKPOINT, "a checkpoint")
    yield from _section_gates_missed(crossings)


def _timing_gates_missed(crossings: _Crossings, action: int, role: str) -> Iterator[Fault]:
    """Where one lane of a section passes through a timing gate, all must, or through its twin."""
    numbers = gate_numbers(crossings.gates, action)
    through, sections = (
        crossings.lanes_through(list(numbers)),
        crossings.lines.lanes.lanes["section"],
    )
    timed: dict[int, set[int]] = defaultdict(set)
    for gate, lanes in through.items():
        timed[numbers[gate]] |= lanes
    for gate, lanes in through.items():
        if not lanes:
            yield Fault(Kind.GATE_MISSED, f"no lane passes through gate {gate}, {role}")
            continue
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
    for gate, lanes in crossings.lanes_through(list(started)).items():
        for lane in lanes:
            entered[lane].add(started[gate])
    for lane in np.unique(crossings.owners).tolist():
        name, section = crossings.lines.name(lane), crossings.lines.lanes.lanes[lane].section
        if section not in own_gates:
            yield Fault(Kind.GATE_MISSED, f"no gate starts section {section}")
        elif section not in entered[lane]:
            yield Fault(Kind.GATE_MISSED, f"{name} misses gate {own_gates[section]}, its start")
        if len(own_gates) > 1 and not entered[lane] - {section}:
            yield Fault(Kind.GATE_MISSED, f"{name} misses the gate of the next section")
