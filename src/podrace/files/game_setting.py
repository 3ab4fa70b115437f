"""Remembers the user's game folder, in a settings file of its own."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from podrace.support.document import Document
from podrace.support.folders import settings_folder

VERSION = 1

log = logging.getLogger(__name__)

_trials: list[list[Path]] = []


class _GameFolders(Struct, omit_defaults=True):
    folder: str | None = None
    over: list[str] = []

    @property
    def paths(self) -> list[Path]:
        return [] if self.folder is None else [Path(each) for each in (self.folder, *self.over)]


@contextmanager
def trying_folders(folders: list[Path]) -> Iterator[None]:
    """Acts as if these were saved, and saves them if the block ends without an exception."""
    _trials.append(folders)
    try:
        yield
    finally:
        _trials.pop()
    save_folders(folders)


def saved_folders() -> list[Path]:
    """The game's folder, and then any that it is laid over."""
    return _trials[-1] if _trials else _open_setting().content.paths


def save_folders(folders: Sequence[Path]) -> None:
    """Failing to remember the folders is no reason to stop the command that named them."""
    for trial in _trials:  # which would otherwise undo this later choice
        trial[:] = folders
    stored, wanted = _open_setting(), [str(folder) for folder in folders]
    if stored.content.paths != list(folders):
        stored.set(folder=next(iter(wanted), None), over=wanted[1:])
        if stored.save():
            where = " over ".join(wanted)
            log.info(f"Remembering the game in {where}" if wanted else "The game is forgotten.")


def _open_setting() -> Document[_GameFolders]:
    return Document(settings_folder() / "game-folder.json", _GameFolders, VERSION, only_grows=True)
