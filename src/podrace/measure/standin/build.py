"""Compiles the stand-in with the ziglang package, and keeps the result in the cache."""

import hashlib
import importlib.metadata
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from podrace.measure.plan import Mistake
from podrace.support.cache import load_cached, store_cached
from podrace.support.errors import InputError

FOLDER = Path(__file__).parent
PROFILE = FOLDER / "profile.toml"
MOST_GATES = 1024  # that it can index

_COMMON = "-std=c11 -s -shared -fwrapv"
# -Oz and the -mllvm option keep the compiler from adding branches of its own. Zig turns a plain
# -Oz into -Os, which copies each loop's test to its top.
_PE = (
    f"{_COMMON} -target x86-windows-gnu -march=i686 -Oz -Xclang -Oz -nostdlib -ffreestanding"
    " -fno-jump-tables -fno-stack-protector -mllvm -x86-cmov-converter=false"
)
_NATIVE = f"{_COMMON} -O2 -fPIC"
_BUILDS_KEPT = 32

log = logging.getLogger("podrace.compile")


def build_pe(mistake: str | None = None) -> bytes:
    """A 32-bit DLL, with one of the mistakes planted if it is named."""
    planted = [f"-DMISTAKE_{Mistake(mistake).name}=1"] if mistake else []
    return _build("pe.c", "standin.dll", [*_PE.split(), *planted])


def build_native() -> bytes:
    """A shared library for this machine."""
    return _build("native.c", "standin.so", _NATIVE.split())


def _build(source: str, output: str, options: list[str]) -> bytes:
    sources = b"\0".join(path.read_bytes() for path in sorted(FOLDER.glob("*.[ch]")))
    compiler = importlib.metadata.version("ziglang")
    key = f"{hashlib.sha256(sources).hexdigest()} {compiler} {source} {options}"
    if (stored := load_cached("stand-in", key)) is not None:
        return bytes(stored)
    log.info("Building this version of the stand-in.")
    try:
        built = _compile(source, output, options)
    except OSError as error:
        raise InputError("the stand-in", f"cannot be compiled: {error}") from error
    store_cached("stand-in", key, built, _BUILDS_KEPT)
    return built


def _compile(source: str, output: str, options: list[str]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="podrace-") as scratch:
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), scratch)
        command = [
            sys.executable,
            "-m",
            "ziglang",
            "cc",
            *options,
            str(FOLDER / source),
            "-o",
            output,
        ]
        done = subprocess.run(
            command, cwd=scratch, env=os.environ | caches, capture_output=True, text=True
        )
        if done.returncode:
            raise InputError("the stand-in", f"cannot be compiled: {done.stderr.strip()[-1000:]}")
        return Path(scratch, output).read_bytes()
