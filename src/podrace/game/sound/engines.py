"""What a field of cars sounds like from one or two of their seats."""

import math
from collections.abc import Sequence

import numpy as np

from podrace.game.sound.cues import CarSound
from podrace.game.sound.gearbox import Gearbox
from podrace.rules.state import Standings
from podrace.sim.state import Body
from podrace.support.records import Floats, Ints, Table

_TOP_SPEED = 90.0
_SPEED_OF_SOUND = 340.0
_HALF_AS_LOUD_AT = 12.0
_OUT_OF_EARSHOT = 160.0
_RIVAL_LOUDNESS = 0.55
_SPLIT_SCREEN_PAN = 0.4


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
