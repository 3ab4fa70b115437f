"""The outline of all that a car can drive on, seen from above.

It is made of the floors' open edges, and of the walls that stand on a floor.
"""

from math import sqrt
from typing import Annotated

import numpy as np

from podrace.sim.physics.floors import (
    HIGHEST_STEP,
    STEP_UP,
    Floors,
    inside_face,
    level_at,
    search_faces,
)
from podrace.sim.physics.ground import Ground
from podrace.sim.physics.walls import WallFace, outside_face
from podrace.sim.vectors import UP, Vector, cross, dot, load, load_row, minus, moved, scaled, store
from podrace.support.kernel import entry_kernel, inline_kernel, kernel
from podrace.support.records import Floats, Ints, Record, Table
from podrace.track.cells import cell_items
from podrace.track.course import NONE

PIECE = 3.0  # edges and walls are judged in lengths of up to this
BEYOND = 0.35  # wider than a crack that a wheel bridges
DEEPEST_STEP = 2.5  # down; a floor that is lower still lies beyond an edge
BUMPER = 0.7  # the height at which a wall is looked for
OTHER_LEVEL = 3.0
STRAIGHT = 0.06  # how far a corner may be from the border that replaces it
MOST_JOINED = 48
OVERLAP = 0.03  # at each end, so that no ray slips between two borders


class Border(Record):
    """The floor is on its left."""

    start: Annotated[Floats, 3]
    end: Annotated[Floats, 3]
    is_stacked: int  # another floor lies over or under it


def outline_of(ground: Ground) -> Table[Border]:
    floors, pieces, count = ground.floors, Border.table(0), 8 * len(ground.floors.faces) + 1
    while count > len(pieces):
        pieces, is_reached = Border.table(count), floors.faces["drive"].astype(np.int64)
        count = _trace(ground, is_reached, np.zeros_like(is_reached), pieces)
    pieces = pieces[:count]
    # Both triangles of a wall's quad give the same pieces.
    ends = np.column_stack([_keys(pieces["start"]), _keys(pieces["end"])])
    ends, firsts = np.unique(ends, axis=0, return_index=True)
    following = np.minimum(np.searchsorted(ends[:, 0], ends[:, 1]), len(ends) - 1)
    following[ends[following, 0] != ends[:, 1]] = NONE
    heads_first = np.argsort(np.isin(np.arange(len(ends)), following), kind="stable")
    borders = Border.table(len(ends))
    count = _join(pieces[firsts], following, heads_first, np.zeros_like(following), borders)
    return borders[:count]


def _keys(points: Floats) -> Ints:
    x, y, z = np.rint(points * (32, 32, 1)).astype(np.int64).T
    return np.asarray((x << 40) + (y << 18) + z)


@entry_kernel
def _trace(ground: Ground, is_reached: Ints, waiting: Ints, pieces: Table[Border]) -> int:
    """Returns how many pieces there are, which may be more than there is room for.

    It spreads from the floors that give drive, and so leaves out roofs and the tops of walls.
    """
    floors, count, queued = ground.floors, 0, 0
    for index in range(len(floors.faces)):
        waiting[queued] = index
        queued += is_reached[index]
    while queued:
        queued -= 1
        face = floors.faces[waiting[queued]]
        for edge in range(3):
            inwards = (face.edges[edge, 0], face.edges[edge, 1], 0.0)
            start, end = _corner(face.edges, edge + 2, edge), _corner(face.edges, edge, edge + 1)
            if cross(minus(end, start), inwards)[2] < 0:
                start, end = end, start
            start = (start[0], start[1], level_at(face, start))
            end = (end[0], end[1], level_at(face, end))
            steps = _piece_count(minus(end, start))
            for step in range(steps):
                beyond, way = face.neighbours[edge], scaled(minus(end, start), 1 / steps)
                if beyond == NONE:
                    beyond = _floor_at(
                        floors, moved(moved(start, way, step + 0.5), inwards, -BEYOND)
                    )
                if beyond == NONE:
                    count = _add(pieces, count, moved(start, way, float(step)), way)
                elif not is_reached[beyond]:
                    is_reached[beyond], waiting[queued] = 1, beyond
                    queued += 1
    for index in range(len(ground.walls.faces)):
        for side in (1.0, -1.0):
            count = _trace_wall(floors, is_reached, ground.walls.faces[index], side, pieces, count)
    for index in range(min(count, len(pieces))):
        pieces[index].is_stacked = _is_stacked(floors, is_reached, pieces[index])
    return count


@inline_kernel
def _corner(edges: Floats, one: int, other: int) -> Vector:
    x, y, scale = cross(load_row(edges, one % 3), load_row(edges, other % 3))
    return x / scale, y / scale, 0.0


@inline_kernel
def _piece_count(way: Vector) -> int:
    """A face with no area has corners that are not numbers, and gives none."""
    length = sqrt(dot(way, way))
    return 1 + int(length / PIECE) if 1e-3 < length < 1e5 else 0


@kernel
def _floor_at(floors: Floors, point: Vector) -> int:
    """A face that a car could drive onto from this height, or NONE."""
    face = search_faces(floors, moved(point, UP, HIGHEST_STEP - STEP_UP), UP)
    is_near = face != NONE and level_at(floors.faces[face], point) > point[2] - DEEPEST_STEP
    return face if is_near else NONE


@kernel
def _add(pieces: Table[Border], count: int, start: Vector, way: Vector) -> int:
    if count < len(pieces):
        store(pieces[count].start, start)
        store(pieces[count].end, moved(start, way, 1.0))
    return count + 1


@kernel
def _trace_wall(
    floors: Floors, is_reached: Ints, wall: WallFace, side: float, pieces: Table[Border], count: int
) -> int:
    """Where no floor lies behind a wall, the floor's own edge serves."""
    normal = load(wall.normal)
    lean = sqrt(normal[0] * normal[0] + normal[1] * normal[1])
    facing = scaled((normal[0], normal[1], 0.0), side / lean)
    along = (facing[1], -facing[0], 0.0)
    a, b, c = load_row(wall.corners, 0), load_row(wall.corners, 1), load_row(wall.corners, 2)
    marks = dot(a, along), dot(b, along), dot(c, along)
    whole = scaled(along, max(marks) - min(marks))
    origin = moved(a, along, min(marks) - marks[0])
    rising = moved(UP, facing, -side * normal[2] / lean)  # up the face, by a unit of height
    origin = moved(origin, rising, min(a[2], b[2], c[2]) - a[2])
    steps = _piece_count(whole)
    for step in range(steps):
        way = scaled(whole, 1 / steps)
        before = moved(moved(origin, way, step + 0.5), facing, BEYOND)
        first, end = cell_items(floors.cells, before)
        for item in range(first, end):
            floor = floors.faces[floors.cells.items[item]]
            if not is_reached[floors.cells.items[item]] or inside_face(floor, before) < 0:
                continue
            rise = level_at(floor, before) + BUMPER - origin[2]
            start = moved(moved(origin, way, float(step)), rising, rise)
            is_solid = False
            for share in (0.0, 0.5, 1.0):
                is_solid |= outside_face(wall, moved(start, way, share)) < OVERLAP
            start = moved(start, UP, -BUMPER)
            if (
                is_solid
                and _floor_at(floors, moved(moved(start, way, 0.5), facing, -BEYOND)) != NONE
            ):
                x, y, _ = moved(start, way, 1.0)
                start = (start[0], start[1], level_at(floor, start))
                way_over = minus((x, y, level_at(floor, (x, y, 0.0))), start)
                count = _add(pieces, count, start, way_over)
    return count


@kernel
def _is_stacked(floors: Floors, is_reached: Ints, piece: Border) -> int:
    start = load(piece.start)
    for share in (0.0, 0.5, 1.0):
        point = moved(start, minus(load(piece.end), start), share)
        first, end = cell_items(floors.cells, point)
        for item in range(first, end):
            floor = floors.faces[floors.cells.items[item]]
            is_over = is_reached[floors.cells.items[item]] and inside_face(floor, point) > -BEYOND
            if is_over and abs(level_at(floor, point) - point[2]) > OTHER_LEVEL:
                return 1
    return 0


@entry_kernel
def _join(
    pieces: Table[Border], following: Ints, order: Ints, is_used: Ints, borders: Table[Border]
) -> int:
    """Makes one border of each straight run of pieces, and returns how many."""
    count = 0
    for slot in range(len(order)):
        first = order[slot]
        while first != NONE and not is_used[first]:
            last, is_used[first] = first, 1
            for _ in range(MOST_JOINED):
                later = following[last]
                if later == NONE or is_used[later] or not _is_run(pieces, following, first, later):
                    break
                last, is_used[later] = later, 1
            start, end = load(pieces[first].start), load(pieces[last].end)
            way = minus(end, start)
            spare = OVERLAP / sqrt(dot(way, way))
            store(borders[count].start, moved(start, way, -spare))
            store(borders[count].end, moved(end, way, spare))
            borders[count].is_stacked = pieces[first].is_stacked
            count, first = count + 1, following[last]
    return count


@inline_kernel
def _is_run(pieces: Table[Border], following: Ints, first: int, last: int) -> bool:
    start, is_stacked = load(pieces[first].start), pieces[first].is_stacked
    way = minus(load(pieces[last].end), start)
    length = sqrt(way[0] * way[0] + way[1] * way[1])
    while first != last:
        corner = minus(load(pieces[first].end), start)
        share = (corner[0] * way[0] + corner[1] * way[1]) / (length * length)
        is_off = abs(cross(way, corner)[2]) > STRAIGHT * length or not 0 < share < 1
        if is_off or (is_stacked and abs(corner[2] - share * way[2]) > STEP_UP):
            return False
        first = following[first]
    return pieces[last].is_stacked == is_stacked
