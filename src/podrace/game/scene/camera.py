"""Where a picture is seen from, and the part of the screen that it fills."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from podrace.sim.vectors import UP, Vector, cross
from podrace.support.records import Floats

NEAR = 0.2
USUAL_FIELD = math.radians(55)
# The field of view is for a 16:9 screen. Other shapes keep their width of view within these.
_NARROWEST_ASPECT = 1.1
_WIDEST_ASPECT = 3.2


class Viewport(NamedTuple):
    """In pixels from the bottom left, as OpenGL counts."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def whole(cls, size: tuple[int, int]) -> "Viewport":
        return cls(0, 0, max(size[0], 1), max(size[1], 1))

    @property
    def aspect(self) -> float:
        return self.width / self.height

    def halves(self) -> tuple["Viewport", "Viewport"]:
        """For two players: top and bottom, or left and right on a very wide screen."""
        x, y, width, height = self
        if self.aspect > 2:
            left = width // 2
            return Viewport(x, y, left, height), Viewport(x + left, y, width - left, height)
        low = height // 2
        return Viewport(x, y + low, width, height - low), Viewport(x, y, width, max(low, 1))


class Camera(NamedTuple):
    eye: Floats
    axes: Floats  # rows: forward, left, up
    field: float = USUAL_FIELD  # from the top of the picture to the bottom, in radians
    inside: int | None = None  # a car that is not drawn, since the eye is within it
    subject: int | None = None  # the car that it follows
    rush: Vector | None = None  # the way it travels, at a length from 0 to 1, when very fast

    def slopes(self, aspect: float) -> tuple[float, float]:
        """The tangents of half the view's width and half its height."""
        across = math.tan(self.field / 2) * min(max(aspect, _NARROWEST_ASPECT), _WIDEST_ASPECT)
        return across, across / aspect

    def projection(self, aspect: float, far: float) -> Floats:
        """Takes a row (x, y, z, 1), measured from the eye, to OpenGL's clip space."""
        across, upward = self.slopes(aspect)
        forward, left, up = self.axes
        matrix = np.zeros((4, 4))
        matrix[:3] = np.array(
            [left / -across, up / upward, forward * ((far + NEAR) / (far - NEAR)), forward]
        ).T
        matrix[3, 2] = -2 * far * NEAR / (far - NEAR)
        return matrix

    def edge_normals(self, aspect: float) -> Floats:
        """Columns: the inward unit normals of the view's four edges."""
        across, upward = self.slopes(aspect)
        wide, tall = 1 / math.hypot(across, 1), 1 / math.hypot(upward, 1)
        x, z = across * wide, upward * tall
        normals: Floats = np.array([[x, x, z, z], [wide, -wide, 0, 0], [0, 0, tall, -tall]])
        return self.axes.T @ normals


def looking_at(
    eye: ArrayLike, target: ArrayLike, field: float = USUAL_FIELD, up: ArrayLike = UP
) -> Camera:
    eye = np.asarray(eye, np.float64)
    return Camera(eye, axes_along(np.asarray(target) - eye, np.asarray(up)), field)


def axes_along(forward: Floats, up: Floats) -> Floats:
    """Rows forward, left and up, with up as near to the one given as it can be."""
    ahead = _unit(*forward.tolist()) or (1.0, 0.0, 0.0)
    left = (
        _unit(*cross(up.tolist(), ahead))
        or _unit(*cross((0.0, 1.0, 0.0), ahead))
        or (-ahead[1], 0.0, 0.0)
    )
    return np.array([ahead, left, cross(ahead, left)])


# NumPy takes far longer over one vector than plain arithmetic does.
def _unit(x: float, y: float, z: float) -> Vector | None:
    length = math.hypot(x, y, z)
    return (x / length, y / length, z / length) if length > 1e-9 else None
