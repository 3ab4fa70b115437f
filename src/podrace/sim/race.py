"""A race that can be started, stepped, run, kept and brought back."""

import copy
import hashlib
import operator
import threading
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from podrace.rules.record import CarResult, results_of
from podrace.rules.start import start_standings
from podrace.rules.state import Move
from podrace.sim.drivers.character import driver_states
from podrace.sim.drivers.driver import Drivers
from podrace.sim.drivers.manoeuvres import manoeuvre_table, usual_manoeuvres
from podrace.sim.drivers.routes import prepare_course
from podrace.sim.entrants import Entrant, field_of
from podrace.sim.loop import LAST_FRAME, quick_entry, run_world
from podrace.sim.physics.chassis import chassis_of
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.sim.state import Body, Controls, FrameLog
from podrace.sim.world import Progress, RescueState, World
from podrace.support.errors import InputError
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Bools, Floats, Table
from podrace.track.choices import MOST_CARS
from podrace.track.course import NONE
from podrace.track.model import Track

# A race is given up when no car has reached a new gate in the time of a lap at this crawl.
CRAWL = 15
LEAST_PATIENCE_SECONDS = 90
UNKNOWN_LAP_LENGTH = 9000
ROW_SPACING = 8.0  # behind a grid that has too few slots

NO_LOG = FrameLog.empty(0, 0)

# Compiled code cannot be interrupted, so a long run comes back to Python this often.
FRAMES_PER_CALL = 1 << 15

Tables = TypeVar("Tables")


def start_world(track: Track, settings: RaceSettings, entrants: Sequence[Entrant]) -> World:
    course = track.course(settings.reverse, settings.difficulty)
    count, levels = len(entrants), [entrant.level for entrant in entrants]
    if not 1 <= count <= MOST_CARS:
        raise InputError("entrants", f"a race has 1 to {MOST_CARS} cars, not {count}")
    prepared = prepare_course(track, course)
    lines, own_lines = prepared.lines_for(levels)
    players = [car for car, entrant in enumerate(entrants) if entrant.player]
    if NONE in own_lines and len(players) < count:
        cause = "has no race paths for computer cars to follow; a player can race on it alone"
        raise InputError(track.source, ". ".join([cause, *track.unusable_paths[:1]]))
    positions, headings = _grid(track, settings.reverse, count)
    chassis = chassis_of([entrant.car for entrant in entrants], settings.damage)
    behaviours, steady = [e.behaviour for e in entrants], [e.steady for e in entrants]
    states = driver_states(behaviours, steady, settings, chassis)
    states["own_line"] = states["wanted_line"] = states["line"] = own_lines
    listed = [e.manoeuvres or usual_manoeuvres(e.behaviour, settings.difficulty) for e in entrants]
    speeds = np.zeros((count, len(lines.waypoints)))
    laps, rules = settings.laps_for(track.laps, count), (settings.edition, settings.elimination)
    standings = start_standings(course, to_fixed(positions), levels, players, laps, *rules)
    lap = max(int(course.paths.lap_length), 0) // ONE or UNKNOWN_LAP_LENGTH
    patience = (LEAST_PATIENCE_SECONDS + lap // CRAWL) * FRAMES_PER_SECOND
    world = World(
        course=course,
        ground=prepared.ground,
        drivers=Drivers(lines, states, manoeuvre_table(listed), speeds),
        standings=standings,
        controls=Controls.table(count, autopilot=[not entrant.player for entrant in entrants]),
        bodies=Body.table(count, position=positions, forward=headings),
        chassis=chassis,
        rescues=RescueState.table(count),
        moves=Move.table(count, lane=NONE),
        progress=Progress.table(1, frame=NONE, patience=patience, gives_up_at=patience),
        scratch=Move.table(1),
    )
    run_world(world, 0, False, NO_LOG, NO_LOG.controls)
    return world


def _grid(track: Track, reverse: bool, count: int) -> tuple[Floats, Floats]:
    grid = track.direction(reverse).grid
    if len(grid) == 0:
        raise InputError(track.source, "has no starting grid")
    slots = np.minimum(np.arange(count), len(grid) - 1)
    behind = (np.arange(count) - slots) * ROW_SPACING
    return grid[slots, 0] - grid[slots, 1] * behind[:, None], grid[slots, 1]


@dataclass(frozen=True)
class Snapshot:
    """A race's whole state. It is for this process: recordings are what keeps."""

    race: str
    arrays: tuple[NDArray[Any], ...]


class SnapshotError(InputError, ValueError):
    pass


class Race:
    """Starts at the start signal, with the cars at rest on the grid.

    `controls`, `bodies`, `moves` and `standings` are live: each stays the same array throughout.
    Only `controls` can be written to, since compiled code trusts the rest. Code that knows what
    it is doing, such as a test that places a car, writes to `_world`.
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
        for entrant in self.entrants:
            entrant.check()  # again, since its car can have been changed
        self._world = start_world(track, self.settings, self.entrants)
        self._start = _checksum(state_of(self._world))
        self._open_views()

    def _open_views(self) -> None:
        world = self._world
        self.course = read_only(world.course)
        self.controls = world.controls.view()
        self.bodies = read_only(world.bodies)
        self.moves = read_only(world.moves)
        self.standings = read_only(world.standings)
        self.laps = int(world.standings.race[0].laps)
        self._frame, self._over = world.progress["frame"], world.progress["over"]
        self._run_world: Callable[..., int] = quick_entry()
        self._turn = threading.RLock()  # compiled code runs without the GIL

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):
            raise AttributeError(f"a race's {name} cannot be replaced")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        """Without the views, which would come back as arrays of their own."""
        views = ("course", "controls", "bodies", "moves", "standings", "laps", "_frame", "_over")
        left_out = (*views, "_run_world", "_turn")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        run_world(self._world, 0, False, NO_LOG, NO_LOG.controls)  # checks the types, once
        self._open_views()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A race that goes its own way from here. It shares the track and the cars."""
        twin = memo[id(self)] = object.__new__(type(self))
        for shared in (self.track, *self.entrants, *_fixed_parts(self._world)):
            memo.setdefault(id(shared), shared)
        with self._turn:
            twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    @property
    def frame(self) -> int:
        """How many frames have run."""
        return int(self._frame[0])

    @property
    def over(self) -> bool:
        """Every car is done, or those that are left have long stopped getting anywhere."""
        return bool(self._over[0])

    @property
    def done(self) -> Bools:
        """For each car, whether it has finished or is out."""
        cars = self._world.standings.cars
        return np.asarray(cars["finished"] + cars["eliminated"] > 0)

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
        if isinstance(car, bool) or car not in range(-len(self.bodies), len(self.bodies)):
            raise InputError("car", f"must be from 0 to {len(self.bodies) - 1}, not {car!r}")
        self.controls["autopilot"][car] = 1
        progress = self._world.progress[0]
        if not self.done[car] and progress.frame < LAST_FRAME:
            progress.gives_up_at, progress.over = progress.frame + progress.patience, 0

    def sense(self, rays: int = 19, nearby: int = 4) -> NDArray[np.void]:
        """A row of readings for each car. The first call on a track prepares it."""
        from podrace.sim.sensors import read_sensors

        with self._turn:
            return read_sensors(self.track, self._world, rays, nearby)

    def progress(self) -> Floats:
        """How far each car is beyond the start's lap line, along the road and over all laps."""
        from podrace.sim.sensors import read_progress

        with self._turn:
            return read_progress(self.track, self._world)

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
        with self._turn:
            arrays = tuple(read_only(array.copy()) for array in state_of(self._world))
        return Snapshot(self._identity, arrays)

    def restore(self, snapshot: Snapshot) -> None:
        """Takes a snapshot of this race, or of one with the same track, settings and entrants."""
        if snapshot.race != self._identity:
            raise SnapshotError("snapshot", "is of a different race")
        with self._turn:
            for array, kept in zip(state_of(self._world), snapshot.arrays, strict=True):
                array[...] = kept

    @cached_property
    def _identity(self) -> str:
        """Races are the same if they started in the same state, on the same ground."""
        return self._start + _checksum(leaves_of(_fixed_parts(self._world)))

    def _advance(
        self, frames: int, until_over: bool, log: FrameLog | None, script: Table[Controls] | None
    ) -> int:
        frames = max(min(operator.index(frames), LAST_FRAME), 0)
        if log is not None or script is not None:
            for table, model in zip(log or (), NO_LOG, strict=False):
                frames = min(frames, self._rows_of(table, model, "the log"))
            if script is not None:
                script = np.require(script, requirements=["C", "W", "A"])
                frames = min(frames, self._rows_of(script, NO_LOG.controls, "the script"))
            controls = NO_LOG.controls if script is None else script
            with self._turn:
                return run_world(self._world, frames, until_over, log or NO_LOG, controls)
        done = 0
        while True:
            wanted = min(frames - done, FRAMES_PER_CALL)
            with self._turn:
                ran = self._run_world(self._world, wanted, until_over, NO_LOG, NO_LOG.controls)
            done += ran
            if ran < wanted or done == frames:
                return done

    def _rows_of(self, table: Any, model: Any, name: str) -> int:
        """Compiled code checks no bounds."""
        is_plain = table.flags.c_contiguous and table.flags.writeable
        if not is_plain or table.dtype != model.dtype or table.shape[1:] != (len(self.bodies),):
            shape = f"FrameLog.empty(frames, {len(self.bodies)})"
            raise ValueError(f"{name} must be shaped like {shape}")
        return len(table)


def read_only(tables: Tables) -> Tables:
    """Live views of an array, or of all those in nested named tuples."""
    if isinstance(tables, tuple):
        return cast(Tables, type(tables)(*map(read_only, tables)))
    if not isinstance(tables, np.ndarray):
        return tables
    view = tables.view()
    view.flags.writeable = False
    return cast(Tables, view)


def _fixed_parts(world: World) -> tuple[Any, ...]:
    """What no frame changes, and races on one track share."""
    return world.course, world.ground, world.drivers.lines, world.drivers.manoeuvres


def state_of(world: World) -> list[NDArray[Any]]:
    """Every other array, but for the drivers' plans, which hold for the whole race."""
    leaves = leaves_of(world, {id(part) for part in (*_fixed_parts(world), world.drivers.speeds)})
    return [leaf for leaf in leaves if isinstance(leaf, np.ndarray)]


def leaves_of(tables: tuple[Any, ...], skipped: Container[int] = ()) -> Iterator[Any]:
    for part in tables:
        if id(part) not in skipped:
            yield from leaves_of(part, skipped) if isinstance(part, tuple) else [part]


def _checksum(leaves: Iterable[Any]) -> str:
    """A track's tables are megabytes, which a stronger hash would take several frames to read."""
    checksum = 0
    for leaf in leaves:
        checksum = zlib.crc32(np.ascontiguousarray(leaf).data, checksum)
    return f"{checksum:08x}"
