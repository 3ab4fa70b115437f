"""10,000 three-lap races over the usual tracks, both directions and every difficulty."""

from collections import Counter, defaultdict
from itertools import product

from podrace import RaceSettings, load_cars
from podrace.sim.batch import Fixture, run_batch
from podrace.track.choices import Difficulty

import inputs
from report import Table, Target

RACES, LAPS = 10_000, 3


def run():
    fixtures = [Fixture(track, load_cars(track=track)) for track in inputs.usual_tracks()]
    kinds, tallies = list(product((False, True), Difficulty)), defaultdict(Counter)
    for turn, (reverse, difficulty) in enumerate(kinds):
        settings = RaceSettings(LAPS, difficulty=difficulty, reverse=reverse)
        share = len(range(turn, RACES, len(kinds)))
        races = run_batch(fixtures, settings, share)
        if len(races) < share:
            raise KeyboardInterrupt  # run_batch took it
        for race in races:
            tally = tallies[race[0].track]
            tally.update(races=1, rescues=sum(car.rescues for car in race))
            for car in race:
                if not car.finished:
                    tally.update(unfinished=1)
                    print(f"Did not finish: {car}, {reverse=}, {difficulty}")
    tallies["All"] = sum(tallies.values(), Counter())
    rows = [[name, n["races"], n["unfinished"], n["rescues"]] for name, n in tallies.items()]
    yield Table("soak", ["Track", "Races", "Cars that did not finish", "Rescues"], rows)
    yield Target("Cars that did not finish", tallies["All"]["unfinished"], most=0)
