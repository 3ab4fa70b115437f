"""Cameras that follow a car. They move by time, so every frame rate gives the same motion."""

import math
from enum import StrEnum

import numpy as np

from podrace.game.scene.camera import Camera, axes_along
from podrace.game.scene.poses import LONGEST_MOVE
from podrace.game.scene.scene import Scene
from podrace.support.records import Floats


class CameraKind(StrEnum):
    CHASE = "chase"
    FAR = "far"
    BONNET = "bonnet"

    def following(self) -> "CameraKind":
        kinds = list(CameraKind)
        return kinds[(kinds.index(self) + 1) % len(kinds)]


# Behind the car's tail, and above its roof.
_BOOMS = {CameraKind.CHASE: (5.3, 1.5), CameraKind.FAR: (9.0, 3.4)}
_LONGEST_BOOM = 12.0
_AIM_AHEAD = 7.0
_TOP_SPEED = 85.0
_FIELD_AT_REST, _FIELD_AT_TOP_SPEED = math.radians(52), math.radians(66)
# The seconds in which each lag falls to 37%.
_HEADING_LAG, _TILT_LAG, _SPEED_LAG, _BOOM_LAG, _BONNET_LAG = 0.16, 0.3, 0.6, 0.35, 0.04
_CLEARANCE = 0.5  # more than the distance to a corner of the near plane
_UP = np.array([0.0, 0.0, 1.0])
_FEELERS = np.array([[0, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]) * _CLEARANCE


class CameraRig:
    def __init__(self, scene: Scene, kind: CameraKind | str = CameraKind.CHASE) -> None:
        self.kind = CameraKind(kind)
        self._scene = scene
        self.reset()

    def reset(self) -> None:
        """Cuts to the car at the next frame. A rescue or a change of car does so by itself."""
        self._followed: tuple[int, CameraKind] | None = None
        self._position = np.zeros(3)
        self._wanted = self._smooth = np.zeros((3, 3))
        self._reach = 1.0

    def follow(self, car: int, seconds: float, look_back: bool = False) -> Camera:
        """The camera for the scene's latest bodies, `seconds` of the race after the last one."""
        body = self._scene.bodies[car]
        speed = math.hypot(*body.velocity.tolist())
        moved = math.dist(body.position.tolist(), self._position.tolist())
        cut = self._followed != (car, self.kind) or moved > min(LONGEST_MOVE, 3 + 250 * seconds)
        self._followed, self._position = (car, self.kind), body.position.copy()
        if self.kind == CameraKind.BONNET:
            heading, tilt, lags = body.forward, body.up, (_BONNET_LAG, 2 * _BONNET_LAG)
        else:
            heading, tilt = _chase_heading(body.forward, body.velocity, speed), _UP + body.up * 0.6
            lags = _HEADING_LAG, _TILT_LAG
        wanted = np.array([heading, tilt, (min(speed / _TOP_SPEED, 1.2), 0, 0)])
        self._ease(wanted, np.array([*lags, _SPEED_LAG])[:, None], math.inf if cut else seconds)
        axes = axes_along(self._smooth[0] * (-1 if look_back else 1), self._smooth[1])
        rush = float(self._smooth[2, 0]) ** 2
        field = _FIELD_AT_REST + (_FIELD_AT_TOP_SPEED - _FIELD_AT_REST) * rush
        if self.kind == CameraKind.BONNET:
            return self._on_bonnet(car, axes, field)
        return self._on_boom(car, axes, field, math.inf if cut else seconds)

    def _ease(self, wanted: Floats, lags: Floats, seconds: float) -> None:
        """The exact response of a lag to a target that moved evenly through the frame."""
        if seconds == math.inf:
            self._smooth = wanted
        elif seconds > 0:
            trail = (wanted - self._wanted) * (lags / seconds)
            left = (self._smooth - self._wanted + trail) * np.exp(-seconds / lags)
            self._smooth = wanted - trail + left
        self._wanted = wanted

    def _on_bonnet(self, car: int, axes: Floats, field: float) -> Camera:
        # Well inside the body's outline, which the physics keeps out of walls.
        height = max(float(self._scene.cars.models[car].high[2]) * 0.9, 0.6)
        lift = self._scene.bodies[car].up * height
        return Camera(self._position + lift * self._room(self._position, lift), axes, field, car)

    def _on_boom(self, car: int, axes: Floats, field: float, seconds: float) -> Camera:
        model = self._scene.cars.models[car]
        behind, above = _BOOMS[self.kind]
        # As the view widens the boom shortens, so that the car keeps most of its size.
        behind = behind * (_FIELD_AT_REST / field) ** 0.8 - float(model.low[0])
        lift = _UP * (float(model.high[2]) + 0.7)
        pivot = self._position + lift * self._room(self._position, lift)
        boom = np.array([-min(behind, _LONGEST_BOOM), 0, above - 0.7]) @ axes
        room = self._room(pivot, boom, _FEELERS @ axes)
        # In at once, since no frame may be drawn from inside a wall; out gently.
        self._reach = min(room, room + (self._reach - room) * math.exp(-seconds / _BOOM_LAG))
        eye = pivot + boom * self._reach
        aim = self._position + np.array([_AIM_AHEAD, 0, float(model.high[2])]) @ axes
        inside = car if self._reach < 0.12 else None
        return Camera(eye, axes_along(aim - eye, axes[2]), field, inside)

    def _room(self, start: Floats, step: Floats, feelers: Floats = _FEELERS[:1]) -> float:
        """The share of a step that can be taken and leave clearance all round."""
        stretch = 1 + _CLEARANCE / max(math.hypot(*step.tolist()), 1e-6)
        starts = np.broadcast_to(start, feelers.shape)
        share = float(self._scene.solids.cast(starts, step * stretch + feelers).shares.min())
        return max(share * stretch - (stretch - 1), 0.0)


def _chase_heading(forward: Floats, velocity: Floats, speed: float) -> Floats:
    """Between the nose and the way the car is going, so that a slide shows as one."""
    onward = float(forward @ velocity)
    weight = 0.55 * min(max(onward / 20, 0), 1) / max(speed, 1)
    return forward * (1 - weight * speed) + velocity * weight
