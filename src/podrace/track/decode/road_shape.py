"""Measures the road at each path point, so that the follower can tell roads apart."""

import numpy as np

from podrace.support.fixed import to_fixed
from podrace.support.records import Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.decode.graph import Graph
from podrace.track.geometry import Triangles, dots, first_hits, in_units, lengths
from podrace.track.model import Surfaces

WIDEST_SIDE = 120.0
USUAL_SIDE = 60.0  # walls are sought this far first, and no further from a point in the air
STEEPEST_BANK = 1.0
_UP = np.array([0.0, 0.0, 1.0])
_ROAD_ABOVE, _ROAD_BELOW = 2.0, 4.0
_SIGHT_HEIGHT = 0.5
_LEAST_FLOOR_NORMAL = 0.7  # upwards: a flatter wall is a floor
_PROBE_SPACING = 6.0
_PROBE_DEPTH, _PROBE_DEPTH_A_UNIT = 3.0, 0.25  # the floor may curve away from its bank
_POST_POINTS = 2  # what narrows the road for no more points than this is a post, not its edge


def measure_road(graph: Graph, surfaces: Surfaces) -> None:
    """Fills in the heading, bank and widths of the graph's points."""
    points, positions = graph.points, graph.positions
    floors, walls = floors_and_walls(surfaces)
    heading = _headings(graph)
    leftwards = np.cross(_UP, heading)
    _, under = first_hits(floors, positions + _ROAD_ABOVE * _UP, positions - _ROAD_BELOW * _UP)
    normals = np.concatenate([floors.normals, [_UP]])[under]
    bank = -dots(normals, leftwards) / np.maximum(normals[:, 2], 1e-3)
    bank = np.clip(bank, -STEEPEST_BANK, STEEPEST_BANK)
    across = leftwards + bank[:, None] * _UP
    origins, ways = np.tile(positions, (2, 1)), np.concatenate([across, -across])
    widths = _widths(floors, walls, origins, ways, np.tile(under >= 0, 2)).reshape(2, -1)
    points["left"], points["right"] = (to_fixed(_without_posts(graph, side)) for side in widths)
    points["heading_x"], points["heading_y"], _ = to_fixed(heading).T
    points["bank"] = to_fixed(bank)


def floors_and_walls(surfaces: Surfaces) -> tuple[Triangles, Triangles]:
    is_floor = np.abs(surfaces.walls.normals[:, 2]) >= _LEAST_FLOOR_NORMAL
    flat = Triangles._make(column[is_floor] for column in surfaces.walls)
    flat = flat._replace(normals=flat.normals * np.sign(flat.normals[:, 2:]))
    floors = Triangles._make(map(np.concatenate, zip(surfaces.road, flat, strict=True)))
    return floors, Triangles._make(column[~is_floor] for column in surfaces.walls)


def _widths(
    floors: Triangles, walls: Triangles, origins: Floats, ways: Floats, has_floor: Ints
) -> Floats:
    """How far it is to a wall, or to where the floor ends."""
    widths = np.zeros(len(origins))
    rays = np.arange(len(origins))
    for near, far in ((0.0, USUAL_SIDE), (USUAL_SIDE, WIDEST_SIDE)):
        eyes = origins[rays] + _SIGHT_HEIGHT * _UP
        shares, _ = first_hits(walls, eyes + near * ways[rays], eyes + far * ways[rays])
        widths[rays] = near + np.minimum(shares, 1) * (far - near)
        rays = rays[has_floor[rays] != 0]
        owners, places = spread_runs(((widths[rays] - near) // _PROBE_SPACING).astype(np.int64))
        owners, out = rays[owners], near + (places + 1) * _PROBE_SPACING
        probes = origins[owners] + out[:, None] * ways[owners]
        depth = (_PROBE_DEPTH + _PROBE_DEPTH_A_UNIT * out)[:, None] * _UP
        is_void = first_hits(floors, probes + depth, probes - depth)[1] < 0
        np.minimum.at(widths, owners[is_void], out[is_void] - _PROBE_SPACING / 2)
        rays = rays[widths[rays] == far]
        if len(rays) == 0:
            break
    return widths


def _without_posts(graph: Graph, widths: Floats) -> Floats:
    reach = range(1, _POST_POINTS + 1)
    before, after = (
        np.max([widths[_along_link(graph, way * n)] for n in reach], axis=0) for way in (-1, 1)
    )
    return np.asarray(np.maximum(widths, np.minimum(before, after)))


def _along_link(graph: Graph, steps: int) -> Ints:
    """The point so many steps on from each, or else the end of its link."""
    links = graph.links[graph.points["link"]]
    lasts = links["first_point"] + links["point_count"] - 1
    return np.asarray(np.clip(np.arange(len(graph.points)) + steps, links["first_point"], lasts))


def _headings(graph: Graph) -> Floats:
    """From each point's predecessor to its successor, within its link."""
    links = graph.links[graph.points["link"]]
    before, after = _along_link(graph, -1), _along_link(graph, 1)
    nodes = in_units(graph.nodes)
    node_to_node = nodes[links["end_node"]] - nodes[links["start_node"]]
    chord = graph.positions[after] - graph.positions[before]
    level = np.where((after > before)[:, None], chord, node_to_node) * (1 - _UP)
    level[lengths(level) == 0] = (1, 0, 0)
    return np.asarray(level / lengths(level)[:, None])
