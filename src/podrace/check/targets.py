"""Works out which files a check is to cover."""

import os
from pathlib import Path
from typing import NamedTuple

from podrace.files.installed import (
    Game,
    GameChoice,
    files_in,
    find_game,
    game_around,
    game_at,
    readable,
)
from podrace.files.kinds import CAR_SUFFIXES, GHOST_SUFFIXES, TRACK_SUFFIXES
from podrace.files.listing import LISTS
from podrace.files.media import music_files
from podrace.library import LocatedTrack, locate_file, locate_track
from podrace.support.errors import InputError
from podrace.workshop.builtin import BUILTIN_TRACKS


class Target(NamedTuple):
    kind: str  # track, car, ghost, list or music
    path: Path
    game: Game | None
    track: LocatedTrack | None = None


def find_targets(subject: str | Path | None, game: GameChoice = None) -> list[Target]:
    """A file, a track's name, a game or a folder of files; by default the game or the built-ins."""
    if subject is not None and os.path.isdir(subject):  # noqa: PTH112 (which would raise)
        return _folder_targets(Path(subject), game)
    if subject is None:
        found = find_game(game)
        return _game_targets(found) if found else [_track_target(n, None) for n in BUILTIN_TRACKS]
    path = Path(subject)
    if _kind(path) == "track":
        return [_track_target(subject, game)]
    return [_file_target(path, find_game(game or game_around(path)))]


def _kind(path: Path) -> str:
    if path.name.lower() in LISTS:
        return "list"
    suffix = path.suffix.lower()
    return "car" if suffix in CAR_SUFFIXES else "ghost" if suffix in GHOST_SUFFIXES else "track"


def _track_target(name: str | Path, game: GameChoice) -> Target:
    found = locate_track(name, game)
    return Target("track", found.path, find_game(game or game_around(found.path)), found)


def _file_target(path: Path, game: Game | None) -> Target:
    kind = _kind(path)
    return Target(kind, path, game, locate_file(path, game) if kind == "track" else None)


def _game_targets(game: Game) -> list[Target]:
    files = [*game.track_files, *game.car_files, *game.ghosts, *game.list_files]
    if not files:
        raise InputError(game.folder, "holds no tracks, cars or ghosts")
    music = [Target("music", path, game) for path in music_files(game)]
    return [_file_target(path, game) for path in files] + music


def _folder_targets(folder: Path, chosen: GameChoice) -> list[Target]:
    loose = files_in(readable([folder]), TRACK_SUFFIXES + CAR_SUFFIXES + GHOST_SUFFIXES)
    game = game_around(folder, chosen) if loose else game_at(folder, chosen)
    whole = _game_targets(game) if game else []
    folders = {target.path.parent.resolve() for target in whole}
    if whole and (not loose or folder.resolve() in folders):
        return whole
    if not loose:
        raise InputError(folder, "is not an installed POD, and holds no tracks, cars or ghosts")
    game = find_game(chosen or game)
    return [_file_target(path, game) for path in loose]
