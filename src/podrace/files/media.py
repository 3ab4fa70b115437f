"""The menu pictures and the music of a game."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from podrace.files.installed import Game
from podrace.files.kinds import MEGABYTE, file_content

LARGEST_PICTURE_FILE = 8 * MEGABYTE
MOST_PICTURES = 1024
LONGEST_SIDE = 2048

_MOST_PADDING = 16
_ROUGHEST = 0.85  # how unlike a pixel may be to the one below, against one from anywhere

_MUSIC_NAMES = ("track02.wav", "track02.mp3")

Picture = NDArray[np.uint8]  # rows from the top, columns, RGB


def read_picture(path: Path) -> Picture:
    """The largest picture of an .IMG file. The others are labels and thumbnails."""
    from ubipod.images import Image, ImageFile

    from podrace.files.bounded import BoundedReader, DamageError, refusing_damage, within_limit

    content = file_content(path, LARGEST_PICTURE_FILE)
    with refusing_damage(path, "picture file"):
        within_limit(int.from_bytes(content[:4], "little"), MOST_PICTURES, "pictures")
        stored: ImageFile = BoundedReader(content).any(ImageFile)
        image = max(stored.images, key=lambda each: each.width * each.height, default=Image())
        if not all(2 <= side <= LONGEST_SIDE for side in (image.width, image.height)):
            raise DamageError(f"it has no picture of 2 to {LONGEST_SIDE:,} pixels a side")
        # The pixels must fill the room up to the next picture, or we have their depth wrong.
        count, depth = image.width * image.height, 1 if image.palette >= 0 else 2
        later = [other.ptr for other in stored.images if other.ptr > image.ptr]
        if not 0 <= min([*later, len(stored.data)]) - image.ptr - count * depth < _MOST_PADDING:
            raise DamageError("its pixels do not fit the size that it gives")
        words = np.frombuffer(stored.data, f"<u{depth}", count, image.ptr)
        if image.palette >= len(stored.palettes):
            raise DamageError("it names a palette that is not there")
        if image.palette >= 0:
            words = np.frombuffer(stored.palettes[image.palette], "<u2")[words]
        levels = words.reshape(image.height, image.width, 1) >> np.array([10, 5, 0], "u2") & 31
        picture = np.asarray(levels << 3 | levels >> 2, np.uint8)
        if _is_noise(picture):
            raise DamageError("its pixels decode as noise")
    return picture


def _is_noise(picture: Picture) -> bool:
    grey = picture.sum(axis=2, dtype=np.int16)
    shuffled = np.random.default_rng(0).permutation(grey.ravel())
    return bool(np.abs(np.diff(grey, axis=0)).mean() > _ROUGHEST * np.abs(np.diff(shuffled)).mean())


def music_files(game: Game | None) -> list[Path]:
    found = game.files_beside_program(_MUSIC_NAMES) if game else []
    return [path for name in _MUSIC_NAMES for path in found if path.name.lower() == name]


def menu_picture(game: Game | None, stem: str) -> Picture | None:
    """The map of the track, or the portrait of the car, whose file has this name."""
    path = game.file("mimg", f"{stem}.img") if game and stem else None
    return read_picture(path) if path else None
