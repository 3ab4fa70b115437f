"""Numbers a course's checkpoints in the order driven, and bounds the legs between them."""

from typing import NamedTuple

import numpy as np

from podrace.support.fixed import LARGEST
from podrace.support.records import Table
from podrace.track.course import CHECKPOINT, Leg
from podrace.track.decode.findings import refuse_above
from podrace.track.decode.gate_sides import GateSides
from podrace.track.decode.graph import Graph
from podrace.track.decode.steps import steps_within_lap
from podrace.track.rays import dots, hit_shares

MOST_CHECKPOINT_GATES = 128


class _Passage(NamedTuple):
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
    timed = [i for i, gate in enumerate(gates) if CHECKPOINT in gate.along + gate.against]
    refuse_above(MOST_CHECKPOINT_GATES, len(timed), "checkpoint gates")
    if len(graph.points) == 0:
        in_order = [gate for gate in dict.fromkeys(listed) if gate in timed]
        legs = Leg.table(len(in_order or timed) + 1, highest=LARGEST, lowest=-LARGEST)
        return {gate: number for number, gate in enumerate(in_order, 1)}, legs
    groups: list[list[_Passage]] = []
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


def _passages(gates: list[GateSides], timed: list[int], graph: Graph) -> list[_Passage]:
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
        halves = gate.corners[[[0, 1, 2], [0, 2, 3]]][:, None]
        steps = steps[np.isfinite(hit_shares(halves, start - spare, end + spare)).any(axis=0)]
        if len(steps):
            before, after = earlier[steps], later[steps]
            bounds = int(values[before].max()), int(values[after].min())
            ends = (frozenset(links[points].tolist()) for points in (before, after))
            passages.append(_Passage(index, *bounds, *ends))
    return passages


def _leads_to(graph: Graph, first: _Passage, second: _Passage) -> bool:
    """Whether a car can drive through one gate and then the other, within a lap."""
    start_values = graph.points["value"][graph.links["first_point"]]
    reached, pending = set(first.links_after), list(first.links_after)
    while pending:
        link = pending.pop()
        node = graph.nodes[graph.links[link].end_node]
        for onward in graph.node_links[node.first_out : node.first_out + node.out_count].tolist():
            if (
                onward not in reached
                and second.value_before <= start_values[onward] < start_values[link]
            ):
                reached.add(onward)
                pending.append(onward)
    return bool(reached & second.links_before)
