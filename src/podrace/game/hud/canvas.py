"""Flat drawing over the scene: text, panels, lines and images.

canvas.begin(viewport)
    canvas.panel(20, 20, 200, 40, GLASS, radius=6)
    canvas.text("LAP 1", 30, 40, 24)
    canvas.end()

Lengths are canvas units from the top left, whatever the window's size. Things are drawn in the
order given, in one call unless images come between them.
"""

import math
import struct
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.game.hud.glyphs import CAPITAL_HEIGHT, AtlasFull, Glyphs, advance_of, drawn_size
from podrace.game.scene.camera import Viewport

Colour = tuple[float, float, float, float]

WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
BLACK: Colour = (0.0, 0.0, 0.0, 1.0)
GREY: Colour = (0.72, 0.74, 0.78, 1.0)
AMBER: Colour = (1.0, 0.74, 0.12, 1.0)
RED: Colour = (1.0, 0.27, 0.2, 1.0)
GREEN: Colour = (0.36, 0.92, 0.45, 1.0)
BLUE: Colour = (0.35, 0.78, 1.0, 1.0)
GLASS: Colour = (0.03, 0.035, 0.055, 0.7)

LAP_LINE_COLOUR, CHECKPOINT_COLOUR, SECTION_COLOUR = WHITE, AMBER, BLUE

# A quad's shape is a corner radius in pixels, or one of these.
TEXTURED = -1.0
WEDGE = -2.0

QUAD = struct.Struct("20f")

Align = Literal["left", "centre", "right"]
Point = tuple[float, float]

ITALIC = 0.2


def faded(colour: Colour, opacity: float) -> Colour:
    return (colour[0], colour[1], colour[2], colour[3] * opacity)


CAR_COLOURS: tuple[Colour, ...] = (
    (1.0, 0.33, 0.3, 1.0),
    (0.3, 0.62, 1.0, 1.0),
    (0.36, 0.9, 0.42, 1.0),
    (0.82, 0.48, 1.0, 1.0),
    (0.3, 0.92, 0.92, 1.0),
    (1.0, 0.52, 0.78, 1.0),
    (0.78, 0.95, 0.3, 1.0),
    (1.0, 0.56, 0.18, 1.0),
)
"""By grid slot: they tie a name in the order to its dot on the map and its tracker."""


"""Centre, the two half-axes, shape, outline width, texture area, and two colours. In pixels."""

_MOST_PER_CALL = 4096

_VERTEX = """#version 330
uniform vec2 screen;
in vec2 centre; in vec4 axes; in vec2 style; in vec4 area; in vec4 first; in vec4 last;
out vec2 local; out vec2 uv; out vec4 colour;
flat out vec4 form;
void main() {
    vec2 corner = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1);
    float spread = abs(axes.x * axes.w - axes.y * axes.z);
    vec2 half_size = max(spread / max(vec2(length(axes.zw), length(axes.xy)), 1e-4), 1e-4);
    float margin = style.x == -1.0 ? 0.0 : 1.0;  // room for the smoothed edge
    vec2 side = (corner * 2.0 - 1.0) * (1.0 + margin / half_size);
    vec2 pixel = centre + axes.xy * side.x + axes.zw * side.y;
    gl_Position = vec4(pixel / screen * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
    local = side * half_size;
    uv = mix(area.xy, area.zw, corner);
    colour = mix(first, last, corner.y);
    form = vec4(half_size, style);
}
"""

_FRAGMENT = """#version 330
uniform sampler2D picture;
in vec2 local; in vec2 uv; in vec4 colour;
flat in vec4 form;
out vec4 result;
void main() {
    float radius = clamp(form.z, 0.0, min(form.x, form.y));
    vec2 beyond = abs(local) - form.xy + radius;
    float outside = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - radius;
    float slope = (2.0 * abs(local.x) * form.y - (local.y + form.y) * form.x)
        / length(vec2(2.0 * form.y, form.x));
    if (form.z == -2.0) outside = max(outside, slope);
    if (form.w > 0.0) outside = max(outside, -outside - form.w);
    vec4 shape = vec4(1.0, 1.0, 1.0, clamp(0.5 - outside, 0.0, 1.0));
    vec4 texel = texture(picture, uv);
    result = colour * (form.z == -1.0 ? texel : shape);
}
"""


class QuadBatch:
    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._program = context.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
        self._vertices = context.buffer(reserve=4 * QUAD.size, dynamic=True)
        corners = np.arange(_MOST_PER_CALL)[:, None] * 4 + [0, 1, 2, 2, 1, 3]
        self._indices = context.buffer(corners.astype("u2"))
        layout = ("2f 4f 2f 4f 4f 4f", "centre", "axes", "style", "area", "first", "last")
        self._array = context.vertex_array(
            self._program, [(self._vertices, *layout)], self._indices, index_element_size=2
        )

    def draw(self, quads: bytes, texture: moderngl.Texture, viewport: Viewport) -> None:
        context = self._context
        context.viewport = viewport
        context.enable_only(moderngl.BLEND)
        context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        self._program["screen"] = viewport[2:]
        texture.use()
        rows = np.frombuffer(quads, np.uint8).reshape(-1, QUAD.size)
        for first in range(0, len(rows), _MOST_PER_CALL):
            # Software renderers are slow at instancing, so each corner gets a copy.
            corners = rows[first : first + _MOST_PER_CALL].repeat(4, axis=0)
            self._vertices.orphan(corners.nbytes)
            self._vertices.write(corners)
            self._array.render(vertices=len(corners) // 4 * 6)

    def release(self) -> None:
        for resource in (self._array, self._indices, self._vertices, self._program):
            resource.release()


"""The usual `slant`: how far the top leans to the right, for each unit of height."""

_ALIGNMENTS = {"left": 0.0, "centre": 0.5, "right": 1.0}
_WHOLE = (0.0, 0.0, 1.0, 1.0)
_MOST_TEXTS_KEPT = 2048
_MOST_LETTERS = 400


class Canvas:
    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._batch = QuadBatch(context)
        self._glyphs = Glyphs(context)
        self._texts: dict[tuple[object, ...], tuple[bytes, float]] = {}
        self._quads: list[bytes] = []
        self.begin(Viewport(0, 0, 1, 1))

    def begin(self, viewport: Viewport, least: Point = (720, 540)) -> None:
        """Starts drawing in a viewport, at the largest scale that leaves `least` units in it.

        `width` and `height` then give its size in units, and `scale` the pixels in a unit.
        """
        self._viewport = viewport
        self.scale = min(viewport.width / least[0], viewport.height / least[1])
        self.width, self.height = viewport.width / self.scale, viewport.height / self.scale

    def end(self) -> None:
        """Draws all that has been given since the last call."""
        if self._quads:
            self._batch.draw(b"".join(self._quads), self._glyphs.texture, self._viewport)
            self._quads.clear()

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
        key = (text, x, y, size, colour, align, slant, shadow, fit, self.scale)
        if key not in self._texts:
            if len(self._texts) > _MOST_TEXTS_KEPT:
                self._texts.clear()
            text, size = _fitted(text[:_MOST_LETTERS], size, fit)
            width = text_width(text, size)
            left = x - width * _ALIGNMENTS[align]
            self._texts[key] = self._lettering(text, left, y, size, colour, slant, shadow), width
        quads, width = self._texts[key]
        self._quads.append(quads)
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
        self._quads.append(QUAD.pack(*centre, *axes, *style, *_WHOLE, *colour, *last))

    def disc(self, x: float, y: float, radius: float, colour: Colour, outline: float = 0.0) -> None:
        side = 2 * radius
        self.panel(x - radius, y - radius, side, side, colour, radius=radius, outline=outline)

    def line(self, points: Iterable[Point], width: float, colour: Colour) -> None:
        """Joins the points, with round ends. For hundreds of points, make an image instead."""
        scale, radius = self.scale, width * self.scale / 2
        for (x0, y0), (x1, y1) in pairwise(points):
            angle = math.atan2(y1 - y0, x1 - x0)
            cos, sin = math.cos(angle), math.sin(angle)
            reach = math.hypot(x1 - x0, y1 - y0) * scale / 2 + radius
            centre = (x0 + x1) * scale / 2, (y0 + y1) * scale / 2
            axes = cos * reach, sin * reach, -sin * radius, cos * radius
            self._quads.append(QUAD.pack(*centre, *axes, radius, 0, *_WHOLE, *colour, *colour))

    def arrow(self, x: float, y: float, size: float, angle: float, colour: Colour) -> None:
        """A triangle about a point. It points right at angle 0, and down at a quarter turn."""
        half = size * self.scale / 2
        cos, sin = math.cos(angle) * half, math.sin(angle) * half
        quad = x * self.scale, y * self.scale, -sin, cos, -cos, -sin, WEDGE, 0
        self._quads.append(QUAD.pack(*quad, *_WHOLE, *colour, *colour))

    def load_image(self, pixels: NDArray[np.uint8]) -> moderngl.Texture:
        """Uploads rows of RGB or RGBA for `image`. Call `release` on it when done."""
        height, width, channels = pixels.shape
        texture = self._context.texture((width, height), channels, np.ascontiguousarray(pixels))
        texture.repeat_x = texture.repeat_y = False
        texture.build_mipmaps()
        return texture

    def image(
        self,
        image: moderngl.Texture,
        x: float,
        y: float,
        width: float,
        height: float,
        tint: Colour = WHITE,
    ) -> None:
        self.end()
        across, down = width * self.scale / 2, height * self.scale / 2
        quad = x * self.scale + across, y * self.scale + down, across, 0, 0, down, TEXTURED, 0
        self._batch.draw(QUAD.pack(*quad, *_WHOLE, *tint, *tint), image, self._viewport)

    def release(self) -> None:
        self._batch.release()
        self._glyphs.texture.release()

    def _lettering(
        self, text: str, x: float, y: float, size: float, colour: Colour, slant: float, shadow: bool
    ) -> bytes:
        pixels = size * self.scale
        pen = round(x * self.scale), round(y * self.scale + pixels * CAPITAL_HEIGHT / 2)
        letters = self._letters(text, pixels, slant)
        inks = [(0.0, colour)]
        if shadow:
            inks.insert(0, (max(1, round(pixels / 18)), (0.0, 0.0, 0.0, 0.7 * colour[3])))
        return b"".join(
            QUAD.pack(pen[0] + x + drop, pen[1] + y + drop, *rest, *ink, *ink)
            for drop, ink in inks
            for x, y, *rest in letters
        )

    def _letters(self, text: str, pixels: float, slant: float) -> list[tuple[float, ...]]:
        drawn = drawn_size(pixels)
        zoom = 1.0 if abs(pixels - drawn) <= 0.5 else pixels / drawn
        letters: list[tuple[float, ...]] = []
        pen = -slant * pixels * CAPITAL_HEIGHT / 2
        for letter in text:
            try:
                left, top, width, height, advance, area = self._glyphs.glyph(letter, drawn)
            except AtlasFull:
                return self._letters_afresh(text, pixels, slant)
            across, down = width * zoom / 2, height * zoom / 2
            y = top * zoom + down
            x = pen + left * zoom + across - slant * y
            if letter != " ":
                letters.append((x, y, across, 0, -slant * down, down, TEXTURED, 0, *area))
            pen += advance * pixels / drawn
        return letters

    def _letters_afresh(self, text: str, pixels: float, slant: float) -> list[tuple[float, ...]]:
        self.end()
        self._glyphs.clear()
        self._texts.clear()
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
