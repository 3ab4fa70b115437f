"""Short rays against the scenery, quick enough to cast every frame: for shadows and cameras.

One ray comes near only a few faces, and plain arithmetic is done with those before NumPy has begun.
For many rays at once, there is `first_hits` in track/geometry.py.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from podrace.files.scenery import BLACK_IS_CLEAR, ROAD, VISIBLE, WALL, Mesh
from podrace.sim.vectors import ZERO, Vector, minus, moved, scaled
from podrace.track.cells import index_faces, items_under
from podrace.track.geometry import EDGE_SLACK, crosses, dots, unit

_LONGEST_PIECE, _MOST_PIECES = 14.0, 32
_ON_THE_ROAD = 1.0  # so near that no other face will have come between


class Hit(NamedTuple):
    share: float  # of the ray's length; 1 if it met nothing
    normal: Vector  # on the side that the ray came from
    brightness: float  # 0-1


NO_HIT = Hit(1.0, ZERO, 1.0)
Face = list[float]


class Solids:
    """Roads, walls, and whatever else cannot be seen through."""

    def __init__(self, mesh: Mesh) -> None:
        faces, slots = mesh.triangles()
        properties = mesh.properties[faces]
        opaque = properties & (VISIBLE | BLACK_IS_CLEAR) == VISIBLE
        corners = mesh.corners[faces[:, None], slots][opaque | (properties & (ROAD | WALL) != 0)]
        a, b, c = mesh.vertices[corners].swapaxes(0, 1)
        normals = crosses(b - a, c - a)
        areas = np.maximum(dots(normals, normals), 1e-24)[:, None]
        # Each measures a point: its height over the face, and how far it is towards b and c.
        rulers = unit(normals), crosses(c - a, normals) / areas, crosses(normals, b - a) / areas
        columns = [column for ruler in rulers for column in (ruler, -dots(ruler, a))]
        self._faces = np.column_stack([*columns, mesh.brightness[corners] / 255])
        self._last_below: dict[int, list[Face]] = {}
        self._cells = index_faces(mesh.vertices[corners], 0.0)

    def cast(self, start: Vector, step: Vector, beside: Sequence[Vector] = ()) -> Hit:
        """What it meets first, from either side; or what one does that starts `beside` it."""
        width = max(starmap(math.hypot, beside), default=0.0)
        (x, y, _), (dx, dy, _) = start, step
        faces = self._faces_near(x + dx / 2, y + dy / 2, abs(dx) / 2 + width, abs(dy) / 2 + width)
        return _first_hit(faces, start, step, (ZERO, *beside), width)[0]

    def below(self, car: int, start: Vector, length: float) -> Hit:
        """As a cast straight down. A car on the road is mostly over the same face as last time."""
        step = 0.0, 0.0, -length
        hit, face = _first_hit(self._last_below.get(car, ()), start, step)
        if hit.share * length > _ON_THE_ROAD:
            hit, face = _first_hit(self._faces_near(start[0], start[1], 0, 0), start, step)
            self._last_below[car] = [face] if face else []
        return hit

    def sees(self, eye: Vector, target: Vector) -> bool:
        pieces = min(int(math.dist(eye, target) / _LONGEST_PIECE) + 1, _MOST_PIECES)
        step = scaled(minus(target, eye), 1 / pieces)
        return all(self.cast(moved(eye, step, n), step) is NO_HIT for n in range(pieces))

    def _faces_near(self, x: float, y: float, across: float, along: float) -> list[Face]:
        listed = items_under(self._cells, x, y, across, along)
        return [face for row in listed for face in self._faces.take(row, 0).tolist()]


def _first_hit(
    faces: Iterable[Face],
    start: Vector,
    step: Vector,
    offsets: Sequence[Vector] = (ZERO,),
    width: float = 0.0,
) -> tuple[Hit, Face | None]:
    (x, y, z), (dx, dy, dz), hit, met = start, step, NO_HIT, None
    for face in faces:
        nx, ny, nz, level, ux, uy, uz, u0, vx, vy, vz, v0, a, b, c = face
        height, fall = nx * x + ny * y + nz * z + level, -(nx * dx + ny * dy + nz * dz)
        if not fall or abs(height - fall / 2) > abs(fall) / 2 + width:
            continue
        for ox, oy, oz in offsets:
            share = (height + nx * ox + ny * oy + nz * oz) / fall
            if not 0 <= share < hit.share:
                continue
            px, py, pz = x + ox + dx * share, y + oy + dy * share, z + oz + dz * share
            u, v = ux * px + uy * py + uz * pz + u0, vx * px + vy * py + vz * pz + v0
            if u > -EDGE_SLACK and v > -EDGE_SLACK and u + v < 1 + EDGE_SLACK:
                normal = (nx, ny, nz) if fall > 0 else (-nx, -ny, -nz)
                hit, met = Hit(share, normal, a + (b - a) * u + (c - a) * v), face
    return hit, met
