"""Reads the pictures that the game's menus show."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from ubipod.images import Image, ImageFile

from podrace.files.bounded import BoundedReader, DamageError, refusing_damage, within_limit
from podrace.files.kinds import MEGABYTE, file_content
from podrace.files.media import Picture

LARGEST_PICTURE_FILE = 8 * MEGABYTE
MOST_PICTURES = 1024
LONGEST_SIDE = 2048

_MOST_PADDING = 16
_ROUGHEST = 0.85  # how unlike a pixel may be to the one below, against one from anywhere


def read_picture(path: Path) -> Picture:
    """The largest picture of an .IMG file. The others are labels and thumbnails."""
    content = file_content(path, LARGEST_PICTURE_FILE)
    with refusing_damage(path, "picture file"):
        within_limit(int.from_bytes(content[:4], "little"), MOST_PICTURES, "pictures")
        stored: ImageFile = BoundedReader(content).any(ImageFile)
        image = max(stored.images, key=lambda each: each.width * each.height, default=Image())
        if (
            not 2
            <= min(image.width, image.height)
            <= max(image.width, image.height)
            <= LONGEST_SIDE
        ):
            raise DamageError(f"it has no picture of 2 to {LONGEST_SIDE:,} pixels a side")
        picture = _from_rgb555(_colours(stored, image).reshape(image.height, image.width))
        if _is_noise(picture):
            raise DamageError("its pixels decode as noise")
    return picture


def _colours(stored: ImageFile, image: Image) -> NDArray[np.uint16]:
    """The pixels must fill the room up to the next picture, or we have their depth wrong."""
    count, has_palette = image.width * image.height, image.palette >= 0
    later = [other.ptr for other in stored.images if other.ptr > image.ptr]
    room = min([*later, len(stored.data)]) - image.ptr
    if not 0 <= room - count * (1 if has_palette else 2) < _MOST_PADDING:
        raise DamageError("its pixels do not fit the size that it gives")
    if not has_palette:
        return np.frombuffer(stored.data, "<u2", count, image.ptr)
    if image.palette >= len(stored.palettes):
        raise DamageError("it names a palette that is not there")
    palette: NDArray[np.uint16] = np.frombuffer(stored.palettes[image.palette], "<u2")
    return palette[np.frombuffer(stored.data, np.uint8, count, image.ptr)]


def _from_rgb555(words: NDArray[np.uint16]) -> Picture:
    levels = words[..., None] >> np.array([10, 5, 0], np.uint16) & 31
    return np.asarray(levels << 3 | levels >> 2, np.uint8)


def _is_noise(picture: Picture) -> bool:
    grey = picture.sum(axis=2, dtype=np.int16)
    shuffled = np.random.default_rng(0).permutation(grey.ravel())
    return bool(np.abs(np.diff(grey, axis=0)).mean() > _ROUGHEST * np.abs(np.diff(shuffled)).mean())
