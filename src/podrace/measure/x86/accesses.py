"""Counts the reads and writes that each instruction makes in some arrays of structures."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from unicorn import UC_HOOK_MEM_READ, UC_HOOK_MEM_WRITE, UC_MEM_WRITE
from unicorn.unicorn_py3.unicorn import uclib
from unicorn.x86_const import UC_X86_REG_EIP

from podrace.measure.x86.coverage import add_compiled_hook
from podrace.measure.x86.machine import Machine
from podrace.support.errors import InputError

MOST_REGIONS = 64
MOST_ACCESSES = 1 << 17  # that differ in instruction, offset, size or direction

# The hook's words: three of its own, the regions, and a hash table of keys with their counts.
_EIP, _REGIONS_IN_USE, _KEYS_IN_USE, _REGIONS = range(4)
_TABLE = _REGIONS + 3 * MOST_REGIONS
_SLOTS = 262_147  # a prime, about twice the most keys
# A key's parts, above the instruction's address.
_OFFSET_SHIFT, _SIZE_SHIFT, _WRITE_SHIFT, _REGION_SHIFT = 32, 48, 54, 55

_read_register = ctypes.cast(
    uclib.uc_reg_read,
    ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(ctypes.c_int64)),
)


class Region(NamedTuple):
    address: int
    size: int  # of a row
    rows: int


class Counted(NamedTuple):
    region: int
    instruction: int
    offset: int  # within a row
    size: int
    is_write: bool
    times: int


class AccessCounter:
    def __init__(self, machine: Machine) -> None:
        self._source = machine.image.source
        self._words = np.zeros(_TABLE + 2 * _SLOTS, np.int64)
        kind = UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE
        add_compiled_hook(machine, kind, _compiled_hook(), self._words)

    @contextmanager
    def watching(self, regions: Sequence[Region]) -> Iterator[None]:
        """Counts are kept by a region's place in the list, so it may move between uses."""
        self._words[_REGIONS:_TABLE].reshape(-1, 3)[: len(regions)] = regions
        self._words[_REGIONS_IN_USE] = len(regions)
        try:
            yield
        finally:
            self._words[_REGIONS_IN_USE] = 0

    def counts(self) -> Iterator[Counted]:
        if self._words[_KEYS_IN_USE] >= MOST_ACCESSES:
            cause = f"made over {MOST_ACCESSES:,} different accesses. Watch less at a time"
            raise InputError(self._source, cause)
        table = self._words[_TABLE:].reshape(-1, 2)
        for key, times in table[table[:, 1] > 0].tolist():
            offset, size = key >> _OFFSET_SHIFT & 0xFFFF, key >> _SIZE_SHIFT & 0x3F
            is_write = bool(key >> _WRITE_SHIFT & 1)
            yield Counted(key >> _REGION_SHIFT, key & 0xFFFF_FFFF, offset, size, is_write, times)


@cache
def _compiled_hook() -> Any:
    words = types.CPointer(types.int64)
    signature = types.void(types.voidptr, types.int32, types.int64, types.int32, types.int64, words)
    return numba.cfunc(signature)(_on_access)


def _on_access(emulator: Any, kind: int, address: int, size: int, _value: int, words: Any) -> None:
    for region in range(words[_REGIONS_IN_USE]):
        at = _REGIONS + 3 * region
        offset, row_size = address - words[at], words[at + 1]
        if not -size < offset < row_size * words[at + 2] or words[_KEYS_IN_USE] >= MOST_ACCESSES:
            continue
        _read_register(emulator, UC_X86_REG_EIP, words)
        key = words[_EIP] | max(offset, 0) % row_size << _OFFSET_SHIFT | region << _REGION_SHIFT
        key |= size + min(offset, 0) << _SIZE_SHIFT | (kind == UC_MEM_WRITE) << _WRITE_SHIFT
        slot = key % _SLOTS
        while words[_TABLE + 2 * slot + 1] and words[_TABLE + 2 * slot] != key:
            slot = (slot + 1) % _SLOTS
        words[_KEYS_IN_USE] += words[_TABLE + 2 * slot + 1] == 0
        words[_TABLE + 2 * slot] = key
        words[_TABLE + 2 * slot + 1] += 1
