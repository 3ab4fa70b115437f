"""Reads another process's memory on Linux. It cannot write, and does not stop the process."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from podrace.support.errors import InputError

# Gives so many bytes at an address, or None if the process has nothing there.
ReadMemory = Callable[[int, int], bytes | None]

_NOT_ALLOWED = (
    "cannot be read: permission denied. Run podrace as the game's user and, where"
    " kernel.yama.ptrace_scope is above 0, with CAP_SYS_PTRACE (see docs/measuring.md)"
)


class ProcessEndedError(Exception):
    pass


@contextmanager
def process_memory(pid: int) -> Iterator[ReadMemory]:
    name = f"process {pid}"
    if sys.platform != "linux":
        raise InputError(name, "can be captured only on Linux, with the game under Wine")
    try:
        # The file stays with this process, even if its number is later given to another.
        memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    except PermissionError as error:
        raise InputError(name, _NOT_ALLOWED) from error
    except OSError as error:
        raise InputError(name, "is not running") from error

    def read(address: int, size: int) -> bytes | None:
        try:
            content = os.pread(memory, size, address)
        except OSError:
            return None
        if not content:
            raise ProcessEndedError
        return content if len(content) == size else None

    try:
        yield read
    finally:
        os.close(memory)
