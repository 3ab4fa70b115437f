"""Headlights at night: beams in the haze, and the lamps that light the track."""

import math

import numpy as np

from podrace.game.scene.bodies import Stance
from podrace.game.scene.camera import Camera, turned
from podrace.game.scene.car_models import Cars
from podrace.game.scene.gpu import MOST_LAMPS, Gpu, Patches, packed
from podrace.sim.vectors import ZERO, Vector, clamp, minus

_BEAM = np.dtype([("position", "f4", 3), ("direction", "f4", 3)])
_AIM = (1.0, 0.0, -0.01)
_HEIGHT = 0.15
_LAMP_HEIGHT = 1.05  # of the one lamp that stands for a car's pair, so that the road catches it
_FURTHEST_LAMP, _FADING_OVER = 250.0, 4.0


class Headlights:
    def __init__(self, gpu: Gpu, cars: Cars) -> None:
        self._cars = cars
        self.beams = Patches(gpu, 4 * len(cars.models), "beam", _BEAM)
        self._lamps: list[tuple[Vector, Vector]] = []  # a place and an aim
        self._noses = [ZERO] * len(cars.models)

    def place(self, stances: list[Stance]) -> None:
        """Ghosts have none."""
        self._lamps, corners = [], b""
        for car, stance in enumerate(stances):
            front, side, _ = self._cars.models[car].high
            self._noses[car] = stance.at(0.95 * front, 0, _LAMP_HEIGHT)
            if self._cars.solid[car]:
                aim = turned(stance.axes, *_AIM)
                self._lamps.append((self._noses[car], aim))
                for aside in (0.6 * side, -0.6 * side):  # each has a beam's quad, and a glare's
                    corners += packed(stance.at(0.95 * front, aside, _HEIGHT) + aim) * 8
        self.beams.replace(corners)

    def nearest(self, camera: Camera) -> list[float]:
        """`lamps` in common.glsl. One fades as another car is about to take its turn."""
        eye, numbers = camera.eye.tolist(), list[float]()
        focus = eye if camera.subject is None else self._noses[camera.subject]
        lamps = sorted((math.dist(place, focus), place, aim) for place, aim in self._lamps)
        limit = min([_FURTHEST_LAMP, *(lamp[0] for lamp in lamps[MOST_LAMPS:])])
        for distance, place, aim in lamps[:MOST_LAMPS]:
            numbers += *minus(place, eye), clamp((limit - distance) / _FADING_OVER, 0, 1), *aim, 0
        return numbers
