"""What a field of cars sounds like from one or two of their seats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from podrace.game.sound.cues import CarSound
from podrace.rules.state import Standings
from podrace.sim.state import Body
from podrace.support.records import Floats, Ints, Table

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
        throttle: Floats,
        listeners: Sequence[int],
        seconds: float,
        started: bool = True,
    ) -> list[CarSound]:
        """By columns, since reading a record's fields one by one is slow."""
        pace = np.minimum(np.abs(bodies["speed"]) / _TOP_SPEED, 1.0)
        driven = (bodies["wheels_down"] > 0) & started
        driving = zip(pace.tolist(), throttle.tolist(), driven.tolist(), strict=True)
        for gearbox, state in zip(self._gearboxes, driving, strict=True):
            gearbox.update(*state, seconds)
        rolling = np.minimum(pace * 6, 1.0)
        tyres = bodies["slip"] * rolling * driven, bodies["scraping"] * rolling
        seats, wind = np.array(listeners), np.zeros(len(pace))
        wind[seats] = np.square(pace[seats])
        levels = np.column_stack([wind, *tyres, *_placed(bodies, seats)])
        return [
            CarSound(gearbox.revs, gearbox.load, *rest)
            for gearbox, rest in zip(self._gearboxes, levels.tolist(), strict=True)
        ]


def echo_around(standings: Standings, listeners: Sequence[int]) -> float:
    """The share of the listeners who are in a tunnel, or whom the track has given reverb."""
    echoing = (standings.cars["in_tunnel"] | standings.cars["reverb"]).tolist()
    return sum(bool(echoing[car]) for car in listeners) / len(listeners)


def _placed(bodies: Table[Body], players: Ints) -> tuple[Floats, Floats, Floats]:
    """Each car's loudness, pan and Doppler shift, for the player who is nearest to it."""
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
