"""Casts fans of rays to an outline's borders.

A ray follows the ground, so heights matter only where one road lies over another. Borders come in
bundles and rays in fans, both of float32, which the processor's vector registers take whole.
"""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.sim.outline import BEYOND, OTHER_LEVEL, Border
from podrace.sim.physics.floors import STEP_UP, Floors, level_at, nearby_face, search_faces
from podrace.sim.vectors import UP, Vector, minus, moved
from podrace.support.fixed import ONE, to_fixed
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Bools, Ints, Table
from podrace.track.cells import Cells, cell_items, index_boxes, spread_runs
from podrace.track.course import NONE

RAY_REACH = 150.0
FAN_RAYS = 32
BUNDLE_BORDERS = 32
STRIDE = 10.0  # of a ray that follows the ground
CELL_SHIFT = 16 + 6

_REACH, _NOTHING, _LEAST_AREA = np.float32(RAY_REACH), np.float32(0), np.float32(1e-9)

# The ends of some borders that a ray from one cell may reach. Spare ones have no length.
_POINTS = ("f4", (3, BUNDLE_BORDERS))
BUNDLE = np.dtype((np.record, [("start", _POINTS), ("end", _POINTS), ("is_stacked", "i8")]))

# A ray's direction in the car's frame, and one over the distance to its nearest hit so far.
_RAYS = [(name, "f4", FAN_RAYS) for name in ("ahead", "left", "nearness")]
# A border's two ends in that frame, over the area that they span with the car.
_ENDS = [(name, "f4", BUNDLE_BORDERS) for name in ("a_ahead", "a_left", "b_ahead", "b_left")]
# Whether it faces the car from within reach, and a list of those that do.
_SEEN = [("is_seen", "u4", BUNDLE_BORDERS), ("seen", "u1", BUNDLE_BORDERS)]
FAN = np.dtype((np.record, _RAYS + _ENDS + _SEEN))
Ends = tuple[np.float32, np.float32, np.float32, np.float32]


class Targets(NamedTuple):
    bundles: NDArray[np.void]
    cells: Cells  # each starts a run of `bundles`, the stacked ones last


def targets_of(borders: Table[Border]) -> Targets:
    low = np.minimum(borders["start"], borders["end"]) - RAY_REACH
    high = np.maximum(borders["start"], borders["end"]) + RAY_REACH
    cells = index_boxes(to_fixed(low), to_fixed(high), CELL_SHIFT)
    cell, listed = spread_runs(np.diff(cells.starts))[0], borders[cells.items]
    kept = _faces_cell(listed, cells, cell)
    # Each cell has two groups, the plain borders and the stacked, and each begins a bundle.
    groups, listed = (2 * cell + listed["is_stacked"])[kept], listed[kept]
    listed = listed[np.argsort(groups, kind="stable")]
    counts = np.bincount(groups, minlength=2 * cells.columns * cells.rows)
    firsts = np.concatenate([[0], np.cumsum(-(-counts // BUNDLE_BORDERS))])
    group, place = spread_runs(counts)
    bundle, slot = firsts[group] + place // BUNDLE_BORDERS, place % BUNDLE_BORDERS
    bundles = np.zeros(firsts[-1], BUNDLE)
    for end in ("start", "end"):
        bundles[end][bundle, :, slot] = listed[end]
    bundles["is_stacked"][bundle] = listed["is_stacked"]
    return Targets(bundles, cells._replace(starts=firsts[::2].copy(), items=np.zeros(0, np.int64)))


def _faces_cell(borders: Table[Border], cells: Cells, cell: Ints) -> Bools:
    """A border is seen only from its left, so the cell's corner furthest that way must be there."""
    way_x, way_y, _ = (borders["end"] - borders["start"]).T
    row, column = divmod(cell, cells.columns)
    x = (cells.x + ((column + (way_y < 0)) << cells.shift)) / ONE - borders["start"][:, 0]
    y = (cells.y + ((row + (way_x > 0)) << cells.shift)) / ONE - borders["start"][:, 1]
    return np.asarray(way_x * y > way_y * x)


def fans_of(rays: int) -> NDArray[np.void]:
    """Evenly spread from straight left to straight right. A single ray points ahead."""
    angles = np.zeros(-(-rays // FAN_RAYS) * FAN_RAYS)
    angles[:rays] = np.linspace(np.pi / 2, -np.pi / 2, rays) * (rays > 1)
    fans = np.zeros(len(angles) // FAN_RAYS, FAN)
    for name, parts in (("ahead", np.cos(angles)), ("left", np.sin(angles))):
        fans[name] = (parts.round(9) * (np.arange(len(angles)) < rays)).reshape(-1, FAN_RAYS)
    return fans


@kernel
def cast_fan(targets: Targets, floors: Floors, origin: Vector, heading: Vector, fan: Any) -> None:
    """Sets each ray's nearness. `heading` is a level unit vector."""
    for ray in range(FAN_RAYS):
        fan.nearness[ray] = 1 / RAY_REACH
    first, end = cell_items(targets.cells, origin)
    for number in range(first, end):
        bundle = targets.bundles[number]
        _look_at(bundle, origin, heading, fan)
        count = 0
        for slot in range(BUNDLE_BORDERS):  # without a branch, which would often be mispredicted
            fan.seen[count] = slot
            count += fan.is_seen[slot]
        if not bundle.is_stacked:
            _meet(fan, 0, count)
            continue
        for listed in range(count):
            if _is_on_this_level(floors, origin, bundle, fan.seen[listed], fan):
                _meet(fan, listed, listed + 1)


@kernel
def _look_at(bundle: Any, origin: Vector, heading: Vector, fan: Any) -> None:
    x, y = np.float32(origin[0]), np.float32(origin[1])
    cosine, sine = np.float32(heading[0]), np.float32(heading[1])
    for slot in range(BUNDLE_BORDERS):
        a_x, a_y = bundle.start[0, slot] - x, bundle.start[1, slot] - y
        b_x, b_y = bundle.end[0, slot] - x, bundle.end[1, slot] - y
        a_ahead, a_left = a_x * cosine + a_y * sine, a_y * cosine - a_x * sine
        b_ahead, b_left = b_x * cosine + b_y * sine, b_y * cosine - b_x * sine
        area = a_x * b_y - a_y * b_x
        is_ahead = (max(a_ahead, b_ahead) >= _NOTHING) & (min(a_ahead, b_ahead) < _REACH)
        is_abreast = (max(a_left, b_left) > -_REACH) & (min(a_left, b_left) < _REACH)
        fan.is_seen[slot] = (area > _LEAST_AREA) & is_ahead & is_abreast
        scale = np.float32(1) / area
        fan.a_ahead[slot], fan.a_left[slot] = a_ahead * scale, a_left * scale
        fan.b_ahead[slot], fan.b_left[slot] = b_ahead * scale, b_left * scale


@kernel
def _meet(fan: Any, first: int, end: int) -> None:
    for listed in range(first, end):
        ends = _ends(fan, fan.seen[listed])
        for ray in range(FAN_RAYS):
            fan.nearness[ray] = max(fan.nearness[ray], _meeting(fan, ray, ends)[0])


@inline_kernel
def _ends(fan: Any, slot: int) -> Ends:
    return fan.a_ahead[slot], fan.a_left[slot], fan.b_ahead[slot], fan.b_left[slot]


@inline_kernel
def _meeting(fan: Any, ray: int, ends: Ends) -> tuple[np.float32, np.float32]:
    """The nearness of a ray's hit on a border, or 0, and the part of it that is the end's.

    Its direction is a sum of the ways to the border's ends, and it hits if no part is negative.
    """
    a_ahead, a_left, b_ahead, b_left = ends
    of_a = fan.ahead[ray] * b_left - fan.left[ray] * b_ahead
    of_b = fan.left[ray] * a_ahead - fan.ahead[ray] * a_left
    return (of_a + of_b if min(of_a, of_b) >= _NOTHING else _NOTHING), of_b


@kernel
def _is_on_this_level(floors: Floors, origin: Vector, bundle: Any, slot: int, fan: Any) -> bool:
    """Whether the first ray to hit a border would meet it, and not pass over or under it."""
    for ray in range(FAN_RAYS):
        nearness, of_b = _meeting(fan, ray, _ends(fan, slot))
        if nearness > fan.nearness[ray]:
            a, b = _point(bundle.start, slot), _point(bundle.end, slot)
            way = minus(moved(a, minus(b, a), np.float64(of_b / nearness)), origin)
            return abs(_rise_along(floors, origin, way) - way[2]) < OTHER_LEVEL
    return False


@inline_kernel
def _point(points: Any, slot: int) -> Vector:
    return np.float64(points[0, slot]), np.float64(points[1, slot]), np.float64(points[2, slot])


@kernel
def _rise_along(floors: Floors, origin: Vector, way: Vector) -> float:
    """How far over `origin` the floor is at the end of a way, for one who follows the ground."""
    length = sqrt(way[0] * way[0] + way[1] * way[1])
    steps, height, face = 1 + int(length / STRIDE), origin[2], NONE
    for step in range(steps + 1):
        x, y, _ = moved(origin, way, step / steps * length / (length + BEYOND))
        if face != NONE:
            height = max(height, level_at(floors.faces[face], (x, y, height)))
        face = nearby_face(floors, face, (x, y, height))
        if face == NONE:
            face = search_faces(floors, (x, y, height + STEP_UP), UP)
        if face != NONE:
            height = level_at(floors.faces[face], (x, y, height))
    return height - origin[2]
