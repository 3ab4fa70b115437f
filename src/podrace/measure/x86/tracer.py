"""Notes which way execution leaves each block of code.

Unicorn calls the hook for every block, some hundred million times in a long run. A hook in Python
would take minutes, so this one is compiled, and is added through Unicorn's C interface.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numba
import numpy as np
from numba import types
from unicorn import UC_HOOK_BLOCK, UcError
from unicorn.unicorn_py3.unicorn import uclib

from podrace.measure.x86.machine import Machine

ENTERED, FELL_THROUGH, JUMPED = 1, 2, 4

# The hook's words: three of its own, then marks for each address from the first byte of code.
_FIRST, _SIZE, _LAST_END, _MARKS = range(4)

# A hook writes to its words for as long as its emulator lasts, even if the tracer has gone.
_WORDS_IN_USE: WeakKeyDictionary[Any, list[Any]] = WeakKeyDictionary()


class Tracer:
    """Traces what a machine runs while `watching`."""

    def __init__(self, machine: Machine) -> None:
        code = [section for section in machine.image.sections if section.executable]
        self._first = min((section.address for section in code), default=0)
        size = max((section.address + section.size for section in code), default=0) - self._first
        self._words = np.zeros(_MARKS + size + 1, np.uint32)
        self._words[_FIRST] = self._first
        status = uclib.uc_hook_add(
            machine.emulator._uch,
            ctypes.byref(ctypes.c_size_t()),
            UC_HOOK_BLOCK,
            ctypes.c_void_p(_compiled_hook().address),
            ctypes.c_void_p(self._words.ctypes.data),
            ctypes.c_uint64(1),  # a range that ends before it starts means every address
            ctypes.c_uint64(0),
        )
        if status:
            raise UcError(status)
        _WORDS_IN_USE.setdefault(machine.emulator, []).append(self._words)
        machine.emulator.ctl_flush_tb()

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._words[_SIZE] = len(self._words) - _MARKS - 1
        try:
            yield
        finally:
            self._words[[_SIZE, _LAST_END]] = 0

    def marked(self, mark: int) -> set[int]:
        """Where blocks were ENTERED; or the ends of those that FELL_THROUGH, or JUMPED away."""
        return set((np.flatnonzero(self._words[_MARKS:] & mark) + self._first).tolist())


@cache
def _compiled_hook() -> Any:
    signature = types.void(types.voidptr, types.int64, types.uint32, types.CPointer(types.uint32))
    return numba.cfunc(signature)(_on_block)


def _on_block(_emulator: Any, address: int, size: int, words: Any) -> None:
    start, last_end = address - words[_FIRST], words[_LAST_END]
    if last_end:
        words[_MARKS + last_end] |= FELL_THROUGH if start == last_end else JUMPED
    if 0 <= start <= words[_SIZE] - np.int64(size):
        words[_MARKS + start] |= ENTERED
        words[_LAST_END] = start + size
    else:
        words[_LAST_END] = 0
