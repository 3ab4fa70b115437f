"""Who races: the track's drivers, then our own to fill the grid, and any players at the back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import cast

import numpy as np

from podrace.files import car_file
from podrace.files.car_file import Car, CarBuild, CarSettings
from podrace.files.track_file import Driver, Manoeuvre
from podrace.library import cars_of, load_cars
from podrace.sim.drivers.character import AGGRESSIVE, DEFENSIVE, PASSIVE
from podrace.sim.settings import RaceSettings, check_flag, check_number
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST
from podrace.track.course import Course
from podrace.track.model import Track

MOST_MANOEUVRES = 256  # one of each kind in each context

# Named after Io's volcanoes.
OUR_DRIVERS = {
    "Loki": AGGRESSIVE,
    "Pele": DEFENSIVE,
    "Marduk": PASSIVE,
    "Surt": AGGRESSIVE,
    "Amirani": DEFENSIVE,
    "Masubi": PASSIVE,
    "Tupan": AGGRESSIVE,
    "Culann": DEFENSIVE,
}


@dataclass(frozen=True)
class Entrant:
    """The physics reads only the car's `settings`, `build` and `wheel_positions`."""

    name: str
    car: Car
    player: bool = False
    level: int = 0  # the lane number (P7)
    behaviour: int = DEFENSIVE
    manoeuvres: tuple[Manoeuvre, ...] = ()  # with none, it has ours for its behaviour
    steady: bool = False  # it makes no manoeuvres, and drives alike whatever the seed

    def __post_init__(self) -> None:
        self.check()

    def check(self) -> None:
        for name, kind in (("name", str), ("car", Car)):
            if not isinstance(given := getattr(self, name), kind):
                raise InputError(name, f"must be a {kind.__name__}, not a {type(given).__name__}")
        check_flag("player", self.player)
        check_level("level", self.level)
        check_number("behaviour", self.behaviour, PASSIVE, AGGRESSIVE)
        check_flag("steady", self.steady)
        _check_manoeuvres(self.manoeuvres)
        _check_build(self.car.build)
        if np.shape(self.car.settings) != (len(CarSettings._fields),):
            raise InputError("settings", "must be a CarSettings")
        for name, points in zip(CarSettings._fields, self.car.settings, strict=True):
            _check_range(name, points, 0, car_file.MOST_PER_SETTING)
        wheels = self.car.wheel_positions
        if np.shape(wheels) != (len(car_file.WHEELS), 3) or not np.isfinite(wheels).all():
            raise InputError("wheel_positions", "must be x, y and z for each of four wheels")


def _check_manoeuvres(listed: object) -> None:
    is_list = isinstance(listed, tuple | list) and all(isinstance(m, Manoeuvre) for m in listed)
    if not is_list or len(manoeuvres := cast(list[Manoeuvre], listed)) > MOST_MANOEUVRES:
        raise InputError("manoeuvres", f"must be up to {MOST_MANOEUVRES} of Manoeuvre")
    for number in chain(*manoeuvres):
        check_level("manoeuvres", number)


def _check_build(build: object) -> None:
    if not isinstance(build, CarBuild):
        raise InputError("build", "must be a CarBuild")
    _check_range("mass", build.mass, car_file.LIGHTEST_CAR, car_file.HEAVIEST_CAR)
    check_number("drive", build.drive, car_file.FOUR_WHEEL_DRIVE, car_file.REAR_DRIVE)
    _check_range("balance", build.balance, -1, 1)


def _check_range(name: str, number: object, lowest: int, highest: int) -> None:
    if not (isinstance(number, Real) and lowest <= float(number) <= highest):
        raise InputError(name, f"must be from {lowest} to {highest}, not {number!r}")


def check_level(name: str, level: object) -> None:
    """A lane number is any that a track file can hold."""
    check_number(name, level, -LARGEST - 1, 2 * LARGEST + 1)


def known_behaviour(stored: int) -> int:
    """A file may hold any number."""
    return stored if PASSIVE <= stored <= AGGRESSIVE else DEFENSIVE


def field_of(
    track: Track,
    settings: RaceSettings,
    players: Sequence[Entrant] = (),
    cars: Sequence[Car] | None = None,
) -> list[Entrant]:
    """`settings.cars` entrants in grid order. Players race alone where there are no race paths.

    Each higher seed moves the computer cars up a slot, and the one on pole to their rear.
    """
    course = track.course(settings.reverse, settings.difficulty)
    if players and len(course.paths.points) == 0:
        return list(players)
    cars = cars or load_cars(track=track)
    listed = track.drivers.get(settings.difficulty, [])
    own = _our_drivers(listed, course)
    chosen = cars_of(listed, cars)
    for _ in own:
        taken = Counter(car.name for car in [*chosen, *(player.car for player in players)])
        chosen.append(min(cars, key=lambda car: taken[car.name]))
    computers = [
        Entrant(
            driver.name.strip() or f"Car {n}",
            car,
            False,
            driver.level,
            known_behaviour(driver.behaviour),
            driver.manoeuvres[:MOST_MANOEUVRES],
        )
        for n, (driver, car) in enumerate(zip([*listed, *own], chosen, strict=True))
    ]
    computers = computers[: max(settings.cars - len(players), 0)]
    pole = settings.seed % max(len(computers), 1)
    return [*computers[pole:], *computers[:pole], *players]


def _our_drivers(listed: list[Driver], course: Course) -> list[Driver]:
    """They take the names and the lane numbers that the track's drivers leave free."""
    names = [name for name in OUR_DRIVERS if name not in {driver.name for driver in listed}]
    used = {driver.level for driver in listed}
    levels = sorted(set(course.lanes.lanes["level"].tolist()) or {0}, key=lambda n: (n in used, n))
    return [
        Driver(name, levels[n % len(levels)], OUR_DRIVERS[name], "") for n, name in enumerate(names)
    ]
