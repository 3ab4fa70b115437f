"""What a race can be run as. It imports nothing heavy, so that `--help` stays quick."""

from enum import StrEnum

from podrace.support.errors import InputError

MOST_CARS = 8
MOST_LAPS = 99
USUAL_LAPS = 3
LARGEST_SEED = (1 << 63) - 1


class Difficulty(StrEnum):
    EASY = "easy"
    NORMAL = "normal"
    HARD = "hard"


class Edition(StrEnum):
    GOLD = "gold"
    FIRST = "first"


class Damage(StrEnum):
    OFF = "off"
    GLOBAL = "global"
    SECTOR = "sector"

    def __bool__(self) -> bool:
        return self is not Damage.OFF


# As reported. The first is the default.
DAMAGE_OFFERED = {
    Difficulty.EASY: (Damage.SECTOR, Damage.GLOBAL, Damage.OFF),
    Difficulty.NORMAL: (Damage.SECTOR, Damage.GLOBAL),
    Difficulty.HARD: (Damage.SECTOR,),
}


def offered_damage(damage: Damage, difficulty: Difficulty) -> Damage:
    if damage not in (offered := DAMAGE_OFFERED[difficulty]):
        raise InputError("--damage", f"must be {' or '.join(offered)} on {difficulty}")
    return damage
