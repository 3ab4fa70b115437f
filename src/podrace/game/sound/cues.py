"""What the game asks to hear."""

from enum import StrEnum

from msgspec import Struct


class Effect(StrEnum):
    MOVE = "move"
    ACCEPT = "accept"
    REFUSE = "refuse"
    COUNT = "count"
    GO = "go"
    LAP = "lap"
    FINISH = "finish"
    RESCUE = "rescue"
    IMPACT = "impact"


class CarSound(Struct, array_like=True):
    """Each is from 0 to 1, but for the last two."""

    revs: float = 0.0
    load: float = 0.0
    wind: float = 0.0
    slide: float = 0.0
    scrape: float = 0.0
    loudness: float = 0.0
    pan: float = 0.0  # -1 is left, and 1 right
    doppler: float = 1.0


class Cue(Struct):
    volume: float
    cars: list[CarSound]  # they sound until the next cue
    effects: list[tuple[Effect, float]]  # each plays once, at this strength
    echo: float = 0.0  # from 0 to 1
    music_volume: float = 0.0
