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

Axes = tuple[Vector, Vector, Vector]  # forward, left and up: square, and of unit length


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


def looking_at(
    eye: ArrayLike, target: ArrayLike, field: float = USUAL_FIELD, up: ArrayLike = UP
) -> Camera:
    eye = np.asarray(eye, np.float64)
    forward = (np.asarray(target) - eye).tolist()
    return Camera(eye, np.array(axes_along(forward, np.asarray(up).tolist())), field)


def axes_along(forward: Vector, up: Vector) -> Axes:
    """Forward, left and up, with up as near to the one given as it can be."""
    ahead = _unit(*forward) or (1.0, 0.0, 0.0)
    left = (
        _unit(*cross(up, ahead)) or _unit(*cross((0.0, 1.0, 0.0), ahead)) or (-ahead[1], 0.0, 0.0)
    )
    return ahead, left, cross(ahead, left)


def turned(axes: Axes, ahead: float, aside: float, above: float) -> Vector:
    """The vector that goes so far along each of three axes."""
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = axes
    return (
        ahead * ax + aside * bx + above * cx,
        ahead * ay + aside * by + above * cy,
        ahead * az + aside * bz + above * cz,
    )


# NumPy takes far longer over one vector than plain arithmetic does.
def _unit(x: float, y: float, z: float) -> Vector | None:
    length = math.hypot(x, y, z)
    return (x / length, y / length, z / length) if length > 1e-9 else None
