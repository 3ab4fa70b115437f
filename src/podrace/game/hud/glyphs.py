"""Letters, drawn once at each size into one texture."""

from functools import cache, lru_cache
from typing import NamedTuple

import moderngl
import pygame
import pygame.freetype

ATLAS_SIDE = 2048
CAPITAL_HEIGHT = 0.73  # of the font's size
_EXACT_UP_TO = 40
_LARGER_SIZES = (48, 60, 76, 96, 128, 192, 320)
_GAP = 2


class Glyph(NamedTuple):
    """In pixels from the pen, which stands on the baseline. Y runs down."""

    left: int
    top: int
    width: int
    height: int
    area: tuple[float, float, float, float]  # in the atlas, 0-1


class AtlasFull(Exception):
    pass


def drawn_size(pixels: float) -> int:
    """Small text is drawn at its own size, to be crisp. Large text shares a few sizes."""
    if pixels <= _EXACT_UP_TO:
        return max(round(pixels), 1)
    return next((size for size in _LARGER_SIZES if size >= pixels), _LARGER_SIZES[-1])


@lru_cache(maxsize=4096)
def advance_of(letter: str) -> float:
    """How far a letter moves the pen, as a share of the font's size."""
    metrics = _font().get_metrics(_drawable(letter), size=1000)[0]
    return metrics[4] / 1000


class Glyphs:
    def __init__(self, context: moderngl.Context) -> None:
        self.texture = context.texture((ATLAS_SIDE, ATLAS_SIDE), 1)
        self.texture.swizzle = "111R"
        self.edition = 0  # glyphs from an earlier one are gone
        self.clear()

    def clear(self) -> None:
        self.texture.write(bytes(ATLAS_SIDE**2))
        self.edition += 1
        self.glyph = cache(self._draw)  # takes a letter and a size
        self._x = self._y = self._row_height = 0

    def _draw(self, letter: str, size: int) -> Glyph:
        coverage, (width, height) = _font().render_raw(_drawable(letter), size=size)
        bounds = _font().get_rect(_drawable(letter), size=size)
        x, y = self._place(width + 2 * _GAP, height + 2 * _GAP)
        if width and height:
            self.texture.write(coverage, (x + _GAP, y + _GAP, width, height))
        # One clear pixel all round, so that slanted edges stay smooth.
        left, top, right, bottom = x + 1, y + 1, x + width + 3, y + height + 3
        area = (left / ATLAS_SIDE, top / ATLAS_SIDE, right / ATLAS_SIDE, bottom / ATLAS_SIDE)
        return Glyph(bounds.x - 1, -bounds.y - 1, width + 2, height + 2, area)

    def _place(self, width: int, height: int) -> tuple[int, int]:
        if self._x + width > ATLAS_SIDE:
            self._x, self._y, self._row_height = 0, self._y + self._row_height, 0
        if self._y + height > ATLAS_SIDE:
            raise AtlasFull
        self._x += width
        self._row_height = max(self._row_height, height)
        return self._x - width, self._y


def _drawable(letter: str) -> str:
    return letter if letter.isprintable() and _font().get_metrics(letter, size=16)[0] else "?"


def _font() -> pygame.freetype.Font:
    if not pygame.freetype.get_init():  # pygame.quit() closes every font
        pygame.freetype.init()
        _bundled_font.cache_clear()
    return _bundled_font()


@lru_cache(maxsize=1)
def _bundled_font() -> pygame.freetype.Font:
    return pygame.freetype.Font(None)
