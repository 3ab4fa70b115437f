"""Reads a 32-bit PE file into the bytes that Windows would map.

pefile's own mapped image is no use here: it fills a Watcom `.bss` from the start of the file.
"""

import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pefile

from podrace.files.kinds import file_content
from podrace.support.errors import InputError

PAGE = 0x1000
LOWEST_ADDRESS = 0x1_0000  # nothing is mapped below it, so that a null pointer faults
MOST_FILE_BYTES = 64 << 20
MOST_IMAGE_BYTES = 256 << 20
MOST_SECTIONS = 96

_I386, _PE32 = 0x14C, 0x10B
_HOLDS_CODE, _EXECUTABLE, _WRITABLE = 0x20, 0x2000_0000, 0x8000_0000
_EXPORTS, _IMPORTS = 0, 1


@dataclass(frozen=True)
class Section:
    address: int
    size: int
    executable: bool
    writable: bool


@dataclass(frozen=True)
class Image:
    source: str
    base: int
    content: mmap.mmap  # whole pages
    sections: list[Section]
    exports: dict[str, int]
    imports: dict[int, str]  # by the address of the slot that holds each one's pointer


def load_image(executable: Path | bytes, source: str) -> Image:
    if isinstance(executable, Path):
        executable = file_content(executable, MOST_FILE_BYTES)
    pe = _parse(executable, source)
    base = pe.OPTIONAL_HEADER.ImageBase
    sections = [_section(header, base) for header in pe.sections]
    end = whole_pages(max(section.address + section.size for section in sections))
    if base % PAGE or base < LOWEST_ADDRESS or not base < end <= 1 << 31:
        raise InputError(source, f"cannot be loaded at its base address, {base:#x}")
    if end - base > MOST_IMAGE_BYTES:
        raise InputError(source, f"needs over {MOST_IMAGE_BYTES >> 20} MB of memory")

    content = mmap.mmap(-1, end - base)
    content.write(
        executable[: min(pe.OPTIONAL_HEADER.SizeOfHeaders, pe.sections[0].VirtualAddress)]
    )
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


def _section(header: Any, base: int) -> Section:
    # Watcom's linker leaves the virtual size at 0.
    size = header.Misc_VirtualSize or header.SizeOfRawData
    flags = header.Characteristics
    executable = bool(flags & (_HOLDS_CODE | _EXECUTABLE))
    return Section(base + header.VirtualAddress, size, executable, bool(flags & _WRITABLE))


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
