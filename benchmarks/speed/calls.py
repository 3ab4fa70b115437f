"""The Python API on the small track and on the large one. `replay` and `tracks` time the rest."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from podrace import (
    FrameLog,
    Race,
    RaceSettings,
    Referee,
    field_of,
    load_cars,
    load_track,
    measure_function,
)
from podrace.env import RaceEnv
from podrace.support.fixed import ONE

import inputs
from report import Table, Target
from timing import least_seconds

LAP = RaceSettings(laps=1)
BUSY = {"start": "anywhere", "opponents": 7}


def calls(size):
    track, game = size.track, size.game
    race, log = inputs.logged_race(track, laps=1)
    path = np.stack([log.moves[f"to_{axis}"] for axis in "xyz"], axis=-1) / ONE
    snapshot, referee = race.snapshot(), Referee(track, path[0])
    env = RaceEnv(track, **BUSY)
    env.reset(seed=0)
    return {
        "`load_track`, by its name in a game": lambda: load_track("T019", game),
        "`load_cars`, of a game": lambda: load_cars(game),
        "`field_of`": lambda: field_of(track, LAP),
        "`Race`, the first on a track": lambda: Race(replace(track), LAP),
        "`Race`, later": lambda: Race(track, LAP),
        "`Race.run`, a lap": lambda: Race(track, LAP).run(),
        "`Race.run`, a lap into a `FrameLog`": lambda: Race(track, LAP).run(
            log=FrameLog.empty(len(path), 8)
        ),
        "`Race.snapshot`": race.snapshot,
        "`Race.restore`": lambda: race.restore(snapshot),
        "`Race.results`": race.results,
        "`Race.digest`": race.digest,
        "`Race.sense`, the first on a track": lambda: Race(replace(track), LAP).sense(),
        "`Race.sense`, later": race.sense,
        "`Race.progress`": race.progress,
        "`RaceEnv`, starting anywhere among 7": lambda: RaceEnv(track, **BUSY),
        "`RaceEnv.reset`": env.reset,
        "`RaceEnv`, copied": lambda: deepcopy(env),
        "`Referee`": lambda: Referee(track, path[0]),
        "`Referee.move`, a frame": lambda: referee.move(path[0]),
        "`Referee.move`, a lap": lambda: Referee(track, path[0]).move(path),
        "`measure_function`, with a version": lambda: measure_function(
            None, "fold", version=lambda course, case: 0, count=200 * size.times
        ),
        "`measure_function`, finding causes and shrinking": lambda: measure_function(
            None, "human", plant="f3-limit", count=200 * size.times
        ),
    }


def run():
    small, large = (
        {name: 1e3 * least_seconds(call, runs=5) for name, call in calls(size).items()}
        for size in inputs.SIZES
    )
    rows = [[name, small[name], large[name], large[name] / small[name]] for name in small]
    yield Table("calls", ["Call", "Small, ms", "Large, ms", "Ratio"], rows)
    growth = max(row[-1] for row in rows)
    yield Target("A call on ten times the input (worst call)", growth, most=inputs.MOST_GROWTH)
