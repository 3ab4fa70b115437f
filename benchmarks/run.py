"""Times podrace, and prints Markdown tables. Exits 1 if a target is missed or a part cannot run.

With no PART it runs every speed part. A sweep checks results at full size, and runs only by name.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parents[1] / "tests"))

from report import Table, Target, UnavailableError, machine, targets_table, write_into_page

# `first` leads, so that the others find its kernels in the cache.
SPEED = (
    "first",
    "loop",
    "rules",
    "replay",
    "tracks",
    "meshes",
    "calls",
    "commands",
    "measure",
    "drawing",
    "play",
    "network",
    "learning",
    "downloads",
)
SWEEPS = (
    "racing",
    "rough",
    "balance",
    "building",
    "generator",
    "follower",
    "replay_agreement",
    "measure_sets",
    "keyboard_driver",
    "bad_lines",
    "soak",
)


def parse_arguments():
    parts = f"Speed parts: {', '.join(SPEED)}. Sweeps: {', '.join(SWEEPS)}."
    parser = argparse.ArgumentParser(description=__doc__, epilog=parts)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the cache and inputs here")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*SPEED, *SWEEPS}:
        parser.error(f"no such part: {', '.join(sorted(unknown))}. {parts}")
    return arguments


def use_private_folders(folder):
    os.environ.pop("PODRACE_GAME", None)
    for name in ("cache", "home", "inputs"):
        (folder / name).mkdir(parents=True, exist_ok=True)
        os.environ[f"PODRACE_{name.upper()}"] = str((folder / name).resolve())


def run_part(name):
    """Prints the part's tables as they come, and returns them with its targets."""
    started, found = time.perf_counter(), []
    for result in import_module(f"{'speed' if name in SPEED else 'sweeps'}.{name}").run():
        found.append(result)
        if isinstance(result, Table):
            print(f"### {result.name}\n\n{result.markdown()}\n", flush=True)
    print(f"{name} took {time.perf_counter() - started:.0f} s\n", file=sys.stderr)
    return found


def main():
    arguments, tables, targets, is_complete = parse_arguments(), [], {}, True
    with ExitStack() as stack:
        use_private_folders(
            arguments.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        )
        for name in arguments.parts or SPEED:
            try:
                results = run_part(name)
            except UnavailableError as error:
                print(f"{name} {error}\n", file=sys.stderr)
                is_complete = False
            else:
                tables += [result for result in results if isinstance(result, Table)]
                targets[name] = [result for result in results if isinstance(result, Target)]
    print(f"### targets\n\n{targets_table(targets).markdown()}\n\n{machine()}")
    if arguments.write:
        write_into_page(tables, targets, SPEED + SWEEPS)
    are_met = all(target.is_met for found in targets.values() for target in found)
    return 0 if is_complete and are_met else 1


if __name__ == "__main__":
    sys.exit(main())
