"""Who races: the track's drivers, our own to fill the grid, and any players."""

from dataclasses import dataclass
from numbers import Real
from typing import cast

import numpy as np

from podrace.files.car_file import MOST_PER_SETTING, WHEELS, Car, CarSettings
from podrace.sim.settings import check_flag, check_number
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST

PASSIVE, DEFENSIVE, AGGRESSIVE = 1, 2, 3


@dataclass(frozen=True)
class Entrant:
    """The physics reads only the car's `settings` and `wheel_positions`."""

    name: str
    car: Car
    player: bool = False
    level: int = 0  # the lane number (P7)
    behaviour: int = DEFENSIVE

    def __post_init__(self) -> None:
        self.check()

    def check(self) -> None:
        for name, kind in (("name", str), ("car", Car)):
            if not isinstance(given := getattr(self, name), kind):
                raise InputError(name, f"must be a {kind.__name__}, not a {type(given).__name__}")
        check_flag("player", self.player)
        check_level("level", self.level)
        check_number("behaviour", self.behaviour, PASSIVE, AGGRESSIVE)
        if np.shape(self.car.settings) != (len(CarSettings._fields),):
            raise InputError("settings", "must be a CarSettings")
        for name, points in zip(CarSettings._fields, self.car.settings, strict=True):
            if not (isinstance(cast(object, points), Real) and 0 <= points <= MOST_PER_SETTING):
                raise InputError(name, f"must be from 0 to {MOST_PER_SETTING}, not {points!r}")
        wheels = self.car.wheel_positions
        if np.shape(wheels) != (len(WHEELS), 3) or not np.isfinite(wheels).all():
            raise InputError("wheel_positions", "must be x, y and z for each of four wheels")


def check_level(name: str, level: object) -> None:
    """A lane number is any that a track file can hold."""
    check_number(name, level, -LARGEST - 1, 2 * LARGEST + 1)


def known_behaviour(stored: int) -> int:
    """A file may hold any number."""
    return stored if PASSIVE <= stored <= AGGRESSIVE else DEFENSIVE
