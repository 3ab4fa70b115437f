"""What a race is run as."""

from dataclasses import dataclass
from numbers import Integral
from typing import cast

from podrace.rules.clock import FRAMES_PER_SECOND as FRAMES_PER_SECOND
from podrace.support.errors import InputError
from podrace.track.choices import LARGEST_SEED as LARGEST_SEED
from podrace.track.choices import MOST_CARS, MOST_LAPS, Damage, Difficulty, Edition

FRAME_SECONDS = 1 / FRAMES_PER_SECOND


@dataclass(frozen=True)
class RaceSettings:
    """With a track and its entrants, these decide a race completely."""

    laps: int | None = None  # None is the track's own number, or enough to eliminate all but one
    cars: int = MOST_CARS  # the size of the field, where the entrants are not given
    difficulty: Difficulty = Difficulty.NORMAL
    reverse: bool = False
    edition: Edition = Edition.GOLD
    seed: int = 0
    damage: Damage = Damage.SECTOR  # True and False also serve
    elimination: bool = False

    def __post_init__(self) -> None:
        if self.laps is not None:
            check_number("laps", self.laps, 1, MOST_LAPS)
        check_number("cars", self.cars, 1, MOST_CARS)
        check_number("seed", self.seed, 0, LARGEST_SEED)
        check_flag("reverse", self.reverse)
        check_flag("elimination", self.elimination)
        if cast(object, self.damage) in (True, False):
            object.__setattr__(self, "damage", Damage.SECTOR if self.damage else Damage.OFF)
        for name, kind in (("difficulty", Difficulty), ("edition", Edition), ("damage", Damage)):
            given = getattr(self, name)
            if given not in list(kind):
                raise InputError(name, f"must be one of {', '.join(kind)}, not {given!r}")
            object.__setattr__(self, name, kind(given))

    def laps_for(self, track_laps: int, cars: int) -> int:
        return self.laps or (max(cars - 1, 1) if self.elimination else track_laps)


def check_number(name: str, number: object, lowest: int, highest: int) -> None:
    is_whole = isinstance(number, Integral) and not isinstance(number, bool)
    if not (is_whole and lowest <= cast(int, number) <= highest):
        raise InputError(name, f"must be a whole number from {lowest} to {highest}, not {number!r}")


def check_flag(name: str, flag: object) -> None:
    if flag not in (True, False):
        raise InputError(name, f"must be True or False, not {flag!r}")
