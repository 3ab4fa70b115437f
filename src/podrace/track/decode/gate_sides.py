"""Reads a direction's gates, and settles which crossing runs which chain."""

from typing import NamedTuple

import numpy as np

from podrace.files.track_file import StoredDirection, StoredGate, TrackFile
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Table
from podrace.track.course import LAP_LINE, PathPoint
from podrace.track.decode.chains import chain_actions
from podrace.track.decode.findings import Findings, UnraceableError, refuse_above
from podrace.track.decode.graph import Graph
from podrace.track.rays import dots, lengths

MOST_GATES = 4_000
_IN_LINE = 0.01
_OTHER_ROAD = 50.0


class GateSides(NamedTuple):
    corners: Floats
    normal: Floats
    along: list[int]  # the actions of a crossing along the normal
    against: list[int]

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


def read_gates(file: TrackFile, direction: StoredDirection, findings: Findings) -> list[GateSides]:
    refuse_above(MOST_GATES, len(direction.gates), "gates")
    gates = []
    for index, gate in enumerate(direction.gates):
        try:
            along, against = (
                chain_actions(file, direction.events, first, findings)
                for first in (gate.positive_chain, gate.negative_chain)
            )
        except UnraceableError as error:
            raise UnraceableError(f"gate {index}: {error}") from error
        gates.append(GateSides(gate.corners, _unit_normal(gate), along, against))
    if not any(LAP_LINE in gate.along + gate.against for gate in gates):
        raise UnraceableError("no gate is a lap line (P-Chrono Tour)")
    return gates


def orient_gates(
    gates: list[GateSides], graph: Graph, grid: Floats, findings: Findings
) -> list[GateSides]:
    """The gates as read, or with their chains exchanged if cars would cross the line backwards."""
    lines = [gate for gate in gates if LAP_LINE in gate.along + gate.against]
    agreement = sum(
        float(dots(line.forwards(LAP_LINE), _way_through(line, graph, grid))) for line in lines
    )
    findings.read_as("positive crossing", f"{'against' if agreement < 0 else 'along'} the normal")
    if agreement < 0:
        return [gate._replace(along=gate.against, against=gate.along) for gate in gates]
    return gates


def _way_through(line: GateSides, graph: Graph, grid: Floats) -> Floats:
    if len(graph.points) == 0:
        return np.asarray(grid[line.distances(grid[:, 0]).argmin(), 1])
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
