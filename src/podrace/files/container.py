"""The enciphered, checksummed blocks in which tracks and cars are stored."""

import gc
import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ubipod.binary import BinaryWriter
from ubipod.pbdf import PbdfFormat, PbdfReader, PbdfRelease, PbdfWriter

from podrace.files.bounded import refusing_damage
from podrace.files.departures import PayloadReader
from podrace.support.errors import InputError
from podrace.support.fixed import ONE

CHECKSUM_BYTES = 4
_LARGEST_BLOCK = 1 << 16
_MOST_OFFSETS = 10
_WORD, _TWO_WORDS, _THREE_WORDS = (struct.Struct(f"<{count}i").pack for count in (1, 2, 3))


class Container(NamedTuple):
    key: int
    block_size: int
    offsets: list[int]  # into `payload`
    payload: bytes  # deciphered, without the checksums, header included


class Parsed(NamedTuple):
    record: Any  # ubipod's
    layout: PbdfFormat
    notes: list[str]  # what was assumed, or left out


@contextmanager
def collector_paused() -> Iterator[None]:
    """ubipod's records are many objects and no cycles, so searching them only takes time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def open_container(content: bytes, path: Path, kind: str) -> Container:
    key, block_size = _find_cipher(content, path, kind)
    payload = _plainly_deciphered(content, key, block_size)
    try:
        with PbdfReader(io.BytesIO(content), key, block_size) as reader:
            header_size = _header_size(len(reader.ofs))
            size = len(content) // block_size * (block_size - CHECKSUM_BYTES)
            body = payload[header_size:] if payload else reader.raw(size - header_size)
    except (OSError, ValueError) as error:
        raise InputError(path, f"is a damaged {kind}: a block fails its checksum") from error
    offsets = [offset - offset // block_size * CHECKSUM_BYTES for offset in reader.ofs]
    return Container(key, block_size, offsets, bytes(header_size) + body)


def _plainly_deciphered(content: bytes, key: int, block_size: int) -> bytes | None:
    """The usual cipher, far quicker than ubipod's loop. None for the chained one, or for damage."""
    blocks = np.frombuffer(content, "<u4").reshape(-1, block_size // 4)
    words = blocks[:, :-1] ^ np.uint32(key)
    is_sound = np.array_equal(words.sum(axis=1, dtype=np.uint32), blocks[:, -1])
    return words.astype("<u4", copy=False).tobytes() if is_sound else None


def parse_container(
    container: Container, path: Path, record: type, releases: Sequence[PbdfRelease]
) -> Parsed:
    """The record under the reading that its offsets confirm, else the one that assumes least."""
    key, _, offsets, payload = container
    failures: list[InputError] = []
    fitting: list[tuple[tuple[int, int], Parsed]] = []
    for release in releases:
        layout = PbdfFormat(f"file{path.suffix}", release)
        for as_reported in (True, False):
            reader = PayloadReader(payload, key, offsets, layout, as_reported)
            try:
                with refusing_damage(path, record.__name__.lower()):
                    stored = reader.any(record)
            except InputError as error:
                failures.append(InputError(path, error.cause))
            else:
                assumed = reader.departures + reader.unnamed
                parsed = Parsed(stored, layout, reader.lost + assumed)
                if not reader.lost and all(reader.in_step) and (reader.in_step or not assumed):
                    return parsed
                fitting.append(((len(reader.lost), len(assumed)), parsed))
            if not reader.departures:
                break
    if not fitting:
        raise failures[0]
    return min(fitting, key=lambda fit: fit[0])[1]


class _PayloadWriter(BinaryWriter):
    """Stands in for PbdfWriter, which is several times slower field by field."""

    def __init__(self, layout: PbdfFormat) -> None:
        super().__init__(io.BytesIO())
        self.key = layout.key
        self.format = layout
        self.offsets: list[int] = []
        self.skip(_header_size(layout.ofs_count))

    def offset(self) -> None:
        self.offsets.append(self.file.tell())

    # The rest only saves time: these are nearly all of a track's fields.

    def i32(self, value: int) -> None:
        self.file.write(_WORD(value))

    def vec2i32(self, value: tuple[int, int]) -> None:
        self.file.write(_TWO_WORDS(*value))

    def vec3(self, value: tuple[float, float, float]) -> None:
        x, y, z = value
        self.file.write(_THREE_WORDS(int(x * ONE), int(y * ONE), int(z * ONE)))

    def str(self, value: str) -> None:
        self.file.write(_stored_name(value))


@lru_cache
def _stored_name(name: str) -> bytes:
    file = io.BytesIO()
    BinaryWriter(file).str(name)
    return file.getvalue()


class _KeptOpen(io.BytesIO):
    def close(self) -> None:
        """ubipod's writer closes its file, which would discard the bytes."""


def record_bytes(record: Any, layout: PbdfFormat) -> bytes:
    """A ubipod track or car as the bytes of a file."""
    writer = _PayloadWriter(layout)
    writer.any(record)
    writer.file.seek(0)
    payload = writer.file.read()
    return seal_container(Container(layout.key, layout.buf_size, writer.offsets, payload))


def seal_container(container: Container) -> bytes:
    file, payload = _KeptOpen(), memoryview(container.payload)
    written = _header_size(len(container.offsets))
    with PbdfWriter(file, container.key, container.block_size, len(container.offsets)) as writer:
        for offset in container.offsets:
            writer.raw(payload[written:offset])
            writer.offset()
            written = offset
        writer.raw(payload[written:])
    return file.getvalue()


def _header_size(offset_count: int) -> int:
    return 4 * (2 + offset_count)


def _find_cipher(content: bytes, path: Path, kind: str) -> tuple[int, int]:
    """The key and the block size. The first word is the file's size, enciphered with the key."""
    words = np.frombuffer(content, "<u4", min(len(content), _LARGEST_BLOCK) // 4)
    if len(words) > _MOST_OFFSETS + 2:
        key = int(words[0]) ^ len(content)
        sums = np.cumsum(words ^ np.uint32(key), dtype=np.uint32)
        sizes = 4 * (np.flatnonzero(sums[:-1] == words[1:]) + 2)
        sizes = sizes[len(content) % sizes == 0]
        if len(sizes) and 0 < int(words[1]) ^ key <= _MOST_OFFSETS:
            return key, int(sizes[0])
        _refuse_wrong_size(words, len(content), path, kind)
    raise InputError(path, f"is not a POD {kind}, or its first block is damaged")


def _refuse_wrong_size(words: np.ndarray[Any, Any], size: int, path: Path, kind: str) -> None:
    for release in (PbdfRelease.RETAIL, PbdfRelease.OEM):
        usual = PbdfFormat(f"file{path.suffix}", release)
        stated, offsets = (int(word) ^ usual.key for word in words[:2])
        if offsets == usual.ofs_count and stated != size:
            fault = "is cut short" if size < stated else "is too long"
            raise InputError(path, f"{fault}: the {kind} has {size:,} of {stated:,} bytes")
