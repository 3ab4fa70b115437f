"""Remembers the user's game folder, in a settings file of its own."""

import json
import logging
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from podrace.files.kinds import MEGABYTE, file_content
from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError
from podrace.support.folders import settings_folder

VERSION = 1

log = logging.getLogger(__name__)

_trials: list[list[Path]] = []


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
    if _trials:
        return _trials[-1]
    try:
        stored = _stored()
    except InputError as error:
        log.warning("%s. Give --game to set it again.", error)
        return []
    return [Path(folder) for folder in _folders(stored)]


def save_folders(folders: Sequence[Path]) -> None:
    """Failing to remember the folders is no reason to stop the command that named them."""
    path, wanted = _setting_path(), [str(folder) for folder in folders]
    try:
        stored = _stored_or_set_aside(path)
        if _folders(stored) != wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            # What a later release added is kept.
            setting = {"version": VERSION, **stored, "folder": next(iter(wanted), None)}
            setting.pop("over", None)
            if wanted[1:]:
                setting["over"] = wanted[1:]
            write_atomically(path, json.dumps(setting, indent=2).encode() + b"\n")
            where = " over ".join(wanted)
            log.info(f"Remembering the game in {where}" if wanted else "The game is forgotten.")
    except (OSError, InputError) as error:
        log.warning("The game folder could not be remembered: %s", error)


def _folders(stored: dict[str, object]) -> list[str]:
    first, others = stored.get("folder"), stored.get("over")
    if not isinstance(first, str):
        return []
    return [first, *(f for f in (others if isinstance(others, list) else []) if isinstance(f, str))]


def _setting_path() -> Path:
    return settings_folder() / "game-folder.json"


def _stored() -> dict[str, object]:
    path = _setting_path()
    if not os.path.exists(path):  # noqa: PTH110 (which would raise)
        return {}
    try:
        stored = json.loads(file_content(path, MEGABYTE))
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or not isinstance(stored.get("version"), int):
        raise InputError(path, "is damaged")
    return stored


def _stored_or_set_aside(path: Path) -> dict[str, object]:
    try:
        return _stored()
    except InputError:
        kept = path.rename(path.with_suffix(f".damaged-{secrets.token_hex(3)}"))
        log.warning("%s was damaged, and is kept as %s", path, kept.name)
        return {}
