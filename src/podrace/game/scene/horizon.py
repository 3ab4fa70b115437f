"""A horizon of our own for tracks that have no backdrop: Io's mountains, and Jupiter."""

import math

import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import Page
from podrace.game.scene.noise import tiling_noise
from podrace.game.scene.view import Light
from podrace.support.records import Floats

HORIZON_BAND = (-0.06, 0.53)
"""Its bottom and top, as slopes from the eye."""

_ROWS, _COLUMNS = 192, 2048
_CLOUD_SIDE = 256
_TEXEL = math.tau / _COLUMNS
# From the farthest: the typical height as a slope, and how much the haze lets through.
_RANGES = ((0.085, 0.2), (0.055, 0.34), (0.028, 0.5))
_JUPITER_RADIUS, _JUPITER_HEIGHT = 0.15, 0.24


def painted_horizon(light: Light) -> NDArray[np.uint8]:
    """RGBA all the way round, with colours multiplied by their opacity."""
    slopes = np.linspace(HORIZON_BAND[1], HORIZON_BAND[0], _ROWS, dtype=np.float32)[:, None]
    picture = np.zeros((_ROWS, _COLUMNS, 4), np.float32)
    _paint_jupiter(picture, slopes, light)
    low = int(np.argmax(slopes < 0.2))
    rock = tiling_noise((_ROWS - low, _COLUMNS), 0.5, seed=9, lowest=60)
    for seed, (height, clearness) in enumerate(_RANGES):
        outline = tiling_noise((1, _COLUMNS), 0.7, seed, lowest=7 + 3 * seed)[0]
        crest = height * (0.9 + 0.75 * np.tanh(outline * 0.8))
        cover = np.clip((crest - slopes[low:]) / _TEXEL, 0, 1)
        relief = np.roll(rock, 300 * seed, axis=1)
        relief = np.clip((relief - np.roll(relief, 3, axis=1)) * 0.3, -0.3, 0.3)
        out_of_haze = np.clip(slopes[low:] / crest.max() * 1.6 + 0.1, 0, 1) * clearness
        shade = 1 - out_of_haze * (1 - relief) + 0.12 * np.clip(slopes[low:] / height, 0, 1)
        _lay_over(picture[low:], light.fog * shade[..., None], cover)
    return np.asarray(np.clip(picture * 255 + 0.5, 0, 255), np.uint8)


def windswept(sky: Page) -> Page:
    """The sky's page, stirred and shaded into clouds to go with this horizon. It still tiles."""
    shape = (_CLOUD_SIDE, _CLOUD_SIDE)
    down, across, depth = (tiling_noise(shape, 0.35, seed, lowest=2) for seed in (5, 6, 7))
    places = np.indices(shape) / _CLOUD_SIDE + 0.13 * np.array([down, across])
    rows, columns = (places * len(sky)).astype(np.int64) % len(sky)
    stirred = sky[rows, columns].astype(np.float32)
    for axis in (0, 1, 0, 1, 0, 1):
        stirred = (stirred + np.roll(stirred, 1, axis) + np.roll(stirred, -1, axis)) / 3
    return np.asarray(np.clip(stirred * (0.88 + 0.13 * depth[..., None]), 0, 255), np.uint8)


def _paint_jupiter(picture: NDArray[np.float32], slopes: NDArray[np.float32], light: Light) -> None:
    half = int(_JUPITER_RADIUS / _TEXEL) + 3
    x = np.arange(-half, half) * _TEXEL / _JUPITER_RADIUS
    y = (slopes - _JUPITER_HEIGHT) / _JUPITER_RADIUS
    radius = np.hypot(x, y)
    depth = np.sqrt(np.maximum(1 - radius**2, 0))
    latitude = y * 0.96 + x * 0.28 + 0.02 * tiling_noise((_ROWS, 2 * half), 0.3, seed=4, lowest=6)
    belts = 0.5 + 0.3 * np.sin(latitude * 13) + 0.2 * np.sin(latitude * 29 + 1)
    spot = np.exp(-(((x - 0.3) / 0.16) ** 2 + ((latitude + 0.36) / 0.08) ** 2))
    cream, rust = np.array([0.96, 0.86, 0.7]), np.array([0.72, 0.44, 0.28])
    colour = cream + (rust - cream) * (belts + spot)[..., None]
    daylight = np.clip(0.75 * x + 0.3 * y + 0.6 * depth + 0.1, 0.0, 1) ** 0.7
    haze = np.clip(slopes / _JUPITER_HEIGHT, 0, 1) * 0.9
    cover = np.clip((1 - radius) * half, 0, 1) * haze * (0.3 + 0.7 * daylight)
    colour = light.fog * 0.5 + (colour - light.fog * 0.5) * daylight[..., None]
    first = _COLUMNS // 20
    _lay_over(picture[:, first : first + 2 * half], colour, cover)


def _lay_over(picture: NDArray[np.float32], colour: Floats, cover: Floats) -> None:
    picture *= 1 - cover[..., None]
    picture[..., :3] += colour * cover[..., None]
    picture[..., 3] += cover
