"""Races with their truth in every frame, and traces of them as other recorders would write."""

import json
import shutil
import zlib
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ubipod import ghost as pod

from podrace.library import load_cars
from podrace.replay.drive import blocks_through, point_numbers
from podrace.replay.recorder import Recorder
from podrace.replay.recording import chunks
from podrace.rules.frame import run_frames
from podrace.rules.record import results_of
from podrace.rules.start import start_standings
from podrace.sim.entrants import Entrant, field_of
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.sim.state import FrameLog
from podrace.support.fixed import ONE, to_fixed
from podrace.support.folders import data_folder
from podrace.track.geometry import points_of

from helpers.games import plain_bytes
from helpers.tracks import FORK_AND_PIT, built_track

POSITIONS = ("time", "car", "x", "y", "z")
FROM = ("from_x", "from_y", "from_z")
TRACKER = ("lane", "link", "point")
ANSWERS = ("place", "lap", "checkpoint")


class Truth(NamedTuple):
    """Each array has a row for every frame boundary, from the start."""

    seconds: np.ndarray
    positions: np.ndarray
    cars: np.ndarray
    results: list


def small_track():
    return built_track(FORK_AND_PIT)


def race_with_player(track, **settings):
    settings = RaceSettings(**settings)
    player = Entrant("You", load_cars()[0], player=True)
    return Race(track, settings, field_of(track, settings, [player]))


def record(race, path, frames=None):
    with Recorder(race, path) as recorder:
        recorder.run(frames)
    return path


def turn_round(race, recorder):
    """The player, who is last on the grid, drives on, reverses a long way, and is handed over."""
    controls = race.controls[-1]
    controls.throttle = 0.5
    recorder.step(200)
    controls.throttle, controls.brake = 0, 1
    for _ in range(900):
        recorder.step()
    controls.rescue = 1
    recorder.step(10)
    race.hand_over(len(race.controls) - 1)


@cache
def race_truth(laps=2, seed=1):
    race = Race(small_track(), RaceSettings(laps, seed=seed))
    start, log = race.standings.cars.copy(), FrameLog.empty(4000 * laps, 8)
    frames = race.run(log=log)
    assert race.over
    positions = np.vstack([points_of(log.moves[:1], "from_"), points_of(log.moves[:frames], "to_")])
    cars = np.vstack([start[None], log.cars[:frames]])
    return Truth(np.arange(frames + 1) / 64, positions / ONE, cars, race.results())


def driven_truth(positions, lengths, players=(), laps=3):
    """Runs the rules a frame at a time over `positions[boundary, car]`, in frames of any length."""
    course, fixed = small_track().course(), to_fixed(positions)
    clocks = np.cumsum(np.r_[0, np.broadcast_to(lengths, len(positions) - 1)])
    standings = start_standings(course, fixed[0], [0] * fixed.shape[1], players, laps)
    cars = [standings.cars.copy()]
    for block in (load() for load in blocks_through(clocks, fixed)):
        for n in range(len(block.lengths)):
            run_frames(course, standings, block.moves[n : n + 1], block.lengths[n : n + 1])
            cars.append(standings.cars.copy())
    results = results_of(standings, [f"Car {car}" for car in range(fixed.shape[1])])
    return Truth(clocks / ONE, fixed / ONE, np.array(cars, standings.cars.dtype), results)


def sample(truth, frames, columns=(*POSITIONS, "crossed_at", *ANSWERS)):
    """Columns as [sample, car], taken at these frame boundaries."""
    cars = truth.cars[frames]
    times, numbers = np.meshgrid(truth.seconds[frames], range(cars.shape[1]), indexing="ij")
    table = {"time": times, "car": numbers}
    table.update(zip("xyz", np.moveaxis(truth.positions[frames], -1, 0).copy(), strict=True))
    table.update({name: cars[name].copy() for name in ("lane", "link", "wrong_way", *ANSWERS)})
    table["point"] = point_numbers(small_track().course(), cars)
    origins = truth.positions[np.maximum(np.arange(len(truth.seconds))[frames] - 1, 0)]
    table.update(zip(FROM, np.moveaxis(origins, -1, 0), strict=True))
    table["crossed_at"] = np.maximum(cars["crossed_at"], 0) / ONE
    return {name: table[name] for name in columns}


def at_rate(truth, rate):
    """The last boundary before each tick of the recorder's own clock, and the very last."""
    ticks = np.arange(0, truth.seconds[-1], 1 / rate)
    return np.append(np.searchsorted(truth.seconds, ticks, "right") - 1, len(truth.seconds) - 1)


def write_trace(path, table, results=None, decimals=6):
    formats = [f"%.{decimals}f" if column.dtype.kind == "f" else "%d" for column in table.values()]
    rows = np.column_stack([np.ravel(column) for column in table.values()])
    np.savetxt(path, rows, formats, ",", header=",".join(table), comments="")
    if results is not None:
        listed = [each if isinstance(each, dict) else asdict(each) for each in results]
        rounded = json.loads(json.dumps(listed), parse_float=lambda n: round(float(n), decimals))
        path.with_suffix(".results.json").write_text(json.dumps(rounded))
    return path


def chunks_of(path):
    found = chunks.split_chunks(path, path.read_bytes())
    return [(chunk.kind, zlib.decompress(chunk.stored)) for chunk in found]


def joined_chunks(parts):
    return chunks.OPENING + b"".join(chunks.chunk_bytes(*part) for part in parts)


def differing(replay):
    return {field for field, agreement in replay.agreement.items() if agreement.share < 1}


def keep_first_release_run():
    """Fills the data folder as release 0.1.0 does after a one-lap time attack on foundry."""
    tests, home = Path(__file__).parents[1], data_folder()
    (home / "ghosts").mkdir(parents=True)
    shutil.copy(tests / "game/stored/1/best-times-foundry.json", home / "best-times.json")
    ghost = home / "ghosts/119179424db9657f.podrec"
    shutil.copy(tests / "replay/recordings/0.1.0-foundry.podrec", ghost)


@cache
def computer_sequence(level, first=0, within=True, late=0):
    """The bytes of a `.seq` of a computer car's lap, with the lanes that it took in the race."""
    race = Race(small_track(), RaceSettings(1, 1), [Entrant("Zed", load_cars()[0], level=level)])
    log, lanes = FrameLog.empty(4000, 1), race.course.lanes
    frames = range(0, race.run(log=log), 4)
    taken = log.cars["lane"][np.maximum(np.subtract(frames, 4 * late), 0), 0]
    sections = lanes.lanes["section"][taken]
    taken = taken - lanes.sections["first_lane"][sections] * within
    keys = [
        [
            pod.TimeKey(frame / 64),
            pod.TransformKey(tuple(log.bodies["position"][frame, 0]), (1, 0, 0), (0, 1, 0)),
            pod.AttackKey(trail=int(lane) + first, section=int(section) + first),
        ]
        for frame, lane, section in zip(frames, taken, sections, strict=True)
    ]
    channels = [pod.Channel(type(key), 0 if n else -1) for n, key in enumerate(keys[0])]
    info = pod.Info(players=[pod.Player(0, "Slab", "Zed")])
    return plain_bytes(pod.Sequence(channels, info, list(map(pod.Frame, keys))))
