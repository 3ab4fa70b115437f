"""Reads a .glb or .obj file, through trimesh, as named triangles, lines and empties with +Z up."""

import io
import json
import logging
import os
import re
import struct
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import trimesh

from podrace.files.kinds import MEGABYTE, file_content
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST_UNITS
from podrace.support.records import Floats
from podrace.workshop.glb import Y_UP, glb_bytes

LARGEST_MESH = 256 * MEGABYTE
MOST_TRIANGLES = 150_000
MOST_OBJECTS = 20_000  # in a .glb, where each material of an object is one
MOST_NESTING = 100

_MOST_VALUES = 40 * MOST_TRIANGLES  # in all of a .glb's accessors
_POINTS, _LINE_LOOP, _LINE_STRIP, _TRIANGLE_FAN = 0, 2, 3, 6
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_mesh_quantization")

log = logging.getLogger(__name__)


class Finish(NamedTuple):
    """A material."""

    name: str = ""
    image: Any = None  # PIL's, not yet decoded
    colour: tuple[float, ...] | None = None  # linear RGB
    is_cut_out: bool = False
    is_two_sided: bool = True


class Piece(NamedTuple):
    """The triangles of one object that have one material."""

    name: str  # in lower case, with spaces for underscores
    corners: Floats  # (triangles, 3, 3), anticlockwise from the front
    finish: Finish
    uvs: Floats | None  # (triangles, 3, 2), V downwards
    tints: Floats | None  # (triangles, 3, 3), linear RGB


@dataclass
class MeshFile:
    path: Path
    pieces: list[Piece] = field(default_factory=list)
    lines: dict[str, Floats] = field(default_factory=dict)  # (segments, 2, 3)
    empties: dict[str, Floats] = field(default_factory=dict)  # position, X axis, Y axis

    def named(self, pattern: str) -> list[tuple[re.Match[str], Piece]]:
        return [(found, piece) for piece in self.pieces if (found := re.match(pattern, piece.name))]


class _OwnFolder:
    """Fetches the files that a mesh names. trimesh hides what this raises, so it is kept."""

    def __init__(self, mesh: Path) -> None:
        self._mesh, self._folder = mesh, Path(os.path.realpath(mesh.parent))
        self._left = LARGEST_MESH
        self.refusal: InputError | None = None

    def get(self, name: str) -> bytes:
        # In an .mtl, options such as `-s 1 1 1` come before the name.
        name = re.sub(r"^(-\w+\s+((on|off|[-+.\d]+)\s+)*)*", "", name.strip()).replace("\\", "/")
        places = [self._folder / n for n in (name, unquote(name), PureWindowsPath(name).name)]
        places = [Path(os.path.realpath(place)) for place in places]
        inside = [place for place in places if place.is_relative_to(self._folder)]
        found = next(filter(os.path.exists, inside), None)
        if found is None and (places[0] not in inside or PureWindowsPath(name).drive):
            cause = f"names a file outside its own folder: {name[:200]}. Copy it beside the mesh"
            self.refusal = self.refusal or InputError(self._mesh, cause)
            raise self.refusal
        try:
            content = file_content(found or places[0], self._left)
        except InputError as error:
            log.warning("%s: %s is left out: %s", self._mesh, name[:200], error.cause)
            raise
        self._left -= len(content)
        return content

    __getitem__ = get


def read_mesh_file(path: Path, scale: float = 1.0) -> MeshFile:
    content, kind = file_content(path, LARGEST_MESH), path.suffix.lower()[1:]
    mesh, folder = MeshFile(path), _OwnFolder(path)
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            content = _checked_glb(path, content) if kind == "glb" else _checked_obj(path, content)
            options = {"split_objects": True, "split_groups": b"\no " not in content}
            scene = trimesh.load_scene(
                io.BytesIO(content), kind, folder, process=False, **options if kind == "obj" else {}
            )
            _add_scene(mesh, scene, scale)
            if kind == "obj":
                mesh.lines = {n: line @ Y_UP.T * scale for n, line in _obj_lines(content).items()}
    except InputError:
        raise
    except Exception as error:  # trimesh trusts the file, and fails in any way
        raise folder.refusal or InputError(path, f"is a damaged .{kind} file") from error
    if folder.refusal:
        raise folder.refusal
    if not mesh.pieces:
        raise InputError(path, "has no faces")
    _limit(path, sum(len(piece.corners) for piece in mesh.pieces), MOST_TRIANGLES, "triangles")
    pieces = [(piece.name, piece.corners) for piece in mesh.pieces]
    for name, points in (*pieces, *mesh.lines.items(), *mesh.empties.items()):
        if not (np.abs(points) < LARGEST_UNITS).all():
            cause = f"is over {LARGEST_UNITS:,} from the origin, or is not a number"
            advice = "A unit is a metre; see --scale"
            raise InputError(path, f"a point of '{name[:60]}' {cause}. {advice}")
    return mesh


def _limit(path: Path, count: float, most: int, things: str) -> None:
    if count > most:
        raise InputError(path, f"has {count:,.0f} {things}, and the limit is {most:,}")


def _checked_glb(path: Path, content: bytes) -> bytes:
    """Refuses what trimesh would read wrongly or without bound. Strips become points in order."""
    if not content.startswith(b"glTF\2\0\0\0"):
        raise InputError(path, "is not binary glTF 2.0")
    size, text_size = struct.unpack_from("<2I", content, 8)
    if size > len(content):
        raise InputError(path, f"is cut short: it has {len(content):,} of {size:,} bytes")
    document = json.loads(content[20 : 20 + text_size])
    accessors, nodes = document.get("accessors", []), document.get("nodes", [])
    meshes = [mesh["primitives"] for mesh in document.get("meshes", [])]
    primitives = [primitive for mesh in meshes for primitive in mesh]
    if set(document.get("extensionsRequired", [])) & set(_COMPRESSIONS):
        raise InputError(path, "is compressed; export it without compression")
    sparse = ("sparse" in accessors[n] for p in primitives for n in p["attributes"].values())
    if any(primitive.get("mode") == _TRIANGLE_FAN for primitive in primitives) or any(sparse):
        cause = "has triangle fans or sparse accessors; export it again from Blender"
        raise InputError(path, cause)
    used = [meshes[node["mesh"]] for node in nodes if "mesh" in node]
    _limit(path, max(len(nodes), len(primitives), sum(map(len, used))), MOST_OBJECTS, "objects")

    def values(numbers: Iterable[int]) -> int:
        return sum(abs(accessors[number]["count"]) for number in numbers)

    # A mesh costs once for being in the file, and again for each object that uses it.
    for listed in (primitives, [primitive for mesh in used for primitive in mesh]):
        corners = [p.get("indices", p["attributes"]["POSITION"]) for p in listed]
        solid = [n for n, p in zip(corners, listed, strict=True) if p.get("mode", 4) > _LINE_STRIP]
        _limit(path, values(solid) // 3, MOST_TRIANGLES, "triangles")
        columns = [number for p in listed for number in p["attributes"].values()]
        _limit(path, values([*corners, *columns]), _MOST_VALUES, "values")
    _limit(path, values(range(len(accessors))), _MOST_VALUES, "values")
    level = [child for node in nodes for child in node.get("children", [])]
    if len(set(level)) < len(level):
        raise InputError(path, "is damaged: an object has two parents")
    for _ in range(MOST_NESTING):
        level = [child for parent in level for child in nodes[parent].get("children", [])]
    if level:
        raise InputError(path, f"has objects nested over {MOST_NESTING} deep, or in a circle")
    for primitive in primitives:
        if primitive.get("mode") in (_LINE_LOOP, _LINE_STRIP):
            primitive["mode"] = _POINTS
    return glb_bytes(document, content[28 + text_size : size])


def _checked_obj(path: Path, content: bytes) -> bytes:
    content = b"\n" + re.sub(rb"\r\n?", b"\n", content.removeprefix(b"\xef\xbb\xbf"))
    if b"\0" in content:
        raise InputError(path, "is not a text file")
    _limit(path, content.count(b"\nf"), MOST_TRIANGLES, "faces")
    _limit(path, content.count(b"\nv"), _MOST_VALUES // 4, "vertices, normals and UVs")
    content = re.sub(rb"\n[ \t]+", b"\n", content.replace(b"\t", b" "))
    content = content.decode(errors="replace").encode()
    objects = content.count(b"\no ") + content.count(b"\ng ") + content.count(b"\nusemtl ")
    _limit(path, objects, MOST_OBJECTS, "changes of object, group or material")
    if (relative := content.find(b"\nf -")) >= 0 and content.rfind(b"\nv") > relative:
        raise InputError(path, "counts its vertices backwards; export it with absolute indices")
    return content


def _add_scene(mesh: MeshFile, scene: Any, scale: float) -> None:
    finishes: dict[int, Finish] = {}
    for node in scene.graph.nodes:
        matrix, key = scene.graph[node]
        name = str(node).lower().replace("_", " ")
        axes, origin = matrix[:3, :3].T @ Y_UP.T * scale, matrix[:3, 3] @ Y_UP.T * scale
        if key is None:
            mesh.empties[name] = np.array([origin, *(Y_UP @ axes)[:2]])
            continue
        shape = scene.geometry[key]
        points = np.asarray(shape.vertices, np.float64) @ axes + origin
        if isinstance(shape, trimesh.Trimesh):
            faces = np.asarray(shape.faces)[:, :: -1 if np.linalg.det(axes) < 0 else 1]
            if len(faces):
                mesh.pieces.append(_piece(name, points, faces, shape.visual, finishes))
        else:
            runs = [points[line.points] for line in getattr(shape, "entities", [])] or [points]
            mesh.lines[name] = np.concatenate([np.stack([r[:-1], r[1:]], axis=1) for r in runs])


def _piece(name: str, points: Floats, faces: Any, visual: Any, known: dict[int, Finish]) -> Piece:
    finish, uvs, tints = Finish(), None, None
    if visual.kind == "texture":
        finish = known.setdefault(id(visual.material), _finish(visual.material))
        tints = visual.vertex_attributes.data.get("color")
        if visual.uv is not None and len(visual.uv) == len(points):
            uvs = np.nan_to_num(np.asarray(visual.uv)[faces] * (1, -1) + (0, 1)).clip(-1e6, 1e6)
    elif visual.kind == "vertex":
        tints = visual.vertex_colors
    if tints is not None:
        whole = np.iinfo(tints.dtype).max if tints.dtype.kind in "iu" else 1
        tints = np.nan_to_num(np.asarray(tints)[faces, :3] / whole).clip(0, 1)
    return Piece(name, points[faces], finish, uvs, tints)


def _finish(material: Any) -> Finish:
    name = str(material.name or "").lower().replace("_", " ")
    if isinstance(material, trimesh.visual.material.PBRMaterial):
        factor = material.baseColorFactor
        colour = None if factor is None else tuple(factor[:3] / 255)
        is_cut_out, is_two_sided = material.alphaMode in ("MASK", "BLEND"), material.doubleSided
        return Finish(name, material.baseColorTexture, colour, is_cut_out, bool(is_two_sided))
    if "file_path" in getattr(material.image, "info", {}):  # else it is trimesh's stand-in
        return Finish(name, material.image, None, "map_d" in material.kwargs)
    colour = tuple(material.diffuse[:3] / 255) if "kd" in material.kwargs else None
    return Finish(name, None, colour)


def _obj_lines(content: bytes) -> dict[str, Floats]:
    """trimesh passes over `l` lines."""
    if b"\nl " not in content:
        return {}
    vertices, name = [], ""
    lines: dict[str, list[list[list[str]]]] = {}
    for key, rest in re.findall(r"\n([volg]) (.*)", content.decode()):
        if key == "v":
            vertices.append(rest.split()[:3])
        elif key == "l":
            numbers = [int(word.partition("/")[0]) for word in rest.split()]
            points = [vertices[number - (number > 0)] for number in numbers]
            lines.setdefault(name, []).extend(map(list, pairwise(points)))
        else:
            name = rest.strip().lower().replace("_", " ")
    return {name: np.array(line, np.float64).reshape(-1, 2, 3) for name, line in lines.items()}
