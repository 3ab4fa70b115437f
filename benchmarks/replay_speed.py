"""Times recording and replaying, on a race and on one ten times as long.

python benchmarks/replay_speed.py [TRACK]
"""

import sys
import tempfile
import time
from pathlib import Path

from podrace import Race, RaceSettings, Recorder, load_track, replay_file
from podrace.replay.trace.export import export_trace

LAPS = (3, 30)
REPEATS = 3


def cpu_seconds(work):
    """The least of a few runs, which leaves out compiling."""
    taken = []
    for _ in range(REPEATS):
        started = time.process_time()
        work()
        taken.append(time.process_time() - started)
    return min(taken)


def measure(track, laps, folder):
    recording, dense, sparse = (folder / name for name in ("race.podrec", "all.csv", "ten.csv"))

    def record():
        with Recorder(Race(track, RaceSettings(laps)), recording) as recorder:
            return recorder.run()

    car_frames = 8 * record()
    export_trace(recording, sparse, 10, lanes=False)
    jobs = {
        "race": lambda: Race(track, RaceSettings(laps)).run(),
        "race and record": record,
        "replay": lambda: replay_file(recording, simulate=False),
        "replay and simulate": lambda: replay_file(recording),
        "export every frame": lambda: export_trace(recording, dense),
        "replay that trace": lambda: replay_file(dense, track),
        "replay a 10 Hz trace": lambda: replay_file(sparse, track),
    }
    seconds = {name: cpu_seconds(job) for name, job in jobs.items()}
    print(f"{laps} laps: {car_frames:,} car-frames, {recording.stat().st_size / 1e6:.2f} MB")
    return car_frames, seconds


def main():
    track = load_track(sys.argv[1] if len(sys.argv) > 1 else None)
    with tempfile.TemporaryDirectory() as folder:
        (few, short), (many, long) = (measure(track, laps, Path(folder)) for laps in LAPS)
    print(f"{'':<22}{'CPU seconds':>16}{'million car-frames a second':>30}{'ratio':>8}")
    for name in short:
        rates = f"{few / short[name] / 1e6:>22.2f}{many / long[name] / 1e6:>8.2f}"
        ratio = long[name] / short[name]
        print(f"{name:<22}{short[name]:>8.3f}{long[name]:>8.3f}{rates}{ratio:>8.1f}")


if __name__ == "__main__":
    main()
