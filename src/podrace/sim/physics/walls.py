"""The walls' faces, and how far a sphere is into them. Every wall is solid from both sides."""

from math import sqrt
from typing import Annotated, NamedTuple

import numpy as np

from podrace.sim.physics.floors import HIGHEST_STEP, STEP_UP, Floors, level_at, search_faces
from podrace.sim.vectors import UP, Vector, clamp, dot, load, load_row, minus, moved, scaled
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Ints, Record, Table
from podrace.track.cells import Cells, cell_items, index_faces, is_marked, squares_near
from podrace.track.course import NONE
from podrace.track.geometry import dots

WALL_REACH = 3.9  # half the longest car, and half its longest move
WIDEST_RADIUS = 1.3
OVER_THE_TOP = 0.8  # of its radius: a sphere so far over an edge is clearing it
FLUSH = 0.3  # a wall may stand this far above a floor, and still be part of it


class WallFace(Record):
    normal: Annotated[Floats, 3]
    offset: float
    swell: float  # how much further a car keeps from a leaning face, so that its wheels stay off it
    reach: float
    edge_normals: Annotated[Floats, (3, 3)]  # in the face's plane, pointing out of it
    edge_offsets: Annotated[Floats, 3]
    corners: Annotated[Floats, (3, 3)]
    entry: float  # to a car whose `up` has more than this along the normal, it is a floor


class Walls(NamedTuple):
    faces: Table[WallFace]
    cells: Cells
    squares: Ints  # of each cell: those in which a car may meet a wall


def walls_of(corners: Floats, normals: Floats, entry: Floats) -> Walls:
    sides = np.roll(corners, -1, axis=1) - corners
    outward = np.cross(sides, normals[:, None])
    winding = np.where(dots(outward[:, 0], sides[:, 1]) > 0, -1.0, 1.0)
    lengths = np.sqrt(np.maximum(dots(outward, outward), 1e-18))
    outward *= (winding[:, None] / lengths)[..., None]
    rise = normals[:, 2]
    swell = rise + np.sqrt(np.maximum(1 - rise * rise, 0))
    reach = WALL_REACH + WIDEST_RADIUS * (swell - 1)
    faces = WallFace.table(
        len(corners),
        normal=normals,
        offset=dots(normals, corners[:, 0]),
        edge_normals=outward,
        edge_offsets=dots(outward, corners),
        corners=corners,
        entry=entry,
        swell=swell,
        reach=reach,
    )
    cells = index_faces(corners, reach[:, None])
    # Seen from above, a face is the line of its middle height, and is as much wider as it leans.
    top, bottom = corners[..., 2].max(axis=1), corners[..., 2].min(axis=1)
    lines = np.column_stack([normals[:, :2], rise * (top + bottom) / 2 - faces["offset"]])
    spread = reach + abs(rise) * ((top - bottom) / 2 + reach)
    return Walls(faces, cells, squares_near(cells, lines, spread))


@inline_kernel
def _outside_edge(face: WallFace, edge: int, point: Vector) -> float:
    offset: float = face.edge_offsets[edge]
    return dot(load_row(face.edge_normals, edge), point) - offset


@inline_kernel
def outside_face(face: WallFace, point: Vector) -> float:
    outside = max(_outside_edge(face, 0, point), _outside_edge(face, 1, point))
    return max(outside, _outside_edge(face, 2, point))


@inline_kernel
def wall_near(walls: Walls, midway: Vector, spine: Vector, radius: float, move: Vector) -> bool:
    """Whether a capsule, from `midway - spine` to `midway + spine`, might meet a wall."""
    if not is_marked(walls.cells, walls.squares, midway):
        return False
    first, end = cell_items(walls.cells, midway)
    for item in range(first, end):
        face = walls.faces[walls.cells.items[item]]
        normal = load(face.normal)
        distance = abs(dot(normal, midway) - face.offset)
        thickness = radius * face.swell + abs(dot(normal, spine)) + 0.5 * abs(dot(normal, move))
        if distance < min(thickness, face.reach) and outside_face(face, midway) < face.reach:
            return True
    return False


@kernel
def deepest_wall(
    floors: Floors, walls: Walls, centre: Vector, radius: float, up: Vector
) -> tuple[float, Vector]:
    """How far a sphere of a car is into the walls, or 0, and the way out, which is level."""
    depth, way_out = 0.0, (0.0, 0.0, 0.0)
    first, end = cell_items(walls.cells, centre)
    for item in range(first, end):
        face = walls.faces[walls.cells.items[item]]
        normal = load(face.normal)
        height = dot(normal, centre) - face.offset
        room = radius * face.swell if height > 0 else radius
        if abs(height) >= room - depth or (height > 0 and dot(normal, up) > face.entry):
            continue
        outside = outside_face(face, centre)
        if outside >= radius:
            continue
        away = _from_edges(face, centre) if outside > 0 else scaled(normal, height)
        distance = sqrt(dot(away, away))
        level = sqrt(away[0] * away[0] + away[1] * away[1])
        is_clearing = outside > 0 and abs(away[2]) >= OVER_THE_TOP * radius
        room = radius if outside > 0 else room
        if distance >= room - depth or level < 1e-9 or is_clearing:
            continue
        if not _is_underfoot(floors, face, centre, radius, 1.0 if height > 0 else -1.0):
            depth, way_out = room - distance, (away[0] / level, away[1] / level, 0.0)
    return depth, way_out


@inline_kernel
def _is_underfoot(
    floors: Floors, face: WallFace, centre: Vector, radius: float, side: float
) -> bool:
    """Whether a wall ends under the floor that a sphere is on, or is the riser of a step."""
    normal = load(face.normal)
    outwards = scaled((normal[0], normal[1], 0.0), side / sqrt(1 - normal[2] * normal[2]))
    top = _top_abreast(face, centre, (-outwards[1], outwards[0], 0.0))
    if top[2] > centre[2] + 2 * HIGHEST_STEP:
        return False
    level = centre[2] - radius
    x, y, _ = moved(top, outwards, FLUSH)
    near = search_faces(floors, (x, y, centre[2] - 0.5 * STEP_UP), UP)
    if near != NONE and dot(load(floors.faces[near].normal), normal) < 0.95:  # not the wall itself
        level = max(level, level_at(floors.faces[near], top))
    if top[2] > level + HIGHEST_STEP or top[2] < level + FLUSH:
        return top[2] < level + FLUSH
    x, y, _ = moved(top, outwards, -FLUSH)
    beyond = search_faces(floors, (x, y, level + HIGHEST_STEP - STEP_UP), UP)
    return beyond != NONE and level_at(floors.faces[beyond], top) > top[2] - FLUSH


@inline_kernel
def _top_abreast(face: WallFace, point: Vector, along: Vector) -> Vector:
    """The highest point of a face that is abreast of a point, or at the nearer end."""
    corners = load_row(face.corners, 0), load_row(face.corners, 1), load_row(face.corners, 2)
    marks = dot(corners[0], along), dot(corners[1], along), dot(corners[2], along)
    mark = clamp(dot(point, along), min(marks), max(marks))
    top = (point[0], point[1], -np.inf)
    for edge in range(3):
        start, end = marks[edge], marks[(edge + 1) % 3]
        if start != end and min(start, end) <= mark <= max(start, end):
            side = minus(corners[(edge + 1) % 3], corners[edge])
            on_edge = moved(corners[edge], side, (mark - start) / (end - start))
            top = on_edge if on_edge[2] > top[2] else top
    return top


@inline_kernel
def _from_edges(face: WallFace, point: Vector) -> Vector:
    """To a point from the nearest point of a face's edges."""
    shortest, least = (0.0, 0.0, 0.0), np.inf
    for edge in range(3):
        start = load_row(face.corners, edge)
        side = minus(load_row(face.corners, (edge + 1) % 3), start)
        offset = minus(point, start)
        away = moved(offset, side, -clamp(dot(offset, side) / (dot(side, side) + 1e-18), 0.0, 1.0))
        if dot(away, away) < least:
            shortest, least = away, dot(away, away)
    return shortest
