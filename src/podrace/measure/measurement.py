"""What a measurement found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from podrace.measure.sets.case_batch import Answer, Answered, Batch, rows_of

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

    def add(self, batch: Batch, ours: Answered, theirs: Sequence[Answer], start: int) -> None:
        """Counts the cases from `start`. `theirs` may stop short of the batch's end."""
        answers = rows_of(ours.after, theirs[0] if theirs else ())
        for index in range(start, len(theirs)):
            differs = [
                name for name, value in theirs[index].items() if value != answers[index][name]
            ]
            for name in theirs[index]:
                self.differing[name] = self.differing.get(name, 0) + (name in differs)
            self.cases += 1
            self.matched += not differs
            self.in_sequences += batch.cases[index].carried
            if differs and self.first_mismatch is None:
                self.first_mismatch = case_result(batch, index, ours, theirs[index])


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


def case_result(batch: Batch, index: int, ours: Answered, theirs: Answer) -> CaseResult:
    sequence, one = batch.leading_to(index), slice(index, index + 1)
    names = [*sequence.cases[0].inputs, *sequence.cases[-1].inputs, *theirs]
    (inputs,) = rows_of(ours.before, [name for name in names if name in ours.before], one)
    (answer,) = rows_of(ours.after, theirs, one) or [{}]
    differs = [name for name in theirs if answer[name] != theirs[name]]
    number, first = batch.first_number + index, sequence.first_number
    return CaseResult(number, batch.function.name, first, inputs, differs, answer, theirs)
