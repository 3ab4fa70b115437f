"""What compiling adds to each command's first run. They run in turn on one empty cache."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from report import Table, Target
from timing import PODRACE, command_cost
from torcs import torcs_race

COMMANDS = {
    "race": "race",
    "race --record": "race --record {0}/race.podrec",
    "replay (a recording)": "replay {0}/race.podrec --trace {0}/race.csv --rate 10 --no-lanes",
    "replay (a trace)": "replay {0}/race.csv --track rustbelt --require 0",
    "check": "check rustbelt",
    "measure": "measure --cases 10",
}


def run():
    with TemporaryDirectory() as folder:
        cache, rows, costs = Path(folder, "cache"), [], {}
        for name, line in COMMANDS.items():
            before = len(list(cache.glob("kernels/*/*")))
            command = [*PODRACE, *(word.format(folder) for word in line.split())]
            costs[name] = cost = command_cost(command, PODRACE_CACHE=str(cache))
            kernels = len(list(cache.glob("kernels/*/*"))) - before
            rows.append([f"`{name}`", kernels, cost.cpu, cost.megabytes])
        shutil.copytree(cache, os.environ["PODRACE_CACHE"], dirs_exist_ok=True)
    yield Table("first", ["Command, in turn", "Kernels compiled", "CPU s", "Peak MB"], rows)
    first = costs["race"]
    yield Target("The first `podrace race`, compiling included, s", first.clock, most=60)
    yield Target("The same, over TORCS's ten laps", first.cpu / torcs_race()[1], most=5)
