"""What a measurement found."""

from dataclasses import dataclass, field
from typing import Any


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
class Access:
    """What one instruction did at one offset of a structure."""

    address: int
    within: str
    code: str
    offset: int
    size: int
    fields: list[str]  # those that the profile has there
    reads: int = 0
    writes: int = 0


@dataclass
class Watched:
    asked: str
    structure: str
    is_whole: bool
    accesses: list[Access]


@dataclass
class CaseResult:
    case: int
    function: str
    sequence_from: int  # the case's own number, if it is a single call
    inputs: dict[str, Any]
    differs: list[str]
    ours: dict[str, Any]  # the answer of what the reference is compared with
    theirs: dict[str, Any]  # the reference's
    defaults: dict[str, Any] = field(default_factory=dict)  # of the inputs that shrinking left out
    notes: list[str] = field(default_factory=list)  # what the answers stand for


@dataclass
class Failure:
    case: int
    address: int
    what: str


@dataclass
class SetResult:
    cases: int = 0
    matched: int = 0
    in_sequences: int = 0
    differing: dict[str, int] = field(default_factory=dict)  # cases, for each compared answer
    not_varied: list[str] = field(default_factory=list)  # inputs that the profile does not place
    first_mismatch: CaseResult | None = None
    smallest: CaseResult | None = None  # that one, shrunk to a single call
    fault: Failure | None = None


@dataclass
class Cause:
    """The mismatches that one rule decided."""

    rule: str  # "O3 or O4", if the cases cannot tell them apart
    evidence: str  # "reported", "inferred" or "ours"
    what: str
    cases: int
    first: dict[str, int]  # the first such case of each set


@dataclass
class Measurement:
    reference: str
    stand_in: bool
    track: str
    compared_with: str = ""  # empty if the answers were only recorded
    labels: tuple[str, str] = ("ours", "theirs")  # for that, and for the reference
    settings: str = ""
    sets: dict[str, SetResult] = field(default_factory=dict)
    causes: list[Cause] = field(default_factory=list)
    not_run: dict[str, list[str]] = field(default_factory=dict)  # with what each one lacks
    case: CaseResult | None = None  # if one case was asked for
    branches: BranchReport | None = None
    watched: list[Watched] = field(default_factory=list)
    recorded: list[tuple[dict[str, Any], dict[str, Any]]] = field(default_factory=list)

    @property
    def agrees(self) -> bool:
        return not any(each.first_mismatch or each.fault for each in self.sets.values())
