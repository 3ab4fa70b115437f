"""A versioned JSON file that several running programs can share."""

import json
import logging
import stat
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError

MOST_BYTES = 16 << 20
_SECONDS_TO_WAIT_FOR_LOCK = 2

Content = TypeVar("Content", bound=msgspec.Struct)

log = logging.getLogger(__name__)


class _Versioned(msgspec.Struct):
    version: int


class _Damaged(Exception):
    pass


class Document(Generic[Content]):
    """Changes are kept as functions, and applied afresh to whatever the file holds when saving.

    So nothing that another game saved meanwhile is lost, and a failed save is tried again later.
    A later version's file is left alone, unless the format `only_grows`.
    """

    def __init__(
        self, path: Path, kind: type[Content], version: int, only_grows: bool = False
    ) -> None:
        self.path = path
        self._kind, self._version, self._only_grows = kind, version, only_grows
        self._other_fields: dict[str, object] = {}  # its version, and what a later release added
        self._unsaved: list[Callable[[Content], object]] = []
        self.content = kind()
        try:
            self.content = self._read() or self.content
        except _Damaged:
            self._locked(self._read_or_set_aside)
        except InputError as error:
            log.warning("%s", error)

    def change(self, edit: Callable[[Content], object]) -> None:
        edit(self.content)
        self._unsaved.append(edit)

    def set(self, **fields: object) -> None:
        self.change(partial(_assign, fields))

    def save(self) -> bool:
        """Whether every change is now on disk. If not, the player has been told why."""
        return not self._unsaved or self._locked(self._merge)

    def _locked(self, work: Callable[[], object]) -> bool:
        from filelock import FileLock  # slow to import, and most commands only read

        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=_SECONDS_TO_WAIT_FOR_LOCK):
                work()
        except InputError as error:
            log.warning("%s", error)
        except OSError as error:
            log.warning("%s: cannot be written: %s", self.path, error.strerror or error)
        else:
            return True
        return False

    def _merge(self) -> None:
        content = self._read_or_set_aside()
        if content is None:
            content = self.content  # all that we know, with the changes already in it
        else:
            for edit in self._unsaved:
                edit(content)
        stored = {"version": self._version} | self._other_fields | msgspec.to_builtins(content)
        write_atomically(self.path, json.dumps(stored, indent=2).encode() + b"\n")
        self._unsaved = []
        _assign(msgspec.structs.asdict(content), self.content)

    def _read_or_set_aside(self) -> Content | None:
        try:
            return self._read()
        except _Damaged as damage:
            stem = f"{self.path.stem}-damaged-{datetime.now():%Y%m%d-%H%M%S-%f}"
            aside = self.path.rename(self.path.with_stem(stem))
            log.warning("%s is damaged (%s). It is kept as %s.", self.path, damage, aside.name)
            return None

    def _read(self) -> Content | None:
        try:
            if not stat.S_ISREG(self.path.stat().st_mode):
                raise _Damaged("it is not a regular file")
            with self.path.open("rb") as file:
                stored = file.read(MOST_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise InputError(self.path, f"cannot be read: {error.strerror}") from error
        if len(stored) > MOST_BYTES:
            raise _Damaged(f"it is over {MOST_BYTES >> 20} MB")
        try:
            # Unlike msgspec's, this parser takes the escapes in a path that is not UTF-8.
            fields = json.loads(stored)
            version = msgspec.convert(fields, _Versioned).version
            if version > self._version and not self._only_grows:
                raise InputError(self.path, "a newer podrace wrote it, so it is left as it is")
            content = msgspec.convert(fields, self._kind)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise _Damaged(error) from error
        others = {name: fields[name] for name in fields if name not in content.__struct_fields__}
        self._other_fields = others | {"version": max(version, self._version)}
        return content


def _assign(fields: dict[str, object], content: msgspec.Struct) -> None:
    for name, value in fields.items():
        setattr(content, name, value)
