"""Finds the instructions that touch a field, and the offsets of a structure that are touched."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite.binding import add_symbol
from numba.types import CPointer, ExternalFunction, int64, intc, voidptr
from unicorn import UC_HOOK_MEM_READ, UC_HOOK_MEM_WRITE, UC_MEM_WRITE
from unicorn.unicorn_py3.unicorn import uclib
from unicorn.x86_const import UC_X86_REG_EIP

from podrace.files.toml_file import suggestion
from podrace.measure.measurement import Access, Watched
from podrace.measure.packing import Place
from podrace.measure.profile import MOST_STRUCTURE_BYTES, Field, Profile
from podrace.measure.x86.calling import WORD, WORD_MASK
from podrace.measure.x86.coverage import Names, add_compiled_hook, describe_address, instruction_at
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

# By its name, since code that held its address could not be kept for the next run.
add_symbol("uc_reg_read", ctypes.cast(uclib.uc_reg_read, ctypes.c_void_p).value)
_read_register = ExternalFunction("uc_reg_read", intc(voidptr, intc, CPointer(int64)))

_NUMBER = r"0x[0-9a-fA-F]{1,8}|0|[1-9]\d{0,9}"
_SPELLING = re.compile(rf"(?s)(.*?)(?:\+({_NUMBER}))?(?::({_NUMBER}))?")


class _Part(NamedTuple):
    """Some bytes of each row of a structure."""

    asked: str
    structure: str
    fields: list[Field]
    offsets: set[int] | None  # None for all of them
    place: Place | None = None  # if it is an address, and no structure of the profile's


class MemoryWatch:
    def __init__(self, machine: Machine, profile: Profile, asked: Sequence[str]) -> None:
        self._machine = machine
        self._parts = [part for text in dict.fromkeys(asked) for part in self._find(text, profile)]
        if len(self._parts) > MOST_REGIONS:
            raise InputError("--watch", f"takes at most {MOST_REGIONS} places")
        self._words = np.zeros(_TABLE + 2 * _SLOTS, np.int64)
        # Most accesses are to the stack, and each one that is hooked is slow.
        on_stack = any(p.place and p.place.address in machine.memory.stack for p in self._parts)
        kind, types = UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, "int32, int64, int32, int64"
        add_compiled_hook(machine, kind, _on_access, types, self._words, on_stack)

    def switch(self, is_on: bool, places: Mapping[str, Place]) -> None:
        """Counts are kept by each part's number, so a structure may move between uses."""
        parts = self._parts if is_on else []
        regions = [part.place or places[part.structure] for part in parts]
        self._words[_REGIONS:][: 3 * len(parts)] = np.ravel(regions)
        self._words[_REGIONS_IN_USE] = len(parts)

    def results(self, names: Names) -> list[Watched]:
        image, table = self._machine.image, self._words[_TABLE:].reshape(-1, 2)
        if self._words[_KEYS_IN_USE] >= MOST_ACCESSES:
            cause = f"made over {MOST_ACCESSES:,} different accesses. Watch less at a time"
            raise InputError(image.source, cause)
        counts: defaultdict[tuple[int, int, int, int], list[int]] = defaultdict(lambda: [0, 0])
        for key, times in table[table[:, 1] > 0].tolist():
            offset, size = key >> _OFFSET_SHIFT & 0xFFFF, key >> _SIZE_SHIFT & 0x3F
            is_write = key >> _WRITE_SHIFT & 1
            counts[key >> _REGION_SHIFT, offset, size, key & WORD_MASK][is_write] = times
        watched = [Watched(p.asked, p.structure, p.offsets is None, []) for p in self._parts]
        for (number, offset, size, address), (reads, writes) in sorted(counts.items()):
            part, touched = self._parts[number], set(range(offset, offset + size))
            if part.offsets is None or part.offsets & touched:
                code = " ".join((instruction_at(image, address) or ("",) * 4)[2:])
                fields = [_name(each) for each in part.fields if _bytes(each) & touched]
                within = describe_address(address, names)
                access = Access(address, within, code, offset, size, fields, reads, writes)
                watched[number].accesses.append(access)
        return watched

    def _find(self, text: str, profile: Profile) -> Iterator[_Part]:
        """A structure, a value, `structure.value`, `structure+offset`, an export or an address."""
        spelling = _SPELLING.fullmatch(text)
        assert spelling
        name, offset = spelling[1], int(spelling[2] or "0", 0)
        size, is_bare = int(spelling[3] or str(WORD), 0), name == text
        fields = [(layout, each) for layout in profile.layouts.values() for each in layout.fields]
        named = [(a, b) for a, b in fields if text in (b.value, f"{a.name}.{b.value}")]
        if not 0 < size <= MOST_STRUCTURE_BYTES:
            raise InputError(f"--watch {text}", f"a size is from 1 to {MOST_STRUCTURE_BYTES:,}")
        if layout := profile.layouts.get(name):
            if offset >= layout.size:
                raise InputError(f"--watch {text}", f"{name} has only {layout.size} bytes")
            offsets = None if is_bare else set(range(offset, offset + size))
            yield _Part(text, name, layout.fields, offsets)
        elif named:
            yield from (_Part(text, each.name, each.fields, _bytes(field)) for each, field in named)
        elif re.fullmatch(_NUMBER, name) or name in self._machine.image.exports:
            address = self._machine.address_of(int(name, 0) if name[0].isdigit() else name) + offset
            self._machine.memory.view(address, size)  # which refuses what is not there
            offsets = None if size > 2 * WORD else set(range(size))
            yield _Part(text, f"{address:#x}", [], offsets, Place(address, size))
        else:
            known = dict.fromkeys([*profile.layouts, *(b.value for _, b in fields if b.value)])
            cause = f"is not a structure, a value or an address of {profile.source}"
            raise InputError(f"--watch {text[:100]}", f"{cause}; {suggestion(text, known)}")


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


def _bytes(field: Field) -> set[int]:
    starts = range(field.at, field.end, field.step or field.width)
    held = [n for n in range(field.width) if not field.mask or field.mask >> 8 * n & 0xFF]
    return {start + n for start in starts for n in held}


def _name(field: Field) -> str:
    return f"address of {field.leads_to}" if field.leads_to else field.value or "a constant"
