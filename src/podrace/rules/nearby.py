"""Looks a position up in a grid of cells."""

from podrace.support.kernel import inline_kernel
from podrace.track.cells import Cells


@inline_kernel
def listed_near(cells: Cells, x: int, y: int) -> tuple[int, int]:
    """The start and end, in `cells.items`, of what the cell at this 16.16 position lists."""
    column, row = (x - cells.x) >> cells.shift, (y - cells.y) >> cells.shift
    if column < 0 or column >= cells.columns or row < 0 or row >= cells.rows:
        return 0, 0
    cell = row * cells.columns + column
    return cells.starts[cell], cells.starts[cell + 1]
