"""Slow work, kept off the thread that draws: in another thread, or another process."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from podrace.support.errors import InputError

Key = TypeVar("Key")
Result = TypeVar("Result")


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Unlike an executor's, its thread never delays the end of the program."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class OnDemand(Generic[Key, Result]):
    """Ask each frame. It loads one thing at a time, so what is scrolled past is never loaded."""

    def __init__(self, load: Callable[[Key], Result], keep: int) -> None:
        self._load = load
        self._keep = keep
        self._futures: dict[Key, Future[Result]] = {}

    def forget(self) -> None:
        self._futures = {}

    def get(self, key: Key) -> Result | InputError | None:
        """None until it has loaded."""
        if key not in self._futures:
            if not all(future.done() for future in self._futures.values()):
                return None
            self._futures[key] = in_background(lambda: self._load(key))
            if len(self._futures) > self._keep:
                del self._futures[next(iter(self._futures))]
        future = self._futures[key] = self._futures.pop(key)
        try:
            return future.result() if future.done() else None
        except InputError as error:
            return error

    def ready(self, key: Key) -> Result | None:
        """None also for what cannot be loaded."""
        return None if isinstance(found := self.get(key), InputError) else found


def start_module(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    """The child is silent, and its standard input is a pipe that closes when the game ends."""
    return subprocess.Popen(
        # With -P and our own path it imports what we do, whatever is in the working folder.
        [sys.executable, "-P", "-m", module, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
