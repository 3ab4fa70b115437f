"""How the car drives on keys, for a driver with a person's limits, alone and in a race."""

import math

import numpy as np

from podrace import Entrant, Race, RaceSettings, field_of, load_cars, load_track
from podrace.sim.settings import FRAMES_PER_SECOND
from podrace.track.choices import Difficulty
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.proving_ground import slide_degrees, speed_of
from helpers.scripted_drivers import Coach, KeyDriver
from report import Table, Target

REACTIONS = (0.15, 0.25, 0.35)  # seconds
USUAL_REACTION = 0.25
LAPS, SEEDS, RACES = 3, 2, 5
SLIDING, SPUN = 10, 45  # degrees


def alone(track, you, coach, reaction):
    races = [Race(track, RaceSettings(LAPS), [you]) for _ in range(SEEDS)]
    runs = [KeyDriver(coach, 0, reaction, seed).drive(race) for seed, race in enumerate(races)]
    bodies = np.concatenate(runs)
    total = np.mean([race.results()[0].total or math.nan for race in races])
    hits = np.diff(np.flatnonzero(bodies["scraping"]), prepend=-math.inf) > FRAMES_PER_SECOND
    slip = np.abs(slide_degrees(bodies[(bodies["wheels_down"] > 0) & (speed_of(bodies) > 15)]))
    spins = int(np.count_nonzero(np.diff((slip > SPUN).astype(int)) > 0))
    sliding = [f"{np.mean(slip > SLIDING):.1%}", f"{slip.max():.0f}°", spins]
    return [track.name, f"{reaction} s", total / coach.total, hits.sum() / LAPS / SEEDS, *sliding]


def place_in_race(track, you, coach, difficulty, seed):
    """From the back of the grid."""
    settings = RaceSettings(LAPS, difficulty=difficulty, seed=seed)
    race = Race(track, settings, field_of(track, settings, [you], load_cars(track=track)))
    KeyDriver(coach, 7, USUAL_REACTION, seed).drive(race)
    return race.standings.cars[7].place


def run():
    tracks = [load_track(name) for name in BUILTIN_TRACKS]
    you = Entrant("Keys", load_cars(track=tracks[0])[0], player=True)
    coaches = [(track, you, Coach(track, LAPS)) for track in tracks]
    header = ["Track", "Reaction", "Time, over its coach's", "Wall hits a lap", "Sliding"]
    rows = [alone(*each, reaction) for each in coaches for reaction in REACTIONS]
    yield Table("keyboard_driver", [*header, "Worst slip", "Spins"], rows)

    places = np.array(
        [
            [[place_in_race(*each, d, seed) for seed in range(RACES)] for d in Difficulty]
            for each in coaches
        ]
    )
    rows = [
        [t.name, *(" ".join(map(str, row)) for row in own)]
        for t, own in zip(tracks, places, strict=True)
    ]
    yield Table("keyboard_races", ["Track", "Places on easy", "Normal", "Hard"], rows)
    easy, normal, hard = 100 * (places == 1).mean(axis=(0, 2))
    yield Target("Races won on easy, %", easy, least=60)
    yield Target("Races won on normal, %", normal, least=15, most=60)
    yield Target("Races won on hard, %", hard, most=15)
