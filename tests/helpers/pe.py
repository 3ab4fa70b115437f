"""Small PE32 files, laid out the way that Watcom's linker lays them out."""

import struct
from pathlib import Path

from helpers.needs import missing

BASE = 0x40_0000
CODE, DATA, BSS, IMPORTS = (BASE + 0x1000 * page for page in range(1, 5))
IMPORT_SLOTS = IMPORTS + 0x100  # one word for each import, in the order given

ZLIB = Path("/usr/i686-w64-mingw32/lib/zlib1.dll")


def zlib_dll():
    if not ZLIB.exists():
        missing("Debian's libz-mingw-w64")
    return ZLIB


def at(address):
    """An address as an instruction holds it, in hexadecimal."""
    return address.to_bytes(4, "little").hex()


def watcom_pe(code, data=b"", imports=()):
    """`code` is hexadecimal. Every virtual size is 0, and .bss has a size but no file pointer."""
    sections = [
        (b"BEGTEXT", CODE, bytes.fromhex(code), 0x6000_0020),
        (b"DGROUP", DATA, data, 0xC000_0040),
        (b".bss", BSS, None, 0xC000_0080),
        (b".idata", IMPORTS, _import_table(imports), 0xC000_0040),
    ]
    table, body = b"", b""
    for name, address, content, flags in sections:
        pointer = 0 if content is None else 0x400 + len(body)
        table += struct.pack("<8s4I12xI", name, 0, address - BASE, 0x400, pointer, flags)
        body += b"" if content is None else content.ljust(0x400, b"\0")
    optional = struct.pack(
        "<H14xI8x3I16x2I4x2H20xI8x2I112x",
        *(0x10B, CODE - BASE, BASE, 0x1000, 0x200, 0x5000, 0x400, 2, 0, 16, IMPORTS - BASE, 40),
    )
    coff = struct.pack("<4s2H12x2H", b"PE", 0x14C, len(sections), len(optional), 0x182)
    return (struct.pack("<2s58xI", b"MZ", 64) + coff + optional + table).ljust(0x400, b"\0") + body


def _import_table(names):
    if not names:
        return b""
    start = IMPORTS - BASE
    slots = b"".join(struct.pack("<I", start + 0x200 + 32 * n) for n in range(len(names)))
    library = struct.pack("<5I", start + 0x100, 0, 0, start + 0x80, start + 0x100)
    hints = b"".join((b"\0\0" + name.encode()).ljust(32, b"\0") for name in names)
    parts = library.ljust(0x80, b"\0"), b"KERNEL32.dll".ljust(0x80, b"\0")
    return b"".join(parts) + slots.ljust(0x100, b"\0") + hints
