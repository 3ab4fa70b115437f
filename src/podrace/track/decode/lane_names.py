"""The ways in which a link might name a lane."""

from itertools import product
from typing import NamedTuple

from podrace.files.track_file import StoredLane
from podrace.track.course import NONE


class LaneNumbers:
    """Turns a section and a lane within it into one running number, from 0."""

    def __init__(self, sections: list[list[StoredLane]]) -> None:
        self.lanes = [lane for section in sections for lane in section]
        self.section_of = [index for index, section in enumerate(sections) for _ in section]
        self.counts = [len(section) for section in sections]
        self.firsts = [0]
        for count in self.counts:
            self.firsts.append(self.firsts[-1] + count)

    def within(self, section: int, lane: int) -> int:
        exists = 0 <= section < len(self.counts) and 0 <= lane < self.counts[section]
        return self.firsts[section] + lane if exists else NONE


class Running(NamedTuple):
    base: int

    def lane(self, name: int, section: int, numbers: LaneNumbers) -> int:
        return name - self.base if 0 <= name - self.base < len(numbers.lanes) else NONE

    def __str__(self) -> str:
        return f"one running number from {self.base}"


class InSection(NamedTuple):
    base: int

    def lane(self, name: int, section: int, numbers: LaneNumbers) -> int:
        return numbers.within(section, name - self.base)

    def __str__(self) -> str:
        return f"an index within the section, from {self.base}"


class Packed(NamedTuple):
    low_bits: int
    section_is_high: bool
    section_base: int
    lane_base: int

    def lane(self, name: int, section: int, numbers: LaneNumbers) -> int:
        high, low = divmod(name, 1 << self.low_bits)
        named_section, lane = (high, low) if self.section_is_high else (low, high)
        return numbers.within(named_section - self.section_base, lane - self.lane_base)

    def __str__(self) -> str:
        section, lane = f"section from {self.section_base}", f"lane from {self.lane_base}"
        high, low = (section, lane) if self.section_is_high else (lane, section)
        return f"packed: {high} above {self.low_bits} bits of {low}"


class InList(NamedTuple):
    """Only for the lane that carries the values: its place among the link's lanes."""

    base: int

    def __str__(self) -> str:
        return f"an index within the link's lanes, from {self.base}"


Naming = Running | InSection | Packed

NAMINGS: list[Naming] = [
    *(kind(base) for kind in (Running, InSection) for base in (0, 1)),
    *(Packed(*way) for way in product((16, 8), (True, False), (0, 1), (0, 1))),
]
