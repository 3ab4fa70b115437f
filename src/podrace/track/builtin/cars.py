"""The eight built-in cars."""

import numpy as np

from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, Car, CarLook, CarSettings
from podrace.track.build.dressing.faces import between, quads, welded

SETTINGS = {
    "Ember": CarSettings(60, 60, 60, 60, 60),
    "Stiletto": CarSettings(55, 50, 55, 60, 80),
    "Mule": CarSettings(60, 70, 70, 50, 50),
    "Wasp": CarSettings(75, 50, 55, 70, 50),
    "Manta": CarSettings(50, 55, 70, 55, 70),
    "Anvil": CarSettings(70, 60, 55, 45, 70),
    "Scarab": CarSettings(60, 55, 75, 65, 45),
    "Comet": CarSettings(65, 50, 55, 60, 70),
}


def builtin_cars() -> list[Car]:
    wheels = np.array([[1.6, 1.2, 0], [1.6, -1.2, 0], [-1.6, 1.2, 0], [-1.6, -1.2, 0]])
    ring = np.array([[2, 1, 0], [-2, 1, 0], [-2, -1, 0], [2, -1, 0], [2, 1, 0]], np.float64)
    mesh = welded(quads(between(ring, ring * 0.3 + [0, 0, 1]), 0, light=1))
    wheel = welded(quads(between(ring * 0.2, ring * 0.1 + [0, 0, 0.4]), 0, light=0.2))
    page = np.full((128, 128, 3), 200, np.uint8)
    look = CarLook([[mesh] * len(BODY_PARTS)] * DAMAGE_STATES, [wheel] * 4, [page])
    return [Car(name, settings, wheels, 0.45, look) for name, settings in SETTINGS.items()]
