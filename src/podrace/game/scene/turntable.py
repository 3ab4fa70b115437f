"""One car, turning on a stand, for menus."""

import math

import moderngl
import numpy as np

from podrace.files.car_file import Car
from podrace.game.scene.camera import looking_at
from podrace.game.scene.cars import Cars, Ground
from podrace.game.scene.gpu import GRAIN_UNIT, Gpu, set_uniforms
from podrace.game.scene.noise import grain_texels
from podrace.game.scene.poses import axes_of, unit_rows
from podrace.game.scene.scene import begin_solids
from podrace.game.scene.view import Light, ViewBlock
from podrace.game.scene.viewport import Viewport
from podrace.sim.state import RIDE_HEIGHT, Body

_STUDIO = Light(
    distance=400.0,
    fog=np.array([0.75, 0.62, 0.5]),
    zenith=np.array([0.25, 0.3, 0.42]),
    sun=np.array([1.15, 1.1, 1.0]),
    towards_sun=unit_rows(np.array([0.45, -0.4, 0.8])),
)
_FIELD = math.radians(24)
_RADIANS_A_SECOND = 0.6


class Turntable:
    def __init__(self, context: moderngl.Context, car: Car) -> None:
        self._gpu = gpu = Gpu(context)
        self._block = ViewBlock(gpu, _STUDIO)
        self._grain = gpu.texture(grain_texels())
        self._cars = Cars(gpu, [car])
        model = self._cars.models[0]
        self._radius = 1.15 * float(np.hypot(*np.maximum(-model.low, model.high)[:2])) + 0.1
        self._ground = Ground(np.array([RIDE_HEIGHT]), np.array([[0.0, 0, 1]]), np.ones(1))
        stage = gpu.program("stage")
        set_uniforms(stage, disc=(self._radius, -RIDE_HEIGHT))
        self._stage = gpu.keep(context.vertex_array(stage, []))

    def draw(self, viewport: Viewport, time: float) -> None:
        """Draws over whatever is in the viewport."""
        context, angle = self._gpu.context, 0.7 + time * _RADIANS_A_SECOND
        forward = math.cos(angle), math.sin(angle), 0
        bodies = Body.table(1, forward=forward, up=(0, 0, 1), steering_angle=0.3)
        self._cars.place(bodies, axes_of(bodies), self._ground)
        across, upward = looking_at((1, 0, 0), (0, 0, 0), _FIELD).slopes(viewport.aspect)
        distance = self._radius * max(1.1 / across, 0.56 / upward)
        camera = looking_at(np.array([0.95, 0, 0.31]) * distance, (0, 0, -0.25), _FIELD)
        self._block.use(camera, viewport, time)
        self._grain.use(GRAIN_UNIT)
        begin_solids(context)
        context.enable_only(moderngl.BLEND)
        self._stage.render(moderngl.TRIANGLE_STRIP, 4)
        self._cars.draw_shadows()
        _clear_depth(context, viewport)
        begin_solids(context)
        self._cars.draw([0])

    def release(self) -> None:
        self._gpu.release()


def _clear_depth(context: moderngl.Context, viewport: Viewport) -> None:
    context.fbo.color_mask = (False, False, False, False)
    context.clear(viewport=viewport)
    context.fbo.color_mask = (True, True, True, True)
    context.fbo.use()  # ModernGL applies a colour mask only here and when it clears
