"""Skid marks, tyre smoke, sparks, the smoke of a wrecked engine, and dust at high speed."""

import math
from collections import deque
from random import Random

import moderngl

from podrace.game.scene.bodies import Stance, rows_of
from podrace.game.scene.camera import turned
from podrace.game.scene.car_models import Cars
from podrace.game.scene.gpu import TIME_WRAP, Colour, Gpu, Patches, float_fields, packed
from podrace.game.scene.rays import Solids
from podrace.sim.state import Body
from podrace.sim.vectors import UP, Vector, moved, scaled
from podrace.support.records import Table

_MARK = float_fields(position=3, uv=2, strength=1)
_PARTICLE = float_fields(position=3, velocity=3, born=1, life=1, colour=4)
_TICK = 1 / 30  # effects are made at this rate, whatever the frame rate
_LONGEST_LIFE = 1.1
_MOST_MARKS, _MOST_PARTICLES, _STREAKS = 1024, 512, 200
_LEAST_SLIP, _SPARKING_SPEED, _SMOKING_DAMAGE = 0.25, 6.0, 0.55
_SHARE_OF_SLIP = (0.5, 0.5, 1, 1)  # for each wheel
_SIDES = ((0.0, 1.05, 0.0), (0.0, -1.05, 0.0), (2.1, 0.0, 0.0), (-2.1, 0.0, 0.0))
_LONGEST_MARK = 12.0
_TYRE_HALF_WIDTH = 0.19
_SPARKS_A_TICK = 12
_TYRE_SMOKE = (0.4, 0.39, 0.38, 0.48)
_ENGINE_SMOKE = (0.04, 0.04, 0.04, 0.7)
_SPARK = (2.2, 1.4, 0.5, 0.0)

_Tread = tuple[Vector, bytes]  # where a tyre meets the road, and two corners of a mark there


class Trails:
    """When there is no more room, the oldest give way."""

    def __init__(self, gpu: Gpu, cars: Cars, solids: Solids) -> None:
        self._context, self._cars, self._solids = gpu.context, cars.models, solids
        self.marks = Patches(gpu, gpu.program("patch"), _MARK, _MOST_MARKS)
        self._particles = Patches(gpu, gpu.program("particle"), _PARTICLE, _MOST_PARTICLES)
        self._streak = gpu.program("streak")
        self._streaks = gpu.bare_quads(self._streak, _STREAKS)
        self._random = Random(0)
        self.clear()

    def clear(self) -> None:
        self._laid: deque[bytes] = deque(maxlen=_MOST_MARKS)
        self._born: deque[bytes] = deque(maxlen=_MOST_PARTICLES)
        self._time = self._last_born = -TIME_WRAP
        self._sparking: set[int] = set()
        self._treads: dict[int, list[_Tread]] = {}  # of each car that slid at the last tick
        self.marks.replace(())

    def update(self, bodies: Table[Body], time: float) -> None:
        """After the cars are placed. Ghosts leave nothing."""
        touches = rows_of(bodies, "scraping", "speed", "impact")
        for car, (scraping, speed, impact) in enumerate(touches):
            if max(abs(speed) if scraping else 0, impact) > _SPARKING_SPEED:
                self._sparking.add(car)
        if time // _TICK == self._time // _TICK:
            return
        self._time, had_slid = time, bool(self._treads)
        states = rows_of(bodies, "velocity", "wheels_down", "slip", "damage")
        for car, (velocity, wheels, slip, damage) in enumerate(states):
            stance, solid = self._cars[car].stance, self._cars[car].solid
            is_sliding = solid and wheels > 2 and slip > _LEAST_SLIP and stance.drop < 1.5
            if is_sliding or car in self._treads:
                self._skid(car, velocity, slip * is_sliding)
            if solid and car in self._sparking:
                self._spark(stance, velocity)
            if solid and sum(damage) > 6 * _SMOKING_DAMAGE:
                self._emit(stance.at(1.0, 0, 0.6), scaled(velocity, 0.95), 0.7, 0.9, _ENGINE_SMOKE)
        self._sparking.clear()
        if had_slid:
            self.marks.replace(self._laid)
        if self._last_born == time:
            self._particles.replace(self._born)
        elif time - self._last_born > _LONGEST_LIFE:
            self._born.clear()

    def draw_streaks(self, rush: Vector) -> None:
        strength = math.hypot(*rush) + 1e-9
        self._streak["rush"] = (*scaled(rush, 1 / strength), strength)
        self._streaks.render()

    def draw_particles(self) -> None:
        self._context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        if self._born:
            self._particles.draw()

    def _skid(self, car: int, velocity: Vector, slip: float) -> None:
        stance, drift, treads = self._cars[car].stance, scaled(velocity, 0.85), []
        axes, (nx, ny, nz) = stance.axes, stance.road.normal
        for hub, share in zip(self._cars[car].hubs, _SHARE_OF_SLIP, strict=True):
            x, y, _ = turned(axes, *hub)
            z = -stance.drop - (x * nx + y * ny) / max(nz, 0.3)
            contact, strength = moved(stance.position, (x, y, z), 1), 0.55 * slip * share
            edges = [(*moved(contact, axes[1], side * _TYRE_HALF_WIDTH), side) for side in (-1, 1)]
            treads.append((contact, b"".join([packed([*edge, 0, strength]) for edge in edges])))
            if slip * share**2 > self._random.random():
                self._emit(moved(contact, UP, 0.25), drift, 0.9, _LONGEST_LIFE, _TYRE_SMOKE)
        for (start, behind), (end, ahead) in zip(self._treads.pop(car, ()), treads, strict=False):
            if math.dist(start, end) < _LONGEST_MARK:
                self._laid.append(behind + ahead)
        if slip:
            self._treads[car] = treads

    def _spark(self, stance: Stance, velocity: Vector) -> None:
        """From the side that a wall is nearest to, or else from underneath."""
        start, axes = stance.at(0, 0, 0.3), stance.axes
        hits = [self._solids.cast(start, scaled(turned(axes, *side), 2)) for side in _SIDES]
        hit, side = min(zip(hits, _SIDES, strict=True), key=lambda each: each[0].share)
        point = stance.at(*side if hit.share < 1 else (0, 0, -0.3))
        speed = moved(moved(scaled(velocity, 0.97), hit.normal, 1.5), UP, 2)
        for _ in range(_SPARKS_A_TICK):
            self._emit(point, speed, 2.2, 0.45, _SPARK)

    def _emit(self, point: Vector, speed: Vector, scatter: float, life: float, ink: Colour) -> None:
        # Spread back over the tick, or they would come in clumps.
        random, self._last_born = self._random, self._time
        early, life = random.random() * _TICK, life * random.uniform(0.6, 1)
        flight = *moved(point, speed, -early), *[random.gauss(each, scatter) for each in speed]
        self._born.append(packed([*flight, self._time % TIME_WRAP - early, life, *ink]) * 4)
