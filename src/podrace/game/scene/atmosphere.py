"""The sky, the backdrop, and the light that they give."""

import math

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from podrace.files.scenery import USUAL_HAZE, Atmosphere, Page
from podrace.game.scene.bodies import unit_rows
from podrace.game.scene.gpu import BACKDROP_UNIT, CLOUDS_UNIT, Gpu, Light, set_uniforms
from podrace.game.scene.triangles import channels, with_black_clear
from podrace.support.records import Floats

HORIZON_BAND = (-0.06, 0.53)

_LONGEST_SIGHT = 3000.0
_USUAL_SUN = np.array([1.0, 0.93, 0.8])
_USUAL_LIGHT = (-0.55, -0.45, -0.7)
_DOME = np.dtype([("position", "f4", 3), ("bearing", "f4")])
_DOME_SIDES = 64
_WIDEST_BACKDROP = 8192


def tiling_noise(shape: tuple[int, int], roughness: float, seed: int, lowest: float = 1) -> Floats:
    """Mean 0 and deviation 1. `roughness` runs from 0 (soft) to 2 (static).

    The largest features repeat about `lowest` times across the width.
    """
    rows = np.fft.fftfreq(shape[0])[:, None] * shape[1]
    frequencies = np.hypot(rows, np.fft.rfftfreq(shape[1]) * shape[1])
    spectrum = np.fft.rfft2(np.random.default_rng(seed).standard_normal(shape))
    spectrum *= np.hypot(frequencies, lowest) ** (roughness - 2)
    spectrum[0, 0] = 0
    pattern = np.fft.irfft2(spectrum, shape)
    return np.asarray(pattern / pattern.std())


def grain_texels() -> NDArray[np.uint8]:
    """A grey texture that roughens the land and scuffs damaged cars."""
    grain = 128 + 24 * tiling_noise((256, 256), 0.85, seed=3, lowest=5)
    return grain.clip(0, 255).astype(np.uint8)[..., None]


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


def light_of(atmosphere: Atmosphere) -> Light:
    is_blank = not (atmosphere.colour or atmosphere.backdrop) and atmosphere.sky is None
    fog = channels(USUAL_HAZE if is_blank else atmosphere.colour)
    overhead = fog * 0.45 if atmosphere.sky is None else atmosphere.sky.mean(axis=(0, 1)) / 255
    travels = np.array(atmosphere.light_direction or _USUAL_LIGHT, np.float64)
    return Light(
        distance=min(max(atmosphere.fog_distance, Atmosphere.fog_distance), _LONGEST_SIGHT),
        fog=fog,
        zenith=overhead * 0.8,
        sun=channels(atmosphere.sun_colour) if atmosphere.sun_colour else _USUAL_SUN,
        towards_sun=-unit_rows(travels if travels.any() else np.array(_USUAL_LIGHT)),
    )


class Sky:
    def __init__(self, gpu: Gpu, atmosphere: Atmosphere, light: Light) -> None:
        if atmosphere.backdrop:
            strip, band = _backdrop_strip(atmosphere), _backdrop_band(atmosphere, light)
        else:
            strip, band = painted_horizon(light), (*HORIZON_BAND, 1)
        self._backdrop = gpu.texture(strip)
        self._backdrop.repeat_y = False
        clouds = np.zeros((1, 1, 3), np.uint8) if atmosphere.sky is None else atmosphere.sky
        if not atmosphere.backdrop:
            clouds = windswept(clouds)
        self._clouds = gpu.texture(with_black_clear(clouds))
        for texture in (self._backdrop, self._clouds):
            texture.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        program = gpu.program("sky")
        set_uniforms(
            program,
            band=band,
            cloud_height=max(atmosphere.sky_height, 100.0),
            cloud_speed=4 + 2 * min(abs(atmosphere.sky_speed), 30),
            cloud_cover=float(atmosphere.sky is not None),
        )
        self._dome = gpu.vertex_array(program, gpu.buffer(_dome(min(band[0], 0))), _DOME)

    def draw(self) -> None:
        """Over a screen cleared to the fog's colour, which is all there is below the horizon."""
        self._clouds.use(CLOUDS_UNIT)
        self._backdrop.use(BACKDROP_UNIT)
        self._dome.render()


def _backdrop_strip(atmosphere: Atmosphere) -> NDArray[np.uint8]:
    side = max(min(len(atmosphere.backdrop[0]), _WIDEST_BACKDROP // len(atmosphere.backdrop)), 1)
    pictures = [Image.fromarray(page) for page in atmosphere.backdrop[:_WIDEST_BACKDROP]]
    pages = [np.asarray(page.resize((side, side), Image.Resampling.NEAREST)) for page in pictures]
    return with_black_clear(np.hstack(pages))


def _backdrop_band(atmosphere: Atmosphere, light: Light) -> tuple[float, float, float]:
    """Its bottom and top as slopes from the eye, and how often it goes round.

    The span is read as heights on a ring at the fog's distance. One that makes no sense so
    gives a band that starts just under the horizon.
    """
    bottom, top = sorted(height / light.distance for height in atmosphere.backdrop_span)
    if not (-1 < bottom < 0.05 and 0.05 < top < 1.5):
        bottom, top = -0.06, 0.42
    # As often as keeps the pages nearest to square.
    return bottom, top, max(round(math.tau / (top - bottom) / len(atmosphere.backdrop)), 1)


def _dome(lowest_slope: float) -> NDArray[np.void]:
    bearings = np.linspace(0, 1, _DOME_SIDES + 1)
    rings = [(1, lowest_slope), (1, 1.5), (0, 1.5)]
    grid = np.zeros((len(rings), len(bearings)), _DOME)
    grid["bearing"] = bearings
    for row, (radius, height) in zip(grid, rings, strict=True):
        # Clockwise from above, so that the backdrop reads from left to right.
        row["position"][:, 0] = radius * np.cos(bearings * math.tau)
        row["position"][:, 1] = -radius * np.sin(bearings * math.tau)
        row["position"][:, 2] = height
    return grid_triangles(grid)


def grid_triangles(grid: NDArray[np.void]) -> NDArray[np.void]:
    """(triangles, 3) from rows and columns of vertices, anticlockwise if rows go up the page."""
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
