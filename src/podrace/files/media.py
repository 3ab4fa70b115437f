"""Finds a game's menu pictures and its music."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from podrace.files.installed import Game

_MUSIC_NAMES = ("track02.wav", "track02.mp3")

Picture = NDArray[np.uint8]
"""Rows from the top, columns, RGB."""


def music_files(game: Game | None) -> list[Path]:
    found = game.files_beside_program(_MUSIC_NAMES) if game else []
    return [path for name in _MUSIC_NAMES for path in found if path.name.lower() == name]


def menu_picture(game: Game | None, stem: str) -> Picture | None:
    """The map of the track, or the portrait of the car, whose file has this name."""
    path = game.file("mimg", f"{stem}.img") if game and stem else None
    if path is None:
        return None
    from podrace.files.read_picture import read_picture

    return read_picture(path)
