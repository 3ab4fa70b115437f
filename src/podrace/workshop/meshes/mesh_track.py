"""A track from a mesh and a route, with any gates, grid and pits that it names as `export` does."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.files.scenery import ROAD, TERRAIN_SHIFT, VISIBLE, WALL, Scenery, Sector
from podrace.files.track_file import END_OF_CHAIN, Pit, StoredDirection, StoredEvent, StoredGate
from podrace.files.write_track import LARGE_PAGE
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST_UNITS
from podrace.support.records import Bools, Floats
from podrace.support.sheets import METRES, Column, read_sheet
from podrace.track.geometry import LEVEL, UP, Triangles, lengths, unit
from podrace.track.model import Surfaces
from podrace.workshop.builder import Build, new_track
from podrace.workshop.description import Impossible, blaming
from podrace.workshop.dressing.faces import Faces, sector_groups, welded, with_area
from podrace.workshop.generator import generate
from podrace.workshop.generator.corridor import FoundRoad
from podrace.workshop.generator.floor_map import STEEPEST_ROAD, STEEPEST_WALL
from podrace.workshop.generator.generate import Lap, Route, RoutePoint
from podrace.workshop.meshes.mesh_file import MeshFile, Piece
from podrace.workshop.meshes.textures import coloured, painted
from podrace.workshop.paint.panorama import atmosphere
from podrace.workshop.paint.themes import THEMES
from podrace.workshop.race_paths import PIT_HEIGHT
from podrace.workshop.sections import TIMING_EVENTS

GATE = r"gate (\d{1,6}) ?\((lap line|checkpoint|section|other)\)"
PIT = r"repair zone"
MOST_ROUTE_POINTS = 1_000_000

_ROUTE_COLUMNS = [Column(axis, units=METRES) for axis in "xyz"]

REPAIR_SECONDS = 3.0
MOST_FROM_THE_LINE = 100.0  # a route's start, from a named lap line

_BY_SLOPE = ROAD | WALL
_KINDS = {"road": ROAD, "wall": WALL, "scenery": 0, "prop": 0}
_OBJECT = re.compile(r"(invisible )?(road|wall|scenery|prop)s?(?![a-z])(?! and )")
_MATERIAL = re.compile(r"\((road|wall|scenery)(?:, slip (\d{1,3}))?\)")


class NamedGate(NamedTuple):
    kind: str
    point: RoutePoint


def read_route(path: Path, scale: float = 1.0) -> Route:
    sheet = read_sheet(path, _ROUTE_COLUMNS, header_optional=True, most_rows=MOST_ROUTE_POINTS)
    points = np.column_stack([sheet.columns[axis] for axis in "xyz"]) * scale
    return route_through(path, points, [f"the route's row {row}" for row in sheet.rows])


def route_through(path: Path, points: Floats, labels: list[str] | None = None) -> Route:
    if len(points) < 3:
        raise InputError(path, f"a route needs at least 3 points, and this has {len(points)}")
    if np.abs(points).max() > LARGEST_UNITS:
        raise InputError(path, f"the route has a point over {LARGEST_UNITS:,} from the origin")
    labels = labels or [f"the route's point {n}" for n in range(1, len(points) + 1)]
    return list(map(RoutePoint, labels, points))


def route_line(mesh: MeshFile) -> Route | None:
    """The line called `route`, or else the only one. It starts as its first edge does."""
    named = [name for name in mesh.lines if name.startswith("route")]
    if len(named or mesh.lines) != 1:
        return None
    segments = mesh.lines[next(iter(named or mesh.lines))]
    places, ends = np.unique(segments.reshape(-1, 3).round(3), axis=0, return_inverse=True)
    pairs = [(a, b) for a, b in ends.reshape(-1, 2).tolist() if a != b]
    if not pairs or all(b == a for (_, b), (a, _) in zip(pairs, pairs[1:], strict=False)):  # noqa: RUF007
        return route_through(mesh.path, np.concatenate([segments[:1, 0], segments[:, 1]]))
    joined: dict[int, list[int]] = {}
    for a, b in (*pairs, *((b, a) for a, b in pairs)):
        joined.setdefault(a, []).append(b)
    tips = [place for place in ends.ravel().tolist() if len(joined.get(place, [])) == 1]
    order = [tips[0], *joined[tips[0]]] if tips else list(pairs[0])
    while len(order) < len(joined) and len(joined[order[-1]]) == 2 and order[-1] != order[0]:
        order.append(sum(joined[order[-1]]) - order[-2])
    if len(set(order)) < len(joined):
        raise InputError(mesh.path, "its route must be one line, with no branches or breaks")
    return route_through(mesh.path, places[order])


def named_gates(mesh: MeshFile) -> list[NamedGate]:
    """In the order of their numbers, from the lap line. None count without one."""
    gates = []
    for found, piece in sorted(mesh.named(GATE), key=lambda each: int(each[0][1])):
        plan, low, high = _footprint(piece.corners)
        ends = (plan[0] + plan[3]) / 2, (plan[1] + plan[2]) / 2
        corners = np.array([*ends, *ends[::-1]]) + np.outer([low, low, high, high], UP)
        if high - low < 1 or lengths(ends[1] - ends[0]) < 1:
            raise InputError(mesh.path, f"'{found[0]}' must stand upright across the road")
        a, b, c = piece.corners.swapaxes(0, 1)
        way = unit(np.cross(ends[1] - ends[0], UP))
        way *= -1 if way @ np.cross(b - a, c - a).sum(axis=0) < 0 else 1
        if found[2] != "other":
            gates.append(NamedGate(found[2], RoutePoint.at_gate(found[0], corners, way)))
    first = next((n for n, gate in enumerate(gates) if gate.kind == "lap line"), None)
    if first is None and any(gate.kind == "checkpoint" for gate in gates):
        raise InputError(mesh.path, "has checkpoints, but no 'gate 0 (lap line)'")
    return [] if first is None else gates[first:] + gates[:first]


def named_grid(mesh: MeshFile) -> Floats:
    """(slots, 3, 3): position, forward axis, left axis."""
    slots = [
        (int(found[1]), [place, *unit(np.array(axes))])
        for name, (place, *axes) in mesh.empties.items()
        if (found := re.match(r"grid slot (\d{1,6})", name))
    ]
    return np.reshape([slot for _, slot in sorted(slots, key=lambda each: each[0])], (-1, 3, 3))


def named_pits(mesh: MeshFile) -> list[Pit]:
    boxes = [_footprint(piece.corners) for _, piece in mesh.named(PIT)]
    return [Pit(plan + low * UP, PIT_HEIGHT + high - low) for plan, low, high in boxes]


def _footprint(corners: Floats) -> tuple[Floats, float, float]:
    """The least rectangle round some triangles, with its long side first; their foot and top."""
    points = corners.reshape(-1, 3)
    sides = (np.roll(corners, 1, axis=1) - corners).reshape(-1, 3)[:600] * LEVEL
    ahead = unit(np.vstack([sides[lengths(sides) > 1e-3], [1.0, 0, 0]]))
    axes = np.stack([ahead, np.cross(UP, ahead)], axis=1)
    sizes = np.ptp(axes @ points.T, axis=2)
    best = (sizes + 0.01).prod(axis=1).argmin()
    axes = axes[best, np.argsort(-sizes[best])]
    (back, right), (front, left) = (points @ axes.T).min(axis=0), (points @ axes.T).max(axis=0)
    plan = np.array([(back, right), (front, right), (front, left), (back, left)]) @ axes
    return plan, float(points[:, 2].min()), float(points[:, 2].max())


def mesh_track(mesh: MeshFile, route: Route | None = None) -> Build:
    gates, pits = named_gates(mesh), named_pits(mesh)
    routes = _routes(mesh, route or route_line(mesh), gates)
    pieces = [piece for piece in mesh.pieces if not re.match(f"{GATE}|{PIT}", piece.name)]
    faces, pages = painted(mesh.path, pieces, LARGE_PAGE)
    counts = [len(piece.corners) for piece in pieces]
    faces.properties |= np.repeat(np.array([*map(_properties, pieces)], np.int64), counts)
    faces = with_area(faces)
    timed = [gate for gate in gates if gate.kind != "section"]
    places = [gate.point.place for gate in timed]
    with blaming(mesh.path):
        floor = generate.map_floor(_surfaces(faces), routes[0])
        lap = generate.lay_lap(floor, routes, pits, places)
        directions = generate.both_ways(lap, routes, pits, places)
    _settle_slopes(faces, lap)
    sectors = [Sector(coloured(welded(faces[g])), solid) for g, solid in sector_groups(faces)]
    sky = atmosphere(THEMES[lap.description.theme])
    track = new_track(list(directions), Scenery(sectors, pages, atmosphere=sky), pits)
    track.repair_seconds = REPAIR_SECONDS if pits else 0.0
    if len(grid := named_grid(mesh)):
        track.directions[0].grid = directions[0].grid = grid
    if len(timed) > 1:
        for index, made in enumerate(directions):
            with blaming(mesh.path):
                track.directions[index] = _timed_by(timed, made, lap.main, bool(index))
            generate.add_paths(track, index, made, 0, along=True, turned=False)
    return Build(track, lap)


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
    for road in lap.roads:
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
    events = [StoredEvent(kind, 0, END_OF_CHAIN) for kind in TIMING_EVENTS]
    return StoredDirection(events, stored, order, made.grid, made.paths)
