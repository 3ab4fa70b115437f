"""The sky, the backdrop, and the light that they give."""

import math

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from podrace.files.scenery import USUAL_HAZE, Atmosphere, Page
from podrace.game.scene.gpu import BACKDROP_UNIT, CLOUDS_UNIT, Gpu, Light, set_uniforms
from podrace.game.scene.triangles import with_black_clear
from podrace.track.geometry import unit
from podrace.workshop.paint.brushes import SIZE, noise, rgb

_LONGEST_SIGHT = 3000.0
_USUAL_SUN = np.array([1.0, 0.93, 0.8])
_USUAL_LIGHT = (-0.55, -0.45, -0.7)
_DOME = np.dtype([("position", "f4", 3), ("bearing", "f4")])
_DOME_SIDES = 64
_WIDEST_BACKDROP = 8192


def grain_texels() -> NDArray[np.uint8]:
    """A grey texture that roughens the land and scuffs damaged cars."""
    grain = 128 + 24 * noise(np.random.default_rng(3), SIZE / 5, roughness=1.15)
    return grain.clip(0, 255).astype(np.uint8)[..., None]


def _windswept(sky: Page) -> Page:
    """The sky's page, stirred and shaded into clouds to go with our horizon. It still tiles."""
    randoms = map(np.random.default_rng, (5, 6, 7))
    down, across, depth = (noise(random, SIZE / 2, roughness=1.65) for random in randoms)
    places = np.indices(depth.shape) / SIZE + 0.13 * np.array([down, across])
    rows, columns = (places * len(sky)).astype(np.int64) % len(sky)
    stirred = sky[rows, columns].astype(np.float32)
    for axis in (0, 1, 0, 1, 0, 1):
        stirred = (stirred + np.roll(stirred, 1, axis) + np.roll(stirred, -1, axis)) / 3
    return np.asarray(np.clip(stirred * (0.88 + 0.13 * depth[..., None]), 0, 255), np.uint8)


def _haze(atmosphere: Atmosphere) -> int:
    is_blank = not (atmosphere.colour or atmosphere.backdrop) and atmosphere.sky is None
    return USUAL_HAZE if is_blank else atmosphere.colour


def light_of(atmosphere: Atmosphere) -> Light:
    fog = rgb(_haze(atmosphere))
    overhead = fog * 0.45 if atmosphere.sky is None else atmosphere.sky.mean(axis=(0, 1)) / 255
    travels = np.array(atmosphere.light_direction or _USUAL_LIGHT, np.float64)
    return Light(
        distance=min(max(atmosphere.fog_distance, Atmosphere.fog_distance), _LONGEST_SIGHT),
        fog=fog,
        zenith=overhead * 0.8,
        sun=rgb(atmosphere.sun_colour) if atmosphere.sun_colour else _USUAL_SUN,
        towards_sun=-unit(travels if travels.any() else np.array(_USUAL_LIGHT)),
    )


class Sky:
    def __init__(self, gpu: Gpu, atmosphere: Atmosphere, light: Light) -> None:
        clouds = np.zeros((1, 1, 3), np.uint8) if atmosphere.sky is None else atmosphere.sky
        if atmosphere.backdrop:
            strip, band = _backdrop_strip(atmosphere), _backdrop_band(atmosphere, light)
        else:
            from podrace.workshop.paint.panorama import BOTTOM, TOP, clear_panorama

            strip = (255 * clear_panorama(_haze(atmosphere)).clip(0, 1)).astype(np.uint8)
            band, clouds = (BOTTOM, TOP, 1), _windswept(clouds)
        self._backdrop = gpu.texture(strip)
        self._backdrop.repeat_y = False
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
        self._dome = gpu.vertex_array(program, _dome(min(band[0], 0)))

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
