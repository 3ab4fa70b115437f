"""Compiled kernels against the same functions run as Python."""

import copy
import math
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from podrace.support.instructions import lowest_bit, prefetch
from podrace.support.kernel import entry_kernel, inline_kernel, kernel
from podrace.support.records import Floats, Ints, Record, Table

from helpers.processes import run_python


class Cell(Record):
    count: int
    grid: Annotated[Floats, (2, 3)]
    row: Annotated[Floats, 3]


class Inner(NamedTuple):
    cells: Table[Cell]
    step: int


class Outer(NamedTuple):
    first: Inner
    numbers: Ints
    second: Inner


@kernel
def _bump(inner, index, amount=2):
    inner.cells[index].count += inner.step * amount
    return inner.cells[index].count


@inline_kernel
def _swapped(outer):
    return Outer(outer.second, outer.numbers, outer.first)


@kernel
def _through_two_names(cell, other):
    before = cell.count
    other.count += 1
    return cell.count - before


@kernel
def _through_its_table(cell, inner):
    before = cell.count
    inner.cells[0].count += 1
    return cell.count - before


@kernel
def _through_its_field(cell, row):
    before = cell.row[1] + cell.grid[1, 1]
    row[1] += 1.0
    return cell.row[1] + cell.grid[1, 1] - before


def tables(outer, out):
    present, earlier = outer, outer.first
    for turn in range(5):
        kept = present.first
        present = _swapped(present)
        out[turn] = _bump(kept, turn % 3) + _bump(earlier, amount=turn, index=1) + kept[-1]
        earlier = present[2] if turn % 2 else kept
    first, numbers, _ = present
    cell = first.cells[0]
    prefetch(cell)
    out[5] = numbers[1, 2] + numbers[-1, -2]
    out[6] = _through_two_names(cell, first.cells[0]) + _through_its_table(cell, first)
    out[7] = _through_its_field(cell, cell.row) + cell.grid[1, 2] - cell.grid[0][1] + cell.row[-1]
    out[7] += 100 * _through_its_field(cell, cell.grid[1])
    first.cells[2] = first.cells[1]
    numbers[0, 1], cell.grid[1, 0] = _bump(*(first, 2)), 7


def extremes(numbers, out):
    for row in range(len(numbers)):
        a, b, c = numbers[row, 0], numbers[row, 1], numbers[row, 2]
        out[row, 0], out[row, 1] = min(a, b, c), max((a, b, c))
        out[row, 2], out[row, 3] = min(row - 5, 2, a), max(row // -3, -row % 4) + b**2


@kernel
def _pick(index):
    return (1.0, 2.0)[index]


def picked(index):
    return _pick(index) + 1


def outer_of(seed):
    random = np.random.default_rng(seed)

    def inner():
        grid, row = random.integers(99, size=(3, 2, 3)), random.integers(99, size=(3, 3))
        cells = Cell.table(3, count=random.integers(99, size=3), grid=grid, row=row)
        return Inner(cells, int(random.integers(1, 9)))

    return Outer(inner(), random.integers(99, size=(2, 3)), inner())


def test_tables_are_read_written_and_passed_as_in_python():
    compiled = entry_kernel(tables)
    for seed in range(20):
        plain, out, expected = outer_of(seed), np.zeros(8), np.zeros(8)
        ours = copy.deepcopy(plain)
        tables(plain, expected)
        compiled(ours, out)
        assert out.tolist() == expected.tolist()
        assert ours.numbers.tolist() == plain.numbers.tolist()
        for part in ("first", "second"):
            assert getattr(ours, part).cells.tobytes() == getattr(plain, part).cells.tobytes()


def test_min_and_max_treat_nan_and_mixed_numbers_as_python_does():
    numbers = np.random.default_rng(0).choice([math.nan, -math.inf, -1.5, 0.0, 2.0], (300, 3))
    out, expected = np.zeros((2, 300, 4))
    extremes(numbers, expected)
    entry_kernel(extremes)(numbers, out)
    np.testing.assert_array_equal(out, expected)


def test_the_lowest_bit_is_the_same_when_compiled():
    compiled, random = entry_kernel(lambda bits: lowest_bit(bits)), np.random.default_rng(0)
    for place in range(63):
        bits = (int(random.integers(1 << 63 - place)) | 1) << place
        assert compiled(bits) == lowest_bit(bits) == place


def test_an_entry_kernel_is_compiled_once_for_all_constants():
    doubled = entry_kernel(lambda number: 2 * number)
    assert entry_kernel(lambda: doubled(1) + doubled(20))() + doubled(300) == 642
    assert len(doubled.signatures) == 1


def test_an_error_in_a_callee_reaches_python():
    compiled = entry_kernel(picked)
    assert compiled(1) == 3
    with pytest.raises(IndexError):
        compiled(2)


CHECKED = """
import numpy as np
from podrace.support.kernel import entry_kernel
read = entry_kernel(lambda numbers, index: numbers[index])
for index in (-1, 0, 2, 3):
    try:
        print(read(np.arange(3), index))
    except IndexError:
        print("refused")
"""


def test_checking_bounds_also_finds_a_negative_index():
    assert run_python(CHECKED, NUMBA_BOUNDSCHECK="1").split() == ["refused", "0", "2", "refused"]
