"""Draws the canvas's one primitive, a parallelogram, many at a time."""

import struct

import moderngl
import numpy as np

from podrace.game.scene.viewport import Viewport

# A quad's shape is a corner radius in pixels, or one of these.
TEXTURED = -1.0
WEDGE = -2.0

QUAD = struct.Struct("20f")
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
