"""A ghost: runs that the original recorded. Times and positions are 16.16, as stored."""

from dataclasses import dataclass

from podrace.files.car_file import CarSettings
from podrace.support.records import Floats, Ints


@dataclass
class GhostCar:
    driver: str
    car_name: str
    settings: CarSettings | None
    positions: Ints  # (frames, 3)
    forward: Floats  # (frames, 3), about unit length
    left: Floats
    # (frames,), as the game numbers them; only a computer car's are stored.
    lanes: Ints | None = None
    sections: Ints | None = None


@dataclass
class StoredTimes:
    """What the game timed. A time that was not set is 0."""

    total: int
    laps: Ints  # (4,); the first is probably the run from the signal to the line
    splits: Ints  # (3 laps, 4); whether durations or running times is open


@dataclass
class GhostSequence:
    times: Ints  # (frames,), the clock in each frame; never falling
    cars: list[GhostCar]  # at least one
    stored: StoredTimes | None


@dataclass
class Ghost:
    """The track is named by `track_index` or else, in the extended form, by the other two."""

    track_index: int | None  # in the game's track list, from 0
    track_id: int | None
    reverse: bool | None
    sequences: list[GhostSequence]  # at least one
