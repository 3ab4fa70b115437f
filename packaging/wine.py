"""Runs Windows programs on Linux.

python packaging/wine.py PREFIX PROGRAM [ARGUMENTS]
"""

import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
# No offers to install Mono or Gecko, no debugger, and Microsoft's C library, which NumPy needs.
_OVERRIDES = "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b"
_IDLE_SECONDS = 30


def compile_c(source: Path, output: Path, *options: str) -> None:
    with TemporaryDirectory() as scratch:  # the linker leaves other files beside its own
        made = Path(scratch, output.name)
        zig = [sys.executable, "-m", "ziglang", "cc", "-Os", "-s"]
        subprocess.run([*zig, source, *options, "-o", made], check=True)
        output.write_bytes(made.read_bytes())
    output.chmod(0o755)


def compile_for_windows(source: Path, output: Path, *options: str) -> None:
    """With no C library. The program starts at the function `start`."""
    headers = files("ziglang") / "lib/libc/include/any-windows-any"
    bare = "-target x86_64-windows-gnu -nostdlib -fno-stack-protector -Wl,--entry=start"
    compile_c(source, output, *bare.split(), "-isystem", str(headers), *options)


def wine_environment(prefix: Path) -> dict[str, str]:
    """The variables under which `wine` uses this prefix, which is made if need be."""
    chosen = {"WINEPREFIX": str(prefix.resolve()), "WINEDEBUG": "-all"}
    environment = os.environ | chosen | {"WINEDLLOVERRIDES": _OVERRIDES}

    def quietly(*command: str, check: bool = True) -> None:
        # Wine's services would hold open the pipes of whichever program started them.
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=environment, check=check, **nowhere)

    prefix.mkdir(parents=True, exist_ok=True)
    quietly("wineserver", f"-p{_IDLE_SECONDS}", check=False)  # it fails if one is running
    random_numbers = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
    if not (prefix / "system.reg").exists() or not random_numbers.exists():
        quietly("wine", "winecfg", "-v", "win10")
    if not random_numbers.exists():
        compile_for_windows(HERE / "process_prng.c", random_numbers, "-shared", "-ladvapi32")
    quietly("wine", "cmd", "/c", "exit")
    return environment


if __name__ == "__main__":
    os.execvpe("wine", ["wine", *sys.argv[2:]], wine_environment(Path(sys.argv[1])))
