"""What a recording says before its first frame and after its last, as JSON."""

from typing import Annotated, cast

import numpy as np
from msgspec import Meta, Struct

from podrace.files import car_file
from podrace.files.car_file import Car, CarBuild, CarLook, CarSettings
from podrace.files.track_file import Manoeuvre
from podrace.replay.comparison import FinalRecord
from podrace.sim.entrants import MOST_MANOEUVRES, Entrant, known_behaviour
from podrace.sim.settings import LARGEST_SEED, RaceSettings
from podrace.support.fixed import LARGEST
from podrace.track.choices import MOST_CARS, MOST_LAPS, Damage, Difficulty, Edition

MOST_COLUMNS = 128

Word = Annotated[int, Meta(ge=-LARGEST - 1, le=2 * LARGEST + 1)]
Length = Annotated[float, Meta(ge=-1000, le=1000)]
Setting = Annotated[float, Meta(ge=0, le=car_file.MOST_PER_SETTING)]
Mass = Annotated[float, Meta(ge=car_file.LIGHTEST_CAR, le=car_file.HEAVIEST_CAR)]
Axles = Annotated[int, Meta(ge=1, le=3)]
Balance = Annotated[float, Meta(ge=-1, le=1)]
Version = Annotated[int, Meta(ge=1, le=LARGEST)]
Offset = tuple[Length, Length, Length]


class StoredTrack(Struct):
    name: str
    # Its name alone; empty for a built-in track. Format 1 has a path from the recording's folder.
    file: str
    digest: str


class StoredCar(Struct):
    driver: str
    player: bool
    level: Word
    behaviour: Word
    model: str
    settings: tuple[Setting, Setting, Setting, Setting, Setting]
    wheel_positions: tuple[Offset, Offset, Offset, Offset]
    wheel_radius: Length
    start: tuple[Word, Word, Word]  # 16.16
    build: tuple[Mass, Axles, Balance] = CarBuild()
    manoeuvres: Annotated[list[tuple[Word, Word, Word]], Meta(max_length=MOST_MANOEUVRES)] = []
    steady: bool = False

    def entrant(self) -> Entrant:
        """With a car that drives as recorded, but has no look."""
        settings, wheels = CarSettings._make(self.settings), np.array(self.wheel_positions)
        car = Car(self.model, settings, wheels, self.wheel_radius, CarLook([], [], []))
        car.build = CarBuild(*self.build)
        listed = tuple(map(Manoeuvre._make, self.manoeuvres))
        behaviour = known_behaviour(self.behaviour)
        return Entrant(self.driver, car, self.player, self.level, behaviour, listed, self.steady)


class StoredColumn(Struct):
    name: str
    scale: Annotated[int, Meta(ge=1, le=LARGEST)] = 1  # stored numbers to one of its own


StoredColumns = Annotated[list[StoredColumn], Meta(max_length=MOST_COLUMNS)]


class Header(Struct):
    track: StoredTrack
    laps: Annotated[int, Meta(ge=1, le=MOST_LAPS)]
    difficulty: Difficulty
    reverse: bool
    edition: Edition
    seed: Annotated[int, Meta(ge=0, le=LARGEST_SEED)]
    damage: Damage | bool  # a boolean in format 1
    cars: Annotated[list[StoredCar], Meta(min_length=1, max_length=MOST_CARS)]
    frame_columns: StoredColumns
    pose_columns: StoredColumns
    # Format 1 names no versions, and was written by the first of each.
    physics_version: Version = 1
    rules_version: Version = 1
    elimination: bool = False
    mode: str = ""  # as the game's menu names it

    @property
    def players(self) -> list[int]:
        return [car for car, stored in enumerate(self.cars) if stored.player]

    def race_settings(self) -> RaceSettings:
        course = self.difficulty, self.reverse, self.edition
        damage = cast(Damage, self.damage)
        return RaceSettings(self.laps, len(self.cars), *course, self.seed, damage, self.elimination)


class Ending(Struct):
    frames: int
    results: Annotated[list[FinalRecord], Meta(max_length=MOST_CARS)]
