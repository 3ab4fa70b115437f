"""Promises 1 and 2 of docs/rules.md at full size, on every shared and built-in track."""

from collections import Counter

import numpy as np

from helpers.courses import TRACKS, course_and_roads
from helpers.drives import all_drives
from report import Table, Target

LAPS_A_ROUTE, TURNS_A_ROUTE = 60, 60


def run():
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
    rows = [[kind, count, faults[kind]] for kind, count in drives.items()]
    yield Table("follower", ["Kind of drive", "Drives", "With a fault"], rows)
    yield Target("Drives with a fault", faults.total(), most=0)
