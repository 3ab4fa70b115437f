"""The road's faces, and which of them is under a wheel."""

from typing import Annotated, NamedTuple

import numpy as np

from podrace.sim.physics.face_cells import cell_items, index_faces
from podrace.sim.vectors import Vector, dot, load
from podrace.support.fixed import to_fixed
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Bools, Floats, Ints, Record, Table
from podrace.track.cells import Cells, cells_touched, spread_runs
from podrace.track.course import NONE
from podrace.track.model import Triangles
from podrace.track.rays import dots

LEAST_RISE = 0.2  # a face whose normal rises less is too steep to drive on
SEAM = 0.15  # a wheel bridges a crack twice this wide
STEP_UP = 1.0  # a face further above a hub than this belongs to a road overhead
IN_FLIGHT = 1.0  # a hub this high may have come over another road
HALF_GRIP_TERRAIN = 160
MOST_OVERLAP_TESTS = 4_000_000


class RoadFace(Record):
    edges: Annotated[Floats, (3, 3)]  # dotted with (x, y, 1): the distance inside each edge
    normal: Annotated[Floats, 3]
    offset: float
    grip: float
    terrain: int
    overlaps: int  # another face lies just above or below, so a wheel must look for the top one
    neighbours: Annotated[Ints, 3]  # across each edge, or NONE


class Road(NamedTuple):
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
def face_under(road: Road, last: int, point: Vector) -> int:
    """The face under a point, or NONE. It is nearly always the last one, or its neighbour."""
    index = last
    for _ in range(4):
        if index == NONE:
            break
        face = road.faces[index]
        if _inside_edge(face, 0, point) < 0:
            index = face.neighbours[0]
        elif _inside_edge(face, 1, point) < 0:
            index = face.neighbours[1]
        elif _inside_edge(face, 2, point) < 0:
            index = face.neighbours[2]
        elif face.overlaps == 0 and abs(height_above(face, point)) < IN_FLIGHT:
            return index
        else:
            break
    return search_faces(road, point)


@kernel
def search_faces(road: Road, point: Vector) -> int:
    """The highest face under a point, or NONE."""
    best, least_drop = NONE, np.inf
    first, end = cell_items(road.cells, point)
    for item in range(first, end):
        index = road.cells.items[item]
        face = road.faces[index]
        inside = min(_inside_edge(face, 0, point), _inside_edge(face, 1, point))
        inside = min(inside, _inside_edge(face, 2, point))
        if inside < -SEAM:
            continue
        drop = height_above(face, point) / face.normal[2]
        if drop < -STEP_UP:
            continue
        if inside < 0:
            drop += STEP_UP  # the edge of a crack serves only where no face does
        if drop < least_drop:
            best, least_drop = index, drop
    return best


def road_of(triangles: Triangles) -> Road:
    drivable = triangles.normals[:, 2] >= LEAST_RISE
    corners, normals = triangles.corners[drivable], triangles.normals[drivable]
    terrain = triangles.terrain[drivable]
    faces = RoadFace.table(
        len(corners),
        edges=_edge_lines(corners),
        normal=normals,
        offset=dots(normals, corners[:, 0]),
        grip=HALF_GRIP_TERRAIN / (HALF_GRIP_TERRAIN + terrain.astype(np.float64)),
        terrain=terrain,
        neighbours=_neighbours(corners),
    )
    road = Road(faces, index_faces(corners, SEAM))
    faces["overlaps"][:] = _overlapping(road, corners)
    return road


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


def _overlapping(road: Road, corners: Floats) -> Bools:
    """Finds a ramp laid on a road, and the road under it, from points along their open edges."""
    owners, edges = np.nonzero(road.faces["neighbours"] == NONE)
    start, end, far = (corners[owners, (edges + turn) % 3] for turn in range(3))
    points = np.concatenate([0.6 * start + 0.35 * end + 0.05 * far, (start + end + far) / 3])
    sampled, cells = cells_touched(road.cells, to_fixed(points), to_fixed(points))
    counts = np.diff(road.cells.starts)[cells]
    if counts.sum() > MOST_OVERLAP_TESTS:
        return np.ones(len(corners), np.bool_)
    runs, places = spread_runs(counts)
    sampled, others = sampled[runs], road.cells.items[road.cells.starts[cells[runs]] + places]
    for edge in range(3):
        line, point = road.faces["edges"][others, edge], points[sampled]
        within = line[:, 0] * point[:, 0] + line[:, 1] * point[:, 1] + line[:, 2] > 0
        sampled, others = sampled[within], others[within]
    height = dots(road.faces["normal"][others], points[sampled]) - road.faces["offset"][others]
    near = (np.abs(height) > 0.02) & (np.abs(height) < 2 * STEP_UP)
    overlapping = np.zeros(len(corners), np.bool_)
    overlapping[others[near]] = overlapping[np.tile(owners, 2)[sampled[near]]] = True
    return overlapping
