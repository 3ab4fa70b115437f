"""OpenGL: its objects, what every shader is told, and buffers of triangles and quads."""

import math
import struct
from collections.abc import Iterable, Sequence
from importlib.resources import files
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.game.scene.camera import NEAR, Camera, Viewport, turned
from podrace.sim.vectors import dot
from podrace.support.records import Floats

Colour = tuple[float, float, float, float]
"""Red, green, blue and opacity, 0-1."""

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
_FORMATS = {"float32": "f", "uint8": "f1"}

# Each kind of texture keeps to its own unit.
_SAMPLERS = ("pages", "grain", "clouds", "backdrop", "poses")
PAGES_UNIT, GRAIN_UNIT, CLOUDS_UNIT, BACKDROP_UNIT, POSES_UNIT = range(len(_SAMPLERS))

# Shaders take time in 32 bits, so it starts again before that grows coarse.
TIME_WRAP = 4096.0

BY_OPACITY = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
MOST_LAMPS = 2  # cars whose headlights light the track; each costs a software renderer 5%

_LAMP_BYTES = 32 * MOST_LAMPS
_MOST_TRIANGLES = 384
_LUMINANCE, _NIGHT_BELOW = np.array([0.3, 0.59, 0.11]), 0.45


Resource = TypeVar("Resource")


class Gpu:
    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._taps = 2 if is_software(context) else 4
        self._resources: list[Any] = []

    def keep(self, resource: Resource) -> Resource:
        self._resources.append(resource)
        return resource

    def release(self) -> None:
        while self._resources:
            self._resources.pop().release()

    def program(self, name: str, *switches: str) -> moderngl.Program:
        """Both stages of `shaders/NAME.glsl`, after `common.glsl`."""
        folder = files(__package__) / "shaders"
        source = "".join((folder / f"{part}.glsl").read_text() for part in ("common", name))
        head = f"#version 330\n#define TAPS {self._taps}\n"
        head += "".join(f"#define {switch}\n" for switch in switches)
        program = self.context.program(
            vertex_shader=f"{head}#define VERTEX\n#define PASS out\n{source}",
            fragment_shader=f"{head}#define FRAGMENT\n#define PASS in\n{source}",
        )
        set_uniforms(program, **{name: unit for unit, name in enumerate(_SAMPLERS)})
        return self.keep(program)

    def buffer(self, rows: NDArray[Any], dynamic: bool = False) -> moderngl.Buffer:
        """Never empty, since OpenGL's buffers cannot be."""
        content = rows.tobytes() or bytes(rows.itemsize)
        return self.keep(self.context.buffer(content, dynamic=dynamic))

    def vertex_array(
        self,
        program: moderngl.Program,
        vertices: NDArray[Any],
        buffer: moderngl.Buffer | None = None,
        indices: moderngl.Buffer | None = None,
    ) -> moderngl.VertexArray:
        """Feeds each field to the shader's input of that name, from `buffer` if they change."""
        layout, inputs = vertices.dtype, set(program)
        fields = {name: layout[name] for name in layout.names or ()}
        formats = [
            f"{math.prod(field.shape)}{_FORMATS[field.base.name]}"
            if name in inputs
            else f"{field.itemsize}x"
            for name, field in fields.items()
        ]
        names = [name for name in fields if name in inputs]
        content = [(buffer or self.buffer(vertices), " ".join(formats), *names)]
        return self.keep(self.context.vertex_array(program, content, indices))

    def bare_quads(self, program: moderngl.Program, count: int) -> moderngl.VertexArray:
        """For a shader that places each corner by its number alone."""
        return self.keep(self.context.vertex_array(program, [], self.buffer(quad_indices(count))))

    def texture(self, pixels: NDArray[np.uint8]) -> moderngl.Texture:
        return self.keep(mipmapped(self.context, pixels))


def mipmapped(context: moderngl.Context, pixels: NDArray[np.uint8]) -> moderngl.Texture:
    height, width, channels = pixels.shape
    texture = context.texture((width, height), channels, np.ascontiguousarray(pixels))
    texture.build_mipmaps()
    return texture


def blend(context: moderngl.Context, also: int = 0) -> None:
    """What follows is laid over the picture by its opacity, with only `also` enabled besides."""
    context.enable_only(moderngl.BLEND | also)
    context.blend_func = BY_OPACITY
    context.depth_func = "<="


def rewrite(buffer: moderngl.Buffer, content: bytes) -> None:
    """Into new storage, so as not to wait for a frame that still reads the old."""
    buffer.orphan(max(buffer.size, len(content)))
    buffer.write(content)


def float_fields(**sizes: int) -> np.dtype[Any]:
    return np.dtype([(name, "f4", size if size > 1 else ()) for name, size in sizes.items()])


def packed(numbers: Sequence[float]) -> bytes:
    return struct.pack(f"{len(numbers)}f", *numbers)


def set_uniforms(program: moderngl.Program, **values: float | Sequence[float]) -> None:
    """Leaves out those that the compiler found no use for."""
    for name in values.keys() & set(program):
        program[name] = values[name]


def quad_indices(quads: int) -> NDArray[np.uint32]:
    """Two triangles for every four corners, taken in rows of two."""
    return (np.arange(quads)[:, None] * 4 + [0, 1, 2, 2, 1, 3]).astype(np.uint32)


def is_software(context: moderngl.Context) -> bool:
    renderer = context.info["GL_RENDERER"].lower()
    return any(name in renderer for name in _SOFTWARE_RENDERERS)


class Light(NamedTuple):
    """Colours are red, green and blue, 0-1."""

    distance: float  # where the fog hides everything
    fog: Floats
    zenith: Floats
    sun: Floats
    towards_sun: Floats

    @property
    def is_night(self) -> bool:
        return float(self.fog @ _LUMINANCE) < _NIGHT_BELOW


class View(NamedTuple):
    camera: Camera
    planes: Floats  # for a box's row in `Chunks`: how far it reaches inside each bound of the view
    distance: float


class ViewBlock:
    """`View` in common.glsl."""

    def __init__(self, gpu: Gpu, light: Light) -> None:
        self._context, self._far = gpu.context, light.distance
        colours = np.column_stack([light[1:], [light.distance, 0, 0, 0]])
        self._light = packed(colours.ravel().tolist())
        self._buffer = gpu.buffer(colours, dynamic=True)

    def use(
        self, camera: Camera, viewport: Viewport, time: float, lamps: Sequence[float] = ()
    ) -> View:
        (forward, left, up), eye, far = camera.axes.tolist(), camera.eye.tolist(), self._far
        across, upward = camera.slopes(viewport.aspect)
        # The projection takes (x, y, z, 1), measured from the eye, to OpenGL's clip space.
        block: list[float] = []
        for ahead, aside, above in zip(forward, left, up, strict=True):
            block += -aside / across, above / upward, ahead * (far + NEAR) / (far - NEAR), ahead
        block += 0, 0, -2 * far * NEAR / (far - NEAR), 0
        block += *eye, time % TIME_WRAP, *left, 2 * upward / viewport.height, *up, 0
        rewrite(self._buffer, packed(block) + self._light + packed(lamps).ljust(_LAMP_BYTES, b"\0"))
        self._buffer.bind_to_uniform_block(0)
        self._context.viewport = viewport
        bounds = [(across, 1, 0, 0), (across, -1, 0, 0), (upward, 0, 1, 0), (upward, 0, -1, 0)]
        planes = []
        for *direction, spare in (*bounds, (-1, 0, 0, far)):
            x, y, z = inward = turned((forward, left, up), *direction)
            planes.append((x, y, z, abs(x), abs(y), abs(z), spare - dot(inward, eye)))
        return View(camera, np.array(planes), far)


class Patches:
    """Quads that change, each given as the bytes of its four corners."""

    def __init__(
        self, gpu: Gpu, program: moderngl.Program, layout: np.dtype[Any], room: int
    ) -> None:
        corners, indices = np.zeros(4, layout), gpu.buffer(quad_indices(room))
        self._buffer, self._quad_size = gpu.buffer(corners, dynamic=True), corners.nbytes
        self._array = gpu.vertex_array(program, corners, self._buffer, indices)
        self._count = 0

    def replace(self, quads: Iterable[bytes]) -> None:
        content = b"".join(quads)
        self._count = len(content) // self._quad_size
        rewrite(self._buffer, content)

    def draw(self) -> None:
        if self._count:
            self._array.render(moderngl.TRIANGLES, 6 * self._count)


class Chunks:
    """Groups of triangles in one buffer, each with a box, so that only those in view are drawn."""

    def __init__(
        self,
        gpu: Gpu,
        program: moderngl.Program,
        groups: Sequence[NDArray[Any]],
        extents: Sequence[Floats] = (),
    ) -> None:
        """A box holds its group's vertices, or else its points in `extents`."""
        boxes = [box_of(points) for points in extents or [group["position"] for group in groups]]
        self._spheres = [(centre.tolist(), math.hypot(*reach)) for centre, reach in boxes]
        self._boxes = np.column_stack([[*centre, *reach, 1.0] for centre, reach in boxes])
        counts = [group.size for group in groups]
        self._runs = list(zip(counts, accumulate(counts, initial=0), strict=False))
        self._array = gpu.vertex_array(program, np.concatenate(groups, axis=None))

    def in_view(self, view: View) -> list[int]:
        """Nearest first, so that hidden pixels are not painted."""
        inside = ((view.planes @ self._boxes).min(axis=0) > 0).nonzero()[0]
        eye, seen = view.camera.eye.tolist(), []
        for group in inside.tolist():
            centre, radius = self._spheres[group]
            seen.append((math.dist(centre, eye) - radius, group))
        return [group for distance, group in sorted(seen) if distance < view.distance]

    def draw(self, groups: Iterable[int]) -> None:
        for group in groups:
            self._array.render(moderngl.TRIANGLES, *self._runs[group])


def box_of(points: Floats) -> Floats:
    """Its centre, and half its size."""
    axes = np.ascontiguousarray(points.reshape(-1, 3).T) if points.size else np.zeros((3, 1))
    low, high = axes.min(axis=1), axes.max(axis=1)
    return np.array([(low + high) / 2, (high - low) / 2])


def compact_groups(triangles: NDArray[Any]) -> list[NDArray[Any]]:
    """Halves (triangles, 3) vertices across their longest spread, until each group is small."""
    columns = np.ascontiguousarray(np.einsum("tcx->xt", triangles["position"]))
    groups, pending = [], [np.arange(len(triangles))]
    while pending:
        group = pending.pop()
        if len(group) <= _MOST_TRIANGLES:
            groups.append(triangles.take(np.sort(group), axis=0))
            continue
        spread, half = columns.take(group, axis=1), len(group) // 2
        order = np.argpartition(spread[np.ptp(spread, axis=1).argmax()], half)
        pending += [group[order[:half]], group[order[half:]]]
    return groups
