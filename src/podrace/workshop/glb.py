"""Tracks and cars as binary glTF 2.0.

It works from the stored file, so a track that cannot be raced can still be looked at.
"""

import io
import json
import struct
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from podrace.files.car_file import BODY_PARTS, WHEELS, Car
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
    Scenery,
)
from podrace.files.track_file import StoredDirection, StoredPaths, TrackFile
from podrace.support.records import Bools, Floats, Ints
from podrace.track import course
from podrace.track.choices import Difficulty
from podrace.track.decode.gate_decoder import gate_sides
from podrace.track.decode.graph import MOST_LANE_POINTS
from podrace.track.geometry import dots
from podrace.track.model import Findings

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

_LANE_KINDS = {course.RECOVERY_LANE: "recovery", course.PIT_LANE: "pit", course.START_LANE: "start"}
GATE_KINDS = {
    course.LAP_LINE: "lap line",
    course.CHECKPOINT: "checkpoint",
    course.NEW_SECTION: "section",
}
_QUAD = [0, 1, 2, 0, 2, 3]
_CLEAR_OF_THE_ROAD = np.array([0.0, 0.0, 0.05])

NOSE_TO_THE_FRONT = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])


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
        self, positions: Floats, material: int, mode: int, indices: Ints | None, **more: Floats
    ) -> Json:
        columns = {"POSITION": positions @ Y_UP, **more}
        accessors = {name: self._vectors(column) for name, column in columns.items()}
        primitive = {"attributes": accessors, "material": material, "mode": mode}
        if indices is not None:
            view = self._view(indices.astype("<u4").tobytes(), target=_INDEX_BUFFER)
            accessor = {"componentType": _UNSIGNED_INT, "type": "SCALAR", "count": indices.size}
            primitive["indices"] = self.add("accessors", {"bufferView": view, **accessor})
        return primitive

    def mesh(self, name: str, primitives: list[Json]) -> int | None:
        return self.add("meshes", {"name": name, "primitives": primitives}) if primitives else None

    def node(self, name: str, mesh: int | None, pose: tuple[Floats, Floats] | None = None) -> int:
        """A pose is a position and three axes."""
        node: Json = {"name": name} if mesh is None else {"name": name, "mesh": mesh}
        if pose is not None:
            matrix = np.eye(4)
            matrix[3, :3], matrix[:3, :3] = pose[0] @ Y_UP, Y_UP.T @ _without_shear(pose[1]) @ Y_UP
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
        primitive = self.primitive(points, self._markers[kind], mode, None)
        return self.node(name, self.mesh(name, [primitive]))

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
        self._material, self._texture = cache(self._add_material), cache(self._add_texture)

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

    def _add_material(self, page: int, flags: int) -> int:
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
        return self._glb.add("materials", {"name": name, **material})

    def _add_texture(self, name: str, page: int, black_is_clear: bool) -> int:
        pixels = self._pages[page]
        if black_is_clear:
            pixels = np.dstack([pixels, pixels.any(axis=2) * np.uint8(255)])
        return self._glb.texture(name, pixels)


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


def track_glb(file: TrackFile, name: str, reverse: bool, difficulty: Difficulty) -> bytes:
    glb = Glb()
    direction = file.directions[reverse]
    paths = direction.paths[list(Difficulty).index(difficulty)]
    pits = [
        glb.marker(f"repair zone {n}", "repair zone", pit.corners[_QUAD] + _CLEAR_OF_THE_ROAD)
        for n, pit in enumerate(file.pits)
    ]
    groups = {
        "sectors": _sectors(glb, file.scenery),
        "props": _props(glb, file.scenery),
        "invisible": _invisible_solids(glb, file.scenery),
        "lanes": _lanes(glb, paths) if paths else [],
        "gates": _gates(glb, file, direction),
        "grid": _grid(glb, direction),
        "pits": pits,
    }
    return glb.to_bytes(name, [top for group in groups.items() for top in glb.group(*group)])


def _sectors(glb: Glb, scenery: Scenery) -> list[int]:
    painter = Painter(glb, "track", scenery.pages, names_kinds=True)
    return [
        glb.node(f"sector {number}", mesh)
        for number, sector in enumerate(scenery.sectors)
        if (mesh := painter.mesh(f"sector {number}", sector.mesh, sector.collidable)) is not None
    ]


def _props(glb: Glb, scenery: Scenery) -> list[int]:
    models = {prop.model: scenery.prop_models[prop.model] for prop in scenery.props}
    meshes = {n: Painter(glb, m.name, m.pages).mesh(m.name, m.mesh) for n, m in models.items()}
    return [
        glb.node(f"prop {n} ({models[p.model].name})", meshes[p.model], (p.position, p.rotation))
        for n, p in enumerate(scenery.props)
    ]


def _invisible_solids(glb: Glb, scenery: Scenery) -> list[int]:
    nodes = []
    for name, bit in (("invisible roads", ROAD), ("invisible walls", WALL)):
        meshes = [sector.mesh for sector in scenery.sectors if sector.collidable]
        chosen = [(mesh, mesh.properties & (bit | VISIBLE) == bit) for mesh in meshes]
        parts = [triangle_corners(mesh, faces) for mesh, faces in chosen if faces.any()]
        if sum(map(len, parts)):
            nodes.append(glb.marker(name, "invisible", np.concatenate(parts)))
    return nodes


def _lanes(glb: Glb, paths: StoredPaths) -> list[int]:
    sections, points_left = [], MOST_LANE_POINTS
    for section, lanes in enumerate(paths.sections):
        nodes = []
        for number, (_, first, count, constraint) in enumerate(lanes):
            if 2 <= count <= points_left and 0 <= first <= len(paths.positions) - count:
                points_left -= count
                kind = _LANE_KINDS.get(constraint & course.LANE_TYPE_MASK, "racing")
                kind = "disabled" if constraint & course.DISABLED_LANE else kind
                name = f"section {section} lane {number} ({kind})"
                nodes.append(glb.marker(name, kind, paths.positions[first:][:count], LINE_STRIP))
        sections += glb.group(f"section {section}", nodes)
    return sections


def _gates(glb: Glb, file: TrackFile, direction: StoredDirection) -> list[int]:
    nodes, sides = [], gate_sides(file, direction, Findings()).sides
    for number, gate in enumerate(direction.gates):
        action = sides[number].role if number < len(sides) else None
        kind = "other" if action is None else GATE_KINDS[action]
        way = gate.normal if action is None else sides[number].forwards(action)
        # Its front faces the way that cars go through it.
        a, b, c, d = gate.corners
        corners = gate.corners[::-1] if np.cross(c - a, d - b) @ way < 0 else gate.corners
        nodes.append(glb.marker(f"gate {number} ({kind})", kind, corners[_QUAD]))
    return nodes


def _grid(glb: Glb, direction: StoredDirection) -> list[int]:
    return [
        glb.node(f"grid slot {n}", None, (place, np.array([ahead, left, np.cross(ahead, left)])))
        for n, (place, ahead, left) in enumerate(direction.grid)
    ]


def car_glb(car: Car) -> bytes:
    glb = Glb()
    painter = Painter(glb, car.name, car.look.pages)
    on_the_ground = np.array([0.0, 0.0, car.wheel_radius])
    pieces = [
        *zip(map("body {}".format, BODY_PARTS), car.look.body[0], np.zeros((6, 3)), strict=True),
        *zip(map("wheel {}".format, WHEELS), car.look.wheels, car.wheel_positions, strict=True),
    ]
    nodes = [
        glb.node(name, mesh, (place @ NOSE_TO_THE_FRONT + on_the_ground, NOSE_TO_THE_FRONT))
        for name, piece, place in pieces
        if (mesh := painter.mesh(name, piece)) is not None
    ]
    return glb.to_bytes(car.name, glb.group(car.name, nodes))
