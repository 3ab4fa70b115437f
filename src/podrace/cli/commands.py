"""Gathers the commands, and turns errors into messages and exit statuses."""

import errno
import logging
import os
import sys
from contextlib import ExitStack, redirect_stdout
from io import TextIOWrapper
from typing import Any, TextIO

import typer

from podrace.cli.build import build, export
from podrace.cli.capture import capture
from podrace.cli.check import check
from podrace.cli.measure import measure
from podrace.cli.network import join, serve
from podrace.cli.play import play, watch
from podrace.cli.race import batch, race
from podrace.cli.replay import plot, replay
from podrace.support.cpp_runtime import require_cpp_runtime
from podrace.support.errors import InputError, printable

FOUND_DIFFERENCES, UNUSABLE_INPUT = 1, 2
_READER_LEFT = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _fit_any_name(stream: TextIO) -> None:
    """Files and pipes get UTF-8, where Windows would give them a code page of 256 characters."""
    if isinstance(stream, TextIOWrapper):
        is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
        stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="replace")


class GuardedOutput:
    """Goes quiet when its reader leaves, as `head` does, so the exit status stays the command's."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        _fit_any_name(stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            # What is still buffered would fail again as Python exits.
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if error.errno not in _READER_LEFT:
                cause = f"cannot be written: {error.strerror}"
                raise InputError("standard output", cause) from error
        return len(text)


@app.callback()
def podrace() -> None:
    """An open engine for the 1997 racer POD."""
    require_cpp_runtime()


for command in (race, play, replay, watch, build, batch, check, export, measure, capture):
    app.command()(command)
app.command()(serve)
app.command()(join)
app.add_typer(plot, name="plot")


class _Notices(logging.Handler):
    """Prints each different notice once, unless it is marked as one that recurs."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        notice = printable(record.getMessage())
        if notice not in self._said or hasattr(record, "recurs"):
            self._said.add(notice)
            print(f"podrace: {notice}", file=sys.stderr)


def run(arguments: list[str] | None) -> None:
    log = logging.getLogger("podrace")
    log.handlers = [_Notices()]
    log.setLevel(logging.INFO)
    _fit_any_name(sys.stderr)
    try:
        with redirect_stdout(sys.stdout and GuardedOutput(sys.stdout)), ExitStack() as on_success:
            status = _status_of(arguments, on_success)
    except InputError as error:
        for line in error.lines():
            log.error("%s", line)
        status = UNUSABLE_INPUT
    sys.exit(status)


def _status_of(arguments: list[str] | None, on_success: ExitStack) -> int:
    """Returns only if the command did its job, as a check that finds faults has."""
    try:
        app(arguments, prog_name="podrace", obj=on_success)
    except SystemExit as ended:
        if ended.code == FOUND_DIFFERENCES:
            return FOUND_DIFFERENCES
        if ended.code:
            raise
    return 0
