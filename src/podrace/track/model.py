"""A decoded track."""

from dataclasses import dataclass, field
from typing import NamedTuple

from podrace.files.scenery import Scenery
from podrace.files.track_file import Driver, Pit
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.track.choices import USUAL_LAPS, Difficulty
from podrace.track.course import Course
from podrace.track.geometry import Triangles


class Surfaces(NamedTuple):
    road: Triangles
    walls: Triangles


@dataclass
class Direction:
    grid: Floats  # (slots, 3, 3): position, forward axis, left axis, in units
    courses: dict[Difficulty, Course]


@dataclass
class Track:
    name: str
    source: str  # what errors call it: the file, or a built-in track's name
    layout: int
    release: str
    scenery: Scenery
    surfaces: Surfaces
    directions: dict[bool, Direction]  # by `reverse`
    refusals: dict[bool, str]  # why a direction cannot be raced
    drivers: dict[Difficulty, list[Driver]]
    pits: list[Pit]
    repair_seconds: float
    readings: dict[str, list[str]]  # each open meaning, and how it was read
    skipped_events: list[str]
    laps: int = USUAL_LAPS
    digest: str = field(default="", repr=False)  # of the file or description
    assumptions: list[str] = field(default_factory=list)  # how each doubt was settled
    unusable_paths: list[str] = field(default_factory=list)  # why a course lost its race paths

    def direction(self, reverse: bool = False) -> Direction:
        if reverse in self.refusals:
            raise InputError(self.source, self.refusals[reverse])
        return self.directions[reverse]

    def course(
        self, reverse: bool = False, difficulty: Difficulty | str = Difficulty.NORMAL
    ) -> Course:
        return self.direction(reverse).courses[Difficulty(difficulty)]
