"""Turns meshes and their pages into the triangles and textures that OpenGL draws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from podrace.files.scenery import BLACK_IS_CLEAR, NO_CORNER, TWO_SIDED, VISIBLE, Mesh, Page, Scenery
from podrace.game.scene.gpu import Gpu
from podrace.support.records import Floats, Ints
from podrace.track.geometry import unit
from podrace.workshop.paint.brushes import rgb

PLAIN_LAYER = 0  # white, for faces of one colour
_LARGEST_SIDE = 512
_MOST_TEXELS = 1 << 25

VERTEX = np.dtype(
    [
        ("position", "f4", 3),
        ("normal", "f4", 3),
        ("uv", "f4", 2),
        ("layer", "f4"),
        ("area", "u1", 4),  # the corners of the face's part of its page
        ("tint", "u1", 4),  # the last is 255 where black is clear
    ]
)
TINTED = np.dtype([("position", "f4", 3), ("tint", "u1", 4)])


class PageArray:
    """Gathers lists of pages. A page that comes again shares its layer."""

    def __init__(self) -> None:
        self._pages: list[Page] = [np.full((1, 1, 3), 255, np.uint8)]
        self._layer_of: dict[bytes, int] = {}

    def add(self, pages: Sequence[Page]) -> Ints:
        """The layer of each page. One more entry follows, so that NO_PAGE (-1) finds white."""
        layers = []
        for page in pages:
            layers.append(self._layer_of.setdefault(page.tobytes(), len(self._pages)))
            if layers[-1] == len(self._pages):
                self._pages.append(page)
        return np.array([*layers, PLAIN_LAYER])

    def upload(self, gpu: Gpu) -> moderngl.TextureArray:
        # OpenGL gives a layer past the last the last one's texels.
        pages = self._pages[: gpu.context.info["GL_MAX_ARRAY_TEXTURE_LAYERS"]]
        side = min(max(len(page) for page in pages), _LARGEST_SIDE)
        while side * side * len(pages) > _MOST_TEXELS:
            side //= 2
        texels = np.stack([_resized(with_black_clear(page), side) for page in pages])
        array = gpu.context.texture_array((side, side, len(pages)), 4, texels)
        array.repeat_x = array.repeat_y = False
        array.build_mipmaps()
        return gpu.keep(array)


def with_black_clear(page: Page) -> NDArray[np.uint8]:
    """RGBA. Clear texels are black, so filtering gives colours multiplied by their opacity."""
    lit = (page[..., 0] | page[..., 1] | page[..., 2]) > 0
    return np.dstack([page, lit * np.uint8(255)])


def _resized(texels: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    if len(texels) == side:
        return texels
    # As CMYK, the four channels are filtered alike; as RGBA they would be multiplied again.
    picture = Image.frombytes("CMYK", (texels.shape[1], len(texels)), texels.tobytes())
    return np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR))


class Sides(NamedTuple):
    """Triangles that each show one side, wound anticlockwise from it."""

    vertices: NDArray[Any]  # (triangles, 3) of VERTEX
    faces: Ints  # where each came from
    slots: Ints  # (triangles, 3): which corners of that face


def on_layers(mesh: Mesh, layers: Ints) -> Mesh:
    """The mesh with layers, from `Layers.add`, in place of its pages."""
    return replace(mesh, pages=layer_numbers(mesh.pages, layers))


def layer_numbers(pages: Ints, layers: Ints) -> Ints:
    return layers[np.where((pages >= 0) & (pages < len(layers)), pages, -1)]


def joined(meshes: Sequence[Mesh]) -> Mesh:
    meshes = [*meshes, _NOTHING]
    firsts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    offsets = np.repeat(firsts, [len(mesh.corners) for mesh in meshes])[:, None]
    whole = Mesh(
        *(np.concatenate([vars(mesh)[name] for mesh in meshes]) for name in vars(_NOTHING))
    )
    whole.corners = np.where(whole.corners == NO_CORNER, NO_CORNER, whole.corners + offsets)
    return whole


def visible_sides(mesh: Mesh) -> Sides:
    """A face shows the side that its stored normal points to, however its corners are wound."""
    faces, slots = mesh.triangles()
    points = mesh.vertices[mesh.corners[faces[:, None], slots]]
    wound = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    shown = (mesh.properties[faces] & VISIBLE != 0) & wound.any(axis=1)
    wound = unit(wound)
    agreement = (wound * unit(mesh.normals)[faces]).sum(axis=1)
    # A normal that is missing, or lies in the face, names no side.
    both = (mesh.properties[faces] & TWO_SIDED != 0) | (np.abs(agreement) < 0.2)
    front, back = shown & (both | (agreement > 0)), shown & (both | (agreement < 0))
    stored = np.where((np.abs(agreement) > 0.9)[:, None], mesh.normals[faces], 0)
    normals = unit(stored * np.sign(agreement)[:, None] + wound * 1e-3)
    faces = np.concatenate([faces[front], faces[back]])
    slots = np.concatenate([slots[front], slots[back, ::-1]])
    normals = np.concatenate([normals[front], -normals[back]])
    return Sides(_vertices(mesh, faces, slots, normals), faces, slots)


def with_fields(vertices: NDArray[Any], *fields: tuple[Any, ...]) -> NDArray[Any]:
    wider = np.zeros(vertices.shape, [*VERTEX.descr, *fields])
    wider[list(VERTEX.names or ())] = vertices
    return wider


def first_faces(scenery: Scenery) -> Ints:
    """Where each sector starts in the whole track's mesh, which has their faces first."""
    return np.cumsum([0] + [len(sector.mesh.corners) for sector in scenery.sectors])


def paint(vertices: NDArray[Any], layers: Ints, uvs: Ints) -> None:
    """Gives triangles their layers, and (triangles, 3, 2) UVs."""
    vertices["layer"] = layers[:, None]
    vertices["uv"] = (uvs + 0.5) / 256
    vertices["area"] = np.concatenate([uvs.min(axis=1), uvs.max(axis=1)], axis=1)[:, None]


def _vertices(mesh: Mesh, faces: Ints, slots: Ints, normals: Floats) -> NDArray[Any]:
    corners = mesh.corners[faces[:, None], slots]
    layers = mesh.pages[faces]
    plain = layers == PLAIN_LAYER
    colours = np.where(plain[:, None], rgb(mesh.colours[faces]), 1.0)
    vertices = np.zeros((len(faces), 3), VERTEX)
    vertices["position"] = mesh.vertices[corners]
    vertices["normal"] = normals[:, None]
    vertices["tint"][..., :3] = colours[:, None] * mesh.brightness[corners][..., None]
    vertices["tint"][..., 3] = (mesh.properties[faces] & BLACK_IS_CLEAR != 0)[:, None] * 255
    paint(vertices, layers, mesh.uvs[faces[:, None], slots])
    return vertices


_NONE = np.zeros(0, np.int64)
_NOTHING = Mesh(
    vertices=np.zeros((0, 3)),
    brightness=np.zeros(0, np.uint8),
    corners=_NONE.reshape(0, 4),
    normals=np.zeros((0, 3)),
    pages=_NONE,
    colours=_NONE,
    uvs=_NONE.reshape(0, 4, 2),
    properties=_NONE,
)
