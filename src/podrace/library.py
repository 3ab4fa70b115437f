"""Finds and opens tracks and cars, by file or by name, from the cache where it can."""

import difflib
import logging
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from podrace.files.car_file import Car
from podrace.files.installed import Game, GameChoice, files_in, find_game, game_around, is_named
from podrace.files.kinds import CAR_SUFFIXES, CENTRE_LINE_SUFFIXES, TRACK_SUFFIXES, file_content
from podrace.files.listing import best_layouts
from podrace.files.track_file import Driver, TrackFile, as_stored
from podrace.support.cache import Cache, cached, content_digest
from podrace.support.errors import InputError
from podrace.track.choices import MOST_LAPS, USUAL_LAPS
from podrace.track.model import Direction, Track, direction_name
from podrace.workshop.builtin import BUILTIN_TRACKS, builtin_source

DESCRIPTION_SUFFIXES = (".toml", *CENTRE_LINE_SUFFIXES)

_BUILDER = "podrace.workshop.builder"
_DECODER = "podrace.track.decode.decoder"
_READ_TRACKS = Cache("tracks", ("podrace.files.read_track", _DECODER), keep=64)
_BUILT_TRACKS = Cache("built-tracks", (_BUILDER, "podrace.files.track_file", _DECODER), keep=32)
_GENERATED = Cache("race-paths", ("podrace.workshop.generator.generate", _DECODER), keep=32)
_READ_CARS = Cache("cars", ("podrace.files.read_car",), keep=1024)
_BUILT_CARS = Cache("built-cars", ("podrace.workshop.builtin.bodywork",), keep=4)

log = logging.getLogger(__name__)


class LocatedTrack(NamedTuple):
    path: Path
    name: str
    source: str  # what errors call it
    laps: int = USUAL_LAPS
    is_listed: bool = False  # a game's list has its name and laps, which outrank its own

    @property
    def is_description(self) -> bool:
        return self.path.suffix.lower() in DESCRIPTION_SUFFIXES

    def digest(self, content: bytes) -> str:
        """With any centre line that it names. What is wrong with that is the builder's to say."""
        if self.path.suffix.lower() == ".toml" and b"centre_line" in content:
            from podrace.workshop.description import read_description

            with suppress(InputError):
                if line := read_description(self.path)[1]:
                    content += file_content(line)
        return content_digest(content)


def locate_track(track: str | Path | None, game: GameChoice = None) -> LocatedTrack:
    """A file comes first, then a built-in track, then a track of the game."""
    name = BUILTIN_TRACKS[0] if track is None else str(track)
    if track is not None and os.path.isfile(name):  # noqa: PTH113 (which would raise)
        return locate_file(Path(name), game_around(Path(name), game))
    for builtin in BUILTIN_TRACKS:
        if builtin.casefold() == name.casefold():
            return LocatedTrack(builtin_source(builtin), builtin, builtin)
    found = find_game(game)
    if found and (path := _game_track(name, found)):
        return locate_file(path, found)
    if Path(name).suffix or Path(name).name != name or os.path.exists(name):  # noqa: PTH110
        return locate_file(Path(name), None)  # reading it will say what is wrong
    raise InputError(name, _no_such_track(name, found))


def locate_file(path: Path, game: Game | None) -> LocatedTrack:
    """The file, with the name and the laps that the game's list gives it."""
    entry = game.tracks_by_stem.get(path.stem.casefold()) if game else None
    if entry is None:
        return LocatedTrack(path, path.stem, str(path))
    laps = entry.laps if 1 <= entry.laps <= MOST_LAPS else USUAL_LAPS
    return LocatedTrack(path, entry.name, str(path), laps, is_listed=True)


def track_names(game: GameChoice = None) -> list[str]:
    """A name that `locate_track` takes for each track: the built-in ones, then the game's."""
    names = {name.casefold(): name for name in BUILTIN_TRACKS}
    found, seen = find_game(game), set()
    for entry in found.tracks if found else []:
        if entry.path not in seen:
            seen.add(entry.path)
            name = entry.path.name if entry.name.casefold() in names else entry.name
            names[name.casefold()] = name
    return list(names.values())


def _game_track(name: str, game: Game) -> Path | None:
    by_file_name = (path for path in game.track_files if path.name.casefold() == name.casefold())
    by_name = (entry.path for entry in game.tracks if entry.is_called(name))
    return next(by_file_name, None) or next(by_name, None)


def _no_such_track(name: str, game: Game | None) -> str:
    names = {known.casefold(): known for known in track_names(game)}
    close = [names[n] for n in difflib.get_close_matches(name.casefold(), names)]
    if close:
        return f"there is no such file or track; did you mean {' or '.join(close)}?"
    others = "`podrace check` lists the game's" if game else "--game adds an installed game's"
    return f"there is no such file or track. Built in: {', '.join(BUILTIN_TRACKS)}; {others}"


def load_track(
    track: str | Path | None = None, game: GameChoice = None, *, bare: bool = False
) -> Track:
    """A track file, a description, a built-in track or one of the game's; by default, built in.

    With `bare`, one that must be built gets no scenery, which saves time where nothing is drawn.
    """
    found = locate_track(track, game)
    content, bare = file_content(found.path), bare and found.is_description
    digest = found.digest(content)
    kind = _BUILT_TRACKS if found.is_description else _READ_TRACKS
    key = f"{found.path.suffix.lower()!a} {digest} {bare}"
    decoded = cached(kind, key, lambda: decode_located(found, read_located(found, content, bare)))
    return replace(_as_found(decoded, found), digest=digest)


def load_raceable_track(
    track: str | Path | None = None,
    game: GameChoice = None,
    *,
    bare: bool = False,
    ways: Collection[bool] = (False, True),
) -> Track:
    """As `load_track`, with race paths generated from its gates for each course that has none.

    That is slow, so `ways` can name the values of `reverse` that will be raced.
    """
    loaded = load_track(track, game, bare=bare)
    directions, made = dict(loaded.directions), False
    for reverse, own in loaded.directions.items():
        lacking = [level for level, course in own.courses.items() if not len(course.paths.links)]
        if lacking and reverse in ways:
            key = f"{loaded.layout} {loaded.digest} {reverse}"
            found = cached(_GENERATED, key, partial(_generated, loaded, reverse))
            if isinstance(found, str):
                lack = f"{loaded.name} has no {direction_name(reverse)} race paths"
                log.warning("%s, and none could be made: %s.", lack, found)
            else:
                courses = own.courses | {level: found.courses[level] for level in lacking}
                directions[reverse], made = replace(own, courses=courses), True
    if made:
        log.info("%s lacks race paths, so they are generated from its gates.", loaded.name)
    return replace(loaded, directions=directions)


def _generated(track: Track, reverse: bool) -> Direction | str:
    """The direction, or why it cannot be made."""
    from podrace.workshop.generator.generate import generated_direction

    try:
        return generated_direction(read_located(locate_track(track.source)), track, reverse)
    except InputError as error:
        return error.cause


def read_located(
    found: LocatedTrack, content: bytes | None = None, bare: bool = False
) -> TrackFile:
    """The track as it is stored, or as it would be once built. Nothing is cached."""
    if found.is_description:
        from podrace.workshop.builder import build_file

        built: TrackFile = as_stored(build_file(found.path, bare))
        return built
    from podrace.files.read_track import read_track

    return read_track(found.path, content)


def decode_located(found: LocatedTrack, file: TrackFile) -> Track:
    from podrace.track.decode.decoder import decode_track

    return _as_found(decode_track(file, found.name, found.source), found)


def _as_found(track: Track, found: LocatedTrack) -> Track:
    name, laps = ("", 0) if found.is_listed else track.own_name_and_laps
    name = found.name if found.source in BUILTIN_TRACKS else name or found.name
    return replace(track, name=name, source=found.source, laps=laps or found.laps)


def load_cars(
    game: GameChoice = None, track: Track | None = None, *, bare: bool = False
) -> list[Car]:
    """The game's cars, or else the built-in ones, which `bare` leaves with nothing to draw.

    Pass the track too: where no game is named, a track file inside a game uses that game's cars,
    and a built-in track or a description the built-in ones, whichever game is remembered.
    """
    if track is None or is_named(game):
        found = game_of(track, game)
    elif Path(track.source).suffix.lower() not in TRACK_SUFFIXES:
        found = None
    elif (found := game_of(track)) and found.cars and not found.holds(Path(track.source)):
        log.info("The cars are those of the remembered game, in %s.", found.folder)
    return (_game_cars(found) if found else []) or builtin_cars(bare)


def all_cars(game: GameChoice = None, track: Track | None = None) -> list[Car]:
    """Every car that a player can drive: the game's, and then the built-in ones."""
    found = game_of(track, game)
    return [*(_game_cars(found) if found else []), *builtin_cars()]


def game_of(track: Track | None, game: GameChoice = None) -> Game | None:
    """The game that is named, else the one that the track's file lies in, else the usual one."""
    if not game and track is not None and Path(track.source).suffix.lower() in TRACK_SUFFIXES:
        game = game_around(Path(track.source))
    return find_game(game)


def find_car(name: str, game: GameChoice = None) -> Car | None:
    """The game's car of this name, or else the built-in one."""
    return _by_name([*load_cars(game), *builtin_cars()]).get(name.casefold())


def load_car(path: Path) -> Car:
    """The car in this file, painted as its twin in a better layout if its own palette is blank."""
    car = _file_car(path)
    if car.look.has_blank_palette:
        twins = best_layouts(files_in([path.parent], CAR_SUFFIXES), CAR_SUFFIXES)
        with suppress(InputError):
            return replace(car, look=_file_car(twins.get(path.stem.casefold(), path)).look)
    return car


def cars_of(drivers: Sequence[Driver], cars: Sequence[Car]) -> list[Car]:
    """The car that each driver names or, where there is no such car, the next in turn."""
    named = named_cars(drivers, cars)
    return [car or cars[n % len(cars)] for n, (car, _) in enumerate(named)]


def named_cars(drivers: Sequence[Driver], cars: Sequence[Car]) -> list[tuple[Car | None, str]]:
    """Each driver's car, by its position in the list or else by its name, and which it was."""
    positions = [int(d.car) if d.car.strip().isdecimal() else -1 for d in drivers]
    first = 0 if 0 in positions else 1
    by_position = {
        first + (place if car.list_position is None else car.list_position): car
        for place, car in enumerate(cars)
    }
    by_name = _by_name(cars)

    def named(position: int, name: str) -> tuple[Car | None, str]:
        if position in by_position:
            return by_position[position], f"a position in the list, from {first}"
        return by_name.get(name), "a name" if name in by_name else "no car that is installed"

    names = [driver.car.strip().casefold() for driver in drivers]
    return list(map(named, positions, names))


def _by_name(cars: Sequence[Car]) -> dict[str, Car]:
    return {n.casefold(): car for car in reversed(cars) for n in (car.name, car.file_name) if n}


def _file_car(path: Path) -> Car:
    content = file_content(path)

    def read() -> Car:
        from podrace.files.read_car import read_car

        return read_car(path, content)

    return cached(_READ_CARS, f"{path.name!a} {content_digest(content)}", read)


def _game_cars(game: Game) -> list[Car]:
    cars = []
    for entry in game.cars:
        try:
            car = load_car(entry.path)
        except InputError as error:
            log.warning("%s: %s. That car is left out.", entry.path.name, error.cause)
        else:
            name = entry.name if entry.listed else car.name
            cars.append(replace(car, name=name, list_position=entry.position))
    return cars


def builtin_cars(bare: bool = False) -> list[Car]:
    def build() -> list[Car]:
        from podrace.workshop.builtin.bodywork import builtin_cars

        return builtin_cars(bare)

    return cached(_BUILT_CARS, str(bare), build)
