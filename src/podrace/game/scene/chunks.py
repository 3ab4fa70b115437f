"""Triangles in compact groups, so that only the groups in view are drawn."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.game.scene.gpu import Gpu
from podrace.game.scene.view import View
from podrace.support.records import Floats, Ints

_MOST_TRIANGLES = 384


class Chunks:
    def __init__(self, gpu: Gpu, program: moderngl.Program, vertices: NDArray[Any]) -> None:
        """`vertices` is (triangles, 3), with a field `position`."""
        points = vertices["position"]
        groups = _compact_groups(points[:, 0] + points[:, 1] + points[:, 2])
        vertices = vertices[np.concatenate([np.zeros(0, np.int64), *groups])]
        counts = np.array([3 * len(group) for group in groups], np.int64)
        firsts = np.cumsum(counts) - counts
        points = vertices["position"].reshape(-1, 3).astype(np.float64)
        low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        self._centres, self._reaches = (low + high) / 2, (high - low) / 2
        self._runs = list(zip(counts.tolist(), firsts.tolist(), strict=True))
        self._array = gpu.vertex_array(program, gpu.buffer(vertices), vertices.dtype)

    def in_view(self, view: View) -> list[int]:
        return boxes_in_view(self._centres, self._reaches, view)

    def draw(self, view: View) -> None:
        if self._runs:
            for chunk in self.in_view(view):
                self._array.render(moderngl.TRIANGLES, *self._runs[chunk])


def boxes_in_view(centres: Floats, reaches: Floats, view: View) -> list[int]:
    """Nearest first, so that hidden pixels are not painted."""
    offsets = centres - view.camera.eye
    gaps = np.maximum(np.abs(offsets) - reaches, 0)
    distances = np.einsum("ij,ij->i", gaps, gaps)
    near = np.flatnonzero(distances < view.distance**2)
    depths = offsets[near] @ view.edges + reaches[near] @ np.abs(view.edges)
    seen = near[depths.min(axis=1) > 0]
    return list(seen[np.argsort(distances[seen])].tolist())


def _compact_groups(centres: Floats) -> list[Ints]:
    """Halves the triangles across their longest spread, until each group is small."""
    columns = np.ascontiguousarray(centres.T)
    groups, pending = [], [np.arange(len(centres))] if len(centres) else []
    while pending:
        group = pending.pop()
        if len(group) <= _MOST_TRIANGLES:
            groups.append(np.sort(group))
            continue
        spread, half = columns.take(group, axis=1), len(group) // 2
        order = np.argpartition(spread[np.ptp(spread, axis=1).argmax()], half)
        pending += [group[order[:half]], group[order[half:]]]
    return groups
