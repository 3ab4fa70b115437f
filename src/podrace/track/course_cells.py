"""Indexes a course's gates and path points, so that the rules look at only those nearby."""

import numpy as np

from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Table
from podrace.track.cells import Cells, index_boxes
from podrace.track.course import GATE_REACH_UNITS, POINT_REACH_UNITS, Gate, PathPoint
from podrace.track.positions import in_units, points_of
from podrace.track.rays import dots

_CELL_SHIFT = 21  # 32 units


def gate_cells(quads: Table[Gate]) -> Cells:
    """Lists each gate wherever a short move that crosses it can start."""
    corners, normals = in_units(quads, "corner_"), in_units(quads, "normal_")
    # The gate test slides the corners into the plane, along the normal's longest axis.
    off_plane = np.abs(dots(corners - corners[:, :1], normals[:, None])).max(axis=1)
    slide = off_plane / np.maximum(np.abs(normals).max(axis=1), 0.25)
    margin = (GATE_REACH_UNITS + 1 + slide)[:, None]
    low, high = corners.min(axis=1) - margin, corners.max(axis=1) + margin
    return index_boxes(to_fixed(low), to_fixed(high), _CELL_SHIFT)


def point_cells(points: Table[PathPoint]) -> Cells:
    positions, reach = points_of(points), POINT_REACH_UNITS * ONE
    return index_boxes(positions - reach, positions + reach, _CELL_SHIFT)
