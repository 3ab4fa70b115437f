"""Measures the road at each path point, so that the follower can tell roads apart."""

import numpy as np

from podrace.support.fixed import to_fixed
from podrace.support.records import Floats
from podrace.track.decode.graph import Graph
from podrace.track.model import Surfaces
from podrace.track.positions import in_units
from podrace.track.rays import dots, first_hits, lengths

WIDEST_SIDE = 60.0
STEEPEST_BANK = 1.0
_UP = np.array([0.0, 0.0, 1.0])
_ROAD_ABOVE, _ROAD_BELOW = 2.0, 4.0
_SIGHT_HEIGHT = 0.5


def measure_road(graph: Graph, surfaces: Surfaces) -> None:
    """Fills in the heading, bank and widths of the graph's points."""
    points, positions = graph.points, graph.positions
    heading = _headings(graph)
    leftwards = np.cross(_UP, heading)
    _, under = first_hits(
        surfaces.road, positions + _ROAD_ABOVE * _UP, positions - _ROAD_BELOW * _UP
    )
    normals = np.concatenate([surfaces.road.normals, [_UP]])[under]
    bank = -dots(normals, leftwards) / np.maximum(normals[:, 2], 1e-3)
    bank = np.clip(bank, -STEEPEST_BANK, STEEPEST_BANK)
    eyes = positions + _SIGHT_HEIGHT * _UP
    across = (leftwards + bank[:, None] * _UP) * WIDEST_SIDE
    shares, _ = first_hits(
        surfaces.walls, np.concatenate([eyes, eyes]), np.concatenate([eyes + across, eyes - across])
    )
    points["left"], points["right"] = to_fixed(np.minimum(shares, 1) * WIDEST_SIDE).reshape(2, -1)
    points["heading_x"], points["heading_y"], _ = to_fixed(heading).T
    points["bank"] = to_fixed(bank)


def _headings(graph: Graph) -> Floats:
    """From each point's predecessor to its successor, within its link."""
    links = graph.links[graph.points["link"]]
    here = np.arange(len(graph.points))
    before = np.maximum(here - 1, links["first_point"])
    after = np.minimum(here + 1, links["first_point"] + links["point_count"] - 1)
    nodes = in_units(graph.nodes)
    node_to_node = nodes[links["end_node"]] - nodes[links["start_node"]]
    chord = graph.positions[after] - graph.positions[before]
    level = np.where((after > before)[:, None], chord, node_to_node) * (1 - _UP)
    level[lengths(level) == 0] = (1, 0, 0)
    return np.asarray(level / lengths(level)[:, None])
