"""The emulated address space: the image, a stack and a heap. All of it is private memory."""

import ctypes
import itertools
import mmap
from typing import Any

import numpy as np
from unicorn import UC_PROT_EXEC, UC_PROT_READ, UC_PROT_WRITE

from podrace.measure.x86.image import PAGE, Image, whole_pages
from podrace.support.errors import InputError

STACK_BYTES = 1 << 20
HEAP_BYTES = 128 << 20
DATA = UC_PROT_READ | UC_PROT_WRITE
CODE = UC_PROT_READ | UC_PROT_EXEC

_GAP = 1 << 20  # unmapped, between regions, so that an overrun faults
_ALIGNMENT = 16


class Memory:
    def __init__(self, emulator: Any, image: Image) -> None:
        self._emulator = emulator
        self._source = image.source
        self._regions: list[tuple[int, memoryview]] = []
        self._map(image.base, image.content, _page_rights(image))
        end = image.base + len(image.content)
        # Our regions stay below 2 GB, where a pointer is never negative.
        self._unmapped = end if end < 1 << 30 else 1 << 24
        self.stack_top = self.add_region(STACK_BYTES, DATA) + STACK_BYTES
        self._heap = self._free = self.add_region(HEAP_BYTES, DATA)

    def add_region(self, size: int, rights: int) -> int:
        address, size = self._unmapped + _GAP, whole_pages(size)
        self._map(address, mmap.mmap(-1, size), [rights] * (size // PAGE))
        self._unmapped = address + size
        return address

    def allocate(self, size: int) -> int:
        """The address of so many fresh bytes, all zero."""
        if not 0 <= size <= self._heap + HEAP_BYTES - self._free:
            raise InputError(self._source, f"needs over {HEAP_BYTES >> 20} MB of emulated heap")
        address = self._free
        self._free += (size // _ALIGNMENT + 1) * _ALIGNMENT
        return address

    def free_all(self) -> None:
        """Takes back everything that `allocate` and `put` gave out."""
        self.view(self._heap, self._free - self._heap)[:] = bytes(self._free - self._heap)
        self._free = self._heap

    def put(self, content: bytes) -> int:
        """The address of a fresh copy of these bytes."""
        address = self.allocate(len(content))
        self.view(address, len(content))[:] = content
        return address

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.view(address, size))

    def write(self, address: int, content: bytes) -> None:
        """Writes data or code, whatever the page's rights."""
        self.view(address, len(content))[:] = content
        if content:
            self._emulator.ctl_remove_cache(address, address + len(content))

    def view(self, address: int, size: int) -> memoryview:
        """The emulated bytes themselves. Change code through `write`, not through a view."""
        for start, content in self._regions:
            if start <= address <= address + size <= start + len(content):
                return content[address - start : address - start + size]
        raise InputError(self._source, f"has no memory for {size} bytes at {address:#x}")

    def _map(self, address: int, content: mmap.mmap, page_rights: list[int]) -> None:
        self._regions.append((address, memoryview(content)))
        host = ctypes.addressof(ctypes.c_char.from_buffer(content))
        for rights, pages in itertools.groupby(page_rights):
            size = len(list(pages)) * PAGE
            self._emulator.mem_map_ptr(address, size, rights, host)
            address, host = address + size, host + size


def _page_rights(image: Image) -> list[int]:
    rights = np.full(len(image.content) // PAGE, UC_PROT_READ)
    for section in image.sections:
        start = section.address - image.base
        pages = slice(start // PAGE, whole_pages(start + section.size) // PAGE)
        rights[pages] |= UC_PROT_EXEC * section.executable | UC_PROT_WRITE * section.writable
    return list(rights.tolist())
