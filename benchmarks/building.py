"""Builds every shared circuit and built-in track, races each, and shows how building scales."""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from podrace.check.track_faults import track_faults
from podrace.files.read_track import read_track
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.track.build.output import write_built_track
from podrace.track.builtin.tracks import BUILTIN_TRACKS, builtin_source
from podrace.track.choices import Difficulty
from podrace.track.decode.track import decode_track

from helpers.random_tracks import winding_description
from helpers.shared import SHARED

SEEDS = 3


def raced(track):
    return [
        result
        for reverse in (False, True)
        for difficulty in Difficulty
        for seed in range(SEEDS)
        for result in results(
            track, RaceSettings(difficulty=difficulty, reverse=reverse, seed=seed)
        )
    ]


def results(track, settings):
    race = Race(track, settings)
    race.run()
    return race.results()


def main(folder):
    sources = [*map(builtin_source, BUILTIN_TRACKS), *sorted(SHARED.glob("circuits/*.csv"))]
    for length in (3_000, 30_000):
        sources.append(folder / f"winding-{length}.toml")
        sources[-1].write_text(winding_description(length))
    print(f"{'':14} {'lap':>6} {'faces':>6} {'CPU s':>6} {'faults':>6} {'finished':>9} rescues")
    for source in sources:
        started = time.process_time()
        built = write_built_track(source, folder / "OUT.BL4")
        seconds = time.process_time() - started
        track = decode_track(read_track(folder / "OUT.BL4"), source.stem, source.name)
        cars = raced(track)
        print(
            f"{source.stem:14} {built.lap_length:6.0f} {built.faces:6} {seconds:6.2f} "
            f"{len(track_faults(track)):6} {sum(car.finished for car in cars):5}/{len(cars)} "
            f"{sum(car.rescues for car in cars):7}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
