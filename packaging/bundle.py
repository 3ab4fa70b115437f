"""Makes a download: podrace, a Python, its libraries and its compiled kernels, in one archive.

    python packaging/bundle.py linux|windows FOLDER

It runs on Linux for x86-64, with Python 3.11 or later. The Windows download needs Wine.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

from licences import Licences, is_library
from parts import CPYTHON, PYTHON, SYSTEMS, System, install_conda, install_wheels
from wine import HERE, compile_c, compile_for_windows, wine_environment

PROJECT = HERE.parent
MOST_BYTES = 175_000_000

_UNUSED = re.compile(
    r".*/(__pycache__|tests?|idlelib|tkinter|turtledemo|ensurepip|lib2to3|config-3[^/]*|sboms"
    r"|pygame/(examples|docs)|site-packages/bin|pylsqpack[^/]*|mpl-data/sample_data"
    r"|scipy/(datasets|integrate|io|odr|signal|stats))/.*"
    r"|.*/(pygame/(imageext|pypm|_camera)|PIL/_(avif|imagingcms|imagingft|imagingtk))\.[^/]*"
    r"|.*\.(pdb|lib|a|c|cpp|h|pyi|pyx|pxd)"
    r"|.*/direct_url\.json"  # it names the folder of this machine that podrace was installed from
)
_NATIVE = re.compile(r".*\.(dll|pyd|so[.\d]*)")
_OPENED_FROM_PYTHON = ("llvmlite",)
# The oldest processor that NumPy runs on. Kernels that are compiled for it serve every machine.
_SITE_CUSTOMIZE = """import os

import packed_imports

packed_imports.install()
os.environ.update(NUMBA_CPU_NAME="x86-64-v2", NUMBA_CPU_FEATURES="")
"""


def bundle(name: str, folder: Path) -> Path:
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    with TemporaryDirectory(prefix="podrace-bundle-") as temporary:
        scratch, system = Path(temporary), SYSTEMS[name]
        top = scratch / f"podrace-{version}-{name}"
        packages = top / "runtime" / system.library / "site-packages"
        licences = Licences(top / "licences")
        add_python(system, top / "runtime", licences, scratch)
        add_packages(system, packages, licences)
        add_notice(top, licences.finish(scratch))
        if name == "windows":
            compile_for_windows(HERE / "launcher.c", top / "podrace.exe", "-lkernel32", "-luser32")
            prefix = Path(os.environ.get("PODRACE_WINE_PREFIX", scratch / "wine"))
            runner, environment = ["wine"], wine_environment(prefix)
        else:
            compile_c(HERE / "launcher.c", top / "podrace", "-target", "x86_64-linux-gnu.2.28")
            runner, environment = [], dict(os.environ)
        rehearse([*runner, top / "runtime" / system.python], environment, packages, scratch)
        archive = pack(top, as_zip=name == "windows")
        if (size := archive.stat().st_size) > MOST_BYTES:
            sys.exit(f"{archive.name} has grown to {size:,} bytes, and may have {MOST_BYTES:,}")
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(archive, folder / archive.name))


def add_python(system: System, runtime: Path, licences: Licences, scratch: Path) -> None:
    """conda-forge's Python runs from any folder, and comes with the Visual C++ runtime."""
    whole = scratch / "python"
    for record in install_conda(system, whole, CPYTHON):
        kept = [f for f in record["files"] if re.fullmatch(system.wanted, f)]
        kept = [f for f in kept if not _UNUSED.fullmatch(f) and "site-packages" not in f]
        for file in kept:
            # Windows looks for a library beside the program.
            copy = runtime / file.removeprefix("Library/bin/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copy(whole / file, copy, follow_symlinks=False)
        if kept:
            licences.add_conda(record)
    # With this file, Python heeds no PYTHONPATH, and no other Python on the machine.
    python = runtime / system.python
    own = "python" + PYTHON.replace(".", "") if python.suffix == ".exe" else python.name
    python.with_name(f"{own}._pth").write_text("\n".join([*system.search_paths, "import site\n"]))
    (runtime / system.library / "sitecustomize.py").write_text(_SITE_CUSTOMIZE)
    shutil.copy(HERE / "packed_imports.py", runtime / system.library)


def add_packages(system: System, packages: Path, licences: Licences) -> None:
    install_wheels(system, packages, str(PROJECT))
    for wheel in sorted(distributions(path=[str(packages)]), key=lambda each: each.name.lower()):
        name, files = wheel.name, {Path(file.locate()) for file in wheel.files or []}
        kept = {f for f in files if not _UNUSED.fullmatch(f"/{f.relative_to(packages.parent)}")}
        if name not in _OPENED_FROM_PYTHON:
            kept -= unlinked(kept)
        if kept:
            licences.add_wheel(wheel)
        for library in filter(is_library, sorted(kept)):
            licences.add_library(name, library)
        for file in files - kept:
            file.unlink()
    for folder in sorted(filter(Path.is_dir, packages.rglob("*")), reverse=True):
        if not any(folder.iterdir()):  # Python would take it for a package
            folder.rmdir()


def unlinked(files: set[Path]) -> set[Path]:
    """The libraries that no module names, even by way of others, to link or to open them."""
    unnamed = set(filter(is_library, files))
    namers = [file for file in files - unnamed if _NATIVE.fullmatch(file.name)]
    while namers and unnamed:
        content = namers.pop().read_bytes()
        named = {library for library in unnamed if library.name.encode() in content}
        unnamed -= named
        namers += named
    return unnamed


def add_notice(top: Path, parts: list[str]) -> None:
    notice = (HERE / "README.txt").read_text() + "".join(f"  {line}\n" for line in parts)
    (top / "README.txt").write_text(notice)
    shutil.copytree(PROJECT / "docs", top / "docs")


def rehearse(
    python: list[str | Path], environment: dict[str, str], packages: Path, scratch: Path
) -> None:
    """The download's own Python compiles the kernels and builds the tracks, for it to carry."""
    folders = {"PODRACE_CACHE": "cache", "PODRACE_HOME": "home"}
    ours = {name: value for name, value in environment.items() if not name.startswith("NUMBA")}
    ours.pop("PODRACE_GAME", None)
    # Under Wine, Python accepts a pipe as its output, but not a file.
    done = subprocess.run(
        [*python, HERE / "rehearsal.py"],
        cwd=scratch,
        env=ours | folders,
        input=b"",
        capture_output=True,
    )
    if done.returncode:
        sys.exit(f"The rehearsal failed:\n{(done.stdout + done.stderr).decode(errors='replace')}")
    for kind in ("kernels", "built-tracks", "built-cars", "warm"):
        shutil.copytree(scratch / "cache" / kind, packages / "podrace/shipped_cache" / kind)


def pack(top: Path, as_zip: bool) -> Path:
    archive = top.with_name(top.name + (".zip" if as_zip else ".tar.xz"))
    if as_zip:
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
            for path in sorted(filter(Path.is_file, top.rglob("*"))):
                zipped.write(path, path.relative_to(top.parent))
    else:
        with tarfile.open(archive, "w:xz", preset=1) as tar:
            tar.add(top, top.name, filter=without_owner)
    return archive


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make the download for a system.")
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("folder", type=Path)
    asked = parser.parse_args()
    if asked.system == "windows" and not shutil.which("wine"):
        parser.error("the Windows download needs Wine: apt-get install wine wine64")
    written = bundle(asked.system, asked.folder)
    print(f"Wrote {written}: {written.stat().st_size / 1e6:.0f} MB")
