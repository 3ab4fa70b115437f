"""Tracks and cars travel as a name and a digest. Each end finds its own, or says what it lacks."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from podrace.files.car_file import MOST_IN_TOTAL, Car, CarSettings
from podrace.files.installed import GameChoice, find_game
from podrace.files.track_file import Manoeuvre
from podrace.library import all_cars, load_raceable_track, track_names
from podrace.net.messages import LONGEST_TEXT, CarId, GridPlace, Lobby, Offer, Setup, Start, TrackId
from podrace.sim.entrants import Entrant, field_of
from podrace.sim.settings import RaceSettings
from podrace.support.cache import content_digest
from podrace.support.errors import InputError, printable
from podrace.track.model import Track

if TYPE_CHECKING:
    from podrace.sim.race import Race

_LONGEST_TITLE = 100


def sendable(text: str, longest: int = LONGEST_TEXT) -> str:
    return printable(text)[:longest]


def sentence(error: InputError) -> str:
    return sendable(f"{error.source} {error.cause}")


def track_id(track: Track) -> TrackId:
    names = (sendable(name, _LONGEST_TITLE) for name in (track.name, Path(track.source).name))
    return TrackId(next(names), next(names), track.digest)


def car_id(car: Car) -> CarId:
    """Its paint and bodywork may differ, since they change no race."""
    shape = np.append(car.wheel_positions, [car.wheel_radius, *car.build]).astype("<f8") + 0.0
    return CarId(sendable(car.name, _LONGEST_TITLE), content_digest(shape.tobytes())[:16])


def setup_of(car: Car) -> Setup:
    acceleration, brakes, grip, handling, speed = map(int, car.settings)
    return acceleration, brakes, grip, handling, speed


def car_from(garage: Sequence[Car], wanted: CarId, setup: Setup | None = None) -> Car:
    named = [car for car in garage if car_id(car).name == wanted.name]
    car = next((car for car in named if car_id(car) == wanted), None)
    if car is None:
        cause = "is a different car of the same name" if named else "is not installed"
        raise InputError(f"The car {wanted.name}", cause)
    if setup is None or setup == setup_of(car):
        return car
    if sum(setup) > MOST_IN_TOTAL:
        cause = f"has settings that add up to {sum(setup)}, and {MOST_IN_TOTAL} is the most"
        raise InputError(f"The car {wanted.name}", cause)
    return dataclasses.replace(car, settings=CarSettings(*setup))


def computers_for(track: Track, settings: RaceSettings, cars: Sequence[Car]) -> list[Entrant]:
    """All that may race. They are chosen before the players are, so that their cars are checked."""
    return field_of(track, settings, [Entrant("", cars[0], player=True)], cars)[:-1]


def grid_of(
    computers: Sequence[Entrant], players: Sequence[Entrant], settings: RaceSettings
) -> list[Entrant]:
    return [*computers[: max(settings.cars - len(players), 0)], *players]


def offer_of(track: Track, settings: RaceSettings, computers: Sequence[Entrant]) -> Offer:
    cars = dict.fromkeys(car_id(entrant.car) for entrant in computers)
    return Offer(track_id(track), _with_laps(settings, track, settings.cars), list(cars))


def cars_needed(lobby: Lobby) -> tuple[CarId, ...]:
    return (*lobby.offer.cars, *(member.car for member in lobby.members if member.car))


def start_of(race: "Race", number: int) -> Start:
    grid = [
        GridPlace(
            sendable(each.name, _LONGEST_TITLE),
            car_id(each.car),
            setup_of(each.car),
            bool(each.player),
            int(each.level),
            int(each.behaviour),
            tuple(Manoeuvre._make(map(int, listed)) for listed in each.manoeuvres),
            bool(each.steady),
        )
        for each in race.entrants
    ]
    settings = _with_laps(race.settings, race.track, len(grid))
    return Start(number, track_id(race.track), settings, grid, race.digest())


def _entrant(place: GridPlace, garage: Sequence[Car]) -> Entrant:
    car = dataclasses.replace(car_from(garage, place.car), settings=CarSettings(*place.setup))
    driver = place.player, place.level, place.behaviour, place.manoeuvres, place.steady
    return Entrant(place.name, car, *driver)


def _with_laps(settings: RaceSettings, track: Track, cars: int) -> RaceSettings:
    """A track's own number is in the game's list, which may not be the same everywhere."""
    return dataclasses.replace(settings, laps=settings.laps_for(track.laps, cars))


class Holdings:
    """What a client has. A name from the host is looked up in a list, and never used as a path."""

    def __init__(
        self, game: GameChoice = None, given: Track | None = None, bare: bool = False
    ) -> None:
        self._game, self.given, self._bare = game, given, bare
        self._found: tuple[TrackId, Track, list[Car]] | None = None

    def check(self, wanted: TrackId, cars: Iterable[CarId] = ()) -> tuple[Track, list[Car]]:
        """The track, and all the cars that can be raced on it, which must include these."""
        if (found := self._found) is None or found[0] != wanted:
            track = dataclasses.replace(self._find(wanted), name=wanted.name)
            found = self._found = wanted, track, all_cars(self._game, track)
        _, track, garage = found
        for car in cars:
            car_from(garage, car)
        return track, garage

    def race(self, start: Start) -> "Race":
        from podrace.sim.race import Race

        track, garage = self.check(start.track)
        race = Race(track, start.settings, [_entrant(place, garage) for place in start.grid])
        if race.digest() != start.digest:
            raise InputError(f"The track {track.name}", "gives another grid here than at the host")
        return race

    def _find(self, wanted: TrackId) -> Track:
        if self.given and self.given.digest == wanted.digest:
            return self.given
        game, names = find_game(self._game), {wanted.name.casefold(), wanted.file.casefold()}
        files = [path for path in game.track_files if path.name.casefold() in names] if game else []
        listed = [name for name in track_names(game) if name.casefold() in names]
        cause = "is not installed. If you have its file, give that with --track"
        for name in [*map(str, files), *listed]:
            track = load_raceable_track(name, game, bare=self._bare)
            if track.digest == wanted.digest:
                return track
            cause = f"differs from the one in {track.source}"
        if self.given:
            cause = f"differs from the one in {self.given.source}"
        raise InputError(f"The track {wanted.name}", cause)
