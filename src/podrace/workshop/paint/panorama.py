"""The sky, and a backdrop that goes once round the horizon: Jupiter, volcanoes or a city."""

from functools import cache

import numpy as np

from podrace.files.scenery import Atmosphere, Page
from podrace.support.records import Floats
from podrace.workshop.layout.curves import smoothstep
from podrace.workshop.paint.brushes import (
    SIZE,
    Random,
    gradient,
    noise,
    over,
    page_of,
    relief,
    rgb,
    shaded,
)
from podrace.workshop.paint.themes import THEMES, Theme, towards_sun

PAGES = 8
SHAPE = (SIZE, PAGES * SIZE)
SKY_SIZE = 128
BOTTOM, TOP = -0.08, 0.72  # as slopes from the eye
SLOPE = np.linspace(TOP, BOTTOM, SIZE)[:, None]
BEARING = -(np.arange(SHAPE[1]) + 0.5) * 2 * np.pi / SHAPE[1]  # the pages run clockwise
JUPITER_BELTS = (
    *(0x786C68, 0x988878, 0xC8B498, 0xA87C58, 0xE8DCC0, 0xD8C0A0, 0xA85C34, 0xB87048, 0xF4E8D0),
    *(0xE8D0A8, 0xB06438, 0xC08058, 0xF0E4CC, 0xB89068, 0xD0C0A4, 0x988878, 0x706868),
)
VOLCANOES = (-38, 62, 150, 215)  # bearings from Jupiter, in degrees


def atmosphere(theme: Theme) -> Atmosphere:
    backdrop, sky = _pages(theme)
    x, y, z = -towards_sun(theme)
    return Atmosphere(
        fog_distance=theme.fog_distance,
        colour=theme.sky[0],
        backdrop=list(backdrop),
        backdrop_span=(BOTTOM * theme.fog_distance, TOP * theme.fog_distance),
        sky=sky,
        sky_speed=1,
        sun_colour=0xFFF0D8,
        light_direction=(x, y, z),
    )


@cache
def _pages(theme: Theme) -> tuple[list[Page], Page]:
    random = np.random.default_rng(1997)
    picture = gradient((SLOPE / TOP).clip(0) ** 0.7, *theme.sky).repeat(SHAPE[1], axis=1)
    stars = random.random(SHAPE) ** 900 * smoothstep(0.12, 0.5, SLOPE)
    picture += (0.8 * theme.stars * stars)[..., None]
    picture = _with_horizon(picture, theme, random)
    haze = np.full((SKY_SIZE, SKY_SIZE, 3), rgb(theme.sky[-1]))
    sky = shaded(haze, 0.04 * noise(random, 40, shape=(SKY_SIZE, SKY_SIZE)))
    return np.hsplit(page_of(picture), PAGES), page_of(sky)


def clear_panorama(haze: int) -> Floats:
    """For a track that has no backdrop: RGBA, with colours multiplied by their opacity."""
    theme = THEMES["rust"]._replace(sky=(haze,), cloud=haze, rock=(haze, haze))
    on_black, on_white = (
        _with_horizon(np.full((*SHAPE, 3), ground), theme, np.random.default_rng(0))
        for ground in (0.0, 1.0)
    )
    return np.dstack([on_black, 1 - (on_white - on_black)[..., 0]])


def _with_horizon(picture: Floats, theme: Theme, random: Random) -> Floats:
    _jupiter(picture, theme, random)
    layer = np.exp(-(((SLOPE - 0.13) / 0.13) ** 2))
    wisps = (noise(random, 26, 9, SHAPE, 1.6) - 0.2).clip(0) * layer
    picture = over(picture, theme.cloud, 0.3 * wisps)
    (_city if theme.skyline else _volcanoes)(picture, theme, random)
    return over(picture, theme.sky[0], 1 - smoothstep(-0.01, 0.06, SLOPE))


def _turned_from(degrees: float) -> Floats:
    return np.asarray((np.radians(degrees) - BEARING + np.pi) % (2 * np.pi) - np.pi)


def _jupiter(picture: Floats, theme: Theme, random: Random) -> None:
    bearing, elevation, radius = theme.jupiter[0], *np.radians(theme.jupiter[1:])
    columns = np.abs(_turned_from(bearing)) < 1.4 * radius
    turn = _turned_from(bearing)[columns]
    # As seen by an eye that looks straight at it, so that it is round on the screen.
    depth = (np.cos(turn) * np.cos(elevation) + SLOPE * np.sin(elevation)) * np.tan(radius)
    x = np.sin(turn) / depth
    y = (SLOPE * np.cos(elevation) - np.cos(turn) * np.sin(elevation)) / depth
    out = np.hypot(x, y)
    bulge = np.sqrt((1 - out**2).clip(0))
    along, latitude = 0.96 * x + 0.28 * y, 0.96 * y - 0.28 * x + 0.12 * bulge
    storms = noise(random, 7, 3, x.shape)
    belts = gradient(0.5 - latitude / 2.1 + 0.009 * storms, *JUPITER_BELTS)
    spot = np.hypot((along - 0.25) / 0.2, (latitude + 0.26) / 0.1)
    belts = over(over(belts, 0xF4E4C8, (1.3 - spot) * 5), 0xC8502C, (1 - spot) * 4)
    day = smoothstep(-0.15, 0.65, -0.62 * x + 0.3 * y + 0.72 * bulge)[..., None]
    sky = picture[:, columns]
    planet = sky * (0.7 - 0.55 * day) + 0.9 * day * shaded(belts, 0.025 * storms)
    halo = over(sky, theme.cloud, 0.22 * np.exp(-12 * np.abs(out - 1)))
    picture[:, columns] = over(halo, planet, (1 - out) * 70 * smoothstep(-0.02, 0.12, SLOPE))


def _volcanoes(picture: Floats, theme: Theme, random: Random) -> None:
    crags = noise(random, 30, 0.5, SHAPE, 1.7)
    ridge = 0.085 + 0.024 * np.tanh(1.5 * noise(random, 200, shape=(1, SHAPE[1]), roughness=1.2))
    for bearing in VOLCANOES:
        turn, height = _turned_from(theme.jupiter[0] + bearing), random.uniform(0.16, 0.22)
        ridge = np.maximum(ridge, np.minimum(height, 1.2 * height * np.exp(-6 * np.abs(turn))))
        near = np.abs(turn) < 0.3
        rise, aside = SLOPE - height, turn[near]
        # With no air to stop it, a plume falls back as an umbrella.
        dome = np.hypot(aside / 0.17, rise / 0.15)
        plume = 0.26 * np.exp(-(((dome - 0.8) / 0.22) ** 2)) + 0.14 * (dome < 0.8)
        plume += 0.5 * np.exp(-((aside / (0.006 + 0.2 * np.abs(rise))) ** 2) - 2 * dome**2)
        plume *= smoothstep(-0.05, 0.04, rise) * (1 + 0.15 * crags[:, near])
        fire = np.exp(-np.hypot(aside, 1.6 * rise) / 0.014)
        picture[:, near] = over(over(picture[:, near], theme.cloud, plume), 0xFFC040, 2 * fire)
    rock = 0.5 * rgb(theme.rock[1]) + 0.42 * rgb(theme.sky[0])
    face = rock * (1 + 0.08 * relief(crags))[..., None]
    picture[:] = over(picture, face, (ridge + 0.0012 * crags[9] - SLOPE) * 400)


def _city(picture: Floats, theme: Theme, random: Random) -> None:
    rows, columns = np.ogrid[: SHAPE[0], : SHAPE[1]]
    for haze, tallest, width in ((0.62, 0.27, 8), (0.36, 0.2, 14)):
        block = np.cumsum(random.random(SHAPE[1]) < 1 / width)
        roofs = tallest * (0.25 + 0.75 * random.random(block[-1] + 1) ** 2.5)[block]
        roofs += 0.04 * (random.random(SHAPE[1]) < 0.02)
        walls = np.full((*SHAPE, 3), haze * rgb(theme.sky[0]) + 0.4 * rgb(theme.sky[2]))
        lit = (random.random(SHAPE) < 0.22 * theme.lived_in) & (rows % 3 == 0) & (columns % 2 == 0)
        picture[:] = over(picture, over(walls, 0xFFD088, (1.1 - haze) * lit), roofs > SLOPE)
