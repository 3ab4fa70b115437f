"""Opens tracks and cars by file or by name. What has been opened once comes from the cache."""

import difflib
import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from podrace.files.cached import Shelf, cached, content_digest
from podrace.files.car_file import Car
from podrace.files.installed import Game, GameChoice, find_game, game_around
from podrace.files.kinds import TRACK_SUFFIXES, file_content
from podrace.files.track_file import Driver
from podrace.support.errors import InputError
from podrace.track.choices import MOST_LAPS
from podrace.track.model import Track

DESCRIPTION_SUFFIXES = (".toml", ".csv")

_DECODER = "podrace.track.decode.track"
_READ_TRACKS = Shelf("tracks", ("podrace.files.read_track", _DECODER), keep=64)
_BUILT_TRACKS = Shelf("built-tracks", ("podrace.track.build.source", _DECODER), keep=16)
_READ_CARS = Shelf("cars", ("podrace.files.read_car",), keep=1024)
_BUILT_CARS = Shelf("built-cars", ("podrace.track.builtin.cars",), keep=2)

log = logging.getLogger(__name__)


def load_track(track: str | Path | None = None, game: GameChoice = None) -> Track:
    """A track file, a description, a built-in track or one of the game's; by default, built in."""
    if track is not None and os.path.isfile(track):  # noqa: PTH113 (which would raise)
        return _file_track(Path(track))
    builtins = _builtin_names()
    name = builtins[0] if track is None else str(track)
    for builtin in builtins:
        if builtin.casefold() == name.casefold():
            return _builtin_track(builtin)
    found = find_game(game)
    for entry in found.tracks if found else []:
        if entry.is_called(name):
            return _file_track(entry.path, found)
    if Path(name).suffix or Path(name).name != name or os.path.exists(name):  # noqa: PTH110
        return _file_track(Path(name))
    raise InputError(name, _no_such_track(name, found))


def track_names(game: GameChoice = None) -> list[str]:
    """A name that `load_track` takes for each track: the built-in ones, then the game's."""
    names = {name.casefold(): name for name in _builtin_names()}
    found, seen = find_game(game), set()
    for entry in found.tracks if found else []:
        if entry.path not in seen:
            seen.add(entry.path)
            name = entry.path.name if entry.name.casefold() in names else entry.name
            names[name.casefold()] = name
    return list(names.values())


def load_cars(game: GameChoice = None, track: Track | None = None) -> list[Car]:
    """The game's cars, or else the built-in ones.

    Pass the track too: where no game is named, a track file inside a game uses that game's cars.
    """
    if game is None and track is not None and Path(track.source).suffix.lower() in TRACK_SUFFIXES:
        game = game_around(Path(track.source))
    found = find_game(game)
    return (_game_cars(found) if found else []) or cached(_BUILT_CARS, "", _build_cars)


def load_car(path: Path) -> Car:
    content = file_content(path)

    def read() -> Car:
        from podrace.files.read_car import parse_car

        return parse_car(content, path)

    return cached(_READ_CARS, f"{path.name!a} {content_digest(content)}", read)


def cars_of(drivers: Sequence[Driver], cars: Sequence[Car]) -> list[Car]:
    """Each driver's car: by its position in the list, else by its name, else the next in turn."""
    positions = [_whole_number(driver.car) for driver in drivers]
    first = 0 if 0 in positions else 1
    by_position = {
        first + (place if car.list_position is None else car.list_position): car
        for place, car in enumerate(cars)
    }
    by_name = {n.casefold(): car for car in reversed(cars) for n in (car.name, car.file_name) if n}
    return [
        by_position.get(position) or by_name.get(driver.car.strip().casefold(), cars[n % len(cars)])
        for n, (driver, position) in enumerate(zip(drivers, positions, strict=True))
    ]


def _whole_number(text: str) -> int:
    return int(text) if text.strip().isdecimal() else -1


def _file_track(path: Path, game: Game | None = None) -> Track:
    content = file_content(path)
    if path.suffix.lower() in DESCRIPTION_SUFFIXES:
        return _described_track(path, content, path.stem, str(path))
    digest = content_digest(content)

    def read() -> Track:
        from podrace.files.read_track import parse_track
        from podrace.track.decode.track import decode_track

        return decode_track(parse_track(content, path), path.stem, str(path))

    track = cached(_READ_TRACKS, f"{path.suffix.lower()!a} {digest}", read)
    return as_listed(replace(track, name=path.stem, source=str(path), digest=digest), game)


def as_listed(track: Track, game: Game | None = None) -> Track:
    """The track with the name and laps that its game's list gives it."""
    path = Path(track.source)
    game = game or game_around(path)
    for entry in game.tracks if game else []:
        if entry.path.stem.casefold() == path.stem.casefold():
            laps = entry.laps if 1 <= entry.laps <= MOST_LAPS else track.laps
            return replace(track, name=entry.name, laps=laps)
    return track


def _builtin_names() -> list[str]:
    from podrace.track.builtin.tracks import BUILTIN_TRACKS

    return list(BUILTIN_TRACKS)


def _builtin_track(name: str) -> Track:
    from podrace.track.builtin.tracks import builtin_source

    path = builtin_source(name)
    return _described_track(path, file_content(path), name, name)


def _described_track(path: Path, content: bytes, name: str, source: str) -> Track:
    def build() -> Track:
        from podrace.track.build.source import build_file
        from podrace.track.decode.track import decode_track

        return decode_track(build_file(path), name, source)

    digest = content_digest(content)
    track = cached(_BUILT_TRACKS, f"{path.name!a} {digest}", build)
    return replace(track, name=name, source=source, digest=digest)


def _no_such_track(name: str, game: Game | None) -> str:
    names = {known.casefold(): known for known in track_names(game)}
    close = [names[n] for n in difflib.get_close_matches(name.casefold(), names)]
    if close:
        return f"there is no such file or track; did you mean {' or '.join(close)}?"
    others = "`podrace check` lists the game's" if game else "--game adds an installed game's"
    builtins = ", ".join(_builtin_names())
    return f"there is no such file or track. Built in are {builtins}; {others}"


def _game_cars(game: Game) -> list[Car]:
    cars = []
    for entry in game.cars:
        try:
            car = load_car(entry.path)
        except InputError as error:
            log.warning("%s. That car is left out.", error)
        else:
            name = entry.name if entry.listed else car.name
            cars.append(replace(car, name=name, list_position=entry.position))
    return cars


def _build_cars() -> list[Car]:
    from podrace.track.builtin.cars import builtin_cars

    return builtin_cars()
