"""Results that are slow to make, kept in the user's cache folder.

The cache only saves time: an entry that is damaged, or cannot be written, is made again.
"""

import hashlib
import pickle
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

import numpy as np

from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError
from podrace.support.folders import cache_folder

_SOURCE_ROOT = Path(__file__).parents[2]
_SHIPPED = _SOURCE_ROOT / "podrace" / "shipped_cache"  # only a download has one
_IMPORT = re.compile(rb"^ *from (podrace[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_CHECKSUM_BYTES = 4

Made = TypeVar("Made")


def load_cached(kind: str, key: str) -> memoryview | None:
    for folder in (_SHIPPED, cache_folder()):
        with suppress(OSError):
            stored = memoryview(_entry_path(folder, kind, key).read_bytes())
            content = stored[_CHECKSUM_BYTES:]
            if content and stored[:_CHECKSUM_BYTES] == _checksum(content):
                return content
    return None


def store_cached(kind: str, key: str, content: bytes, keep: int) -> None:
    """Stores an entry, and drops all but the `keep` newest of its kind."""
    path = _entry_path(cache_folder(), kind, key)
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _checksum(content) + content)
        entries = sorted(path.parent.glob("*.bin"), key=lambda entry: entry.stat().st_mtime)
        for old in entries[:-keep]:
            old.unlink()


@cache
def source_digest(module: str) -> str:
    """A hash of a podrace module's source and of every podrace module that it imports."""
    sources: dict[str, bytes] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name in sources:
            continue
        sources[name] = _source_of(name) or b""
        for parent, names in _IMPORT.findall(sources[name]):
            pending.append(parent.decode())
            if _source_of(parent.decode()) is None:
                pending += [f"{parent.decode()}.{n.decode()}" for n in re.findall(rb"\w+", names)]
    return hashlib.sha256(b"\0".join(sources[name] for name in sorted(sources))).hexdigest()


@cache
def _source_of(module: str) -> bytes | None:
    """None for a package. Each is read once, since on Windows every look at a file is slow."""
    path = _SOURCE_ROOT / f"{module.replace('.', '/')}.py"
    return path.read_bytes() if path.is_file() else None


def _entry_path(folder: Path, kind: str, key: str) -> Path:
    return folder / kind / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.bin"


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


class Cache(NamedTuple):
    name: str
    makers: tuple[str, ...]  # the modules whose source decides the result
    keep: int


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def cached(kind: Cache, key: str, make: Callable[[], Made]) -> Made:
    key = " ".join([key, np.__version__, *map(source_digest, kind.makers)])
    stored = load_cached(kind.name, key)
    if stored is not None:
        return cast(Made, pickle.loads(stored))
    made = make()
    store_cached(kind.name, key, pickle.dumps(made, protocol=5), kind.keep)
    return made
