"""Cameras that follow a car. They move by time, so every frame rate gives the same motion."""

import math

import numpy as np

from podrace.game.scene.bodies import LONGEST_MOVE
from podrace.game.scene.camera import Camera, axes_along
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.scene.scene import Scene
from podrace.sim.vectors import load, scaled
from podrace.support.records import Floats
from podrace.track.geometry import RIDE_HEIGHT, UP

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
_FEELERS = np.array([[0, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]) * 0.5


class CameraRig:
    def __init__(self, scene: Scene, kind: CameraKind | str = CameraKind.CHASE) -> None:
        self.kind = CameraKind(kind)
        self._scene = scene
        self.reset()

    def reset(self) -> None:
        """Cuts to the car at the next frame. A rescue or a change of car does so by itself."""
        self._followed: tuple[int, CameraKind, int] | None = None
        self._position = np.zeros(3)
        self._wanted = self._smooth = np.zeros((3, 3))
        self._reach = self._height = 1.0
        self._drop = 0.0

    def follow(self, car: int, seconds: float, look_back: bool = False) -> Camera:
        """The camera for the scene's latest bodies, `seconds` of the race after the last one."""
        body = self._scene.bodies[car]
        # Each is read once, since a record's fields are slow to read.
        position, velocity, forward, up = body.position.copy(), body.velocity, body.forward, body.up
        speed = math.hypot(*velocity.tolist())
        moved = math.dist(position.tolist(), self._position.tolist())
        followed = car, self.kind, int(body.rescues)
        cut = followed != self._followed or moved > LONGEST_MOVE
        self._followed, self._position = followed, position
        if self.kind == CameraKind.BONNET:
            heading, tilt, lags = forward, up, (_BONNET_LAG, 2 * _BONNET_LAG)
        else:
            heading, tilt = _chase_heading(forward, velocity, speed), UP + up * 0.6
            lags = _HEADING_LAG, _TILT_LAG
        wanted = np.array([heading, tilt, (speed, 0, 0)])
        self._ease(wanted, np.array([*lags, _SPEED_LAG])[:, None], math.inf if cut else seconds)
        axes = axes_along(self._smooth[0] * (-1 if look_back else 1), self._smooth[1])
        field = float(np.interp(self._smooth[2, 0], _SPEEDS, _FIELDS))
        rush = float(np.interp(self._smooth[2, 0], _SPEEDS, _RUSHES))
        if self.kind == CameraKind.BONNET:
            camera = self._on_bonnet(car, axes, field, look_back)
        else:
            camera = self._on_boom(car, axes, field, rush, math.inf if cut else seconds)
        if not rush:
            return camera
        travel = scaled(load(velocity), min(rush, 1) / max(speed, 1))
        shaken = _trembling(camera.axes, _TREMBLE * rush, self._scene.time)
        return camera._replace(axes=shaken, rush=travel)

    def _ease(self, wanted: Floats, lags: Floats, seconds: float) -> None:
        """The exact response of a lag to a target that moved evenly through the frame."""
        if seconds == math.inf:
            self._smooth = wanted
        elif seconds > 0:
            trail = (wanted - self._wanted) * (lags / seconds)
            left = (self._smooth - self._wanted + trail) * np.exp(-seconds / lags)
            self._smooth = wanted - trail + left
        self._wanted = wanted

    def _on_bonnet(self, car: int, axes: Floats, field: float, look_back: bool) -> Camera:
        body, cars = self._scene.bodies[car], self._scene.cars
        ahead, _, height = cars.models[car].bonnet
        step = body.forward * ahead + body.up * (height + cars.radii[car] - RIDE_HEIGHT)
        eye = self._position + step * self._room(self._position[None, None], step[None])[0]
        return Camera(eye, axes, field, car if look_back else None, car)

    def _on_boom(self, car: int, axes: Floats, field: float, rush: float, seconds: float) -> Camera:
        model = self._scene.cars.models[car]
        behind, above = _BOOMS.get(self.kind, _BOOMS[CameraKind.FAR])
        above *= 1 - _RUSH_SINKS * rush
        # As the view widens the boom shortens, so that the car keeps most of its size.
        roof = float(model.high[2])
        above = self._under_ceiling(car, roof + above, roof, seconds) - roof
        behind = (behind + roof) * (_FIELDS[0] / field) ** 0.8
        to_road = math.atan2(above + roof + RIDE_HEIGHT, behind)
        dip = to_road - math.atan(_TAIL_DOWN_THE_SCREEN * math.tan(field / 2))
        behind -= float(model.low[0])
        back, rise = -min(behind, _LONGEST_BOOM) * axes[0], (above - _PIVOT_HEIGHT) * axes[2]
        mast, booms, feelers = UP * (roof + _PIVOT_HEIGHT), [back, back + rise], _FEELERS @ axes
        pivot = self._position + mast
        # All in one cast, which has to be made again only under something very low.
        starts = np.array([self._position + 0 * feelers, pivot + feelers, pivot + feelers])
        upward, level, sloped = self._room(starts, np.array([mast, *booms]))
        if upward < 1:
            pivot = self._position + mast * upward
            level, sloped = self._room(np.array([pivot + feelers] * 2), np.array(booms))
        # Under a low roof the camera ducks, and keeps its distance.
        self._height = _let_out(self._height, sloped, seconds)
        self._reach = _let_out(self._reach, max(level, self._height), seconds)
        eye = pivot + back * self._reach + rise * min(self._height, self._reach)
        ahead = np.array([math.cos(dip), 0, -math.sin(dip)]) @ axes
        inside = car if self._reach < 0.12 else None
        return Camera(eye, axes_along(ahead, axes[2]), field, inside, car)

    def _under_ceiling(self, car: int, height: float, roof: float, seconds: float) -> float:
        """The boom's height above the car, which the track's events can hold down."""
        ceiling = float(self._scene.camera_ceilings[car]) or math.inf
        drop = max(height - max(ceiling, roof + _PIVOT_HEIGHT), 0)
        self._drop = drop + (self._drop - drop) * math.exp(-seconds / _CEILING_LAG)
        return height - self._drop

    def _room(self, starts: Floats, steps: Floats) -> list[float]:
        """The share of each step that can be taken from all its row of starts, and stop short."""
        stretches = 1 + _CLEARANCE / np.sqrt(np.square(steps).sum(axis=1) + 1e-9)
        rays = (steps * stretches[:, None]).repeat(starts.shape[1], axis=0)
        shares = self._scene.solids.cast(starts.reshape(-1, 3), rays).shares
        shares = shares.reshape(len(steps), -1).min(axis=1)
        return list(np.maximum((shares - 1) * stretches + 1, 0).tolist())


def _trembling(axes: Floats, angle: float, time: float) -> Floats:
    """By the clock, so that a replay trembles as the race did."""
    across = angle * math.sin(53 * time) * math.sin(17 * time)
    upward = angle * (0.6 * math.sin(71 * time) + 0.4 * math.sin(31 * time))
    turn: Floats = np.array([[1, across, upward], [-across, 1, 0], [-upward, 0, 1]])
    return turn @ axes


def _let_out(share: float, room: float, seconds: float) -> float:
    """In at once, since no frame may be drawn from inside a wall; out gently."""
    return min(room, room + (share - room) * math.exp(-seconds / _BOOM_LAG))


def _chase_heading(forward: Floats, velocity: Floats, speed: float) -> Floats:
    """Between the nose and the way the car is going, so that a slide shows as one."""
    onward = float(forward @ velocity)
    weight = 0.55 * min(max(onward / 20, 0), 1) / max(speed, 1)
    return forward * (1 - weight * speed) + velocity * weight
