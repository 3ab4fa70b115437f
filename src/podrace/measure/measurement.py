"""What a measurement found."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from podrace.measure.sets.case_batch import Batch, plain
from podrace.measure.sets.ours import Answered
from podrace.measure.vocabulary import Columns

# Told each set's name, and how many more of its cases are done.
Progress = Callable[[str, int], None]


@dataclass
class OneWayBranch:
    address: int
    within: str  # the nearest name before it, and the offset from there
    went: str  # "always jumped", "never jumped" or "never reached"
    code: list[str]  # the branch, after the instructions that lead to it
    landmarks: list[str]  # those that the straight code before it contains or mentions


@dataclass
class BranchReport:
    both_ways: int
    one_way: list[OneWayBranch]
    never_reached: list[OneWayBranch]


@dataclass
class CaseResult:
    case: int
    function: str
    sequence_from: int  # the case's own number, if it is a single call
    inputs: dict[str, Any]
    differs: list[str]
    ours: dict[str, Any]
    theirs: dict[str, Any]


@dataclass
class Failure:
    case: int
    address: int
    what: str


@dataclass
class SetResult:
    """One set's result."""

    cases: int = 0
    matched: int = 0
    in_sequences: int = 0
    differing: dict[str, int] = field(default_factory=dict)  # cases, for each compared answer
    first_mismatch: CaseResult | None = None
    fault: Failure | None = None

    def add_one(self, comparison: CaseResult) -> None:
        self.cases += 1
        self.matched += not comparison.differs
        self.differing = {name: int(name in comparison.differs) for name in comparison.theirs}
        self.first_mismatch = comparison if comparison.differs else None


@dataclass
class Measurement:
    reference: str
    stand_in: bool
    track: str
    sets: dict[str, SetResult] = field(default_factory=dict)
    not_run: dict[str, list[str]] = field(default_factory=dict)  # with what each one lacks
    case: CaseResult | None = None  # if one case was asked for
    branches: BranchReport | None = None

    @property
    def agrees(self) -> bool:
        return all(tally.matched == tally.cases for tally in self.sets.values())


def count_batch(tally: SetResult, batch: Batch, ours: Answered, theirs: Columns) -> None:
    """`theirs` may stop short of the batch's end."""
    count = len(next(iter(theirs.values())))
    wrong = np.zeros(count, bool)
    for name, column in theirs.items():
        differs = (column != ours.after[name][:count]).any(axis=tuple(range(1, column.ndim)))
        tally.differing[name] = tally.differing.get(name, 0) + int(differs.sum())
        wrong |= differs
    tally.cases += count
    tally.matched += count - int(wrong.sum())
    tally.in_sequences += int(ours.before["carried"][:count].sum())
    if tally.first_mismatch is None and wrong.any():
        tally.first_mismatch = compare_case(batch, ours, theirs, int(wrong.argmax()))


def compare_case(batch: Batch, ours: Answered, theirs: Columns, index: int) -> CaseResult:
    opening = index
    while batch.cases[opening].carried:
        opening -= 1
    names = [*batch.cases[opening].inputs, *batch.cases[index].inputs, *theirs]
    inputs = {name: plain(ours.before[name][index]) for name in names if name in ours.before}
    our_answer = {name: plain(ours.after[name][index]) for name in theirs}
    their_answer = {name: plain(column[index]) for name, column in theirs.items()}
    differs = [name for name in theirs if our_answer[name] != their_answer[name]]
    number, first = batch.first_number + index, batch.first_number + opening
    return CaseResult(number, batch.function, first, inputs, differs, our_answer, their_answer)
