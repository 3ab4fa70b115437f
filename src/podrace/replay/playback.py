"""Poses and standings at any frame of a recording, a trace or a ghost, for watching it."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from podrace.files.car_file import Car
from podrace.files.installed import GameChoice
from podrace.library import all_cars, load_cars
from podrace.replay.drive import Drive, History, Stretch, copy_standings
from podrace.replay.ghost import open_ghost
from podrace.replay.poses import Poses, ghost_poses, make_bodies, travel_poses
from podrace.replay.recording.frames import RecordedStandings
from podrace.replay.recording.reader import Recording
from podrace.replay.recording.same_track import original_track
from podrace.replay.request import Kind, Request, kind_of
from podrace.replay.trace.run import open_trace
from podrace.replay.versions import RULES_VERSION
from podrace.rules.record import results_of
from podrace.rules.state import Standings
from podrace.sim.state import Body
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints, Table
from podrace.track.geometry import points_of
from podrace.track.model import Track

log = logging.getLogger(__name__)

PoseSource = Callable[[int, slice], Poses]
"""Given a stretch's number and its boundaries, the poses at the ends of its frames."""


class Frame(NamedTuple):
    """The same arrays as a live race shows."""

    bodies: Table[Body]
    standings: Standings


class Playback:
    """Frame 0 is the start, and frame `n` the state after `n` frames, at `clocks[n]`."""

    def __init__(
        self,
        drive: Drive,
        track: Track,
        cars: list[Car],
        poses: PoseSource,
        recorded: RecordedStandings | None = None,
    ) -> None:
        self.track = track  # with its scenery
        self.settings = drive.settings
        self.course = drive.course
        self.drivers = drive.drivers
        self.cars = cars
        self.players: list[int] = np.flatnonzero(drive.start.cars["is_player"]).tolist()
        self._drive, self._poses, self._recorded = drive, poses, recorded
        history = History(drive, ())
        self._starts, self._firsts = [drive.start], [0]
        for outcome in history.outcomes():
            self._starts.append(copy_standings(history.standings))
            self._firsts.append(self._firsts[-1] + len(outcome.clocks))
            if recorded:
                recorded.add(outcome.stretch)
        if len(self._starts) == 1:
            raise InputError(drive.path, "has no move to watch")
        self.clocks: Ints = history.clocks  # 16.16
        self._stretch = lru_cache(maxsize=3)(self._load_stretch)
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
        position = float(np.interp(seconds * ONE, self.clocks, np.arange(len(self))))
        return int(position), position % 1

    def frame(self, index: int) -> Frame:
        """Indices beyond either end give that end."""
        index = min(max(index, 0), len(self) - 1)
        number = max(int(np.searchsorted(self._firsts, index)) - 1, 0)
        stretch, bodies = self._stretch(number)
        frames, standings = index - self._firsts[number], copy_standings(self._starts[number])
        body = cast("Table[Body]", bodies[max(frames - 1, 0) :][:1].reshape(-1).copy())
        if frames == 0:
            body["position"][:] = points_of(stretch.moves[:1], "from_")[0] / ONE
            return Frame(body, standings)
        self._drive.run(Stretch(stretch.lengths[:frames], stretch.moves[:frames], {}), standings)
        if self._recorded:
            self._recorded.show(standings, number, stretch, frames)
        return Frame(body, standings)

    def _load_stretch(self, index: int) -> tuple[Stretch, Table[Body]]:
        stretch = self._drive.stretches[index]()
        boundaries = slice(self._firsts[index] + 1, self._firsts[index + 1] + 1)
        return stretch, make_bodies(stretch, self._poses(index, boundaries))


def open_playback(
    path: str | Path,
    track: Track | str | Path | None = None,
    game: GameChoice = None,
    *,
    reverse: bool | None = None,
) -> Playback:
    """`track` is needed for a trace, and for a ghost outside a game. `reverse` is for a trace."""
    path, request = Path(path), Request(track, game, reverse=reverse)
    kind = kind_of(path)
    if kind is Kind.RECORDING:
        return _recorded(Recording(path), request)
    if kind is Kind.GHOST:
        ghost = open_ghost(path, request)
        drive, poses = ghost.drive, ghost_poses(ghost)
        models = [car.car_name for car in ghost.sequence.cars[: len(drive.drivers)]]
    else:
        run = open_trace(path, request)
        facing = run.drive.track.direction(run.drive.settings.reverse).grid[0, 1]
        drive, poses = run.drive, travel_poses(run.frames.positions, facing)
        models = [""] * len(drive.drivers)
    cars = _cars_called(models, drive.track, game)
    return Playback(drive, drive.track, cars, lambda _, at: {n: p[at] for n, p in poses.items()})


def _recorded(recording: Recording, request: Request) -> Playback:
    track = original_track(recording, request)
    if track is None:
        name = recording.header.track.name
        log.warning("%s is not here as it was raced, so it is bare; --track gives it.", name)
        track = recording.track
    cars = _cars_called([car.model for car in recording.header.cars], track, request.game)
    drive = recording.drive()
    return Playback(
        drive,
        replace(track, laps=recording.header.laps),
        cars,
        lambda index, boundaries: recording.poses(index, boundaries.stop - boundaries.start),
        None if recording.header.rules_version == RULES_VERSION else RecordedStandings(drive),
    )


def _cars_called(names: list[str], track: Track, game: GameChoice) -> list[Car]:
    """Any car stands in for one that is not here."""
    cars = [*load_cars(game, track), *all_cars(game, track)]  # as `race`, as `play`
    known = {name.casefold(): car for car in cars for name in (car.file_name, car.name) if name}
    return [known.get(name.casefold(), cars[n % len(cars)]) for n, name in enumerate(names)]
