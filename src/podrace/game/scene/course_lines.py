"""A course's paths and gates as shapes, in track units."""

import numpy as np

from podrace.support.records import Ints
from podrace.track.course import CHECKPOINT, LAP_LINE, Gates, Paths, gate_events


def link_lines(paths: Paths) -> list[Ints]:
    """Each link's points, followed by the first point of a link that leaves its end."""
    lines = []
    for link in paths.links:
        node = paths.nodes[link.end_node]
        onward = paths.node_links[node.first_out : node.first_out + min(node.out_count, 1)]
        own = np.arange(link.first_point, link.first_point + link.point_count)
        lines.append(np.concatenate([own, paths.links["first_point"][onward]]))
    return [line for line in lines if len(line) > 1]


def timing_numbers(gates: Gates) -> dict[int, int]:
    """For each timing gate: 0 if it is the lap line, and otherwise its checkpoint."""
    numbers = {}
    for index, gate in enumerate(gates.quads):
        for action, number in gate_events(gates, gate, True) + gate_events(gates, gate, False):
            if action == LAP_LINE:
                numbers[index] = 0
            elif action == CHECKPOINT:
                numbers[index] = number or len(gates.quads) + index
    return numbers
