"""The looks that a track can have. All are places on Io."""

from typing import NamedTuple

import numpy as np

from podrace.support.records import Floats

Colours = tuple[int, ...]


class Theme(NamedTuple):
    tarmac: int
    marking: int
    accent: int  # kerbs, barriers and signs
    glow: int  # lamps and windows
    concrete: int
    metal: int
    stain: int
    ground: Colours  # dark to light
    rock: Colours
    pool: Colours  # crust to hottest
    sky: Colours  # from the horizon, which is also the fog, upwards
    cloud: int
    stars: float
    jupiter: tuple[float, float, float]  # bearing, elevation and radius, in degrees
    sun: tuple[float, float]  # bearing, anticlockwise from +X, and elevation
    ambient: float
    fog_distance: float
    hills: float
    skyline: bool  # a city on the horizon, instead of volcanoes
    plated_road: bool
    scattered: tuple[str, ...]  # landmarks, each as often as it is listed


def towards_sun(theme: Theme) -> Floats:
    bearing, elevation = np.radians(theme.sun)
    return np.append(
        np.cos(elevation) * np.array([np.cos(bearing), np.sin(bearing)]), np.sin(elevation)
    )


THEMES = {
    "rust": Theme(
        tarmac=0x5C504E,
        marking=0xF0E0C0,
        accent=0xD8341C,
        glow=0xFFD890,
        concrete=0xC4B09C,
        metal=0x8C9498,
        stain=0x8C4018,
        ground=(0x5C2412, 0x9C4820, 0xC87034, 0xE8A860),
        rock=(0x481C14, 0x8C3A1E, 0xC06030, 0xE8A468),
        pool=(0x280A08, 0x901808, 0xFF6410, 0xFFE870),
        sky=(0xE89858, 0xB8503C, 0x5C2444, 0x24142C),
        cloud=0xF8A060,
        stars=0.5,
        jupiter=(12, 10.5, 9.5),
        sun=(125, 30),
        ambient=0.52,
        fog_distance=1300,
        hills=60,
        skyline=False,
        plated_road=False,
        scattered=("spire", "spire", "spire", "spire", "derrick", "tank", "chimney"),
    ),
    "sulphur": Theme(
        tarmac=0x484C54,
        marking=0xF8F8F0,
        accent=0x1880D0,
        glow=0xD0FFF0,
        concrete=0xDCDCD0,
        metal=0xB8C0C4,
        stain=0xB09820,
        ground=(0x8C5C14, 0xD0A020, 0xECD448, 0xF8F4C0),
        rock=(0x4C3C1C, 0x94782C, 0xD4B844, 0xF4ECB0),
        pool=(0x0C5C54, 0x18A080, 0x70E090, 0xF0FFB0),
        sky=(0xC8DCA8, 0x4C9C9C, 0x184468, 0x0A1430),
        cloud=0xE0F0D0,
        stars=0.7,
        jupiter=(-9, 8, 13),
        sun=(-130, 38),
        ambient=0.56,
        fog_distance=1500,
        hills=38,
        skyline=False,
        plated_road=False,
        scattered=("crystals", "crystals", "crystals", "crystals", "spire", "spire", "dome"),
    ),
    "industry": Theme(
        tarmac=0x545C6C,
        marking=0xF8C828,
        accent=0xF0A010,
        glow=0x70F0FF,
        concrete=0x8890A4,
        metal=0x748498,
        stain=0x5C4038,
        ground=(0x1C1C2C, 0x343448, 0x504C60, 0x787080),
        rock=(0x1C1C2C, 0x3C3C54, 0x5C5870, 0x8C849C),
        pool=(0x300C10, 0xB02808, 0xFF8818, 0xFFF8B0),
        sky=(0x7C4C84, 0x382C68, 0x141840, 0x080A1C),
        cloud=0xB05C88,
        stars=1.0,
        jupiter=(-9, 12, 7.5),
        sun=(150, 42),
        ambient=0.55,
        fog_distance=1100,
        hills=26,
        skyline=True,
        plated_road=True,
        scattered=("tower", "tower", "hall", "hall", "tank", "tank", "chimney", "derrick"),
    ),
}
