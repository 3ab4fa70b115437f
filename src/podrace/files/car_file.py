"""A car, turned the way the engine holds it: +X forward, +Y left, +Z up.

The origin is midway between the wheels, at the height of their hubs.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from podrace.files.scenery import Mesh, Page
from podrace.support.records import Floats

BODY_PARTS = ("front left", "front right", "side left", "side right", "rear left", "rear right")
WHEELS = ("front left", "front right", "rear left", "rear right")
DAMAGE_STATES = 3
MOST_PER_SETTING = 100
MOST_IN_TOTAL = 300


class CarSettings(NamedTuple):
    acceleration: int = 60
    brakes: int = 60
    grip: int = 60
    handling: int = 60
    speed: int = 60

    def within_limits(self) -> "CarSettings":
        points = [min(max(setting, 0), MOST_PER_SETTING) for setting in self]
        total = max(sum(points), MOST_IN_TOTAL)
        return CarSettings(*(setting * MOST_IN_TOTAL // total for setting in points))


FOUR_WHEEL_DRIVE, FRONT_DRIVE, REAR_DRIVE = 1, 2, 3
LIGHTEST_CAR, USUAL_MASS, HEAVIEST_CAR = 500, 1000, 2000


class CarBuild(NamedTuple):
    """What no setting changes."""

    mass: float = USUAL_MASS  # kilograms
    drive: int = FOUR_WHEEL_DRIVE
    balance: float = 0.0  # from -1, which runs wide, to 1, which has a loose tail


@dataclass
class CarLook:
    body: list[list[Mesh]]  # [damage state][body part]
    wheels: list[Mesh]  # each about its own hub
    pages: list[Page]
    has_blank_palette: bool = False  # so the pages are in shades of grey


@dataclass
class Car:
    name: str
    settings: CarSettings
    wheel_positions: Floats  # (4, 3), in the order of WHEELS
    wheel_radius: float
    look: CarLook
    file_name: str = ""  # without its extension
    list_position: int | None = None  # in the game's list of cars, from 0
    flaws: list[str] = field(default_factory=list)  # what the reader had to put right
    stored_upside_down: bool = False
    build: CarBuild = CarBuild()  # noqa: RUF009
