"""Seeded meshes that are no ribbons: square streets and plazas among blocks, on a plain.

Each has side streets, roofs that look like road, cracks, and faces wound either way. One street
may be driven out and back, with a turn on the plaza at its end.
"""

from itertools import pairwise

import numpy as np

from podrace.workshop.dressing.faces import yawed
from podrace.workshop.layout.curves import distances_along, interpolate

TILE, SIZE = 12.0, 130


def town(seed):
    """Its triangles, and a careless route."""
    random = np.random.default_rng(seed)
    paved = np.zeros((SIZE, SIZE), bool)

    def pave(a, b, half):
        (x0, y0), (x1, y1) = np.minimum(a, b) - half, np.maximum(a, b) + half
        paved[x0:x1, y0:y1] = True

    east, north = random.integers(80, 110), random.integers(55, 75)
    step, spur = random.integers(38, north - 10), random.integers(30, 50)
    corners = [(35, 15), (east, 15), (east, step), (62, step), (62, north), (12, north), (12, 15)]
    for a, b in pairwise([*corners, corners[0]]):
        pave(a, b, random.integers(1, 4))
    for corner in random.permutation(corners[1:])[:2]:
        pave(corner, corner, random.integers(4, 8))
    pave((50, 15), (50, 5), 1)  # a dead end
    if random.random() < 0.5:  # another way round a block
        pave((east - 14, 15), (east - 14, step), 1)
    line = np.array(corners, float)
    if random.random() < 0.6:
        end = north + 35
        pave((spur, north), (spur, end), 3)
        pave((spur, end), (spur, end), 7)
        paved[spur - 1 : spur + 1, end - 1 : end + 1] = random.random() < 0.5
        turn = [(1.5, north), (1.5, end - 6), (4, end), (0, end + 4), (-4, end), (-1.5, end - 6)]
        line = np.vstack([line[:5], np.add([*turn, (-1.5, north)], (spur, 0)), line[5:]])

    def lifted(plan, rise=0.0):
        x, y = np.moveaxis(TILE * np.asarray(plan, float), -1, 0)
        return np.stack([x, y, 14 * np.sin(x / 190) * np.cos(y / 230) + rise], axis=-1)

    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    tiles = np.argwhere(paved)[:, None]
    quads = [lifted(tiles + 0.5 + (square - 0.5) * 0.99)]
    height = random.uniform(4, 9)
    for a, b in pairwise([*square, square[0]]):
        beyond = tiles + (b - a)[::-1] * (1, -1)
        is_edge = ~paved[tuple(beyond[:, 0].T)]
        quads.append(lifted(tiles[is_edge] + [a, b, b, a], np.array([-1, -1, height, height])))
        quads.append(lifted(beyond[is_edge] + square, height))
    quads.append([np.c_[(square - 0.5) * 12_000, np.full(4, -22.0)]])
    triangles = np.concatenate(quads)[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)
    flipped = random.random(len(triangles)) < 0.3
    triangles[flipped] = triangles[flipped, ::-1]

    line = np.vstack([line, line[:1]])
    along = distances_along(line) * TILE
    at = np.arange(0, along[-1] - 60, random.uniform(100, 200))
    if len(line) > len(corners) + 1:  # a turn in the open needs points of its own
        at = np.sort(np.r_[at, along[7:10]])
    plan = interpolate(at, along, line) + random.uniform(-0.7, 0.7, (len(at), 2))
    turn = yawed(random.uniform(0, 7))
    return triangles @ turn, lifted(plan, random.uniform(-2, 2, len(at))) @ turn
