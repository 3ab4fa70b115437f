"""The rules' integer arithmetic (N2 to N4)."""

from podrace.support.fixed import LARGEST, ONE
from podrace.support.kernel import inline_kernel, kernel

Vector = tuple[int, int, int]

# Lengths lose this many bits before they are multiplied together, so that products fit 64 bits.
COARSE_BITS = 8
_NORMALISER_BITS = 30


@inline_kernel
def squared_length(x: int, y: int, z: int) -> int:
    """N2: in whole square units, saturating at 32 bits."""
    x, y, z = abs(x) >> COARSE_BITS, abs(y) >> COARSE_BITS, abs(z) >> COARSE_BITS
    return min((x * x + y * y + z * z) >> 16, LARGEST)


@inline_kernel
def level_dot(a: Vector, b: Vector) -> int:
    """The dot product of two 16.16 vectors seen from above. Only its sign is used."""
    along_x = (a[0] >> COARSE_BITS) * (b[0] >> COARSE_BITS)
    return along_x + (a[1] >> COARSE_BITS) * (b[1] >> COARSE_BITS)


@inline_kernel
def rounded_dot(a: Vector, b: Vector) -> int:
    """N3: the sum is rounded to 16.16 after each product, as the x87 rounds it."""
    total = _round_half_even(a[0] * b[0])
    total = _round_half_even(total * ONE + a[1] * b[1])
    return _round_half_even(total * ONE + a[2] * b[2])


@inline_kernel
def _round_half_even(wide: int) -> int:
    return (wide + (ONE // 2 - 1) + ((wide >> 16) & 1)) >> 16


@kernel
def integer_sqrt(square: int) -> int:
    """The largest root whose square is at most `square`, which is below 2**62."""
    root = 0
    for bit in range(30, -1, -1):
        trial = root | (1 << bit)
        if trial * trial <= square:
            root = trial
    return root


@kernel
def normalise(x: int, y: int, z: int) -> Vector:
    """N4 (Gold 0x423bc0): the vector at length 1. A zero vector stays zero."""
    a, b, c = abs(x), abs(y), abs(z)
    if a == 0 and b == 0 and c == 0:
        return 0, 0, 0
    # Scaling first gives short vectors the precision of long ones.
    while max(a, b, c) >= 1 << _NORMALISER_BITS:
        a, b, c = a >> 1, b >> 1, c >> 1
    while max(a, b, c) < 1 << (_NORMALISER_BITS - 1):
        a, b, c = a << 1, b << 1, c << 1
    length = integer_sqrt(a * a + b * b + c * c)
    a, b, c = a * ONE // length, b * ONE // length, c * ONE // length
    return (-a if x < 0 else a), (-b if y < 0 else b), (-c if z < 0 else c)
