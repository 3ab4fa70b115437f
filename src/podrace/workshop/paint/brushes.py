"""Makes and mixes pictures: rows, columns and RGB from 0 to 1. A mask has no RGB."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from podrace.files.scenery import Page
from podrace.support.records import Bools, Floats, Ints

SIZE = 256
V, U = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE
Mask = Floats | Bools
Random = np.random.Generator

_LEVELS = np.array([31, 63, 31])  # RGB565
_DITHER = (np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) + 0.5) / 16

# A character, then five rows of five bits, each row a digit in base 32.
_GLYPH_TABLE = """
    Aehvhh Buhuhu Cfgggf Duhhhu Evgugv Fvgugg Gfgjhf Hhhvhh Ie444e J722ic Khisih Lggggv Mhrlhh
    Nhpljh Oehhhe Puhugg Qehlid Ruhuih Sfge1u Tv4444 Uhhhhe Vhhha4 Whhlrh Xha4ah Yha444 Zv248v
    14c44e 2u1egv 3u1e1u 4iiv22 5vgu1u 6eguhe 7v1244 8ehehe 9ehf1e 0ejlpe
"""
_GLYPHS = {" ": "00000"} | {entry[0]: entry[1:] for entry in _GLYPH_TABLE.split()}
SLANT = 0.22


def rgb(colours: Ints | int) -> Floats:
    """0xRRGGBB as red, green and blue, 0-1."""
    return np.asarray((np.asarray(colours)[..., None] >> np.array([16, 8, 0]) & 0xFF) / 255)


def noise(
    random: Random,
    feature: float,
    stretch: float = 1.0,
    shape: tuple[int, int] = (SIZE, SIZE),
    roughness: float = 1.4,
) -> Floats:
    """A mask that tiles, with unit variance and features up to so many pixels high."""
    down, along = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]) * stretch
    strength = (down**2 + along**2 + feature**-2.0) ** (-roughness / 2)
    strength[0, 0] = 0
    field = np.fft.irfft2(np.fft.rfft2(random.standard_normal(shape)) * strength, shape)
    return np.asarray(field / field.std())


def cracks(random: Random, across: int, size: int = SIZE) -> tuple[Floats, Floats]:
    """Plates that tile: the distance to the nearest crack, in plates, and each plate's shade."""
    seeds = random.random((across, across, 3))
    y, x = (np.mgrid[:size, :size] + 0.5) * across / size
    nearest, second, shade = np.full((3, size, size), 9.0)
    for down, right in np.ndindex(3, 3):
        row, column = y.astype(int) + down - 1, x.astype(int) + right - 1
        seed = seeds[row % across, column % across]
        away = np.hypot(row + seed[..., 0] - y, column + seed[..., 1] - x)
        second = np.minimum(second, np.maximum(nearest, away))
        shade = np.where(away < nearest, seed[..., 2], shade)
        nearest = np.minimum(nearest, away)
    return second - nearest, shade


def gradient(values: ArrayLike, *colours: int) -> Floats:
    """The colours spread evenly over values from 0 to 1."""
    stops = np.array([rgb(colour) for colour in colours])
    at, knots = np.asarray(values, np.float64), np.linspace(0, 1, len(stops))
    return np.stack([np.interp(at, knots, channel) for channel in stops.T], axis=-1)


def plain(colour: int) -> Floats:
    return np.full((SIZE, SIZE, 3), rgb(colour))


def over(picture: Floats, paint: int | Floats, mask: Mask) -> Floats:
    cover = np.asarray(mask, np.float64).clip(0, 1)[..., None]
    mixed = (rgb(paint) if isinstance(paint, int) else paint) - picture
    mixed *= cover  # in place, since a panorama is large
    mixed += picture
    return mixed


def shaded(picture: Floats, change: Floats) -> Floats:
    return np.asarray(picture * (1 + change)[..., None])


def band(values: Floats, low: float, high: float) -> Floats:
    return ((values >= low) & (values < high)).astype(np.float64)


def stripes(values: Floats, count: float, share: float = 0.5) -> Floats:
    return band(values * count % 1, 0, share)


def relief(height: Floats) -> Floats:
    """The change in shade of a surface lit from the top left."""
    return np.roll(height, (-1, -1), (0, 1)) - np.roll(height, (1, 1), (0, 1))


def panels(random: Random, columns: int, rows: int) -> Floats:
    """The change in shade of bevelled, riveted plates."""
    x, y = U * columns % 1 * SIZE / columns, V * rows % 1 * SIZE / rows
    from_side, from_top = np.minimum(x, SIZE / columns - x), np.minimum(y, SIZE / rows - y)
    raised = np.clip(np.minimum(from_side, from_top) / 2, 0, 1)
    rivets = np.clip(2.2 - np.hypot(from_side - 5, from_top - 5), 0, 1)
    plate = (V * rows).astype(int), (U * columns).astype(int)
    tone = random.normal(0, 0.06, (rows, columns))[plate]
    return np.asarray(tone + 0.3 * relief(raised + rivets) - 0.45 * (1 - raised))


def page_of(picture: Floats, solid: Mask | None = None) -> Page:
    """Dithered to RGB565, so that a file holds it exactly. Only what is not `solid` is black."""
    rows, columns = picture.shape[:2]
    dither = np.tile(_DITHER, (rows // 4, columns // 4))[..., None]
    steps: NDArray[np.uint8] = (np.clip(picture, 0, 1) * _LEVELS + dither).astype(np.uint8)
    steps = np.maximum(steps, 1)
    if solid is not None:
        steps[solid < 0.5] = 0
    spare = np.array([3, 2, 3], np.uint8)
    return np.asarray(steps << spare | steps >> (8 - 2 * spare), np.uint8)


def lettering(text: str, across: Floats, down: Floats) -> Floats:
    """A mask of the text, which fills the box where both coordinates run from 0 to 1."""
    rows = np.array([[int(digit, 32) for digit in _GLYPHS[letter]] for letter in text]).T
    bits = (rows[..., None] << 1 >> np.arange(5, -1, -1) & 1).reshape(5, -1)[:, :-1]
    columns = bits.shape[1]
    column = np.floor(across * columns + 5 * SLANT * (down - 0.5)).astype(int)
    row = np.floor(down * 5).astype(int)
    inside = (column >= 0) & (column < columns) & (row >= 0) & (row < 5)
    return np.asarray(inside * bits[row % 5, column % columns], np.float64)


def writable(text: str) -> str:
    """The text in capitals, or nothing if it has a character that there is no glyph for."""
    return text.upper() if set(text.upper()) <= set(_GLYPHS) else ""
