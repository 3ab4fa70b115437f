"""Finds the few faces near a point, whatever the size of the track."""

from podrace.sim.vectors import Vector
from podrace.support.fixed import ONE, to_fixed
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats
from podrace.track.cells import Cells, index_boxes

CELL_SHIFT = 16 + 3  # 8 units


def index_faces(corners: Floats, reach: float) -> Cells:
    """Lists each triangle in every cell that comes within `reach` of its box."""
    low, high = corners.min(axis=1) - reach, corners.max(axis=1) + reach
    return index_boxes(to_fixed(low), to_fixed(high), CELL_SHIFT)


@inline_kernel
def cell_items(cells: Cells, point: Vector) -> tuple[int, int]:
    """The run of `cells.items` for the cell that holds a point."""
    column = (int(point[0] * ONE) - cells.x) >> cells.shift
    row = (int(point[1] * ONE) - cells.y) >> cells.shift
    if column < 0 or row < 0 or column >= cells.columns or row >= cells.rows:
        return 0, 0
    cell = row * cells.columns + column
    return cells.starts[cell], cells.starts[cell + 1]
