"""A race with players in it: its plan, clock, recording and records. No screen."""

import copy
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from podrace.game.best_times import (
    ELIMINATION,
    RACE,
    TIME_ATTACK,
    BestTimes,
    Contest,
    Time,
    lap_contest,
)
from podrace.game.bindings import SOLO
from podrace.game.controllers import Controller, Driving
from podrace.game.ghosts import GhostChoice, RacedGhost
from podrace.game.hud.readings import ordinal
from podrace.game.player_settings import Choices
from podrace.game.recordings import Recordings
from podrace.game.scene.bodies import between, copy_of
from podrace.rules import clock
from podrace.rules.clock import FRAME_LENGTH, FRAMES_PER_SECOND
from podrace.rules.record import CarResult
from podrace.sim.settings import FRAME_SECONDS
from podrace.sim.state import Body, Controls, FrameLog
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Table
from podrace.track.choices import DAMAGE_OFFERED, Damage
from podrace.track.model import Track

if TYPE_CHECKING:
    from podrace.sim.race import Race

_TICKS_PER_REAL_SECOND = 1000 * clock.TICKS_PER_REAL_MILLISECOND
_FRAMES_BETWEEN_RESCUES = FRAMES_PER_SECOND
# Restarts must not push real races out of the last few.
_FEWEST_FRAMES_WORTH_KEEPING = 20 * FRAMES_PER_SECOND
# As many as a recorder writes at once. Logging one alone takes longer than running dozens.
_FRAMES_AT_ONCE = 4 * FRAMES_PER_SECOND

log = logging.getLogger(__name__)


class RacePlan(NamedTuple):
    """A race as a mode and its menus have chosen it, and what follows from that on its track."""

    mode: str
    choices: Choices
    seats: tuple[int, ...] = (SOLO,)
    event: str = RACE  # totals compete only with those of the same event
    ghost: GhostChoice | Path = GhostChoice.NONE
    stage: str = ""  # which race of several it is
    one_attempt: bool = False  # once it has started, the only way out is to retire

    def laps(self, track: Track) -> int:
        if self.event == ELIMINATION:
            return max(self.cars(track) - 1, 1)
        return self.choices.laps or track.laps

    @property
    def damage(self) -> Damage:
        """A time attack has no choice, so that its times compare."""
        wanted, offered = self.choices.damage, DAMAGE_OFFERED[self.choices.difficulty]
        return wanted if wanted in offered and self.event != TIME_ATTACK else offered[0]

    def has_paths(self, track: Track) -> bool:
        reverse, difficulty = self.choices.reverse, self.choices.difficulty
        can_be_raced = reverse not in track.refusals
        return can_be_raced and len(track.course(reverse, difficulty).paths.points) > 0

    def cars(self, track: Track) -> int:
        alone = self.event == TIME_ATTACK or not self.has_paths(track)
        fewest = 2 if self.event == ELIMINATION else len(self.seats)
        return len(self.seats) if alone else max(self.choices.cars, fewest)

    def lap_contest(self, track: Track) -> Contest:
        return lap_contest(track, self.choices.reverse, self.damage)

    def total_contest(self, track: Track) -> Contest:
        return self.lap_contest(track)._replace(event=f"{self.event} {self.laps(track)}")

    def summary(self, track: Track) -> str:
        laps = self.laps(track)
        name = track.name[:1].upper() + track.name[1:]
        parts = [name, self.stage or self.mode, f"{laps} lap{'' if laps == 1 else 's'}"]
        parts += [self.choices.difficulty] if self.cars(track) > len(self.seats) else []
        return "  ·  ".join([*parts, "reverse"] if self.choices.reverse else parts)


class Pace:
    """Runs a race's fixed steps against the real clock (N6), whatever the frame rate."""

    def __init__(self, race: "Race", countdown: float = clock.COUNTDOWN_REAL_SECONDS) -> None:
        self.race = race
        self._ticks = -countdown * _TICKS_PER_REAL_SECOND
        self._steps = 0
        self._before = copy_of(race.bodies)

    @property
    def seconds(self) -> float:
        """On the game's clock, from the start signal."""
        return self._ticks / ONE

    def advance(self, real_seconds: float, step: Callable[[], object]) -> None:
        """Calls `step` until the race is at or just past the clock. A stall loses real time."""
        self._ticks += min(real_seconds * _TICKS_PER_REAL_SECOND, clock.LONGEST_FRAME)
        while self._steps * FRAME_LENGTH < self._ticks:
            self._before = copy_of(self.race.bodies)
            step()
            self._steps += 1

    def bodies(self) -> Table[Body]:
        """Where the cars are at the clock, between the last two steps."""
        share = 1 - (self._steps - max(self._ticks, 0) / FRAME_LENGTH)
        return between(self._before, self.race.bodies, share)


class ConfirmedRace:
    """A copy of a race that takes only frames that are final, and records them.

    So the race on the screen is free to guess, roll back or run on. A recording that fails never
    stops either.
    """

    def __init__(self, race: "Race", recordings: Recordings, mode: str) -> None:
        from podrace.replay.recorder import Recorder

        self._race, self._recordings = copy.copy(race), recordings
        self._waiting: list[bytes] = []  # the controls of frames that are yet to be run
        self._log = FrameLog.empty(_FRAMES_AT_ONCE, len(race.entrants))
        self._players = [car for car, entrant in enumerate(race.entrants) if entrant.player]
        self.recorder: Recorder | None = None
        with self._failure_reported():
            file = recordings.file_for(race.track.name)
            self.recorder = Recorder(self._race, file, force=recordings.force, mode=mode)

    @property
    def race(self) -> "Race":
        """With every confirmed frame run."""
        self._catch_up()
        return self._race

    def confirm(self, controls: Table[Controls]) -> None:
        """Takes the next frame. Only the players' rows are read."""
        for car in self._players:
            if controls["autopilot"].item(car) > self._race.controls["autopilot"].item(car):
                self.race.hand_over(car)
        self._waiting.append(controls.tobytes())
        if len(self._waiting) == _FRAMES_AT_ONCE:
            self._catch_up()

    def _catch_up(self) -> None:
        if frames := len(self._waiting):
            script = np.frombuffer(b"".join(self._waiting), Controls.dtype).reshape(frames, -1)
            self._waiting.clear()
            self._race.step(frames, self._log, cast("Table[Controls]", script))
            with self._failure_reported():
                if self.recorder:
                    self.recorder.add(FrameLog._make(table[:frames] for table in self._log))

    def run_to_end(self) -> Path | None:
        """Computer drivers take every car to the line. Returns the recording, if it is whole."""
        for car in self._players:
            self.race.hand_over(car)
        with self._failure_reported():
            (self.recorder or self.race).run()
        self.race.run()
        return self.keep(finished=True)

    def keep(self, finished: bool, fewest_frames: int = 0) -> Path | None:
        """Ends the recording, and returns it unless it has failed, or is too short to keep."""
        race = self.race
        recorder, self.recorder = self.recorder, None
        if recorder:
            with self._failure_reported():
                recorder.close()
                if race.frame >= fewest_frames:
                    self._recordings.keep(recorder.path, race.track.name, finished)
                    return recorder.path
                if race.frame:
                    self._recordings.keep_if_asked(recorder.path)
        return None

    @contextmanager
    def _failure_reported(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.recorder = None
            log.warning("%s. The race goes on unrecorded.", error)


class RaceOutcome(NamedTuple):
    results: list[CarResult]
    digest: str
    handed_over: list[int]  # players whom a computer driver took to the line
    records: list[str]
    recording: Path | None
    points: Mapping[int, int] | None = None  # by car. None if the race can be run again


class Session:
    """`controllers` are by car: first one for each of the plan's seats, then any from elsewhere."""

    def __init__(
        self,
        plan: RacePlan,
        race: "Race",
        controllers: Mapping[int, Controller],
        recordings: Recordings,
        best_times: BestTimes,
    ) -> None:
        self.plan, self.race = plan, race
        self.ghost: RacedGhost | None = None
        self.to_beat: int | None = None  # a total, in ticks
        best = best_times.best(plan.lap_contest(race.track))
        self.best_lap = best.ticks if best else None  # before this race
        self.pace = Pace(race)
        self.confirmed = ConfirmedRace(race, recordings, plan.mode)
        self.controllers = controllers
        self.players = list(controllers)[: len(plan.seats)]
        self.outcome: RaceOutcome | None = None
        self._best_times = best_times
        self._next_rescue = dict.fromkeys(controllers, 1)

    @property
    def driving(self) -> list[int]:
        """The players who have not yet finished, gone out or given up their cars."""
        return [car for car in self.players if not self.race.controls["autopilot"].item(car)]

    def step(self) -> None:
        race = self.race
        for car, controller in self.controllers.items():
            if not race.controls["autopilot"].item(car):
                self._apply(car, controller.drive(FRAME_SECONDS))
        if self.outcome is None:
            self.confirmed.confirm(race.controls)
        race.step()
        cars = race.standings.cars
        for car in self.driving:
            if cars["finished"].item(car) or cars["eliminated"].item(car):
                race.hand_over(car)

    def conclude(self) -> RaceOutcome:
        """Drives every car to the line, out of sight. The race on the screen runs on."""
        race, handed_over = self.confirmed.race, self.driving
        records = self._offer_best_lap()
        for car in handed_over:
            self.race.hand_over(car)
        recording = self.confirmed.run_to_end()
        finishers = [car for car in self.players if car not in handed_over]
        ghost = recording if self.plan.event == TIME_ATTACK else None
        contest, totals = self.plan.total_contest(race.track), self._times("total", finishers)
        if totals and self._best_times.offer(contest, totals[0], ghost):
            records.append("New best total")
        self._best_times.save()
        self.outcome = RaceOutcome(race.results(), race.digest(), handed_over, records, recording)
        return self.outcome

    @property
    def is_decided(self) -> bool:
        """A player has finished or is out, so leaving now is no escape from the results."""
        return self.driving != self.players

    @property
    def may_abandon(self) -> bool:
        return not self.plan.one_attempt or self.pace.seconds < 0

    def close(self) -> None:
        """However a race is left, what the players have done in it is kept."""
        if self.outcome is None and self.is_decided:
            self.conclude()
        elif self.outcome is None:
            self._offer_best_lap()
            self._best_times.save()
            self.confirmed.keep(False, _FEWEST_FRAMES_WORTH_KEEPING)

    def _apply(self, car: int, driving: Driving | None) -> None:
        if driving is None:
            self.race.hand_over(car)
            return
        controls = self.race.controls
        for name in ("steer", "throttle", "brake", "handbrake"):
            controls[name][car] = getattr(driving, name)
        if driving.rescue and self.race.frame >= self._next_rescue[car]:
            self._next_rescue[car] = self.race.frame + _FRAMES_BETWEEN_RESCUES
            controls["rescue"][car] = 1

    def _offer_best_lap(self) -> list[str]:
        """Each player's best of the race goes in the top ten. Returns the news."""
        contest = self.plan.lap_contest(self.race.track)
        laps = self._times("best_lap", self.players)
        places = [self._best_times.enter(contest, lap) for lap in laps]
        if laps and self._best_times.offer(contest, laps[0]):
            return ["New best lap"]
        return [f"Top ten lap: {ordinal(place)}" for place in places[:1] if place]

    def _times(self, field: str, cars: list[int]) -> list[Time]:
        """Of those that have one, quickest first."""
        ticks, entrants = self.confirmed.race.standings.cars[field].tolist(), self.race.entrants
        today = date.today().isoformat()
        return [
            Time(ticks[car], entrants[car].car.name, today, driver=entrants[car].name)
            for car in sorted(cars, key=ticks.__getitem__)
            if ticks[car] > 0
        ]
