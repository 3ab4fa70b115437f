"""Arrays of vectors, and many straight segments cast at a track's triangles at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.support.errors import InputError
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Ints
from podrace.track.cells import cells_touched, index_boxes, spread_runs

UP = np.array([0.0, 0.0, 1.0])
LEVEL = 1 - UP  # a vector times this lies flat
QUAD_HALVES = [[0, 1, 2], [0, 2, 3]]
RIDE_HEIGHT = 0.45  # of a car's centre, and so of lanes and grid slots

MOST_PAIRS = 40_000_000
_PAIRS_AT_ONCE = 500_000
_CELL_SHIFT = 20  # 16 units
_NEXT_AXES, _LAST_AXES = np.array([[1, 2, 0], [2, 0, 1]])
EDGE_SLACK = 1e-6  # so that a segment through a seam hits one of its sides


def points_of(table: NDArray[Any], prefix: str = "") -> Ints:
    """The 16.16 x, y and z of a table's rows, along a last axis."""
    return np.stack([table[prefix + axis] for axis in "xyz"], axis=-1)


def in_units(table: NDArray[Any], prefix: str = "") -> Floats:
    return np.asarray(points_of(table, prefix) / ONE, np.float64)


def columns_of(units: Floats, prefix: str = "") -> dict[str, Ints]:
    """Vectors in units, along the last axis, as 16.16 columns."""
    return {prefix + axis: to_fixed(units[..., index]) for index, axis in enumerate("xyz")}


class Triangles(NamedTuple):
    """Solid faces, split from corner 0, without those that have no area. Lengths are units."""

    corners: Floats  # (triangles, 3, 3)
    normals: Floats  # (triangles, 3), unit length; a road's points up
    terrain: Ints  # 0-255; higher is more slippery


def first_hits(triangles: Triangles, starts: Floats, ends: Floats) -> tuple[Floats, Ints]:
    """For each segment, the share of it before its first hit, and the triangle; or inf and -1."""
    shares, hit = np.full(len(starts), np.inf), np.full(len(starts), -1)
    a, b, c = triangles.corners.swapaxes(0, 1)  # far quicker than a reduction over three
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    ray_low, ray_high = np.minimum(starts, ends), np.maximum(starts, ends)
    cells = index_boxes(to_fixed(low), to_fixed(high), _CELL_SHIFT)
    rays, touched = cells_touched(cells, to_fixed(ray_low), to_fixed(ray_high))
    counts = np.diff(cells.starts)[touched]
    if counts.sum() > MOST_PAIRS:
        raise InputError("the track", "too many of its faces and lanes lie in one place")
    batches = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1
    for batch in np.split(np.arange(len(rays)), batches):
        visits, places = spread_runs(counts[batch])
        ray = rays[batch][visits]
        face = cells.items[cells.starts[touched[batch]][visits] + places]
        for least, most, ray_least, ray_most in zip(
            low.T, high.T, ray_low.T, ray_high.T, strict=True
        ):
            overlap = np.flatnonzero(
                (least[face] <= ray_most[ray]) & (most[face] >= ray_least[ray])
            )
            ray, face = ray[overlap], face[overlap]
        share = hit_shares(triangles.corners.take(face, 0), starts.take(ray, 0), ends.take(ray, 0))
        np.minimum.at(shares, ray, share)
        first = np.isfinite(share) & (share == shares[ray])
        hit[ray[first]] = face[first]
    return shares, hit


def hit_shares(corners: Floats, starts: Floats, ends: Floats) -> Floats:
    """The share of each segment before it meets its triangle, or inf. The shapes broadcast."""
    origin = corners[..., 0, :]
    edge_a, edge_b = corners[..., 1, :] - origin, corners[..., 2, :] - origin
    direction, offset = ends - starts, starts - origin
    across, up = crosses(direction, edge_b), crosses(offset, edge_a)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        scale = 1 / dots(edge_a, across)
        a, b = dots(offset, across) * scale, dots(direction, up) * scale
        share = dots(edge_b, up) * scale
        inside = (a >= -EDGE_SLACK) & (b >= -EDGE_SLACK) & (a + b <= 1 + EDGE_SLACK)
    return np.where(inside & (share >= 0) & (share <= 1), share, np.inf)


def dots(a: Floats, b: Floats) -> Floats:
    """Dot products along the last axis, without BLAS, whose rounding differs between machines."""
    return np.asarray(a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2])


def crosses(a: Floats, b: Floats) -> Floats:
    """As `np.cross`, bit for bit, at a fraction of its cost for a few rows."""
    ahead = a.take(_NEXT_AXES, -1) * b.take(_LAST_AXES, -1)
    return np.asarray(ahead - a.take(_LAST_AXES, -1) * b.take(_NEXT_AXES, -1))


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dots(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
