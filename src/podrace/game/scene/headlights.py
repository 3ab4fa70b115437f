"""Headlights at night: beams in the haze, and the lamps that light the track."""

import math
from itertools import compress

from podrace.game.scene.bodies import Stance
from podrace.game.scene.camera import Camera
from podrace.game.scene.car_models import POSE, Cars
from podrace.game.scene.gpu import MOST_LAMPS, Gpu, Patches
from podrace.sim.vectors import clamp, minus, moved

_DIP = 0.01
_HEIGHT = 1.05  # of the one lamp that stands for a car's pair, so that the road catches it
_FURTHEST_LAMP, _FADING_OVER = 250.0, 4.0


class Headlights:
    def __init__(self, gpu: Gpu, cars: Cars) -> None:
        self._cars = cars
        self.beams = Patches(gpu, gpu.program("beam"), POSE, 4 * len(cars.models))
        self._stances: list[Stance] = []

    def place(self, stances: list[Stance]) -> None:
        """After the cars. Ghosts have none."""
        self._stances, lit = stances, compress(self._cars.poses, self._cars.solid)
        self.beams.replace(b"".join([pose * 16 for pose in lit]))

    def nearest(self, camera: Camera) -> list[float]:
        """`lamps` in common.glsl. One fades as another car is about to take its turn."""
        eye, numbers, cars = camera.eye.tolist(), list[float](), self._cars
        noses = [
            moved(moved(stance.position, stance.forward, 0.95 * model.high[0]), stance.up, _HEIGHT)
            for stance, model in zip(self._stances, cars.models, strict=False)
        ]
        focus = eye if camera.subject is None else noses[camera.subject]
        lit = compress(enumerate(noses), cars.solid)
        lamps = sorted([(math.dist(nose, focus), car) for car, nose in lit])
        limit = min(lamps[MOST_LAMPS][0], _FURTHEST_LAMP) if lamps[MOST_LAMPS:] else _FURTHEST_LAMP
        for distance, car in lamps[:MOST_LAMPS]:
            aim = moved(self._stances[car].forward, self._stances[car].up, -_DIP)
            strength = clamp((limit - distance) / _FADING_OVER, 0, 1)
            numbers += *minus(noses[car], eye), strength, *aim, 0
        return numbers
