"""Skid marks, tyre smoke, sparks, the smoke of a wrecked engine, and dust at high speed."""

import math

import moderngl
import numpy as np

from podrace.game.scene.car_models import Cars, RoadBelow, heights_on
from podrace.game.scene.gpu import PATCH, TIME_WRAP, Gpu, Patches, quad_indices
from podrace.game.scene.rays import Solids
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, scaled
from podrace.support.records import Floats, Table

_PARTICLE = np.dtype(
    [
        ("position", "f4", 3),
        ("velocity", "f4", 3),
        ("born", "f4"),
        ("life", "f4"),
        ("colour", "f4", 4),
    ]
)
_TICK = 1 / 30  # effects are made at this rate, whatever the frame rate
_LONGEST_LIFE = 1.1
_MOST_MARKS, _MOST_PARTICLES, _STREAKS = 1024, 512, 200
_LEAST_SLIP, _SPARKING_SPEED, _SMOKING_DAMAGE = 0.25, 6.0, 0.55
_SHARE_OF_SLIP = np.array([0.5, 0.5, 1, 1])  # for each wheel
_SIDES = np.array([[0, 1.05, 0], [0, -1.05, 0], [2.1, 0, 0], [-2.1, 0, 0]])
_LONGEST_MARK = 12.0
_TYRE_HALF_WIDTH = 0.19
_SPARKS_A_TICK = 12
_TYRE_SMOKE = np.array([0.4, 0.39, 0.38, 0.48])
_ENGINE_SMOKE = np.array([0.04, 0.04, 0.04, 0.7])
_SPARK = np.array([2.2, 1.4, 0.5, 0.0])


class Trails:
    def __init__(self, gpu: Gpu, cars: Cars, solids: Solids) -> None:
        self._context = gpu.context
        self._cars = cars
        self._solids = solids
        self.marks = Patches(gpu, _MOST_MARKS)
        self._particles = Patches(gpu, _MOST_PARTICLES, "particle", _PARTICLE)
        self._streak = gpu.program("streak")
        indices = gpu.buffer(quad_indices(_STREAKS))
        self._streaks = gpu.keep(gpu.context.vertex_array(self._streak, [], indices))
        self._random = np.random.default_rng(0)
        self.clear()

    def clear(self) -> None:
        self.marks.clear()
        self._particles.clear()
        self._time = self._last_born = -TIME_WRAP
        self._sparking = np.zeros(len(self._cars.hubs), bool)
        self._treads = np.zeros((len(self._cars.hubs), 4, 2, 3))
        self._skids = np.zeros((len(self._cars.hubs), 4))

    def update(self, bodies: Table[Body], axes: Floats, ground: RoadBelow, time: float) -> None:
        rubbing = (bodies["scraping"] != 0) & (np.abs(bodies["speed"]) > _SPARKING_SPEED)
        self._sparking |= rubbing | (bodies["impact"] > _SPARKING_SPEED)
        if time // _TICK == self._time // _TICK:
            return
        self._time = time
        if time - self._last_born > _LONGEST_LIFE:
            self._particles.clear()
        solid = self._cars.solid
        sliding = solid & (bodies["wheels_down"] > 2) & (bodies["slip"] > _LEAST_SLIP)
        skids = (bodies["slip"] * (sliding & (ground.drops < 1.5)))[:, None] * _SHARE_OF_SLIP
        if skids.any() or self._skids.any():
            self._skid(bodies, axes, ground, skids)
        for car in np.flatnonzero(self._sparking & solid):
            self._spark(bodies[car], axes[car])
        self._sparking[:] = False
        if (smoking := (bodies["damage"].sum(axis=1) > 6 * _SMOKING_DAMAGE) & solid).any():
            bonnets = bodies["position"][smoking] + np.array([1.0, 0, 0.6]) @ axes[smoking]
            self._emit(bonnets, bodies["velocity"][smoking] * 0.95, 0.7, 0.9, _ENGINE_SMOKE)

    def draw_streaks(self, rush: Vector) -> None:
        strength = math.hypot(*rush) + 1e-9
        self._streak["rush"] = (*scaled(rush, 1 / strength), strength)
        self._streaks.render(moderngl.TRIANGLES, 6 * _STREAKS)

    def draw_particles(self) -> None:
        self._context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        self._particles.draw()

    def _skid(self, bodies: Table[Body], axes: Floats, ground: RoadBelow, skids: Floats) -> None:
        offsets = self._cars.hubs @ axes
        offsets[..., 2] = heights_on(ground, offsets)
        contacts = bodies["position"][:, None] + offsets
        across = axes[:, None, None, 1] * np.array([[-_TYRE_HALF_WIDTH], [_TYRE_HALF_WIDTH]])
        treads = contacts[:, :, None] + across
        near = np.abs(treads - self._treads).max(axis=(2, 3)) < _LONGEST_MARK
        marking = (skids + self._skids > 0) & near
        marks = np.zeros((int(marking.sum()), 4), PATCH)
        marks["position"] = np.concatenate([self._treads[marking], treads[marking]], axis=1)
        marks["uv"][..., 0] = -1, 1, -1, 1
        marks["strength"][:, :2] = self._skids[marking, None] * 0.55
        marks["strength"][:, 2:] = skids[marking, None] * 0.55
        self.marks.write(marks)
        self._treads, self._skids = treads, skids
        car, wheel = np.nonzero(skids * _SHARE_OF_SLIP > self._random.random(skids.shape))
        rising = contacts[car, wheel] + [0, 0, 0.25]
        self._emit(rising, bodies["velocity"][car] * 0.85, 0.9, _LONGEST_LIFE, _TYRE_SMOKE)

    def _spark(self, body: Body, axes: Floats) -> None:
        """From the side that a wall is nearest to, or else from underneath."""
        feelers = _SIDES @ axes
        hits = self._solids.cast(np.tile(body.position + axes[2] * 0.3, (4, 1)), feelers * 2)
        side = int(hits.shares.argmin())
        offset = feelers[side] if hits.shares[side] < 1 else -0.3 * axes[2]
        points = np.tile(body.position + offset, (_SPARKS_A_TICK, 1))
        speed = body.velocity * 0.97 + hits.normals[side] * 1.5 + [0, 0, 2]
        self._emit(points, speed, 2.2, 0.45, _SPARK)

    def _emit(
        self, points: Floats, speeds: Floats, scatter: float, life: float, colour: Floats
    ) -> None:
        born = np.zeros(len(points), _PARTICLE)
        # Spread back over the tick, or they would come in clumps.
        early = self._random.random(len(points)) * _TICK
        born["position"] = points - speeds * early[:, None]
        born["velocity"] = speeds + self._random.normal(0, scatter, points.shape)
        born["born"] = self._time % TIME_WRAP - early
        born["life"] = life * self._random.uniform(0.6, 1, len(points))
        born["colour"] = colour
        self._particles.write(born[:, None])
        self._last_born = self._time
