"""Cuts our own races down to sparse traces, and counts how often the replay agrees.

python benchmarks/replay_agreement.py TRACK... [--rate 10] [--seeds 3] [--positions-only]
"""

import argparse
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

from podrace import Race, RaceSettings, Recorder, load_track, replay_file
from podrace.replay.trace.export import export_trace
from podrace.replay.trace.reader import results_path
from podrace.track.choices import Difficulty

FIELDS = ("lap", "checkpoint", "order", "laps", "splits")


def strip_times(trace):
    """Leaves the positions, rounded to a hundredth, and the answers."""
    table = np.genfromtxt(trace, delimiter=",", names=True)
    names = [name for name in table.dtype.names if name != "crossed_at"]
    formats = ["%.3f", "%d", "%.2f", "%.2f", "%.2f", *["%d"] * (len(names) - 5)]
    np.savetxt(trace, table[names], formats, ",", header=",".join(names))
    results_path(trace).unlink()


def agreement(track, settings, arguments, folder):
    recording, trace = folder / "race.podrec", folder / "race.csv"
    with Recorder(Race(track, settings), recording) as recorder:
        recorder.run()
    export_trace(recording, trace, arguments.rate, lanes=arguments.lanes)
    if arguments.positions_only:
        strip_times(trace)
    return replay_file(
        trace, track, reverse=settings.reverse, difficulty=settings.difficulty
    ).agreement


def row(name, matched, compared, worst):
    shares = (f"{matched[f] / compared[f]:.4%}" if compared[f] else "-" for f in FIELDS)
    print(f"{name:<12}{compared['order']:>9}", *(f"{s:>10}" for s in shares), f"{worst:>10.4%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", nargs="+")
    parser.add_argument("--rate", type=float, default=10)
    parser.add_argument("--seeds", type=int, default=3, help="each at another difficulty")
    parser.add_argument("--lanes", action="store_true", help="keep the lanes and trackers")
    parser.add_argument("--positions-only", action="store_true", help="drop all recorded times")
    arguments = parser.parse_args()
    print(f"{'track':<12}{'samples':>9}", *(f"{f:>10}" for f in (*FIELDS, "worst race")))
    all_matched, all_compared, worsts = Counter(), Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        for track in map(load_track, arguments.tracks):
            matched, compared, shares = Counter(), Counter(), []
            for reverse, seed in product(track.directions, range(arguments.seeds)):
                difficulty = list(Difficulty)[(seed + 1) % len(Difficulty)]
                settings = RaceSettings(3, reverse=reverse, seed=seed, difficulty=difficulty)
                found = agreement(track, settings, arguments, Path(folder))
                matched.update({field: each.matched for field, each in found.items()})
                compared.update({field: each.compared for field, each in found.items()})
                shares.append(found["order"].share)
            row(track.name, matched, compared, min(shares))
            all_matched.update(matched)
            all_compared.update(compared)
            worsts.append(min(shares))
    row("all", all_matched, all_compared, min(worsts))


if __name__ == "__main__":
    main()
