"""Cameras beside the track, for replays. Each stands where it will see the car go by.

A shot depends only on the car and the time, so a seek shows what playing showed.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from podrace.game.scene.camera import Camera, looking_at
from podrace.game.scene.rays import Solids
from podrace.sim.state import Body
from podrace.support.records import Floats
from podrace.track.geometry import UP

SHOT_SECONDS = 3.0
_SIGHTINGS = np.array([0.0, 0.3, 0.62, 1.0])  # shares of a shot
_PASSES_AT = 2  # the sighting that the camera stands beside
# Ahead of the car, to one side, and above it. The last fits in a tunnel.
_STANDS = np.array([[6, 12, 4.5], [6, 8, 2.6], [8, 17, 10], [6, 6, 6], [9, 2.6, 2.2]])
_HALF_HEIGHT_SHOWN = 5.5  # units, at the car
_NARROWEST, _WIDEST = math.radians(5), math.radians(55)


class Trackside:
    def __init__(self, solids: Solids, body_at: Callable[[int, float], Body]) -> None:
        """`body_at` takes a car and a time in seconds."""
        self._solids, self._body_at = solids, body_at
        self._stand = lru_cache(maxsize=16)(self._clear_stand)

    def watch(self, car: int, position: Floats, seconds: float) -> Camera | None:
        """None for a shot in which every stand loses sight of the car."""
        eye, target = self._stand(car, int(seconds // SHOT_SECONDS)), position + 0.5 * UP
        if eye is None:
            return None
        field = 2 * math.atan2(_HALF_HEIGHT_SHOWN, math.dist(eye, target))
        return looking_at(eye, target, min(max(field, _NARROWEST), _WIDEST))._replace(subject=car)

    def _clear_stand(self, car: int, shot: int) -> Floats | None:
        bodies = [self._body_at(car, time) for time in (shot + _SIGHTINGS) * SHOT_SECONDS]
        targets, passing = np.array([b.position + UP for b in bodies]), bodies[_PASSES_AT]
        # Sides and heights take turns, so that one shot differs from the last.
        stands = np.vstack([np.roll(_STANDS[:3], -shot, axis=0), _STANDS[3:]])
        side = np.array([1, -1 if shot % 2 else 1, 1])
        both = np.stack([stands * side, stands * side * [1, -1, 1]], axis=1).reshape(-1, 3)
        eyes = passing.position + both @ np.array([passing.forward, passing.left, UP])
        for eye in eyes:
            if all(self._solids.sees(eye.tolist(), target) for target in targets.tolist()):
                return np.asarray(eye)
        return None
