"""Assembles a binary glTF 2.0 file."""

import io
import json
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from podrace.support.records import Floats

Json = dict[str, Any]

LINE_STRIP = 3
TRIANGLES = 4

# Rows are where our axes go: glTF has +Y up.
Y_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_LINEAR, _LINEAR_MIPMAPS, _CLAMP = 9729, 9987, 33071
_SAMPLER = {"magFilter": _LINEAR, "minFilter": _LINEAR_MIPMAPS, "wrapS": _CLAMP, "wrapT": _CLAMP}


class Glb:
    """Each method adds something and returns its index. Positions are given with +Z up."""

    def __init__(self) -> None:
        self._lists: dict[str, list[Json]] = {}
        self._binary = bytearray()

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

    def group(self, name: str, children: Sequence[int]) -> list[int]:
        """A list of the one node that holds these, or an empty list if there are none."""
        return [self.add("nodes", {"name": name, "children": children})] if children else []

    def to_bytes(self, name: str, nodes: list[int]) -> bytes:
        scene: Json = {"name": name, "nodes": nodes} if nodes else {"name": name}
        document: Json = {"asset": {"version": "2.0", "generator": "podrace"}, **self._lists}
        document |= {"scene": 0, "scenes": [scene]}
        if self._binary:
            document["buffers"] = [{"byteLength": len(self._binary)}]
        text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self._binary))]
        body = b"".join(struct.pack("<I", len(part)) + tag + part for tag, part in chunks if part)
        return b"glTF" + struct.pack("<2I", 2, 12 + len(body)) + body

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


def _without_shear(axes: Floats) -> Floats:
    """glTF allows a node only rotation and scale, and 16.16 axes are never quite square."""
    left, _, right = np.linalg.svd(axes)
    scales = np.linalg.norm(axes, axis=1, keepdims=True)
    return np.asarray(left @ right * np.maximum(scales, 1e-3))
