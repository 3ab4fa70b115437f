"""Makes OpenGL objects, and releases them together."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any, Protocol, TypeVar

import moderngl
import numpy as np
from numpy.typing import NDArray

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
