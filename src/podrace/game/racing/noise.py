"""What a race sounds like from the players' seats."""

import math
from collections.abc import Sequence

import numpy as np

from podrace.game.hud.readings import countdown
from podrace.game.sound.cues import CarSound, Effect
from podrace.game.sound.gearbox import Gearbox
from podrace.sim.race import Race
from podrace.support.records import Floats

_TOP_SPEED = 90.0
_SPEED_OF_SOUND = 340.0
_HALF_AS_LOUD_AT = 12.0
_OUT_OF_EARSHOT = 160.0
_RIVAL_LOUDNESS = 0.55
_LIGHTEST_IMPACT, _HARDEST_IMPACT = 1.5, 25.0
_STEPS_BETWEEN_IMPACTS = 8
_SPLIT_SCREEN_PAN = 0.4


class RaceNoise:
    def __init__(self, race: Race, players: Sequence[int]) -> None:
        self._race = race
        self._players = np.array(players)
        self._is_player = race.standings.cars["is_player"]
        self._gearboxes = [Gearbox() for _ in race.bodies]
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
        """By columns, since reading a record's fields one by one is slow."""
        bodies, controls = self._race.bodies, self._race.controls
        pace = np.minimum(np.abs(bodies["speed"]) / _TOP_SPEED, 1.0)
        throttle = np.where(bodies["speed"] < -1, controls["brake"], controls["throttle"])
        driven = (bodies["wheels_down"] > 0) & (self._race.frame > 0)
        driving = zip(pace.tolist(), throttle.tolist(), driven.tolist(), strict=True)
        for gearbox, state in zip(self._gearboxes, driving, strict=True):
            gearbox.update(*state, seconds)
        rolling = np.minimum(pace * 6, 1.0)
        tyres = bodies["slip"] * rolling * driven, bodies["scraping"] * rolling
        levels = np.column_stack([pace * pace * self._is_player, *tyres, *self._placed()])
        return [
            CarSound(gearbox.revs, gearbox.load, *rest)
            for gearbox, rest in zip(self._gearboxes, levels.tolist(), strict=True)
        ]

    def _placed(self) -> tuple[Floats, Floats, Floats]:
        """Each car's loudness, pan and Doppler shift, for the player who is nearest to it."""
        bodies, players = self._race.bodies, self._players
        position, velocity = bodies["position"], bodies["velocity"]
        distances = np.sqrt(np.square(position[:, None] - position[players]).sum(axis=2))
        distance, listener = distances.min(axis=1), players[distances.argmin(axis=1)]
        away = (position - position[listener]) / (distance[:, None] + 1)
        fading = np.maximum(1 - distance / _OUT_OF_EARSHOT, 0) / (1 + distance / _HALF_AS_LOUD_AT)
        loudness = _RIVAL_LOUDNESS * fading
        pan = -(away * bodies["left"][listener]).sum(axis=1)
        loudness[players] = 1 / math.sqrt(len(players))
        if len(players) > 1:
            pan[players] = -_SPLIT_SCREEN_PAN, _SPLIT_SCREEN_PAN
        receding = ((velocity - velocity[listener]) * away).sum(axis=1)
        return loudness, pan, _SPEED_OF_SOUND / (_SPEED_OF_SOUND + receding)
