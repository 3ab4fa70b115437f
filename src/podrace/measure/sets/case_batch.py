"""Cases, one by one and as the arrays that both sides work on."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from random import Random
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from podrace.measure import vocabulary
from podrace.measure.sets.course_map import CourseMap
from podrace.measure.vocabulary import CAR_STATE, CARS, CHOICES, GIVEN, MOVE, RACE, OwnValue
from podrace.measure.x86.faults import Fault
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST
from podrace.support.records import Bools
from podrace.track.course import NONE, Course

LAPS = 3  # in every case, so that each car has the same number of stamps
BATCH_SIZE = 500
LONGEST_SEQUENCE = 1000  # cases

# A case names only what matters to it. Each car's value is a list, unless there is one car.
Inputs = dict[str, Any]
Answer = dict[str, Any]
_Whole = Annotated[int, msgspec.Meta(ge=-(1 << 62), le=1 << 62)]
_Number = _Whole | float | bool | Literal["nan", "inf", "-inf"]
Values = dict[str, _Number | list[_Number | list[_Number]]]  # either of those, as JSON may have it

_DERIVED = ("laps", "link", "value")
INPUTS = tuple(n for n in (*CHOICES, *RACE, *MOVE, *CAR_STATE, "stamps") if n not in _DERIVED)
_UNLESS_GIVEN = {"racing": 1, "path_point": NONE, "lane": NONE, "wanted_lane": NONE}


class Case(NamedTuple):
    inputs: Inputs
    carried: bool = False  # the state is whatever the case before left

    def written(self) -> tuple[str, ...]:
        """What it sets even if it is carried."""
        tracker = ("link", "value", "point_number") if "path_point" in self.inputs else ()
        return (*GIVEN, *self.inputs, *tracker)


CaseMaker = Callable[[CourseMap, Random], Iterable[Inputs]]  # a single case, or one sequence


class CaseSet(NamedTuple):
    """What a set gives its function, and what it compares."""

    name: str
    make: CaseMaker
    answers: tuple[str, ...]  # each is compared if both sides give it
    cars: int = 1
    restated: str = ""  # state that a carried case may set again
    own: Mapping[str, OwnValue] | None = None  # a profile's values, if our rules lack the function

    @property
    def needs_paths(self) -> bool:
        return self.own is None and self.name not in ("normalise", "gate", "frame")

    def inputs(self, carried: bool = False) -> tuple[str, ...]:
        if self.own is not None:
            return (*INPUTS, *self.own)
        return (*GIVEN, *filter(None, [self.restated])) if carried else INPUTS

    def is_per_car(self, name: str) -> bool:
        if self.own and name in self.own:
            return self.own[name].table == CARS
        return name in (*MOVE, *CAR_STATE, "order", "stamps")

    def default(self, name: str) -> int | list[int]:
        return list(range(1, self.cars + 1)) if name == "place" else _UNLESS_GIVEN.get(name, 0)


class Answered(NamedTuple):
    before: vocabulary.Columns  # the inputs, and the state that each case started from
    after: vocabulary.Columns  # the state that our rules left, and their outcomes


@dataclass
class Batch:
    """Consecutive cases for one function, on one course. It never starts inside a sequence."""

    set_name: str
    function: CaseSet
    course: Course
    first_number: int
    cases: list[Case]
    answers: dict[str, Sequence[Answer]] = field(default_factory=dict)  # by each side's label

    def label(self, index: int) -> str:
        return f"{self.set_name} case {self.first_number + index}"

    @cached_property
    def forms(self) -> dict[str, tuple[tuple[int, ...], str]]:
        """The shape and the type of each value in one case."""
        function, cars = self.function, self.function.cars
        types = dict.fromkeys((*INPUTS, *function.answers), "int")
        types |= {name: value.type for name, value in (function.own or {}).items()}
        forms = {n: ((cars,) if function.is_per_car(n) else (), kind) for n, kind in types.items()}
        return forms | {"stamps": ((cars, LAPS * (self.course.gates.checkpoints + 1)), "int")}

    def part(self, start: int, end: int) -> "Batch":
        answers = {side: rows[start:end] for side, rows in self.answers.items()}
        first = self.first_number + start
        return replace(self, first_number=first, cases=self.cases[start:end], answers=answers)

    def leading_to(self, index: int) -> "Batch":
        """One case, after those of its sequence that come before it."""
        start = index
        while self.cases[start].carried:
            start -= 1
        return self.part(start, index + 1)

    def settled(self, values: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
        """A case's inputs or answer, checked, with floats as their slots hold them."""
        for name, value in values.items():
            if name not in known:
                raise ValueError(f"'{name[:40]}' does not belong here")
            (shape, kind), numbers = self.forms[name], np.array(value, object)
            types = set(map(type, numbers.flat))
            if numbers.shape != (() if shape == (1,) else shape) or list in types:
                raise ValueError(f"'{name}' has the wrong number of values")
            if kind != "int":
                with np.errstate(over="ignore"):
                    rounded = np.array(value, float).astype(kind.replace("f", "float"))
                values[name] = _spelled(rounded.tolist())
            elif not types <= {int, bool}:
                raise ValueError(f"'{name}' is not a whole number")
        return values

    def check(self, source: str | Path) -> None:
        """For cases and answers that are not our own, since kernels check no index."""
        for index, case in enumerate(self.cases):
            try:
                self.settled(case.inputs, self.function.inputs(case.carried))
                for answers in self.answers.values():
                    self.settled(answers[index], self.function.answers)
            except ValueError as error:
                raise InputError(source, f"{self.label(index)}: {error}") from error
        for name, wrong in self.out_of_range().items():
            if wrong.any():
                cause = f"{self.label(int(wrong.argmax()))}: '{name}' is out of range"
                raise InputError(source, cause)

    def columns(self) -> vocabulary.Columns:
        """Every input and all state, with the cases along the first axis."""
        inputs, function = [case.inputs for case in self.cases], self.function
        named = set().union(*inputs)
        columns = {}
        for name in function.inputs():
            shape, kind = self.forms[name]
            held_as = np.int64 if kind == "int" else float
            columns[name] = np.full((len(inputs), *shape), function.default(name), held_as)
            if name in named:
                rows = [row for row, given in enumerate(inputs) if name in given]
                columns[name][rows] = np.reshape([inputs[row][name] for row in rows], (-1, *shape))
        columns["carried"] = np.array([case.carried for case in self.cases], np.int64)
        if function.own is not None:  # no rules say what is left, so what was last given stands
            for name in named.difference(GIVEN):
                is_set = self.sets_value(name)
                columns[name] = columns[name][np.flatnonzero(is_set)[np.cumsum(is_set) - 1]]
        points = self.course.paths.points
        columns["link"] = vocabulary.look_up(points["link"], columns["path_point"])
        columns["value"] = vocabulary.look_up(points["value"], columns["path_point"], 0)
        columns["order"] = np.argsort(columns["place"], axis=1)
        columns["laps"] = np.full(len(inputs), LAPS)
        return columns

    def out_of_range(self) -> dict[str, Bools]:
        """For each input, the cases in which it cannot be used."""
        columns, function, course = self.columns(), self.function, self.course
        gates, paths, sections = course.gates, course.paths, course.lanes.sections
        needs_tracker = function.needs_paths and function.name != "lane"
        own = [name for name in function.own or () if self.forms[name][1] == "int"]
        limits = dict.fromkeys(INPUTS, (-LARGEST - 1, LARGEST)) | {
            **dict.fromkeys(own, (-LARGEST - 1, 2 * LARGEST + 1)),
            "car": (0, function.cars - 1),
            "gate": (0, len(gates.quads) - 1 if function.name == "gate" else LARGEST),
            "section": (0, len(sections) - 1 if function.name == "lane" else LARGEST),
            "path_point": (0 if needs_tracker else NONE, len(paths.points) - 1),
            "checkpoint": (0, gates.checkpoints),
            "finished": (0, 1),
        }
        faults = {n: (columns[n] < low) | (columns[n] > high) for n, (low, high) in limits.items()}
        is_last_lap_over = (columns["lap"] > LAPS) & (function.name == "frame")
        faults["lap"] |= (columns["lap"] < 0) | (is_last_lap_over & (columns["finished"] == 0))
        faults["place"] = np.sort(columns["place"], axis=1) != np.arange(1, function.cars + 1)
        return {
            name: is_wrong.reshape(len(is_wrong), -1).any(axis=1) & self.sets_value(name)
            for name, is_wrong in faults.items()
        }

    def sets_value(self, name: str) -> Bools:
        """Which cases set it, and do not carry it."""
        source = "path_point" if name in ("link", "value") else name
        is_given = name in GIVEN
        return np.array([is_given or not c.carried or source in c.inputs for c in self.cases])


Reply = tuple[Sequence[Answer], Fault | None]  # the answers, as far as any fault


class Side(NamedTuple):
    """Whatever answers cases."""

    label: str
    description: str = ""
    # The flag is false for cases that are only being tried.
    # A file cannot be asked: its answers come with its cases.
    ask: Callable[[Batch, Answered, bool], Reply] | None = None


RULES = Side("ours", "our rules")  # which answer every batch anyway


def _spelled(value: Any) -> Any:
    """JSON has no infinities, and NaN equals nothing, so those are words."""
    if isinstance(value, list):
        return [_spelled(part) for part in value]
    return value if math.isfinite(value) else str(value)


def plain_values(values: Any) -> dict[str, Any]:
    """What a user's Python gave, as JSON would have it. Faults raise ValueError."""
    try:
        plain = msgspec.to_builtins(values, enc_hook=lambda each: np.asarray(each, None).tolist())
        return msgspec.convert(plain, Values)
    except (msgspec.ValidationError, TypeError, RecursionError) as error:
        raise ValueError(f"{values!r:.80} is not a dict of numbers and lists of them") from error


def users_sequence(name: str, made: Any) -> list[Inputs]:
    is_single = isinstance(made, Mapping) or not isinstance(made, Iterable)
    given = [made] if is_single else list(islice(made, LONGEST_SEQUENCE + 1))
    try:
        if not 0 < len(given) <= LONGEST_SEQUENCE:
            most = f"{LONGEST_SEQUENCE:,}"
            raise ValueError(f"each call must give one case, or a sequence of up to {most}")
        return [plain_values(inputs) for inputs in given]
    except ValueError as error:
        raise InputError("the generator", f"{name}: {error}") from error


def rows_of(
    columns: vocabulary.Columns, names: Iterable[str], cases: slice = slice(None)
) -> list[Answer]:
    """Each case's values as JSON has them: a single car's is not a list."""
    lists = {}
    for name in names:
        column = columns[name][cases]
        values = (column[:, 0] if column.shape[1:] == (1,) else column).tolist()
        lists[name] = _spelled(values) if column.dtype.kind == "f" else values
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
