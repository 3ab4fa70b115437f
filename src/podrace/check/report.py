"""What a check found. As JSON it has counts and readings, but no game content and no folders."""

import platform
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from importlib.metadata import distributions
from itertools import count
from typing import Any

MOST_FAULTS_LISTED = 100


class FaultKind(StrEnum):
    UNREADABLE = "unreadable"
    UNRACEABLE = "unraceable"
    UNUSABLE_PATHS = "unusable race paths"
    VALUE_RISES = "value rises"
    UNREACHABLE_LINK = "unreachable link"
    DEAD_END = "dead end"
    LANE_OFF_ROAD = "lane off the road"
    LANE_THROUGH_WALL = "lane through a wall"
    GATE_MISSED = "gate missed"
    GRID_IN_THE_AIR = "grid slot in the air"
    GRID_PAST_THE_LINE = "grid slot past the line"
    BACKWARDS = "faces backwards"
    UNFINISHED = "unfinished"
    OUR_BUG = "bug in podrace"
    TOO_CROWDED = "too crowded"


Found = tuple[FaultKind, str]  # a fault, before it is known which courses have it


@dataclass
class FileFault:
    kind: FaultKind
    detail: str
    direction: str | None = None
    difficulties: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        course = " ".join([self.direction or "", "/".join(self.difficulties)]).strip()
        return f"{self.kind}: {self.detail}" + (f" ({course})" if course else "")


@dataclass
class ShortRace:
    direction: str
    cars: int
    finished: list[int]  # in order of finishing
    rescues: int
    best_lap: float | None


@dataclass
class TrackFacts:
    """Where the courses differ, the counts are of the forward one at normal difficulty."""

    layout: int
    release: str
    sectors: int
    faces: int
    pages: int
    laps: int
    lap_length: int
    sections: int
    lanes: int
    links: int
    gates: int
    drivers: int
    skipped_events: list[str]
    races: list[ShortRace] = field(default_factory=list)


@dataclass
class CarFacts:
    layout: int
    faces: int
    pages: int


@dataclass
class GhostFacts:
    sequences: int
    frames: int
    seconds: float
    timed_laps: int
    track: str | None = None  # the file's name


@dataclass
class ListFacts:
    records: int


@dataclass
class FileReport:
    file: str  # without its folder
    kind: str
    bytes: int = 0
    facts: TrackFacts | CarFacts | GhostFacts | ListFacts | None = None
    readings: dict[str, list[str]] = field(default_factory=dict)
    faults: list[FileFault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    for_owner: list[str] = field(default_factory=list)  # lines with names from the file
    is_cached: bool = False


def report_json(reports: list[FileReport]) -> dict[str, Any]:
    versions = (found.version for found in distributions(name="podrace"))
    return {
        "podrace": next(versions, "not installed"),
        "system": platform.system(),
        "clean": not any(report.faults for report in reports),
        "files": [_file_json(report) for report in reports],
    }


def _file_json(report: FileReport) -> dict[str, Any]:
    return {
        "file": report.file,
        "kind": report.kind,
        "bytes": report.bytes,
        **(asdict(report.facts) if report.facts else {}),
        "readings": report.readings,
        "notes": report.notes,
        "fault_count": len(report.faults),
        "faults": [asdict(fault) for fault in leading_faults(report.faults, MOST_FAULTS_LISTED)],
    }


def leading_faults(faults: list[FileFault], most: int) -> list[FileFault]:
    """So many of the faults, taking the kinds in turn so that a common one hides no other."""
    counters: dict[str, Iterator[int]] = defaultdict(count)
    turns = [next(counters[fault.kind]) for fault in faults]
    chosen = sorted(range(len(faults)), key=turns.__getitem__)[:most]
    return [faults[index] for index in sorted(chosen)]
