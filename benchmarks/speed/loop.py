"""The race loop beside TORCS. A rate is simulated seconds for each CPU second."""

import time
from collections import defaultdict
from itertools import product
from statistics import mean, median

from podrace import Race, RaceSettings, load_cars, load_track
from podrace.sim.batch import Fixture, run_batch
from podrace.sim.settings import FRAMES_PER_SECOND

import inputs
from helpers.shared import ROUGH_TRACKS
from report import Table, Target
from timing import PODRACE, RUNS, cpu_seconds, least_cost
from torcs import torcs_race

BATCH_RACES = 60
ROUNDS = 5
STEPS = 8000


def frame_seconds(tracks):
    """For eight cars: physics, drivers and rules. The mean of three races, each at its quickest.

    A race takes some 20 ms, so its runs are spread out: a busy spell would spoil all in a row.
    """
    runs = defaultdict(list)
    for _, track, seed in product(range(ROUNDS), tracks, range(RUNS)):
        race = Race(track, RaceSettings(laps=3, seed=seed))
        runs[track.name, seed].append(cpu_seconds(race.run) / race.frame)
    return {t.name: mean(min(runs[t.name, seed]) for seed in range(RUNS)) for t in tracks}


def step_overhead(track):
    def best(action):
        return min(cpu_seconds(action, Race(track)) for _ in range(RUNS))

    one_by_one = best(lambda race: [race.step() for _ in range(STEPS)])
    return (one_by_one - best(lambda race: race.step(STEPS))) / STEPS


def two_core_gain(track):
    """By the clock, so it needs two idle cores."""

    def clock_seconds(jobs):
        started = time.perf_counter()
        run_batch([Fixture(track, load_cars())], RaceSettings(laps=3), BATCH_RACES, jobs)
        return time.perf_counter() - started

    pairs = [(clock_seconds(1), clock_seconds(2)) for _ in range(RUNS)]
    return min(one for one, _ in pairs) / min(two for _, two in pairs)


def run():
    simulated, torcs_seconds = torcs_race()
    torcs_rate, usual = simulated / torcs_seconds, inputs.usual_tracks()
    rough = [load_track(inputs.shared(name)) for name in ROUGH_TRACKS]
    frames = frame_seconds([*usual, *rough, inputs.LARGE.track])
    rates = {name: 1 / (seconds * FRAMES_PER_SECOND) for name, seconds in frames.items()}
    rows = [[name, 1e9 * frames[name] / 8, rate, rate / torcs_rate] for name, rate in rates.items()]
    rows.append(["TORCS, g-track-1", "", torcs_rate, ""])
    yield Table("loop", ["Track", "ns a car-frame", "Rate", "Over TORCS's"], rows)

    growth = frames[inputs.LARGE.name] / median(frames[track.name] for track in usual)
    cost = least_cost([*PODRACE, "race", inputs.usual_names()[0], "--laps", 3])
    for kind, tracks, least in (("usual", [*usual, inputs.LARGE.track], 60), ("rough", rough, 45)):
        slowest = min(rates[track.name] for track in tracks) / torcs_rate
        what = f"Eight cars on one core, over TORCS's rate (worst {kind} track)"
        yield Target(what, slowest, least=least)
    yield Target("Two cores, over one", two_core_gain(usual[0]), least=1.8)
    yield Target("A frame on the large track, over the usual tracks' median", growth, most=1.3)
    yield Target("What a step from Python adds, µs", 1e6 * step_overhead(usual[0]), most=10)
    yield Target(
        "Three-lap `podrace race`, over TORCS's ten laps", cost.cpu / torcs_seconds, most=0.5
    )
    yield Target("Three-lap `podrace race`, peak MB", cost.megabytes, most=300)
