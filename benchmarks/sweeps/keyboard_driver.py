"""How the car drives on keys, for a scripted driver with a person's limits."""

import math

import numpy as np

from podrace.library import load_cars, load_track
from podrace.sim.entrants import Entrant
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.key_driver import KeyDriver, computer_run
from report import Table

REACTIONS = (0.15, 0.25, 0.35)  # seconds
LAPS, SEEDS = 2, 3
SLIDING, SPUN = math.radians(10), math.radians(45)


def key_run(track, car, lap, reaction, seed):
    race = Race(track, RaceSettings(LAPS), [Entrant("Keys", car, player=True)])
    driver, body = KeyDriver(lap, reaction, seed), race.bodies[0]
    hits, slips, last_hit = 0, [], -math.inf
    while not race.over:
        driver.drive(race, 0)
        race.step()
        if body.scraping:
            hits += race.frame - last_hit > FRAMES_PER_SECOND
            last_hit = race.frame
        if body.wheels_down and math.hypot(*body.velocity) > 15:
            slips.append(abs(math.atan2(body.velocity @ body.left, body.speed)))
    return race.results()[0].total or math.nan, hits / LAPS, np.array(slips)


def run():
    car, rows = load_cars()[0], []
    for track in map(load_track, BUILTIN_TRACKS):
        lap, computer = computer_run(track, car, LAPS)
        for reaction in REACTIONS:
            runs = [key_run(track, car, lap, reaction, seed) for seed in range(SEEDS)]
            totals, hits, slips = zip(*runs, strict=True)
            slip = np.concatenate(slips)
            spins = int(np.count_nonzero(np.diff((slip > SPUN).astype(int)) > 0))
            sliding = [f"{np.mean(slip > SLIDING):.1%}", f"{math.degrees(slip.max()):.0f}°", spins]
            rows.append(
                [track.name, f"{reaction} s", np.mean(totals) / computer, np.mean(hits), *sliding]
            )
    header = [
        "Track",
        "Reaction",
        "Time, over the computer's",
        "Wall hits a lap",
        "Sliding",
        "Worst slip",
        "Spins",
    ]
    yield Table("keyboard_driver", header, rows)
