"""Requests to stop: Ctrl-C, `kill` and a closed terminal."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_STOPS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_RETRY_SECONDS = 0.05


@contextmanager
def collecting_stops() -> Iterator[list[int]]:
    """Lists the signals that arrive, and lets none interrupt the block."""
    caught: list[int] = []
    with _handling(lambda number, _: caught.append(number)):
        yield caught


@contextmanager
def raising_stops() -> Iterator[list[int]]:
    """Raises KeyboardInterrupt for each kind, so that all end a command alike, and lists them."""
    caught: list[int] = []
    retries: list[threading.Timer] = []
    hooks = show_ignored, show_error = sys.unraisablehook, sys.excepthook

    def stop(number: int, _: object) -> None:
        caught.append(number)
        # A closed terminal can send two, and the second must not cut the saving short.
        if number == signal.SIGINT or len(caught) == len(retries) + 1:
            raise KeyboardInterrupt

    def on_ignored(ignored: "sys.UnraisableHookArgs") -> None:
        # Python drops an exception raised in a callback, and imports and the compiler run many.
        if caught and ignored.exc_type is KeyboardInterrupt:
            retries.append(threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, caught[:1]))
            retries[-1].start()
        elif not caught:
            show_ignored(ignored)

    sys.unraisablehook = on_ignored
    # An extension module prints whatever interrupts its import.
    sys.excepthook = lambda *error: None if caught else show_error(*error)
    try:
        with _handling(stop):
            yield caught
    finally:
        for retry in retries:
            retry.cancel()
        sys.unraisablehook, sys.excepthook = hooks


def ignoring_ctrl_c() -> AbstractContextManager[None]:
    return _handling(signal.SIG_IGN, [signal.SIGINT])


@contextmanager
def _handling(handler: Any, numbers: list[signal.Signals] = _STOPS) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.getsignal(number) for number in numbers if in_main_thread}
    try:
        for number in previous:
            if (number.name, previous[number]) != ("SIGHUP", signal.SIG_IGN):  # nohup
                signal.signal(number, handler)
        yield
    finally:
        for number in previous:
            signal.signal(number, previous[number])
