"""Decodes a whole track."""

from dataclasses import replace

import numpy as np

from podrace.files.scenery import ROAD, TERRAIN_SHIFT, WALL, Scenery
from podrace.files.track_file import StoredDirection, StoredPaths, TrackFile
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.track.choices import Difficulty
from podrace.track.course import Course, Paths, point_cells
from podrace.track.decode.findings import Findings, UnraceableError
from podrace.track.decode.gate_sides import ReadGates, read_gates
from podrace.track.decode.gates import decode_gates
from podrace.track.decode.graph import decode_graph, lap_ends
from podrace.track.decode.road_shape import measure_road
from podrace.track.geometry import Triangles, dots, lengths
from podrace.track.model import Direction, Surfaces, Track

_LEAST_AREA = 1e-6

_NO_PATHS = StoredPaths(np.zeros((0, 3)), [], 0.0, [], [])
_LEVEL = np.array([1.0, 1.0, 0.0])
_LEAST_AXIS = 1e-3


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
            except UnraceableError as error:
                refusals[reverse] = f"cannot be raced in the {way} direction: {error}"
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
        assumptions=findings.assumptions(),
        unusable_paths=findings.unusable_paths,
    )


def _direction(
    file: TrackFile, stored: StoredDirection, surfaces: Surfaces, findings: Findings
) -> Direction:
    gates = read_gates(file, stored, findings)
    way, grid = findings.where, _usable_grid(stored.grid, findings)
    stored = replace(stored, grid=grid)
    courses, failures = {}, {}
    for difficulty, paths in zip(Difficulty, stored.paths, strict=True):
        findings.where = f"{way} {difficulty}"
        try:
            usable = paths if paths is not None and paths.links else _NO_PATHS
            courses[difficulty] = _course(stored, gates, usable, surfaces, findings)
        except UnraceableError as error:
            failures[difficulty] = str(error)
        except InputError as error:
            failures[difficulty] = error.cause
    findings.where = way
    if failures:
        with_paths = [level for level, course in courses.items() if len(course.paths.links)]
        lender = min(with_paths, key=lambda level: level != Difficulty.NORMAL, default=None)
        spare = courses[lender] if lender else _course(stored, gates, _NO_PATHS, surfaces, findings)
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
    faces_a_way = lengths(grid[:, 1] * _LEVEL) >= _LEAST_AXIS
    if not faces_a_way.any():
        raise UnraceableError("it has no starting grid that faces any way")
    findings.assume(f"grid slot {is_lost.argmax()} has lost an axis, and is set level")
    ahead = np.where(faces_a_way[:, None], grid[:, 1], grid[faces_a_way.argmax(), 1]) * _LEVEL
    ahead /= lengths(ahead)[:, None]
    level = np.stack([grid[:, 0], ahead, np.cross(1 - _LEVEL, ahead)], axis=1)
    return np.where(is_lost[:, None, None], level, grid)


def _course(
    direction: StoredDirection,
    read: ReadGates,
    stored: StoredPaths,
    surfaces: Surfaces,
    findings: Findings,
) -> Course:
    graph = decode_graph(stored, findings)
    measure_road(graph, surfaces)
    gates, chains, legs = decode_gates(read, direction, stored, graph, findings)
    paths = Paths(
        nodes=graph.nodes,
        links=graph.links,
        node_links=graph.node_links,
        points=graph.points,
        legs=legs,
        lap_ends=lap_ends(graph),
        cells=point_cells(graph.points),
        lap_length=graph.lap_length,
    )
    return Course(gates, graph.lanes, paths, chains)
