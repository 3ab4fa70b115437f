"""Writes a file whole or not at all, and tells which files a running podrace is writing."""

import os
import secrets
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from podrace.support.errors import InputError

# Where no lock can say that its writer has gone, a part file is left for this long.
_ABANDONED_SECONDS = 3600
# There an open file can be neither renamed nor removed, and a lock would keep its readers out.
_WINDOWS = sys.platform == "win32"


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` once the block has ended without an error."""
    target = Path(os.path.realpath(path))
    with naming_failure(path):
        if target.exists() and not target.is_file():
            raise InputError(path, "cannot be written: it is not a regular file")
        remove_abandoned_parts(target.parent)
        part, file = _create_part(target)
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if _WINDOWS:
                    file.close()
                part.replace(target)
        finally:
            with suppress(OSError):
                part.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


@contextmanager
def naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror or error}") from error


def create_like(path: Path, model: Path) -> BinaryIO:
    """A new file, in use until it is closed. If `model` exists, it has that file's permissions."""
    try:
        old = model.stat()
    except FileNotFoundError:
        old = None
    # Private at first: whoever opened it before it was narrowed could go on reading.
    mode = 0o600 if old else 0o666
    file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    _lock(file, blocking=True)
    if old and sys.platform != "win32":
        _copy_permissions(old, file.fileno())
    return file


@contextmanager
def replacing(path: Path) -> Iterator[bool]:
    """Whether no other run is writing or replacing this file. If so, none can within the block."""
    if _WINDOWS:
        from filelock import FileLock

        with FileLock(path.with_name(".podrace.lock")):
            yield True  # the rename fails if it is open
    else:
        with path.open("rb") as file:
            yield _lock(file) is not False


def remove_abandoned_parts(folder: Path) -> None:
    """Removes what killed runs have left."""
    for part in folder.glob(".podrace-????????????.part"):
        with suppress(OSError):
            if not part.is_file():
                continue
            with part.open("rb") as file:
                if is_free := _lock(file):
                    part.unlink()
            if is_free is None and time.time() - part.stat().st_mtime > _ABANDONED_SECONDS:
                part.unlink()


def _create_part(target: Path) -> tuple[Path, BinaryIO]:
    while True:
        part = target.with_name(f".podrace-{secrets.token_hex(6)}.part")
        file = create_like(part, target)
        if part.exists():  # until it was locked, another run could take it for abandoned
            return part, file
        file.close()


def _lock(file: BinaryIO, blocking: bool = False) -> bool | None:
    """Whether the lock was free, or None where there are none. Closing the file releases it."""
    if not _WINDOWS:
        from filelock import lock_descriptor

        with suppress(OSError):
            return lock_descriptor(file.fileno(), blocking=blocking)
    return None


def _copy_permissions(old: os.stat_result, descriptor: int) -> None:
    mode = stat.S_IMODE(old.st_mode) & 0o777
    with suppress(OSError):  # only root may give a file away
        os.fchown(descriptor, old.st_uid, -1)
    try:
        os.fchown(descriptor, -1, old.st_gid)
    except OSError:
        mode &= ~stat.S_IRWXG  # they were given to another group
    with suppress(OSError):  # FAT has no permissions
        os.fchmod(descriptor, mode)
