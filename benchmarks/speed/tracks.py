"""Opening a track, against ubipod's read of it; and building the real circuits."""

import os
from tempfile import TemporaryDirectory
from unittest.mock import patch

from podrace import load_track
from podrace.library import load_raceable_track
from podrace.workshop.builtin import BUILTIN_TRACKS

import inputs
from helpers.games import record_of
from helpers.shared import GAME_TRACKS
from report import Table, Target
from timing import PODRACE, command_cost, cpu_seconds, least_seconds


def first_opening(path, load=load_track):
    with TemporaryDirectory() as cache, patch.dict(os.environ, PODRACE_CACHE=cache):
        return cpu_seconds(load, path)


def run():
    paths = [*map(inputs.shared, GAME_TRACKS), *(size.track_file for size in inputs.SIZES)]
    rows, gains = [], []
    first_opening(paths[0])  # so that imports are not timed
    for path in paths:
        track, theirs = load_track(path), least_seconds(record_of, path, runs=2)
        again = least_seconds(load_track, path)
        gains.append(theirs / again)
        faces = sum(len(sector.mesh.corners) for sector in track.scenery.sectors)
        rows.append([track.name, faces, 1e3 * theirs, 1e3 * first_opening(path), 1e3 * again])
    header = ["Track", "Faces", "ubipod's read, ms", "`load_track`, first", "`load_track`, again"]
    yield Table("tracks", header, rows)
    yield Target("ubipod's read, over opening a track again (worst track)", min(gains), least=10)

    made = {name: first_opening(name) for name in BUILTIN_TRACKS}
    for size in inputs.SIZES:
        seconds = first_opening(size.pathless_file, load_raceable_track)
        made[f"{size.name}, with race paths to generate both ways"] = seconds
    yield Table("making", ["Track", "First opening, s"], list(map(list, made.items())))

    output = inputs.FOLDER / "OUT.BL4"
    builds = [command_cost([*PODRACE, "build", path, "-o", output]) for path in inputs.circuits()]
    slowest = max(cost.cpu for cost in builds)
    yield Target("`podrace build` of a real circuit, s (worst of eight)", slowest, most=3)
