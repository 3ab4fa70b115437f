"""Lays a course's gates out as the tables that the rules read."""

import numpy as np

from podrace.track.course import (
    ANY_CHECKPOINT,
    NEW_SECTION,
    NONE,
    Event,
    Gate,
    Gates,
)
from podrace.track.course_cells import gate_cells
from podrace.track.decode.findings import Findings, UnraceableError
from podrace.track.decode.gate_sides import GateSides, headings_of
from podrace.track.decode.graph import Graph
from podrace.track.decode.link_fit import NODE_TOLERANCE
from podrace.track.positions import columns_of, in_units


def gate_tables(
    gates: list[GateSides],
    checkpoint_numbers: dict[int, int],
    checkpoints: int,
    graph: Graph,
    findings: Findings,
) -> Gates:
    sections = _sections_started(gates, graph, findings)
    chains = [
        [
            (
                action,
                sections[i] if action == NEW_SECTION else checkpoint_numbers.get(i, ANY_CHECKPOINT),
            )
            for action in chain
            if action != NEW_SECTION or sections
        ]
        for i, gate in enumerate(gates)
        for chain in (gate.along, gate.against)
    ]
    counts = np.array([len(chain) for chain in chains])
    firsts = np.cumsum(counts) - counts
    actions, numbers = np.array([event for chain in chains for event in chain]).T
    corners = np.array([gate.corners for gate in gates])
    normals = np.array([gate.normal for gate in gates])
    quads = Gate.table(
        len(gates),
        **columns_of(corners, "corner_"),
        **columns_of(normals, "normal_"),
        along_first=firsts[::2],
        along_count=counts[::2],
        against_first=firsts[1::2],
        against_count=counts[1::2],
    )
    events = Event.table(len(actions), action=actions, number=numbers)
    return Gates(quads, events, gate_cells(quads), checkpoints)


def _sections_started(gates: list[GateSides], graph: Graph, findings: Findings) -> dict[int, int]:
    """For each Troncon gate, the section whose lanes begin at it."""
    usable = graph.lanes.lanes[graph.lanes.lanes["entry"] != NONE]
    if len(usable) == 0:
        return {}
    starts = in_units(graph.lanes.lane_points[usable["first_point"]])
    headings = headings_of(graph.points[usable["entry"]])
    sections = {}
    for index, gate in enumerate(gates):
        if NEW_SECTION in gate.along + gate.against:
            near = np.flatnonzero(gate.distances(starts) <= NODE_TOLERANCE)
            if len(near) == 0:
                raise UnraceableError(f"gate {index} is a Troncon, but no lane begins at it")
            best = near[gate.misfits(starts[near], headings[near]).argmin()]
            sections[index] = int(usable["section"][best])
    if not sections:
        raise UnraceableError("it has race paths, but no gate starts a section (Troncon)")
    is_in_order = list(sections.values()) == list(range(len(sections)))
    findings.read_as("Troncon's section", f"{'in' if is_in_order else 'not in'} the gates' order")
    return sections
