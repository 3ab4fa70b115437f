"""Finds the instructions that touch a field, and the offsets of a structure that are touched."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from podrace.files.toml_file import suggestion
from podrace.measure.measurement import Access, Watched
from podrace.measure.profile import MOST_STRUCTURE_BYTES, Field, MemoryLayout, Profile
from podrace.measure.vocabulary import CALL
from podrace.measure.x86.accesses import MOST_REGIONS, AccessCounter, Region
from podrace.measure.x86.calling import WORD
from podrace.measure.x86.coverage import describe_address, instruction_at
from podrace.measure.x86.machine import Machine
from podrace.support.errors import InputError

_NUMBER = r"0x[0-9a-fA-F]{1,8}|0|[1-9]\d{0,9}"
_SPELLING = re.compile(rf"(?s)(.*?)(?:\+({_NUMBER}))?(?::({_NUMBER}))?")


class _Part(NamedTuple):
    """Some bytes of each row of a structure."""

    asked: str
    layout: MemoryLayout
    offsets: set[int] | None  # None for all of them


class MemoryWatch:
    def __init__(self, machine: Machine, profile: Profile, asked: Sequence[str]) -> None:
        self._machine = machine
        self._parts = [part for text in dict.fromkeys(asked) for part in self._find(text, profile)]
        if len(self._parts) > MOST_REGIONS:
            raise InputError("--watch", f"takes at most {MOST_REGIONS} places")
        self._counter = AccessCounter(machine)

    def watching(self, region_of: Callable[[MemoryLayout], Region]) -> AbstractContextManager[None]:
        return self._counter.watching([region_of(part.layout) for part in self._parts])

    def results(self, names: Sequence[tuple[int, str]]) -> list[Watched]:
        found: dict[tuple[int, int, int, int], Access] = {}
        for number, address, offset, size, is_write, times in self._counter.counts():
            part, touched = self._parts[number], set(range(offset, offset + size))
            if part.offsets is not None and not part.offsets & touched:
                continue
            key = (number, offset, size, address)
            if key not in found:
                code = " ".join((instruction_at(self._machine.image, address) or ("",) * 4)[2:])
                fields = [_name(each) for each in part.layout.fields if _bytes(each) & touched]
                found[key] = Access(
                    address, describe_address(address, names), code, offset, size, fields
                )
            found[key].writes += times * is_write
            found[key].reads += times * (not is_write)
        watched = [Watched(p.asked, p.layout.name, p.offsets is None, []) for p in self._parts]
        for (number, *_), access in sorted(found.items()):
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
            yield _Part(text, layout, None if is_bare else set(range(offset, offset + size)))
        elif named:
            yield from (_Part(text, layout, _bytes(field)) for layout, field in named)
        elif re.fullmatch(_NUMBER, name) or name in self._machine.image.exports:
            address = self._machine.address_of(int(name, 0) if name[0].isdigit() else name) + offset
            self._machine.memory.view(address, size)  # which refuses what is not there
            layout = MemoryLayout(f"{address:#x}", CALL, size, address, [])
            yield _Part(text, layout, None if size > 2 * WORD else set(range(size)))
        else:
            known = dict.fromkeys([*profile.layouts, *(b.value for _, b in fields if b.value)])
            cause = f"is not a structure, a value or an address of {profile.source}"
            raise InputError(f"--watch {text[:100]}", f"{cause}; {suggestion(text, known)}")


def _bytes(field: Field) -> set[int]:
    starts = range(field.at, field.end, field.step or field.width)
    held = [n for n in range(field.width) if not field.mask or field.mask >> 8 * n & 0xFF]
    return {start + n for start in starts for n in held}


def _name(field: Field) -> str:
    target = field.address_of or (field.to if field.value == "row" else None)
    return f"address of {target}" if target else field.value or "a constant"
