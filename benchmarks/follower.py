"""Promises 1 and 2 at full size, on every shared and built-in track. Exits 1 on any fault."""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from helpers.courses import TRACKS, course_and_roads
from helpers.drives import all_drives

LAPS_A_ROUTE, TURNS_A_ROUTE = 60, 60


def main():
    drives, faults = Counter(), Counter()
    for track in TRACKS:
        for reverse in (False, True):
            course, roads = course_and_roads(track, reverse)
            rng = np.random.default_rng(7)
            for kind, place, found in all_drives(course, roads, rng, LAPS_A_ROUTE, TURNS_A_ROUTE):
                drives[kind] += 1
                faults[kind] += bool(found)
                if found:
                    print(f"{track}, reverse={reverse}: {kind} at {place}: {', '.join(found)}")
    for kind, count in drives.items():
        print(f"{kind:10} {count:6} drives {faults[kind]:4} faults")
    return 1 if faults.total() else 0


if __name__ == "__main__":
    sys.exit(main())
