"""Cases and their answers as JSON Lines. docs/ports.md defines the format."""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, TypeVar

import msgspec
import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from podrace.files.outputs import FileKind
from podrace.measure.sets import case_batch
from podrace.measure.sets.case_batch import BATCH_SIZE, Answer, Batch, Case, CaseSet, Side, Values
from podrace.measure.sets.case_sets import SETS, TANGLE
from podrace.measure.sets.course_map import listed_columns
from podrace.measure.vocabulary import OUR_VALUES, OwnValue
from podrace.replay.recording.carried_track import Columns as StoredColumns
from podrace.replay.recording.carried_track import rebuild_course
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.track.choices import MOST_CARS
from podrace.track.course import Course

FORMAT, VERSION = "podrace cases", 1
CASES = FileKind.starting("a case file", f'{{"format":"{FORMAT}",'.encode())
MOST_LINE_BYTES = 64 << 20

_Word = Annotated[int, Meta(ge=-(1 << 32), le=1 << 32)]
_Shape = TypeVar("_Shape")


class OwnFunction(Struct):
    """A function that our rules lack."""

    name: str
    cars: Annotated[int, Meta(ge=1, le=MOST_CARS)]
    answers: tuple[str, ...]
    values: Annotated[dict[str, OwnValue], Meta(max_length=512)]


class Heading(Struct):
    format: str
    version: int
    reference: str = ""
    stand_in: bool = False
    track: str = ""
    function: OwnFunction | UnsetType = UNSET
    checksum: str | UnsetType = UNSET  # of the answers, which shows if they are still `reference`'s


class _Line(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A case, or the course of the cases that follow."""

    set: str = ""
    case: Annotated[int, Meta(ge=0, lt=1 << 32)] = 0
    function: str = ""  # where it is not the set's own
    carried: bool = False
    inputs: Values | UnsetType = UNSET
    answer: Values = {}
    course: dict[str, list[_Word]] | None = None


def heading_for(track: str, asked: CaseSet | None) -> Heading:
    heading = Heading(FORMAT, VERSION, track=track)
    if asked and asked.own is not None:
        heading.function = OwnFunction(asked.name, asked.cars, asked.answers, dict(asked.own))
    return heading


class CaseWriter:
    def __init__(self, file: IO[bytes], heading: Heading) -> None:
        self._file = file
        self._course: Course | None = None
        self.checksum = 0
        self.write(heading)

    def add(self, batch: Batch, answers: Sequence[Answer] | None = None) -> None:
        """Without `answers`, it writes the questions."""
        if batch.course is not self._course:
            self._course = batch.course
            self.write(_Line(course=listed_columns(batch.course)))
        function = "" if batch.function.name == batch.set_name else batch.function.name
        rows = [{}] * len(batch.cases) if answers is None else answers
        for number, case, answer in zip(itertools.count(batch.first_number), batch.cases, rows):
            self.write(_Line(batch.set_name, number, function, case.carried, case.inputs, answer))
        self.checksum = _checksum(answers or (), self.checksum)

    def write(self, line: Struct) -> None:
        self._file.write(msgspec.json.encode(line) + b"\n")


@contextmanager
def saving_cases(path: Path, heading: Heading) -> Iterator[CaseWriter]:
    with atomic_file(path) as file:
        writer = CaseWriter(file, replace(heading, checksum="0" * 8))
        yield writer
        file.seek(0)
        writer.write(replace(heading, checksum=f"{writer.checksum:08x}"))


def _checksum(answers: Iterable[Answer], so_far: int) -> int:
    return zlib.crc32(b"".join(msgspec.json.encode(a, order="sorted") for a in answers), so_far)


class CaseReader:
    """A file's cases, read as they are wanted. Its answers come under this label."""

    def __init__(self, path: Path, label: str) -> None:
        self.path, self.side, self._lines, self._checksum = path, Side(label), _lines(path), 0
        number, first = next(self._lines, (1, b""))
        self.heading = _decode(path, number, first.removeprefix(b"\xef\xbb\xbf"), Heading)
        if self.heading.format != FORMAT:
            raise InputError(path, "is not a file of podrace's cases")
        if self.heading.version != VERSION:
            cause = f"is in version {self.heading.version} of the format"
            raise InputError(path, f"{cause}, and this podrace reads {VERSION}")
        self.own: CaseSet | None = None
        if own := self.heading.function:
            if own.name in (*SETS, TANGLE) or OUR_VALUES.intersection(own.values):
                raise InputError(path, "gives one of our names to a function or value of its own")
            self.own = CaseSet(own.name, lambda *_: (), own.answers, own.cars, own=own.values)
        self._sets = {self.own.name: self.own} if self.own else SETS

    def credit(self) -> tuple[str, bool]:
        """Whose answers they are, and whether the stand-in's. Ask once all have been read."""
        heading = self.heading
        if heading.checksum not in (UNSET, f"{self._checksum:08x}"):
            return f"{self.path}, whose answers were changed after podrace saved it", False
        whose = heading.reference or "unnamed answers"
        return f"{whose}, as saved in {self.path}", heading.stand_in

    def __iter__(self) -> Iterator[Batch]:
        course: Course | None = None
        held: list[_Line] = []
        for number, text in self._lines:
            line = _decode(self.path, number, text, _Line)
            follows = bool(held) and _follows(held[-1], line)
            if course and held and not (follows and (line.carried or len(held) < BATCH_SIZE)):
                yield self._batch(course, held)
                held = []
            try:
                if line.course is not None:
                    arrays = {name: np.array(c, np.int64) for name, c in line.course.items()}
                    course = rebuild_course(StoredColumns(arrays))
                    continue
                self._check_line(line, follows, len(held), course)
            except ValueError as error:
                raise InputError(self.path, f"line {number}: {error}") from error
            held.append(line)
        if course and held:
            yield self._batch(course, held)

    def _check_line(self, line: _Line, follows: bool, held: int, course: Course | None) -> None:
        if course is None:
            raise ValueError("a case comes before any course")
        if line.set not in (*self._sets, TANGLE) or (line.function or line.set) not in self._sets:
            raise ValueError(f"there is no set called '{(line.function or line.set)[:40]}'")
        if not line.answer:
            raise ValueError(f"{line.set} case {line.case} has no answer")
        if line.carried and not follows:
            raise ValueError(f"it carries on from case {line.case - 1}, which is not before it")
        if held > BATCH_SIZE + case_batch.LONGEST_SEQUENCE:
            raise ValueError(f"a sequence has over {case_batch.LONGEST_SEQUENCE:,} cases")

    def _batch(self, course: Course, lines: list[_Line]) -> Batch:
        first, answers = lines[0], [line.answer for line in lines]
        cases = [Case(line.inputs or {}, line.carried) for line in lines]
        function = self._sets[first.function or first.set]
        batch = Batch(first.set, function, course, first.case, cases, {self.side.label: answers})
        batch.check(self.path)
        self._checksum = _checksum(answers, self._checksum)
        return batch


def paired(batches: Iterable[Batch], other: CaseReader) -> Iterator[Batch]:
    """The cases that the other file also has, with its answers as well."""
    theirs = {b.label(n): (b, n) for b in other for n in range(len(b.cases))}
    label = other.side.label
    alike: dict[tuple[int, int], Course] = {}  # holding each course keeps its id its own

    def answer_to(batch: Batch, index: int) -> Answer:
        twin, place = theirs[batch.label(index)]
        courses = (id(batch.course), id(twin.course))
        is_alike = courses in alike or listed_columns(batch.course) == listed_columns(twin.course)
        asked = [(each.function.name, each.cases[n]) for each, n in ((batch, index), (twin, place))]
        if not is_alike or asked[0] != asked[1]:
            what = "other inputs" if is_alike else "another course"
            advice = "To put one file's cases to a port, use --check with --port"
            raise InputError(other.path, f"has {what} for {batch.label(index)}. {advice}")
        alike[courses] = batch.course
        return twin.answers[label][place]

    for batch in batches:
        twins = [theirs.get(batch.label(index)) for index in range(len(batch.cases))]
        names = [twin and twin[0].answers[label][0].keys() for twin in twins]
        for shared, run in itertools.groupby(enumerate(batch.cases), lambda n: names[n[0]]):  # noqa: B023
            # The state that a sequence's later cases start from is known only from its first.
            indices = [n for n, _ in itertools.dropwhile(lambda n: n[1].carried, run)]
            if shared and indices:
                part = batch.part(indices[0], indices[-1] + 1)
                part.answers[label] = [answer_to(batch, index) for index in indices]
                yield part


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        if path.exists() and not path.is_file():
            raise InputError(path, "is not a regular file")
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MOST_LINE_BYTES + 1), b""), 1):
                if len(line) > MOST_LINE_BYTES:
                    raise InputError(path, f"line {number} is over {MOST_LINE_BYTES >> 20} MB long")
                if line.strip():
                    yield number, line
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error


def _decode(path: Path, number: int, line: bytes, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.json.decode(line, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(path, f"line {number} is not a line of a case file: {error}") from error


def _follows(last: _Line, line: _Line) -> bool:
    kinds = [(each.set, each.function, each.answer.keys()) for each in (last, line)]
    return kinds[0] == kinds[1] and line.case == last.case + 1 and line.course is None
