"""Decodes a whole track, and measures the road at each path point for the follower."""

from dataclasses import replace

import numpy as np

from podrace.files.scenery import ROAD, TERRAIN_SHIFT, WALL, Scenery
from podrace.files.track_file import StoredDirection, StoredPaths, TrackFile
from podrace.support.errors import InputError
from podrace.support.fixed import to_fixed
from podrace.support.records import Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.choices import USUAL_LAPS, Difficulty
from podrace.track.course import Course, Paths, point_cells
from podrace.track.decode.gate_decoder import ReadGates, decode_gates, read_gates
from podrace.track.decode.graph import Graph, decode_graph, lap_ends
from podrace.track.geometry import LEVEL, UP, Triangles, dots, first_hits, in_units, lengths
from podrace.track.model import Direction, Findings, Surfaces, Track, UnraceableError

WIDEST_SIDE = 120.0
USUAL_SIDE = 60.0  # walls are sought this far first, and no further from a point in the air
STEEPEST_BANK = 1.0
_ROAD_ABOVE, _ROAD_BELOW = 2.0, 4.0
_SIGHT_HEIGHT = 0.5
_LEAST_FLOOR_NORMAL = 0.7  # upwards: a flatter wall is a floor
_PROBE_SPACING = 6.0
_PROBE_DEPTH, _PROBE_DEPTH_A_UNIT = 3.0, 0.25  # the floor may curve away from its bank
_POST_POINTS = 2  # what narrows the road for no more points than this is a post, not its edge

_LEAST_AREA = 1e-6

NO_PATHS = StoredPaths(np.zeros((0, 3)), [], 0.0, [], [])
_LEAST_AXIS = 1e-3


def measure_road(graph: Graph, surfaces: Surfaces) -> None:
    """Fills in the heading, bank and widths of the graph's points."""
    points, positions = graph.points, graph.positions
    floors, walls = floors_and_walls(surfaces)
    heading = _headings(graph)
    leftwards = np.cross(UP, heading)
    _, under = first_hits(floors, positions + _ROAD_ABOVE * UP, positions - _ROAD_BELOW * UP)
    normals = np.concatenate([floors.normals, [UP]])[under]
    bank = -dots(normals, leftwards) / np.maximum(normals[:, 2], 1e-3)
    bank = np.clip(bank, -STEEPEST_BANK, STEEPEST_BANK)
    across = leftwards + bank[:, None] * UP
    origins, ways = np.tile(positions, (2, 1)), np.concatenate([across, -across])
    widths = _widths(floors, walls, origins, ways, np.tile(under >= 0, 2)).reshape(2, -1)
    points["left"], points["right"] = (to_fixed(_without_posts(graph, side)) for side in widths)
    points["heading_x"], points["heading_y"], _ = to_fixed(heading).T
    points["bank"] = to_fixed(bank)


def floors_and_walls(
    surfaces: Surfaces, steepest_road: float = 0.0, steepest_wall: float = _LEAST_FLOOR_NORMAL
) -> tuple[Triangles, Triangles]:
    """By the rise of their normals, which all come to point upwards."""
    corners, normals, terrain = Triangles._make(map(np.concatenate, zip(*surfaces, strict=True)))
    solid = Triangles(corners, np.where(normals[:, 2:] < 0, -normals, normals), terrain)
    is_road = np.arange(len(corners)) < len(surfaces.road.corners)
    is_floor = solid.normals[:, 2] >= np.where(is_road, steepest_road, steepest_wall)
    floors, walls = (Triangles._make(c[kept] for c in solid) for kept in (is_floor, ~is_floor))
    return floors, walls


def _widths(
    floors: Triangles, walls: Triangles, origins: Floats, ways: Floats, has_floor: Ints
) -> Floats:
    """How far it is to a wall, or to where the floor ends."""
    widths = np.zeros(len(origins))
    rays = np.arange(len(origins))
    for near, far in ((0.0, USUAL_SIDE), (USUAL_SIDE, WIDEST_SIDE)):
        eyes = origins[rays] + _SIGHT_HEIGHT * UP
        shares, _ = first_hits(walls, eyes + near * ways[rays], eyes + far * ways[rays])
        widths[rays] = near + np.minimum(shares, 1) * (far - near)
        rays = rays[has_floor[rays] != 0]
        owners, places = spread_runs(((widths[rays] - near) // _PROBE_SPACING).astype(np.int64))
        owners, out = rays[owners], near + (places + 1) * _PROBE_SPACING
        probes = origins[owners] + out[:, None] * ways[owners]
        depth = (_PROBE_DEPTH + _PROBE_DEPTH_A_UNIT * out)[:, None] * UP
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
    level = np.where((after > before)[:, None], chord, node_to_node) * LEVEL
    level[lengths(level) == 0] = (1, 0, 0)
    return np.asarray(level / lengths(level)[:, None])


def decode_surfaces(scenery: Scenery) -> Surfaces:
    corner_parts, normal_parts = [np.zeros((0, 3, 3))], [np.zeros((0, 3))]
    property_parts = [np.zeros(0, np.int64)]
    for mesh in (sector.mesh for sector in scenery.sectors if sector.collidable):
        faces, slots = mesh.triangles()
        corner_parts.append(mesh.vertices[mesh.corners[faces[:, None], slots]])
        normal_parts.append(mesh.normals[faces])
        property_parts.append(mesh.properties[faces])
    corners, properties = np.concatenate(corner_parts), np.concatenate(property_parts)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    has_area = lengths(normals) > _LEAST_AREA

    def triangles(bit: int, front: np.ndarray) -> Triangles:
        kept = has_area & (properties & bit != 0)
        scale = np.where(front[kept] < 0, -1.0, 1.0) / lengths(normals[kept])
        terrain = (properties[kept] >> TERRAIN_SHIFT) & 0xFF
        return Triangles(corners[kept], normals[kept] * scale[:, None], terrain)

    stored_front = dots(normals, np.concatenate(normal_parts))
    return Surfaces(triangles(ROAD, normals[:, 2]), triangles(WALL, stored_front))


def decode_track(file: TrackFile, name: str, source: str) -> Track:
    """A direction that cannot be raced is left out, with its reason, so the rest can be used."""
    findings = Findings()
    surfaces = decode_surfaces(file.scenery)
    directions, refusals = {}, {}
    for reverse, way in ((False, "forward"), (True, "reverse")):
        findings.where = way
        if reverse >= len(file.directions):
            refusals[reverse] = f"has no {way} direction"
        else:
            try:
                directions[reverse] = _direction(file, file.directions[reverse], surfaces, findings)
            except InputError as error:
                refusals[reverse] = f"cannot be raced in the {way} direction: {error.cause}"
    return Track(
        name=name,
        source=source,
        layout=file.layout,
        release=file.release,
        scenery=file.scenery,
        surfaces=surfaces,
        directions=directions,
        refusals=refusals,
        drivers=dict(zip(Difficulty, [*file.drivers, [], [], []], strict=False)),
        pits=file.pits,
        repair_seconds=file.repair_seconds,
        readings=findings.readings,
        skipped_events=sorted(findings.skipped_events),
        laps=file.laps or USUAL_LAPS,
        own_name_and_laps=(file.name, file.laps),
        assumptions=findings.assumptions(),
        unusable_paths=findings.unusable_paths,
    )


def _direction(
    file: TrackFile, stored: StoredDirection, surfaces: Surfaces, findings: Findings
) -> Direction:
    gates = read_gates(file, stored, findings)
    way, grid = findings.where, _usable_grid(stored.grid, findings)
    gates = gates._replace(direction=replace(stored, grid=grid))
    courses, failures = {}, {}
    for difficulty, paths in zip(Difficulty, stored.paths, strict=True):
        findings.where = f"{way} {difficulty}"
        try:
            usable = paths if paths is not None and paths.links else NO_PATHS
            courses[difficulty] = _course(gates, usable, surfaces, findings)
        except InputError as error:
            failures[difficulty] = error.cause
    findings.where = way
    if failures:
        with_paths = [level for level, course in courses.items() if len(course.paths.links)]
        lender = min(with_paths, key=lambda level: level != Difficulty.NORMAL, default=None)
        spare = courses[lender] if lender else _course(gates, NO_PATHS, surfaces, findings)
        instead = f"those of {lender} are used" if lender else "only a player can drive it"
        for difficulty, cause in failures.items():
            courses[difficulty] = spare
            findings.unusable_paths.append(f"{way} {difficulty}: {cause}; {instead}")
    return Direction(grid, {difficulty: courses[difficulty] for difficulty in Difficulty})


def _usable_grid(grid: Floats, findings: Findings) -> Floats:
    """A slot whose axes are lost stands level, and faces as the first that faces some way."""
    is_lost = lengths(np.cross(grid[:, 1], grid[:, 2])) < _LEAST_AXIS
    if len(grid) and not is_lost.any():
        return grid
    faces_a_way = lengths(grid[:, 1] * LEVEL) >= _LEAST_AXIS
    if not faces_a_way.any():
        raise UnraceableError("it has no starting grid that faces any way")
    findings.assume(f"grid slot {is_lost.argmax()} has lost an axis, and is set level")
    ahead = np.where(faces_a_way[:, None], grid[:, 1], grid[faces_a_way.argmax(), 1]) * LEVEL
    ahead /= lengths(ahead)[:, None]
    level = np.stack([grid[:, 0], ahead, np.cross(UP, ahead)], axis=1)
    return np.where(is_lost[:, None, None], level, grid)


def _course(read: ReadGates, stored: StoredPaths, surfaces: Surfaces, findings: Findings) -> Course:
    graph = decode_graph(stored, findings)
    measure_road(graph, surfaces)
    gates, chains, legs = decode_gates(read, stored, graph, findings)
    tables = graph.nodes, graph.links, graph.node_links, graph.points
    paths = Paths(*tables, legs, lap_ends(graph), point_cells(graph.points), graph.lap_length)
    return Course(gates, graph.lanes, paths, chains)
