"""Lets one compiled call choose among any number of tuples of arrays.

Numba's own lists need reference counting, and its tuples a compile for each length. A handle is a
tuple as compiled code holds it, addresses and all, so its arrays must be kept alive beside it.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from podrace.sim.race import leaves_of
from podrace.support.records import Ints


def handles_of(tuples: Sequence[tuple[Any, ...]]) -> tuple[Any, Ints]:
    """The type that they must share, and a row for each. Their numbers are 64 bits wide."""
    parts = [list(map(np.asarray, leaves_of(held))) for held in tuples]
    if len({tuple((p.dtype, p.ndim, p.flags.c_contiguous) for p in own) for own in parts}) > 1:
        raise TypeError("handles are for tuples of one type")
    rows = [[word for part in own for word in _words(part)] for own in parts]
    return numba.typeof(tuples[0]), np.array(rows, np.int64)


def _words(part: NDArray[Any]) -> tuple[int, ...]:
    if part.ndim == 0:
        return (part.view(np.int64).item(),)
    # Numba's array, without the two owners that only reference counting reads.
    return 0, 0, part.size, part.itemsize, part.ctypes.data, *part.shape, *part.strides


@intrinsic  # type: ignore[untyped-decorator]
def held_by(_: Any, kind: Any, handle: Any) -> Any:
    """In a kernel, `held_by(kind, handle)` is the tuple."""

    def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = context.make_array(handle)(context, builder, values[1]).data
        held = context.get_value_type(kind.instance_type)
        return builder.load(builder.bitcast(words, held.as_pointer()))

    return kind.instance_type(kind, handle), load
