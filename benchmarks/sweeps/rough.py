"""Races on the shared rough tracks, and on generated ones that mix their traits."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from podrace import Race, RaceSettings, load_track
from podrace.track.choices import Difficulty

import inputs
from helpers.noisy import falls_through, noisy_race
from helpers.rough_tracks import rough_track
from helpers.shared import ROUGH_TRACKS
from report import Table, Target

LAPS, SEEDS, GENERATED = 3, 5, 200


def tally(track, seeds, difficulties):
    """Cars, those that finished, their rescues, and noisy drivers' falls through a face."""
    results = []
    for difficulty in difficulties:
        for seed in seeds:
            race = Race(track, RaceSettings(LAPS, difficulty=difficulty, seed=seed))
            race.run()
            results += race.results()
    falls = len(falls_through(track, noisy_race(track, seeds[0])))
    return len(results), sum(r.finished for r in results), sum(r.rescues for r in results), falls


def generated(seed):
    return tally(rough_track(seed), [seed], [list(Difficulty)[seed % len(Difficulty)]])


def run():
    rows = [
        [Path(name).stem, *tally(load_track(inputs.shared(name)), range(SEEDS), Difficulty)]
        for name in ROUGH_TRACKS
    ]
    with ThreadPoolExecutor(2) as pool:
        totals = map(sum, zip(*pool.map(generated, range(GENERATED)), strict=True))
    rows.append([f"{GENERATED} generated", *totals])
    yield Table("rough", ["Track", "Cars", "Finished", "Rescues", "Falls through a face"], rows)
    *shared, made = (100 * rescues / (cars * LAPS) for _, cars, _, rescues, _ in rows)
    yield Target("Cars that did not finish", sum(row[1] - row[2] for row in rows), most=0)
    yield Target("Rescues in 100 car-laps (worst shared track)", max(shared), most=1)
    yield Target("Rescues in 100 car-laps (generated)", made, most=2)
    yield Target("Falls through a face", sum(row[4] for row in rows), most=0)
