"""A track and its cars, drawn from any camera; and one car on a turntable, for menus."""

import math
from collections.abc import Mapping, Sequence

import moderngl
import numpy as np

from podrace.files.car_file import Car
from podrace.files.scenery import Scenery
from podrace.game.scene.atmosphere import Sky, grain_texels, light_of
from podrace.game.scene.bodies import Stance, rows_of, stances_of
from podrace.game.scene.camera import Camera, Viewport, looking_at
from podrace.game.scene.car_models import Cars
from podrace.game.scene.gpu import GRAIN_UNIT, Colour, Gpu, Light, ViewBlock, blend, set_uniforms
from podrace.game.scene.rays import Hit, Solids
from podrace.game.scene.track_model import TrackModel
from podrace.game.scene.trails import Trails
from podrace.rules.state import AnimationState, Standings
from podrace.sim.state import Body
from podrace.sim.vectors import UP, ZERO
from podrace.support.fixed import ONE
from podrace.support.records import Table
from podrace.track.geometry import RIDE_HEIGHT, unit

_SOLID = moderngl.DEPTH_TEST | moderngl.CULL_FACE
_LONGEST_FRAME = 1.0  # a longer step in time is a seek, or a new race
_TUNNEL_LAG = 0.12  # the seconds in which a change of light falls to 37%

_STUDIO = Light(
    distance=400.0,
    fog=np.array([0.75, 0.62, 0.5]),
    zenith=np.array([0.25, 0.3, 0.42]),
    sun=np.array([1.15, 1.1, 1.0]),
    towards_sun=unit(np.array([0.45, -0.4, 0.8])),
)
_FIELD = math.radians(24)
_RADIANS_A_SECOND = 0.6


class Scene:
    """Each frame, `update` it and then `draw` it. `ghosts` gives some cars a tint."""

    def __init__(
        self,
        context: moderngl.Context,
        scenery: Scenery,
        cars: Sequence[Car] = (),
        ghosts: Mapping[int, Colour] = {},
    ) -> None:
        self.gpu = gpu = Gpu(context)
        light = light_of(scenery.atmosphere)
        self._fog = light.fog.tolist()
        self._block = ViewBlock(gpu, light)
        self._sky = Sky(gpu, scenery.atmosphere, light)
        self._track = TrackModel(gpu, scenery, light)
        self._grain = gpu.texture(grain_texels())
        self.solids = Solids(self._track.mesh)
        self.cars = Cars(gpu, cars, ghosts, light.is_night)
        self._trails = Trails(gpu, self.cars, self.solids)
        self.bodies = Body.table(len(cars))
        self.time = 0.0
        self._animations = AnimationState.table(0)

    def update(self, bodies: Table[Body], time: float, standings: Standings | None = None) -> None:
        """Once a frame: each car's body, the race's time in seconds, and what events have done."""
        seconds, self.time, self.bodies = time - self.time, time, bodies
        if not 0 <= seconds < _LONGEST_FRAME:
            self._trails.clear()
            seconds = math.inf
        if standings is not None:
            self._follow_events(standings, seconds)
        self.cars.place(bodies, stances_of(bodies, self.solids))
        self._trails.update(bodies, time)

    def draw(self, camera: Camera, viewport: Viewport) -> None:
        """Fills the viewport of the framebuffer in use."""
        context = self.gpu.context
        lamps = self.cars.lamps(camera) if self.cars.beams else ()
        self.view = view = self._block.use(camera, viewport, self.time, lamps)
        red, green, blue = self._fog
        context.clear(red, green, blue, 1.0, viewport=viewport)
        context.enable_only(moderngl.NOTHING)
        self._sky.draw()
        self._grain.use(GRAIN_UNIT)
        blend(context, _SOLID)
        self.cars.draw(camera.inside)
        self._track.draw(view, self.time, self._animations)
        context.disable(moderngl.CULL_FACE)
        context.fbo.depth_mask = False
        self._trails.marks.draw()
        self.cars.shadows.draw()
        if camera.rush:
            self._trails.draw_streaks(camera.rush)
        self._trails.draw_particles()
        if self.cars.beams:
            self.cars.beams.draw()
        context.fbo.depth_mask = True
        context.enable(moderngl.CULL_FACE)
        self.cars.draw_ghosts(camera.inside)

    def release(self) -> None:
        self.gpu.release()

    def _follow_events(self, standings: Standings, seconds: float) -> None:
        """Ghosts come after the standings' cars, and set off no events."""
        self._animations, easing = standings.animations, -math.expm1(-seconds / _TUNNEL_LAG)
        told = rows_of(standings.cars, "camera_ceiling", "eliminated", "in_tunnel")
        for model, (ceiling, eliminated, inside) in zip(self.cars.models, told, strict=False):
            model.camera_ceiling = ceiling / ONE
            model.solid = not eliminated  # others pass through the rest
            model.in_tunnel += (inside - model.in_tunnel) * easing


class Turntable:
    def __init__(self, context: moderngl.Context, car: Car) -> None:
        self._gpu = gpu = Gpu(context)
        self._block = ViewBlock(gpu, _STUDIO)
        self._grain = gpu.texture(grain_texels())
        self._cars = Cars(gpu, [car])
        model = self._cars.models[0]
        reach = np.abs([model.low, model.high]).max(axis=0)
        self._radius = 1.15 * math.hypot(*reach[:2]) + 0.1
        stage = gpu.program("stage")
        set_uniforms(stage, disc=(self._radius, -RIDE_HEIGHT))
        self._stage = gpu.bare_quads(stage, 1)

    def draw(self, viewport: Viewport, time: float) -> None:
        """Draws over whatever is in the viewport."""
        context, angle = self._gpu.context, 0.7 + time * _RADIANS_A_SECOND
        stance = Stance(ZERO, (math.cos(angle), math.sin(angle), 0), UP, RIDE_HEIGHT, Hit(0, UP, 1))
        self._cars.place(Body.table(1, steering_angle=0.3), [stance])
        across, upward = looking_at((1, 0, 0), (0, 0, 0), _FIELD).slopes(viewport.aspect)
        distance = self._radius * max(1.1 / across, 0.56 / upward)
        camera = looking_at(np.array([0.95, 0, 0.31]) * distance, (0, 0, -0.25), _FIELD)
        self._block.use(camera, viewport, time)
        self._grain.use(GRAIN_UNIT)
        blend(context)
        self._stage.render()
        self._cars.shadows.draw()
        _clear_depth(context, viewport)
        blend(context, _SOLID)
        self._cars.draw()

    def release(self) -> None:
        self._gpu.release()


def _clear_depth(context: moderngl.Context, viewport: Viewport) -> None:
    context.fbo.color_mask = (False, False, False, False)
    context.clear(viewport=viewport)
    context.fbo.color_mask = (True, True, True, True)
    context.fbo.use()  # ModernGL applies a colour mask only here and when it clears
