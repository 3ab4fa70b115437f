"""What a measurement can be asked to do. It imports nothing heavy, so that `--help` stays quick."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from podrace.track.choices import Difficulty, Edition

USUAL_CASES = 2000
MOST_CASES = 10_000_000
USUAL_RATE = 100  # of a capture, in samples a second


class SetName(StrEnum):
    NORMALISE = auto()
    GATE = auto()
    TRACKER = auto()
    ORDER = auto()
    RELOCATE = auto()
    FOLD = auto()
    HUMAN = auto()
    FRAME = auto()
    TANGLE = auto()


class Mistake(StrEnum):
    """What can be planted in the stand-in. Each is a macro of standin/mistakes.h."""

    P5_MEAN_KEPT = "p5-mean-kept"
    F6_HEIGHT_KEPT = "f6-height-kept"
    O3_FIXED = "o3-fixed"
    O4_FIXED = "o4-fixed"
    F1_LIMIT = "f1-limit"
    F2_LIMIT = "f2-limit"
    F3_LIMIT = "f3-limit"
    F6_LIMIT = "f6-limit"
    N3_ROUNDED_DOWN = "n3-rounded-down"


class Plan(NamedTuple):
    sets: Sequence[str] = ()  # by default, all that the profile and the track allow
    cases: int = USUAL_CASES
    case: int | None = None  # this one alone, of the one set named
    seed: int = 0
    reverse: bool = False
    difficulty: Difficulty = Difficulty.NORMAL
    edition: Edition | None = None  # by default the profile's, or both if it can be switched
