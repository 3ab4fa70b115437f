"""Makes a download: podrace, a Python, its libraries and its compiled kernels, in one archive.

    python packaging/bundle.py linux|windows FOLDER

It runs on Linux for x86-64, with Python 3.11 or later. The Windows download needs Wine.
"""

import argparse
import asyncio
import json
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
from typing import NamedTuple

import rattler

from wine import HERE, compile_c, compile_for_windows, wine_environment

PROJECT = HERE.parent
PYTHON = "3.11"
MOST_BYTES = 175_000_000


class System(NamedTuple):
    conda: str
    wheels: str
    python: str  # this and the next two are within the runtime
    library: str
    search_paths: list[str]  # from the folder of `python`
    wanted: str  # which of conda-forge's files it needs


SYSTEMS = {
    "windows": System(
        "win-64",
        "x86_64-pc-windows-msvc",
        "python.exe",
        "Lib",
        [".", "DLLs", "Lib", "Lib/site-packages"],
        r"(Lib|DLLs)/.*|pythonw?\.exe|(python3\d*|vcruntime140(_1)?|msvcp140|vcomp140|ucrtbase)\.dll"
        r"|Library/bin/(ffi-\d+|lib(bz2|crypto.*|expat|lzma|ssl.*)|zlib)\.dll",
    ),
    "linux": System(
        "linux-64",
        "x86_64-manylinux_2_28",
        f"bin/python{PYTHON}",
        f"lib/python{PYTHON}",
        [f"../lib/python{PYTHON}/{folder}" for folder in ("", "lib-dynload", "site-packages")],
        rf"lib/python{PYTHON}/.*|bin/python{PYTHON}"
        r"|lib/lib(bz2|crypto|expat|ffi|lzma|ssl|uuid|z)\.so[.\d]*",
    ),
}
_UNUSED = re.compile(
    r".*/(__pycache__|tests?|idlelib|tkinter|turtledemo|ensurepip|lib2to3|config-3[^/]*"
    r"|pygame/(examples|docs)|site-packages/bin)/.*|.*\.(pdb|lib|a|pyx|pxd)"
)
_LICENCE = re.compile(r"(?i)(^|/)(licen[cs]e|copying|notice|l?gpl)[^/]*(/|(?<!\.py)$)")
# The oldest processor that NumPy runs on. Kernels that are compiled for it serve every machine.
_SITE_CUSTOMIZE = """import os

os.environ.update(NUMBA_CPU_NAME="x86-64-v2", NUMBA_CPU_FEATURES="")
"""


def bundle(name: str, folder: Path) -> Path:
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    with TemporaryDirectory(prefix="podrace-bundle-") as temporary:
        scratch, system = Path(temporary), SYSTEMS[name]
        top = scratch / f"podrace-{version}-{name}"
        packages = top / "runtime" / system.library / "site-packages"
        credits = add_python(system, top, scratch) + add_packages(system, top, packages)
        add_notice(top, credits)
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


def add_python(system: System, top: Path, scratch: Path) -> list[str]:
    """conda-forge's Python runs from any folder, and comes with the Visual C++ runtime."""
    whole, runtime = scratch / "python", top / "runtime"

    async def install() -> None:
        glibc = rattler.GenericVirtualPackage(
            rattler.PackageName("__glibc"), rattler.Version("2.28"), rattler.BuildString("0")
        )
        records = await rattler.solve(
            ["conda-forge"],
            [f"python {PYTHON}.* *_cpython"],
            platforms=[system.conda, "noarch"],
            virtual_packages=[glibc],
        )
        platform = rattler.Platform(system.conda)
        await rattler.install(records, whole, platform=platform, show_progress=False)

    asyncio.run(install())
    credits = []
    for path in sorted(whole.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        kept = [f for f in record["files"] if re.fullmatch(system.wanted, f)]
        kept = [f for f in kept if not _UNUSED.fullmatch(f) and "site-packages" not in f]
        for file in kept:
            # Windows looks for a library beside the program.
            copy = runtime / file.removeprefix("Library/bin/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copy(whole / file, copy, follow_symlinks=False)
        if kept:
            licences = Path(record["extracted_package_dir"], "info/licenses")
            shutil.copytree(licences, top / "licences" / record["name"])
            credits.append(f"{record['name']} {record['version']}: {record['license']}")
    # With this file, Python heeds no PYTHONPATH, and no other Python on the machine.
    python = runtime / system.python
    own = "python" + PYTHON.replace(".", "") if python.suffix == ".exe" else python.name
    python.with_name(f"{own}._pth").write_text("\n".join([*system.search_paths, "import site\n"]))
    (runtime / system.library / "sitecustomize.py").write_text(_SITE_CUSTOMIZE)
    return credits


def add_packages(system: System, top: Path, packages: Path) -> list[str]:
    install_wheels(system, packages, str(PROJECT))
    credits = []
    for found in sorted(distributions(path=[str(packages)]), key=lambda each: each.name.lower()):
        for file in found.files or []:
            if _LICENCE.search(str(file)):
                copy = top / "licences" / found.name / "-".join(file.parts[1:][-3:] or file.parts)
                copy.parent.mkdir(exist_ok=True)
                shutil.copy(packages / file, copy)
        facts = found.metadata
        stated = [c.split(" :: ")[-1] for c in facts.get_all("Classifier", []) if "License" in c]
        licence = facts.get("License-Expression") or ", ".join(stated) or facts.get("License")
        credits.append(f"{found.name} {found.version}: {licence or 'see its folder'}")
    for path in list(packages.rglob("*")):
        inside = path.relative_to(packages.parent).as_posix()
        # The record of where podrace was installed from names a folder of this machine.
        if path.is_file() and (_UNUSED.fullmatch(f"/{inside}") or path.name == "direct_url.json"):
            path.unlink()
    return credits


def install_wheels(system: System, packages: Path, *wanted: str) -> None:
    """Unlike pip, uv chooses dependencies for the other system, and not for this one."""
    target = f"--python-platform {system.wheels} --python-version {PYTHON} --only-binary :all:"
    options = "--quiet --system-certs --link-mode copy --no-binary podrace"
    command = [sys.executable, "-m", "uv", "pip", "install", *target.split(), *options.split()]
    subprocess.run([*command, "--target", packages, *wanted], check=True)


def add_notice(top: Path, credits: list[str]) -> None:
    notice = (HERE / "README.txt").read_text() + "".join(f"  {line}\n" for line in credits)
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
