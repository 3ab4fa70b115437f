"""A race with its players, its recording and its records. It knows nothing of the screen."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

from podrace.game.best_times import BestTimes, Time
from podrace.game.controllers import Driving
from podrace.game.racing.pace import Pace
from podrace.game.racing.plan import Mode, Plan
from podrace.game.racing.rival import Rival
from podrace.game.racing.tape import Tape
from podrace.rules.record import CarResult
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND

_FRAMES_BETWEEN_RESCUES = FRAMES_PER_SECOND


class Outcome(NamedTuple):
    results: list[CarResult]
    digest: str
    handed_over: list[int]  # players whom a computer driver took to the line
    records: list[str]
    recording: Path | None


class Session:
    def __init__(
        self, plan: Plan, race: Race, tape: Tape, best_times: BestTimes, rival: Rival | None = None
    ) -> None:
        self.plan, self.race, self.rival = plan, race, rival
        self.pace = Pace(race)
        self.players = [car for car, entrant in enumerate(race.entrants) if entrant.player]
        self.outcome: Outcome | None = None
        self._tape, self._best_times = tape, best_times
        self._driving = list(self.players)
        self._next_rescue = dict.fromkeys(self.players, 1)

    @property
    def at_flag(self) -> bool:
        """No player is driving any more."""
        return not self._driving

    def rev(self, car: int, throttle: float) -> None:
        """In the countdown. The race's first step sets the controls afresh."""
        self.race.controls[car].throttle = throttle

    def rescue(self, car: int) -> None:
        if car in self._driving and self.race.frame >= self._next_rescue[car]:
            self._next_rescue[car] = self.race.frame + _FRAMES_BETWEEN_RESCUES
            self.race.controls[car].rescue = 1

    def step(self, driving: Mapping[int, Driving]) -> None:
        for car in self._driving:
            controls = self.race.controls[car]
            controls.steer, controls.throttle, controls.brake, controls.handbrake = driving[car]
        self._tape.step()
        for car in [car for car in self._driving if self.race.standings.cars[car].finished]:
            self._hand_over(car)

    def conclude(self) -> Outcome:
        """Drives every car to the line, out of sight. The race then runs on from where it was."""
        race, handed_over = self.race, list(self._driving)
        records = self._offer_best_lap()
        for car in handed_over:
            self._hand_over(car)
        now = race.snapshot()
        self._tape.run_to_end()
        finishers = [car for car in self.players if car not in handed_over]
        records += self._offer_best_total(finishers)
        self._best_times.save()
        self.outcome = Outcome(
            race.results(), race.digest(), handed_over, records, self._tape.whole_recording
        )
        race.restore(now)
        return self.outcome

    def close(self) -> None:
        """However a race is left, what the players have done in it is kept."""
        if self.outcome is None and len(self._driving) < len(self.players):
            self.conclude()
        elif self.outcome is None:
            self._offer_best_lap()
            self._best_times.save()
            self._tape.abandon()

    def _hand_over(self, car: int) -> None:
        self._driving.remove(car)
        self.race.hand_over(car)

    def _offer_best_lap(self) -> list[str]:
        time = self._least("best_lap", self.players)
        contest = self.plan.lap_contest(self.race.track)
        return ["New best lap"] if time and self._best_times.offer(contest, time) else []

    def _offer_best_total(self, finishers: list[int]) -> list[str]:
        time, contest = self._least("total", finishers), self.plan.total_contest(self.race.track)
        ghost = self._tape.whole_recording if self.plan.mode is Mode.TIME_ATTACK else None
        return ["New best total"] if time and self._best_times.offer(contest, time, ghost) else []

    def _least(self, field: str, cars: list[int]) -> Time | None:
        ticks = self.race.standings.cars[field].tolist()
        best = min((car for car in cars if ticks[car] > 0), key=ticks.__getitem__, default=None)
        if best is None:
            return None
        return Time(ticks[best], self.race.entrants[best].car.name, date.today().isoformat())
