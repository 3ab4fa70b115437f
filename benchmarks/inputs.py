"""The inputs, at a usual size and at ten times that. Each is made when it is first wanted."""

import os
import shutil
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from podrace import FrameLog, Race, RaceSettings, Recorder, load_track
from podrace.files.read_track import read_track
from podrace.files.write_track import track_bytes
from podrace.replay.written import export_trace
from podrace.workshop.builder import build_file
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.games import put, track_list
from helpers.random_tracks import winding_description
from helpers.regenerate import ring, rough_route, write_mesh
from helpers.shared import GAME_TRACKS, SHARED
from report import UnavailableError

FOLDER = Path(os.environ["PODRACE_INPUTS"])
PICTURE = (960, 540)
MOST_FRAMES = 60_000
# Work that is in step with its input takes ten times as long, give or take noise and CPU caches.
MOST_GROWTH = 12


def shared(relative):
    if not (SHARED / relative).exists():
        raise UnavailableError(f"needs ../shared/{relative}")
    return SHARED / relative


def made(name, make):
    path = FOLDER / name
    if not path.exists():
        make(path)
    return path


@dataclass(frozen=True)
class Size:
    name: str
    times: int

    @property
    def description(self):
        text = winding_description(3300 * self.times)
        return made(f"{self.name}.toml", lambda path: path.write_text(text))

    @property
    def track_file(self):
        def write(path):
            path.write_bytes(track_bytes(build_file(self.description)))

        return made(f"{self.name}.BL4", write)

    @property
    def gps_log(self):
        """That track's lap, logged three times round with a point each metre."""
        return made(f"{self.name}.gpx", lambda path: write_gpx(path, self.track))

    @property
    def pathless_file(self):
        def write(path):
            file = read_track(self.track_file)
            for direction in file.directions:
                direction.paths = [None] * 3
            path.write_bytes(track_bytes(file))

        return made(f"{self.name}-pathless.BL4", write)

    @property
    def car_mesh(self):
        """Of 2,000 triangles, or ten times that."""
        corners = ring(600, 333 * self.times)[0] * (1 / 60, 1 / 120, 1 / 10)
        return made(f"{self.name}-car.glb", lambda path: write_mesh(path, corners[..., [1, 0, 2]]))

    @cached_property
    def track(self):
        return load_track(self.track_file)

    @property
    def laps(self):
        return 3 * self.times

    @property
    def recording(self):
        """Of eight cars on the default track."""
        return made(f"{self.name}.podrec", lambda path: record(load_track(), self.laps, path))

    @property
    def trace(self):
        """That race at ten samples a second, without lanes."""
        name = f"{self.name}.csv"
        return made(name, lambda path: export_trace(self.recording, path, 10, lanes=False))

    @property
    def game(self):
        return made(f"{self.name}-game", lambda path: install_game(path, 20 * self.times))


SMALL, LARGE = SIZES = Size("small", 1), Size("large", 10)


def record(track, laps, path):
    """Returns the number of frames."""
    with Recorder(Race(track, RaceSettings(laps)), path) as recorder:
        return recorder.run()


def write_gpx(path, track):
    lap = rough_route(track, spacing=1.0)
    degrees = np.tile(lap[:, :2], (3, 1)) / 111_000
    points = "".join(f'<trkpt lat="{y:.7f}" lon="{x:.7f}"/>' for x, y in degrees)
    path.write_text(f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>')


def install_game(folder, tracks):
    """The shared game's cars, and copies of its tracks in turn."""
    binary, names = folder / "DATA" / "BINARY", [f"T{number:03}" for number in range(tracks)]
    for car in shared("game/Data/BINARY/VOITURES").iterdir():
        put(binary / "VOITURES" / car.name, car.read_bytes())
    put(binary / "SCRIPTS/CIRCUITS.BIN", track_list(*[(name, name, 3) for name in names]))
    (binary / "CIRCUITS").mkdir()
    for number, name in enumerate(names):
        source = shared(GAME_TRACKS[number % len(GAME_TRACKS)])
        shutil.copyfile(source, binary / "CIRCUITS" / f"{name}.BL4")


def usual_names():
    """The shared game's tracks, where they are there, and the built-in ones."""
    return [*(SHARED / name for name in GAME_TRACKS if SHARED.exists()), *BUILTIN_TRACKS]


@cache
def usual_tracks():
    return list(map(load_track, usual_names()))


def circuits():
    return sorted(shared("circuits").glob("*.csv"))


def logged_race(track, laps):
    race, log = Race(track, RaceSettings(laps)), FrameLog.empty(MOST_FRAMES, 8)
    frames = race.run(log=log)
    return race, FrameLog(*(table[:frames] for table in log))
