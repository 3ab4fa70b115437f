"""What our rules are compared with: the user's executable, or the stand-in."""

import importlib.metadata
import importlib.util
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from podrace.files.kinds import file_content
from podrace.measure.experiment import Mistake
from podrace.measure.profile import Profile, load_profile
from podrace.measure.x86.calling import MOST_EXECUTABLE_BYTES
from podrace.support.cache import Cache, cached, content_digest
from podrace.support.errors import InputError

FOLDER = Path(__file__).with_name("standin")
PROFILE = FOLDER / "profile.toml"
STAND_IN = "the stand-in"
MOST_GATES = 1024  # that it can index
_EMULATOR, _COMPILER = ("unicorn", "pefile", "capstone"), ("ziglang",)

# -Oz and the -mllvm option keep the compiler from adding branches of its own. Zig turns a plain
# -Oz into -Os, which copies each loop's test to its top.
_PE = (
    "-target x86-windows-gnu -march=i686 -Oz -Xclang -Oz -nostdlib -ffreestanding"
    " -fno-jump-tables -fno-stack-protector -mllvm -x86-cmov-converter=false"
)
_BUILDS = Cache("stand-in", makers=(), keep=32)

log = logging.getLogger(__name__)


def build_stand_in(mistake: str | None = None) -> bytes:
    """A 32-bit DLL, with one of the mistakes planted if it is named."""
    sources = b"\0".join(path.read_bytes() for path in sorted(FOLDER.glob("*.[ch]")))
    key = f"{content_digest(sources)} {importlib.metadata.version('ziglang')} {_PE} {mistake}"
    return cached(_BUILDS, key, lambda: compile_rules(FOLDER / "pe.c", _PE, "standin.dll", mistake))


def compile_rules(source: Path, options: str, output: str, mistake: str | None = None) -> bytes:
    """A shared library from a C file that includes the stand-in's rules."""
    logging.getLogger("podrace.compile").info("Building this version of the stand-in.")
    command = [sys.executable, "-m", "ziglang", "cc", "-std=c11", "-s", "-shared", "-fwrapv"]
    command += [*options.split(), f"-I{FOLDER}", str(source), "-o", output]
    command += [f"-DMISTAKE_{each.name}={int(each == mistake)}" for each in Mistake]
    try:
        with tempfile.TemporaryDirectory(prefix="podrace-") as scratch:
            env = os.environ | {"ZIG_GLOBAL_CACHE_DIR": scratch, "ZIG_LOCAL_CACHE_DIR": scratch}
            subprocess.run(
                command, cwd=scratch, env=env, capture_output=True, text=True, check=True
            )
            return Path(scratch, output).read_bytes()
    except (OSError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "stderr", str(error)).strip()[-1000:]
        raise InputError("the stand-in", f"cannot be compiled: {cause}") from error


class Reference(NamedTuple):
    content: bytes
    source: str
    profile: Profile
    description: str


def load_reference(
    command: str, exe: Path | None, profile: Profile | None, mistake: str | None
) -> Reference:
    """Without an executable, our own rules in C, as their own profile or another describes them."""
    packages = _EMULATOR if exe else _EMULATOR + _COMPILER
    if absent := [package for package in packages if importlib.util.find_spec(package) is None]:
        cause = f"needs {', '.join(absent)}. In a clone of podrace: pip install -e '.[measure]'"
        raise InputError(command, cause)
    if exe and profile:
        return _executable(exe, profile)
    name = f"The stand-in, with the profile {profile.file.name}" if profile else ""
    profile = profile or load_profile(PROFILE)
    planted = f", with the mistake {mistake} planted" if mistake else ""
    description = (name or profile.file.name) + planted
    return Reference(build_stand_in(mistake), STAND_IN, profile, description)


def _executable(path: Path, profile: Profile) -> Reference:
    content = file_content(path, MOST_EXECUTABLE_BYTES)
    digest, name = content_digest(content), profile.source
    if profile.file.sha256 is None:
        log.info('%s names no executable. To tie it to this one, add sha256 = "%s"', name, digest)
    elif profile.file.sha256.lower() != digest:
        cause = f"is not the executable that {name} describes: its SHA-256 is {digest}"
        raise InputError(path, cause)
    description = f"{profile.file.name}: {path.name}, SHA-256 {digest}"
    return Reference(content, str(path), profile, description)
