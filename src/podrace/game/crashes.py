"""A crash leaves a log, and a message that says where it is."""

import faulthandler
import logging
import os
import platform
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import psutil

from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError, printable
from podrace.support.folders import data_folder

_LOGS_KEPT = 20

log = logging.getLogger(__name__)


@contextmanager
def reporting_crashes(dialogs: bool) -> Iterator[None]:
    """`dialogs` is for a player who has no terminal to read."""
    folder = data_folder() / "crashes"
    for path in _logs_of_fatal_crashes(folder):
        _tell(f"podrace crashed the last time. The log is {path}", dialogs)
    try:
        with _noting_fatal_crash(folder):
            yield
    except InputError as error:
        if dialogs:
            _show("\n".join(map(printable, error.lines())))
        raise
    except Exception:
        try:
            where = f"The log is {_write_log(folder, traceback.format_exc())}"
        except (OSError, InputError) as error:
            where = f"No log could be kept: {error}"
        _tell(f"podrace has crashed. {where}", dialogs)
        raise


@contextmanager
def _noting_fatal_crash(folder: Path) -> Iterator[None]:
    """A fault in a driver ends the process at once, so the next run reports what is noted here."""
    with ExitStack() as undo:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            note = folder / f"{os.getpid()}.running"
            file = note.open("wb")
            undo.callback(note.unlink, missing_ok=True)
            undo.enter_context(file)
            if not faulthandler.is_enabled():
                faulthandler.enable(file)
                undo.callback(faulthandler.disable)
        yield


def _logs_of_fatal_crashes(folder: Path) -> list[Path]:
    logs = []
    for note in folder.glob("*.running"):
        with suppress(OSError, InputError, ValueError, OverflowError):
            if int(note.stem) == os.getpid() or not psutil.pid_exists(int(note.stem)):
                if stacks := note.read_text("utf-8", "replace"):  # a killed run notes nothing
                    logs.append(_write_log(folder, stacks))
                note.unlink()
    return logs


def _write_log(folder: Path, stacks: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"crash-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.log"
    heading = f"podrace {version('podrace')}\n{platform.platform()}\nPython {sys.version}"
    write_atomically(path, f"{heading}\n\n{stacks}".encode(errors="replace"))
    for old in sorted(folder.glob("crash-*.log"))[:-_LOGS_KEPT]:
        old.unlink()
    return path


def _tell(message: str, dialogs: bool) -> None:
    log.error("%s", message)
    if dialogs:
        _show(printable(message))


def _show(message: str) -> None:
    import pygame

    with suppress(pygame.error):  # there may be no display
        pygame.display.message_box("podrace", message, message_type="error")
