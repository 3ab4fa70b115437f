"""Finds a running program, and reads its memory. Nothing here can write to it or pause it."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from podrace.support.errors import InputError

# Gives so many bytes at an address, or None if the process has nothing there.
ReadMemory = Callable[[int, int], bytes | None]

_NOT_ALLOWED = "cannot be read: permission denied. Run podrace as the game's user"


class ProcessEndedError(Exception):
    pass


def find_process(program: str) -> int:
    """By its file's name, in any letter case, with or without `.exe`."""

    def plain(name: str) -> str:
        return name.casefold().removesuffix(".exe")

    pids = [pid for pid, name in running_programs().items() if plain(name) == plain(program)]
    if not pids:
        raise InputError(program, "is not running. Start the game first")
    if len(pids) > 1:
        listed = ", ".join(map(str, pids))
        raise InputError(program, f"is running more than once, so give --pid: one of {listed}")
    return pids[0]


if sys.platform == "win32":
    from ctypes import wintypes

    _PROCESS_VM_READ, _SYNCHRONIZE, _ACCESS_DENIED, _HAS_ENDED = 0x10, 0x100000, 5, 0
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.OpenProcess.restype = _kernel.CreateToolhelp32Snapshot.restype = wintypes.HANDLE
    _SNAPSHOT_OF_PROCESSES = 2

    class _ProcessEntry(ctypes.Structure):
        _fields_ = (
            ("size", wintypes.DWORD),
            ("usage", wintypes.DWORD),
            ("pid", wintypes.DWORD),
            ("heap", ctypes.c_void_p),
            ("counts", wintypes.DWORD * 5),
            ("name", wintypes.WCHAR * wintypes.MAX_PATH),
        )

    def running_programs() -> dict[int, str]:
        """psutil's way of asking for a name fails under Wine."""
        snapshot = wintypes.HANDLE(_kernel.CreateToolhelp32Snapshot(_SNAPSHOT_OF_PROCESSES, 0))
        entry, names = _ProcessEntry(ctypes.sizeof(_ProcessEntry)), {}
        is_filled = _kernel.Process32FirstW(snapshot, ctypes.byref(entry))
        while is_filled:
            names[entry.pid] = entry.name
            is_filled = _kernel.Process32NextW(snapshot, ctypes.byref(entry))
        _kernel.CloseHandle(snapshot)
        return names

    @contextmanager
    def process_memory(pid: int) -> Iterator[ReadMemory]:
        opened = pid < 1 << 32 and _kernel.OpenProcess(_PROCESS_VM_READ | _SYNCHRONIZE, False, pid)
        if not opened and ctypes.get_last_error() == _ACCESS_DENIED:
            advice = "and as an administrator if the game runs as one"
            raise InputError(f"process {pid}", f"{_NOT_ALLOWED}, {advice}")
        handle = wintypes.HANDLE(opened or None)

        def has_ended() -> bool:
            return bool(_kernel.WaitForSingleObject(handle, 0) == _HAS_ENDED)

        def read(address: int, size: int) -> bytes | None:
            content = ctypes.create_string_buffer(size)
            start, length = ctypes.c_void_p(address), ctypes.c_size_t(size)
            if _kernel.ReadProcessMemory(handle, start, content, length, None):
                return content.raw
            if has_ended():
                raise ProcessEndedError
            return None

        try:
            if not opened or has_ended():
                raise InputError(f"process {pid}", "is not running")
            yield read
        finally:
            _kernel.CloseHandle(handle)

else:
    import psutil

    def running_programs() -> dict[int, str]:
        return {each.pid: each.info["name"] or "" for each in psutil.process_iter(["name"])}

    @contextmanager
    def process_memory(pid: int) -> Iterator[ReadMemory]:
        name = f"process {pid}"
        if sys.platform != "linux":
            raise InputError(name, "can be captured only on Windows and Linux")
        try:
            # The file stays with this process, even if its number is later given to another.
            memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        except PermissionError as error:
            advice = "and, where kernel.yama.ptrace_scope is above 0, with CAP_SYS_PTRACE"
            raise InputError(name, f"{_NOT_ALLOWED} {advice} (see docs/traces.md)") from error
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
