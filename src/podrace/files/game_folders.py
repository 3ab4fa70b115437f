"""Finds the folders of an installed game, whatever their letter case."""

import logging
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from podrace.support.errors import InputError

# Far enough for a Wine prefix: drive_c/Program Files/UbiSoft/Pod/DATA/BINARY.
LEVELS_SEARCHED = 6
MOST_FOLDERS_SEARCHED = 5000
_LEVELS_INSIDE = 5

log = logging.getLogger(__name__)


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """What a folder holds, in order of name; nothing, if it cannot be read."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: (entry.name.casefold(), entry.name))
    except (OSError, ValueError):
        return []


def matching(folder: Path, *names: str) -> list[Path]:
    """The paths with these lower-case parts. An unpacked add-on can leave `Data` beside `DATA`."""
    paths = [folder]
    for name in names:
        paths = [Path(e.path) for path in paths for e in entries(path) if e.name.lower() == name]
    return paths


def files_in(folders: list[Path], suffixes: tuple[str, ...]) -> list[Path]:
    names = [(folder, entry.name) for folder in folders for entry in entries(folder)]
    # macOS leaves a hidden `._NAME` beside each file that it copies.
    return [f / name for f, name in names if name.lower().endswith(suffixes) and name[0] != "."]


def readable(folders: list[Path]) -> list[Path]:
    """Those that can be listed. The others get a notice, or they would seem to be empty."""
    closed = [folder for folder in folders if not os.access(folder, os.R_OK)]
    for folder in closed:
        log.warning("The folder %s cannot be read, and is left out.", folder.name)
    return [folder for folder in folders if folder not in closed]


def folders_below(top: Path, levels: int) -> Iterator[list[Path]]:
    """The folder itself, then each level of those inside it, up to a limit."""
    level, left = [top], MOST_FOLDERS_SEARCHED
    for _ in range(levels + 1):
        yield level
        inside = (Path(e.path) for folder in level for e in entries(folder) if _is_folder(e))
        level = list(islice(inside, left))
        left -= len(level)


def binary_folder_around(path: Path) -> Path | None:
    """The BINARY folder of the game that this path is in, or is the top of."""
    for folder in [path, *path.parents][:_LEVELS_INSIDE]:
        candidates = [folder, *matching(folder, "data", "binary")]
        if folder.name.lower() == "data":
            candidates += matching(folder, "binary")
        for candidate in candidates:
            if _is_binary_folder(candidate) and path.is_relative_to(top_folder(candidate)):
                return candidate
    return None


def binary_folder_below(top: Path) -> Path | None:
    for level in folders_below(top, LEVELS_SEARCHED):
        games = {top_folder(f.resolve()): f.resolve() for f in level if _is_binary_folder(f)}
        if len(games) > 1:
            names = ", ".join(os.path.relpath(game, top) for game in games)
            raise InputError(top, f"holds more than one game, so name one of them: {names}")
        if games:
            return next(iter(games.values()))
    return None


def top_folder(binary: Path) -> Path:
    """The game's own folder. DATA copied loose into a home folder does not make that the game's."""
    if binary.parent.name.lower() != "data":
        return binary
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (which would raise)
    return binary.parent if home.is_relative_to(binary.parent.parent) else binary.parent.parent


def binary_folders(top: Path) -> list[Path]:
    """The BINARY folders of a game's own folder, in every letter case."""
    if found := matching(top, "data", "binary"):
        return found
    return [top] if top.name.lower() == "binary" else matching(top, "binary")


def _is_binary_folder(folder: Path) -> bool:
    return folder.name.lower() == "binary" and bool(matching(folder, "circuits"))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry.path) and not entry.name.startswith(".")  # noqa: PTH112
