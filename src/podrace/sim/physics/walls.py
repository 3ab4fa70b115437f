"""The walls' faces, and how far a sphere is into them. Every wall is solid from both sides."""

from math import sqrt
from typing import Annotated, NamedTuple

import numpy as np

from podrace.sim.physics.face_cells import cell_items, index_faces
from podrace.sim.vectors import Vector, clamp, dot, load, load_row, minus, moved, scaled
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Record, Table
from podrace.track.cells import Cells
from podrace.track.model import Triangles
from podrace.track.rays import dots

WALL_REACH = 3.9  # half the longest car, and half its longest move
LEVEL = 0.95  # a face whose normal rises or falls this much is a floor or a ceiling
OVER_THE_TOP = 0.8  # a push this steep comes from an edge that the car is clearing


class WallFace(Record):
    normal: Annotated[Floats, 3]
    offset: float
    edge_normals: Annotated[Floats, (3, 3)]  # in the face's plane, pointing out of it
    edge_offsets: Annotated[Floats, 3]
    corners: Annotated[Floats, (3, 3)]


class Walls(NamedTuple):
    faces: Table[WallFace]
    cells: Cells


def walls_of(triangles: Triangles) -> Walls:
    corners, normals = triangles.corners, triangles.normals
    sides = np.roll(corners, -1, axis=1) - corners
    outward = np.cross(sides, normals[:, None])
    winding = np.where(dots(outward[:, 0], sides[:, 1]) > 0, -1.0, 1.0)
    lengths = np.sqrt(np.maximum(dots(outward, outward), 1e-18))
    outward *= (winding[:, None] / lengths)[..., None]
    faces = WallFace.table(
        len(corners),
        normal=normals,
        offset=dots(normals, corners[:, 0]),
        edge_normals=outward,
        edge_offsets=dots(outward, corners),
        corners=corners,
    )
    return Walls(faces, index_faces(corners, WALL_REACH))


@inline_kernel
def _outside_edge(face: WallFace, edge: int, point: Vector) -> float:
    offset: float = face.edge_offsets[edge]
    return dot(load_row(face.edge_normals, edge), point) - offset


@inline_kernel
def _outside(face: WallFace, point: Vector) -> float:
    outside = max(_outside_edge(face, 0, point), _outside_edge(face, 1, point))
    return max(outside, _outside_edge(face, 2, point))


@inline_kernel
def wall_near(walls: Walls, centre: Vector, spine: Vector, radius: float, move: Vector) -> bool:
    """Whether a capsule, from `centre - spine` to `centre + spine`, might meet a wall."""
    midway = moved(centre, move, 0.5)
    first, end = cell_items(walls.cells, midway)
    for item in range(first, end):
        face = walls.faces[walls.cells.items[item]]
        normal = load(face.normal)
        distance = abs(dot(normal, midway) - face.offset)
        if distance < WALL_REACH:
            thickness = radius + abs(dot(normal, spine)) + 0.5 * abs(dot(normal, move))
            if distance < thickness and _outside(face, midway) < WALL_REACH:
                return True
    return False


@kernel
def deepest_wall(walls: Walls, centre: Vector, radius: float) -> tuple[float, Vector]:
    """How far a sphere is into the walls, or 0, and the way out.

    Only a ceiling pushes down, and nothing pushes up: a sloping wall is no ramp.
    """
    depth, way_out = 0.0, (0.0, 0.0, 0.0)
    first, end = cell_items(walls.cells, centre)
    for item in range(first, end):
        face = walls.faces[walls.cells.items[item]]
        normal = load(face.normal)
        height = dot(normal, centre) - face.offset
        if abs(height) >= radius - depth:
            continue
        outside = _outside(face, centre)
        if outside >= radius:
            continue
        away = _from_edges(face, centre) if outside > 0 else scaled(normal, height)
        distance = sqrt(dot(away, away))
        level = sqrt(away[0] * away[0] + away[1] * away[1])
        if distance >= radius - depth:
            continue
        if abs(normal[2]) > LEVEL:
            if away[2] < 0:
                depth, way_out = radius - distance, scaled(away, 1 / distance)
        elif level > 1e-9 and (outside <= 0 or abs(away[2]) < OVER_THE_TOP * distance):
            depth, way_out = radius - distance, (away[0] / level, away[1] / level, 0.0)
    return depth, way_out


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
