"""Loose faces: made as simple solids or swept along a road, and welded into meshes at the end."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from podrace.files import scenery
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Bools, Floats, Ints
from podrace.track.geometry import UP, crosses, unit
from podrace.workshop.layout.curves import STATIONS_PER_TILE, circle, distances_along, interpolate
from podrace.workshop.layout.stations import LEFT, RIGHT, SIGNS, Road

SUNLIT = np.nan  # a brightness that the sun has yet to settle
FOOTING = -8.0  # what stands on the land reaches into it, since it may slope
SMALLEST_AREA = 1e-4
SOLID_SECTOR, SCENERY_SECTOR = 200.0, 400.0  # across

SHEET = scenery.VISIBLE | scenery.TWO_SIDED
CUT_OUT = SHEET | scenery.BLACK_IS_CLEAR

LEVEL_TOLERANCE, HEIGHT_TOLERANCE = 0.22, 0.035  # between the faces and the true road
LAP_LINE_DEPTH = 2  # stations
ROW_STEPS = (12, 6, 4, 3, 2)  # stations; each divides a tile


@dataclass
class Faces:
    """Corners run anticlockwise from the front. A triangle repeats its last corner."""

    points: Floats  # (faces, 4, 3)
    uvs: Floats  # (faces, 4, 2), 0-1 across the page, V downwards
    light: Floats  # (faces, 4), 0-1
    facing: Floats  # (faces, 4, 3), the normal by which each corner is lit
    pages: Ints
    properties: Ints

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Ints | Bools) -> "Faces":
        return Faces(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def placed(self, position: ArrayLike, turn: float = 0.0, size: float = 1.0) -> "Faces":
        turned = self.turned(yawed(turn))
        return replace(turned, points=size * turned.points + np.asarray(position))

    def turned(self, rotation: Floats) -> "Faces":
        return replace(self, points=self.points @ rotation, facing=self.facing @ rotation)

    def flipped(self) -> "Faces":
        """Facing the other way."""
        order = [1, 0, 3, 2]
        turned = (self.points[:, order], self.uvs[:, order], self.light[:, order])
        return Faces(*turned, -self.facing[:, order], self.pages, self.properties)


def yawed(angles: ArrayLike) -> Floats:
    """Rotations about Z. Their rows are where the axes go."""
    cos, sin = np.cos(angles), np.sin(angles)
    rows = np.array([[cos, sin, 0 * cos], [-sin, cos, 0 * cos], [0 * cos, 0 * cos, 0 * cos + 1]])
    return np.moveaxis(rows, (0, 1), (-2, -1))


def patch(left: float = 0, top: float = 0, right: float = 1, bottom: float = 1) -> Floats:
    """UVs for a quad whose corners start at its bottom left."""
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], np.float64)


def quads(
    points: ArrayLike,
    page: ArrayLike,
    uvs: ArrayLike | None = None,
    properties: ArrayLike = scenery.VISIBLE,
    light: ArrayLike = SUNLIT,
) -> Faces:
    corners = np.asarray(points, np.float64).reshape(-1, 4, 3)
    count = len(corners)
    return Faces(
        corners,
        np.full((count, 4, 2), patch() if uvs is None else uvs, np.float64),
        np.full((count, 4), light, np.float64),
        np.repeat(unit(_areas(corners))[:, None], 4, axis=1),
        np.full(count, page, np.int64),
        np.full(count, properties, np.int64),
    )


def between(first: Floats, second: Floats) -> Floats:
    """The quads between two lines. From the front, they run rightwards and `second` is on top."""
    return np.stack([first[:-1], first[1:], second[1:], second[:-1]], axis=1)


def joined(batches: Iterable[Faces]) -> Faces:
    parts = [quads(np.zeros((0, 4, 3)), scenery.NO_PAGE), *batches]
    return Faces(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Faces)))


def with_area(faces: Faces) -> Faces:
    return faces[np.linalg.norm(_areas(faces.points), axis=1) > SMALLEST_AREA]


def welded(faces: Faces) -> scenery.Mesh:
    """Corners with the same place and brightness become one vertex."""
    brightness = np.rint(255 * np.clip(faces.light, 0, 1)).astype(np.int64)
    keys = np.concatenate([to_fixed(faces.points), brightness[..., None]], axis=2).reshape(-1, 4)
    order = np.lexsort(keys.T)
    fresh = np.diff(keys[order], axis=0, prepend=-1).any(axis=1)
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.cumsum(fresh) - 1
    vertices, corners = keys[order[fresh]], numbers.reshape(-1, 4)
    # Each triangle is turned so that its repeated corner comes last.
    repeats = (faces.points == np.roll(faces.points, 1, axis=1)).all(axis=2)
    triangle = repeats.any(axis=1)
    slots = (np.arange(4) + np.where(triangle, repeats.argmax(axis=1) + 1, 0)[:, None]) % 4
    rows = np.arange(len(faces))[:, None]
    corners, uvs = corners[rows, slots], faces.uvs[rows, slots]
    corners[triangle, 3], uvs[triangle, 3] = scenery.NO_CORNER, 0
    return scenery.Mesh(
        vertices=vertices[:, :3] / ONE,
        brightness=vertices[:, 3].astype(np.uint8),
        corners=corners,
        normals=unit(_areas(faces.points)),
        pages=faces.pages,
        colours=np.zeros(len(faces), np.int64),
        uvs=np.rint(255 * np.clip(uvs, 0, 1)).astype(np.int64),
        properties=faces.properties,
    )


def sector_groups(faces: Faces) -> list[tuple[Ints, bool]]:
    """The faces of each sector, and whether it is solid."""
    solid = faces.properties & (scenery.ROAD | scenery.WALL) != 0
    sizes = np.where(solid, SOLID_SECTOR, SCENERY_SECTOR)
    keys = np.c_[faces.points[..., :2].mean(axis=1) // sizes[:, None], ~solid]
    order = np.lexsort(keys.T)
    groups = np.split(order, 1 + np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)))
    return [(group, bool(solid[group[0]])) for group in groups]


def _areas(points: Floats) -> Floats:
    """Along each face's normal, and as long as its area."""
    return crosses(points[:, 2] - points[:, 0], points[:, 3] - points[:, 1]) / 2


def lathe(profile: ArrayLike, sides: int, page: int, light: float = SUNLIT) -> Faces:
    """Turns rows of radius and height, from the bottom up, about Z. The page goes round twice."""
    rows = np.asarray(profile, np.float64)
    ring = np.c_[circle(sides), np.zeros(sides + 1)]
    along = distances_along(rows)
    down = 1 - along / along[-1]
    half = sides // 2
    start = np.arange(sides) % half / half
    bands = []
    for row in range(len(rows) - 1):
        (radius, height), (next_radius, next_height) = rows[row : row + 2]
        uvs = patch(0, down[row + 1], 1 / half, down[row]) + start[:, None, None] * [1, 0]
        rings = radius * ring + height * UP, next_radius * ring + next_height * UP
        faces = quads(between(*rings), page, uvs, light=light)
        outwards = unit((next_height - height) * ring + (radius - next_radius) * UP)
        faces.facing = between(outwards, outwards)
        bands.append(faces)
    return joined(bands)


def rectangle(length: float, width: float, height: float) -> Floats:
    """A closed, level ring, anticlockwise from above."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * [length / 2, width / 2]
    return np.asarray(np.c_[corners, np.full(5, height)])


def box(
    size: tuple[float, float],
    bottom: float,
    top: float,
    page: int,
    roof: int | None = None,
    taper: float = 1.0,
    light: float = SUNLIT,
) -> Faces:
    upper = rectangle(taper * size[0], taper * size[1], top)
    sides = quads(between(rectangle(*size, bottom), upper), page, light=light)
    return sides if roof is None else joined([sides, quads(upper[:4], roof)])


def board(left: Floats, right: Floats, height: float) -> Floats:
    """Upright quads, given their lower corners as seen from the front."""
    return np.stack([left, right, right + height * UP, left + height * UP], axis=-2)


class Sweep:
    """A road cut into rows: few on a straight, more where it bends, dips or twists."""

    def __init__(self, road: Road) -> None:
        self.road = road
        self.rows = _rows(road)
        self.pieces = self.rows[:-1]  # the station at which each quad starts

    def line(self, offsets: ArrayLike, above: ArrayLike = 0.0) -> Floats:
        """Both may be given for each station."""
        return self.road.line(offsets, above)[self.rows]

    def wall_line(self, side: int, out: float, above: ArrayLike) -> Floats:
        """So far outside an edge. Where a wall is cut short, its last point slides to the cut."""
        line = self.road.line(self.road.edge(side) + SIGNS[side] * out, above)
        return interpolate(self.rows + self.road.slide[self.rows, side], np.arange(len(line)), line)

    def strip(
        self,
        lines: tuple[Floats, Floats],
        page: ArrayLike,
        where: Bools | None = None,
        span: tuple[float, float] = (1, 0),
        properties: ArrayLike = scenery.VISIBLE,
        light: ArrayLike = SUNLIT,
    ) -> Faces:
        """U runs along the road, once a tile. `span` is the V of each line."""
        start = self.pieces % STATIONS_PER_TILE
        along = np.stack([start, start + np.diff(self.rows)], axis=1) / STATIONS_PER_TILE
        uvs = np.empty((len(start), 4, 2))
        uvs[..., 0], uvs[..., 1] = along[:, [0, 1, 1, 0]], np.repeat(span, 2)
        faces = quads(between(*lines), page, uvs, properties, light)
        return faces if where is None else faces[where]

    def at_corners(self, values: Floats) -> Floats:
        """A value for each station, as one for each corner of a strip."""
        return between(values[self.rows], values[self.rows])


def _rows(road: Road) -> Ints:
    lines = np.stack([road.line(road.edge(side)) for side in (RIGHT, LEFT)], axis=1)
    bend = np.abs(np.diff(lines, 2, axis=0, prepend=lines[:1], append=lines[-1:]))
    bend[[0, -1]] = bend[[1, -2]]
    # A chord over n stations strays from the curve by n² / 8 times its second difference.
    strain = np.maximum(
        np.linalg.norm(bend[..., :2], axis=2).max(axis=1) / LEVEL_TOLERANCE,
        bend[..., 2].max(axis=1) / HEIGHT_TOLERANCE,
    )
    twist = np.abs(np.diff(road.bank)) * road.half[:-1] / 4 / HEIGHT_TOLERANCE
    longest = np.minimum(np.sqrt(8 / np.maximum(strain[:-1], 1e-9)), 1 / np.maximum(twist, 1e-9))
    allowed = longest.reshape(-1, STATIONS_PER_TILE).min(axis=1)
    steps = np.select([allowed >= step for step in ROW_STEPS], ROW_STEPS, ROW_STEPS[-1])
    chosen = np.append(np.arange(road.last) % np.repeat(steps, STATIONS_PER_TILE) == 0, True)
    edges = np.c_[road.walled, road.open, road.screened, road.tunnel]
    kinds = np.c_[edges, road.ramp, road.repairs, road.slip, road.gap, road.ledge, road.crossed]
    chosen[1:] |= np.diff(kinds, axis=0).any(axis=1)
    lamps = slice(None, None, STATIONS_PER_TILE // 2)
    chosen[lamps] |= road.tunnel[lamps]
    chosen[LAP_LINE_DEPTH] |= road.closed
    chosen[list(road.creases)] = True
    return np.flatnonzero(chosen)
