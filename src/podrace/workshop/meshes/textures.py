"""Gives a mesh's triangles texture pages, colours and light, as POD's faces have them."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from podrace.files.scenery import BLACK_IS_CLEAR, NO_PAGE, TWO_SIDED, Mesh, Page
from podrace.support.errors import InputError
from podrace.support.records import Floats, Ints
from podrace.track.geometry import dots, unit
from podrace.workshop.dressing.faces import Faces, joined, quads
from podrace.workshop.meshes.mesh_file import Piece

MOST_PAGES = 160  # at 128 kB each, in a file of 32 MB
MOST_TEXELS = 1 << 29  # in all of the textures
LONGEST_SIDE = 8192
MOST_REPEATS = 32

_FORMATS = ("PNG", "JPEG", "BMP", "TGA", "WEBP", "GIF", "TIFF", "DDS")
_AS_QUAD = [0, 1, 2, 2]
_LUMA = np.array([0.299, 0.587, 0.114])
_SUN = unit(np.array([0.5, 0.3, 0.8]))
_BARE_FLOOR, _BARE_WALL = np.array([0.52, 0.5, 0.48]), np.array([0.72, 0.5, 0.36])
_SLACK = 0.004  # by which a UV may overshoot its tile


def painted(path: Path, pieces: Sequence[Piece], side: int) -> tuple[Faces, list[Page]]:
    """A face for each triangle, with the flags of its material; and pages of this side.

    A page does not repeat, so a face that spans several tiles gets a page that holds several.
    A plain face's colour is kept in its page number, until `coloured` takes it out.
    """
    images = {_key(piece): piece.finish for piece in pieces if _is_textured(piece)}
    _check_images(path, [finish.image for finish in images.values()])
    repeats = [_repeats(piece) for piece in pieces]
    needs: dict[Any, set[int]] = {key: set() for key in images}
    for piece, counts in zip(pieces, repeats, strict=True):
        needs.get(_key(piece), set()).update(np.unique(counts).tolist())
    if sum(map(len, needs.values())) > MOST_PAGES:
        needs = {key: {max(counts)} for key, counts in needs.items()}
    pages, firsts = list[Page](), {}
    for key, finish in images.items():
        firsts[key] = len(pages)
        picture = _decoded(path, finish.image, side)
        for count in sorted(needs[key]):
            pages.append(_page(picture, count, finish.colour, finish.is_cut_out))
    batches = [
        _faces(piece, counts, sorted(needs.get(_key(piece), [])), firsts.get(_key(piece), 0))
        for piece, counts in zip(pieces, repeats, strict=True)
    ]
    return joined(batches), pages


def coloured(mesh: Mesh) -> Mesh:
    mesh.colours = np.maximum(NO_PAGE - mesh.pages, 0)
    mesh.pages = np.maximum(mesh.pages, NO_PAGE)
    return mesh


def _is_textured(piece: Piece) -> bool:
    return piece.finish.image is not None and piece.uvs is not None


def _key(piece: Piece) -> tuple[Any, ...] | None:
    """Materials that share a picture share its pages. Each of an .mtl's opens its own copy."""
    _, image, colour, is_cut_out, _ = piece.finish
    if not _is_textured(piece):
        return None
    return image.info.get("file_path", id(image)), colour, is_cut_out


def _check_images(path: Path, images: list[Any]) -> None:
    if len(images) > MOST_PAGES:
        raise InputError(path, f"has {len(images):,} textures, and the limit is {MOST_PAGES}")
    if any(image.format not in _FORMATS or max(image.size) > LONGEST_SIDE for image in images):
        kinds = ", ".join(_FORMATS)
        raise InputError(path, f"has a texture over {LONGEST_SIDE:,} wide, or not one of {kinds}")
    if sum(image.width * image.height for image in images) > MOST_TEXELS:
        raise InputError(path, f"has over {MOST_TEXELS >> 20} million texels; shrink its textures")


def _decoded(path: Path, image: Any, side: int) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            picture: Image.Image = image.copy().convert("RGBA")
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(path, "has a damaged texture") from error
    return picture.resize((side, side), Image.Resampling.BILINEAR)


def _page(picture: Image.Image, count: int, tint: Sequence[float] | None, is_cut: bool) -> Page:
    texels = np.tile(np.asarray(picture.reduce(count)), (count, count, 1))
    colours = np.rint(texels[..., :3] * _srgb(np.array(tint or (1, 1, 1))))
    if is_cut:
        colours = np.maximum(colours, 1) * (texels[..., 3:] >= 128)
    return np.asarray(colours, np.uint8)


def _tiled_uvs(piece: Piece) -> Floats:
    """Each triangle's, from the corner of its first tile."""
    uvs = np.zeros((len(piece.corners), 3, 2)) if piece.uvs is None else piece.uvs
    low, high = uvs.min(axis=1, keepdims=True), uvs.max(axis=1, keepdims=True)
    return np.asarray(uvs - np.floor(np.minimum(low + _SLACK, (low + high) / 2)))


def _repeats(piece: Piece) -> Ints:
    tiles = np.clip(_tiled_uvs(piece).max(axis=(1, 2)) - _SLACK, 1, MOST_REPEATS)
    return np.asarray(2 ** np.ceil(np.log2(tiles)), np.int64)


def _faces(piece: Piece, repeats: Ints, on_pages: list[int], first_page: int) -> Faces:
    faces = quads(piece.corners[:, _AS_QUAD], NO_PAGE, properties=0)
    faces.properties |= TWO_SIDED * piece.finish.is_two_sided
    normals = faces.facing[:, 0]
    # Vertex colours are taken to hold the light. Without them, a sun shows the shapes.
    tints = np.ones(piece.corners.shape) if piece.tints is None else _srgb(piece.tints)
    if piece.tints is None:
        tints *= 0.6 + 0.4 * np.abs(dots(normals, _SUN))[:, None, None]
    light = tints @ _LUMA
    if _is_textured(piece):
        places = np.searchsorted(on_pages, repeats)
        uvs = _tiled_uvs(piece)
        uvs /= np.maximum(np.array(on_pages)[places], uvs.max(axis=(1, 2)) - _SLACK)[:, None, None]
        faces.pages, faces.uvs = first_page + places, ((256 * uvs - 0.5) / 255)[:, _AS_QUAD]
        faces.properties |= BLACK_IS_CLEAR * piece.finish.is_cut_out
    else:
        brightest = np.maximum(light.max(axis=1, keepdims=True), 1e-6)
        colours = tints[np.arange(len(light)), light.argmax(axis=1)]
        if piece.finish.colour is not None:
            colours = colours * _srgb(np.array(piece.finish.colour))
        elif piece.tints is None:
            colours = colours * np.where(np.abs(normals[:, 2:]) > 0.8, _BARE_FLOOR, _BARE_WALL)
        faces.pages = NO_PAGE - np.rint(255 * colours).astype(np.int64) @ [1 << 16, 1 << 8, 1]
        light = light / brightest
    faces.light = light[:, _AS_QUAD]
    return faces


def _srgb(linear: Floats) -> Floats:
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
