"""Packs whole numbers that change smoothly from frame to frame.

Each series is stored as its second differences, zigzagged into variable-length integers. A zero
is followed by how many more zeros come after it.
"""

import numpy as np
from numpy.typing import NDArray

from podrace.support.kernel import entry_kernel, inline_kernel
from podrace.support.records import Ints

Bytes = NDArray[np.uint8]

LARGEST_NUMBER = 1 << 40
_MOST_BYTES_EACH = 7
_DAMAGED = -1


def pack_series(numbers: Ints) -> bytes:
    """`numbers[series, frame]`, each within LARGEST_NUMBER of zero."""
    packed = np.empty(numbers.size * _MOST_BYTES_EACH, np.uint8)
    numbers = np.clip(numbers, -LARGEST_NUMBER, LARGEST_NUMBER, order="C")
    return packed[: _pack(numbers, packed)].tobytes()


def unpack_series(packed: bytes, series: int, frames: int) -> Ints | None:
    """None unless the bytes hold exactly that many numbers."""
    numbers = np.empty((series, frames), np.int64)
    return numbers if _unpack(np.frombuffer(packed, np.uint8), numbers) == len(packed) else None


@entry_kernel
def _pack(numbers: Ints, packed: Bytes) -> int:
    end = 0
    for series in range(numbers.shape[0]):
        last = step = zeros = 0
        for frame in range(numbers.shape[1]):
            change = numbers[series, frame] - last - step
            step += change
            last += step
            if change == 0:
                zeros += 1
                continue
            end = _put_zeros(packed, end, zeros)
            end = _put(packed, end, 2 * change if change > 0 else -2 * change - 1)
            zeros = 0
        end = _put_zeros(packed, end, zeros)
    return end


@entry_kernel
def _unpack(packed: Bytes, numbers: Ints) -> int:
    end = 0
    for series in range(numbers.shape[0]):
        last = step = zeros = 0
        for frame in range(numbers.shape[1]):
            if zeros > 0:
                zeros -= 1
            else:
                code, end = _take(packed, end)
                if code == 0:
                    zeros, end = _take(packed, end)
                if code == _DAMAGED or zeros == _DAMAGED:
                    return _DAMAGED
                step += -((code + 1) >> 1) if code & 1 else code >> 1
            last += step
            if abs(last) > LARGEST_NUMBER:
                return _DAMAGED
            numbers[series, frame] = last
        if zeros > 0:
            return _DAMAGED
    return end


@inline_kernel
def _put_zeros(packed: Bytes, end: int, zeros: int) -> int:
    return _put(packed, _put(packed, end, 0), zeros - 1) if zeros else end


@inline_kernel
def _put(packed: Bytes, end: int, number: int) -> int:
    while number >= 0x80:
        packed[end] = number & 0x7F | 0x80
        number >>= 7
        end += 1
    packed[end] = number
    return end + 1


@inline_kernel
def _take(packed: Bytes, start: int) -> tuple[int, int]:
    number = 0
    for place in range(min(_MOST_BYTES_EACH, len(packed) - start)):
        byte = int(np.int64(packed[start + place]))
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, start + place + 1
    return _DAMAGED, start
