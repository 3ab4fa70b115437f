"""A race that can be stepped, run, kept and brought back."""

import hashlib
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.rules.results import CarResult, results_of
from podrace.sim.entrants import Entrant
from podrace.sim.field import field_of
from podrace.sim.loop import LAST_FRAME, quick_entry, run_world
from podrace.sim.settings import RaceSettings
from podrace.sim.start import NO_LOG, start_world
from podrace.sim.state import Controls, FrameLog
from podrace.support.records import Table
from podrace.track.course import NONE
from podrace.track.model import Track

# Compiled code cannot be interrupted, so a long run comes back to Python this often.
FRAMES_PER_CALL = 1 << 15


@dataclass(frozen=True)
class Snapshot:
    """A race's whole state. It is for this process: recordings are what keeps."""

    race: tuple[Any, ...]
    arrays: tuple[NDArray[Any], ...]


class Race:
    """Starts at the start signal, with the cars at rest on the grid.

    `controls`, `bodies`, `moves` and `standings` are live: each stays the same array throughout.
    """

    def __init__(
        self,
        track: Track,
        settings: RaceSettings | None = None,
        entrants: Sequence[Entrant] | None = None,
    ) -> None:
        self.track = track
        self.settings = settings or RaceSettings()
        self.entrants = list(field_of(track, self.settings) if entrants is None else entrants)
        self._world = world = start_world(track, self.settings, self.entrants)
        self.course = world.course
        self.controls = world.controls
        self.bodies = world.bodies
        self.moves = world.moves
        self.standings = world.standings
        self.laps = int(world.standings.race[0].laps)
        self._frame, self._over = world.progress["frame"], world.progress["over"]
        self._run_world = quick_entry()

    @property
    def frame(self) -> int:
        """How many frames have run."""
        return int(self._frame[0])

    @property
    def over(self) -> bool:
        """Every car has finished, or those that are left have long stopped getting anywhere."""
        return bool(self._over[0])

    def step(
        self, frames: int = 1, log: FrameLog | None = None, script: Table[Controls] | None = None
    ) -> int:
        """Runs so many frames, or until `log` is full or `script` is used up. Returns how many.

        `log` is filled from row 0. Row n of `script` holds the players' controls for frame n.
        """
        return self._advance(frames, False, log, script)

    def run(
        self,
        frames: int | None = None,
        log: FrameLog | None = None,
        script: Table[Controls] | None = None,
    ) -> int:
        """As `step`, but stops when the race is over."""
        return self._advance(LAST_FRAME if frames is None else frames, True, log, script)

    def hand_over(self, car: int) -> None:
        """Lets a computer driver take a player's car, from wherever it is."""
        self.controls["autopilot"][car] = 1
        progress = self._world.progress[0]
        if not self.standings.cars[car].finished and progress.frame < LAST_FRAME:
            progress.gives_up_at, progress.over = progress.frame + progress.patience, 0

    def results(self) -> list[CarResult]:
        names = [entrant.name for entrant in self.entrants]
        return results_of(self.standings, names, self.bodies["rescues"].tolist())

    def digest(self) -> str:
        """A hash of the bodies and the standings."""
        digest = hashlib.sha256()
        for name in self.bodies.dtype.names or ():
            digest.update((self.bodies[name] + 0).tobytes())  # adding 0 makes -0.0 into 0.0
        for table in self.standings:
            digest.update(table.tobytes())
        return digest.hexdigest()[:16]

    def snapshot(self) -> Snapshot:
        return Snapshot(self._identity(), tuple(array.copy() for array in self._state()))

    def restore(self, snapshot: Snapshot) -> None:
        """Takes a snapshot of this race, or of one with the same track, settings and drivers."""
        if snapshot.race != self._identity():
            raise ValueError("the snapshot is of a different race")
        for array, kept in zip(self._state(), snapshot.arrays, strict=True):
            array[...] = kept
        self._world.drivers.planned_lines[:] = NONE

    def _identity(self) -> tuple[Any, ...]:
        drivers = [(entrant.level, entrant.player) for entrant in self.entrants]
        # The state holds indices into these, and a changed copy of a track keeps its digest.
        world = self._world
        sizes = world.drivers.lines.lines["count"].tolist(), len(world.ground.road.faces)
        return self.track.digest or id(self.track), self.settings, self.laps, drivers, sizes

    def _state(self) -> tuple[NDArray[Any], ...]:
        world = self._world
        cars = (world.controls, world.bodies, world.chassis, world.refuges, world.moves)
        return *cars, *world.standings, world.drivers.minds, world.most_gates_passed, world.progress

    def _advance(
        self, frames: int, until_over: bool, log: FrameLog | None, script: Table[Controls] | None
    ) -> int:
        frames = max(min(operator.index(frames), LAST_FRAME), 0)
        if log is not None or script is not None:
            return self._advance_with(frames, until_over, log, script)
        done = 0
        while True:
            wanted = min(frames - done, FRAMES_PER_CALL)
            ran = self._run_world(self._world, wanted, until_over, NO_LOG, NO_LOG.controls)
            done += ran
            if ran < wanted or done == frames:
                return done

    def _advance_with(
        self, frames: int, until_over: bool, log: FrameLog | None, script: Table[Controls] | None
    ) -> int:
        if log is not None:
            for table, model in zip(log, NO_LOG, strict=True):
                frames = min(frames, self._rows_of(table, model, "the log"))
        if script is not None:
            script = np.require(script, requirements=["C", "W"])
            frames = min(frames, self._rows_of(script, NO_LOG.controls, "the script"))
        controls = NO_LOG.controls if script is None else script
        return run_world(self._world, frames, until_over, log or NO_LOG, controls)

    def _rows_of(self, table: Any, model: Any, name: str) -> int:
        """Compiled code checks no bounds."""
        is_plain = table.flags.c_contiguous and table.flags.writeable
        if not is_plain or table.dtype != model.dtype or table.shape[1:] != (len(self.bodies),):
            raise ValueError(
                f"{name} must be shaped like FrameLog.empty(frames, {len(self.bodies)})"
            )
        return len(table)
