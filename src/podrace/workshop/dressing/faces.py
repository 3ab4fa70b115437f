"""Loose faces, made a batch at a time, and welded into meshes at the end."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from podrace.files.scenery import NO_CORNER, NO_PAGE, VISIBLE, Mesh
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Bools, Floats, Ints
from podrace.workshop.layout.curves import unit

SUNLIT = np.nan  # a brightness that the sun has yet to settle
SMALLEST_AREA = 1e-4


@dataclass
class Faces:
    """Corners run anticlockwise from the front. A triangle repeats its last corner."""

    points: Floats  # (faces, 4, 3)
    uvs: Floats  # (faces, 4, 2), 0-1 across the page, V downwards
    light: Floats  # (faces, 4), 0-1
    facing: Floats  # (faces, 4, 3), the normal by which each corner is lit
    pages: Ints
    properties: Ints

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: Ints | Bools) -> "Faces":
        return Faces(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def placed(self, position: ArrayLike, turn: float = 0.0, size: float = 1.0) -> "Faces":
        cos, sin = np.cos(turn), np.sin(turn)
        rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        points = size * self.points @ rotation + np.asarray(position)
        return replace(self, points=points, facing=self.facing @ rotation)

    def flipped(self) -> "Faces":
        """Facing the other way."""
        order = [1, 0, 3, 2]
        turned = (self.points[:, order], self.uvs[:, order], self.light[:, order])
        return Faces(*turned, -self.facing[:, order], self.pages, self.properties)


def patch(left: float = 0, top: float = 0, right: float = 1, bottom: float = 1) -> Floats:
    """UVs for a quad whose corners start at its bottom left."""
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]], np.float64)


def quads(
    points: ArrayLike,
    page: ArrayLike,
    uvs: ArrayLike | None = None,
    properties: ArrayLike = VISIBLE,
    light: ArrayLike = SUNLIT,
) -> Faces:
    corners = np.asarray(points, np.float64).reshape(-1, 4, 3)
    count = len(corners)
    return Faces(
        corners,
        np.full((count, 4, 2), patch() if uvs is None else uvs, np.float64),
        np.full((count, 4), light, np.float64),
        np.repeat(unit(_areas(corners))[:, None], 4, axis=1),
        np.full(count, page, np.int64),
        np.full(count, properties, np.int64),
    )


def between(first: Floats, second: Floats) -> Floats:
    """The quads between two lines. From the front, they run rightwards and `second` is on top."""
    return np.stack([first[:-1], first[1:], second[1:], second[:-1]], axis=1)


def joined(batches: Iterable[Faces]) -> Faces:
    parts = [quads(np.zeros((0, 4, 3)), NO_PAGE), *batches]
    return Faces(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Faces)))


def with_area(faces: Faces) -> Faces:
    return faces[np.linalg.norm(_areas(faces.points), axis=1) > SMALLEST_AREA]


def welded(faces: Faces) -> Mesh:
    """Corners with the same place and brightness become one vertex."""
    brightness = np.rint(255 * np.clip(faces.light, 0, 1)).astype(np.int64)
    keys = np.concatenate([to_fixed(faces.points), brightness[..., None]], axis=2).reshape(-1, 4)
    order = np.lexsort(keys.T)
    fresh = np.append(True, np.diff(keys[order], axis=0).any(axis=1))
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.cumsum(fresh) - 1
    vertices, corners = keys[order[fresh]], numbers.reshape(-1, 4)
    # Each triangle is turned so that its repeated corner comes last.
    repeats = (faces.points == np.roll(faces.points, 1, axis=1)).all(axis=2)
    triangle = repeats.any(axis=1)
    slots = (np.arange(4) + np.where(triangle, repeats.argmax(axis=1) + 1, 0)[:, None]) % 4
    rows = np.arange(len(faces))[:, None]
    corners, uvs = corners[rows, slots], faces.uvs[rows, slots]
    corners[triangle, 3], uvs[triangle, 3] = NO_CORNER, 0
    return Mesh(
        vertices=vertices[:, :3] / ONE,
        brightness=vertices[:, 3].astype(np.uint8),
        corners=corners,
        normals=unit(_areas(faces.points)),
        pages=faces.pages,
        colours=np.zeros(len(faces), np.int64),
        uvs=np.rint(255 * np.clip(uvs, 0, 1)).astype(np.int64),
        properties=faces.properties,
    )


def _areas(points: Floats) -> Floats:
    """Along each face's normal, and as long as its area."""
    return np.asarray(np.cross(points[:, 2] - points[:, 0], points[:, 3] - points[:, 1]) / 2)
