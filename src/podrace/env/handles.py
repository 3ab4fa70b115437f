"""Lets one compiled call choose among any number of tuples of arrays.

Numba's own lists need reference counting, and its tuples a compile for each length. A handle is a
tuple as compiled code holds it, addresses and all, so its arrays must be kept alive beside it.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic

from podrace.support.kernel import entry_kernel
from podrace.support.records import Ints

Held = TypeVar("Held", bound=tuple[Any, ...])


def _slot(context: Any, builder: Any, kind: Any, handle_kind: Any, handle: Any) -> Any:
    words = context.make_array(handle_kind)(context, builder, handle).data
    return builder.bitcast(words, context.get_value_type(kind).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def held_by(_: Any, model: Any, handle: Any) -> Any:
    """In a kernel, `held_by(model, handle)` is the tuple, which has the type of `model`."""

    def load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_slot(context, builder, model, handle, values[1]))

    return model(model, handle), load


@intrinsic  # type: ignore[untyped-decorator]
def _put(_: Any, held: Any, handle: Any) -> Any:
    """Returns the words that a handle needs. It writes only to one that has them."""

    def store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = context.get_constant(numba.int64, context.get_abi_sizeof(values[0].type) // 8 + 1)
        room = context.make_array(handle)(context, builder, values[1]).nitems
        with builder.if_then(builder.icmp_signed(">=", room, words)):
            builder.store(values[0], _slot(context, builder, held, handle, values[1]))
        return words

    return numba.int64(held, handle), store


@entry_kernel
def _hold(held: Any, handle: Ints) -> int:
    return _put(held, handle)  # type: ignore[no-any-return]


def handles_of(tuples: Sequence[Held], model: Held) -> Ints:
    """A row for each."""
    if any(numba.typeof(held) != numba.typeof(model) for held in tuples):
        raise TypeError("handles are for tuples of one type")
    handles = np.zeros((len(tuples), _hold(model, np.zeros(0, np.int64))), np.int64)
    for held, handle in zip(tuples, handles, strict=True):
        _hold(held, handle)
    return handles
