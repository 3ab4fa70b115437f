"""The columns of a recording's frames, how they map to a race's arrays, and their packing.

Each series is stored as its second differences, zigzagged into variable-length integers. A zero
is followed by how many more zeros come after it.
"""

import hashlib
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.replay.recording.header import StoredColumn
from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.state import CarState
from podrace.sim.state import CONTROL_STEPS, Body, FrameLog
from podrace.support.kernel import entry_kernel, inline_kernel
from podrace.support.records import Floats, Ints, Table

Bytes = NDArray[np.uint8]

LARGEST_NUMBER = 1 << 40
_MOST_BYTES_EACH = 7
_DAMAGED = -1

MOST_FRAMES_IN_A_CHUNK = 1024

MOVE_FIELDS = ("from_x", "from_y", "from_z", "to_x", "to_y", "to_z", "lane")
CONTROL_SCALES = {
    **dict.fromkeys(("throttle", "brake", "steer"), CONTROL_STEPS),
    **dict.fromkeys(("handbrake", "rescue", "autopilot"), 1),
}
# The race record and the tracker, in the order that differences are reported.
RECORD_FIELDS = (
    *("lap", "checkpoint", "place", "wrong_way", "wrong_way_frames", "wrong_way_time"),
    *("finished", "missed_checkpoint", "crossed_at", "best_lap", "total"),
    *("lane", "link", "path_point", "value"),
)
# Fields of a body that only drawing reads, and their scales. A vector has a column for each part.
_POSE_SCALES = {
    **{"forward": 8192, "up": 8192, "speed": 32, "steering_angle": 256, "rolled": 64},
    **{"suspension": 256, "slip": 16, "damage": 256, "impact": 4},
    **dict.fromkeys(("wheels_down", "scraping", "repairing", "rescues", "rescued"), 1),
}
_POSE_PARTS = {
    field: [".".join([field, *map(str, part)]) for part in np.ndindex(Body.dtype[field].shape)]
    for field in _POSE_SCALES
}

_DIGESTED_FIELDS = ("position", "forward", "up", "velocity", "rotation", "damage")

FRAME_COLUMNS = [
    StoredColumn("length"),
    *(StoredColumn(f"move.{field}") for field in MOVE_FIELDS),
    *(StoredColumn(f"control.{field}", scale) for field, scale in CONTROL_SCALES.items()),
    *(StoredColumn(field) for field in RECORD_FIELDS),
    StoredColumn("order"),
]
POSE_COLUMNS = [StoredColumn(n, scale) for f, scale in _POSE_SCALES.items() for n in _POSE_PARTS[f]]

_PRELUDE = struct.Struct("<HB")  # frames, and the length of the digest that follows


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


def state_digest(bodies: Table[Body], cars: Table[CarState]) -> str:
    """Of named fields, so that adding one to the state needs no new version."""
    arrays = [bodies[field] + 0 for field in _DIGESTED_FIELDS]  # adding 0 makes -0.0 into 0.0
    arrays += [cars[field] for field in RECORD_FIELDS]
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def frame_bytes(log: FrameLog) -> bytes:
    columns = [
        np.full(log.order.shape, FRAME_LENGTH),
        *(log.moves[field] for field in MOVE_FIELDS),
        *(np.rint(log.controls[field] * scale) for field, scale in CONTROL_SCALES.items()),
        *(log.cars[field] for field in RECORD_FIELDS),
        log.order,
    ]
    return _packed(columns, state_digest(log.bodies[-1:], log.cars[-1:]))


def pose_bytes(log: FrameLog) -> bytes:
    fields = (np.rint(log.bodies[field] * scale) for field, scale in _POSE_SCALES.items())
    return _packed([part for each in fields for part in np.atleast_3d(each).transpose(2, 0, 1)], "")


def unpack_columns(
    content: bytes, columns: Sequence[StoredColumn], cars: int
) -> tuple[dict[str, Ints], str] | None:
    """Each column as [frame, car], and the digest after the last frame; None if damaged."""
    if len(content) < _PRELUDE.size:
        return None
    frames, digest_length = _PRELUDE.unpack_from(content)
    if not 1 <= frames <= MOST_FRAMES_IN_A_CHUNK:
        return None
    start = _PRELUDE.size + digest_length
    numbers = unpack_series(content[start:], len(columns) * cars, frames)
    if numbers is None:
        return None
    by_column = numbers.reshape(len(columns), cars, frames).transpose(0, 2, 1)
    digest = content[_PRELUDE.size : start].decode("ascii", "replace")
    return dict(zip((column.name for column in columns), by_column, strict=True)), digest


def pose_fields(numbers: dict[str, Ints], columns: Sequence[StoredColumn]) -> dict[str, Floats]:
    """Those fields of a body that the columns hold whole."""
    scaled = {column.name: numbers[column.name] / column.scale for column in columns}
    return {
        field: np.dstack([scaled[name] for name in names]) if len(names) > 1 else scaled[field]
        for field, names in _POSE_PARTS.items()
        if scaled.keys() >= set(names)
    }


def _packed(columns: Sequence[NDArray[Any]], digest: str) -> bytes:
    frames = len(columns[0])
    numbers = np.concatenate([column.T for column in columns], dtype=np.int64, casting="unsafe")
    prelude = _PRELUDE.pack(frames, len(digest)) + digest.encode("ascii")
    return prelude + pack_series(numbers)
