"""What a race and its field of cars sound like from one or two of their seats."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from podrace.game.hud.readings import countdown
from podrace.game.scene.bodies import rows_of
from podrace.game.sound.cues import CarSound, Effect
from podrace.rules.state import Standings
from podrace.sim.state import Body
from podrace.sim.vectors import dot, minus, scaled
from podrace.support.records import Table

if TYPE_CHECKING:
    from podrace.sim.race import Race

# The share of top speed at which each gear runs out of revs.
_GEAR_TOPS = (0.2, 0.34, 0.5, 0.67, 0.85, 1.05)
_SHIFT_DOWN_AT = 0.82  # of the lower gear's revs
_SHIFT_SECONDS = 0.14
_IDLE = 0.08
_CLUTCH_REVS = 0.45
_FREE_REVS = 0.9
_GEARED_RESPONSE, _FREE_RESPONSE = 14.0, 4.0  # a second

_TOP_SPEED = 90.0
_SPEED_OF_SOUND = 340.0
_HALF_AS_LOUD_AT = 12.0
_OUT_OF_EARSHOT = 160.0
_RIVAL_LOUDNESS = 0.55
_SPLIT_SCREEN_PAN = 0.4
_LIGHTEST_IMPACT, _HARDEST_IMPACT = 1.5, 25.0
_STEPS_BETWEEN_IMPACTS = 8


@dataclass
class Gearbox:
    gear: int = 0
    revs: float = _IDLE
    load: float = 0.0
    _shifting: float = 0.0

    def update(self, pace: float, throttle: float, driven: bool, seconds: float) -> None:
        """`pace` is the share of top speed. A car on the grid or in the air is not `driven`."""
        self._shifting = max(self._shifting - seconds, 0.0)
        if pace > _GEAR_TOPS[self.gear] and self.gear + 1 < len(_GEAR_TOPS):
            self.gear += 1
            self._shifting = _SHIFT_SECONDS
        elif self.gear and pace < _GEAR_TOPS[self.gear - 1] * _SHIFT_DOWN_AT:
            self.gear -= 1
        geared = min(pace / _GEAR_TOPS[self.gear], 1.0)
        wanted = max(_IDLE, geared, throttle * (_CLUTCH_REVS if driven else _FREE_REVS))
        response = _GEARED_RESPONSE if driven else _FREE_RESPONSE
        self.revs += (wanted - self.revs) * min(response * seconds, 1.0)
        self.load = 0.0 if self._shifting else throttle


class Engines:
    def __init__(self, cars: int) -> None:
        self._gearboxes = [Gearbox() for _ in range(cars)]

    def heard(
        self,
        bodies: Table[Body],
        throttles: Sequence[float],
        listeners: Sequence[int],
        seconds: float,
        started: bool = True,
    ) -> list[CarSound]:
        states = rows_of(bodies, "speed", "wheels_down", "slip", "scraping")
        rows = zip(self._gearboxes, throttles, _placed(bodies, listeners), states, strict=True)
        sounds = []
        for car, (gearbox, throttle, place, (speed, wheels, slip, scraping)) in enumerate(rows):
            pace, driven = min(abs(speed) / _TOP_SPEED, 1.0), started and wheels > 0
            gearbox.update(pace, throttle, driven, seconds)
            rolling = min(pace * 6, 1.0)
            noises = pace**2 * (car in listeners), slip * rolling * driven, scraping * rolling
            sounds.append(CarSound(gearbox.revs, gearbox.load, *noises, *place))
        return sounds


def echo_around(standings: Standings, listeners: Sequence[int]) -> float:
    """The share of the listeners who are in a tunnel, or whom the track has given reverb."""
    tunnels, reverbs = standings.cars["in_tunnel"].tolist(), standings.cars["reverb"].tolist()
    return sum(bool(tunnels[car] or reverbs[car]) for car in listeners) / len(listeners)


def _placed(bodies: Table[Body], players: Sequence[int]) -> Iterator[tuple[float, float, float]]:
    """Each car's loudness, pan and Doppler shift, for the player who is nearest to it."""
    places, velocities, lefts = (bodies[name].tolist() for name in ("position", "velocity", "left"))
    for car, place in enumerate(places):
        if car in players:
            side = 2 * players.index(car) - (len(players) - 1)
            yield 1 / math.sqrt(len(players)), side * _SPLIT_SCREEN_PAN, 1.0
            continue
        distance, listener = min([(math.dist(place, places[each]), each) for each in players])
        away = scaled(minus(place, places[listener]), 1 / (distance + 1))
        fading = max(1 - distance / _OUT_OF_EARSHOT, 0) / (1 + distance / _HALF_AS_LOUD_AT)
        receding = dot(minus(velocities[car], velocities[listener]), away)
        doppler = _SPEED_OF_SOUND / max(_SPEED_OF_SOUND + receding, _SPEED_OF_SOUND / 4)
        yield _RIVAL_LOUDNESS * fading, -dot(away, lefts[listener]), doppler


class RaceSound:
    def __init__(self, race: "Race", players: Sequence[int]) -> None:
        self._race = race
        self._players = players
        self._engines = Engines(len(race.bodies))
        self._word = ""
        self._out: set[int] = set()
        self._laps = dict.fromkeys(players, 1)
        self._last_impacts = dict.fromkeys(players, (0, 0.0))

    def countdown(self, seconds: float) -> Effect | None:
        before, self._word = self._word, (countdown(seconds) or ("", 0))[0]
        if self._word in ("", before):
            return None
        return Effect.GO if seconds >= 0 else Effect.COUNT

    def effects_of_step(self, car: int) -> list[tuple[Effect, float]]:
        """For a player's car, after each step."""
        bodies, cars = self._race.bodies, self._race.standings.cars
        effects = [(Effect.RESCUE, 1.0)] if bodies["rescued"].item(car) else []
        if (lap := cars["lap"].item(car)) > self._laps[car]:
            self._laps[car] = lap
            effects.append((Effect.FINISH if cars[car].finished else Effect.LAP, 1.0))
        if cars["eliminated"].item(car) and car not in self._out:
            self._out.add(car)
            effects.append((Effect.OUT, 1.0))
        if (impact := bodies["impact"].item(car)) > _LIGHTEST_IMPACT:
            strength = math.sqrt(min(impact / _HARDEST_IMPACT, 1.0))
            frame, last_strength = self._last_impacts[car]
            if self._race.frame - frame > _STEPS_BETWEEN_IMPACTS or strength > 1.5 * last_strength:
                self._last_impacts[car] = self._race.frame, strength
                effects.append((Effect.IMPACT, strength))
        return effects

    def cars(self, seconds: float) -> list[CarSound]:
        bodies, controls = self._race.bodies, self._race.controls
        pedals = bodies["speed"].tolist(), controls["brake"].tolist(), controls["throttle"].tolist()
        pulls = [back if speed < -1 else on for speed, back, on in zip(*pedals, strict=True)]
        return self._engines.heard(bodies, pulls, self._players, seconds, self._race.frame > 0)
