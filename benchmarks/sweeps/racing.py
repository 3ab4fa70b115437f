"""Three-lap races on every track and circuit, both ways, at each difficulty, over five seeds."""

from itertools import product
from pathlib import Path

import numpy as np

from podrace import RaceSettings, load_cars, load_track
from podrace.sim.batch import Fixture, run_batch
from podrace.support.fixed import ONE
from podrace.track.choices import Difficulty

import inputs
from helpers.shared import RACEABLE_ODDITIES
from report import Table, Target

LAPS, SEEDS = 3, 5


def races_on(track):
    """Every car's outcome, and the winners' speeds by direction, difficulty and seed."""
    fixtures, outcomes, speeds = [Fixture(track, load_cars(track=track))], [], []
    for reverse, difficulty in product((False, True), Difficulty):
        settings = RaceSettings(LAPS, difficulty=difficulty, reverse=reverse)
        races = run_batch(fixtures, settings, SEEDS)
        distance = LAPS * track.course(reverse, difficulty).paths.lap_length / ONE
        speeds += [distance / (race[0].total or np.inf) for race in races]
        outcomes += [outcome for race in races for outcome in race]
    return outcomes, np.reshape(speeds, (2, len(Difficulty), SEEDS))


def run():
    rows, unfinished, rescue_rates, slowest, disordered = [], 0, [], [], 0
    for name in [*inputs.usual_names(), *map(inputs.shared, RACEABLE_ODDITIES), *inputs.circuits()]:
        outcomes, speeds = races_on(load_track(name))
        finished, rescues, overtakes = (
            sum(getattr(outcome, field) for outcome in outcomes)
            for field in ("finished", "rescues", "overtakes")
        )
        unfinished += len(outcomes) - finished
        rescue_rates.append(100 * rescues / (len(outcomes) * LAPS))
        slowest.append(speeds.min())
        disordered += not (np.diff(speeds.mean(axis=2)) > 0).all()
        counts = [f"{finished} of {len(outcomes)}", rescues, overtakes / speeds.size]
        rows.append([Path(name).name, *counts, *speeds.mean(axis=(0, 2))])
    header = [
        "Track",
        "Finished",
        "Rescues",
        "Overtakes a race",
        "Winners' speed, easy",
        "Normal",
        "Hard",
    ]
    yield Table("racing", header, rows)
    yield Target("Cars that did not finish", unfinished, most=0)
    yield Target("Rescues in 100 car-laps (worst track)", max(rescue_rates), most=1)
    yield Target("The slowest winner, units a second", min(slowest), least=40)
    yield Target("Tracks on which harder is not faster", disordered, most=0)
