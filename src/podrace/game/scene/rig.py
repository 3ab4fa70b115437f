"""Cameras that follow a car. They move by time, so every frame rate gives the same motion."""

import math
from bisect import bisect
from collections.abc import Sequence

import numpy as np

from podrace.game.scene.bodies import LONGEST_MOVE
from podrace.game.scene.camera import Axes, Camera, axes_along, turned
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.scene.scene import Scene
from podrace.sim.vectors import UP, ZERO, Vector, clamp, dot, moved, scaled
from podrace.track.geometry import RIDE_HEIGHT

# Behind the car's tail, and above its roof.
_BOOMS = {CameraKind.CHASE: (4.9, 1.35), CameraKind.FAR: (8.4, 3.4)}
_LONGEST_BOOM = 11.5
_TAIL_DOWN_THE_SCREEN = 0.72  # from the middle, whatever the size of the car
# The view widens a little up to 200 km/h, and from there to 300 it rushes: it widens a lot,
# sinks towards the road, trembles, and is streaked with dust.
_SPEEDS = (0.0, 55.0, 82.0, 100.0)
_FIELDS = tuple(map(math.radians, (52, 58, 77, 81)))
_RUSHES = (0.0, 0.0, 1.0, 1.2)
_RUSH_SINKS = 0.4  # of the height above the roof
_TREMBLE = 0.0022  # radians
# The seconds in which each lag falls to 37%.
_HEADING_LAG, _TILT_LAG, _SPEED_LAG, _BOOM_LAG, _BONNET_LAG = 0.12, 0.3, 0.6, 0.35, 0.04
_CEILING_LAG = 0.15
_PIVOT_HEIGHT = 0.7  # above the roof
_CLEARANCE = 0.6  # more than the distance to a corner of the near plane
_FEELER = 0.5  # how far to each side of the boom, and over and under it, must be clear


class CameraRig:
    def __init__(self, scene: Scene, kind: CameraKind | str = CameraKind.CHASE) -> None:
        self.kind = CameraKind(kind)
        self._scene = scene
        self.reset()

    def reset(self) -> None:
        """Cuts to the car at the next frame. A rescue or a change of car does so by itself."""
        self._followed: tuple[int, CameraKind, int] | None = None
        self._position = ZERO
        self._wanted = self._smooth = [0.0] * 7  # a heading, a tilt and a speed
        self._reach = self._height = 1.0
        self._drop = 0.0

    def follow(self, car: int, seconds: float, look_back: bool = False) -> Camera:
        """The camera for the scene's latest bodies, `seconds` of the race after the last one."""
        bodies, names = self._scene.bodies, ("position", "velocity", "forward", "up", "rescues")
        position, velocity, forward, up, rescues = (bodies[name][car].tolist() for name in names)
        followed, speed = (car, self.kind, rescues), math.hypot(*velocity)
        if followed != self._followed or math.dist(position, self._position) > LONGEST_MOVE:
            seconds = math.inf
        self._followed, self._position = followed, position
        if self.kind == CameraKind.BONNET:
            heading, tilt, lags = forward, up, [_BONNET_LAG] * 3 + [2 * _BONNET_LAG] * 3
        else:
            heading, tilt = _chase_heading(forward, velocity, speed), moved(UP, up, 0.6)
            lags = [_HEADING_LAG] * 3 + [_TILT_LAG] * 3
        wanted = [*heading, *tilt, speed]
        x, y, z, tilt_x, tilt_y, tilt_z, pace = self._eased(wanted, [*lags, _SPEED_LAG], seconds)
        axes = axes_along((-x, -y, -z) if look_back else (x, y, z), (tilt_x, tilt_y, tilt_z))
        field, rush = _at_speed(pace, _FIELDS), _at_speed(pace, _RUSHES)
        if self.kind == CameraKind.BONNET:
            ahead, height = self._scene.cars.models[car].bonnet
            step = moved(scaled(forward, ahead), up, height)
            eye, is_inside = moved(position, step, self._room(position, step)), look_back
        else:
            eye, axes = self._on_boom(car, axes, field, rush, seconds)
            is_inside = self._reach < 0.12
        travel = scaled(velocity, min(rush, 1) / max(speed, 1)) if rush else None
        shaken = np.array(_trembling(axes, _TREMBLE * rush, self._scene.time))
        return Camera(np.array(eye), shaken, field, car if is_inside else None, car, travel)

    def _eased(self, wanted: list[float], lags: list[float], seconds: float) -> list[float]:
        """The exact response of a lag to a target that moved evenly through the frame."""
        if seconds > 0:
            rows, self._smooth = zip(self._smooth, self._wanted, wanted, lags, strict=True), []
            for smooth, before, now, lag in rows:
                trail = (now - before) * lag / seconds
                left = (smooth - before + trail) * math.exp(-seconds / lag)
                self._smooth.append(now - trail + left)
        self._wanted = wanted
        return self._smooth

    def _on_boom(
        self, car: int, axes: Axes, field: float, rush: float, seconds: float
    ) -> tuple[Vector, Axes]:
        model = self._scene.cars.models[car]
        behind, above = _BOOMS.get(self.kind, _BOOMS[CameraKind.FAR])
        above *= 1 - _RUSH_SINKS * rush
        roof = model.high[2]
        # The track's events can hold the boom down.
        ceiling = max((model.camera_ceiling or math.inf) - roof, _PIVOT_HEIGHT)
        drop = max(above - ceiling, 0)
        self._drop = drop + (self._drop - drop) * math.exp(-seconds / _CEILING_LAG)
        above -= self._drop
        # As the view widens the boom shortens, so that the car keeps most of its size.
        behind = (behind + roof) * (_FIELDS[0] / field) ** 0.8
        to_road = math.atan2(above + roof + RIDE_HEIGHT, behind)
        dip = to_road - math.atan(_TAIL_DOWN_THE_SCREEN * math.tan(field / 2))
        back, rise = -min(behind - model.low[0], _LONGEST_BOOM), above - _PIVOT_HEIGHT
        mast = scaled(UP, roof + _PIVOT_HEIGHT)
        pivot = moved(self._position, mast, self._room(self._position, mast))
        feelers = [scaled(axis, way) for axis in axes[1:] for way in (_FEELER, -_FEELER)]
        sloped = self._room(pivot, turned(axes, back, 0, rise), feelers)
        # Under a low roof the camera ducks, and keeps its distance.
        self._height = _let_out(self._height, sloped, seconds)
        level = 1.0 if self._height == 1 else self._room(pivot, scaled(axes[0], back), feelers)
        self._reach = _let_out(self._reach, max(level, self._height), seconds)
        boom = turned(axes, back * self._reach, 0, rise * min(self._height, self._reach))
        ahead = turned(axes, math.cos(dip), 0, -math.sin(dip))
        return moved(pivot, boom, 1), axes_along(ahead, axes[2])

    def _room(self, start: Vector, step: Vector, feelers: Sequence[Vector] = ()) -> float:
        """The share of the step that can be taken, beside the start too, and stop short."""
        stretch = 1 + _CLEARANCE / math.sqrt(dot(step, step) + 1e-9)
        hit = self._scene.solids.cast(start, scaled(step, stretch), feelers)
        return max((hit.share - 1) * stretch + 1, 0)


def _at_speed(speed: float, values: Sequence[float]) -> float:
    step = min(bisect(_SPEEDS, speed, lo=1), len(_SPEEDS) - 1)
    share = clamp((speed - _SPEEDS[step - 1]) / (_SPEEDS[step] - _SPEEDS[step - 1]), 0, 1)
    return values[step - 1] + (values[step] - values[step - 1]) * share


def _trembling(axes: Axes, angle: float, time: float) -> Axes:
    """By the clock, so that a replay trembles as the race did."""
    across = angle * math.sin(53 * time) * math.sin(17 * time)
    upward = angle * (0.6 * math.sin(71 * time) + 0.4 * math.sin(31 * time))
    return turned(axes, 1, across, upward), turned(axes, -across, 1, 0), turned(axes, -upward, 0, 1)


def _let_out(share: float, room: float, seconds: float) -> float:
    """In at once, since no frame may be drawn from inside a wall; out gently."""
    return min(room, room + (share - room) * math.exp(-seconds / _BOOM_LAG))


def _chase_heading(forward: Vector, velocity: Vector, speed: float) -> Vector:
    """Between the nose and the way the car is going, so that a slide shows as one."""
    weight = 0.55 * clamp(dot(forward, velocity) / 20, 0, 1) / max(speed, 1)
    return moved(scaled(forward, 1 - weight * speed), velocity, weight)
