"""What our rules are compared with: the user's executable, or the stand-in."""

import hashlib
import importlib.metadata
import logging
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from podrace.files.kinds import file_content
from podrace.measure.experiment import Mistake
from podrace.measure.profile import Profile, load_profile
from podrace.measure.x86.memory import MOST_FILE_BYTES
from podrace.support.cache import load_cached, store_cached
from podrace.support.errors import InputError

FOLDER = Path(__file__).with_name("standin")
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

log = logging.getLogger(__name__)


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
    logging.getLogger("podrace.compile").info("Building this version of the stand-in.")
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


@dataclass(frozen=True)
class Reference:
    content: bytes
    source: str
    profile: Profile
    description: str
    is_stand_in: bool = False


def stand_in(mistake: str | None = None) -> Reference:
    """Our own rules, written again in C. `mistake` names one to plant in it."""
    profile = load_profile(PROFILE)
    planted = f", with the mistake {mistake} planted" if mistake else ""
    description = profile.file.name + planted
    return Reference(build_pe(mistake), "the stand-in", profile, description, is_stand_in=True)


def executable(path: Path, profile: Profile) -> Reference:
    content = file_content(path, MOST_FILE_BYTES)
    digest = hashlib.sha256(content).hexdigest()
    if profile.file.sha256 is None:
        log.info(
            '%s names no executable. To tie it to this one, add sha256 = "%s"',
            profile.source,
            digest,
        )
    elif profile.file.sha256.lower() != digest:
        cause = f"is not the executable that {profile.source} describes: its SHA-256 is {digest}"
        raise InputError(path, cause)
    return Reference(
        content, str(path), profile, f"{profile.file.name}: {path.name}, SHA-256 {digest}"
    )
