"""The tracks and cars to choose from, and the choices made so far."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from podrace.files.car_file import Car, CarSettings
from podrace.files.installed import Game, GameChoice, find_game, game_around
from podrace.files.kinds import TRACK_SUFFIXES
from podrace.files.media import Picture, menu_picture, music_files
from podrace.game.background import OnDemand
from podrace.game.player_settings import Choices, Player
from podrace.library import (
    all_cars,
    game_of,
    load_cars,
    load_raceable_track,
    load_track,
    track_names,
)
from podrace.sim.entrants import Entrant
from podrace.support.errors import InputError
from podrace.track.model import Track
from podrace.workshop.builtin import BUILTIN_TRACKS

_TRACKS_KEPT = 4


class LoadedTrack(NamedTuple):
    track: Track
    cars: list[Car]  # those that the computer drivers take
    garage: list[Car]  # the same, and the built-in ones
    game: Game | None = None  # that the cars are from
    map: Picture | None = None  # the game's own


class Catalogue:
    def __init__(self, game: GameChoice, track: str | None, choices: Choices) -> None:
        """`track` is from the command line. It is listed and chosen, or else refused."""
        self._labels = {name: name.title() for name in BUILTIN_TRACKS}
        self.tracks = OnDemand(self.load, _TRACKS_KEPT)
        self.choices = choices
        self.stock(game)
        if track is not None:
            self.music = music_files(self.game or game_around(Path(track)))
            self.choose(track=self._include(track))

    def stock(self, game: GameChoice) -> None:
        """Lists what this game has, in place of any other's."""
        self.game = find_game(game)
        self._folder = game
        self.names = track_names(self.game)
        self.music = music_files(self.game)
        self.tracks.forget()
        if self.choices.track not in self.names:
            self.choose(track=self.names[0])

    @property
    def loaded(self) -> LoadedTrack | None:
        """The chosen track, unless it is still loading or cannot be opened."""
        return self.tracks.ready(self.choices.track)

    @property
    def refusal(self) -> str | None:
        """Why the chosen track cannot be raced in the chosen direction, as a sentence."""
        loaded = self.tracks.get(self.choices.track)
        if isinstance(loaded, LoadedTrack):
            refusal = loaded.track.refusals.get(self.choices.reverse)
            return refusal and f"It {refusal}."
        return f"It cannot be opened: {loaded.cause}." if loaded else None

    def choose(self, **choices: Any) -> None:
        self.choices = replace(self.choices, **choices)

    def label(self, name: str) -> str:
        return self._labels.get(name, name)

    def load(self, name: str) -> LoadedTrack:
        track = load_raceable_track(name, self.game)
        game, source = game_of(track, self._folder), Path(track.source)
        is_the_games = game and source.suffix.lower() in TRACK_SUFFIXES and game.holds(source)
        picture = usable_picture(game, source.stem) if is_the_games else None
        return LoadedTrack(track, load_cars(game), all_cars(game, track), game, picture)

    def called(self, label: str) -> str | None:
        return next((n for n in self.names if self.label(n).casefold() == label.casefold()), None)

    def _include(self, track: str) -> str:
        if listed := self.called(track):
            return listed
        self._labels[track] = load_track(track, self.game).name
        self.names.insert(0, track)
        return track


def usable_picture(game: Game | None, stem: str) -> Picture | None:
    """Nothing for one that does not decode: `podrace check` says why."""
    try:
        return menu_picture(game, stem)
    except InputError:
        return None


def stock_car(players: Sequence[Player], number: int, cars: list[Car]) -> Car:
    """The car that a player has chosen, if it is among these. The second avoids the first's."""
    taken = stock_car(players, 0, cars) if number else None
    usual = next((car for car in cars[number:] + cars if car is not taken), cars[0])
    return next((car for car in cars if car_key(car) == players[number].car), usual)


def tuned_car(players: Sequence[Player], number: int, cars: list[Car]) -> Car:
    car = stock_car(players, number, cars)
    setup = players[number].setups.get(car_key(car), car.settings)
    return dataclasses.replace(car, settings=CarSettings(*setup).within_limits())


def one_car_each(field: Sequence[Entrant], cars: Sequence[Car]) -> list[Entrant]:
    """A computer driver whose car is taken gets one of these that nobody has, while any is left."""
    used = {car_key(entrant.car) for entrant in field}
    spare = [car for car in cars if car_key(car) not in used]
    taken = {car_key(entrant.car) for entrant in field if entrant.player}
    entrants = []
    for entrant in field:
        if not entrant.player and car_key(entrant.car) in taken and spare:
            entrant = dataclasses.replace(entrant, car=spare.pop(0))
        taken.add(car_key(entrant.car))
        entrants.append(entrant)
    return entrants


def car_key(car: Car) -> str:
    """Add-on cars can share a name, but not a file."""
    return car.file_name or car.name
