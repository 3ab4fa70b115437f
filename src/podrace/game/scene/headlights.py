"""Headlights at night: beams in the haze, and the lamps that light the track."""

import numpy as np

from podrace.game.scene.camera import Camera
from podrace.game.scene.car_models import Cars
from podrace.game.scene.gpu import MOST_LAMPS, Gpu, Patches
from podrace.support.records import Floats
from podrace.track.geometry import lengths

_BEAM = np.dtype([("position", "f4", 3), ("direction", "f4", 3)])
_AIM = np.array([1.0, 0.0, -0.01])
_LAMP_HEIGHT = 0.9  # of the one lamp that stands for a car's pair, so that the road catches it
_FURTHEST_LAMP, _FADING_OVER = 250.0, 4.0


class Headlights:
    def __init__(self, gpu: Gpu, cars: Cars) -> None:
        self._cars = cars
        fronts = np.array([model.high for model in cars.models]).reshape(-1, 1, 3)
        self._pairs = fronts * [[0.95, 0.6, 0], [0.95, -0.6, 0]] + [0, 0, 0.15]
        self.beams = Patches(gpu, 4 * len(fronts), "beam", _BEAM)
        self._lamps, self._noses = np.zeros((0, 2, 3)), np.zeros((len(fronts), 3))

    def place(self, positions: Floats, axes: Floats) -> None:
        """Ghosts have none."""
        solid = self._cars.solid
        pairs = positions[:, None] + self._pairs @ axes
        self._noses = (pairs[:, 0] + pairs[:, 1]) / 2 + _LAMP_HEIGHT * axes[:, 2]
        pairs, aims = pairs[solid], _AIM @ axes[solid]
        quads = np.zeros((len(pairs), 2, 2), _BEAM)  # a beam and a glare for each lamp
        quads["position"], quads["direction"] = pairs[:, :, None], aims[:, None, None]
        self.beams.clear()
        self.beams.write(quads.reshape(-1, 1))
        self._lamps = np.stack([self._noses[solid], aims], axis=1)

    def nearest(self, camera: Camera) -> Floats:
        """`lamps` in common.glsl. One fades as another car is about to take its turn."""
        places, aims = self._lamps.swapaxes(0, 1)
        focus = camera.eye if camera.subject is None else self._noses[camera.subject]
        distances = lengths(places - focus)
        order = np.argsort(distances)
        chosen, limit = (
            order[:MOST_LAMPS],
            distances[order[MOST_LAMPS:]].min(initial=_FURTHEST_LAMP),
        )
        rows = np.zeros((MOST_LAMPS, 2, 4))
        used = rows[: len(chosen)]
        used[:, 0, :3], used[:, 1, :3] = places[chosen] - camera.eye, aims[chosen]
        used[:, 0, 3] = np.clip((limit - distances[chosen]) / _FADING_OVER, 0, 1)
        return rows
