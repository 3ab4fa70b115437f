"""Land of our own for tracks that have no backdrop, so that their roads do not hang in the air.

It lies under every face of the track, and rises into hills away from it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import Mesh
from podrace.game.scene.chunks import Chunks
from podrace.game.scene.gpu import Gpu
from podrace.game.scene.noise import tiling_noise
from podrace.game.scene.poses import unit_rows
from podrace.game.scene.sky import grid_triangles
from podrace.game.scene.triangles import TINTED
from podrace.game.scene.view import Light
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats
from podrace.track.cells import index_boxes

_FINEST_SHIFT = 20  # cells of 16 units
_MOST_CELLS = 1 << 16
_CLEARANCE = 0.5
_HILL_HEIGHT = 75.0
_RUST, _SULPHUR, _BASALT = np.array([[0.56, 0.33, 0.19], [0.76, 0.63, 0.27], [0.27, 0.2, 0.18]])


def land_under(gpu: Gpu, mesh: Mesh, light: Light) -> Chunks:
    return Chunks(gpu, gpu.program("land"), land_triangles(mesh, light))


def land_triangles(mesh: Mesh, light: Light) -> NDArray[Any]:
    from scipy import ndimage

    faces, slots = mesh.triangles()
    if not len(faces):
        return np.zeros((0, 3), TINTED)
    ceiling, corner, cell = _ceiling(mesh.vertices[mesh.corners[faces[:, None], slots]], light)
    gaps, nearest = ndimage.distance_transform_edt(np.isinf(ceiling), cell, return_indices=True)
    beside = ceiling[tuple(nearest)]
    wildness = np.clip(gaps / 260, 0, 1)
    level = beside + (ndimage.gaussian_filter(beside, 4) - beside) * np.clip(gaps / 40, 0, 1)
    hills = tiling_noise(ceiling.shape, 0.15, seed=1, lowest=ceiling.shape[1] * cell / 700)
    mesas = 0.55 + 0.45 * np.tanh(hills * 2.2) + 0.16 * hills
    heights = level + _HILL_HEIGHT * mesas * wildness**2 * (3 - 2 * wildness)
    grid = np.zeros(ceiling.shape, TINTED)
    rows, columns = np.indices(ceiling.shape) * cell
    grid["position"] = np.dstack([corner[0] + columns, corner[1] + rows, heights])
    grid["tint"][..., :3] = np.clip(_colours(heights, cell, light), 0, 1) * 255
    in_sight = np.repeat(gaps[:-1, :-1].ravel() < light.distance + cell, 2)
    return grid_triangles(grid).compress(in_sight, axis=0)


def _ceiling(triangles: Floats, light: Light) -> tuple[Floats, Floats, float]:
    """How high the land may be at each point of a grid; the grid's low corner; its spacing."""
    low, high = triangles.min(axis=1), triangles.max(axis=1)
    extent = high.max(axis=0)[:2] - low.min(axis=0)[:2] + 2 * light.distance
    shift = max(_FINEST_SHIFT, int(np.ceil(np.log2(np.sqrt(extent.prod() / _MOST_CELLS) * ONE))))
    cells = index_boxes(to_fixed(low), to_fixed(high), shift)
    floors = np.full(cells.rows * cells.columns, np.inf)
    used = np.flatnonzero(np.diff(cells.starts))
    floors[used] = np.minimum.reduceat(low[cells.items, 2], cells.starts[used]) - _CLEARANCE
    cell = (1 << cells.shift) / ONE
    margin = int(light.distance / cell) + 2
    padded = np.pad(floors.reshape(cells.rows, cells.columns), margin, constant_values=np.inf)
    # A point is a corner of four cells.
    padded = np.minimum(padded[1:], padded[:-1])
    corner = np.array([cells.x, cells.y]) / ONE - (margin - 1) * cell
    return np.minimum(padded[:, 1:], padded[:, :-1]), corner, cell


def _colours(heights: Floats, cell: float, light: Light) -> Floats:
    north, east = np.gradient(heights, cell)
    normals = unit_rows(np.dstack([-east, -north, np.ones_like(east)]))
    deposits = tiling_noise(heights.shape, 0.6, seed=2, lowest=heights.shape[1] * cell / 500)
    colours = _RUST + (_SULPHUR - _RUST) * np.clip(deposits * 0.6 + 0.1, 0, 1)[..., None]
    steepness = np.clip((1 - normals[..., 2]) * 4 - deposits * 0.12, 0, 0.8)
    colours += (_BASALT - colours) * steepness[..., None]
    sunlit = np.maximum(normals @ light.towards_sun, 0)
    return np.asarray(colours * (0.35 + 0.75 * sunlit[..., None] * light.sun))
