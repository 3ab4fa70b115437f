"""The player's options and latest choices, as settings.json holds them."""

from enum import StrEnum
from random import Random
from typing import Annotated

from msgspec import Meta, Struct, field

from podrace.game.bindings import SEATS, Bindings, usual_bindings
from podrace.game.scene.camera_kind import CameraKind
from podrace.net import USUAL_LISTEN
from podrace.support.document import Document
from podrace.support.folders import settings_folder
from podrace.track.choices import MOST_CARS, MOST_LAPS, Damage, Difficulty

VERSION = 1
MOST_DEAD_ZONE = 50
LONGEST_NAME = 14

Percent = Annotated[int, Meta(ge=0, le=100)]
DeadZone = Annotated[int, Meta(ge=0, le=MOST_DEAD_ZONE)]
Pixels = Annotated[int, Meta(ge=1, le=1 << 15)]
Setup = tuple[Percent, Percent, Percent, Percent, Percent]


class Choices(Struct, frozen=True):
    track: str = ""
    laps: Annotated[int, Meta(ge=1, le=MOST_LAPS)] | None = None  # None is the track's own
    cars: Annotated[int, Meta(ge=1, le=MOST_CARS)] = MOST_CARS
    difficulty: Difficulty = Difficulty.NORMAL
    reverse: bool = False
    damage: Damage = Damage.SECTOR  # it waits, at a difficulty that does not offer it


class Calendar(StrEnum):
    """Which tracks a championship takes."""

    ALL = "all"
    RANDOM = "random"
    CHOSEN = "chosen"


class Player(Struct):
    camera: CameraKind = CameraKind.CHASE
    car: str = ""
    setups: dict[str, Setup] = {}  # by car, where the player has changed its five settings
    name: str = ""

    def called(self, number: int, shared: bool = False) -> str:
        """`number` counts from 0, and `shared` is for a split screen."""
        name = "".join(filter(str.isprintable, self.name)).strip()[:LONGEST_NAME]
        return name or (f"Player {number + 1}" if shared else "Player")

    def tune(self, car: str, setup: Setup | None) -> None:
        """None brings back the car's own."""
        if setup is None:
            self.setups.pop(car, None)
        else:
            self.setups[car] = setup


class Settings(Struct):
    volume: Percent = 80
    music_volume: Percent = 60
    music_folder: str = ""  # empty is `music` in the data folder
    full_screen: bool = False
    vsync: bool = True
    window_size: tuple[Pixels, Pixels] | None = None
    stick_dead_zone: DeadZone = 12
    pedal_dead_zone: DeadZone = 4
    steering_curve: Percent = 40
    rumble: bool = True
    bindings: Annotated[list[Bindings], Meta(min_length=len(SEATS), max_length=len(SEATS))] = field(
        default_factory=lambda: [usual_bindings(seat) for seat in SEATS]
    )
    race: Choices = field(default_factory=Choices)
    calendar: Calendar = Calendar.ALL
    random_races: Annotated[int, Meta(ge=1)] = 4
    chosen_tracks: list[str] = []
    listen: str = USUAL_LISTEN
    last_joined: str = ""
    players: tuple[Player, Player] = field(default_factory=lambda: (Player(), Player()))

    def calendar_of(self, tracks: list[str], seed: int | None = 0) -> list[str]:
        """Those of these that a new championship takes, in order."""
        if self.calendar is Calendar.RANDOM:
            return Random(seed).sample(tracks, min(self.random_races, len(tracks)))
        if self.calendar is Calendar.CHOSEN:
            return [name for name in self.chosen_tracks if name in tracks]
        return tracks


def open_settings() -> Document[Settings]:
    return Document(settings_folder() / "settings.json", Settings, VERSION)
