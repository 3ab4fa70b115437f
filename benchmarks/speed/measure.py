"""Each set of `podrace measure` at 20,000 cases, against the stand-in on FOLDBACK."""

import os
import shlex
import sys
import time
from pathlib import Path

from podrace.measure.experiment import Experiment
from podrace.measure.run import run_experiment
from podrace.measure.sets.case_sets import SETS, TANGLE

import inputs
from helpers.shared import FOLDBACK
from report import Table, Target

CASES = 20_000
PORT = shlex.join([sys.executable, str(Path(__file__).parents[2] / "examples" / "lane_port.py")])


def run():
    track = str(inputs.shared(FOLDBACK))
    run_experiment(Experiment(track=track, cases=1))  # so that compiling is not timed
    rows = []
    for name in [*SETS, TANGLE]:
        started = time.process_time()
        result = run_experiment(Experiment(track=track, sets=[name], cases=CASES))
        rows.append([f"`{name}`", result.sets[name].matched, time.process_time() - started])
    started = sum(os.times()[:4])  # with the port's own time
    result = run_experiment(Experiment(track=track, sets=["lane"], cases=CASES, port=PORT))
    ported = [
        "`lane`, by a Python port",
        result.sets["lane"].matched,
        sum(os.times()[:4]) - started,
    ]
    yield Target("20,000 cases through a small Python port, s", ported[2], most=10)
    rows.append(ported)
    yield Table("measure", ["Set", f"Matched, of {CASES:,}", "CPU s"], rows)
    yield Target(
        "A measure set of 20,000 cases, s (worst set)", max(row[2] for row in rows), most=10
    )
    yield Target("Cases of those sets that differ", sum(CASES - row[1] for row in rows), most=0)
