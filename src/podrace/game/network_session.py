"""A player's part in a network race: the host's clock, guesses smoothed over, and the recording."""

import math
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from podrace.game.best_times import BestTimes
from podrace.game.controllers import Controller
from podrace.game.recordings import Recordings
from podrace.game.scene.bodies import copy_of
from podrace.game.session import Pace, RaceOutcome, RacePlan, Session
from podrace.net.client import Entry
from podrace.net.rollback import CheckedRace, Prediction
from podrace.rules.clock import FRAME_LENGTH
from podrace.sim.settings import FRAME_SECONDS
from podrace.sim.state import Body
from podrace.support.fixed import ONE
from podrace.support.records import Table

if TYPE_CHECKING:
    from podrace.sim.race import Race

_SMOOTHED = ("position", "forward", "left", "up")
_SMOOTHING_SECONDS = 0.1  # in which a correction falls to a third
_LONGEST_SMOOTHED = 15.0  # a car that is further out would slide through the scenery


class NetworkPace(Pace):
    """A car that a rollback moves is drawn where it was, and glides to where it is."""

    def __init__(self, prediction: Prediction) -> None:
        super().__init__(prediction.race)
        self._prediction = prediction
        self._errors = np.zeros((len(_SMOOTHED), len(self.race.bodies), 3))

    def advance(self, real_seconds: float, step: Callable[[], object]) -> None:
        if (seconds := self._prediction.entry.clock.seconds(perf_counter())) is None:
            return
        race, seconds = self.race, max(seconds, self.seconds)
        frame, guessed = race.frame, copy_of(race.bodies)
        steps = self._prediction.correct(seconds)
        self._errors *= math.exp(-real_seconds / _SMOOTHING_SECONDS)
        if race.frame == frame:
            self._hide_correction(guessed)
        else:
            self._before = copy_of(race.bodies)
        for _ in range(steps):
            self._before = copy_of(race.bodies)
            step()
        self._steps, self._ticks = race.frame, min(seconds * ONE, race.frame * FRAME_LENGTH)

    def bodies(self) -> Table[Body]:
        bodies = super().bodies()
        for field, error in zip(_SMOOTHED, self._errors, strict=True):
            bodies[field] += error
        return bodies

    def _hide_correction(self, guessed: Table[Body]) -> None:
        for field, error in zip(_SMOOTHED, self._errors, strict=True):
            correction = self.race.bodies[field] - guessed[field]
            self._before[field] += correction
            error -= correction
        self._errors[:, np.square(self._errors[0]).sum(axis=1) > _LONGEST_SMOOTHED**2] = 0


class NetworkSession(Session):
    """It sets no best times, since a computer driver may have had the car for a while."""

    def __init__(
        self,
        plan: RacePlan,
        race: "Race",
        entry: Entry,
        seat: Controller,
        recordings: Recordings,
        best_times: BestTimes,
    ) -> None:
        self._car = entry.ledger.start.car
        super().__init__(plan, race, {self._car: seat}, recordings, best_times)
        self.checked = CheckedRace(self.confirmed.race, entry.ledger, self.confirmed.recorder)
        self.prediction = Prediction(race, entry, self.checked)
        self.pace = NetworkPace(self.prediction)
        self.is_away = False  # in a menu

    @property
    def driving(self) -> list[int]:
        is_done = self.race.done[self._car] or self.checked.is_whole
        return [] if is_done else [self._car]

    @property
    def is_decided(self) -> bool:
        return self.checked.is_whole

    def step(self) -> None:
        controls = self.race.controls[self._car]
        controls.autopilot = self.is_away or not self.driving
        if not controls.autopilot:
            self._apply(self._car, self.controllers[self._car].drive(FRAME_SECONDS))
        self.prediction.step()

    def conclude(self) -> RaceOutcome:
        race = self.checked.race
        self.outcome = RaceOutcome(race.results(), race.digest(), [], [], self._keep_recording())
        return self.outcome

    def close(self) -> None:
        if self.outcome is None:
            self._keep_recording()

    def _keep_recording(self) -> Path | None:
        is_sound = self.checked.race.frame > 0 and self.checked.failure is None
        return self.confirmed.keep(self.checked.is_whole) if is_sound else None
