"""Decodes a whole track."""

import numpy as np

from podrace.files.track_file import StoredDirection, StoredPaths, TrackFile
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.track.choices import Difficulty
from podrace.track.course import Course, Paths
from podrace.track.course_cells import point_cells
from podrace.track.decode.findings import Findings, UnraceableError
from podrace.track.decode.gate_sides import ReadGates, read_gates
from podrace.track.decode.gates import decode_gates
from podrace.track.decode.graph import decode_graph
from podrace.track.decode.road_shape import measure_road
from podrace.track.decode.steps import lap_ends
from podrace.track.decode.surfaces import decode_surfaces
from podrace.track.model import Direction, Surfaces, Track
from podrace.track.rays import lengths

_NO_PATHS = StoredPaths(np.zeros((0, 3)), [], 0.0, [], [])


def decode_track(file: TrackFile, name: str, source: str) -> Track:
    """A direction that cannot be raced is left out, with its reason, so the rest can be used."""
    findings = Findings()
    surfaces = decode_surfaces(file.scenery)
    directions, refusals = {}, {}
    for reverse, way in ((False, "forward"), (True, "reverse")):
        if reverse >= len(file.directions):
            refusals[reverse] = f"cannot be raced: it has no {way} direction"
        else:
            try:
                directions[reverse] = _direction(file, file.directions[reverse], surfaces, findings)
            except UnraceableError as error:
                refusals[reverse] = f"cannot be raced in the {way} direction: {error}"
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
        assumptions=findings.assumptions,
    )


def _direction(
    file: TrackFile, stored: StoredDirection, surfaces: Surfaces, findings: Findings
) -> Direction:
    gates = read_gates(file, stored, findings)
    _validate_grid(stored.grid)
    courses = {}
    for difficulty, paths in zip(Difficulty, stored.paths, strict=True):
        try:
            usable = paths if paths is not None and paths.links else _NO_PATHS
            courses[difficulty] = _course(stored, gates, usable, surfaces, findings)
        except UnraceableError as error:
            raise UnraceableError(f"on {difficulty}, {error}") from error
        except InputError as error:
            raise UnraceableError(f"on {difficulty}, {error.cause}") from error
    return Direction(stored.grid, courses)


def _validate_grid(grid: Floats) -> None:
    if len(grid) == 0:
        raise UnraceableError("it has no starting grid")
    if len(flat := np.flatnonzero(lengths(np.cross(grid[:, 1], grid[:, 2])) < 1e-3)):
        raise UnraceableError(f"grid slot {flat[0]} faces no way")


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
