"""Cases, one by one and as the arrays that both sides work on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, NamedTuple

import numpy as np

from podrace.measure.sets.course_map import CourseMap
from podrace.measure.vocabulary import CAR_STATE, CHOICES, GIVEN, MOVE, RACE, Columns, look_up
from podrace.support.fixed import LARGEST
from podrace.track.course import NONE, Course

LAPS = 3  # in every case, so that each car has the same number of stamps

BATCH_SIZE = 500

# A case names only what matters to it. Each car's value is a list, unless there is one car.
Inputs = dict[str, Any]
Answer = dict[str, Any]
_DERIVED = ("laps", "link", "value")
INPUTS = tuple(n for n in (*CHOICES, *RACE, *MOVE, *CAR_STATE, "stamps") if n not in _DERIVED)
_UNLESS_GIVEN = {"place": 1, "racing": 1} | dict.fromkeys(
    ("path_point", "lane", "wanted_lane"), NONE
)


class Case(NamedTuple):
    inputs: Inputs
    carried: bool = False  # the state is whatever the case before left


class CaseSet(NamedTuple):
    """What a set gives its function, and what it compares.

    A need is written `table.value`, or bare for the calling car's or the call's own. `a|b` is met
    by either, and `a+b` only by both.
    """

    name: str
    make: Callable[[CourseMap, Random], Iterable[Case]]  # a single case, or one sequence
    needs: tuple[str, ...]  # the least that a profile must place
    needed_answers: tuple[str, ...]
    answers: tuple[str, ...]  # each is compared if the profile places it
    cars: int = 1
    needs_paths: bool = True


class Answered(NamedTuple):
    before: Columns  # the inputs, and the state that each case started from
    after: Columns  # the state that it left, and its outcomes


@dataclass
class Batch:
    """Consecutive cases for one function, on one course. It never starts inside a sequence."""

    set_name: str
    function: CaseSet
    course: Course
    first_number: int
    cases: list[Case]
    saved: Sequence[Answer] = ()  # if it came from a case file

    def label(self, index: int) -> str:
        return f"{self.set_name} case {self.first_number + index}"

    def shape_of(self, name: str) -> tuple[int, ...]:
        """The shape of one case's value."""
        if name == "stamps":
            return self.function.cars, LAPS * (self.course.gates.checkpoints + 1)
        return (self.function.cars,) if name in (*MOVE, *CAR_STATE, "order") else ()

    def leading_to(self, index: int) -> "Batch":
        """One case, after those of its sequence that come before it."""
        start = index
        while self.cases[start].carried:
            start -= 1
        part, first = slice(start, index + 1), self.first_number + start
        return replace(self, first_number=first, cases=self.cases[part], saved=self.saved[part])


def columns_of(batch: Batch) -> Columns:
    """Every input and all state, with the cases along the first axis."""
    inputs = [case.inputs for case in batch.cases]
    named = set().union(*inputs)
    columns = {}
    for name in INPUTS:
        shape = batch.shape_of(name)
        columns[name] = np.full((len(inputs), *shape), _UNLESS_GIVEN.get(name, 0), np.int64)
        if name in named:
            rows = [row for row, given in enumerate(inputs) if name in given]
            columns[name][rows] = np.reshape([inputs[row][name] for row in rows], (-1, *shape))
    points = batch.course.paths.points
    columns["link"] = look_up(points["link"], columns["path_point"])
    columns["value"] = look_up(points["value"], columns["path_point"], 0)
    columns["order"] = np.argsort(columns["place"], axis=1)
    columns["laps"] = np.full(len(inputs), LAPS)
    columns["carried"] = np.array([case.carried for case in batch.cases], np.int64)
    return columns


def rows_of(columns: Columns, names: Iterable[str], cases: slice = slice(None)) -> list[Answer]:
    """Each case's values as JSON has them: a single car's is not a list."""
    chosen = {name: columns[name][cases] for name in names}
    lists = [(c[:, 0] if c.shape[1:] == (1,) else c).tolist() for c in chosen.values()]
    return [dict(zip(chosen, row, strict=True)) for row in zip(*lists, strict=True)]


def check_cases(batch: Batch) -> None:
    """For cases that came from a file, since kernels check no index. Faults raise ValueError."""
    for index, (case, answer) in enumerate(zip(batch.cases, batch.saved, strict=True)):
        _check_names(batch, index, case.inputs, GIVEN if case.carried else INPUTS)
        _check_names(batch, index, answer, batch.function.answers)
        if not answer:
            raise ValueError(f"{batch.label(index)} has no answer")
    columns, rules = columns_of(batch), batch.function
    gates, paths = batch.course.gates, batch.course.paths
    needs_gate = batch.function.name == "gate"
    limits = dict.fromkeys(INPUTS, (-LARGEST - 1, LARGEST)) | {
        "car": (0, rules.cars - 1),
        "gate": (0, len(gates.quads) - 1 if needs_gate else LARGEST),
        "path_point": (0 if rules.needs_paths else NONE, len(paths.points) - 1),
        "checkpoint": (0, gates.checkpoints),
        "finished": (0, 1),
    }
    faults = {
        name: (columns[name] < low) | (columns[name] > high) for name, (low, high) in limits.items()
    }
    is_last_lap_over = (columns["lap"] > LAPS) & (batch.function.name == "frame")
    faults["lap"] |= (columns["lap"] < 0) | (is_last_lap_over & (columns["finished"] == 0))
    faults["place"] = np.sort(columns["place"], axis=1) != np.arange(1, rules.cars + 1)
    for name, is_wrong in faults.items():
        wrong = is_wrong.reshape(len(is_wrong), -1).any(axis=1)
        wrong &= name in GIVEN or columns["carried"] == 0
        if wrong.any():
            raise ValueError(f"{batch.label(int(wrong.argmax()))}: '{name}' is out of range")


def _check_names(batch: Batch, index: int, values: dict[str, Any], known: Sequence[str]) -> None:
    for name, value in values.items():
        if name not in known:
            raise ValueError(f"{batch.label(index)}: '{name[:40]}' does not belong here")
        shape = batch.shape_of(name)
        if not _has_shape(value, () if shape == (1,) else shape):
            raise ValueError(f"{batch.label(index)}: '{name}' has the wrong number of values")


def _has_shape(value: Any, shape: tuple[int, ...]) -> bool:
    if not shape or not isinstance(value, list):
        return not shape and not isinstance(value, list)
    if len(shape) == 1:
        return len(value) == shape[0] and list not in map(type, value)
    return len(value) == shape[0] and all(_has_shape(part, shape[1:]) for part in value)
