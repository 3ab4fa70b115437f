"""Feeds ubipod's parsers from memory, within limits.

ubipod trusts every count. This reader refuses one that the file cannot back, before anything is
allocated for it.
"""

import builtins
import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ubipod.binary import BinaryReader
from ubipod.track import Anim3D

from podrace.support.errors import InputError
from podrace.support.fixed import ONE

MOST_RECORDS = 1_000_000

_WORD = struct.Struct("<i").unpack_from
_TWO_WORDS = struct.Struct("<2i").unpack_from
_THREE_WORDS = struct.Struct("<3i").unpack_from
_PAST_THE_END = "a count or an offset in it runs past the end of the file"


class DamageError(ValueError):
    """What is wrong inside a file, in words for its owner."""


def within_limit(count: int, most: int, things: str) -> int:
    if count > most:
        raise DamageError(f"it claims {count:,} {things}, and the limit is {most:,}")
    return count


@contextmanager
def refusing_damage(path: Path, kind: str) -> Iterator[None]:
    """Turns each way in which ubipod fails into an InputError."""
    try:
        yield
    except (DamageError, AssertionError) as error:
        raise InputError(path, f"is a damaged {kind}: {error}") from error
    except (struct.error, OSError) as error:
        raise InputError(path, f"is a damaged {kind}: {_PAST_THE_END}") from error
    except (LookupError, ValueError) as error:
        cause = "a field holds a value that the format does not have"
        raise InputError(path, f"is a damaged {kind}: {cause}") from error


class BoundedReader(BinaryReader):
    def __init__(self, content: bytes | bytearray) -> None:
        super().__init__(io.BytesIO())
        self.content = content
        self.position = 0
        self._records_left = MOST_RECORDS
        self._names: dict[bytes, builtins.str] = {}

    def any(self, t: Any, *args: Any, **kwargs: Any) -> Any:
        self._records_left -= 1
        if t is Anim3D:
            # Its frames are the one list that can grow without anything being read.
            self._records_left -= max(_TWO_WORDS(self.content, self.position)[1], 0)
        if self._records_left < 0:
            raise DamageError(f"it claims more than the limit of {MOST_RECORDS:,} records")
        record = t()
        record.read(self, *args, **kwargs)
        return record

    def take(self, count: int) -> bytes:
        self.skip(count)
        return bytes(self.content[self.position - count : self.position])

    def raw(self, count: int) -> bytearray:
        return bytearray(self.take(count))

    def skip(self, count: int) -> None:
        if not 0 <= count <= len(self.content) - self.position:
            raise DamageError(_PAST_THE_END)
        self.position += count

    def strraw(self, count: int) -> builtins.str:
        return _text(self.take(count).partition(b"\0")[0])

    # The rest only saves time: these are nearly all of a track's fields.

    def i32(self) -> int:
        self.position += 4
        word: int = _WORD(self.content, self.position - 4)[0]
        return word

    def vec2i32(self) -> tuple[int, int]:
        self.position += 8
        return _TWO_WORDS(self.content, self.position - 8)

    def vec3(self) -> tuple[float, float, float]:
        x, y, z = _THREE_WORDS(self.content, self.position)
        self.position += 12
        return x / ONE, y / ONE, z / ONE

    def str(self) -> builtins.str:
        start = self.position
        if start >= len(self.content):
            raise DamageError(_PAST_THE_END)
        stored = self.take(1 + self.content[start])
        if stored not in self._names:
            self._names[stored] = _text(bytes(c ^ 255 - n for n, c in enumerate(stored[1:])))
        return self._names[stored]


def _text(name: bytes) -> str:
    """Fan tracks have names with bytes that Windows-1252 lacks."""
    return name.decode("cp1252", "replace")
