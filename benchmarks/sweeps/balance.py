"""On the built-in tracks: that steering and brakes matter, and that no driver or setup rules."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np

from podrace import CarSettings, RaceSettings, load_cars, load_track
from podrace.files.car_file import MOST_IN_TOTAL, MOST_PER_SETTING
from podrace.sim.batch import Fixture, run_batch
from podrace.track.choices import Difficulty
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.scripted_drivers import never_braking, never_steering, steady_race, total_of
from report import Table, Target

LAPS, RACES = 3, 200
STARVED = 19
POINTS = (0, STARVED, 40, 60, 80, 100)


def setups():
    """Each setting in turn takes what the other four leave of the budget."""
    found = {CarSettings()}
    for four, place in product(product(POINTS, repeat=4), range(5)):
        if 0 <= (rest := MOST_IN_TOTAL - sum(four)) <= MOST_PER_SETTING:
            found.add(CarSettings(*four[:place], rest, *four[place:]))
    # Of those that differ by a point or two, the one with the most in its weakest setting.
    by_place = {tuple(round(n / 20) for n in s): s for s in sorted(found, key=_weakest)}
    return sorted(by_place.values())


def _weakest(setup):
    return min(setup) == STARVED, -max(setup), setup


def skills(tracks):
    rows = []
    for track in tracks:
        easy, hard = (total_of(steady_race(track, d, LAPS)) for d in ("easy", "hard"))
        unbraked = [never_braking(track, LAPS, lifts) / hard for lifts in (False, True)]
        rows.append([track.name, never_steering(track, LAPS, 4 * easy) / easy, *unbraked])
    header = ["Never steering, over easy", "Flat out, over hard", "Only lifting, over hard"]
    yield Table("skills", ["Track", *header], rows)
    yield Target("Never steering, over easy (best track)", min(row[1] for row in rows), least=1.5)
    losing = sum(min(row[2:]) >= 1.05 for row in rows)
    yield Target("Tracks on which never braking loses 5%", losing, least=6)


def winners(tracks):
    rows, shares = [], []
    for track in tracks:
        rows.append([track.name])
        for difficulty in Difficulty:
            fixtures = [Fixture(track, load_cars(track=track))]
            races = run_batch(fixtures, RaceSettings(LAPS, difficulty=difficulty), RACES)
            name, wins = Counter(race[0].driver for race in races).most_common(1)[0]
            rows[-1].append(f"{name} {wins / RACES:.0%}")
            shares.append(100 * wins / RACES)
    yield Table("winners", ["Track", "Most wins, easy", "Normal", "Hard"], rows)
    yield Target(f"A driver's wins in {RACES} races, % (worst)", max(shares), most=35)


def settings(tracks):
    tried, car = setups(), load_cars(track=tracks[0])[0]

    def totals(setup):
        tuned = replace(car, settings=setup)
        return [total_of(steady_race(track, "hard", 2, tuned)) for track in tracks]

    with ThreadPoolExecutor(2) as pool:
        times = np.array(list(pool.map(totals, tried)))
    times = np.column_stack([times, times.sum(axis=1)])
    gains = 100 * (1 - times / times[tried.index(CarSettings())])
    starved = np.where(np.min(tried, axis=1)[:, None] <= STARVED, gains, -np.inf)
    rows = [
        [name, *(cell for g in (gains, starved) for cell in _best(tried, g[:, n]))]
        for n, name in enumerate([*(track.name for track in tracks), "All"])
    ]
    header = ["Track", f"Best of {len(tried)}", "Gain on 60s, %", "Best with one under 20", "Gain"]
    yield Table("settings", header, rows)
    yield Target("The gain with a setting under 20, %", starved[:, -1].max(), most=2)
    yield Target("Different best settings", len({row[1] for row in rows[:-1]}), least=2)


def _best(tried, gains):
    return "/".join(map(str, tried[gains.argmax()])), gains.max()


def run():
    tracks = [load_track(name) for name in BUILTIN_TRACKS]
    for part in (skills, settings, winners):
        yield from part(tracks)
