"""What a race can be run as. It imports nothing heavy, so that `--help` stays quick."""

from enum import StrEnum

MOST_CARS = 8
MOST_LAPS = 99
USUAL_LAPS = 3


class Difficulty(StrEnum):
    EASY = "easy"
    NORMAL = "normal"
    HARD = "hard"


class Edition(StrEnum):
    GOLD = "gold"
    FIRST = "first"
