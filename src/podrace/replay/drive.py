"""A drive: the moves of a recording, a trace or a ghost, and their one way through the rules."""

from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.files.installed import GameChoice
from podrace.library import load_track
from podrace.replay.conventions import Convention
from podrace.replay.loops import run_logged
from podrace.rules.start import start_standings
from podrace.rules.state import CarState, Move, Standings
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.records import Floats, Ints, Table
from podrace.track.choices import Difficulty, Edition
from podrace.track.course import NONE, Course
from podrace.track.geometry import first_hits
from podrace.track.model import Track

FRAMES_PER_BLOCK = 1024
NO_JUMPS = np.zeros((0, 5), np.int64)

_HISTORY_TYPES = {"place": np.int8, "lap": np.int8, "wrong_way": np.int8, "checkpoint": np.int16}
STATE_FIELDS = ("place", "lap", "checkpoint", "value", "wrong_way", "lane", "link", "point")

LEAST_SHARE_ON_ROAD = 0.5

_PLACES_TRIED = 200
_CELL_UNITS = 16
_ABOVE, _BELOW = np.array([0, 0, 3.0]), np.array([0, 0, 30.0])


@dataclass(frozen=True)
class ReplayOptions:
    """None leaves a choice to the file, and then to the usual default."""

    track: Track | str | Path | None = None
    game: GameChoice = None
    humans: Sequence[int] = ()
    laps: int | None = None
    reverse: bool | None = None
    difficulty: Difficulty | None = None
    edition: Edition | None = None
    run: int | None = None  # which of a ghost's, from 1
    conventions: Collection[Convention] = ()
    bare: bool = True  # the track need have no scenery

    def given_track(self) -> Track | None:
        if self.track is None or isinstance(self.track, Track):
            return self.track
        return load_track(self.track, self.game, bare=self.bare)


def choices_in(source: object) -> dict[str, Any]:
    """Those of a race's settings that the options, or a trace's results, do not leave open."""
    names = ("laps", "reverse", "difficulty", "edition")
    return {name: choice for name in names if (choice := getattr(source, name)) is not None}


class FrameBlock(NamedTuple):
    """Some frames in a row. Everything but `lengths` is [frame, car]."""

    lengths: Ints
    moves: Table[Move]
    recorded: dict[str, Ints]  # a recording's own columns
    digest: str = ""  # of the simulation, after the last frame

    def part(self, first: int, end: int) -> "FrameBlock":
        recorded = {name: column[first:end] for name, column in self.recorded.items()}
        return FrameBlock(self.lengths[first:end], self.moves[first:end], recorded)


class RuledBlock(NamedTuple):
    """What the rules made of a block: the state at the end of each frame."""

    block: FrameBlock
    clocks: Ints
    cars: Table[CarState]
    order: Ints


@dataclass
class Drive:
    path: Path
    track: Track
    settings: RaceSettings
    # Made when called, so that a long race is never in memory whole.
    blocks: Sequence[Callable[[], FrameBlock]]
    drivers: list[str]
    numbers: list[int]  # what the file calls each car
    grid: Ints  # where each car starts
    players: Collection[int]
    levels: Sequence[int] = ()  # the computer drivers' lane numbers, if they are known
    clock: int = 0  # at the start
    untested: list[str] = field(init=False, default_factory=list)

    @property
    def course(self) -> Course:
        return self.track.course(self.settings.reverse, self.settings.difficulty)

    @cached_property
    def start(self) -> Standings:
        settings, levels = self.settings, self.levels or [0] * len(self.grid)
        rules = settings.laps or self.track.laps, settings.edition, settings.elimination
        standings = start_standings(self.course, self.grid, levels, self.players, *rules)
        standings.race["clock"][:] = self.clock
        return standings

    def run(self, block: FrameBlock, standings: Standings) -> RuledBlock:
        """Advances `standings` by the block."""
        clocks = standings.race[0].clock + np.cumsum(block.lengths)
        cars, order = CarState.table(block.moves.shape), np.empty(block.moves.shape, np.int64)
        run_logged(self.course, standings, block.moves, block.lengths, cars, order)
        return RuledBlock(block, clocks, cars, order)


class History:
    """Runs a drive, and keeps some fields of every car's state at every frame's boundary."""

    def __init__(
        self,
        drive: Drive,
        fields: Sequence[str] = STATE_FIELDS,
        each: Callable[[RuledBlock, Standings], None] | None = None,
    ) -> None:
        """`each` sees every block, and the standings after it."""
        self.drive, self.standings = drive, deepcopy(drive.start)
        clocks = [drive.start.race["clock"]]
        parts = {name: [_narrow(drive.course, drive.start.cars, name)[None]] for name in fields}
        for load in drive.blocks:
            ruled = drive.run(load(), self.standings)
            clocks.append(ruled.clocks)
            for name in fields:
                parts[name].append(_narrow(drive.course, ruled.cars, name))
            if each:
                each(ruled, self.standings)
        self.clocks: Ints = np.concatenate(clocks)
        self._fields = {name: np.concatenate(parts.pop(name)) for name in fields}

    def __getitem__(self, name: str) -> NDArray[Any]:
        """[boundary, car]; boundary 0 is the start."""
        return self._fields[name]


def _narrow(course: Course, cars: Table[CarState], name: str) -> NDArray[Any]:
    column = point_numbers(course, cars) if name == "point" else cars[name]
    return column.astype(_HISTORY_TYPES.get(name, np.int32))


def point_numbers(course: Course, cars: Table[CarState] | dict[str, Ints]) -> Ints:
    """Each tracker's point, numbered within its link; NONE for no tracker."""
    firsts = np.r_[0, course.paths.links["first_point"]]
    return np.asarray(cars["path_point"] - firsts.take(cars["link"] + 1, mode="clip"))


def boundaries_at(clocks: Ints, times: Ints | int) -> Ints:
    return np.maximum(np.searchsorted(clocks, times, "right") - 1, 0)


def blocks_through(
    clocks: Ints, positions: NDArray[Any], lanes: NDArray[Any] | None = None, jumps: Ints = NO_JUMPS
) -> list[Callable[[], FrameBlock]]:
    """Moves between `positions[boundary, car]`, taking `lanes[frame, car]` at Troncon.

    A row of `jumps` is the clock at a frame's end, a car, and another x, y and z to move from.
    """
    jumps = jumps[np.argsort(jumps[:, 0])]
    jumped = np.searchsorted(clocks, jumps[:, 0]) - 1

    def block(first: int, last: int) -> FrameBlock:
        points = positions[first : last + 1]
        moves = Move.table((last - first, positions.shape[1]))
        own = slice(*np.searchsorted(jumped, [first, last]))
        for place, axis in enumerate("xyz"):
            moves[f"from_{axis}"][:] = points[:-1, :, place]
            moves[f"from_{axis}"][jumped[own] - first, jumps[own, 1]] = jumps[own, 2 + place]
            moves[f"to_{axis}"][:] = points[1:, :, place]
        moves["lane"][:] = NONE if lanes is None else lanes[first:last]
        return FrameBlock(np.diff(clocks[first : last + 1]), moves, {})

    frames = len(clocks) - 1
    ends = [*range(0, frames, FRAMES_PER_BLOCK), frames]
    return [partial(block, first, last) for first, last in pairwise(ends)]


def share_on_road(track: Track, positions: Floats) -> float:
    """Of the places visited, so that a parked car counts once."""
    positions = positions[:: max(len(positions) // (100 * _PLACES_TRIED), 1) | 1]
    _, firsts = np.unique(positions // _CELL_UNITS, axis=0, return_index=True)
    places = positions[np.sort(firsts)][:: max(len(firsts) // _PLACES_TRIED, 1)]
    shares, _ = first_hits(track.surfaces.road, places + _ABOVE, places - _BELOW)
    return float(np.isfinite(shares).mean())


def require_on_road(path: Path, track: Track, positions: Floats) -> float:
    """Returns the share of them that is."""
    share = share_on_road(track, positions)
    if share < LEAST_SHARE_ON_ROAD:
        cause = f"only {share:.0%} of its positions are on the road of {track.name}"
        raise InputError(path, f"was driven on another track: {cause}")
    return share
