"""Sweeps lines along a road to make faces."""

import numpy as np
from numpy.typing import ArrayLike

from podrace.files.scenery import VISIBLE
from podrace.support.records import Bools, Floats, Ints
from podrace.workshop.dressing.faces import SUNLIT, Faces, between, quads
from podrace.workshop.layout.road import LEFT, RIGHT, STATIONS_PER_TILE, Road

LEVEL_TOLERANCE, HEIGHT_TOLERANCE = 0.22, 0.035  # between the faces and the true road
LAP_LINE_DEPTH = 2  # stations
ROW_STEPS = (12, 6, 4, 3, 2)  # stations; each divides a tile


class Sweep:
    """A road cut into rows: few on a straight, more where it bends, dips or twists."""

    def __init__(self, road: Road) -> None:
        self.road = road
        self.rows = _rows(road)
        self.pieces = self.rows[:-1]  # the station at which each quad starts

    def line(self, offsets: ArrayLike, above: ArrayLike = 0.0) -> Floats:
        """Both may be given for each station."""
        return self.road.line(offsets, above)[self.rows]

    def strip(
        self,
        lines: tuple[Floats, Floats],
        page: ArrayLike,
        where: Bools | None = None,
        span: tuple[float, float] = (1, 0),
        properties: ArrayLike = VISIBLE,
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
    kinds = np.c_[road.walled, road.tunnel, road.ramp, road.repairs, road.slip]
    chosen[1:] |= np.diff(kinds, axis=0).any(axis=1)
    lamps = slice(None, None, STATIONS_PER_TILE // 2)
    chosen[lamps] |= road.tunnel[lamps]
    chosen[LAP_LINE_DEPTH] |= road.closed
    chosen[list(road.creases)] = True
    return np.flatnonzero(chosen)
