"""Meshes and texture pages, which tracks and cars store alike."""

from math import isqrt

import numpy as np
from numpy.typing import ArrayLike
from ubipod.object import Face, Object
from ubipod.texture import TextureChapter

from podrace.files.scenery import NO_CORNER, NO_PAGE, VISIBLE, Mesh, Page
from podrace.support.records import Bools, Floats, Ints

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
    """A fully lit mesh. What is amiss costs only its face, and is noted in `flaws`."""
    faces = stored.faces if stored.positions else []
    corners, is_sound = _corners(faces, len(stored.positions))
    if np.count_nonzero(is_sound) < len(stored.faces):
        flaws.append(f"{name} has a face without three or four corners, which is left out")
    normals = vectors([face.normal for face in faces])
    # A face with no normal is invalid, and its property word is unused.
    is_valid = is_sound & normals.any(axis=1)
    plain = np.array([face.effect.is_color() for face in faces], bool)
    pages = np.array([face.effect_data.texture_index for face in faces], np.int64)
    colours = np.array([face.effect_data.color for face in faces], np.int64) & COLOUR_MASK
    missing = ~plain & ((pages < 0) | (pages >= page_count))
    if missing.any():
        flaws.append(f"{name} names a texture page that is not there")
    return Mesh(
        vertices=vectors(stored.positions),
        brightness=np.full(len(stored.positions), 255, np.uint8),
        corners=corners,
        normals=normals,
        pages=np.where(plain | missing, NO_PAGE, pages),
        colours=np.where(missing, _COLOUR_OF_A_MISSING_PAGE, colours),
        uvs=texture_uvs([face.effect_data.texture_uvs for face in faces]),
        properties=np.array([face.property for face in faces], np.int64) * is_valid & 0xFFFFFFFF,
    )


def reveal(meshes: list[Mesh]) -> bool:
    """Shows every face if none is flagged as visible, since the bit is then not in use."""
    is_unused = not any((mesh.properties & VISIBLE).any() for mesh in meshes)
    for mesh in meshes if is_unused else ():
        mesh.properties |= VISIBLE
    return is_unused


def _corners(faces: list[Face], vertex_count: int) -> tuple[Ints, Bools]:
    """A face that is not sound shrinks to a point, so that the others keep their numbers."""
    counts = np.array([face.index_count for face in faces], np.int64)
    corners = np.array([face.indices for face in faces], np.int64).reshape(-1, 4)
    used = np.arange(4) < np.maximum(counts, 3)[:, None]
    is_missing = used & ((corners < 0) | (corners >= vertex_count))
    is_sound = np.isin(counts, (3, 4)) & ~is_missing.any(axis=1)
    return np.where(used, corners * is_sound[:, None], NO_CORNER), is_sound


def _from_rgb565(words: np.ndarray[tuple[int], np.dtype[np.uint16]]) -> Page:
    red, green, blue = words >> 11, words >> 5 & 63, words & 31
    channels = [red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2]
    return np.stack(channels, axis=1).astype(np.uint8)
