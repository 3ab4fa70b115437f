"""Flat drawing over the scene: text, panels, lines and images.

    canvas.begin(viewport)
    canvas.panel(20, 20, 200, 40, GLASS, radius=6)
    canvas.text("LAP 1", 30, 40, 24)
    canvas.end()

Lengths are canvas units from the top left, whatever the window's size. Things are drawn in the
order given, in one call unless they hold more than one image.
"""

import math
import struct
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from itertools import pairwise
from typing import Any, Literal, cast

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.game.hud.glyphs import CAPITAL_HEIGHT, AtlasFull, Glyphs, advance_of, drawn_size
from podrace.game.scene.camera import Viewport
from podrace.game.scene.gpu import Colour as Colour
from podrace.game.scene.gpu import Gpu, Patches, blend, float_fields, mipmapped, packed
from podrace.support.kernel import Function

WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
BLACK: Colour = (0.0, 0.0, 0.0, 1.0)
GREY: Colour = (0.72, 0.74, 0.78, 1.0)
AMBER: Colour = (1.0, 0.74, 0.12, 1.0)
RED: Colour = (1.0, 0.27, 0.2, 1.0)
GREEN: Colour = (0.36, 0.92, 0.45, 1.0)
BLUE: Colour = (0.35, 0.78, 1.0, 1.0)
GLASS: Colour = (0.03, 0.035, 0.055, 0.7)

# A quad's shape is a corner radius in pixels, or one of these.
LETTER = -1.0
WEDGE = -2.0
IMAGE = -3.0

_PACKING, _CENTRE = struct.Struct("20f"), struct.Struct("2f")
# In pixels: the centre, two half-axes, shape and outline width, texture area, and two colours.
_CORNER = float_fields(centre=2, axes=4, style=2, area=4, first=4, last=4)
_IMAGE_UNIT = 1
_MOST_PER_CALL = 4096
_BYTES_A_CALL = _MOST_PER_CALL * 4 * _PACKING.size

Align = Literal["left", "centre", "right"]
Point = tuple[float, float]
_Letter = tuple[float, float, bytes]  # a centre from the start of the baseline, and a shape

ITALIC = 0.2
"""The usual `slant`: how far the top leans to the right, for each unit of height."""

_ALIGNMENTS = {"left": 0.0, "centre": 0.5, "right": 1.0}
_WHOLE = (0.0, 0.0, 1.0, 1.0)
_MOST_KEPT = 2048
_MOST_LETTERS = 400


def faded(colour: Colour, opacity: float) -> Colour:
    return (colour[0], colour[1], colour[2], colour[3] * opacity)


def _quad(*fields: float) -> bytes:
    """Software renderers are slow at instancing, so each corner gets a copy."""
    return _PACKING.pack(*fields) * 4


def remembered(draw: Function) -> Function:
    """For what draws on a canvas, but no image: it is worked out once for the same arguments."""
    return cast(Function, wraps(draw)(lambda canvas, *a, **k: canvas.recall(draw, *a, **k)))


class Canvas:
    def __init__(self, context: moderngl.Context) -> None:
        self._context, self._gpu = context, Gpu(context)
        self._program = self._gpu.program("canvas")
        self._patches = Patches(self._gpu, self._program, _CORNER, _MOST_PER_CALL)
        self._glyphs = Glyphs(context)
        self._gpu.keep(self._glyphs.texture)
        self._shapes = lru_cache(_MOST_KEPT)(self._shape)
        self._parts = lru_cache(_MOST_KEPT)(self._quads_of)
        self._quads: list[bytes] = []
        self._image: moderngl.Texture | None = None  # that is among them
        self._program["image"] = _IMAGE_UNIT
        self.begin(Viewport(0, 0, 1, 1))

    def begin(self, viewport: Viewport, least: Point = (720, 540)) -> None:
        """Starts drawing in a viewport, at the largest scale that leaves `least` units in it.

        `width` and `height` then give its size in units, and `scale` the pixels in a unit.
        """
        self.viewport = viewport
        self.scale = min(viewport.width / least[0], viewport.height / least[1])
        self.width, self.height = viewport.width / self.scale, viewport.height / self.scale

    def end(self) -> None:
        """Draws all that has been given since the last call."""
        if self._quads:
            self._draw(b"".join(self._quads))
            self._quads, self._image = [], None

    @remembered
    def text(
        self,
        text: str,
        x: float,
        y: float,
        size: float,
        colour: Colour = WHITE,
        align: Align = "left",
        *,
        slant: float = 0.0,
        shadow: bool = False,
        fit: float = math.inf,
    ) -> float:
        """One line, with the middle of its capitals at `y`. Returns its width.

        Text wider than `fit` is made a little smaller, and then cut short.
        """
        text, size = _fitted(text[:_MOST_LETTERS], size, fit)
        width, pixels = text_width(text, size), size * self.scale
        left = round((x - width * _ALIGNMENTS[align]) * self.scale)
        baseline = round(y * self.scale + pixels * CAPITAL_HEIGHT / 2)
        letters, inks = self._letters(text, pixels, slant), [(0, colour)]
        if shadow:
            inks.insert(0, (max(1, round(pixels / 18)), faded(BLACK, 0.7 * colour[3])))
        for drop, ink in inks:
            x, y, tail = left + drop, baseline + drop, packed(ink) * 2
            self._quads += [
                (_CENTRE.pack(x + u, y + v) + shape + tail) * 4 for u, v, shape in letters
            ]
        return width

    def panel(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        colour: Colour,
        *,
        radius: float = 0.0,
        slant: float = 0.0,
        outline: float = 0.0,
        bottom: Colour | None = None,
        right: Colour | None = None,
    ) -> None:
        """A box, filled or outlined. Its colour can fade to another at the `bottom` or `right`."""
        if width <= 0 or height <= 0:
            return
        scale = self.scale
        across, down = (width * scale / 2, 0), (-slant * height * scale / 2, height * scale / 2)
        axes = (*down, *across) if right else (*across, *down)
        centre = (x + width / 2) * scale, (y + height / 2) * scale
        style = radius * scale, outline * scale
        last = right or bottom or colour
        self._quads.append(_quad(*centre, *axes, *style, *_WHOLE, *colour, *last))

    def disc(self, x: float, y: float, radius: float, colour: Colour, outline: float = 0.0) -> None:
        scale, radius = self.scale, radius * self.scale
        shape = x * scale, y * scale, radius, 0, 0, radius, radius, outline * scale
        self._quads.append(_quad(*shape, *_WHOLE, *colour, *colour))

    def line(self, points: Iterable[Point], width: float, colour: Colour) -> None:
        """Joins the points, with round ends. For hundreds of points, make an image instead."""
        scale, radius = self.scale, width * self.scale / 2
        for (x0, y0), (x1, y1) in pairwise(points):
            angle = math.atan2(y1 - y0, x1 - x0)
            cos, sin = math.cos(angle), math.sin(angle)
            reach = math.hypot(x1 - x0, y1 - y0) * scale / 2 + radius
            centre = (x0 + x1) * scale / 2, (y0 + y1) * scale / 2
            axes = cos * reach, sin * reach, -sin * radius, cos * radius
            self._quads.append(_quad(*centre, *axes, radius, 0, *_WHOLE, *colour, *colour))

    def arrow(self, x: float, y: float, size: float, angle: float, colour: Colour) -> None:
        """A triangle about a point. It points right at angle 0, and down at a quarter turn."""
        half = size * self.scale / 2
        cos, sin = math.cos(angle) * half, math.sin(angle) * half
        quad = x * self.scale, y * self.scale, -sin, cos, -cos, -sin, WEDGE, 0
        self._quads.append(_quad(*quad, *_WHOLE, *colour, *colour))

    def recall(self, draw: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        """As `draw(self, ...)`, if that were `remembered`."""
        quads, result = self._parts(self.scale, self._glyphs.edition, draw, *arguments, **options)
        self._quads.append(quads)
        return result

    def load_image(self, pixels: NDArray[np.uint8]) -> moderngl.Texture:
        """Uploads rows of RGB or RGBA for `image`. Call `release` on it after its last `end`."""
        texture = mipmapped(self._context, pixels)
        texture.repeat_x = texture.repeat_y = False
        return texture

    def image(
        self, image: moderngl.Texture, x: float, y: float, width: float, height: float
    ) -> None:
        if self._image not in (None, image):
            self.end()
        self._image = image
        across, down = width * self.scale / 2, height * self.scale / 2
        quad = x * self.scale + across, y * self.scale + down, across, 0, 0, down, IMAGE, 0
        self._quads.append(_quad(*quad, *_WHOLE, *WHITE, *WHITE))

    def release(self) -> None:
        self._gpu.release()

    def _draw(self, quads: bytes) -> None:
        self._context.viewport = self.viewport
        blend(self._context)
        self._program["screen"] = self.viewport[2:]
        self._glyphs.texture.use()
        if self._image:
            self._image.use(_IMAGE_UNIT)
        for first in range(0, len(quads), _BYTES_A_CALL):
            self._patches.replace([quads[first : first + _BYTES_A_CALL]])
            self._patches.draw()

    def _quads_of(
        self,
        _scale: float,
        _edition: int,
        draw: Callable[..., Any],
        /,
        *arguments: Any,
        **options: Any,
    ) -> tuple[bytes, Any]:
        first, result = len(self._quads), draw(self, *arguments, **options)
        quads, self._quads[first:] = b"".join(self._quads[first:]), []
        return quads, result

    def _letters(self, text: str, pixels: float, slant: float) -> list[_Letter]:
        letters, pen = [], -slant * pixels * CAPITAL_HEIGHT / 2
        for letter in text:
            try:
                x, y, shape, advance = self._shapes(letter, pixels, slant)
            except AtlasFull:
                return self._letters_afresh(text, pixels, slant)
            if letter != " ":
                letters.append((pen + x, y, shape))
            pen += advance
        return letters

    def _shape(self, letter: str, pixels: float, slant: float) -> tuple[float, float, bytes, float]:
        drawn = drawn_size(pixels)
        zoom = 1.0 if abs(pixels - drawn) <= 0.5 else pixels / drawn
        left, top, width, height, area = self._glyphs.glyph(letter, drawn)
        across, down = width * zoom / 2, height * zoom / 2
        y, shape = top * zoom + down, packed([across, 0, -slant * down, down, LETTER, 0, *area])
        return left * zoom + across - slant * y, y, shape, advance_of(letter) * pixels

    def _letters_afresh(self, text: str, pixels: float, slant: float) -> list[_Letter]:
        self.end()
        self._glyphs.clear()
        self._shapes.cache_clear()
        # No screen shows more different letters of this size than an empty atlas holds.
        room = int((1900 / (1.3 * drawn_size(pixels) + 4)) ** 2)
        return self._letters(text[:room], pixels, slant)


def text_width(text: str, size: float) -> float:
    return sum(map(advance_of, text)) * size


def _fitted(text: str, size: float, fit: float) -> tuple[str, float]:
    width = text_width(text, size)
    if width <= fit:
        return text, size
    if width * 0.75 <= fit:
        return text, size * fit / width
    size *= 0.75
    ends = np.cumsum([advance_of(letter) for letter in text]) + advance_of("…")
    return text[: np.searchsorted(ends * size, fit)] + "…", size
