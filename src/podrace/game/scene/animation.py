"""Faces whose texture changes with time."""

import moderngl
import numpy as np

from podrace.files.scenery import Scenery, TextureAnimation
from podrace.game.scene.gpu import Gpu
from podrace.game.scene.triangles import VERTEX, Sides, layer_numbers, paint
from podrace.support.records import Ints


class AnimatedFaces:
    """`chosen` marks the triangles that it takes over. Sectors' faces come first in `sides`."""

    def __init__(
        self, gpu: Gpu, program: moderngl.Program, scenery: Scenery, sides: Sides, layers: Ints
    ) -> None:
        animations = [a for a in scenery.texture_animations if len(a.step_keys) and len(a.faces)]
        firsts = np.cumsum([0] + [len(sector.mesh.corners) for sector in scenery.sectors])
        owners = np.full(max(firsts[-1], sides.faces.max(initial=0)) + 1, -1)
        for number, animation in enumerate(animations):
            owners[firsts[animation.faces[:, 0]] + animation.faces[:, 1]] = number
        self.chosen = owners[sides.faces] >= 0
        self._owners = owners[sides.faces[self.chosen]]
        self._vertices, self._slots = sides.vertices[self.chosen], sides.slots[self.chosen]
        self._shown = b""
        if len(self._owners):
            self._lay_out_steps(animations, layers)
            self._buffer = gpu.buffer(self._vertices, dynamic=True)
            self._array = gpu.vertex_array(program, self._buffer, VERTEX)

    def draw(self, time: float) -> None:
        if not len(self._owners):
            return
        phases = np.arange(len(self._durations)) + time / self._durations % 1 / 2
        steps = np.searchsorted(self._starts, phases, side="right") - 1
        if steps.tobytes() != self._shown:
            self._shown = steps.tobytes()
            steps = steps[self._owners]
            paint(self._vertices, self._layers[steps], self._uvs[steps[:, None], self._slots])
            self._buffer.orphan()
            self._buffer.write(self._vertices.tobytes())
        self._array.render()

    def _lay_out_steps(self, animations: list[TextureAnimation], layers: Ints) -> None:
        """On one rising scale, where animation n runs from n to n + 1/2."""
        self._durations = np.array([max(animation.duration, 1e-3) for animation in animations])
        starts = []
        for number, animation in enumerate(animations):
            shares = np.clip(animation.step_times / self._durations[number], 0, 1)
            shares[0] = 0
            starts.append(number + np.maximum.accumulate(shares) / 2)
        self._starts = np.concatenate(starts)
        pages = np.concatenate([a.key_pages[a.step_keys] for a in animations])
        self._layers = layer_numbers(pages, layers)
        self._uvs = np.concatenate([a.key_uvs[a.step_keys] for a in animations])
