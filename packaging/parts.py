"""Fetches what a download is made of: conda-forge's packages, and wheels."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import rattler

PYTHON = "3.11"
CPYTHON = f"python {PYTHON}.* *_cpython"
_CHANNELS = ["conda-forge"]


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

CondaRecord = dict[str, Any]


def install_conda(system: System, folder: Path, *wanted: str) -> list[CondaRecord]:
    """With all that they depend on."""
    glibc = rattler.GenericVirtualPackage(
        rattler.PackageName("__glibc"), rattler.Version("2.28"), rattler.BuildString("0")
    )

    async def solve() -> list[rattler.RepoDataRecord]:
        platforms = [system.conda, "noarch"]
        return await rattler.solve(_CHANNELS, wanted, platforms=platforms, virtual_packages=[glibc])

    return _installed(system, folder, asyncio.run(solve()))


def install_conda_alone(system: System, folder: Path, *names: str) -> list[CondaRecord]:
    """The newest of each, without its dependencies."""
    query = rattler.Gateway().query(_CHANNELS, [system.conda], names, recursive=False)
    records = sorted(asyncio.run(query)[0], key=lambda record: record.version)
    newest = {record.name.normalized: record for record in records}
    return _installed(system, folder, [newest[name] for name in names])


def _installed(
    system: System, folder: Path, records: list[rattler.RepoDataRecord]
) -> list[CondaRecord]:
    platform = rattler.Platform(system.conda)
    asyncio.run(rattler.install(records, folder, platform=platform, show_progress=False))
    return [json.loads(path.read_text()) for path in sorted(folder.glob("conda-meta/*.json"))]


def install_wheels(system: System, packages: Path, *wanted: str) -> None:
    """Unlike pip, uv chooses dependencies for the other system, and not for this one."""
    target = f"--python-platform {system.wheels} --python-version {PYTHON} --only-binary :all:"
    options = "--quiet --system-certs --link-mode copy --no-binary podrace"
    command = [sys.executable, "-m", "uv", "pip", "install", *target.split(), *options.split()]
    subprocess.run([*command, "--target", packages, *wanted], check=True)
