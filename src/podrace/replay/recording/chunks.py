"""A recording's outer layer: a signature, then checksummed, compressed chunks."""

import struct
import zlib
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from podrace.support.errors import InputError

SIGNATURE = b"\x89podrace\r\n\x1a\n"
VERSION = 2

HEADER, TRACK, FRAMES, POSES, ENDING = b"HEAD", b"TRAK", b"FRMS", b"POSE", b"DONE"

LARGEST_RECORDING = 768 << 20
MOST_CHUNKS = 100_000
_LARGEST_CONTENT = {HEADER: 1 << 20, TRACK: 192 << 20}
_LARGEST_OTHER_CONTENT = 8 << 20
_FASTEST_COMPRESSION = 1

_OPENING = struct.Struct(f"<{len(SIGNATURE)}sI")
OPENING = _OPENING.pack(SIGNATURE, VERSION)
_LABEL = struct.Struct("<4sII")  # kind, stored size, checksum of what is stored
_CHECKSUM = struct.Struct("<I")  # of the label, so that a damaged size is not taken for a cut

Part = TypeVar("Part")


class Chunk(NamedTuple):
    path: Path
    kind: bytes
    offset: int
    stored: memoryview

    def content(self) -> bytes:
        largest = _LARGEST_CONTENT.get(self.kind, _LARGEST_OTHER_CONTENT)
        inflater = zlib.decompressobj()
        try:
            content = inflater.decompress(self.stored, largest)
        except zlib.error as error:
            raise self.damage("does not decompress") from error
        if not inflater.eof:
            raise self.damage(f"does not end within {largest >> 20} MB")
        return content

    def json(self, kind: type[Part]) -> Part:
        try:
            return msgspec.json.decode(self.content(), type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise self.damage(f"cannot be read: {error}") from error

    def damage(self, what: str) -> InputError:
        return InputError(self.path, f"is damaged: the chunk at byte {self.offset} {what}")


def chunk_bytes(kind: bytes, content: bytes) -> bytes:
    stored = zlib.compress(content, _FASTEST_COMPRESSION)
    label = _LABEL.pack(kind, len(stored), zlib.crc32(stored))
    return label + _CHECKSUM.pack(zlib.crc32(label)) + stored


def split_chunks(path: Path, content: bytes) -> list[Chunk]:
    """The whole chunks. An unfinished last one, as a killed race leaves, is left out."""
    _check_opening(path, content)
    # After a power cut, what was not yet written can read as zeros.
    written = len(content.rstrip(b"\0"))
    view, offset = memoryview(content), _OPENING.size
    chunks: list[Chunk] = []
    while (start := offset + _LABEL.size + _CHECKSUM.size) <= written:
        kind, size, checksum = _LABEL.unpack_from(view, offset)
        chunk = Chunk(path, kind, offset, view[start : start + size])
        label_end = offset + _LABEL.size
        if _CHECKSUM.unpack_from(view, label_end)[0] != zlib.crc32(view[offset:label_end]):
            raise chunk.damage("has a label that fails its checksum")
        if len(chunk.stored) < size or zlib.crc32(chunk.stored) != checksum:
            if start + size > written:
                break
            raise chunk.damage("fails its checksum")
        chunks.append(chunk)
        if len(chunks) > MOST_CHUNKS:
            raise InputError(path, f"has more than {MOST_CHUNKS:,} chunks")
        offset = start + size
    return chunks


def _check_opening(path: Path, content: bytes) -> None:
    if not content.startswith(SIGNATURE) or len(content) < _OPENING.size:
        raise InputError(path, "is not a podrace recording, or its first bytes are damaged")
    version = _OPENING.unpack_from(content)[1]
    if version > VERSION:
        cause = f"is a version {version} recording, newer than this podrace reads ({VERSION})"
        raise InputError(path, f"{cause}; upgrade podrace")
    if version < 1:
        raise InputError(path, "is damaged: its format version is 0")
