"""Vectors as tuples, which compiled code keeps in registers."""

from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats

Vector = tuple[float, float, float]

ZERO = (0.0, 0.0, 0.0)
UP = (0.0, 0.0, 1.0)


@inline_kernel
def load(field: Floats) -> Vector:
    return field[0], field[1], field[2]


@inline_kernel
def load_row(field: Floats, row: int) -> Vector:
    return field[row, 0], field[row, 1], field[row, 2]


@inline_kernel
def store(field: Floats, vector: Vector) -> None:
    field[0] = vector[0]
    field[1] = vector[1]
    field[2] = vector[2]


@inline_kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline_kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline_kernel
def left_of(heading: Vector) -> Vector:
    return -heading[1], heading[0], 0.0


@inline_kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline_kernel
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline_kernel
def moved(a: Vector, direction: Vector, amount: float) -> Vector:
    return a[0] + direction[0] * amount, a[1] + direction[1] * amount, a[2] + direction[2] * amount


@inline_kernel
def clamp(value: float, lowest: float, highest: float) -> float:
    return at_least(value if value < highest else highest, lowest)


@inline_kernel
def at_least(value: float, lowest: float) -> float:
    """One instruction, where `max` also looks for NaN."""
    return value if value > lowest else lowest
