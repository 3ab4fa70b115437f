"""Run by a download's own Python: does each slow thing once, so that no player waits for it.

It also shows that the commands work with the files that the download has kept.
"""

import re
import runpy
import sys
from importlib import import_module
from importlib.util import source_from_cache, source_hash
from pathlib import Path

import numpy as np
import packed_imports

import podrace
from podrace.cli.main import main
from podrace.library import load_track
from podrace.replay.loops import locate
from podrace.workshop.builtin import BUILTIN_TRACKS

COMMANDS = [
    *(f"race {name} --laps 1 --cars 1" for name in BUILTIN_TRACKS),
    "race --laps 1 --record race.podrec",
    "replay race.podrec --trace trace.csv --no-lanes",
    f"replay trace.csv --track {BUILTIN_TRACKS[0]} --laps 1 --require 0",
    "batch --races 2 --laps 1",
    "build ring.csv -o RING.BL4",
    "check RING.BL4",
    "export RING.BL4 -o ring.glb",
    "build ring.glb --route ring.csv -o MESH.BL4",
    "plot places race.podrec -o places.png",
    "plot paths RING.BL4 --cases 10 -o paths.pdf",
    "plot paths RING.BL4 -o paths.svg",
]
_NEED_AN_EXTRA = ("measure", "env")
_LATE_SCIPY = re.compile(r"^ +(from scipy\S* import \w.*)", re.MULTILINE)  # only some of it is kept
_CHECKED, _UNCHECKED = b"\3\0\0\0", b"\1\0\0\0"  # the kinds of bytecode in PEP 552


def run(command: str) -> None:
    try:
        main(command.split())
    except SystemExit as ended:
        if ended.code:
            sys.exit(f"podrace {command} exited with {ended.code}")


def write_ring() -> None:
    """A centre line, which is also a route round its mesh."""
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    rows = [f"{200 * np.cos(turn)},{200 * np.sin(turn)},0,12,12\n" for turn in turns]
    Path("ring.csv").write_text("".join(["x,y,z,right,left\n", *rows]))


def import_everything() -> None:
    """Which also shows that no library has lost a file that it needs."""
    package = Path(podrace.__file__).parent
    for source in package.rglob("[!_]*.py"):
        parts = source.relative_to(package.parent).with_suffix("").parts
        if parts[1] not in _NEED_AN_EXTRA:
            import_module(".".join(parts))
            for statement in _LATE_SCIPY.findall(source.read_text("utf-8")):
                exec(statement, {})
    import_module("podrace.measure.capturing")


def keep_bytecode() -> None:
    """Unpacking changes the times of files, so bytecode must know its source by a hash.

    Only podrace's is checked, so that it can be edited: each check opens a second file.
    """
    package = Path(podrace.__file__).parent
    for path in package.parents[1].rglob("__pycache__/*.pyc"):
        content, source = path.read_bytes(), Path(source_from_cache(str(path))).read_bytes()
        kind = _CHECKED if path.is_relative_to(package) else _UNCHECKED
        path.write_bytes(content[:4] + kind + source_hash(source) + content[16:])


if __name__ == "__main__":
    sys.dont_write_bytecode = False
    import_everything()
    runpy.run_module("podrace.game.warm_up", run_name="__main__")
    for name in BUILTIN_TRACKS:
        load_track(name)
        load_track(name, bare=True)
    locate(load_track().course().paths, np.zeros((1, 3)))  # for traces that are not ours
    write_ring()
    for command in COMMANDS:
        run(command)
    packed_imports.write()
    keep_bytecode()
