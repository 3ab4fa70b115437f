"""Cases and an executable's answers as JSON Lines. docs/measuring.md defines the format."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, BinaryIO, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from podrace.files.outputs import FileKind
from podrace.measure.sets.case_batch import BATCH_SIZE, Answer, Batch, Case, check_cases
from podrace.measure.sets.case_sets import SETS, TANGLE
from podrace.replay.recording.carried_course import Columns as StoredColumns
from podrace.replay.recording.carried_course import course_columns, rebuild_course
from podrace.support.errors import InputError
from podrace.track.course import Course

FORMAT, VERSION = "podrace cases", 1
CASES = FileKind.starting("a case file", f'{{"format":"{FORMAT}",'.encode())
MOST_LINE_BYTES = 64 << 20
MOST_CASES_IN_A_SEQUENCE = 1000

_Number = Annotated[int, Meta(ge=-(1 << 32), le=1 << 32)]
_Values = dict[str, _Number | list[_Number | list[_Number]]]
_Shape = TypeVar("_Shape")


class Heading(Struct):
    format: str
    version: int
    reference: str = ""
    stand_in: bool = False
    track: str = ""


class _Line(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A case, or the course of the cases that follow."""

    set: str = ""
    case: Annotated[int, Meta(ge=0, lt=1 << 32)] = 0
    function: str = ""  # where it is not the set's own
    carried: bool = False
    inputs: _Values = {}
    answer: _Values = {}
    course: dict[str, list[_Number]] | None = None


class CaseWriter:
    def __init__(self, file: BinaryIO, heading: Heading) -> None:
        self._file = file
        self._course: Course | None = None
        self._write(heading)

    def add(self, batch: Batch, answers: Sequence[Answer]) -> None:
        if batch.course is not self._course:
            self._course = batch.course
            columns = course_columns(batch.course)
            self._write(_Line(course={name: c.ravel().tolist() for name, c in columns.items()}))
        function = "" if batch.function.name == batch.set_name else batch.function.name
        for number, case, answer in zip(itertools.count(batch.first_number), batch.cases, answers):
            self._write(_Line(batch.set_name, number, function, case.carried, case.inputs, answer))

    def _write(self, line: Struct) -> None:
        self._file.write(msgspec.json.encode(line) + b"\n")


def read_cases(path: Path) -> tuple[Heading, Iterator[Batch]]:
    """The file's heading, and its cases with their answers, which are read as they are wanted."""
    lines = _lines(path)
    number, first = next(lines, (1, b""))
    heading = _decode(path, number, first.removeprefix(b"\xef\xbb\xbf"), Heading)
    if heading.format != FORMAT:
        raise InputError(path, "is not a file of podrace's cases")
    if heading.version != VERSION:
        cause = f"is in version {heading.version} of the format, and this podrace reads {VERSION}"
        raise InputError(path, cause)
    return heading, _batches(path, lines)


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        if path.exists() and not path.is_file():
            raise InputError(path, "is not a regular file")
        with path.open("rb") as file:
            for number in itertools.count(1):
                line = file.readline(MOST_LINE_BYTES + 1)
                if len(line) > MOST_LINE_BYTES:
                    raise InputError(path, f"line {number} is over {MOST_LINE_BYTES >> 20} MB long")
                if not line:
                    return
                if line.strip():
                    yield number, line
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error


def _decode(path: Path, number: int, line: bytes, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.json.decode(line, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(path, f"line {number} is not a line of a case file: {error}") from error


def _batches(path: Path, lines: Iterator[tuple[int, bytes]]) -> Iterator[Batch]:
    course: Course | None = None
    held: list[_Line] = []
    for number, text in lines:
        line = _decode(path, number, text, _Line)
        follows = bool(held) and _follows(held[-1], line)
        if course and held and not (follows and (line.carried or len(held) < BATCH_SIZE)):
            yield _batch(path, course, held)
            held = []
        try:
            if line.course is not None:
                arrays = {name: np.array(column, np.int64) for name, column in line.course.items()}
                course = rebuild_course(StoredColumns(arrays))
                continue
            _check_line(line, follows, len(held), course)
        except ValueError as error:
            raise InputError(path, f"line {number}: {error}") from error
        held.append(line)
    if course and held:
        yield _batch(path, course, held)


def _follows(last: _Line, line: _Line) -> bool:
    kinds = [(each.set, each.function, each.answer.keys()) for each in (last, line)]
    return kinds[0] == kinds[1] and line.case == last.case + 1 and line.course is None


def _check_line(line: _Line, follows: bool, held: int, course: Course | None) -> None:
    if course is None:
        raise ValueError("a case comes before any course")
    if line.set not in (*SETS, TANGLE) or (line.function or line.set) not in SETS:
        raise ValueError(f"there is no set called '{(line.function or line.set)[:40]}'")
    if line.carried and not follows:
        raise ValueError(f"it carries on from case {line.case - 1}, which is not before it")
    if held > BATCH_SIZE + MOST_CASES_IN_A_SEQUENCE:
        raise ValueError(f"a sequence has over {MOST_CASES_IN_A_SEQUENCE:,} cases")


def _batch(path: Path, course: Course, lines: list[_Line]) -> Batch:
    first = lines[0]
    cases = [Case(line.inputs, line.carried) for line in lines]
    function, answers = SETS[first.function or first.set], [line.answer for line in lines]
    batch = Batch(first.set, function, course, first.case, cases, answers)
    try:
        check_cases(batch)
    except ValueError as error:
        raise InputError(path, str(error)) from error
    return batch
