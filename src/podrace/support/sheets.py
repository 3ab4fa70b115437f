"""Reads columns of numbers from a CSV file, as programs and spreadsheets save it."""

import csv
import logging
import math
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from podrace.support.errors import InputError
from podrace.support.records import Floats, Ints

MOST_BYTES = 2048 << 20
MOST_ROWS = 17_000_000  # eight cars in every frame that the race clock holds
MOST_COLUMNS = 1000
MOST_LINES_ABOVE_HEADER = 200
LONGEST_LINE = 100_000
METRES = ("m", "metres", "meters", "units")
SECONDS = ("s", "sec", "seconds")

_SEPARATORS = "\t;, "
_ROWS_PER_BLOCK = 256
_NO_VALUE = ("", "-", "na", "n/a", "#n/a", "nan", "none", "null")
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_NO_VALUE, math.nan)
_REMARK = re.compile(r"\s*#(?!N/A|[A-Z_/0]+[!?]|##)")  # and not a spreadsheet's #DIV/0! or ####
_UNIT = re.compile(r"\s*[(\[][^()\[\]]{0,20}[)\]]")
_NUMBER = re.compile(r"\s*[-+\N{MINUS SIGN}]?[.,]?\d[\d.,'’\xa0\u202f]*([eE][-+]?\d+)?\s*")  # noqa: RUF001
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")  # noqa: RUF001
_DOUBTFUL = re.compile(r"\s*[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}\s*")  # 1,100 is 1100 or 1.1

log = logging.getLogger("podrace.sheets")


class Column(NamedTuple):
    """Names match whatever their case, spaces and punctuation, and may end in one of `units`."""

    name: str
    other_names: tuple[str, ...] = ()
    required: bool = True
    units: tuple[str, ...] = ()


class Sheet(NamedTuple):
    columns: dict[str, Floats]  # those found; all finite, but for an optional column's blanks: NaN
    rows: Ints  # each row's line in the file, from 1


class _Header(NamedTuple):
    separator: str
    places: dict[Column, int]
    width: int
    first_line: int  # of numbers, from 0

    @property
    def required(self) -> list[int]:
        return [place for column, place in self.places.items() if column.required]


class _SheetError(Exception):
    pass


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
    try:
        if path.exists() and not path.is_file():
            raise _SheetError("is not a file")
        if path.stat().st_size > most_bytes:
            raise _SheetError(f"is larger than {most_bytes >> 20:,} MB")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = list(islice(_lines(file), MOST_LINES_ABOVE_HEADER + 1))
            header = _find_header(head, columns, header_optional)
            lines = chain(head[header.first_line :], _lines(file))
            whole = (line for line in lines if line[-1] == "\n" or _is_whole(path, line, header))
            return _read_numbers(whole if may_be_cut else lines, header, most_rows)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror or error}") from error
    except _SheetError as error:
        raise InputError(path, str(error)) from error


def _lines(file: TextIO) -> Iterator[str]:
    for line in iter(partial(file.readline, LONGEST_LINE), ""):
        if len(line) == LONGEST_LINE:
            raise _SheetError(f"has a line of {LONGEST_LINE:,} characters or more")
        yield line


def _is_whole(path: Path, last_line: str, header: _Header) -> bool:
    cells = _cells(last_line, header.separator)
    ends_unfinished = header.width - 1 in header.required and not _count_numbers(cells[-1:])
    if any(cells) and len(cells) - ends_unfinished < header.width:
        log.warning("%s: the last row is cut short, and is left out", path)
        return False
    return True


def _find_header(head: list[str], columns: Sequence[Column], header_optional: bool) -> _Header:
    """The header is the last line to name the required columns, above the first row of numbers."""
    if not "".join(head).strip():
        raise _SheetError("is empty")
    if "\0" in "".join(head):
        raise _SheetError('is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"')
    required = [column for column in columns if column.required]
    header, nearest, is_under_names = None, set[Column](), False
    for number, line in enumerate(head):
        splits = {separator: _cells(line, separator) for separator in _SEPARATORS}
        if max(map(len, splits.values())) > MOST_COLUMNS:
            raise _SheetError(f"row {number + 1} has more than {MOST_COLUMNS:,} columns")
        for separator, cells in splits.items():
            if header and _count_numbers(cells) >= len(required) and not line.startswith("# "):
                # NumPy writes spaces under whatever header it is given.
                return header._replace(separator=separator) if separator == " " else header
            if not header and _count_numbers(cells[: len(required)]) == len(required):
                if is_under_names or not header_optional:
                    raise _missing(required, nearest)
                places = dict(zip(columns, range(len(cells)), strict=False))
                return _Header(separator, places, len(cells), number)
        if header and header.first_line == number and _is_units(splits[header.separator], header):
            header = header._replace(first_line=number + 1)
        if line.strip():
            # Only a title or a remark may stand above bare numbers: not names, or a faulty row.
            widest = max(sum(map(bool, splits[separator])) for separator in "\t;,")
            is_row = widest >= len(required) or _count_numbers(splits[" "]) >= len(required) - 1
            is_under_names = is_row and not _REMARK.match(line)
        splits[" "] = _cells(_UNIT.sub(lambda unit: unit[0].strip(), line).strip("# \n"), " ")
        for separator, names in splits.items():
            places = _named_places(names, columns)
            if all(column in places for column in required):
                _check_names(names, columns, places)
                header = _Header(separator, places, len(names), number + 1)
                break
            nearest = max(nearest, set(places), key=len)
            is_under_names |= len(places) > (separator == " ")
    if not header:
        raise _missing(required, nearest)
    return header


def _is_units(cells: list[str], header: _Header) -> bool:
    units = {"", *METRES, *SECONDS, *(unit for column in header.places for unit in column.units)}
    return all(_plain(cell) in units for cell in cells[: max(header.places.values()) + 1])


def _missing(required: list[Column], found: set[Column]) -> _SheetError:
    missing = " or ".join(f"'{column.name}'" for column in required if column not in found)
    needed = ", ".join(column.name for column in required)
    return _SheetError(f"has no column {missing}; its header must name {needed}")


def _named_places(names: list[str], columns: Sequence[Column]) -> dict[Column, int]:
    plain = [_plain(name) for name in names]
    places = {}
    for column in columns:
        if found := [name for name in _spellings(column) if name in plain]:
            places[column] = plain.index(found[0])
    return places


def _check_names(names: list[str], columns: Sequence[Column], places: dict[Column, int]) -> None:
    for column in columns:
        for place, name in enumerate(names):
            if column not in places:
                if column.units and _plain(_UNIT.sub("", name)) in _spellings(column):
                    raise _SheetError(f"column '{name[:40]}' must be in {column.units[0]}")
            elif place > places[column] and _plain(name) == _plain(names[places[column]]):
                raise _SheetError(f"has more than one column '{column.name}'")


def _spellings(column: Column) -> list[str]:
    names = map(_plain, (column.name, *column.other_names))
    return [name + unit for name in names for unit in ("", *column.units)]


def _read_numbers(lines: Iterable[str], header: _Header, most_rows: int) -> Sheet:
    # These grow in place. Joining small arrays would need twice the memory.
    columns, all_rows = {column: array("d") for column in header.places}, array("q")
    marks = _Marks()
    for count, (block, rows) in enumerate(_blocks(lines, header)):
        all_rows.frombytes(rows.tobytes())
        # Some writers leave a blank line after every row.
        if len(all_rows) > most_rows or count * _ROWS_PER_BLOCK > 2 * most_rows:
            raise _SheetError(f"has more than {most_rows:,} rows")
        flat = list(chain.from_iterable(block))
        for column, place in header.places.items():
            cells = flat[place :: header.width]
            columns[column].frombytes(_numbers(cells, column, rows, marks).tobytes())
    if not all_rows:
        raise _SheetError("has no rows of numbers")
    marks.check(header.separator)
    found = {column.name: np.asarray(numbers) for column, numbers in columns.items()}
    return Sheet(found, np.asarray(all_rows))


def _blocks(lines: Iterable[str], header: _Header) -> Iterator[tuple[list[list[str]], Ints]]:
    """Rows as wide as the header, without blank ones and remarks, and the line of each."""
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
    while True:
        block: list[list[str]] = []
        first = header.first_line + reader.line_num + 1
        try:
            block.extend(islice(reader, _ROWS_PER_BLOCK))
        except csv.Error as error:  # no line is long enough for this, so a cell spans many
            raise _open_quote(_first_lines([*block, []], first, header)[-1]) from error
        if not block:
            return
        rows = np.arange(first, first + len(block))
        if rows[-1] < header.first_line + reader.line_num:
            rows = _first_lines(block, first, header)
        leads = [cells[0] for cells in block if len(cells) == header.width]
        if len(leads) < len(block) or not all(leads) or "#" in "".join(leads):
            kept = [_fit_row(cells, int(n), header) for cells, n in zip(block, rows, strict=True)]
            block, rows = [cells for cells in kept if cells], rows[list(map(bool, kept))]
        yield block, rows


def _first_lines(block: list[list[str]], line: int, header: _Header) -> Ints:
    """A quoted note may hold line breaks. If it holds a row of numbers, the quote was a slip."""
    lines = []
    for cells in block:
        lines.append(line)
        for cell in cells:
            if "\n" in cell:
                parts = re.split(f'[\n"{header.separator}]', cell)
                if _count_numbers(parts) >= len(header.required):
                    raise _open_quote(lines[-1])
                line += cell.count("\n")
        line += 1
    return np.array(lines)


def _open_quote(row: int) -> _SheetError:
    return _SheetError(f'row {row}: a quote mark (") is not closed, and would hide the rows below')


def _fit_row(cells: list[str], row: int, header: _Header) -> list[str] | None:
    if not "".join(cells).strip():
        return None
    fitted = (cells + [""] * header.width)[: header.width]
    if _REMARK.match(cells[0]):  # or else a label, such as #3
        numbers = _count_numbers(fitted[place] for place in header.required)
        if 2 * numbers < len(header.required) or (header.separator, cells[0]) == (" ", "#"):
            return None
    # Between spaces, or after two ditto marks, there is no telling which cell is missing.
    is_short = len(cells) < header.width and header.separator in (" ", *cells)
    if is_short or "".join(cells[header.width :]).strip():
        raise _SheetError(f"row {row} has {len(cells)} cells, not {header.width}")
    return fitted


class _Marks:
    """Whether 1,100 or 1.100 is a fraction is for the file's other numbers to say."""

    def __init__(self) -> None:
        self._decimal = ""  # the mark, once seen where it can be nothing else
        self._doubts: dict[tuple[str, Column], tuple[int, str]] = {}  # the first row and cell
        self._with_whole_numbers: set[Column] = set()

    def note(self, cells: list[str], text: str, column: Column, rows: Ints) -> None:
        others = {".", ","} - {self._decimal}
        if not any(mark in text for mark in others):
            if text:
                self._with_whole_numbers.add(column)
            return
        for row, cell in zip(rows.tolist(), cells, strict=True):
            mark = cell[max(cell.rfind("."), cell.rfind(",")) :][:1]
            if mark.isdigit():
                self._with_whole_numbers.add(column)
            elif _DOUBTFUL.fullmatch(cell):
                self._doubts.setdefault((mark, column), (row, cell.strip()))
            elif mark in others and cell.count(mark) == 1 and _NUMBER.fullmatch(cell):
                if self._decimal:
                    cause = f"must have the decimal mark '{self._decimal}', like the other numbers"
                    raise _bad_cell(row, column, f"'{cell[:40]}' {cause}")
                self._decimal, others = mark, others - {mark}

    def check(self, separator: str) -> None:
        wholes = self._with_whole_numbers
        for (mark, column), (row, cell) in self._doubts.items():
            is_plain_csv = mark == "." and separator in ", "
            is_among_wholes = column in wholes if is_plain_csv else bool(wholes)
            if mark != self._decimal and (self._decimal or is_among_wholes):
                whole, fraction = cell.replace(mark, ""), cell.replace(mark, self._decimal or mark)
                advice = f"write {whole}, or {fraction}0 for a fraction"
                raise _bad_cell(row, column, f"'{cell}' may have a thousands separator: {advice}")


def _numbers(cells: list[str], column: Column, rows: Ints, marks: _Marks) -> Floats:
    text = "".join(cells)
    marks.note(cells, text, column, rows)
    plain = [cell.replace(",", ".") for cell in cells] if "," in text else cells
    try:
        numbers = np.fromiter(map(float, plain), np.float64, len(cells))
    except ValueError:
        spelt = {cell: _spelt_number(cell, column) for cell in set(cells)}
        numbers = np.array([spelt[cell] for cell in cells])
    faulty = ~np.isfinite(numbers) if column.required else np.isinf(numbers)
    if faulty.any():
        cell = cells[faulty.argmax()].strip()
        cause = f"'{cell[:40]}' is not a finite number" if cell else "the cell is empty"
        raise _bad_cell(rows[faulty.argmax()], column, cause)
    return numbers


def _spelt_number(cell: str, column: Column) -> float:
    """Infinite if it is none."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    if (grouped := _GROUPED.fullmatch(text)) and not _DOUBTFUL.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.inf if column.required else _WORDS.get(text.lower(), math.inf)


def _bad_cell(row: int, column: Column, cause: str) -> _SheetError:
    return _SheetError(f"row {row}, column '{column.name}': {cause}")


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _count_numbers(cells: Iterable[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
