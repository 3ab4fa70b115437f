"""Every step that a tracker can take on a graph, and where a lap ends."""

import numpy as np

from podrace.support.records import Ints
from podrace.track.cells import spread_runs
from podrace.track.decode.graph import Graph


def steps_within_lap(graph: Graph) -> tuple[Ints, Ints]:
    """The earlier and the later point of each step that does not cross the lap line."""
    links, nodes = graph.links, graph.nodes
    lasts = links["first_point"] + links["point_count"] - 1
    inner = np.setdiff1d(np.arange(len(graph.points)), lasts)
    arriving, branch = spread_runs(nodes["out_count"][links["end_node"]])
    leaving = graph.node_links[nodes["first_out"][links["end_node"][arriving]] + branch]
    earlier = np.concatenate([inner, lasts[arriving]])
    later = np.concatenate([inner + 1, links["first_point"][leaving]])
    values = graph.points["value"]
    within = values[later] - values[earlier] <= graph.lap_length >> 1
    return earlier[within], later[within]


def lap_ends(graph: Graph) -> Ints:
    """The points with no step onwards, other than dead ends in the middle of the lap."""
    values = graph.points["value"]
    if len(values) == 0:
        return np.zeros(0, np.int64)
    ends = np.union1d(
        np.setdiff1d(np.arange(len(values)), steps_within_lap(graph)[0]), [values.argmin()]
    )
    return np.asarray(ends[values[ends] <= values.min() + graph.lap_length // 16], np.int64)
