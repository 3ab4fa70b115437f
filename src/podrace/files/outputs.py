"""Where a command may write, and what it may replace. docs/racing.md states the rule."""

import logging
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from podrace.files.installed import GameChoice, refuse_output_in_game
from podrace.files.kinds import file_content
from podrace.support import atomic
from podrace.support.errors import InputError

_LONGEST_HEADER = 4096
_CAR_OFFSETS = 1

log = logging.getLogger(__name__)


class FileKind(NamedTuple):
    """A kind of file that podrace writes, and how to know one by its content."""

    name: str
    test: Callable[[Path], bool]

    @classmethod
    def starting(cls, name: str, *signatures: bytes) -> Self:
        return cls(name, lambda path: first_bytes(path).startswith(signatures))

    @classmethod
    def table(cls, name: str, required: Collection[str], optional: Collection[str] = ()) -> Self:
        """A CSV with a column of anyone else's is no longer ours to replace."""

        def test(path: Path) -> bool:
            columns = set(first_bytes(path).splitlines()[0].decode().split(","))
            return set(required) <= columns <= {*required, *optional}

        return cls(name, test)

    def matches(self, path: Path) -> bool:
        try:
            return path.stat().st_size > 0 and self.test(path)
        except (OSError, ValueError, RecursionError, InputError):
            return False


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_LONGEST_HEADER)


def _offsets_in(path: Path) -> int:
    from podrace.files.container import open_container

    return len(open_container(file_content(path), path, "file").offsets)


def _is_picture(path: Path) -> bool:
    start = first_bytes(path)
    return start.startswith((b"\x89PNG", b"\xff\xd8\xff", b"%PDF-")) or (
        start.startswith((b"<?xml", b"<svg")) and b"<svg" in start
    )


TRACK = FileKind("a track", lambda path: _offsets_in(path) > _CAR_OFFSETS)
CAR = FileKind("a car", lambda path: _offsets_in(path) == _CAR_OFFSETS)
MODEL = FileKind.starting("a glTF model", b"glTF\2\0\0\0")
PICTURE = FileKind("a picture", _is_picture)


def check_output(
    output: Path, kind: FileKind, game: GameChoice, *inputs: str | Path | None, force: bool = False
) -> None:
    """Refuses, before any work is done, a path that cannot or must not be written.

    An input that is reached through another, such as a recording's track, is of another kind.
    """
    if "\0" in str(output):
        raise InputError(output, "cannot be written: that is not a file's name")
    refuse_output_in_game(output, game)
    target = Path(os.path.realpath(output))
    if not os.path.isdir(target.parent):  # noqa: PTH112 (which would raise)
        raise InputError(output, "cannot be written: there is no such folder")
    if not os.access(target.parent, os.W_OK):
        raise InputError(output, "cannot be written: its folder is read-only")
    with atomic.naming_failure(output):
        try:
            size = target.stat().st_size
        except FileNotFoundError:
            return
    if not target.is_file():
        raise InputError(output, "cannot be written: it is not a regular file")
    if force:
        return
    advice = "Name another file, or give --force to replace it"
    if any(is_same_file(target, source) for source in inputs if source):
        raise InputError(output, f"this command also uses that file. {advice}")
    if size and not kind.matches(target):
        raise InputError(output, f"already exists, and is not {kind.name}. {advice}")


def is_same_file(one: str | Path, other: str | Path) -> bool:
    """Through any link or spelling, and whether or not it exists yet."""
    with suppress(OSError, ValueError):
        names = {os.path.normcase(os.path.realpath(path)) for path in (one, other)}
        return len(names) == 1 or Path(one).samefile(other)
    return False


class RaceFile:
    """An output that holds races, which may never be run again. No race takes another's place
    unasked: while its name is taken it is written as NAME-2, and moves there only at the end.

    Make it as the command starts, since a file that changes after that is another run's.
    """

    def __init__(self, asked: Path) -> None:
        self.asked = self.path = asked  # `path` is where the races are
        self._target = Path(os.path.realpath(asked)) if "\0" not in str(asked) else asked
        self._found = _version_of(self._target)
        self._written = self._target
        self._file: BinaryIO | None = None

    def open(self, is_free: Callable[[Path], bool] = lambda path: True) -> BinaryIO:
        """What is written can be read at once, and outlasts a killed run."""
        target, numbers = self._target, count(2)
        atomic.remove_abandoned_parts(target.parent)
        with atomic.naming_failure(self.asked):
            while self._file is None:
                with suppress(FileExistsError):
                    if self._written == target or is_free(self._written):
                        self._file = atomic.create_like(self._written, target)
                        break
                self._written = target.with_stem(f"{target.stem}-{next(numbers)}")
        if self._written != target:
            named = target if self.asked.is_symlink() else self.asked
            self.path = named.with_name(self._written.name)
        return self._file

    def close(self, may_replace: bool) -> None:
        """`may_replace` is false if these races were cut short, and those found there were not."""
        if not self._close_file() or self._written == self._target:
            return
        if may_replace and self._replace():
            self.path = self.asked
        elif may_replace or _version_of(self._target) != self._found:
            log.warning("Something else is using %s, so this run is in %s.", self.asked, self.path)
        else:
            log.warning("%s is kept. This run was cut short, and is in %s.", self.asked, self.path)

    def discard(self) -> None:
        if self._close_file():
            with suppress(OSError):
                self._written.unlink()

    def write(self, content: bytes, may_replace: bool) -> None:
        """All at once, and whole or not at all."""
        self.open().close()
        try:
            atomic.write_atomically(self._written, content)
        except InputError as error:
            self.discard()
            raise InputError(self.asked, error.cause) from error
        self.close(may_replace)

    def _close_file(self) -> bool:
        file, self._file = self._file, None
        if file is not None:
            with suppress(OSError):
                file.close()
        return file is not None

    def _replace(self) -> bool:
        with suppress(OSError), atomic.replacing(self._target) as is_free:
            if is_free and _version_of(self._target) == self._found:
                self._written.replace(self._target)
                return True
        return False


def unused_like(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(candidate for candidate in numbered if not candidate.exists())


def _version_of(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns
