"""Poses and standings at any frame of a recording, a trace or a ghost, for watching it."""

import logging
import math
from bisect import bisect_left
from collections.abc import Callable, Collection
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from podrace.files.car_file import Car
from podrace.files.installed import GameChoice
from podrace.library import all_cars, load_cars
from podrace.replay.conventions import Convention
from podrace.replay.drive import Drive, FrameBlock, History, ReplayOptions, RuledBlock
from podrace.replay.file_kinds import ReplayKind, kind_of
from podrace.replay.ghost import GhostRun
from podrace.replay.recording.answers import RecordedStandings
from podrace.replay.recording.recording_file import Recording, original_track
from podrace.replay.trace.trace_run import TraceRun
from podrace.replay.versions import RULES_VERSION
from podrace.rules.record import results_of
from podrace.rules.state import Standings
from podrace.sim.state import Body
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Table
from podrace.track.geometry import UP, dots, in_units, lengths, points_of
from podrace.track.model import Track

Poses = dict[str, NDArray[Any]]  # fields of a body, each [frame, car]
# Given a block's number and its boundaries, the poses at the ends of its frames.
PoseSource = Callable[[int, slice], Poses]

_FORWARD, _LEFT, _ = np.eye(3)
_LEAST_STEP = 0.01 * ONE

log = logging.getLogger(__name__)


def _bodies(block: FrameBlock, poses: Poses) -> Table[Body]:
    positions = in_units(block.moves, "to_")
    steps = positions - in_units(block.moves, "from_")
    velocities = steps * ONE / np.maximum(block.lengths, 1)[:, None, None]
    forward = _unit(poses.get("forward", steps), _FORWARD)
    left = _unit(np.cross(poses.get("up", UP), forward), _LEFT)
    fields = {"speed": dots(velocities, forward), "wheels_down": 4, **poses}
    fields |= {"forward": forward, "left": left, "up": np.cross(forward, left)}
    bodies = Body.table(block.moves.shape, position=positions, velocity=velocities, **fields)
    bodies["velocity"][bodies["rescued"] != 0] = 0
    for field in ("damage", "slip"):
        bodies[field][:] = np.clip(bodies[field], 0, 1)
    return bodies


def _ghost_poses(ghost: GhostRun) -> Poses:
    forward, left, positions = map(ghost.stacked, ("forward", "left", "positions"))
    up = np.cross(forward, left)
    # Whether the second axis points left or right is not known, but cars are mostly upright.
    up *= -1 if np.median(up[..., 2]) < 0 else 1
    return {**_travel_poses(positions, forward[0]), "forward": forward, "up": up}


def _travel_poses(positions: NDArray[Any], facing: Floats) -> Poses:
    """Each car faces the way that it last moved, and at first the way given."""
    steps = np.diff(positions.astype(float), axis=0, prepend=positions[:1])
    rolled = np.cumsum(lengths(steps), axis=0) / ONE
    steps[0] = facing
    moved = lengths(steps) > _LEAST_STEP
    latest = np.maximum.accumulate(moved * np.arange(len(steps))[:, None])
    return {"forward": np.take_along_axis(steps, latest[..., None], axis=0), "rolled": rolled}


def _unit(vectors: Floats, otherwise: Floats) -> Floats:
    sizes = lengths(vectors)[..., None]
    return np.where(sizes > 1e-6, vectors / np.maximum(sizes, 1e-6), otherwise)


class Frame(NamedTuple):
    """The same arrays as a live race shows."""

    bodies: Table[Body]
    standings: Standings


class Playback:
    """Frame 0 is the start, and frame `n` the state after `n` frames, at `clocks[n]`."""

    def __init__(
        self,
        drive: Drive,
        cars: list[Car],
        poses: PoseSource,
        recorded: RecordedStandings | None = None,
        track: Track | None = None,
    ) -> None:
        self.track = track or drive.track  # with its scenery
        self.settings, self.course, self.cars = drive.settings, drive.course, cars
        self.drivers, self.players = drive.drivers, list(drive.players)
        self.damage = drive.settings.damage
        self._drive, self._poses, self._recorded = drive, poses, recorded
        if not drive.blocks:
            raise InputError(drive.path, "has no move to watch")
        self._starts, self._firsts = [drive.start], [0]  # of each block
        self.clocks = History(drive, (), self._note).clocks  # 16.16
        self._block = lru_cache(maxsize=3)(self._load_block)
        last = self.frame(len(self) - 1)
        self.results = results_of(last.standings, drive.drivers, last.bodies["rescues"].tolist())

    def __len__(self) -> int:
        return len(self.clocks)

    @property
    def duration(self) -> float:
        """The clock at the last frame, in seconds."""
        return int(self.clocks[-1]) / ONE

    def frame_at(self, seconds: float) -> tuple[int, float]:
        """The last frame at or before this time, and the share of the way to the next."""
        ticks = min(max(seconds * ONE, self.clocks.item(0)), self.clocks.item(-1))
        index = int(self.clocks.searchsorted(math.floor(ticks), "right")) - 1
        start, *ends = self.clocks[index : index + 2].tolist()
        return index, (ticks - start) / (ends[0] - start) if ends else 0.0

    def bodies(self, index: int) -> Table[Body]:
        """Those of `frame`, without the cost of running the rules up to it."""
        number, frames = self._place_of(index)
        block, bodies = self._block(number)
        body = cast("Table[Body]", bodies[max(frames - 1, 0) :][:1].reshape(-1).copy())
        if frames == 0:
            body["position"][:] = points_of(block.moves[:1], "from_")[0] / ONE
        return body

    def frame(self, index: int) -> Frame:
        """Indices beyond either end give that end."""
        number, frames = self._place_of(index)
        block, standings = self._block(number)[0], deepcopy(self._starts[number])
        if frames:
            self._drive.run(block.part(0, frames), standings)
            if self._recorded:
                self._recorded.show(standings, number, block, frames)
        return Frame(self.bodies(index), standings)

    def _place_of(self, index: int) -> tuple[int, int]:
        """A frame's block, and how many of the block's frames have run by then."""
        index = min(max(index, 0), len(self) - 1)
        number = max(bisect_left(self._firsts, index) - 1, 0)
        return number, index - self._firsts[number]

    def _note(self, ruled: RuledBlock, standings: Standings) -> None:
        self._starts.append(deepcopy(standings))
        self._firsts.append(self._firsts[-1] + len(ruled.clocks))
        if self._recorded:
            self._recorded.add(ruled.block)

    def _load_block(self, index: int) -> tuple[FrameBlock, Table[Body]]:
        block = self._drive.blocks[index]()
        boundaries = slice(self._firsts[index] + 1, self._firsts[index + 1] + 1)
        return block, _bodies(block, self._poses(index, boundaries))


def open_playback(
    path: str | Path,
    track: Track | str | Path | None = None,
    game: GameChoice = None,
    *,
    reverse: bool | None = None,
    conventions: Collection[Convention] = (),
) -> Playback:
    """`track` is needed for a trace, and for a ghost outside a game. The rest is for a trace."""
    options = ReplayOptions(track, game, reverse=reverse, conventions=conventions, bare=False)
    kind = kind_of(path := Path(path))
    if kind is ReplayKind.RECORDING:
        return _recorded(Recording(path), options)
    if kind is ReplayKind.GHOST:
        ghost = GhostRun(path, options)
        drive, poses = ghost.drive, _ghost_poses(ghost)
        models = [car.car_name for car in ghost.cars]
    else:
        run = TraceRun(path, options)
        facing = run.drive.track.direction(run.drive.settings.reverse).grid[0, 1]
        drive, poses = run.drive, _travel_poses(run.frames.positions, facing)
        models = [""] * len(drive.drivers)
    cars = _cars_called(models, drive.track, game)
    return Playback(drive, cars, lambda _, at: {name: pose[at] for name, pose in poses.items()})


def _recorded(recording: Recording, options: ReplayOptions) -> Playback:
    header, drive, track = recording.header, recording.drive(), original_track(recording, options)
    if track is None:
        track = recording.track
        log.warning("%s is not here as it was raced, so it is bare; --track gives it.", track.name)
    cars = _cars_called([car.model for car in header.cars], track, options.game)
    recorded = None if header.rules_version == RULES_VERSION else RecordedStandings(drive)
    return Playback(drive, cars, recording.poses, recorded, replace(track, laps=header.laps))


def _cars_called(names: list[str], track: Track, game: GameChoice) -> list[Car]:
    """Any car stands in for one that is not here."""
    cars = [*load_cars(game, track), *all_cars(game, track)]  # as `race`, as `play`
    known = {name.casefold(): car for car in cars for name in (car.file_name, car.name) if name}
    return [known.get(name.casefold(), cars[n % len(cars)]) for n, name in enumerate(names)]
