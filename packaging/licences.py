"""Gathers the licence of each part of a download, and stops the build if one has none."""

import re
import shutil
import sys
from importlib.metadata import Distribution
from pathlib import Path

from parts import SYSTEMS, CondaRecord, install_conda_alone, install_wheels

_LICENCE = re.compile(r"(?i)(^|/)(licen[cs]e|copying|notice|l?gpl)[^/]*(/|(?<!\.py)$)")
# A module that is written in Rust lists the crates inside it, and their terms, in a file like this.
_BILL_OF_MATERIALS = re.compile(r"/sboms/.*\.cyclonedx\.json$")
_LIBRARY = re.compile(r"(?!.*\.(?:abi3|cpython-))(?:lib)?([^-.]+).*\.(?:dll|so[.\d]*)")

# The project that a library comes from, where its file has another name.
_PROJECTS = {
    "brotlicommon": "brotli",
    "brotlidec": "brotli",
    "openjp2": "openjpeg",
    "png16": "png",
    "scipy_openblas": "openblas",
    "scipy_openblas64_": "openblas",
    "sharpyuv": "webp",
    "vorbisenc": "vorbis",
    "vorbisfile": "vorbis",
    "webpdemux": "webp",
    "webpmux": "webp",
}
# pygame-ce's wheel omits the terms of the libraries inside it. These packages publish them.
_IN_CONDA_FORGE = {
    "brotli": "libbrotlicommon",
    "flac": "libflac",
    "fluidsynth": "fluidsynth",
    "freetype": "freetype",
    "harfbuzz": "harfbuzz",
    "mpg123": "mpg123",
    "ogg": "libogg",
    "opus": "libopus",
    "opusfile": "opusfile",
    "png": "libpng",
    "sdl2": "sdl2",
    "sdl2_mixer": "sdl2_mixer",
    "sdl2_ttf": "sdl2_ttf",
    "sndfile": "libsndfile",
    "vorbis": "libvorbis",
}
_IN_SDLS_RELEASE, _SDLS_RELEASE = {"wavpack", "xmp"}, "pysdl2-dll"
_BUILT_INTO = {"sdl2_ttf": ["freetype", "harfbuzz"]}  # on Windows
_WITH_PYTHON = {"msvcp140": "vc14_runtime"}


def is_library(path: Path) -> bool:
    """As against a module of Python's, which is its wheel's own code."""
    return bool(_LIBRARY.fullmatch(path.name))


class Licences:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: list[str] = []
        self._borrowed: dict[str, str] = {}  # each project whose terms a wheel omits, and the wheel

    def add_conda(self, record: CondaRecord) -> None:
        self._copy_from_conda(record, record["name"])
        self._parts.append(f"{record['name']} {record['version']}: {record['license']}")

    def add_wheel(self, wheel: Distribution) -> None:
        """Call it before the wheel's documents are dropped."""
        for file in wheel.files or []:
            if _LICENCE.search(str(file)) or _BILL_OF_MATERIALS.search(str(file)):
                self._copy(file.locate(), wheel.name, "-".join(file.parts[1:][-3:] or file.parts))
        if not (self._folder / wheel.name).is_dir():
            sys.exit(f"{wheel.name} comes with no licence")
        facts = wheel.metadata
        stated = [c.split(" :: ")[-1] for c in facts.get_all("Classifier", []) if "License" in c]
        licence = facts.get("License-Expression") or ", ".join(stated) or facts.get("License")
        self._parts.append(f"{wheel.name} {wheel.version}: {licence or 'see its folder'}")

    def add_library(self, wheel: str, path: Path) -> None:
        """One that came inside a wheel, whose own licence may give its terms too."""
        name = _LIBRARY.fullmatch(path.name)[1].lower()
        project = _PROJECTS.get(name, name)
        own = b"".join(file.read_bytes() for file in (self._folder / wheel).iterdir())
        if project == wheel or re.search(rf"(?i)\b(lib)?{project}\d?\b".encode(), own):
            return
        if project in _WITH_PYTHON and (self._folder / _WITH_PYTHON[project]).is_dir():
            return
        if project not in {*_IN_CONDA_FORGE, *_IN_SDLS_RELEASE}:
            sys.exit(f"{path.name}, in {wheel}, has no licence. Say in {__file__} where one is")
        self._borrowed |= dict.fromkeys([project, *_BUILT_INTO.get(project, [])], wheel)

    def finish(self, scratch: Path) -> list[str]:
        """Fetches the terms that the wheels omit, and returns a line about each part."""
        linux = SYSTEMS["linux"]  # the terms are the same for every system
        wanted = {_IN_CONDA_FORGE[p]: p for p in self._borrowed if p not in _IN_SDLS_RELEASE}
        for record in install_conda_alone(linux, scratch / "conda-terms", *wanted):
            self._copy_from_conda(record, wanted[record["name"]])
        install_wheels(linux, scratch / "sdl-terms", _SDLS_RELEASE)
        for project in _IN_SDLS_RELEASE.intersection(self._borrowed):
            (terms,) = (scratch / "sdl-terms").rglob(f"LICENSE.{project}.txt")
            self._copy(terms, project, terms.name)
        inside = sorted(self._borrowed.items())
        return self._parts + [f"{name}, inside {wheel}: see its folder" for name, wheel in inside]

    def _copy_from_conda(self, record: CondaRecord, part: str) -> None:
        shutil.copytree(Path(record["extracted_package_dir"], "info/licenses"), self._folder / part)

    def _copy(self, file: Path, part: str, name: str) -> None:
        (self._folder / part).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, self._folder / part / name)
