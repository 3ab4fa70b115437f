"""Whether a move passes through a gate (G1)."""

from podrace.rules.arithmetic import COARSE_BITS, Vector, rounded_dot
from podrace.rules.state import Move
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import Gate

ALONG = 1
AGAINST = -1
MISSED = 0

Flat = tuple[int, int]


@inline_kernel
def gate_crossing(gate: Gate, move: Move) -> tuple[int, int]:
    """ALONG, AGAINST or MISSED, and the 16.16 share of the move (first edition 0x42a1f0)."""
    before = plane_distance(gate, move.from_x, move.from_y, move.from_z)
    after = plane_distance(gate, move.to_x, move.to_y, move.to_z)
    if (before < 0) == (after < 0):
        return MISSED, 0
    share = abs(before) * ONE // (abs(before) + abs(after))
    x = move.from_x + ((move.to_x - move.from_x) * share >> 16)
    y = move.from_y + ((move.to_y - move.from_y) * share >> 16)
    z = move.from_z + ((move.to_z - move.from_z) * share >> 16)
    if not _within_quad(gate, (x, y, z)):
        return MISSED, 0
    return (ALONG if before < 0 else AGAINST), share


@inline_kernel
def plane_distance(gate: Gate, x: int, y: int, z: int) -> int:
    offset = (x - gate.corner_x[0], y - gate.corner_y[0], z - gate.corner_z[0])
    return rounded_dot(offset, (gate.normal_x, gate.normal_y, gate.normal_z))


@kernel
def _within_quad(gate: Gate, hit: Vector) -> bool:
    first, third = _corner_from(gate, 0, hit), _corner_from(gate, 2, hit)
    second, fourth = _corner_from(gate, 1, hit), _corner_from(gate, 3, hit)
    return _surrounds_origin(first, second, third) or _surrounds_origin(first, third, fourth)


@kernel
def _corner_from(gate: Gate, corner: int, hit: Vector) -> Flat:
    """The corner as seen from the hit, without the axis on which the normal is longest."""
    x = (gate.corner_x[corner] - hit[0]) >> COARSE_BITS
    y = (gate.corner_y[corner] - hit[1]) >> COARSE_BITS
    z = (gate.corner_z[corner] - hit[2]) >> COARSE_BITS
    if abs(gate.normal_x) >= max(abs(gate.normal_y), abs(gate.normal_z)):
        return y, z
    return (x, z) if abs(gate.normal_y) >= abs(gate.normal_z) else (x, y)


@kernel
def _surrounds_origin(a: Flat, b: Flat, c: Flat) -> bool:
    ab, bc, ca = a[0] * b[1] - a[1] * b[0], b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0]
    return (min(ab, bc, ca) < 0) != (max(ab, bc, ca) > 0)
