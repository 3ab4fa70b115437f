"""What a race sounds like from the players' seats."""

import math
from collections.abc import Sequence

import numpy as np

from podrace.game.hud.readings import countdown
from podrace.game.sound.cues import CarSound, Effect
from podrace.game.sound.gearbox import Gearbox
from podrace.sim.race import Race
from podrace.sim.state import Body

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
        self._players = players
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
        race, sounds = self._race, []
        for car, (body, gearbox) in enumerate(zip(race.bodies, self._gearboxes, strict=True)):
            pace = min(abs(float(body.speed)) / _TOP_SPEED, 1.0)
            controls = race.controls[car]
            throttle = float(controls.brake if body.speed < -1 else controls.throttle)
            gearbox.update(pace, throttle, race.frame > 0 and body.wheels_down > 0, seconds)
            sound = CarSound(gearbox.revs, gearbox.load)
            rolling = min(pace * 6, 1.0)
            sound.slide = float(body.slip) * rolling if body.wheels_down else 0.0
            sound.scrape = float(body.scraping) * rolling
            if car in self._players:
                self._from_inside(sound, car, pace)
            else:
                self._from_outside(sound, body)
            sounds.append(sound)
        return sounds

    def _from_inside(self, sound: CarSound, car: int, pace: float) -> None:
        sound.wind, sound.loudness = pace * pace, 1 / math.sqrt(len(self._players))
        if len(self._players) > 1:
            sound.pan = -_SPLIT_SCREEN_PAN if car == self._players[0] else _SPLIT_SCREEN_PAN

    def _from_outside(self, sound: CarSound, body: Body) -> None:
        distance, nearest = min(
            (math.dist(body.position.tolist(), self._race.bodies[car].position.tolist()), car)
            for car in self._players
        )
        if distance < _OUT_OF_EARSHOT:
            listener = self._race.bodies[nearest]
            away = (body.position - listener.position) / (distance + 1)
            receding = float(np.dot(body.velocity - listener.velocity, away))
            fading = (1 - distance / _OUT_OF_EARSHOT) / (1 + distance / _HALF_AS_LOUD_AT)
            sound.loudness = _RIVAL_LOUDNESS * fading
            sound.pan = min(max(-float(np.dot(away, listener.left)), -1.0), 1.0)
            sound.doppler = _SPEED_OF_SOUND / (_SPEED_OF_SOUND + receding)
