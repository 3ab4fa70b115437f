"""The faces that a car can stand on, flagged as road or not, and which is under a wheel."""

from typing import Annotated, NamedTuple

import numpy as np

from podrace.sim.state import RIDE_HEIGHT
from podrace.sim.vectors import Vector, dot, load, load_row, moved
from podrace.support.fixed import to_fixed
from podrace.support.kernel import entry_kernel, inline_kernel, kernel
from podrace.support.records import Bools, Floats, Ints, Record, Table
from podrace.track.cells import Cells, cell_items, index_faces
from podrace.track.course import NONE
from podrace.track.geometry import Triangles, dots

STEEP = 0.5  # a face whose normal rises less carries only a car that already leans its way
SEAM = 0.15  # a wheel bridges a crack twice this wide
STEP_UP = 1.0  # a face further above a hub than this belongs to a road overhead
HIGHEST_STEP = RIDE_HEIGHT + STEP_UP
SHORTEST_TREAD = 0.5
IN_FLIGHT = 1.0  # a hub this high may have come over another road
HALF_GRIP_TERRAIN = 160
OVERLAP_HEIGHT = 2.5
HAIR = 1e-6
MOST_COVERS = 6
MOST_FACES_COMPARED = 256  # in one cell


class RoadFace(Record):
    edges: Annotated[Floats, (3, 3)]  # dotted with (x, y, 1): the distance inside each edge
    normal: Annotated[Floats, 3]
    offset: float
    grip: float
    drive: float  # 0 on a floor that is flagged as wall, else 1
    terrain: int
    is_layered: int  # it is steep, or another face lies just above or below
    needs_search: int  # it is steep, or has more covers than can be listed
    cover_count: int
    neighbours: Annotated[Ints, 3]  # across each edge, or NONE
    covers: Annotated[Ints, MOST_COVERS]  # the faces that may lie on it


class Floors(NamedTuple):
    faces: Table[RoadFace]
    cells: Cells


@inline_kernel
def height_above(face: RoadFace, point: Vector) -> float:
    return dot(load(face.normal), point) - face.offset


@inline_kernel
def _inside_edge(face: RoadFace, edge: int, point: Vector) -> float:
    inside: float = face.edges[edge, 0] * point[0] + face.edges[edge, 1] * point[1]
    return inside + face.edges[edge, 2]  # type: ignore[no-any-return]


@inline_kernel
def level_at(face: RoadFace, point: Vector) -> float:
    """The height of a face's plane, straight under or over a point."""
    rise: float = face.normal[2]
    return point[2] - height_above(face, point) / rise


@inline_kernel
def inside_face(face: RoadFace, point: Vector) -> float:
    """How far a point is inside a face, seen from above."""
    inside = min(_inside_edge(face, 0, point), _inside_edge(face, 1, point))
    return min(inside, _inside_edge(face, 2, point))


@inline_kernel
def nearby_face(floors: Floors, last: int, point: Vector) -> int:
    """The face under a point, if that is plainly the last one or a neighbour; else NONE."""
    index = last
    for _ in range(4):
        if index == NONE:
            break
        face = floors.faces[index]
        if _inside_edge(face, 0, point) < 0:
            index = face.neighbours[0]
        elif _inside_edge(face, 1, point) < 0:
            index = face.neighbours[1]
        elif _inside_edge(face, 2, point) < 0:
            index = face.neighbours[2]
        elif face.needs_search == 0 and abs(height_above(face, point)) < IN_FLIGHT:
            for cover in range(face.cover_count):
                if inside_face(floors.faces[face.covers[cover]], point) >= -SEAM:
                    return NONE
            return index
        else:
            break
    return NONE


@kernel
def face_reached(floors: Floors, last: int, hub: Vector, move: Vector, up: Vector) -> int:
    """The face under a hub that has just made a move, from over the `last` face; or NONE.

    It may have fallen through that face, or climbed several steps to it.
    """
    start = moved(hub, move, -1.0)
    height = max(hub[2], start[2])
    if last != NONE:
        height = max(
            height, min(level_at(floors.faces[last], start) + RIDE_HEIGHT, height + STEP_UP)
        )
    steps = 1 + int((abs(move[0]) + abs(move[1])) / SHORTEST_TREAD)
    index = search_faces(floors, (hub[0], hub[1], height + steps * HIGHEST_STEP), up)
    if index == NONE or level_at(floors.faces[index], hub) <= height + STEP_UP:
        return index
    for step in range(steps + 1):
        x, y, _ = moved(start, move, step / steps)
        index = search_faces(floors, (x, y, height), up)
        if index != NONE:
            height = max(height, level_at(floors.faces[index], (x, y, height)) + RIDE_HEIGHT)
    return index


@kernel
def search_faces(floors: Floors, point: Vector, up: Vector) -> int:
    """The highest face under a point, or a step above it; or NONE."""
    best, least_drop = NONE, np.inf
    first, end = cell_items(floors.cells, point)
    for item in range(first, end):
        index = floors.cells.items[item]
        face = floors.faces[index]
        inside = inside_face(face, point)
        if inside < -SEAM:
            continue
        drop = height_above(face, point) / face.normal[2]
        if drop < -STEP_UP or (face.normal[2] < STEEP and dot(load(face.normal), up) < STEEP):
            continue
        drop -= 0.05 * face.drive  # of a road and a wall in one plane, the road
        if inside < 0:
            drop += STEP_UP  # the edge of a crack serves only where no face does
        if drop < least_drop:
            best, least_drop = index, drop
    return best


def floors_of(triangles: Triangles, drives: Bools) -> Floors:
    """Their normals point up."""
    corners, normals, terrain = triangles
    faces = RoadFace.table(
        len(corners),
        edges=_edge_lines(corners),
        normal=normals,
        offset=dots(normals, corners[:, 0]),
        grip=HALF_GRIP_TERRAIN / (HALF_GRIP_TERRAIN + terrain.astype(np.float64)),
        drive=drives,
        terrain=terrain,
        is_layered=normals[:, 2] < STEEP,
        needs_search=normals[:, 2] < STEEP,
        neighbours=_neighbours(corners),
    )
    floors = Floors(faces, index_faces(corners, SEAM))
    _mark_overlaps(floors, np.ascontiguousarray(corners))
    return floors


def _edge_lines(corners: Floats) -> Floats:
    x, y = corners[..., 0], corners[..., 1]
    dx, dy = np.roll(x, -1, axis=1) - x, np.roll(y, -1, axis=1) - y
    winding = np.where(dx[:, 0] * dy[:, 1] < dy[:, 0] * dx[:, 1], -1.0, 1.0)
    scale = winding[:, None] / np.sqrt(np.maximum(dx * dx + dy * dy, 1e-18))
    return np.stack([-dy * scale, dx * scale, (dy * x - dx * y) * scale], axis=-1)


def _neighbours(corners: Floats) -> Ints:
    coarse = (to_fixed(corners) >> 11) & ((1 << 21) - 1)
    keys = coarse[..., 0] << 42 | coarse[..., 1] << 21 | coarse[..., 2]
    starts = np.unique(keys.ravel(), return_inverse=True)[1].reshape(-1, 3)
    ends = np.roll(starts, -1, axis=1)
    edges = (np.minimum(starts, ends) << 31 | np.maximum(starts, ends)).ravel()
    order = np.argsort(edges, kind="stable")
    twins = np.flatnonzero(edges[order[1:]] == edges[order[:-1]])
    neighbours = np.full(len(edges), NONE, np.int64)
    neighbours[order[twins]] = order[twins + 1] // 3
    neighbours[order[twins + 1]] = order[twins] // 3
    return neighbours.reshape(-1, 3)


@entry_kernel
def _mark_overlaps(floors: Floors, corners: Floats) -> None:
    """Finds a ramp laid on a road, and the road under it."""
    starts, items = floors.cells.starts, floors.cells.items
    for cell in range(len(starts) - 1):
        is_crowded = starts[cell + 1] - starts[cell] > MOST_FACES_COMPARED
        for slot in range(starts[cell], starts[cell + 1]):
            one = floors.faces[items[slot]]
            one.is_layered |= is_crowded
            one.needs_search |= is_crowded
            for earlier in range(slot if is_crowded else starts[cell], slot):
                other = floors.faces[items[earlier]]
                own, others = corners[items[slot]], corners[items[earlier]]
                if _may_overlap(one, others) and _may_overlap(other, own):
                    one.is_layered = other.is_layered = 1
                    if not _lies_over(one, own, other, others):
                        _add_cover(one, items[earlier])
                    if not _lies_over(other, others, one, own):
                        _add_cover(other, items[slot])


@kernel
def _add_cover(face: RoadFace, cover: int) -> None:
    for listed in range(face.cover_count):
        if face.covers[listed] == cover:
            return
    if face.cover_count == MOST_COVERS:
        face.needs_search = 1
    else:
        face.covers[face.cover_count] = cover
        face.cover_count += 1


@inline_kernel
def _heights_above(face: RoadFace, corners: Floats) -> Vector:
    a, b, c = load_row(corners, 0), load_row(corners, 1), load_row(corners, 2)
    return height_above(face, a), height_above(face, b), height_above(face, c)


@inline_kernel
def _lies_over(face: RoadFace, own: Floats, other: RoadFace, others: Floats) -> bool:
    """Whether a wheel that is over both faces is sure to stand on the first."""
    gap = max(min(_heights_above(other, own)), -max(_heights_above(face, others)))
    return gap > HAIR and face.drive >= other.drive and other.normal[2] >= STEEP


@inline_kernel
def _may_overlap(face: RoadFace, corners: Floats) -> bool:
    """Whether no edge of a face parts it from a triangle, and nor does its height."""
    a, b, c = load_row(corners, 0), load_row(corners, 1), load_row(corners, 2)
    for edge in range(3):
        inside = max(_inside_edge(face, edge, a), _inside_edge(face, edge, b))
        if max(inside, _inside_edge(face, edge, c)) < SEAM:
            return False
    heights = _heights_above(face, corners)
    return min(heights) < OVERLAP_HEIGHT and max(heights) > -OVERLAP_HEIGHT
