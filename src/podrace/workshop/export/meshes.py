"""Turns our meshes and texture pages into glTF primitives and materials."""

import numpy as np

from podrace.files.scenery import BLACK_IS_CLEAR, NO_PAGE, TWO_SIDED, VISIBLE, Mesh, Page
from podrace.support.records import Bools, Floats, Ints
from podrace.track.geometry import dots
from podrace.workshop.export.glb import TRIANGLES, Glb, Json

_MATT = {"metallicFactor": 0.0, "roughnessFactor": 1.0}


class Painter:
    """Makes meshes from one set of pages, adding each material and texture once."""

    def __init__(self, glb: Glb, name: str, pages: list[Page]) -> None:
        self._glb, self._name, self._pages = glb, name, pages
        self._materials: dict[tuple[int, int], int] = {}
        self._textures: dict[tuple[int, bool], int] = {}

    def mesh(self, name: str, mesh: Mesh) -> int | None:
        """The visible faces, if there are any."""
        faces, slots = _triangles(mesh, mesh.properties & VISIBLE != 0)
        pages, flags = mesh.pages[faces], mesh.properties[faces] & (BLACK_IS_CLEAR | TWO_SIDED)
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
            self._materials[page, flags] = self._glb.add("materials", {"name": name, **material})
        return self._materials[page, flags]

    def _texture(self, name: str, page: int, black_is_clear: bool) -> int:
        if (page, black_is_clear) not in self._textures:
            pixels = self._pages[page]
            if black_is_clear:
                pixels = np.dstack([pixels, pixels.any(axis=2) * np.uint8(255)])
            self._textures[page, black_is_clear] = self._glb.texture(name, pixels)
        return self._textures[page, black_is_clear]


def marker_material(glb: Glb, name: str, colour: tuple[float, float, float, float]) -> int:
    """One flat colour, for things that the game does not draw."""
    material = {
        "name": name,
        "pbrMetallicRoughness": {"baseColorFactor": colour, **_MATT},
        "emissiveFactor": [channel / 2 for channel in colour[:3]],
        "alphaMode": "BLEND" if colour[3] < 1 else "OPAQUE",
        "doubleSided": True,
    }
    return glb.add("materials", material)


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
