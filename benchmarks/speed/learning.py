"""The environments' steps for each CPU second, beside two others that people train drivers in."""

import time
from importlib import import_module

import gymnasium
import numpy as np

import podrace.env
from podrace.sim.settings import FRAMES_PER_SECOND

import inputs
from helpers.learners import follow_the_road
from report import Table, Target, UnavailableError
from timing import RUNS
from torcs import torcs_race

RACES, STEPS = 256, 400
# The target is for a machine on which TORCS runs at this rate, and scales with it.
TARGET, TORCS_RATE = 500_000, 200
STEP_SECONDS = 4 / FRAMES_PER_SECOND
# The module that each needs, its name, what it observes, and the seconds in a step.
OTHERS = (
    ("Box2D", "CarRacing-v3", "a 96 x 96 picture", 1 / 50),
    ("highway_env", "racetrack-v0", "a 12 x 12 grid", 1 / 5),
)


def rate(env, policy, steps, clock=time.process_time):
    """Counts the time in `step`, and in the resets that a single environment needs."""
    seen, _ = env.reset(seed=0)
    races, best = getattr(env, "num_envs", 0), np.inf
    for _ in range(RUNS):
        seconds = 0.0
        for _ in range(steps):
            action, started = policy(seen), clock()
            seen, _, terminated, truncated, _ = env.step(action)
            if not races and (terminated or truncated):
                seen, _ = env.reset()
            seconds += clock() - started
        best = min(best, seconds)
    env.close()
    return steps * max(races, 1) / best


def vector_rate(track, races=RACES, clock=time.process_time, **options):
    """The cars are driven, since ones that stand against a wall would flatter the figure."""
    env = podrace.env.VectorRaceEnv(races, track, start="anywhere", **options)
    return rate(env, follow_the_road, STEPS * RACES // races, clock)


def other_rate(module, name):
    try:
        import_module(module)
    except ModuleNotFoundError:
        raise UnavailableError("needs the others: pip install box2d highway-env") from None
    env = gymnasium.make(name)
    env.action_space.seed(0)
    return rate(env, lambda _: env.action_space.sample(), 100)


def run():
    simulated, seconds = torcs_race()
    tracks = inputs.usual_tracks()
    rates = {}
    for track in [*tracks, inputs.LARGE.track] * RUNS:  # spread out, as in `loop`
        rates[track.name] = max(rates.get(track.name, 0), vector_rate(track))
    scale = TORCS_RATE / (simulated / seconds)
    rows = [[name, steps, steps * scale] for name, steps in rates.items()]
    yield Table(
        "vector", ["Track", "Steps a CPU second", f"Where TORCS runs at {TORCS_RATE}"], rows
    )

    single = gymnasium.make("podrace/Race-v0", track=tracks[0], start="anywhere")
    ours = {
        f"podrace, {RACES} races": rates[tracks[0].name],
        f"The same over {len(tracks)} tracks": vector_rate(tracks),
        "The same on one, with 7 opponents": vector_rate(tracks[0], opponents=7),
        "podrace, one race": rate(single, follow_the_road, 5 * STEPS),
    }
    for threads in (1, 2):
        name = f"4,096 races, `threads={threads}`, by the clock"
        ours[name] = vector_rate(tracks[0], 4096, time.perf_counter, threads=threads)
    rows = [[name, "19 rays and more", steps, steps * STEP_SECONDS] for name, steps in ours.items()]
    for module, name, seen, step_seconds in OTHERS:
        steps = other_rate(module, name)
        rows.append([f"`{name}`", seen, steps, steps * step_seconds])
    header = ["Environment", "Observes", "Steps a CPU second", "Simulated seconds"]
    yield Table("learning", header, rows, words=2)

    worst = min(rates.values()) * scale
    yield Target(f"Vector steps a CPU second, at TORCS's {TORCS_RATE} (worst track)", worst, TARGET)
