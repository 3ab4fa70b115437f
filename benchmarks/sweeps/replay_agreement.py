"""Cuts our own races down to traces, and counts how often the replay agrees."""

from collections import Counter
from itertools import product

import numpy as np

from podrace import Race, RaceSettings, Recorder, replay_file
from podrace.replay.trace.trace_file import results_path
from podrace.replay.written import export_trace
from podrace.track.choices import Difficulty

import inputs
from report import Table, Target

FIELDS = ("lap", "checkpoint", "order", "laps", "splits")
WHOLE, SPARSE, BARE = CUTS = (
    "Every frame, with lanes",
    "10 Hz, no lanes",
    "10 Hz, rounded positions only",
)


def strip_times(trace):
    """Leaves the positions, rounded to a hundredth, and the answers."""
    table = np.genfromtxt(trace, delimiter=",", names=True)
    names = [name for name in table.dtype.names if name != "crossed_at"]
    formats = ["%.3f", "%d", "%.2f", "%.2f", "%.2f", *["%d"] * (len(names) - 5)]
    np.savetxt(trace, table[names], formats, ",", header=",".join(names))
    results_path(trace).unlink()


def agreements(track, settings):
    recording, trace = inputs.FOLDER / "cut.podrec", inputs.FOLDER / "cut.csv"
    with Recorder(Race(track, settings), recording) as recorder:
        recorder.run()

    def replayed():
        choices = {"reverse": settings.reverse, "difficulty": settings.difficulty}
        return replay_file(trace, track, **choices).agreement

    export_trace(recording, trace)
    yield WHOLE, replayed()
    export_trace(recording, trace, 10, lanes=False)
    yield SPARSE, replayed()
    strip_times(trace)
    yield BARE, replayed()


def run():
    matched, compared, orders = Counter(), Counter(), {cut: [] for cut in CUTS}
    for track in inputs.usual_tracks():
        for reverse, (seed, difficulty) in product(track.directions, enumerate(Difficulty)):
            settings = RaceSettings(3, reverse=reverse, seed=seed, difficulty=difficulty)
            for cut, found in agreements(track, settings):
                matched.update({(cut, field): each.matched for field, each in found.items()})
                compared.update({(cut, field): each.compared for field, each in found.items()})
                orders[cut].append(found["order"].share)

    def shown(cut, field):
        return f"{matched[cut, field] / compared[cut, field]:.3%}" if compared[cut, field] else ""

    rows = [
        [
            cut,
            compared[cut, "order"],
            *(shown(cut, field) for field in FIELDS),
            f"{min(orders[cut]):.3%}",
        ]
        for cut in CUTS
    ]
    header = [
        "Trace",
        "Samples",
        "Lap",
        "Checkpoint",
        "Order",
        "Lap times",
        "Splits",
        "Order, worst race",
    ]
    yield Table("replay_agreement", header, rows)
    wrong = compared - matched
    gates = wrong[SPARSE, "lap"] + wrong[SPARSE, "checkpoint"]
    order = 100 * wrong[SPARSE, "order"] / compared[SPARSE, "order"]
    yield Target("Every frame: values that differ", sum(wrong[WHOLE, f] for f in FIELDS), most=0)
    yield Target("10 Hz: laps and checkpoints that differ", gates, most=0)
    yield Target("10 Hz: samples whose order differs, %", order, most=0.3)
