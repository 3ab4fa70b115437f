"""Meshes and texture pages as ubipod's records."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from ubipod.object import Effect, EffectData, Face, Object
from ubipod.pbdf import PbdfFormat
from ubipod.texture import TextureChapter, TextureDescriptor, TextureRegion

from podrace.files.scenery import NO_CORNER, NO_PAGE, Mesh, Page
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats

_PALETTE_LEVELS = np.array([6, 7, 6])
_LONGEST_NAME = 255


def exact(values: ArrayLike) -> Any:
    """Numbers or nested lists at the nearest 16.16 values, since ubipod's writer truncates."""
    return (to_fixed(values) / ONE).tolist()


def storable_name(name: str) -> str:
    return name.encode("cp1252", "replace")[:_LONGEST_NAME].decode("cp1252")


def mesh_record(mesh: Mesh) -> Object:
    columns = zip(
        np.where(mesh.corners[:, 3] == NO_CORNER, 3, 4).tolist(),
        np.maximum(mesh.corners, 0).tolist(),
        exact(mesh.normals),
        mesh.pages.tolist(),
        mesh.colours.tolist(),
        mesh.uvs.tolist(),
        mesh.properties.astype(np.int32).tolist(),
        strict=True,
    )
    faces = [
        Face(
            index_count=count,
            indices=corners,
            normal=normal,
            effect=Effect.GOURAUD if page == NO_PAGE else Effect.TEXGOU,
            effect_data=EffectData(colour, page, uvs),
            property=properties,
        )
        for count, corners, normal, page, colour, uvs, properties in columns
    ]
    extent = np.ptp(mesh.vertices, axis=0) if len(mesh.vertices) else np.zeros(3)
    radius = exact(np.linalg.norm(extent / 2))
    return Object(exact(mesh.vertices), faces, exact(_vertex_normals(mesh)), radius)


def chapter_record(pages: list[Page], size: int, layout: PbdfFormat) -> TextureChapter:
    """The pages at the size and depth that this layout stores."""
    regions = [TextureRegion(f"PAGE{n}.TGA", 0, 0, size - 1, size - 1) for n in range(len(pages))]
    encode = _to_palette if layout.tex_palette else _to_rgb565
    return TextureChapter(
        descriptors=[TextureDescriptor([region]) for region in regions],
        palette=_palette() if layout.tex_palette else b"",
        pages=[encode(_resized(page, size)) for page in pages],
    )


def _vertex_normals(mesh: Mesh) -> Floats:
    sums = np.zeros((len(mesh.vertices), 3))
    faces, slots = np.nonzero(mesh.corners != NO_CORNER)
    np.add.at(sums, mesh.corners[faces, slots], mesh.normals[faces])
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    return np.where(lengths > 1e-6, sums / np.maximum(lengths, 1e-6), [0.0, 0.0, 1.0])


def _resized(page: Page, size: int) -> Page:
    rows, columns = (np.arange(size) * side // size for side in page.shape[:2])
    return np.asarray(page[rows][:, columns])


def _to_rgb565(page: Page) -> bytes:
    red, green, blue = np.moveaxis((page.astype(np.uint16) * [31, 63, 31] + 127) // 255, 2, 0)
    words = red << 11 | green << 5 | blue
    # Black can mean clear, so a dark colour must not round to it.
    return bytes(np.where(page.any(axis=2), np.maximum(words, 1), 0).astype("<u2").tobytes())


def _to_palette(page: Page) -> bytes:
    levels = (page * (_PALETTE_LEVELS - 1) + 127) // 255
    entries = np.ravel_multi_index(tuple(np.moveaxis(levels, 2, 0)), tuple(_PALETTE_LEVELS))
    return bytes(np.where(page.any(axis=2), np.maximum(entries, 1), 0).astype(np.uint8).tobytes())


def _palette() -> bytes:
    levels = np.indices(tuple(_PALETTE_LEVELS)).reshape(3, -1).T
    colours = levels * 255 // (_PALETTE_LEVELS - 1)
    return bytes(colours.astype(np.uint8).tobytes().ljust(256 * 3, b"\0"))
