"""Recording and replaying a three-lap race, and one ten times as long."""

from podrace import Race, RaceSettings, load_track, replay_file
from podrace.replay.written import export_trace

import inputs
from helpers.shared import FOLDBACK
from report import Table, Target
from timing import least_seconds

REPLAY = "`replay_file(simulate=False)`"


def measure(track, laps):
    """Car-frames, the recording's bytes, and each job's seconds."""
    recording, dense, sparse = (inputs.FOLDER / name for name in ("r.podrec", "all.csv", "ten.csv"))
    car_frames = 8 * inputs.record(track, laps, recording)
    export_trace(recording, sparse, 10, lanes=False)
    jobs = {
        "`Race.run`": lambda: Race(track, RaceSettings(laps)).run(),
        "`Recorder.run`": lambda: inputs.record(track, laps, recording),
        REPLAY: lambda: replay_file(recording, simulate=False),
        "`replay_file`, simulating again": lambda: replay_file(recording),
        "Exporting every frame as a trace": lambda: export_trace(recording, dense),
        "`replay_file` of that trace": lambda: replay_file(dense, track),
        "`replay_file` of a 10 Hz trace": lambda: replay_file(sparse, track),
    }
    seconds = {
        name: least_seconds(job, runs=5 if name == REPLAY else 2) for name, job in jobs.items()
    }
    return car_frames, recording.stat().st_size, seconds


def run():
    track = load_track(inputs.shared(FOLDBACK))
    few, size, short = measure(track, inputs.SMALL.laps)
    many, _, long = measure(track, inputs.LARGE.laps)
    rows = [
        [job, short[job], long[job], long[job] / short[job], many / long[job] / 1e6]
        for job in short
    ]
    header = ["", "3 laps, s", "30 laps, s", "Ratio", "Million car-frames a second"]
    yield Table("replay", header, rows)
    yield Target("Replay, million car-frames a second", few / short[REPLAY] / 1e6, least=1)
    yield Target("Replay of 30 laps, over three", long[REPLAY] / short[REPLAY], most=10)
    yield Target("A three-lap recording, MB", size / 1e6, most=8)
