"""What every shader is told about the picture being drawn: the `View` block of common.glsl."""

from typing import NamedTuple

import numpy as np

from podrace.game.scene.camera import Camera
from podrace.game.scene.gpu import Gpu
from podrace.game.scene.viewport import Viewport
from podrace.support.records import Floats

# Shaders take time in 32 bits, so it starts again before that grows coarse.
TIME_WRAP = 4096.0


class Light(NamedTuple):
    """Colours are red, green and blue, 0-1."""

    distance: float  # where the fog hides everything
    fog: Floats
    zenith: Floats
    sun: Floats
    towards_sun: Floats


class View(NamedTuple):
    camera: Camera
    edges: Floats
    distance: float


class ViewBlock:
    def __init__(self, gpu: Gpu, light: Light) -> None:
        self._context = gpu.context
        self._light = light
        self._rows = np.zeros((11, 4), np.float32)
        self._rows[7:, :3] = light[1:]
        self._rows[7, 3] = light.distance
        self._buffer = gpu.buffer(self._rows, dynamic=True)

    def use(self, camera: Camera, viewport: Viewport, time: float) -> View:
        rows, aspect = self._rows, viewport.aspect
        rows[:4] = camera.projection(aspect, self._light.distance)
        rows[4, :3], rows[4, 3] = camera.eye, time % TIME_WRAP
        rows[5:7, :3] = camera.axes[1:]
        rows[5, 3] = 2 * camera.slopes(aspect)[1] / viewport.height
        self._buffer.orphan()
        self._buffer.write(rows)
        self._buffer.bind_to_uniform_block(0)
        self._context.viewport = viewport
        return View(camera, camera.edge_normals(aspect), self._light.distance)
