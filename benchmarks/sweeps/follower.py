"""Promises 1 and 2 of docs/rules.md at full size, on shared, built-in and rough tracks."""

from collections import Counter

import numpy as np

from helpers.courses import ROUGH_COURSES, TRACKS, course_and_roads, generated_course_and_roads
from helpers.drives import all_drives
from report import Table, Target

LAPS_A_ROUTE, TURNS_A_ROUTE = 60, 60
GENERATED_TRACKS, LAPS_A_TRACK, TURNS_A_TRACK = 200, 4, 4


def grounds():
    """Each one's name, its course and roads, and how many laps and turns to drive on each road."""
    for which in [
        (track, reverse) for track in TRACKS for reverse in (False, True)
    ] + ROUGH_COURSES:
        yield which, course_and_roads(*which), (LAPS_A_ROUTE, TURNS_A_ROUTE)
    for seed in range(GENERATED_TRACKS):
        yield f"rough track {seed}", generated_course_and_roads(seed), (LAPS_A_TRACK, TURNS_A_TRACK)


def run():
    drives, faults, late, rng = Counter(), Counter(), Counter(), np.random.default_rng(7)
    for name, ground, sizes in grounds():
        for kind, place, found in all_drives(*ground, rng, *sizes):
            drives[kind] += 1
            faults[kind] += bool(set(found) - {"lost"})
            late[kind] += "lost" in found
            if found:
                print(f"{name}: {kind} at {place}: {', '.join(found)}")
    rows = [[kind, count, faults[kind], late[kind]] for kind, count in drives.items()]
    yield Table("follower", ["Kind of drive", "Drives", "With a fault", "Tracker late"], rows)
    yield Target(f"Drives of {drives.total():,} that break a promise", faults.total(), most=0)
    # Not a promise: F2 overlooks a drop of under 8 units, and F3's wait can follow a wrong guess.
    what = "Drives whose tracker is off the car's road for over 80 units"
    yield Target(what, late.total(), most=drives.total() // 1000)
