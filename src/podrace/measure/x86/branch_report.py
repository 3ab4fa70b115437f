"""Which conditional branches a run took both ways. It needs no disassembler to hold or print."""

from dataclasses import dataclass


@dataclass
class Branch:
    address: int
    within: str  # the nearest name before it, and the offset from there
    went: str  # "always jumped", "never jumped" or "never reached"
    code: list[str]  # the branch, after the instructions that lead to it
    landmarks: list[str]  # those that the straight code before it contains or mentions


@dataclass
class BranchReport:
    both_ways: int
    one_way: list[Branch]
    never_reached: list[Branch]
