"""The user's own game: where it is, and what it holds. Nothing here changes it."""

import logging
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from podrace.files.game_folders import (
    binary_folder_around,
    binary_folder_below,
    binary_folders,
    files_in,
    folders_below,
    matching,
    readable,
    top_folder,
)
from podrace.files.game_setting import save_folder, saved_folder
from podrace.files.kinds import CAR_SUFFIXES, GHOST_SUFFIXES, TRACK_SUFFIXES
from podrace.files.listing import (
    CAR_LIST,
    TRACK_LIST,
    GameFile,
    Listed,
    best_layouts,
    join_list,
    read_list,
)
from podrace.support.errors import InputError

_GHOST_LEVELS = 4

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Game:
    """An installed game. Each kind of content is looked for when it is first wanted."""

    binary: Path

    @property
    def folder(self) -> Path:
        return top_folder(self.binary)

    @cached_property
    def track_files(self) -> list[Path]:
        """Every layout of every track."""
        return files_in(readable(self._inside("circuits")), TRACK_SUFFIXES)

    @cached_property
    def car_files(self) -> list[Path]:
        return files_in(readable(self._inside("voitures")), CAR_SUFFIXES)

    @cached_property
    def list_files(self) -> list[Path]:
        return self._inside("scripts", TRACK_LIST) + self._inside("scripts", CAR_LIST)

    @cached_property
    def tracks(self) -> list[GameFile]:
        return join_list(self._listed(TRACK_LIST), best_layouts(self.track_files, TRACK_SUFFIXES))

    @cached_property
    def tracks_by_stem(self) -> dict[str, GameFile]:
        return {entry.path.stem.casefold(): entry for entry in reversed(self.tracks)}

    @cached_property
    def cars(self) -> list[GameFile]:
        return join_list(self._listed(CAR_LIST), best_layouts(self.car_files, CAR_SUFFIXES))

    @cached_property
    def ghosts(self) -> list[Path]:
        levels = folders_below(self.folder, _GHOST_LEVELS)
        return [ghost for level in levels for ghost in files_in(level, GHOST_SUFFIXES)]

    def _inside(self, *names: str) -> list[Path]:
        return [path for binary in binary_folders(self.binary) for path in matching(binary, *names)]

    def _listed(self, name: str) -> list[Listed]:
        for path in self._inside("scripts", name):
            try:
                return read_list(path)
            except InputError as error:
                log.warning("%s: %s. Going by the folder instead.", path.name, error.cause)
        return []


GameChoice = Game | str | Path | None
"""A game, a folder at any level of one, or None for PODRACE_GAME and then the saved folder."""


def find_game(folder: GameChoice = None) -> Game | None:
    """The game chosen. None only where nothing was asked for and no game is known."""
    if isinstance(folder, Game):
        return folder
    if folder := folder or os.environ.get("PODRACE_GAME"):
        return require_game(Path(folder))
    saved = saved_folder()
    game = game_around(saved) if saved else None
    if saved and game is None:
        log.warning("The game is no longer in %s. Give --game DIR, or --game none.", saved)
    return game


def choose_game(folder: Path) -> Path | None:
    """Remembers the game at this folder, and returns where it is. `none` forgets the game."""
    if str(folder).lower() == "none":
        save_folder(None)
        return None
    game = require_game(folder)
    save_folder(game.folder)
    return game.folder


def require_game(folder: Path) -> Game:
    if not os.path.exists(folder):  # noqa: PTH110 (which would raise)
        raise InputError(folder, "there is no such folder")
    game = game_at(folder)
    if game is None:
        raise InputError(folder, "is not an installed POD: it has no DATA/BINARY/CIRCUITS")
    return game


def game_at(folder: Path) -> Game | None:
    """The game around this folder, or else inside it."""
    if game := game_around(folder):
        return game
    binary = binary_folder_below(Path(os.path.realpath(folder)))
    return Game(binary) if binary else None


def game_around(path: Path) -> Game | None:
    """The game whose folder this path lies in."""
    binaries = map(binary_folder_around, _as_named_and_real(path))
    return next((Game(binary) for binary in binaries if binary), None)


def refuse_output_in_game(output: Path, game: GameChoice = None) -> None:
    """For commands that write: podrace never changes a game's folder."""
    targets = _as_named_and_real(output)
    for found in filter(None, [*map(game_around, targets), find_game(game)]):
        tops = _as_named_and_real(found.folder)
        if any(target.is_relative_to(top) for target in targets for top in tops):
            cause = f"is inside the game's folder ({found.folder}), which podrace never changes"
            raise InputError(output, cause)


def _as_named_and_real(path: Path) -> list[Path]:
    """A link may lead into a game, and a game's own folders may be links that lead out of it."""
    if "\0" in str(path):
        return []
    named, real = os.path.abspath(path), os.path.realpath(path)  # noqa: PTH100 (keeps links)
    return [Path(spelling) for spelling in dict.fromkeys([named, real])]
