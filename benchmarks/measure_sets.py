"""Every set at full size against the stand-in, on each shared track. Exits 1 on any shortfall."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from podrace.measure.plan import Plan, SetName
from podrace.measure.reference import stand_in
from podrace.measure.run import measure
from podrace.track.library import load_track

from helpers.shared import FOLDBACK, GAME_TRACKS, SHARED

MOST_SECONDS_FOR_20_000 = 10


def run(path, plan):
    track, reference = load_track(SHARED / path), stand_in()
    measure(reference, track, plan._replace(cases=1))  # so that compiling is not timed
    started = time.process_time()
    result = measure(reference, track, plan)
    seconds = time.process_time() - started
    matched = sum(tally.matched for tally in result.sets.values())
    what = f"{track.name}{' reversed' * plan.reverse}, {plan.sets[0] if plan.sets else 'all sets'}"
    print(f"{what:<32}{matched:>7,} of {plan.cases * len(result.sets):>7,}{seconds:>7.1f} s")
    return result, seconds


def main():
    passed = True
    for name in SetName:
        result, seconds = run(FOLDBACK, Plan([name], 20_000))
        passed &= result.agrees and seconds < MOST_SECONDS_FOR_20_000
    for path in GAME_TRACKS:
        for plan in (Plan(cases=5000), Plan(cases=5000, seed=1, reverse=True, difficulty="hard")):
            result, _ = run(path, plan)
            left = result.branches.one_way + result.branches.never_reached
            print("    not taken both ways:", *(branch.within for branch in left))
            passed &= result.agrees and [branch.landmarks for branch in left] == [["F8's constant"]]
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
