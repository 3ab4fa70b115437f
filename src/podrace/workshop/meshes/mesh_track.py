"""A track from a mesh and a route."""

import re

import numpy as np

from podrace.files.scenery import ROAD, TERRAIN_SHIFT, VISIBLE, WALL, Scenery, Sector
from podrace.files.track_file import END_OF_CHAIN, StoredDirection, StoredEvent, StoredGate
from podrace.files.write_track import LARGE_PAGE
from podrace.support.errors import InputError
from podrace.support.records import Bools, Floats
from podrace.track.geometry import LEVEL, Triangles, lengths
from podrace.track.model import Surfaces
from podrace.workshop import sections
from podrace.workshop.builder import Build, new_track
from podrace.workshop.description import Impossible
from podrace.workshop.dressing.faces import Faces, sector_groups, welded, with_area
from podrace.workshop.generator.corridor import FoundRoad
from podrace.workshop.generator.floor_map import STEEPEST_ROAD, STEEPEST_WALL
from podrace.workshop.generator.generate import Lap, Route, both_ways, lay_lap, map_floor
from podrace.workshop.generator.pathless import add_paths
from podrace.workshop.meshes.markers import (
    GATE,
    PIT,
    NamedGate,
    named_gates,
    named_grid,
    named_pits,
    route_line,
)
from podrace.workshop.meshes.mesh_file import MeshFile, Piece
from podrace.workshop.meshes.textures import coloured, painted
from podrace.workshop.paint.panorama import atmosphere
from podrace.workshop.paint.themes import THEMES

REPAIR_SECONDS = 3.0
MOST_FROM_THE_LINE = 100.0  # a route's start, from a named lap line

_BY_SLOPE = ROAD | WALL
_KINDS = {"road": ROAD, "wall": WALL, "scenery": 0, "prop": 0}
_OBJECT = re.compile(r"(invisible )?(road|wall|scenery|prop)s?(?![a-z])(?! and )")
_MATERIAL = re.compile(r"\((road|wall|scenery)(?:, slip (\d{1,3}))?\)")


def mesh_track(mesh: MeshFile, route: Route | None = None) -> Build:
    try:
        return _mesh_track(mesh, route)
    except Impossible as error:
        raise InputError(mesh.path, str(error)) from error


def _mesh_track(mesh: MeshFile, route: Route | None) -> Build:
    gates, pits = named_gates(mesh), named_pits(mesh)
    routes = _routes(mesh, route or route_line(mesh), gates)
    pieces = [piece for piece in mesh.pieces if not re.match(f"{GATE}|{PIT}", piece.name)]
    faces, pages = painted(mesh.path, pieces, LARGE_PAGE)
    counts = [len(piece.corners) for piece in pieces]
    faces.properties |= np.repeat(np.array([*map(_properties, pieces)], np.int64), counts)
    faces = with_area(faces)
    timed = [gate for gate in gates if gate.kind != "section"]
    places = [gate.point.place for gate in timed]
    lap = lay_lap(map_floor(_surfaces(faces), routes[0]), routes, pits, places)
    directions = both_ways(lap, routes, pits, places)
    _settle_slopes(faces, lap)
    sectors = [Sector(coloured(welded(faces[g])), solid) for g, solid in sector_groups(faces)]
    sky = atmosphere(THEMES[lap.layout.description.theme])
    track = new_track(list(directions), Scenery(sectors, pages, atmosphere=sky), pits)
    track.repair_seconds = REPAIR_SECONDS if pits else 0.0
    if len(grid := named_grid(mesh)):
        track.directions[0].grid = directions[0].grid = grid
    if len(timed) > 1:
        for index, made in enumerate(directions):
            track.directions[index] = _timed_by(timed, made, lap.main, bool(index))
            add_paths(track, index, made, 0, along=True, turned=False)
    return Build(track, lap.layout)


def _routes(mesh: MeshFile, route: Route | None, gates: list[NamedGate]) -> list[Route]:
    """Gates make a route too. If that fails, some may have been left facing backwards."""
    if route and gates:
        line = gates[0].point
        if lengths(line.place - route[0].place) > MOST_FROM_THE_LINE:
            raise InputError(mesh.path, f"the route must start at '{line.label}'")
        return [[route[0]._replace(place=line.place), *route[1:]]]
    if route:
        return [route]
    if not gates:
        cause = "has no line called 'route' and no 'gate 0 (lap line)', so it needs --route"
        raise InputError(mesh.path, cause)
    points = [gate.point for gate in gates]
    return [points, [point._replace(way=None) for point in points]]


def _properties(piece: Piece) -> int:
    """An object's name outranks its material's."""
    of_object, of_material = _OBJECT.match(piece.name), _MATERIAL.search(piece.finish.name)
    kind = of_object[2] if of_object else of_material[1] if of_material else ""
    slip = min(int(of_material[2] or 0), 255) if of_material else 0
    is_shown = not piece.name.startswith("invisible")
    return _KINDS.get(kind, _BY_SLOPE) | VISIBLE * is_shown | slip << TERRAIN_SHIFT


def _surfaces(faces: Faces) -> Surfaces:
    """Whatever may be road is, until the lap has been found."""

    def triangles(chosen: Bools) -> Triangles:
        return Triangles(faces.points[chosen, :3], faces.facing[chosen, 0], faces.pages[chosen] * 0)

    kinds = faces.properties & _BY_SLOPE
    if not kinds.any():
        raise Impossible("it has no solid faces")
    return Surfaces(triangles(kinds & ROAD != 0), triangles(kinds == WALL))


def _settle_slopes(faces: Faces, lap: Lap) -> None:
    """At around 45°, a face is a ramp if the lap runs up or down it, and else a leaning wall."""
    rise = np.abs(faces.facing[:, 0, 2])
    is_road = rise >= STEEPEST_WALL
    steep = np.flatnonzero(~is_road & (rise >= STEEPEST_ROAD))
    for road in lap.layout.roads:
        if isinstance(road, FoundRoad):
            is_road[steep] |= _is_driven(road, faces.points[steep, :3], faces.facing[steep, 0])
    is_open = faces.properties & _BY_SLOPE == _BY_SLOPE
    faces.properties[is_open] &= ~np.where(is_road, WALL, ROAD)[is_open]


def _is_driven(road: FoundRoad, corners: Floats, normals: Floats) -> Bools:
    stations, offsets, heights = road.beside(corners.mean(axis=1))
    along = np.abs((normals[:, :2] * road.heading[stations]).sum(axis=1))
    spare = np.where(along > 0.7 * lengths(normals * LEVEL), 2 * road.half[stations], 0)
    return np.asarray((np.abs(offsets) < road.half[stations] + spare) & (np.abs(heights) < 6))


def _timed_by(
    gates: list[NamedGate], made: StoredDirection, main: FoundRoad, reverse: bool
) -> StoredDirection:
    """The direction with these timing gates, and no others."""
    kinds = (
        sections.LAP,
        sections.LAP_BACKWARDS,
        sections.CHECKPOINT,
        sections.CHECKPOINT_BACKWARDS,
    )
    stations = main.beside(np.array([gate.point.place for gate in gates]))[0]
    stored = []
    for (kind, (label, _, corners, way)), station in zip(gates, stations, strict=True):
        assert corners is not None and way is not None
        station = 0 if kind == "lap line" else station
        if not main.passes_through(corners):
            raise Impossible(f"the lap does not pass through '{label}'")
        normal = way * np.sign(way[:2] @ main.heading[station]) * (-1 if reverse else 1)
        stored.append(StoredGate(corners, normal, *((0, 1) if kind == "lap line" else (2, 3))))
    order = [0, *sorted(range(1, len(gates)), key=stations.__getitem__, reverse=reverse)]
    events = [StoredEvent(kind, 0, END_OF_CHAIN) for kind in kinds]
    return StoredDirection(events, stored, order, made.grid, made.paths)
