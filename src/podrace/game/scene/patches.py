"""A fixed number of quads, of which new ones replace the oldest."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.game.scene.gpu import Gpu, quad_indices

PATCH = np.dtype([("position", "f4", 3), ("uv", "f4", 2), ("strength", "f4")])


class Patches:
    """By default, dark patches on the road."""

    def __init__(
        self, gpu: Gpu, room: int, shader: str = "patch", layout: np.dtype[Any] = PATCH
    ) -> None:
        self._quads = np.zeros((room, 4), layout)
        self._buffer = gpu.buffer(self._quads, dynamic=True)
        indices = gpu.buffer(quad_indices(room))
        self._array = gpu.vertex_array(gpu.program(shader), self._buffer, layout, indices)
        self._written = 0

    def write(self, quads: NDArray[Any]) -> None:
        """Takes (quads, 4) corners, or (quads, 1) where all four are alike."""
        if len(quads):
            self._quads[(self._written + np.arange(len(quads))) % len(self._quads)] = quads
            self._written += len(quads)
            self._buffer.orphan()
            self._buffer.write(self._quads[: self._written].view(np.uint8))

    def clear(self) -> None:
        self._written = 0

    def draw(self) -> None:
        if self._written:
            self._array.render(moderngl.TRIANGLES, 6 * min(self._written, len(self._quads)))
