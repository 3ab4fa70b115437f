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
SQUARE_BITS = 3  # a cell has 8 by 8 squares, and so one for each bit of a number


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


def squares_near(cells: Cells, lines: Floats, reach: Floats) -> Ints:
    """For each cell, a bit for each of its squares that is within reach of a listed item's line.

    A line, dotted with (x, y, 1), gives the distance from it.
    """
    cell, side = spread_runs(np.diff(cells.starts))[0], (1 << cells.shift - SQUARE_BITS) / ONE
    row, column = np.divmod(cell, max(cells.columns, 1))
    x, y = (cells.x + (column << cells.shift)) / ONE, (cells.y + (row << cells.shift)) / ONE
    a, b, c = np.ascontiguousarray(lines[cells.items].T)
    from_corner = a * x + b * y + c
    limit = reach[cells.items] + 0.51 * side * (abs(a) + abs(b))  # for a square's middle
    bits, marks = np.zeros_like(cell), np.zeros(cells.columns * cells.rows, np.int64)
    for bit, (up, across) in enumerate(np.ndindex(1 << SQUARE_BITS, 1 << SQUARE_BITS)):
        distance = from_corner + a * ((across + 0.5) * side) + b * ((up + 0.5) * side)
        bits |= (abs(distance) < limit).astype(np.int64) << bit
    np.bitwise_or.at(marks, cell, bits)
    return marks


@inline_kernel
def is_marked(cells: Cells, marks: Ints, point: tuple[float, float, float]) -> bool:
    """Whether the square that holds a point has its bit set."""
    shift, last = cells.shift - SQUARE_BITS, (1 << SQUARE_BITS) - 1
    x, y = (int(point[0] * ONE) - cells.x) >> shift, (int(point[1] * ONE) - cells.y) >> shift
    column, row = x >> SQUARE_BITS, y >> SQUARE_BITS
    if column < 0 or column >= cells.columns or row < 0 or row >= cells.rows:
        return False
    return bool(marks[row * cells.columns + column] >> ((y & last) << SQUARE_BITS | x & last) & 1)
