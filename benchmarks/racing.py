"""How well computer cars race, on every shared and built-in track. Exits 1 on any fault.

    python benchmarks/racing.py [SEEDS]

Each track gets three-lap races in both directions, at each difficulty, over five seeds by default.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

from podrace import RaceSettings, load_cars, load_track
from podrace.sim.batch import Fixture, run_batch
from podrace.support.fixed import ONE
from podrace.track.builtin.tracks import BUILTIN_TRACKS
from podrace.track.choices import Difficulty

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from helpers.shared import GAME_TRACKS, RACEABLE_ODDITIES, SHARED

LAPS, SLOWEST_WINNER, CAR_LAPS_A_RESCUE = 3, 40, 100


def judge(name, seeds):
    """Prints a track's line, and returns whether it is free of faults."""
    track = load_track(name)
    fixtures, outcomes, speeds = [Fixture(track, load_cars(track=track))], [], {}
    for reverse, difficulty in product((False, True), Difficulty):
        settings = RaceSettings(LAPS, difficulty=difficulty, reverse=reverse)
        races = run_batch(fixtures, settings, seeds)
        distance = LAPS * track.course(reverse, difficulty).paths.lap_length / ONE
        speeds[reverse, difficulty] = [distance / (race[0].total or np.inf) for race in races]
        outcomes += [outcome for race in races for outcome in race]
    speed = np.reshape(list(speeds.values()), (2, len(Difficulty), seeds))
    finished, rescues, overtakes = (
        sum(getattr(outcome, field) for outcome in outcomes)
        for field in ("finished", "rescues", "overtakes")
    )
    is_sound = (
        finished == len(outcomes)
        and rescues * CAR_LAPS_A_RESCUE <= len(outcomes) * LAPS
        and speed.min() >= SLOWEST_WINNER
        and (np.diff(speed.mean(axis=2)) > 0).all()
    )
    print(
        f"{Path(name).name:14} finished {finished}/{len(outcomes)}  rescues {rescues:2}"
        f"  overtakes a race {8 * overtakes / len(outcomes):4.1f}"
        f"  winners' speeds {speed.mean(axis=(0, 2)).round(1)}{'' if is_sound else '  FAULT'}",
        flush=True,
    )
    return is_sound


def main(seeds=5):
    shared = [SHARED / name for name in (*GAME_TRACKS, *RACEABLE_ODDITIES)]
    names = [*shared, *BUILTIN_TRACKS, *sorted(SHARED.glob("circuits/*.csv"))]
    faults = sum(not judge(name, seeds) for name in names)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
