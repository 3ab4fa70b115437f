"""Standard output that may be a closed pipe or a full disk."""

import os
from io import TextIOWrapper
from typing import Any, TextIO

from podrace.support.errors import InputError


class GuardedOutput:
    """Goes quiet when its reader leaves, as `head` does, so the exit status stays the command's."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="replace")  # a name may not fit the terminal's encoding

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
            if not isinstance(error, BrokenPipeError):
                cause = f"cannot be written: {error.strerror}"
                raise InputError("standard output", cause) from error
        return len(text)
