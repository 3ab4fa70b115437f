"""What a race sounds like from the players' seats."""

import math
from collections.abc import Sequence

import numpy as np

from podrace.game.hud.readings import countdown
from podrace.game.sound.cues import CarSound, Effect
from podrace.game.sound.engines import Engines, echo_around
from podrace.sim.race import Race

_LIGHTEST_IMPACT, _HARDEST_IMPACT = 1.5, 25.0
_STEPS_BETWEEN_IMPACTS = 8


class RaceNoise:
    def __init__(self, race: Race, players: Sequence[int]) -> None:
        self._race = race
        self._players = players
        self._engines = Engines(len(race.bodies))
        self._word = ""
        self._laps = dict.fromkeys(players, 1)
        self._last_impacts = dict.fromkeys(players, (0, 0.0))

    def countdown(self, seconds: float) -> Effect | None:
        before, self._word = self._word, (countdown(seconds) or ("", 0))[0]
        if self._word in ("", before):
            return None
        return Effect.GO if seconds >= 0 else Effect.COUNT

    def effects_of_step(self, car: int) -> list[tuple[Effect, float]]:
        """For a player's car, after each step."""
        body, record = self._race.bodies[car], self._race.standings.cars[car]
        effects = [(Effect.RESCUE, 1.0)] if body.rescued else []
        if record.lap > self._laps[car]:
            self._laps[car] = int(record.lap)
            effects.append((Effect.FINISH if record.finished else Effect.LAP, 1.0))
        if body.impact > _LIGHTEST_IMPACT:
            strength = math.sqrt(min(body.impact / _HARDEST_IMPACT, 1.0))
            frame, last_strength = self._last_impacts[car]
            if self._race.frame - frame > _STEPS_BETWEEN_IMPACTS or strength > 1.5 * last_strength:
                self._last_impacts[car] = self._race.frame, strength
                effects.append((Effect.IMPACT, strength))
        return effects

    def cars(self, seconds: float) -> list[CarSound]:
        bodies, controls = self._race.bodies, self._race.controls
        throttle = np.where(bodies["speed"] < -1, controls["brake"], controls["throttle"])
        return self._engines.heard(bodies, throttle, self._players, seconds, self._race.frame > 0)

    def echo(self) -> float:
        return echo_around(self._race.standings, self._players)
