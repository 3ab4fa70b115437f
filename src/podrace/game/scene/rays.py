"""Short rays against the scenery, quick enough to cast every frame: for shadows and cameras."""

from typing import NamedTuple

import numpy as np

from podrace.files.scenery import BLACK_IS_CLEAR, ROAD, VISIBLE, WALL, Mesh
from podrace.support.records import Bools, Floats
from podrace.track.cells import cell_items, index_faces
from podrace.track.geometry import dots, meetings, unit

REACH = 14.0
"""How far a ray may go, along X or Y, from where it starts."""
_MOST_PIECES = 32


class Hits(NamedTuple):
    shares: Floats  # of each ray's length; 1 where it met nothing
    normals: Floats  # on the side that the ray came from
    brightness: Floats  # 0-1


class Solids:
    """Roads, walls, and whatever else cannot be seen through."""

    def __init__(self, mesh: Mesh) -> None:
        faces, slots = mesh.triangles()
        properties = mesh.properties[faces]
        opaque = properties & (VISIBLE | BLACK_IS_CLEAR) == VISIBLE
        corners = mesh.corners[faces[:, None], slots][opaque | (properties & (ROAD | WALL) != 0)]
        self._points = points = mesh.vertices[corners]
        self._normals = unit(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]))
        self._levels = dots(self._normals, points[:, 0])
        self._brightness = mesh.brightness[corners] / 255
        self._cells = index_faces(points, REACH)
        # Two boxes overlap where one's (low, -high) is all under the other's (high, -low).
        self._boxes = np.hstack([points.min(axis=1), -points.max(axis=1)]).T.copy()

    def cast(self, starts: Floats, steps: Floats) -> Hits:
        """What each ray meets first, from either side."""
        count, ends = len(starts), starts + steps
        hits = Hits(np.ones(count), np.zeros((count, 3)), np.ones(count))
        lists = [self._cells.items[slice(*cell_items(self._cells, at))] for at in starts.tolist()]
        triangles, counts = np.concatenate(lists), [len(listed) for listed in lists]
        boxes = np.concatenate([np.maximum(starts, ends).T, -np.minimum(starts, ends).T])
        near = (self._boxes.take(triangles, axis=1) <= boxes.repeat(counts, axis=1)).all(axis=0)
        triangles, rays = triangles[near], np.arange(count).repeat(counts)[near]
        starts, ends = starts.take(rays, 0), ends.take(rays, 0)
        # Most rays of a camera cross no face's plane, which is far quicker to see.
        sides = np.einsum("eti,ti->et", (starts, ends), self._normals.take(triangles, 0))
        sides -= self._levels[triangles]
        if not (sides[0] * sides[1] <= 0).any():
            return hits
        shares, u, v = meetings(self._points.take(triangles, 0), starts, ends)
        met = np.flatnonzero(shares < 1)
        met = met[np.argsort(-shares[met])]  # a ray's nearest is written last
        rays, triangles = rays[met], triangles[met]
        a, b, c = self._brightness[triangles].T
        hits.shares[rays] = shares[met]
        hits.normals[rays] = self._normals[triangles] * np.copysign(1, sides[0, met])[:, None]
        hits.brightness[rays] = a + (b - a) * u[met] + (c - a) * v[met]
        return hits

    def sees(self, eye: Floats, targets: Floats) -> Bools:
        """Whether each target is in plain sight, at any distance up to about 450 units."""
        pieces = min(int(np.abs(targets - eye).max() / REACH) + 1, _MOST_PIECES)
        steps = (targets - eye) / pieces
        starts = (eye + np.arange(pieces)[:, None, None] * steps).reshape(-1, 3)
        shares = self.cast(starts, np.tile(steps, (pieces, 1))).shares
        return np.asarray((shares.reshape(pieces, -1) == 1).all(axis=0))
