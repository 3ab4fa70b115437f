"""Meshes and texture pages, which tracks and cars store alike."""

from math import isqrt

import numpy as np
from numpy.typing import ArrayLike
from ubipod.object import Object
from ubipod.texture import TextureChapter

from podrace.files.bounded import DamageError
from podrace.files.scenery import NO_CORNER, NO_PAGE, Mesh, Page
from podrace.support.records import Floats, Ints

COLOUR_MASK = 0xFFFFFF
_COLOUR_OF_A_MISSING_PAGE = 0x808080


def vectors(values: ArrayLike) -> Floats:
    return np.array(values, np.float64).reshape(-1, 3)


def texture_uvs(values: ArrayLike) -> Ints:
    return np.array(values, np.int64).reshape(-1, 4, 2).clip(0, 255)


def read_pages(chapter: TextureChapter) -> list[Page]:
    if chapter.palette:
        palette = np.frombuffer(chapter.palette, np.uint8).reshape(-1, 3)
        pixels = [palette[np.frombuffer(page, np.uint8)] for page in chapter.pages]
    else:
        pixels = [_from_rgb565(np.frombuffer(page, "<u2")) for page in chapter.pages]
    return [page.reshape(isqrt(len(page)), -1, 3) for page in pixels]


def read_mesh(stored: Object, page_count: int, name: str, flaws: list[str]) -> Mesh:
    """A fully lit mesh. A face whose page is missing turns grey, and is noted in `flaws`."""
    faces = stored.faces
    plain = np.array([face.effect.is_color() for face in faces], bool)
    pages = np.array([face.effect_data.texture_index for face in faces], np.int64)
    colours = np.array([face.effect_data.color for face in faces], np.int64) & COLOUR_MASK
    missing = ~plain & ((pages < 0) | (pages >= page_count))
    if missing.any():
        flaws.append(f"{name} names a texture page that is not there")
    return Mesh(
        vertices=vectors(stored.positions),
        brightness=np.full(len(stored.positions), 255, np.uint8),
        corners=_corners(stored, name),
        normals=vectors([face.normal for face in faces]),
        pages=np.where(plain | missing, NO_PAGE, pages),
        colours=np.where(missing, _COLOUR_OF_A_MISSING_PAGE, colours),
        uvs=texture_uvs([face.effect_data.texture_uvs for face in faces]),
        properties=np.array([face.property for face in faces], np.int64) & 0xFFFFFFFF,
    )


def _corners(stored: Object, name: str) -> Ints:
    counts = np.array([face.index_count for face in stored.faces], np.int64)
    corners = np.array([face.indices for face in stored.faces], np.int64).reshape(-1, 4)
    if ((counts < 3) | (counts > 4)).any():
        raise DamageError(f"{name} has a face that is neither a triangle nor a quad")
    used = np.arange(4) < counts[:, None]
    if (used & ((corners < 0) | (corners >= len(stored.positions)))).any():
        raise DamageError(f"{name} has a face on a vertex that is not there")
    return np.where(used, corners, NO_CORNER)


def _from_rgb565(words: np.ndarray[tuple[int], np.dtype[np.uint16]]) -> Page:
    red, green, blue = words >> 11, words >> 5 & 63, words & 31
    channels = [red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2]
    return np.stack(channels, axis=1).astype(np.uint8)
