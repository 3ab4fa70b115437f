"""Short rays against the scenery, quick enough to cast every frame: for shadows and cameras."""

from typing import NamedTuple

import numpy as np

from podrace.files.scenery import BLACK_IS_CLEAR, ROAD, VISIBLE, WALL, Mesh
from podrace.game.scene.bodies import unit_rows
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Ints
from podrace.track.cells import index_boxes

REACH = 14.0
"""How far a ray may go, along X or Y, from where it starts."""

_CELL_SHIFT = 20  # 16 units
_SEAM = 1e-4


class Hits(NamedTuple):
    shares: Floats  # of each ray's length; 1 where it met nothing
    normals: Floats  # on the side that the ray came from
    brightness: Floats  # 0-1


class Solids:
    """Roads, walls, and whatever else cannot be seen through."""

    def __init__(self, mesh: Mesh) -> None:
        faces, slots = mesh.triangles()
        corners = mesh.corners[faces[:, None], slots]
        points, properties = mesh.vertices[corners], mesh.properties[faces]
        first, second = points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]
        normals = np.cross(first, second)
        areas = np.square(normals).sum(axis=1)
        opaque = properties & (VISIBLE | BLACK_IS_CLEAR) == VISIBLE
        kept = (opaque | (properties & (ROAD | WALL) != 0)) & (areas > 1e-12)
        # Each triangle gets the map from a point to its two edges' shares and its height.
        rows = [np.cross(second, normals), np.cross(normals, first)]
        rows = [row[kept] / areas[kept, None] for row in rows] + [unit_rows(normals[kept])]
        points, linear = points[kept], np.stack(rows, axis=1)
        self._maps = np.dstack([linear, -np.einsum("tij,tj->ti", linear, points[:, 0])])
        self._brightness = mesh.brightness[corners[kept]] / 255
        low, high = to_fixed(points.min(axis=1) - REACH), to_fixed(points.max(axis=1) + REACH)
        self._cells = index_boxes(low, high, _CELL_SHIFT)

    def cast(self, starts: Floats, steps: Floats) -> Hits:
        """What each ray meets first, from either side."""
        count = len(starts)
        hits = Hits(np.ones(count), np.zeros((count, 3)), np.ones(count))
        if not count:
            return hits
        lists = [self._near(x, y) for x, y, _ in starts.tolist()]
        triangles = np.concatenate(lists)
        rays = np.repeat(np.arange(count), [len(listed) for listed in lists])
        ends = np.zeros((count, 4, 2))
        ends[:, :3, 0], ends[:, 3, 0], ends[:, :3, 1] = starts, 1, steps
        mapped = self._maps[triangles] @ ends[rays]
        start, step = mapped[..., 0].T, mapped[..., 1].T
        shares = -start[2] / np.where(np.abs(step[2]) < 1e-30, 1e-30, step[2])
        u, v = start[:2] + step[:2] * shares
        inside = (np.minimum(np.minimum(u, v), 1 - u - v) > -_SEAM) & (shares >= 0) & (shares < 1)
        met = np.flatnonzero(inside)
        for pair in met[np.argsort(-shares[met])].tolist():  # the nearest is written last
            ray, triangle = rays[pair], triangles[pair]
            a, b, c = self._brightness[triangle].tolist()
            hits.shares[ray] = shares[pair]
            hits.normals[ray] = self._maps[triangle, 2, :3] * (1 if step[2, pair] < 0 else -1)
            hits.brightness[ray] = a + (b - a) * u[pair] + (c - a) * v[pair]
        return hits

    def _near(self, x: float, y: float) -> Ints:
        cells = self._cells
        column, row = int(x * ONE) - cells.x >> cells.shift, int(y * ONE) - cells.y >> cells.shift
        if not (0 <= column < cells.columns and 0 <= row < cells.rows):
            return cells.items[:0]
        cell = row * cells.columns + column
        return cells.items[cells.starts[cell] : cells.starts[cell + 1]]
