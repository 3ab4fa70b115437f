"""Settles which crossing of a gate runs which chain, and numbers the checkpoints as driven."""

from typing import NamedTuple

import numpy as np

from podrace.files.track_file import (
    StoredConstraint,
    StoredDirection,
    StoredGate,
    StoredPaths,
    TrackFile,
)
from podrace.support.fixed import LARGEST, ONE, to_fixed
from podrace.support.records import Floats, Table
from podrace.track import course
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NONE, Chains, Gates, Leg
from podrace.track.decode import event_chains
from podrace.track.decode.graph import Graph, reachable, steps_within_lap
from podrace.track.decode.link_lanes import NODE_TOLERANCE
from podrace.track.geometry import QUAD_HALVES, columns_of, dots, hit_shares, in_units, lengths
from podrace.track.model import Findings, UnraceableError, refuse_above

MOST_GATES, MOST_CHECKPOINT_GATES = 4_000, 128

_IN_LINE = 0.01
_OTHER_ROAD = 50.0
_ABREAST = 30.0
_GRID_TO_LINE = 200.0
_WORD = 0xFFFFFFFF


class GateSides(NamedTuple):
    corners: Floats
    normal: Floats
    along: list[int]  # the actions of a crossing along the normal
    against: list[int]
    doubtful: frozenset[int] = frozenset()  # actions that the file runs only now and then
    # The first steps, along and against.
    chains: tuple[int, int] = (course.NO_CHAIN, course.NO_CHAIN)

    def runs(self, action: int) -> bool:
        return action in self.along or action in self.against

    @property
    def role(self) -> int | None:
        """What it is first of all: the lap line, a checkpoint or a section's start."""
        return next(filter(self.runs, (LAP_LINE, CHECKPOINT, NEW_SECTION)), None)

    def way_through(self, action: int) -> Floats | None:
        """If only one way runs the action."""
        return self.forwards(action) if (action in self.along) != (action in self.against) else None

    def turned(self) -> "GateSides":
        along, against = self.chains
        return self._replace(along=self.against, against=self.along, chains=(against, along))

    def without(self, *actions: int) -> "GateSides":
        along, against = ([a for a in s if a not in actions] for s in (self.along, self.against))
        return self._replace(along=along, against=against)

    def is_abreast_of(self, other: "GateSides") -> bool:
        """Beside it, as a pit lane's line is, so that no car goes through both."""
        centre = self.corners.mean(axis=0)
        from_plane = abs(float(dots(centre - other.corners[0], other.normal)))
        return from_plane < _ABREAST and other.distances(centre[None])[0] > from_plane + _IN_LINE

    def forwards(self, action: int) -> Floats:
        return self.normal if action in self.along else -self.normal

    def distances(self, positions: Floats) -> Floats:
        """From each position to the quad, taken as the rectangle round it."""
        edge = max(np.roll(self.corners, -1, axis=0) - self.corners, key=lambda e: dots(e, e))
        edge = edge / max(float(lengths(edge)), 1e-9)
        axes = np.array([self.normal, edge, np.cross(self.normal, edge)])
        spans, placed = dots(self.corners[:, None], axes), dots(positions[:, None], axes)
        return lengths(placed - np.clip(placed, spans.min(axis=0), spans.max(axis=0)))

    def misfits(self, positions: Floats, headings: Floats) -> Floats:
        """Least for a point that is near and whose road goes through the quad, not over it."""
        distances = self.distances(positions)
        from_plane = np.abs(dots(positions - self.corners[0], self.normal))
        is_beside = distances > from_plane + _IN_LINE
        sideways = 1 - np.abs(dots(headings, self.normal))
        return np.asarray(distances + _OTHER_ROAD * (is_beside + sideways))


class ReadGates(NamedTuple):
    """What a direction's three courses share."""

    sides: list[GateSides]
    chains: Chains
    direction: StoredDirection


def read_gates(file: TrackFile, direction: StoredDirection, findings: Findings) -> ReadGates:
    refuse_above(MOST_GATES, len(direction.gates), "gates")
    if file.release == "oem":
        # Nothing that is read by unconfirmed numbers is worth reporting.
        _confirm_oem_numbers(gate_sides(file, direction, Findings()).sides, direction)
        findings.assume("its events, which OEM tracks do not name, have the inferred numbers")
    sides, chains, _ = gate_sides(file, direction, findings)
    lines = [index for index, gate in enumerate(sides) if gate.runs(LAP_LINE)]
    if not lines:
        raise UnraceableError("no gate is a lap line (P-Chrono Tour)")
    sure = [index for index in lines if LAP_LINE not in sides[index].doubtful]
    real = sides[min(sure or lines, key=lambda index: _from_grid(sides[index], direction))]
    for index in set(lines) - set(sure):
        if sides[index] is not real and not sides[index].is_abreast_of(real):
            sides[index] = sides[index].without(LAP_LINE, event_chains.BACKWARDS[LAP_LINE])
            findings.assume(f"gate {index}, a lap line only under some condition, is not one")
    return ReadGates(sides, chains, direction)


def gate_sides(file: TrackFile, direction: StoredDirection, findings: Findings) -> ReadGates:
    """As the chains have them, with no thought of where the gates stand."""
    gates, macros = direction.gates[:MOST_GATES], event_chains.macro_chains(file, findings)
    finder = event_chains.TimingFinder(macros, file.macro_tables)
    compiler = event_chains.Compiler(file, macros, findings)
    firsts = [first for gate in gates for first in (gate.positive_chain, gate.negative_chain)]
    chains = event_chains.follow_chains(file, direction.events, firsts, findings, "the gates")
    timings = {first: finder.timing(chain) for first, chain in chains.items()}
    steps = {first: compiler.add(chain) for first, chain in chains.items()}
    sides = []
    for index, gate in enumerate(gates):
        stored = timings[gate.positive_chain], timings[gate.negative_chain]
        along, against = event_chains.settle_sides(*stored)
        if (along, against) != stored:
            findings.assume(f"gate {index}'s timing events conflict, and the likelier are kept")
        sure = {action for side in (along, against) for action in side if side[action]}
        doubtful = frozenset({*along, *against} - sure)
        own = steps[gate.positive_chain], steps[gate.negative_chain]
        normal = _unit_normal(gate)
        sides.append(GateSides(gate.corners, normal, [*along], [*against], doubtful, own))
    if any(gate.doubtful for gate in sides):
        findings.assume("timing events under a condition or in a changing macro always run")
    return ReadGates(sides, compiler.finish(direction), direction)


def _confirm_oem_numbers(gates: list[GateSides], direction: StoredDirection) -> None:
    unconfirmed = "an OEM track does not name its events, and the inferred numbers do not fit:"
    if not any(g.runs(LAP_LINE) and _from_grid(g, direction) <= _GRID_TO_LINE for g in gates):
        raise UnraceableError(f"{unconfirmed} no gate by the grid runs event 25, the lap line")
    starts = [
        paths.positions[lane.first_position]
        for paths in filter(None, direction.paths)
        for section in paths.sections
        for lane in section[:2]
        if 0 <= lane.first_position < len(paths.positions)
    ]
    if starts:
        places = np.array(starts)
        fits = [g.distances(places).min() <= NODE_TOLERANCE for g in gates if g.runs(NEW_SECTION)]
        if 2 * sum(fits) <= len(fits):
            raise UnraceableError(f"{unconfirmed} lanes do not begin where event 36 is run")


def _from_grid(gate: GateSides, direction: StoredDirection) -> float:
    return float(gate.distances(direction.grid[:, 0]).min(initial=np.inf))


def orient_gates(
    gates: list[GateSides], graph: Graph, grid: Floats, findings: Findings
) -> list[GateSides]:
    """The gates as read, or with their chains exchanged if cars would cross the line backwards."""
    lines = [gate for gate in gates if gate.way_through(LAP_LINE) is not None]
    agreement = sum(dots(g.forwards(LAP_LINE), _driven_way(g, graph, grid)) for g in lines)
    findings.read_as("positive crossing", f"{'against' if agreement < 0 else 'along'} the normal")
    return [gate.turned() for gate in gates] if agreement < 0 else gates


def _driven_way(line: GateSides, graph: Graph, grid: Floats) -> Floats:
    if len(graph.points) == 0:
        nearest = line.distances(grid[:, 0]).argsort()[:3]  # so that one stray slot is outvoted
        return np.asarray(grid[nearest, 1].mean(axis=0))
    headings = headings_of(graph.points)
    # A gate may be wide enough to reach an opposite carriageway; its own road is nearer its middle.
    off_centre = lengths(graph.positions - line.corners.mean(axis=0))
    return np.asarray(headings[(line.misfits(graph.positions, headings) + off_centre).argmin()])


def headings_of(points: Table[course.PathPoint]) -> Floats:
    level = [points["heading_x"] / ONE, points["heading_y"] / ONE]
    return np.column_stack([*level, np.zeros(len(points))])


def _unit_normal(gate: StoredGate) -> Floats:
    """The stored normal if it is about 1 long, as N3's precision needs; else the quad's."""
    normal = gate.normal
    if 0.5 <= lengths(normal) <= 1.5:
        return normal
    if lengths(normal) == 0:
        normal = np.cross(gate.corners[2] - gate.corners[0], gate.corners[3] - gate.corners[1])
    return np.asarray(to_fixed(normal / max(float(lengths(normal)), 1e-9)) / ONE)


class _GatePass(NamedTuple):
    """Where the paths go through one gate."""

    gate: int
    value_before: int
    value_after: int
    links_before: frozenset[int]
    links_after: frozenset[int]


def number_checkpoints(
    gates: list[GateSides], listed: list[int], graph: Graph
) -> tuple[dict[int, int], Table[Leg]]:
    """Each checkpoint gate's number, where it can be told, and a leg for each count from 0."""
    timed = [i for i, gate in enumerate(gates) if gate.runs(CHECKPOINT)]
    refuse_above(MOST_CHECKPOINT_GATES, len(timed), "checkpoint gates")
    if len(graph.points) == 0:
        in_order = [gate for gate in dict.fromkeys(listed) if gate in timed]
        legs = Leg.table(len(in_order or timed) + 1, highest=LARGEST, lowest=-LARGEST)
        return {gate: number for number, gate in enumerate(in_order, 1)}, legs
    groups: list[list[_GatePass]] = []
    for passage in sorted(_passages(gates, timed, graph), key=lambda p: -p.value_before):
        # Gates on parallel branches are one checkpoint.
        if groups and not any(_leads_to(graph, twin, passage) for twin in groups[-1]):
            groups[-1].append(passage)
        else:
            groups.append([passage])
    legs = Leg.table(
        len(groups) + 1,
        highest=[LARGEST, *(min(p.value_after for p in group) for group in groups)],
        lowest=[*(max(p.value_before for p in group) for group in groups), -LARGEST],
    )
    return {p.gate: number for number, group in enumerate(groups, 1) for p in group}, legs


def _passages(gates: list[GateSides], timed: list[int], graph: Graph) -> list[_GatePass]:
    earlier, later = steps_within_lap(graph)
    values, links = graph.points["value"], graph.points["link"]
    passages = []
    for index in timed:
        gate = gates[index]
        is_behind = dots(graph.positions - gate.corners[0], gate.forwards(CHECKPOINT)) < 0
        steps = np.flatnonzero(is_behind[earlier] & ~is_behind[later])
        start, end = graph.positions[earlier[steps]], graph.positions[later[steps]]
        # A little longer, since a point may lie in the gate's very plane.
        spare = (end - start) / 8
        halves = gate.corners[QUAD_HALVES][:, None]
        steps = steps[np.isfinite(hit_shares(halves, start - spare, end + spare)).any(axis=0)]
        if len(steps):
            before, after = earlier[steps], later[steps]
            bounds = int(values[before].max()), int(values[after].min())
            ends = (frozenset(links[points].tolist()) for points in (before, after))
            passages.append(_GatePass(index, *bounds, *ends))
    return passages


def _leads_to(graph: Graph, first: _GatePass, second: _GatePass) -> bool:
    """Whether a car can drive through one gate and then the other, within a lap."""
    start_values = graph.points["value"][graph.links["first_point"]]

    def onward(link: int) -> list[int]:
        node = graph.nodes[graph.links[link].end_node]
        leaving = graph.node_links[node.first_out : node.first_out + node.out_count].tolist()
        return [n for n in leaving if second.value_before <= start_values[n] < start_values[link]]

    return bool(reachable(first.links_after, onward) & second.links_before)


def decode_gates(
    read: ReadGates, paths: StoredPaths, graph: Graph, findings: Findings
) -> tuple[Gates, Chains, Table[Leg]]:
    gates = orient_gates(read.sides, graph, read.direction.grid, findings)
    listed = read.direction.timing_gates
    gates = _without_doubtful_checkpoints(gates, listed, graph, findings)
    numbers, legs = number_checkpoints(gates, listed, graph)
    gates = _without_undoing_on_the_way(gates, numbers, graph, findings)
    _note_wild_speeds(paths, findings)
    chains = read.chains
    if len(chains.steps) > 1:
        chains = chains._replace(gates=_gate_chains(gates, paths.constraints))
    sections = _sections_started(gates, graph, findings)
    return _gate_tables(gates, numbers, sections, len(legs) - 1), chains, legs


def _without_doubtful_checkpoints(
    gates: list[GateSides], listed: list[int], graph: Graph, findings: Findings
) -> list[GateSides]:
    """No lap waits for a gate that is a checkpoint only now and then, unless the file lists it."""
    timed = {index for index, gate in enumerate(gates) if gate.runs(CHECKPOINT)}
    lines = {index for index in timed if gates[index].runs(LAP_LINE)}
    doubted = {i for i in timed if CHECKPOINT in gates[i].doubtful} - (set(listed) - lines)
    if doubted and len(graph.points) and len(timed) <= MOST_CHECKPOINT_GATES:
        # One on another branch, or off the paths, may be some cars' only way past a real one.
        numbers, _ = number_checkpoints(gates, listed, graph)
        real = {numbers.get(index) for index in timed - doubted}
        doubted = {i for i in doubted if i in lines or (i in numbers and numbers[i] not in real)}
    for index in sorted(doubted):
        findings.assume(f"gate {index}, a checkpoint only under some condition, is not one")
    return [
        gate.without(CHECKPOINT, course.CHECKPOINT_BACKWARDS) if index in doubted else gate
        for index, gate in enumerate(gates)
    ]


def _without_undoing_on_the_way(
    gates: list[GateSides], numbers: dict[int, int], graph: Graph, findings: Findings
) -> list[GateSides]:
    """A gate that undoes the progress of cars that follow the paths would let no lap count."""
    if len(graph.points) == 0:
        return gates
    undoing = [
        *((i, course.CHECKPOINT_BACKWARDS) for i in range(len(gates)) if i not in numbers),
        *((i, course.LAP_LINE_BACKWARDS) for i, g in enumerate(gates) if not g.runs(LAP_LINE)),
    ]
    gates = list(gates)
    for index, action in [(i, a) for i, a in undoing if gates[i].runs(a)][:MOST_CHECKPOINT_GATES]:
        # Would the paths pass a checkpoint that faced this way?
        trial = GateSides(gates[index].corners, gates[index].forwards(action), [CHECKPOINT], [])
        if number_checkpoints([trial], [], graph)[0]:
            gates[index] = gates[index].without(action)
            findings.assume(f"gate {index}, a timing gate that faces backwards, undoes nothing")
    return gates


def _gate_chains(gates: list[GateSides], rows: list[StoredConstraint]) -> Table[course.GateChains]:
    """What a row's guide means is unknown, so of a gate's rows the mildest is taken."""
    along, against = np.array([gate.chains for gate in gates]).T
    table = course.GateChains.table(len(gates), along=along, against=against, constraint=NONE)
    for gate, _, word in sorted(rows, key=lambda row: _mildness(row.constraint)):
        if 0 <= gate < len(gates) and not word & course.DISABLED_LANE:
            table["constraint"][gate] = word & _WORD
    return table


def _mildness(word: int) -> tuple[int, int]:
    kind, speed = word & course.LANE_TYPE_MASK, (word & _WORD) >> course.SPEED_SHIFT
    return {course.LIMIT_SPEED: (2, speed), course.REQUIRE_SPEED: (1, -speed)}.get(kind, (0, 0))


def _note_wild_speeds(paths: StoredPaths, findings: Findings) -> None:
    lanes = (lane.constraint for section in paths.sections for lane in section)
    for word in {*lanes, *(row.constraint for row in paths.constraints)}:
        if word & course.LANE_TYPE_MASK in (course.REQUIRE_SPEED, course.LIMIT_SPEED):
            speed = (word & _WORD) >> course.SPEED_SHIFT
            is_believed = course.LOWEST_SPEED <= speed <= course.HIGHEST_SPEED
            reading = "taken as km/h" if is_believed else "ignored, being unlikely as km/h"
            findings.read_as("speed constraints", reading)


def _gate_tables(
    gates: list[GateSides], checkpoints: dict[int, int], sections: dict[int, int], in_a_lap: int
) -> Gates:
    def numbered(gate: int, action: int) -> tuple[int, int]:
        numbers = sections if action == NEW_SECTION else checkpoints
        return action, numbers.get(gate, course.ANY_CHECKPOINT)

    chains = [
        [numbered(i, action) for action in chain if action != NEW_SECTION or i in sections]
        for i, gate in enumerate(gates)
        for chain in (gate.along, gate.against)
    ]
    counts = np.array([len(chain) for chain in chains])
    firsts = np.cumsum(counts) - counts
    actions, numbers = np.array([event for chain in chains for event in chain]).T
    corners = np.array([gate.corners for gate in gates])
    normals = np.array([gate.normal for gate in gates])
    quads = course.Gate.table(
        len(gates),
        **columns_of(corners, "corner_"),
        **columns_of(normals, "normal_"),
        along_first=firsts[::2],
        along_count=counts[::2],
        against_first=firsts[1::2],
        against_count=counts[1::2],
    )
    events = course.Event.table(len(actions), action=actions, number=numbers)
    return Gates(quads, events, course.gate_cells(quads), in_a_lap)


def _sections_started(gates: list[GateSides], graph: Graph, findings: Findings) -> dict[int, int]:
    """For each Troncon gate, the section whose lanes begin at it."""
    usable = graph.lanes.lanes[graph.lanes.lanes["entry"] != NONE]
    if len(usable) == 0:
        return {}
    starts = in_units(graph.lanes.lane_points[usable["first_point"]])
    headings = headings_of(graph.points[usable["entry"]])
    sections = {}
    for index, gate in enumerate(gates):
        if gate.runs(NEW_SECTION):
            near = np.flatnonzero(gate.distances(starts) <= NODE_TOLERANCE)
            if len(near) == 0:
                findings.assume(f"gate {index}, a Troncon where no lane begins, starts no section")
                continue
            best = near[gate.misfits(starts[near], headings[near]).argmin()]
            sections[index] = int(usable["section"][best])
    if not sections:
        raise UnraceableError("it has race paths, but no gate starts a section (Troncon)")
    is_in_order = list(sections.values()) == list(range(len(sections)))
    findings.read_as("Troncon's section", f"{'in' if is_in_order else 'not in'} the gates' order")
    return sections
