"""OpenGL: its objects, what every shader is told, and buffers of triangles and quads."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple, Protocol, TypeVar

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.game.scene.camera import Camera, Viewport
from podrace.support.records import Floats, Ints

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
_FORMATS = {"float32": "f", "uint8": "f1"}

# Each kind of texture keeps to its own unit.
PAGES_UNIT, GRAIN_UNIT, CLOUDS_UNIT, BACKDROP_UNIT, POSES_UNIT = range(5)
_SAMPLERS = {
    "pages": PAGES_UNIT,
    "grain": GRAIN_UNIT,
    "clouds": CLOUDS_UNIT,
    "backdrop": BACKDROP_UNIT,
    "poses": POSES_UNIT,
}

# Shaders take time in 32 bits, so it starts again before that grows coarse.
TIME_WRAP = 4096.0

PATCH = np.dtype([("position", "f4", 3), ("uv", "f4", 2), ("strength", "f4")])

_MOST_TRIANGLES = 384


class _Releasable(Protocol):
    def release(self) -> None: ...


Resource = TypeVar("Resource", bound=_Releasable)


class Gpu:
    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._taps = 2 if is_software(context) else 4
        self._resources: list[_Releasable] = []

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
        for sampler in _SAMPLERS.keys() & set(program):
            program[sampler] = _SAMPLERS[sampler]
        return self.keep(program)

    def buffer(self, rows: NDArray[Any], dynamic: bool = False) -> moderngl.Buffer:
        """Never empty, since OpenGL's buffers cannot be."""
        content = rows.tobytes() or bytes(rows.itemsize)
        return self.keep(self.context.buffer(content, dynamic=dynamic))

    def vertex_array(
        self,
        program: moderngl.Program,
        vertices: moderngl.Buffer,
        layout: np.dtype[Any],
        indices: moderngl.Buffer | None = None,
    ) -> moderngl.VertexArray:
        """Feeds each field of a structured type to the shader's input of the same name."""
        formats, names = [], []
        for name in layout.names or ():
            field = layout[name]
            if program.get(name, None) is None:
                formats.append(f"{field.itemsize}x")
            else:
                formats.append(
                    f"{field.itemsize // field.base.itemsize}{_FORMATS[field.base.name]}"
                )
                names.append(name)
        content = [(vertices, " ".join(formats), *names)]
        return self.keep(self.context.vertex_array(program, content, indices))

    def texture(self, pixels: NDArray[np.uint8]) -> moderngl.Texture:
        """Repeating, with mipmaps."""
        height, width, channels = pixels.shape
        texture = self.context.texture((width, height), channels, np.ascontiguousarray(pixels))
        texture.build_mipmaps()
        return self.keep(texture)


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


class View(NamedTuple):
    camera: Camera
    edges: Floats
    distance: float


class ViewBlock:
    def __init__(self, gpu: Gpu, light: Light) -> None:
        self._context = gpu.context
        self._light = light
        self._rows = np.zeros((11, 4), np.float32)
        self._rows[7:, :3] = light[1:]
        self._rows[7, 3] = light.distance
        self._buffer = gpu.buffer(self._rows, dynamic=True)

    def use(self, camera: Camera, viewport: Viewport, time: float) -> View:
        rows, aspect = self._rows, viewport.aspect
        rows[:4] = camera.projection(aspect, self._light.distance)
        rows[4, :3], rows[4, 3] = camera.eye, time % TIME_WRAP
        rows[5:7, :3] = camera.axes[1:]
        rows[5, 3] = 2 * camera.slopes(aspect)[1] / viewport.height
        self._buffer.orphan()
        self._buffer.write(rows)
        self._buffer.bind_to_uniform_block(0)
        self._context.viewport = viewport
        return View(camera, camera.edge_normals(aspect), self._light.distance)


class Patches:
    """By default, dark patches on the road."""

    def __init__(
        self, gpu: Gpu, room: int, shader: str = "patch", layout: np.dtype[Any] = PATCH
    ) -> None:
        self._quads = np.zeros((room, 4), layout)
        self._buffer = gpu.buffer(self._quads, dynamic=True)
        indices = gpu.buffer(quad_indices(room))
        self._array = gpu.vertex_array(gpu.program(shader), self._buffer, layout, indices)
        self._written = 0

    def write(self, quads: NDArray[Any]) -> None:
        """Takes (quads, 4) corners, or (quads, 1) where all four are alike."""
        if len(quads):
            self._quads[(self._written + np.arange(len(quads))) % len(self._quads)] = quads
            self._written += len(quads)
            self._buffer.orphan()
            self._buffer.write(self._quads[: self._written].view(np.uint8))

    def clear(self) -> None:
        self._written = 0

    def draw(self) -> None:
        if self._written:
            self._array.render(moderngl.TRIANGLES, 6 * min(self._written, len(self._quads)))


class Chunks:
    def __init__(self, gpu: Gpu, program: moderngl.Program, vertices: NDArray[Any]) -> None:
        """`vertices` is (triangles, 3), with a field `position`."""
        points = vertices["position"]
        groups = _compact_groups(points[:, 0] + points[:, 1] + points[:, 2])
        vertices = vertices[np.concatenate([np.zeros(0, np.int64), *groups])]
        counts = np.array([3 * len(group) for group in groups], np.int64)
        firsts = np.cumsum(counts) - counts
        points = vertices["position"].reshape(-1, 3).astype(np.float64)
        low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        self._centres, self._reaches = (low + high) / 2, (high - low) / 2
        self._runs = list(zip(counts.tolist(), firsts.tolist(), strict=True))
        self._array = gpu.vertex_array(program, gpu.buffer(vertices), vertices.dtype)

    def in_view(self, view: View) -> list[int]:
        return boxes_in_view(self._centres, self._reaches, view)

    def draw(self, view: View) -> None:
        if self._runs:
            for chunk in self.in_view(view):
                self._array.render(moderngl.TRIANGLES, *self._runs[chunk])


def boxes_in_view(centres: Floats, reaches: Floats, view: View) -> list[int]:
    """Nearest first, so that hidden pixels are not painted."""
    offsets = centres - view.camera.eye
    gaps = np.maximum(np.abs(offsets) - reaches, 0)
    distances = np.einsum("ij,ij->i", gaps, gaps)
    near = np.flatnonzero(distances < view.distance**2)
    depths = offsets[near] @ view.edges + reaches[near] @ np.abs(view.edges)
    seen = near[depths.min(axis=1) > 0]
    return list(seen[np.argsort(distances[seen])].tolist())


def _compact_groups(centres: Floats) -> list[Ints]:
    """Halves the triangles across their longest spread, until each group is small."""
    columns = np.ascontiguousarray(centres.T)
    groups, pending = [], [np.arange(len(centres))] if len(centres) else []
    while pending:
        group = pending.pop()
        if len(group) <= _MOST_TRIANGLES:
            groups.append(np.sort(group))
            continue
        spread, half = columns.take(group, axis=1), len(group) // 2
        order = np.argpartition(spread[np.ptp(spread, axis=1).argmax()], half)
        pending += [group[order[:half]], group[order[half:]]]
    return groups
