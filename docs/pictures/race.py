"""Remakes race.jpg: the closest fight on the way to the lap line, in a few races on Rustbelt."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from podrace.game.watch.viewer import WatchChoices
from podrace.game.watch.watching import save_screenshot
from podrace.library import load_track
from podrace.replay.playback import open_playback
from podrace.replay.recorder import Recorder
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings

SEEDS = range(60)
NEAR_THE_GRID = (24, 6)  # along the road and across it, from the grid's middle


def fights(track, seed):
    """Moments over the grid, each scored by how near and how clear the rivals ahead are."""
    race, grid = Race(track, RaceSettings(seed=seed)), track.direction().grid
    middle, axes = grid[:, 0].mean(axis=0), grid[0, 1:].T
    while race.run(8):
        positions = race.bodies["position"]
        near = (np.abs((positions - middle) @ axes) < NEAR_THE_GRID).all(axis=1)
        for car in np.flatnonzero(near & (race.standings.cars["lap"] == 2)).tolist():
            offsets, body = positions - positions[car], race.bodies[car]
            ahead, aside = offsets @ body.forward, np.abs(offsets @ body.left)
            seen = (ahead > 0) & (aside < 3 + 0.6 * ahead)
            score = seen * np.exp(-np.abs(ahead) / 25) * np.minimum(aside / 4, 1)
            yield score.sum(), seed, race.frame / FRAMES_PER_SECOND, car


def main():
    track = load_track("rustbelt")
    _, seed, seconds, car = max(fight for seed in SEEDS for fight in fights(track, seed))
    with TemporaryDirectory() as folder:
        path = Path(folder) / "race.podrec"
        with Recorder(Race(track, RaceSettings(seed=seed)), path) as recorder:
            recorder.run()
        choices = WatchChoices(path, at=seconds, car=car)
        save_screenshot(open_playback(path), choices, Path(__file__).with_suffix(".jpg"))


if __name__ == "__main__":
    main()
