"""Cases, one by one and as the arrays that both sides work on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from podrace.measure.course_tables import Columns, look_up
from podrace.measure.profile.vocabulary import CAR_STATE, CHOICES, MOVE, RACE
from podrace.measure.sets.catalogue import SETS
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
