"""Gives the rules a car's positions as moves."""

from math import floor

from podrace.rules.state import Move
from podrace.sim.vectors import Vector, clamp
from podrace.support.fixed import LARGEST_UNITS, ONE
from podrace.support.kernel import inline_kernel

_FURTHEST = float(LARGEST_UNITS)


@inline_kernel
def _fixed(units: float) -> int:
    return floor(clamp(units, -_FURTHEST, _FURTHEST) * ONE + 0.5)


@inline_kernel
def aim_move(move: Move, position: Vector) -> None:
    """Makes it the move from where it ended to this position."""
    move.from_x, move.from_y, move.from_z = move.to_x, move.to_y, move.to_z
    move.to_x, move.to_y, move.to_z = _fixed(position[0]), _fixed(position[1]), _fixed(position[2])
