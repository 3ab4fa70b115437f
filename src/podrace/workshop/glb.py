"""Assembles a binary glTF 2.0 file from our meshes and texture pages."""

import io
import json
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from podrace.files.scenery import (
    BLACK_IS_CLEAR,
    NO_PAGE,
    ROAD,
    TERRAIN_SHIFT,
    TWO_SIDED,
    VISIBLE,
    WALL,
    Mesh,
    Page,
)
from podrace.support.records import Bools, Floats, Ints
from podrace.track.geometry import dots

Json = dict[str, Any]

LINE_STRIP = 3
TRIANGLES = 4

# Rows are where our axes go: glTF has +Y up.
Y_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_LINEAR, _LINEAR_MIPMAPS, _CLAMP = 9729, 9987, 33071
_SAMPLER = {"magFilter": _LINEAR, "minFilter": _LINEAR_MIPMAPS, "wrapS": _CLAMP, "wrapT": _CLAMP}

_MARKER_COLOURS = {
    "racing": (1.0, 0.8, 0.1, 1.0),
    "disabled": (0.8, 0.1, 0.1, 1.0),
    "recovery": (0.6, 0.3, 0.9, 1.0),
    "pit": (0.1, 0.8, 0.3, 1.0),
    "start": (1.0, 1.0, 1.0, 1.0),
    "lap line": (1.0, 1.0, 1.0, 0.4),
    "checkpoint": (1.0, 0.6, 0.1, 0.4),
    "section": (0.1, 0.5, 1.0, 0.25),
    "other": (0.5, 0.5, 0.5, 0.25),
    "repair zone": (0.1, 0.8, 0.3, 0.4),
    "invisible": (0.9, 0.2, 0.9, 0.1),
}
_MATT = {"metallicFactor": 0.0, "roughnessFactor": 1.0}


class Glb:
    """Each method adds something and returns its index. Positions are given with +Z up."""

    def __init__(self) -> None:
        self._lists: dict[str, list[Json]] = {}
        self._binary = bytearray()
        self._markers: dict[str, int] = {}

    def add(self, kind: str, entry: Json) -> int:
        entries = self._lists.setdefault(kind, [])
        entries.append(entry)
        return len(entries) - 1

    def texture(self, name: str, pixels: NDArray[np.uint8]) -> int:
        png = io.BytesIO()
        Image.fromarray(pixels).save(png, "PNG", compress_level=3)
        image = {"name": name, "mimeType": "image/png", "bufferView": self._view(png.getvalue())}
        self._lists["samplers"] = [_SAMPLER]
        return self.add("textures", {"source": self.add("images", image), "sampler": 0})

    def primitive(
        self,
        positions: Floats,
        material: int,
        mode: int = TRIANGLES,
        indices: NDArray[np.integer[Any]] | None = None,
        **attributes: Floats,
    ) -> Json:
        columns = {"POSITION": positions @ Y_UP, **attributes}
        accessors = {name: self._vectors(column) for name, column in columns.items()}
        primitive = {"attributes": accessors, "material": material, "mode": mode}
        if indices is not None:
            view = self._view(indices.astype("<u4").tobytes(), target=_INDEX_BUFFER)
            accessor = {"componentType": _UNSIGNED_INT, "type": "SCALAR", "count": indices.size}
            primitive["indices"] = self.add("accessors", {"bufferView": view, **accessor})
        return primitive

    def mesh(self, name: str, primitives: list[Json]) -> int | None:
        return self.add("meshes", {"name": name, "primitives": primitives}) if primitives else None

    def node(
        self,
        name: str,
        mesh: int | None = None,
        position: Floats | None = None,
        axes: Floats | None = None,
    ) -> int:
        node: Json = {"name": name} if mesh is None else {"name": name, "mesh": mesh}
        if position is not None:
            matrix = np.eye(4)
            matrix[3, :3] = position @ Y_UP
            if axes is not None:
                matrix[:3, :3] = Y_UP.T @ _without_shear(axes) @ Y_UP
            node["matrix"] = matrix.ravel().tolist()
        return self.add("nodes", node)

    def marker(self, name: str, kind: str, points: Floats, mode: int = TRIANGLES) -> int:
        """An object of one flat colour, for something that the game does not draw."""
        if kind not in self._markers:
            colour = _MARKER_COLOURS[kind]
            material = {
                "name": kind,
                "pbrMetallicRoughness": {"baseColorFactor": colour, **_MATT},
                "emissiveFactor": [channel / 2 for channel in colour[:3]],
                "alphaMode": "BLEND" if colour[3] < 1 else "OPAQUE",
                "doubleSided": True,
            }
            self._markers[kind] = self.add("materials", material)
        return self.node(name, self.mesh(name, [self.primitive(points, self._markers[kind], mode)]))

    def group(self, name: str, children: Sequence[int]) -> list[int]:
        """A list of the one node that holds these, or an empty list if there are none."""
        return [self.add("nodes", {"name": name, "children": children})] if children else []

    def to_bytes(self, name: str, nodes: list[int]) -> bytes:
        scene: Json = {"name": name, "nodes": nodes} if nodes else {"name": name}
        document: Json = {"asset": {"version": "2.0", "generator": "podrace"}, **self._lists}
        document |= {"scene": 0, "scenes": [scene]}
        if self._binary:
            document["buffers"] = [{"byteLength": len(self._binary)}]
        return glb_bytes(document, bytes(self._binary))

    def _vectors(self, vectors: Floats) -> int:
        stored = vectors.astype("<f4")
        accessor = {
            "bufferView": self._view(stored.tobytes(), target=_VERTEX_BUFFER),
            "componentType": _FLOAT,
            "type": f"VEC{stored.shape[1]}",
            "count": len(stored),
            "min": stored.min(axis=0).tolist(),
            "max": stored.max(axis=0).tolist(),
        }
        return self.add("accessors", accessor)

    def _view(self, content: bytes, **more: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(content), **more}
        self._binary += content + bytes(-len(content) % 4)
        return self.add("bufferViews", view)


def glb_bytes(document: Json, binary: bytes) -> bytes:
    text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", binary)]
    body = b"".join(struct.pack("<I", len(part)) + tag + part for tag, part in chunks if part)
    return b"glTF" + struct.pack("<2I", 2, 12 + len(body)) + body


def _without_shear(axes: Floats) -> Floats:
    """glTF allows a node only rotation and scale, and 16.16 axes are never quite square."""
    left, _, right = np.linalg.svd(axes)
    scales = np.linalg.norm(axes, axis=1, keepdims=True)
    return np.asarray(left @ right * np.maximum(scales, 1e-3))


class Painter:
    """Makes meshes from one set of pages, adding each material and texture once."""

    def __init__(self, glb: Glb, name: str, pages: list[Page], names_kinds: bool = False) -> None:
        """With `names_kinds`, a material's name says what a car meets in its faces."""
        self._glb, self._name, self._pages, self._names_kinds = glb, name, pages, names_kinds
        self._materials: dict[tuple[int, int], int] = {}
        self._textures: dict[tuple[int, bool], int] = {}

    def mesh(self, name: str, mesh: Mesh, is_solid: bool = False) -> int | None:
        """The visible faces, if there are any."""
        faces, slots = _triangles(mesh, mesh.properties & VISIBLE != 0)
        shown = BLACK_IS_CLEAR | TWO_SIDED | (ROAD | WALL | 0xFF << TERRAIN_SHIFT) * is_solid
        pages, flags = mesh.pages[faces], mesh.properties[faces] & shown
        primitives = []
        for page, flag in sorted(set(zip(pages.tolist(), flags.tolist(), strict=True))):
            alike = (pages == page) & (flags == flag)
            primitives.append(self._primitive(mesh, faces[alike, None], slots[alike], page, flag))
        return self._glb.mesh(name, primitives)

    def _primitive(self, mesh: Mesh, faces: Ints, slots: Ints, page: int, flags: int) -> Json:
        vertices = mesh.corners[faces, slots]
        # Corners are shared where they look alike, so that the mesh can be edited as a surface.
        u, v = np.moveaxis(mesh.uvs[faces, slots], 2, 0)
        paint = mesh.colours[faces] if page == NO_PAGE else u << 8 | v
        corners, indices = np.unique((vertices << 24 | paint).ravel(), return_inverse=True)
        vertices, paint = corners >> 24, corners[:, None]
        light = np.repeat(mesh.brightness[vertices, None] / 255, 3, axis=1)
        if page == NO_PAGE:
            looks = {"COLOR_0": _linear(light * (paint >> [16, 8, 0] & 255) / 255)}
        else:
            looks = {"COLOR_0": _linear(light), "TEXCOORD_0": ((paint >> [8, 0] & 255) + 0.5) / 256}
        material = self._material(page, flags)
        return self._glb.primitive(mesh.vertices[vertices], material, TRIANGLES, indices, **looks)

    def _material(self, page: int, flags: int) -> int:
        if (page, flags) not in self._materials:
            name = f"{self._name} plain" if page == NO_PAGE else f"{self._name} page {page}"
            material: Json = {"pbrMetallicRoughness": dict(_MATT)}
            if page != NO_PAGE:
                texture = self._texture(name, page, bool(flags & BLACK_IS_CLEAR))
                material["pbrMetallicRoughness"]["baseColorTexture"] = {"index": texture}
            if flags & BLACK_IS_CLEAR:
                name, material["alphaMode"] = f"{name} cut out", "MASK"
            if flags & TWO_SIDED:
                name, material["doubleSided"] = f"{name} two-sided", True
            if self._names_kinds:
                name += f" ({_kind_of(flags)})"
            self._materials[page, flags] = self._glb.add("materials", {"name": name, **material})
        return self._materials[page, flags]

    def _texture(self, name: str, page: int, black_is_clear: bool) -> int:
        if (page, black_is_clear) not in self._textures:
            pixels = self._pages[page]
            if black_is_clear:
                pixels = np.dstack([pixels, pixels.any(axis=2) * np.uint8(255)])
            self._textures[page, black_is_clear] = self._glb.texture(name, pixels)
        return self._textures[page, black_is_clear]


def _kind_of(flags: int) -> str:
    if flags & ROAD:
        return f"road, slip {flags >> TERRAIN_SHIFT}" if flags >> TERRAIN_SHIFT else "road"
    return "wall" if flags & WALL else "scenery"


def triangle_corners(mesh: Mesh, chosen: Bools) -> Floats:
    """The corners of the chosen faces' triangles, three to each."""
    faces, slots = _triangles(mesh, chosen)
    return np.asarray(mesh.vertices[mesh.corners[faces[:, None], slots].ravel()])


def _triangles(mesh: Mesh, chosen: Bools) -> tuple[Ints, Ints]:
    """Those that have an area, wound as their face's normal says."""
    faces, slots = mesh.triangles()
    a, b, c = np.moveaxis(mesh.vertices[mesh.corners[faces[:, None], slots]], 1, 0)
    normals = np.cross(b - a, c - a)
    slots = np.where(dots(normals, mesh.normals[faces])[:, None] < 0, slots[:, ::-1], slots)
    kept = chosen[faces] & normals.any(axis=1)
    return faces[kept], slots[kept]


def _linear(srgb: Floats) -> Floats:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4).clip(0, 1)
