"""Tracks built again from bare faces and a route with points 150 apart, and raced."""

from pathlib import Path

from podrace import load_track
from podrace.check.track_check import track_faults

import inputs
from helpers.regenerate import raced, rebuilt, rebuilt_at_an_angle
from helpers.rough_tracks import rough_track
from helpers.shared import GAME_TRACKS, ROUGH_TRACKS
from helpers.towns import town
from report import Table, Target

GENERATED, TOWNS, CAR_LAPS = 100, 12, 24


def tally(new, original=None):
    """Races, cars that did not finish, rescues, faults, and the change in lap time in percent."""
    races = [raced(new, reverse=reverse) for reverse in new.directions]
    change = 100 * (races[0][2] / raced(original)[2] - 1) if original else 0.0
    unfinished, rescues, _ = map(sum, zip(*races, strict=True))
    return len(races), unfinished, rescues, len(track_faults(new)), change


def row(name, tallies):
    *counts, changes = zip(*tallies, strict=True)
    return [name, *map(sum, counts), min(changes), max(changes)]


def again(track, seed):
    return tally(rebuilt_at_an_angle(track, seed)[0], track)


def run():
    rows = [
        row(Path(name).stem, [again(load_track(inputs.shared(name)), seed)])
        for seed, name in enumerate([*GAME_TRACKS, *ROUGH_TRACKS])
    ]
    rows.append(row(f"{GENERATED} rough", [again(rough_track(n), n) for n in range(GENERATED)]))
    rows.append(row(f"{TOWNS} towns", [tally(rebuilt(*town(n))[0]) for n in range(TOWNS)]))
    header = ["Track", "Races", "Unfinished", "Rescues", "Faults", "Lap time, least %", "Most %"]
    yield Table("generator", header, rows)
    worst = max(50 * rescues / (races * CAR_LAPS) for _, races, _, rescues, *_ in rows)
    yield Target("Cars that did not finish on generated lanes", sum(r[2] for r in rows), most=0)
    yield Target("Rescues in 50 car-laps on generated lanes (worst row)", worst, most=1)
    yield Target("Lap time lost on generated lanes, % (worst)", max(r[6] for r in rows), most=5)
