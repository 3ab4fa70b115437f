"""A decoded track, and what decoding learns about its file."""

from dataclasses import dataclass, field
from typing import NamedTuple

from podrace.files.scenery import Scenery
from podrace.files.track_file import Driver, Pit
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.track.choices import USUAL_LAPS, Difficulty
from podrace.track.course import Course
from podrace.track.geometry import Triangles

MOST_ASSUMPTIONS = 100  # that are kept


class Surfaces(NamedTuple):
    road: Triangles
    walls: Triangles


@dataclass
class Direction:
    grid: Floats  # (slots, 3, 3): position, forward axis, left axis, in units
    courses: dict[Difficulty, Course]


def direction_name(reverse: bool) -> str:
    return "reverse" if reverse else "forward"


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
    own_name_and_laps: tuple[str, int] = ("", 0)  # as the file has them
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


class UnraceableError(InputError):
    """A direction or a course makes no sense under any reading."""

    def __init__(self, cause: str) -> None:
        super().__init__("the track", cause)


@dataclass
class Findings:
    readings: dict[str, list[str]] = field(default_factory=dict)
    skipped_events: set[str] = field(default_factory=set)
    where: str = ""  # the direction, or the course, that is being decoded
    assumed: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # and where
    unusable_paths: list[str] = field(default_factory=list)

    def assume(self, assumption: str) -> None:
        """Says how a doubt was settled, naming things by number only."""
        if assumption in self.assumed or len(self.assumed) < MOST_ASSUMPTIONS:
            way, _, difficulty = self.where.partition(" ")
            levels = self.assumed.setdefault(assumption, {}).setdefault(way, [])
            if difficulty not in levels:
                levels.append(difficulty)

    def assumptions(self) -> list[str]:
        def courses(ways: dict[str, list[str]]) -> str:
            return ", ".join(f"{way} {'/'.join(levels)}".strip() for way, levels in ways.items())

        return [f"{assumption} ({courses(ways)})" for assumption, ways in self.assumed.items()]

    def read_as(self, meaning: str, reading: str) -> None:
        held = self.readings.setdefault(meaning, [])
        if reading not in held:
            held.append(reading)


def refuse_above(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise UnraceableError(f"it has {count:,} {things}, and the limit is {limit:,}")
