"""Follows the README's steps for Windows under Wine: install, race, and run the tests.

    xvfb-run -a python packaging/wine_suite.py FOLDER [ARGUMENTS OF PYTEST]

FOLDER keeps a Wine prefix, a Python and a copy of the project, so a second run starts sooner.
"""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from parts import CPYTHON, SYSTEMS, install_conda
from wine import HERE, wine_environment

PROJECT = HERE.parent
_KEPT = (".venv", ".podrace_cache")
# Only the tests use these, and skip without them.
_TRAINING = ("torch", "stable-baselines3")
_BUILD_STAND_INS = """
from podrace.measure.reference import Mistake, build_stand_in
for mistake in (None, *Mistake):
    build_stand_in(mistake)
"""


def copy_project(copy: Path) -> None:
    """Windows' `.venv` cannot share a folder with Linux's."""
    for old in copy.glob("*"):
        if old.name not in _KEPT:
            shutil.rmtree(old) if old.is_dir() else old.unlink()
    skipped = shutil.ignore_patterns(".*", "__pycache__", "dist", copy.parent.name)
    shutil.copytree(PROJECT, copy, ignore=skipped, dirs_exist_ok=True)
    copy.with_name("shared").unlink(missing_ok=True)
    copy.with_name("shared").symlink_to(PROJECT.with_name("shared"))


def run_suite(folder: Path, arguments: list[str]) -> None:
    copy, python = folder / "podrace", folder / "python"
    copy_project(copy)
    install_conda(SYSTEMS["windows"], python, CPYTHON, "nodejs 20.*")
    prefix = Path(os.environ.get("PODRACE_WINE_PREFIX", folder / "wine"))
    cache = copy / ".podrace_cache"
    folders = {"PODRACE_CACHE": cache, "PODRACE_HOME": folder / "home", "WINEPATH": python}
    if "NODE_PATH" in os.environ:
        folders["NODE_PATH"] = Path(os.environ["NODE_PATH"])
    # A path with no drive would be lost when a test moves to another.
    environment = wine_environment(prefix) | {name: f"Z:{path}" for name, path in folders.items()}
    environment["KMP_AFFINITY"] = "disabled"  # PyTorch would ask for NUMA nodes, which Wine lacks
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        environment.pop(name, None)

    def on_wine(*command: str | Path) -> None:
        # Under Wine, Python accepts a pipe as its input and output, but not a file.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(["wine", *command], cwd=copy, env=environment, **pipes) as program:
            program.stdin.close()
            while output := program.stdout.read1():
                sys.stdout.buffer.write(output)
                sys.stdout.flush()
        if program.returncode:
            sys.exit(program.returncode)

    # Zig cannot lock its cache under Wine 8, so Linux builds the stand-ins. Their key in podrace's
    # cache includes the versions of these two.
    on_linux = os.environ | {"PODRACE_CACHE": str(cache)}
    subprocess.run([sys.executable, "-c", _BUILD_STAND_INS], env=on_linux, check=True)
    same = [f"{name}=={version(name)}" for name in ("numpy", "ziglang")]

    install = [".venv/Scripts/pip.exe", "install", "-q", "--prefer-binary"]
    if not (copy / ".venv").exists():
        on_wine(python / "python.exe", "-m", "venv", ".venv")
    on_wine(*install, "-e", ".[test]", *same)
    on_wine(*install, "--no-compile", *_TRAINING)
    on_wine(".venv/Scripts/podrace.exe", "race")
    on_wine(".venv/Scripts/pytest.exe", *(arguments or ["-q", "-n", "auto"]))


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    run_suite(Path(sys.argv[1]).resolve(), sys.argv[2:])
