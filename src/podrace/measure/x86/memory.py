"""The emulated address space: a 32-bit PE file as Windows would map it, a stack and a heap.

pefile's own mapped image is no use here: it fills a Watcom `.bss` from the start of the file.
"""

import ctypes
import itertools
import mmap
from typing import Any, NamedTuple

import numpy as np
import pefile
from unicorn import UC_PROT_EXEC, UC_PROT_READ, UC_PROT_WRITE

from podrace.support.errors import InputError

PAGE = 0x1000
LOWEST_ADDRESS = 0x1_0000  # nothing is mapped below it, so that a null pointer faults
MOST_IMAGE_BYTES = 256 << 20
MOST_SECTIONS = 96

_I386, _PE32 = 0x14C, 0x10B
_HOLDS_CODE, _EXECUTABLE, _WRITABLE = 0x20, 0x2000_0000, 0x8000_0000
_EXPORTS, _IMPORTS = 0, 1

STACK_BYTES = 1 << 20
HEAP_BYTES = 128 << 20
DATA = UC_PROT_READ | UC_PROT_WRITE
CODE = UC_PROT_READ | UC_PROT_EXEC

_GAP = 1 << 20  # unmapped, between regions, so that an overrun faults
_ALIGNMENT = 16


class ImageSection(NamedTuple):
    address: int
    size: int
    executable: bool
    writable: bool


class Image(NamedTuple):
    source: str
    base: int
    content: mmap.mmap  # whole pages
    sections: list[ImageSection]
    exports: dict[str, int]
    imports: dict[int, str]  # by the address of the slot that holds each one's pointer


def load_image(executable: bytes, source: str) -> Image:
    pe = _parse(executable, source)
    base = pe.OPTIONAL_HEADER.ImageBase
    sections = [_section(header, base) for header in pe.sections]
    end = whole_pages(max(section.address + section.size for section in sections))
    if base % PAGE or base < LOWEST_ADDRESS or not base < end <= 1 << 31:
        raise InputError(source, f"cannot be loaded at its base address, {base:#x}")
    if end - base > MOST_IMAGE_BYTES:
        raise InputError(source, f"needs over {MOST_IMAGE_BYTES >> 20} MB of memory")

    content = mmap.mmap(-1, end - base)
    headers = min(pe.OPTIONAL_HEADER.SizeOfHeaders, pe.sections[0].VirtualAddress)
    content.write(executable[:headers])
    for header, section in zip(pe.sections, sections, strict=True):
        # Watcom gives .bss a raw size and a file pointer of 0. It must stay zeros.
        stored = min(header.SizeOfRawData, section.size) if header.PointerToRawData else 0
        data = executable[header.PointerToRawData : header.PointerToRawData + stored]
        if len(data) < stored:
            raise InputError(source, f"ends inside its section at {section.address:#x}")
        content[header.VirtualAddress : header.VirtualAddress + stored] = data
    imports = _imports(pe)
    if any(not base <= slot <= end - 4 for slot in imports):
        raise InputError(source, "has an import table outside its sections")
    return Image(source, base, content, sections, _exports(pe, base), imports)


def whole_pages(size: int) -> int:
    return -(-size // PAGE) * PAGE


def _parse(content: bytes, source: str) -> Any:
    try:
        pe = pefile.PE(data=content or b"\0", fast_load=True)
        is_32_bit = pe.FILE_HEADER.Machine == _I386 and pe.OPTIONAL_HEADER.Magic == _PE32
        if is_32_bit:
            pe.parse_data_directories([_EXPORTS, _IMPORTS])
    except pefile.PEFormatError as error:
        raise InputError(source, f"is not a PE file: {error.value}") from error
    except Exception as error:  # pefile trusts a damaged header, and fails in many ways
        raise InputError(source, "is a damaged PE file") from error
    if not is_32_bit:
        raise InputError(source, "is not a 32-bit x86 PE file")
    if not 0 < len(pe.sections) == pe.FILE_HEADER.NumberOfSections <= MOST_SECTIONS:
        raise InputError(source, "has a damaged section table")
    return pe


def _section(header: Any, base: int) -> ImageSection:
    # Watcom's linker leaves the virtual size at 0.
    size = header.Misc_VirtualSize or header.SizeOfRawData
    flags = header.Characteristics
    executable = bool(flags & (_HOLDS_CODE | _EXECUTABLE))
    return ImageSection(base + header.VirtualAddress, size, executable, bool(flags & _WRITABLE))


def _exports(pe: Any, base: int) -> dict[str, int]:
    symbols = pe.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(pe, "DIRECTORY_ENTRY_EXPORT") else []
    return {
        symbol.name.decode("latin-1"): base + symbol.address
        for symbol in symbols
        if symbol.name and symbol.address and not symbol.forwarder
    }


def _imports(pe: Any) -> dict[int, str]:
    names = {}
    for library in getattr(pe, "DIRECTORY_ENTRY_IMPORT", []):
        for symbol in library.imports:
            name = symbol.name or b"%s#%d" % (library.dll, symbol.ordinal or 0)
            names[symbol.address] = name.decode("latin-1")
    return names


class Memory:
    def __init__(self, emulator: Any, image: Image) -> None:
        self._emulator = emulator
        self._source = image.source
        self._regions: list[tuple[int, memoryview]] = []
        self._map(image.base, image.content, _page_rights(image))
        end = image.base + len(image.content)
        # Our regions stay below 2 GB, where a pointer is never negative.
        self._unmapped = end if end < 1 << 30 else 1 << 24
        self.stack = range(self.add_region(STACK_BYTES, DATA), self._unmapped)
        self.off_stack = (0, self.stack.start - 1), (self.stack.stop, (1 << 32) - 1)  # for hooks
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
