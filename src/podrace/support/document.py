"""A versioned JSON file that several running games can share."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from filelock import FileLock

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
    """

    def __init__(self, path: Path, kind: type[Content], version: int) -> None:
        self.path = path
        self._kind = kind
        self._version = version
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
        for name, value in fields.items():
            self.change(partial(_set_field, name, value))

    def save(self) -> bool:
        """Whether every change is now on disk. If not, the player has been told why."""
        return not self._unsaved or self._locked(self._merge)

    def _locked(self, work: Callable[[], object]) -> bool:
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
        stored = {"version": self._version} | msgspec.to_builtins(content)
        write_atomically(self.path, msgspec.json.format(msgspec.json.encode(stored)) + b"\n")
        self._unsaved = []
        for name in content.__struct_fields__:
            setattr(self.content, name, getattr(content, name))

    def _read_or_set_aside(self) -> Content | None:
        try:
            return self._read()
        except _Damaged as damage:
            aside = self.path.with_stem(
                f"{self.path.stem}-damaged-{datetime.now():%Y%m%d-%H%M%S-%f}"
            )
            self.path.rename(aside)
            log.warning("%s is damaged (%s). It is kept as %s.", self.path, damage, aside.name)
            return None

    def _read(self) -> Content | None:
        try:
            with self.path.open("rb") as file:
                stored = file.read(MOST_BYTES + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(self.path, f"cannot be read: {error.strerror}") from error
        if len(stored) > MOST_BYTES:
            raise _Damaged(f"it is over {MOST_BYTES >> 20} MB")
        try:
            text = stored.decode("utf-8-sig")
            if msgspec.json.decode(text, type=_Versioned).version > self._version:
                raise InputError(self.path, "a newer podrace wrote it, so it is left as it is")
            return msgspec.json.decode(text, type=self._kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise _Damaged(error) from error


def _set_field(name: str, value: object, content: msgspec.Struct) -> None:
    setattr(content, name, value)
