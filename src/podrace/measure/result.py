"""What a measurement found."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from podrace.measure.x86.branch_report import BranchReport

# Told each set's name, and how many more of its cases are done.
Progress = Callable[[str, int], None]


@dataclass
class Comparison:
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
class Tally:
    """One set's result."""

    cases: int = 0
    matched: int = 0
    in_sequences: int = 0
    differing: dict[str, int] = field(default_factory=dict)  # cases, for each compared answer
    first_mismatch: Comparison | None = None
    fault: Failure | None = None

    def add_one(self, comparison: Comparison) -> None:
        self.cases += 1
        self.matched += not comparison.differs
        self.differing = {name: int(name in comparison.differs) for name in comparison.theirs}
        self.first_mismatch = comparison if comparison.differs else None


@dataclass
class Measurement:
    reference: str
    stand_in: bool
    track: str
    sets: dict[str, Tally] = field(default_factory=dict)
    not_run: dict[str, list[str]] = field(default_factory=dict)  # with what each one lacks
    case: Comparison | None = None  # if one case was asked for
    branches: BranchReport | None = None

    @property
    def agrees(self) -> bool:
        return all(tally.matched == tally.cases for tally in self.sets.values())
