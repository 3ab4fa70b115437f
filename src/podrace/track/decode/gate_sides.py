"""Reads a direction's gates, and settles which crossing runs which chain."""

from typing import NamedTuple

import numpy as np

from podrace.files.track_file import StoredDirection, StoredGate, TrackFile
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Table
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NO_CHAIN, Chains, PathPoint
from podrace.track.decode.chains import (
    BACKWARDS,
    Compiler,
    TimingFinder,
    follow_chains,
    macro_chains,
    settle_sides,
)
from podrace.track.decode.graph import Graph
from podrace.track.decode.link_lanes import NODE_TOLERANCE
from podrace.track.geometry import dots, lengths
from podrace.track.model import Findings, UnraceableError, refuse_above

MOST_GATES = 4_000
_IN_LINE = 0.01
_OTHER_ROAD = 50.0
_ABREAST = 30.0
_GRID_TO_LINE = 200.0


class GateSides(NamedTuple):
    corners: Floats
    normal: Floats
    along: list[int]  # the actions of a crossing along the normal
    against: list[int]
    doubtful: frozenset[int] = frozenset()  # actions that the file runs only now and then
    chains: tuple[int, int] = (NO_CHAIN, NO_CHAIN)  # the first steps, along and against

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
            sides[index] = sides[index].without(LAP_LINE, BACKWARDS[LAP_LINE])
            findings.assume(f"gate {index}, a lap line only under some condition, is not one")
    return ReadGates(sides, chains, direction)


def gate_sides(file: TrackFile, direction: StoredDirection, findings: Findings) -> ReadGates:
    """As the chains have them, with no thought of where the gates stand."""
    gates, macros = direction.gates[:MOST_GATES], macro_chains(file, findings)
    finder, compiler = TimingFinder(macros, file.macro_tables), Compiler(file, macros, findings)
    firsts = [first for gate in gates for first in (gate.positive_chain, gate.negative_chain)]
    chains = follow_chains(file, direction.events, firsts, findings, "the gates")
    timings = {first: finder.timing(chain) for first, chain in chains.items()}
    steps = {first: compiler.add(chain) for first, chain in chains.items()}
    sides = []
    for index, gate in enumerate(gates):
        stored = timings[gate.positive_chain], timings[gate.negative_chain]
        along, against = settle_sides(*stored)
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


def headings_of(points: Table[PathPoint]) -> Floats:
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
