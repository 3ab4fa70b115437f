"""A track and its cars, drawn from any camera.

scene = Scene(context, track.scenery, cars)
rig = CameraRig(scene)
# Each frame:
scene.update(bodies, time, standings)
scene.draw(rig.follow(car, seconds), viewport)
"""

import math
from collections.abc import Collection, Sequence

import moderngl
import numpy as np

from podrace.files.car_file import Car
from podrace.files.scenery import Scenery
from podrace.game.scene.camera import Camera
from podrace.game.scene.cars import SHADOW_REACH, Cars, Ground
from podrace.game.scene.effects import Effects
from podrace.game.scene.gpu import GRAIN_UNIT, Gpu
from podrace.game.scene.land import land_under
from podrace.game.scene.noise import grain_texels
from podrace.game.scene.poses import axes_of
from podrace.game.scene.sky import Sky, light_of
from podrace.game.scene.solids import Solids
from podrace.game.scene.track_model import TrackModel
from podrace.game.scene.view import ViewBlock
from podrace.game.scene.viewport import Viewport
from podrace.rules.state import AnimationState, Standings
from podrace.sim.state import Body
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Table

_LONGEST_FRAME = 1.0  # a longer step in time is a seek, or a new race
_PROBE_ABOVE = 0.4
_TUNNEL_LAG = 0.12  # the seconds in which a change of light falls to 37%


class Scene:
    """Cars whose numbers are in `ghosts` are translucent."""

    def __init__(
        self,
        context: moderngl.Context,
        scenery: Scenery,
        cars: Sequence[Car] = (),
        ghosts: Collection[int] = (),
    ) -> None:
        self.gpu = gpu = Gpu(context)
        light = light_of(scenery.atmosphere)
        red, green, blue = light.fog.tolist()
        self._fog = red, green, blue, 1.0
        self._block = ViewBlock(gpu, light)
        self._sky = Sky(gpu, scenery.atmosphere, light)
        self._track = TrackModel(gpu, scenery, light)
        bare = not scenery.atmosphere.backdrop
        self._land = land_under(gpu, self._track.mesh, light) if bare else None
        self._grain = gpu.texture(grain_texels())
        self.solids = Solids(self._track.mesh)
        self.cars = Cars(gpu, cars, ghosts)
        self._effects = Effects(gpu, self.cars, self.solids)
        self.bodies = Body.table(len(cars))
        self.time = 0.0
        self.camera_ceilings = np.zeros(len(cars))  # above each car; 0 is none
        self._in_tunnel = np.zeros(len(cars))
        self._animations = AnimationState.table(0)

    def update(self, bodies: Table[Body], time: float, standings: Standings | None = None) -> None:
        """Once a frame: each car's body, the race's time in seconds, and what events have done."""
        seconds, self.time, self.bodies = time - self.time, time, bodies
        if not 0 <= seconds < _LONGEST_FRAME:
            self._effects.clear()
            seconds = math.inf
        if standings is not None:
            self._follow_events(standings, seconds)
        if len(bodies):
            axes, ground = axes_of(bodies), self._ground_under(bodies["position"])
            self.cars.place(bodies, axes, ground, self._in_tunnel)
            self._effects.update(bodies, axes, ground, time)

    def draw(self, camera: Camera, viewport: Viewport) -> None:
        """Fills the viewport of the framebuffer in use."""
        context = self.gpu.context
        self.view = view = self._block.use(camera, viewport, self.time)
        context.clear(color=self._fog, viewport=viewport)
        context.enable_only(moderngl.NOTHING)
        self._sky.draw()
        self._grain.use(GRAIN_UNIT)
        begin_solids(context)
        seen = [car for car in self.cars.in_view(view) if car != camera.inside]
        self.cars.draw([car for car in seen if self.cars.solid[car]])
        self._track.draw(view, self.time, self._animations)
        if self._land:
            self._land.draw(view)
        context.disable(moderngl.CULL_FACE)
        context.fbo.depth_mask = False
        self._effects.draw_marks()
        self.cars.draw_shadows()
        self._effects.draw_particles()
        context.fbo.depth_mask = True
        context.enable(moderngl.CULL_FACE)
        self.cars.draw_ghosts([car for car in seen if not self.cars.solid[car]])

    def release(self) -> None:
        self.gpu.release()

    def _follow_events(self, standings: Standings, seconds: float) -> None:
        """Ghosts come after the standings' cars, and set off no events."""
        cars, self._animations = standings.cars, standings.animations
        self.camera_ceilings[: len(cars)] = cars["camera_ceiling"] / ONE
        inside = self._in_tunnel[: len(cars)]
        inside += (cars["in_tunnel"] - inside) * -math.expm1(-seconds / _TUNNEL_LAG)

    def _ground_under(self, positions: Floats) -> Ground:
        length = SHADOW_REACH + _PROBE_ABOVE
        starts = positions + np.array([0, 0, _PROBE_ABOVE])
        hits = self.solids.cast(starts, np.array([0, 0, -length]))
        return Ground(hits.shares * length - _PROBE_ABOVE, hits.normals, hits.brightness)


def begin_solids(context: moderngl.Context) -> None:
    context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE | moderngl.BLEND)
    context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
    context.depth_func = "<="
