"""Cases, one by one and as the arrays that both sides work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from podrace.measure.sets.case_sets import SETS
from podrace.measure.vocabulary import CAR_STATE, CHOICES, GIVEN, MOVE, RACE, Columns, look_up
from podrace.support.fixed import LARGEST
from podrace.track.course import NONE, Course

LAPS = 3  # in every case, so that each car has the same number of stamps

# A case names only what matters to it. Each car's value is a list, unless there is one car.
Inputs = dict[str, Any]
FOLLOW_FROM_OTHERS = ("laps", "link", "value")
INPUTS = tuple(
    name
    for name in (*CHOICES, *RACE, *MOVE, *CAR_STATE, "stamps")
    if name not in FOLLOW_FROM_OTHERS
)
_UNLESS_GIVEN = {"place": 1, "racing": 1} | dict.fromkeys(
    ("path_point", "lane", "wanted_lane"), NONE
)


class Case(NamedTuple):
    inputs: Inputs
    carried: bool = False  # the state is whatever the case before left


@dataclass
class Batch:
    """Consecutive cases for one function, on one course. It never starts inside a sequence."""

    set_name: str
    function: str
    course: Course
    first_number: int
    cases: list[Case]

    def label(self, index: int) -> str:
        return f"{self.set_name} case {self.first_number + index}"


def shape_of(name: str, function: str, course: Course) -> tuple[int, ...]:
    """The shape of one case's value."""
    cars = SETS[function].cars
    if name == "stamps":
        return cars, LAPS * (course.gates.checkpoints + 1)
    return (cars,) if name in (*MOVE, *CAR_STATE, "order") else ()


def columns_of(batch: Batch) -> Columns:
    """Every input and all state, with the cases along the first axis."""
    inputs = [case.inputs for case in batch.cases]
    named = set().union(*inputs)
    columns = {}
    for name in INPUTS:
        shape = shape_of(name, batch.function, batch.course)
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


def plain(column: Any) -> Any:
    """One case's value as JSON has it: a single car's is not a list."""
    return (column[0] if np.shape(column) == (1,) else column).tolist()


def check_cases(batch: Batch) -> None:
    for index, case in enumerate(batch.cases):
        _check_names(batch, index, case.inputs, GIVEN if case.carried else INPUTS)
    columns, rules = columns_of(batch), SETS[batch.function]
    gates, paths = batch.course.gates, batch.course.paths
    needs_gate = batch.function == "gate"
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
    is_last_lap_over = (columns["lap"] > LAPS) & (batch.function == "frame")
    faults["lap"] |= (columns["lap"] < 0) | (is_last_lap_over & (columns["finished"] == 0))
    faults["place"] = np.sort(columns["place"], axis=1) != np.arange(1, rules.cars + 1)
    for name, is_wrong in faults.items():
        wrong = is_wrong.reshape(len(is_wrong), -1).any(axis=1)
        wrong &= name in GIVEN or columns["carried"] == 0
        if wrong.any():
            raise ValueError(f"{batch.label(int(wrong.argmax()))}: '{name}' is out of range")


def checked_answers(batch: Batch, answers: list[dict[str, Any]]) -> Columns:
    """Every case of a batch answers the same names."""
    if not answers[0]:
        raise ValueError(f"{batch.label(0)} has no answer")
    for index, answer in enumerate(answers):
        _check_names(batch, index, answer, SETS[batch.function].answers)
    shapes = {name: shape_of(name, batch.function, batch.course) for name in answers[0]}
    return {
        name: np.array([answer[name] for answer in answers], np.int64).reshape(len(answers), *shape)
        for name, shape in shapes.items()
    }


def _check_names(batch: Batch, index: int, values: dict[str, Any], known: Sequence[str]) -> None:
    for name, value in values.items():
        if name not in known:
            raise ValueError(f"{batch.label(index)}: '{name[:40]}' does not belong here")
        shape = shape_of(name, batch.function, batch.course)
        if not _has_shape(value, () if shape == (1,) else shape):
            raise ValueError(f"{batch.label(index)}: '{name}' has the wrong number of values")


def _has_shape(value: Any, shape: tuple[int, ...]) -> bool:
    if not shape or not isinstance(value, list):
        return not shape and not isinstance(value, list)
    if len(shape) == 1:
        return len(value) == shape[0] and list not in map(type, value)
    return len(value) == shape[0] and all(_has_shape(part, shape[1:]) for part in value)
