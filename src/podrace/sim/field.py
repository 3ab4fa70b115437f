"""Fills the grid: the track's drivers, then our own, and any players at the back."""

from collections import Counter
from collections.abc import Sequence

from podrace.files.car_file import Car
from podrace.files.track_file import Driver
from podrace.sim.entrants import AGGRESSIVE, DEFENSIVE, PASSIVE, Entrant, known_behaviour
from podrace.sim.settings import RaceSettings
from podrace.track.course import Course
from podrace.track.library import cars_of, load_cars
from podrace.track.model import Track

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
