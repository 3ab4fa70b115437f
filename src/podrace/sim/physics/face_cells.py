"""Finds the few faces near a point, whatever the size of the track."""

from podrace.rules.nearby import listed_near
from podrace.sim.vectors import Vector
from podrace.support.fixed import ONE, to_fixed
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats
from podrace.track.cells import Cells, index_boxes

CELL_SHIFT = 16 + 3  # 8 units


def index_faces(corners: Floats, reach: float | Floats) -> Cells:
    """Lists each triangle in every cell that comes within `reach` of its box."""
    low, high = corners.min(axis=1) - reach, corners.max(axis=1) + reach
    return index_boxes(to_fixed(low), to_fixed(high), CELL_SHIFT)


@inline_kernel
def cell_items(cells: Cells, point: Vector) -> tuple[int, int]:
    """The run of `cells.items` for the cell that holds a point."""
    return listed_near(cells, int(point[0] * ONE), int(point[1] * ONE))
