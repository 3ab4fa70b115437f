"""Each set of `podrace measure` at 20,000 cases, against the stand-in on FOLDBACK."""

import time

from podrace import load_track
from podrace.measure.experiment import Plan, SetName
from podrace.measure.reference import stand_in
from podrace.measure.run import measure

import inputs
from helpers.shared import FOLDBACK
from report import Table, Target

CASES = 20_000


def run():
    track, reference = load_track(inputs.shared(FOLDBACK)), stand_in()
    measure(reference, track, Plan(cases=1))  # so that compiling is not timed
    rows = []
    for name in SetName:
        started = time.process_time()
        result = measure(reference, track, Plan([name], CASES))
        rows.append([f"`{name}`", result.sets[name].matched, time.process_time() - started])
    yield Table("measure", ["Set", f"Matched, of {CASES:,}", "CPU s"], rows)
    yield Target(
        "A measure set of 20,000 cases, s (worst set)", max(row[2] for row in rows), most=10
    )
    yield Target("Cases of those sets that differ", sum(CASES - row[1] for row in rows), most=0)
