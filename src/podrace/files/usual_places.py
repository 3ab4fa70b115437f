"""Looks for POD where installers put games. The places are guesses from their usual defaults."""

import os
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from podrace.files.installed import Game, matching, require_game
from podrace.support.errors import InputError

# Patterns, in lower case. These hold games, on a drive or in its Program Files.
_SHELVES = ("", "gog*", "gog*/games", "games", "ubi*soft*")
_WINE_PREFIXES = (
    ".wine*",
    "games/*",
    "games/gog/*",
    "games/heroic/prefixes/*/*",
    ".local/share/wineprefixes/*",
    ".local/share/bottles/bottles/*",
    ".var/app/com.usebottles.bottles/data/bottles/bottles/*",
    ".playonlinux/wineprefix/*",
    ".steam/steam/steamapps/compatdata/*/pfx",
)
_AT_HOME = ("games/pod*", "games/heroic/pod*", "gog games/pod*")
_GOG_GAMES = r"SOFTWARE\WOW6432Node\GOG.com\Games"


def games_in_usual_places() -> list[Game]:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (which would raise)
    on_a_drive = [f"{top}/{shelf}/pod*" for top in ("", "program*") for shelf in _SHELVES]
    folders = [*_known_to_gog(), *_expand(home, *_AT_HOME)]
    for drive in _drives_and_prefixes(home):
        folders += _expand(drive, *on_a_drive)
    games = []
    for folder in folders:
        with suppress(InputError):
            games.append(require_game([folder.resolve()]))
    return list(dict.fromkeys(games))


def drives() -> list[Path]:
    """Windows has no folder that holds them all."""
    mounted = psutil.disk_partitions() if sys.platform == "win32" else []
    return [Path(drive.mountpoint) for drive in mounted]


def _drives_and_prefixes(home: Path) -> list[Path]:
    prefixes = _expand(home, *_WINE_PREFIXES)
    if chosen := os.environ.get("WINEPREFIX"):
        prefixes.insert(0, Path(chosen))
    return drives() + [prefix / "drive_c" for prefix in prefixes]


def _expand(top: Path, *patterns: str) -> list[Path]:
    return [path for each in patterns for path in matching(top, *filter(None, each.split("/")))]


def _known_to_gog() -> list[Path]:
    """Its installers record each game's folder, wherever the owner put it."""
    folders: list[Path] = []
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _GOG_GAMES) as games:
            for name in (winreg.EnumKey(games, number) for number in count()):  # until OSError
                with suppress(OSError), winreg.OpenKey(games, name) as game:
                    if str(winreg.QueryValueEx(game, "gameName")[0]).lower().startswith("pod"):
                        folders.append(Path(str(winreg.QueryValueEx(game, "path")[0])))
    return folders
