"""Skid marks, tyre smoke, sparks, the smoke of a wrecked engine, and dust at high speed."""

import math

import moderngl
import numpy as np

from podrace.game.scene.bodies import Stance, rows_of
from podrace.game.scene.camera import turned
from podrace.game.scene.car_models import Cars
from podrace.game.scene.gpu import TIME_WRAP, Gpu, Patches, float_fields, quad_indices
from podrace.game.scene.rays import Solids
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, moved, scaled
from podrace.support.records import Floats, Table

_MARK = float_fields(position=3, uv=2, strength=1)
_PARTICLE = float_fields(position=3, velocity=3, born=1, life=1, colour=4)
_TICK = 1 / 30  # effects are made at this rate, whatever the frame rate
_LONGEST_LIFE = 1.1
_MOST_MARKS, _MOST_PARTICLES, _STREAKS = 1024, 512, 200
_LEAST_SLIP, _SPARKING_SPEED, _SMOKING_DAMAGE = 0.25, 6.0, 0.55
_SHARE_OF_SLIP = np.array([0.5, 0.5, 1, 1])  # for each wheel
_SIDES = ((0.0, 1.05, 0.0), (0.0, -1.05, 0.0), (2.1, 0.0, 0.0), (-2.1, 0.0, 0.0))
_LONGEST_MARK = 12.0
_TYRE_HALF_WIDTH = 0.19
_SPARKS_A_TICK = 12
_TYRE_SMOKE = np.array([0.4, 0.39, 0.38, 0.48])
_ENGINE_SMOKE = np.array([0.04, 0.04, 0.04, 0.7])
_SPARK = np.array([2.2, 1.4, 0.5, 0.0])


class Trails:
    def __init__(self, gpu: Gpu, cars: Cars, solids: Solids) -> None:
        self._context, self._cars, self._solids = gpu.context, cars.models, solids
        self._hubs = np.array([model.hubs for model in cars.models])
        self.marks = Patches(gpu, gpu.program("patch"), _MARK, _MOST_MARKS)
        self._particles = Patches(gpu, gpu.program("particle"), _PARTICLE, _MOST_PARTICLES)
        self._streak = gpu.program("streak")
        indices = gpu.buffer(quad_indices(_STREAKS))
        self._streaks = gpu.keep(gpu.context.vertex_array(self._streak, [], indices))
        self._random = np.random.default_rng(0)
        self.clear()

    def clear(self) -> None:
        self.marks.clear()
        self._particles.clear()
        self._time = self._last_born = -TIME_WRAP
        self._sparking: set[int] = set()
        self._treads = np.zeros((len(self._cars), 4, 2, 3))
        self._skids = [0.0] * len(self._cars)

    def update(self, bodies: Table[Body], time: float) -> None:
        """After the cars are placed. Ghosts leave nothing."""
        touches = rows_of(bodies, "scraping", "speed", "impact")
        for car, (scraping, speed, impact) in enumerate(touches):
            if max(abs(speed) if scraping else 0, impact) > _SPARKING_SPEED:
                self._sparking.add(car)
        if time // _TICK == self._time // _TICK:
            return
        self._time = time
        if time - self._last_born > _LONGEST_LIFE:
            self._particles.clear()
        skids, smoking, velocities = [], [], bodies["velocity"]
        states = rows_of(bodies, "wheels_down", "slip", "damage")
        for car, (wheels, slip, damage) in enumerate(states):
            solid, drop = self._cars[car].solid, self._cars[car].stance.drop
            skids.append(slip * (solid and wheels > 2 and slip > _LEAST_SLIP and drop < 1.5))
            smoking += [car] * (solid and sum(damage) > 6 * _SMOKING_DAMAGE)
        if any(skids) or any(self._skids):
            self._skid(velocities, skids)
        for car in sorted(self._sparking):
            if self._cars[car].solid:
                self._spark(velocities[car], self._cars[car].stance)
        self._sparking.clear()
        if smoking:
            bonnets = np.array([self._cars[car].stance.at(1.0, 0, 0.6) for car in smoking])
            self._emit(bonnets, velocities[smoking] * 0.95, 0.7, 0.9, _ENGINE_SMOKE)

    def draw_streaks(self, rush: Vector) -> None:
        strength = math.hypot(*rush) + 1e-9
        self._streak["rush"] = (*scaled(rush, 1 / strength), strength)
        self._streaks.render(moderngl.TRIANGLES, 6 * _STREAKS)

    def draw_particles(self) -> None:
        self._context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        self._particles.draw()

    def _skid(self, velocities: Floats, slips: list[float]) -> None:
        stances = [car.stance for car in self._cars]
        axes = np.array([stance.axes for stance in stances])
        roads = np.array([(*each.position, each.drop, *each.road.normal) for each in stances])
        positions, drops, normals = roads[:, None, :3], roads[:, 3:4], roads[:, 4:, None]
        offsets, slopes = self._hubs @ axes, normals[:, :2] / np.maximum(normals[:, 2:], 0.3)
        offsets[..., 2] = -drops - (offsets[..., :2] @ slopes)[..., 0]
        contacts = positions + offsets
        across = axes[:, None, None, 1] * np.array([[-_TYRE_HALF_WIDTH], [_TYRE_HALF_WIDTH]])
        before, skids = np.array([self._skids, slips])[..., None] * _SHARE_OF_SLIP
        treads = contacts[:, :, None] + across
        near = np.abs(treads - self._treads).max(axis=(2, 3)) < _LONGEST_MARK
        marking = (skids + before > 0) & near
        marks = np.zeros((int(marking.sum()), 4), _MARK)
        marks["position"] = np.concatenate([self._treads[marking], treads[marking]], axis=1)
        marks["uv"][..., 0] = -1, 1, -1, 1
        marks["strength"][:, :2] = before[marking, None] * 0.55
        marks["strength"][:, 2:] = skids[marking, None] * 0.55
        self.marks.write(marks)
        self._treads, self._skids = treads, slips
        car, wheel = np.nonzero(skids * _SHARE_OF_SLIP > self._random.random(skids.shape))
        rising = contacts[car, wheel] + [0, 0, 0.25]
        self._emit(rising, velocities[car] * 0.85, 0.9, _LONGEST_LIFE, _TYRE_SMOKE)

    def _spark(self, velocity: Floats, stance: Stance) -> None:
        """From the side that a wall is nearest to, or else from underneath."""
        start, steps = stance.at(0, 0, 0.3), (turned(stance.axes, *side) for side in _SIDES)
        hits = [self._solids.cast(start, scaled(step, 2)) for step in steps]
        hit, side = min(zip(hits, _SIDES, strict=True), key=lambda each: each[0].share)
        points = np.array([stance.at(*side if hit.share < 1 else (0, 0, -0.3))] * _SPARKS_A_TICK)
        speed = velocity * 0.97 + moved((0, 0, 2), hit.normal, 1.5)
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
