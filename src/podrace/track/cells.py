"""A level grid that lists which boxes touch each of its cells, and the look-up in it."""

from typing import NamedTuple

import numpy as np

from podrace.support.fixed import ONE, to_fixed
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats, Ints

MOST_CELLS = 1 << 20
# Huge boxes get larger cells rather than more entries than this for each, on average.
MOST_ENTRIES_PER_BOX = 64

CELL_SHIFT = 16 + 3  # 8 units


class Cells(NamedTuple):
    """Cell `row * columns + column` lists `items[starts[cell]:starts[cell + 1]]`, ascending."""

    x: int  # 16.16, the low corner
    y: int
    shift: int  # a cell is 1 << shift wide, in 16.16
    columns: int
    rows: int
    starts: Ints
    items: Ints


def index_boxes(low: Ints, high: Ints, shift: int) -> Cells:
    """Lists boxes, given by their 16.16 corners, in cells at least `1 << shift` wide."""
    if len(low) == 0:
        return Cells(0, 0, shift, 0, 0, np.zeros(1, np.int64), np.zeros(0, np.int64))
    origin = low[:, :2].min(axis=0)
    while True:
        first, last = (low[:, :2] - origin) >> shift, (high[:, :2] - origin) >> shift
        columns, rows = (int(n) + 1 for n in last.max(axis=0))
        entries = int((last - first + 1).prod(axis=1).sum())
        if columns * rows <= MOST_CELLS and entries <= MOST_ENTRIES_PER_BOX * len(low) + 4096:
            break
        shift += 1
    boxes, cells = _cells_covered(first, last, columns)
    starts = np.concatenate([[0], np.cumsum(np.bincount(cells, minlength=columns * rows))])
    items = boxes[np.argsort(cells, kind="stable")]
    return Cells(int(origin[0]), int(origin[1]), shift, columns, rows, starts, items)


def cells_touched(cells: Cells, low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """Pairs of a box and a cell that it touches."""
    origin, end = np.array([cells.x, cells.y]), np.array([cells.columns, cells.rows]) - 1
    first = np.maximum((low[:, :2] - origin) >> cells.shift, 0)
    last = np.minimum((high[:, :2] - origin) >> cells.shift, end)
    return _cells_covered(first, last, cells.columns)


def items_under(cells: Cells, x: float, y: float, across: float, along: float) -> list[Ints]:
    """What each row of cells lists under one box: its centre and half its sides, in units."""
    left, bottom, shift, columns, rows, starts, items = cells
    first = max(int((x - across) * ONE) - left >> shift, 0)
    end = min((int((x + across) * ONE) - left >> shift) + 1, columns)
    row = max(int((y - along) * ONE) - bottom >> shift, 0)
    top = min((int((y + along) * ONE) - bottom >> shift) + 1, rows)
    beginnings = range(row * columns, top * columns, columns) if first < end else ()
    return [items[starts[cell + first] : starts[cell + end]] for cell in beginnings]


def spread_runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each element's run, and its place in it."""
    runs = np.repeat(np.arange(len(counts)), counts)
    return runs, np.arange(len(runs)) - (np.cumsum(counts) - counts)[runs]


def _cells_covered(first: Ints, last: Ints, columns: int) -> tuple[Ints, Ints]:
    spans = np.maximum(last - first + 1, 0)
    boxes, places = spread_runs(spans[:, 0] * spans[:, 1])
    row, column = np.divmod(places, spans[boxes, 0])
    return boxes, (first[boxes, 1] + row) * columns + first[boxes, 0] + column


@inline_kernel
def listed_near(cells: Cells, x: int, y: int) -> tuple[int, int]:
    """The start and end, in `cells.items`, of what the cell at this 16.16 position lists."""
    column, row = (x - cells.x) >> cells.shift, (y - cells.y) >> cells.shift
    if column < 0 or column >= cells.columns or row < 0 or row >= cells.rows:
        return 0, 0
    cell = row * cells.columns + column
    return cells.starts[cell], cells.starts[cell + 1]


def index_faces(corners: Floats, reach: float | Floats) -> Cells:
    """Lists each triangle in every cell that comes within `reach` of its box."""
    low, high = corners.min(axis=1) - reach, corners.max(axis=1) + reach
    return index_boxes(to_fixed(low), to_fixed(high), CELL_SHIFT)


@inline_kernel
def cell_items(cells: Cells, point: tuple[float, float, float]) -> tuple[int, int]:
    """The run of `cells.items` for the cell that holds a point."""
    return listed_near(cells, int(point[0] * ONE), int(point[1] * ONE))
