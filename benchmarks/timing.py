"""Times calls and commands. Noise only ever adds, so a figure is the least of a few runs."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple
from unittest.mock import patch

RUNS = 3
PODRACE = [sys.executable, "-m", "podrace"]

# A child's peak memory starts at its parent's size, so a small process stands between.
_METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
clock, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, clock, used.ru_maxrss / 1024)
sys.exit(status)
"""


class Cost(NamedTuple):
    cpu: float  # seconds, over all threads and child processes
    clock: float
    megabytes: float  # the largest process's peak


def cpu_seconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def least_seconds(function, *arguments, runs=RUNS):
    return min(cpu_seconds(function, *arguments) for _ in range(runs))


def command_cost(command, **environment):
    metered = [sys.executable, "-S", "-c", _METER, *map(str, command)]
    done = subprocess.run(metered, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def least_cost(command, runs=RUNS, **environment):
    costs = [command_cost(command, **environment) for _ in range(runs)]
    return Cost(*map(min, zip(*costs, strict=True)))


def in_child(function, *arguments, **environment):
    """Calls it in a new process, for what reads the environment only once, as Mesa does."""
    with patch.dict(os.environ, environment), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
