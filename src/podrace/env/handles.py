"""Lets one compiled call choose among any number of tuples of arrays.

Numba's own lists need reference counting, and its tuples a compile for each length. A handle is a
tuple as compiled code holds it, addresses and all, so its arrays must be kept alive beside it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from podrace.support.records import Ints


def handles_of(tuples: Sequence[tuple[Any, ...]]) -> tuple[Any, Ints]:
    """The type that they must share, and a row for each. Their numbers are 64 bits wide."""
    (kind,) = set(map(numba.typeof, tuples))
    return kind, np.array([list(_words(held)) for held in tuples], np.int64)


def _words(part: Any) -> Iterator[int]:
    if isinstance(part, tuple):
        for member in part:
            yield from _words(member)
    elif isinstance(part, np.ndarray):
        # Numba's array, without the two owners that only reference counting reads.
        yield from (0, 0, part.size, part.itemsize, part.ctypes.data, *part.shape, *part.strides)
    else:
        yield np.array(part).view(np.int64).item()


@intrinsic  # type: ignore[untyped-decorator]
def held_by(_: Any, kind: Any, handle: Any) -> Any:
    """In a kernel, `held_by(kind, handle)` is the tuple."""

    def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = context.make_array(handle)(context, builder, values[1]).data
        held = context.get_value_type(kind.instance_type)
        return builder.load(builder.bitcast(words, held.as_pointer()))

    return kind.instance_type(kind, handle), load
