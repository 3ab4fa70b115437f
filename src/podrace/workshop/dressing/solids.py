"""Simple solids about the origin, from which buildings and car parts are put together."""

import numpy as np
from numpy.typing import ArrayLike

from podrace.files.scenery import BLACK_IS_CLEAR, TWO_SIDED, VISIBLE
from podrace.support.records import Floats
from podrace.workshop.dressing.faces import SUNLIT, Faces, between, joined, patch, quads
from podrace.workshop.layout.curves import distances_along, unit

CUT_OUT = VISIBLE | TWO_SIDED | BLACK_IS_CLEAR
UP = np.array([0.0, 0.0, 1.0])


def lathe(profile: ArrayLike, sides: int, page: int, light: float = SUNLIT) -> Faces:
    """Turns rows of radius and height, from the bottom up, about Z. The page goes round twice."""
    rows = np.asarray(profile, np.float64)
    turns = np.linspace(0, 2 * np.pi, sides + 1)
    circle = np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=1)
    along = distances_along(rows)
    down = 1 - along / along[-1]
    half = sides // 2
    start = np.arange(sides) % half / half
    bands = []
    for row in range(len(rows) - 1):
        (radius, height), (next_radius, next_height) = rows[row : row + 2]
        uvs = patch(0, down[row + 1], 1 / half, down[row]) + start[:, None, None] * [1, 0]
        rings = radius * circle + height * UP, next_radius * circle + next_height * UP
        faces = quads(between(*rings), page, uvs, light=light)
        outwards = unit((next_height - height) * circle + (radius - next_radius) * UP)
        faces.facing = between(outwards, outwards)
        bands.append(faces)
    return joined(bands)


def rectangle(length: float, width: float, height: float) -> Floats:
    """A closed, level ring, anticlockwise from above."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * [length / 2, width / 2]
    return np.asarray(np.c_[corners, np.full(5, height)])


def box(
    size: tuple[float, float],
    bottom: float,
    top: float,
    page: int,
    roof: int | None = None,
    taper: float = 1.0,
    light: float = SUNLIT,
) -> Faces:
    upper = rectangle(taper * size[0], taper * size[1], top)
    sides = quads(between(rectangle(*size, bottom), upper), page, light=light)
    return sides if roof is None else joined([sides, quads(upper[:4], roof)])


def board(left: Floats, right: Floats, height: float) -> Floats:
    """Upright quads, given their lower corners as seen from the front."""
    return np.stack([left, right, right + height * UP, left + height * UP], axis=-2)
