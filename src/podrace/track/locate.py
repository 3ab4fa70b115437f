"""Works out which track a name or a path means."""

import difflib
import os
from pathlib import Path
from typing import NamedTuple

from podrace.files.installed import Game, GameChoice, find_game, game_around
from podrace.support.errors import InputError
from podrace.track.builtin.tracks import BUILTIN_TRACKS, builtin_source
from podrace.track.choices import MOST_LAPS, USUAL_LAPS

DESCRIPTION_SUFFIXES = (".toml", ".csv")


class LocatedTrack(NamedTuple):
    path: Path
    name: str
    source: str  # what errors call it
    laps: int = USUAL_LAPS

    @property
    def is_description(self) -> bool:
        return self.path.suffix.lower() in DESCRIPTION_SUFFIXES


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
    return LocatedTrack(path, entry.name, str(path), laps)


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
