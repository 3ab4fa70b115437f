"""Reads columns of numbers from a CSV file, as programs and spreadsheets save it."""

import csv
import logging
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.support.errors import InputError
from podrace.support.records import Floats, Ints

MOST_BYTES = 400 << 20
MOST_ROWS = 5_000_000
MOST_COLUMNS = 1000
MOST_LINES_ABOVE_HEADER = 200

_SEPARATORS = "\t;,"
_LINES_PER_BLOCK = 4096
_LINES_SAMPLED = 200
_BLANK = "-1.5e308"  # stands for an empty cell, which NumPy's parser refuses
_WORDS = {"true": 1.0, "false": 0.0}
_REMARK = re.compile(r"\s*#(?!N/A|[A-Z_/0]+[!?]|##)")  # and not a spreadsheet's #DIV/0! or ####
_FROM_DECIMAL_COMMAS = str.maketrans(",.", ".,")

log = logging.getLogger("podrace.sheets")


class Column(NamedTuple):
    """Names match whatever their case, spaces and punctuation: `X (m)` is `x_m`."""

    name: str
    other_names: tuple[str, ...] = ()
    required: bool = True


class Sheet(NamedTuple):
    columns: dict[str, Floats]  # those found; all finite, but for an optional column's blanks: NaN
    rows: Ints  # each row's line in the file, from 1


class _Layout(NamedTuple):
    separator: str
    places: dict[Column, int]
    width: int
    first_line: int  # of numbers, from 0
    decimal_comma: bool = False


def read_sheet(
    path: Path,
    columns: Sequence[Column],
    *,
    header_optional: bool = False,
    may_be_cut: bool = False,
    most_rows: int = MOST_ROWS,
    most_bytes: int = MOST_BYTES,
) -> Sheet:
    """Reads the columns, by name or, if the header is optional and absent, in the order given.

    With `may_be_cut`, a last row that its writer did not finish is left out.
    """
    lines = _read_lines(path, most_rows, most_bytes)
    try:
        layout = _find_layout(path, lines, columns, header_optional)
        if may_be_cut and lines[-1] and len(_cells(lines[-1], layout.separator)) < layout.width:
            log.warning("%s: row %d is cut short, and is left out", path, len(lines))
            lines.pop()
        blocks = [
            _parse_quickly(block, start, layout) or _parse_by_cell(path, block, start, layout)
            for start, block in _blocks(lines, layout.first_line)
        ]
    except csv.Error as error:
        raise InputError(path, f"is not a CSV file: {error}") from error
    count = sum(len(rows) for _, rows in blocks)
    if count == 0:
        raise InputError(path, "has no rows of numbers")
    if count > most_rows:
        raise InputError(path, f"has more than {most_rows:,} rows")
    del lines
    table = np.empty((len(layout.places), count))
    np.concatenate([numbers.T for numbers, _ in blocks], axis=1, out=table)
    found = {column.name: numbers for column, numbers in zip(layout.places, table, strict=True)}
    return Sheet(found, np.concatenate([rows for _, rows in blocks]))


def _read_lines(path: Path, most_rows: int, most_bytes: int) -> list[str]:
    try:
        if path.exists() and not path.is_file():
            raise InputError(path, "is not a file")
        if path.stat().st_size > most_bytes:
            raise InputError(path, f"is larger than {most_bytes >> 20} MB")
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror or error}") from error
    if not text or text.isspace():
        raise InputError(path, "is empty")
    if "\0" in text:
        raise InputError(path, 'is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"')
    # Some writers leave a blank line after every row.
    if text.count("\n") > 2 * most_rows + MOST_LINES_ABOVE_HEADER:
        raise InputError(path, f"has more than {most_rows:,} rows")
    return text.split("\n")


def _find_layout(
    path: Path, lines: list[str], columns: Sequence[Column], header_optional: bool
) -> _Layout:
    required = [column for column in columns if column.required]
    nearest: dict[Column, int] = {}
    has_header = False
    for number, line in enumerate(lines[:MOST_LINES_ABOVE_HEADER]):
        splits = {separator: _cells(line, separator) for separator in _SEPARATORS}
        if max(len(cells) for cells in splits.values()) > MOST_COLUMNS:
            raise InputError(path, f"row {number + 1} has more than {MOST_COLUMNS:,} columns")
        for separator, cells in splits.items():
            places = _named_places(path, cells, columns)
            if all(column in places for column in required):
                return _with_decimal_mark(_Layout(separator, places, len(cells), number + 1), lines)
            nearest = max(nearest, places, key=len)
            lead = cells[: len(required)]
            if len(lead) == len(required) and all(map(_looks_numeric, lead)):
                if has_header or not header_optional:
                    raise _missing(path, required, nearest)
                places = dict(zip(columns, range(len(cells)), strict=False))
                return _with_decimal_mark(_Layout(separator, places, len(cells), number), lines)
        if line.strip():
            has_header = any(sum(map(bool, c)) >= len(required) for c in splits.values())
            # A comment above bare numbers is no header, unless it names a column.
            has_header &= bool(nearest) or not line.startswith("#")
    raise _missing(path, required, nearest)


def _missing(path: Path, required: list[Column], found: dict[Column, int]) -> InputError:
    missing = " or ".join(f"'{column.name}'" for column in required if column not in found)
    needed = ", ".join(column.name for column in required)
    return InputError(path, f"has no column {missing}; its header must name {needed}")


def _named_places(path: Path, cells: list[str], columns: Sequence[Column]) -> dict[Column, int]:
    names = [_plain(cell) for cell in cells]
    places = {}
    for column in columns:
        for name in map(_plain, (column.name, *column.other_names)):
            if names.count(name) > 1:
                raise InputError(path, f"has more than one column '{column.name}'")
            if name in names:
                places[column] = names.index(name)
                break
    return places


def _with_decimal_mark(layout: _Layout, lines: list[str]) -> _Layout:
    """The first mark in a number decides. The other is then refused: 1.234 may mean 1234."""
    marks = "," if layout.separator != "," else '"'
    marked = (
        line for line in islice(lines, layout.first_line, None) if "." in line or marks in line
    )
    for line in islice(marked, _LINES_SAMPLED):
        cells = _cells(line, layout.separator)
        numbers = [cells[p] for p in layout.places.values() if p < len(cells)]
        text = "".join(numbers) if all(_looks_numeric(n) for n in numbers if n) else ""
        if "." in text or "," in text:
            return layout._replace(decimal_comma="." not in text)
    return layout


def _blocks(lines: list[str], start: int) -> Iterator[tuple[int, list[str]]]:
    while start < len(lines):
        end = start + _LINES_PER_BLOCK
        # A quoted cell can hold line breaks.
        quotes = "".join(lines[start:end]).count('"')
        while quotes % 2 and end < min(len(lines), start + 2 * _LINES_PER_BLOCK):
            quotes += lines[end].count('"')
            end += 1
        yield start, lines[start:end]
        start = end


def _parse_quickly(lines: list[str], start: int, layout: _Layout) -> tuple[Floats, Ints] | None:
    """A block of regular rows; None for any other."""
    mark = layout.separator
    rows = np.flatnonzero(np.fromiter(map(len, lines), np.int64, len(lines)))
    text = "\n".join(["", *filter(None, lines), ""])
    if text.count(mark) != (layout.width - 1) * len(rows) or len(rows) == 0:
        return None
    if layout.decimal_comma:
        if mark == ",":
            return None
        text = text.translate(_FROM_DECIMAL_COMMAS)
    numbers = _load(text, layout)
    if numbers is None:
        for before, after in ((mark, mark), (mark, mark), (mark, "\n"), ("\n", mark)):
            text = text.replace(before + after, before + _BLANK + after)
        numbers = _load(text, layout)
    if numbers is None:
        return None
    blank = numbers == float(_BLANK)
    required = [column.required for column in layout.places]
    if len(numbers) != len(rows) or not np.isfinite(numbers).all() or blank[:, required].any():
        return None
    numbers[blank] = np.nan
    return numbers, rows + start + 1


def _load(text: str, layout: _Layout) -> Floats | None:
    try:
        return np.loadtxt(
            text.split("\n"),
            delimiter=layout.separator,
            usecols=list(layout.places.values()),
            quotechar='"',
            comments=None,
            ndmin=2,
        )
    except ValueError:
        return None


def _parse_by_cell(
    path: Path, lines: list[str], start: int, layout: _Layout
) -> tuple[Floats, Ints]:
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True)
    numbers, rows = [], []
    for cells in reader:
        row = start + reader.line_num
        if not "".join(cells).strip() or _REMARK.match(cells[0]):
            continue
        if "".join(cells[layout.width :]).strip():
            raise InputError(path, f"row {row} has {len(cells)} cells, not {layout.width}")
        cells += [""] * (layout.width - len(cells))
        for column, place in layout.places.items():
            try:
                numbers.append(_number(cells[place].strip(), column, layout.decimal_comma))
            except ValueError as error:
                raise InputError(path, f"row {row}, column '{column.name}': {error}") from error
        rows.append(row)
    return np.array(numbers, np.float64).reshape(-1, len(layout.places)), np.array(rows, np.int64)


def _number(cell: str, column: Column, decimal_comma: bool) -> float:
    if not cell:
        if column.required:
            raise ValueError("the cell is empty")
        return math.nan
    text = cell.replace("\N{MINUS SIGN}", "-")
    try:
        number = float(text.translate(_FROM_DECIMAL_COMMAS) if decimal_comma else text)
    except ValueError:
        number = math.nan if column.required else _WORDS.get(cell.lower(), math.nan)
    if math.isfinite(number):
        return number
    hint = ""
    if ("." if decimal_comma else ",") in cell:
        mark = "comma" if decimal_comma else "point"
        hint = f" with a decimal {mark}, like the others, and no thousands separator"
    raise ValueError(f"'{cell[:40]}' is not a finite number{hint}")


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _looks_numeric(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*([eE][-+]?\d+)?", cell))
