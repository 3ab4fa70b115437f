"""The user's own game: where it is, whatever its letter case, and what it holds."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path

from podrace.files import listing
from podrace.files.game_setting import saved_folders
from podrace.files.kinds import CAR_SUFFIXES, GHOST_SUFFIXES, TRACK_SUFFIXES
from podrace.files.listing import GameFile
from podrace.support.errors import InputError

# Far enough for a Wine prefix: drive_c/Program Files/UbiSoft/Pod/DATA/BINARY.
LEVELS_SEARCHED = 6
MOST_FOLDERS_SEARCHED = 5000
_LEVELS_INSIDE = 5

log = logging.getLogger(__name__)

_GHOST_LEVELS = 4


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """What a folder holds, in order of name; nothing, if it cannot be read."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: (entry.name.casefold(), entry.name))
    except (OSError, ValueError):
        return []


def matching(folder: Path, *patterns: str) -> list[Path]:
    """Like `glob`, by lower-case parts. An unpacked add-on can leave `Data` beside `DATA`."""
    paths = [folder]
    for pattern in patterns:
        inside = (entry for path in paths for entry in entries(path))
        paths = [Path(entry.path) for entry in inside if fnmatchcase(entry.name.lower(), pattern)]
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
        inside = (e.path for folder in level for e in entries(folder) if e.name[0] != ".")
        level = list(map(Path, islice(filter(os.path.isdir, inside), left)))
        left -= len(level)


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


@dataclass(frozen=True)
class Game:
    """An installed game. Each kind of content is looked for when it is first wanted.

    Its folders lie one over another, as an install does over its CD: a file in an earlier one
    hides the file of that name in a later one.
    """

    folders: tuple[Path, ...]

    @property
    def folder(self) -> Path:
        return self.folders[0]

    def files(self, folder: str, suffixes: tuple[str, ...]) -> list[Path]:
        """What a folder of DATA/BINARY holds. Give the folder and the suffixes in lower case."""
        binaries = [binary for top in self.folders for binary in binary_folders(top)]
        folders = [path for binary in binaries for path in matching(binary, folder)]
        return _unhidden(files_in(readable(folders), suffixes))

    def file(self, folder: str, name: str) -> Path | None:
        """One file in a folder of DATA/BINARY, in any letter case."""
        found = self.files(folder.lower(), (name.lower(),))
        return next((path for path in found if path.name.lower() == name.lower()), None)

    def files_beside_program(self, suffixes: tuple[str, ...]) -> list[Path]:
        return _unhidden(files_in(list(self.folders), suffixes))

    def holds(self, path: Path) -> bool:
        tops = [top for folder in self.folders for top in _as_named_and_real(folder)]
        return any(named.is_relative_to(top) for named in _as_named_and_real(path) for top in tops)

    @cached_property
    def track_files(self) -> list[Path]:
        """Every layout of every track."""
        return self.files("circuits", TRACK_SUFFIXES)

    @cached_property
    def car_files(self) -> list[Path]:
        return self.files("voitures", CAR_SUFFIXES)

    @cached_property
    def list_files(self) -> list[Path]:
        return [path for name in listing.LISTS if (path := self.file("scripts", name))]

    @cached_property
    def tracks(self) -> list[GameFile]:
        return listing.join_list(self._listed(listing.TRACK_LIST), self.track_files, TRACK_SUFFIXES)

    @cached_property
    def tracks_by_stem(self) -> dict[str, GameFile]:
        return {entry.path.stem.casefold(): entry for entry in reversed(self.tracks)}

    @cached_property
    def cars(self) -> list[GameFile]:
        racing, reserve = map(self._listed, listing.CAR_LISTS)
        entries = listing.join_list(racing + reserve, self.car_files, CAR_SUFFIXES)
        first = {entry.path: entry.position for entry in reversed(entries)}
        return [e for e in entries if e.position < len(racing) or e.position == first[e.path]]

    @cached_property
    def ghosts(self) -> list[Path]:
        found: dict[str, Path] = {}
        for top in self.folders:
            levels = folders_below(top, _GHOST_LEVELS)
            ghosts = [ghost for level in levels for ghost in files_in(level, GHOST_SUFFIXES)]
            for ghost in ghosts:
                found.setdefault(str(ghost.relative_to(top)).casefold(), ghost)
        return list(found.values())

    def _listed(self, name: str) -> list[listing.Listed]:
        if path := self.file("scripts", name):
            try:
                return listing.read_list(path)
            except InputError as error:
                log.warning("%s: %s. Going by the folder instead.", path.name, error.cause)
        return []


GameChoice = Game | str | Path | Sequence[str | Path] | None
"""A game, a folder at any level of one, or several such folders, the install before its CD.

None is PODRACE_GAME, and then the saved folders.
"""


def find_game(choice: GameChoice = None) -> Game | None:
    """The game chosen. None only where nothing was asked for and no game is known."""
    if isinstance(choice, Game):
        return choice
    if folders := _asked_for(choice):
        return require_game(folders)
    saved = saved_folders()
    present = [folder for folder in saved if os.path.isdir(folder)]  # noqa: PTH112 (would raise)
    if not any(map(_top_around, present)):
        present = []
    for folder in saved:
        if folder not in present:
            log.warning("The game is no longer in %s. Give --game DIR, or --game none.", folder)
    return _overlay(_top_around(folder) or folder for folder in present) if present else None


def chosen_folders(folders: Sequence[Path]) -> list[Path]:
    """The own folders of the game that `--game` names, or none for `none`."""
    forget = [str(folder).lower() for folder in folders] == ["none"]
    return [] if forget else list(require_game(folders).folders)


def is_named(choice: GameChoice) -> bool:
    """Whether the game comes from an argument or PODRACE_GAME, and not from the saved folders."""
    return isinstance(choice, Game) or bool(_asked_for(choice))


def require_game(folders: Sequence[Path]) -> Game:
    """Only one of the folders need hold tracks: an install may leave them all on its CD."""
    for folder in folders:
        if not os.path.exists(folder):  # noqa: PTH110 (which would raise)
            raise InputError(folder, "there is no such folder")
    tops = [_top_around(folder) or _top_below(folder) for folder in folders]
    if not any(tops):
        cause = "is not an installed POD: it has no DATA/BINARY/CIRCUITS"
        raise InputError(folders[0], f"{cause}. If that is on the CD, add --game CD")
    return _overlay(top or _bare_top(folder) for top, folder in zip(tops, folders, strict=True))


def game_at(folder: Path, choice: GameChoice = None) -> Game | None:
    """The game around this folder, or else inside it."""
    return game_around(_top_around(folder) or _top_below(folder) or folder, choice)


def game_around(path: Path, choice: GameChoice = None) -> Game | None:
    """The game whose folder this path lies in, with the other folders that it is known to have."""
    top = _top_around(path)
    known = choice.folders if isinstance(choice, Game) else _asked_for(choice) or saved_folders()
    if len(known) > 1 and (game := find_game(choice)) and game.holds(top or path):
        return game
    return Game((top,)) if top else None


def refuse_output_in_game(output: Path, game: GameChoice = None) -> None:
    """For commands that write: podrace never changes a game's folder."""
    chosen = find_game(game)
    around = filter(None, map(_top_around, _as_named_and_real(output)))
    for top in [*around, *(chosen.folders if chosen else [])]:
        if Game((top,)).holds(output):
            cause = f"is inside the game's folder ({top}), which podrace never changes"
            raise InputError(output, cause)


def _asked_for(choice: str | Path | Sequence[str | Path] | None) -> list[Path]:
    if choice:
        return [Path(choice)] if isinstance(choice, str | Path) else list(map(Path, choice))
    stated = os.environ.get("PODRACE_GAME", "")
    # A folder's own name may hold the separator, as Wine's `c:` does.
    names = [stated] if os.path.exists(stated) else stated.split(os.pathsep)  # noqa: PTH110
    return [Path(name) for name in names if name]


def _overlay(tops: Iterable[Path]) -> Game:
    return Game(tuple(dict.fromkeys(tops)))


def _unhidden(files: list[Path]) -> list[Path]:
    first = {path.name.casefold(): path for path in reversed(files)}
    return [path for _, path in sorted(first.items())]


def _top_around(named: Path) -> Path | None:
    """The own folder of the game that this path is in, or is the top of."""
    for path in _as_named_and_real(named):
        for folder in [path, *path.parents][:_LEVELS_INSIDE]:
            candidates = [folder, *matching(folder, "data", "binary")]
            if folder.name.lower() == "data":
                candidates += matching(folder, "binary")
            for top in map(top_folder, filter(_is_binary_folder, candidates)):
                if path.is_relative_to(top):
                    return top
    return None


def _top_below(folder: Path) -> Path | None:
    real = Path(os.path.realpath(folder))
    for level in folders_below(real, LEVELS_SEARCHED):
        tops = list(dict.fromkeys(top_folder(f.resolve()) for f in level if _is_binary_folder(f)))
        if len(tops) > 1:
            names = ", ".join(os.path.relpath(top, real) for top in tops)
            raise InputError(real, f"holds more than one game, so name one of them: {names}")
        if tops:
            return tops[0]
    return None


def _bare_top(folder: Path) -> Path:
    """The own folder of an install that has no tracks."""
    if not folder.is_dir():
        raise InputError(folder, "is not a folder")
    real = folder.resolve()
    binaries = [real] if real.name.lower() == "binary" else matching(real, "binary")
    return top_folder(binaries[0]) if binaries else real


def _as_named_and_real(path: Path) -> list[Path]:
    """A link may lead into a game, and a game's own folders may be links that lead out of it."""
    if "\0" in str(path):
        return []
    named, real = os.path.abspath(path), os.path.realpath(path)  # noqa: PTH100 (keeps links)
    return [Path(spelling) for spelling in dict.fromkeys([named, real])]
