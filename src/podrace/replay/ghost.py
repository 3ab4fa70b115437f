"""Takes one of the original's ghosts as a drive, with the times that the game stored."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.files.ghost_file import Ghost, GhostSequence, StoredTimes
from podrace.files.installed import find_game, game_around
from podrace.files.read_ghost import read_ghost
from podrace.replay.drive import Drive, History, stretches_through
from podrace.replay.on_track import LEAST_SHARE_ON_ROAD, require_on_road, share_on_road
from podrace.replay.records import FinalRecord
from podrace.replay.request import Request
from podrace.rules.start import start_standings
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints
from podrace.track.choices import MOST_CARS, Difficulty, Edition
from podrace.track.library import load_track
from podrace.track.model import Track


class GhostRun(NamedTuple):
    drive: Drive
    sequence: GhostSequence
    first_frame: int  # of the sequence: the last before the start signal, or at it
    record: FinalRecord | None


def open_ghost(path: Path, request: Request) -> GhostRun:
    ghost = read_ghost(path)
    number = request.run or next((n for n, s in enumerate(ghost.sequences, 1) if s.stored), 1)
    if not 1 <= number <= len(ghost.sequences):
        raise InputError(path, f"has no run {number}: it has {len(ghost.sequences)}")
    sequence = ghost.sequences[number - 1]
    driven = sequence.cars[0].positions / ONE
    track = request.given_track() or _find_track(path, ghost, driven, request)
    require_on_road(path, track, driven)
    first = max(int(np.searchsorted(sequence.times, 0, "right")) - 1, 0)
    laps = _stored_laps(sequence.stored) if sequence.stored else []
    likely = bool(request.reverse or ghost.reverse)
    ways = [way for way in (likely, not likely) if way in track.directions] or [likely]
    drives = [_drive(path, track, sequence, first, way, len(laps), request) for way in ways]
    drive = max(drives, key=_gates_passed)
    if len(ghost.sequences) > 1:
        count = len(ghost.sequences)
        drive.untested.append(f"The other runs: this is run {number} of {count}; see --run.")
    record = _record(sequence.stored, laps, drive) if sequence.stored else None
    return GhostRun(drive, sequence, first, record)


def _find_track(path: Path, ghost: Ghost, driven: Floats, request: Request) -> Track:
    game = (None if request.game else game_around(path)) or find_game(request.game)
    if game is None:
        raise InputError(path, "a ghost needs its track: give --track, or --game DIR")
    if ghost.track_index is None:
        entries = [entry for entry in game.tracks if entry.id == ghost.track_id]
    else:
        # Whether the index counts from 0 or from 1 is open.
        positions = (ghost.track_index, ghost.track_index - 1)
        entries = [entry for at in positions for entry in game.tracks if entry.position == at]
    for entry in entries:
        track = load_track(entry.path, game)
        if share_on_road(track, driven) >= LEAST_SHARE_ON_ROAD:
            return track
    named = f"does not lie on {entries[0].name}, which it names" if entries else ""
    cause = named or f"names a track that is not in {game.folder}"
    raise InputError(path, f"{cause}; give --track")


def _drive(
    path: Path,
    track: Track,
    sequence: GhostSequence,
    first: int,
    reverse: bool,
    stored_laps: int,
    request: Request,
) -> Drive:
    cars = sequence.cars[:MOST_CARS]
    settings = RaceSettings(
        laps=request.laps or stored_laps or track.laps,
        cars=len(cars),
        difficulty=request.difficulty or Difficulty.NORMAL,
        reverse=reverse,
        edition=request.edition or Edition.GOLD,
    )
    clocks = np.maximum(sequence.times[first:], 0)
    positions = np.stack([car.positions[first:] for car in cars], axis=1)
    numbers = list(range(len(cars)))
    course = track.course(reverse, settings.difficulty)
    laps = settings.laps or track.laps
    start = start_standings(course, positions[0], [0] * len(cars), numbers, laps, settings.edition)
    start.race["clock"][:] = clocks[0]
    drivers = [car.driver or "Ghost" for car in cars]
    stretches = stretches_through(clocks, positions)
    return Drive(path, track, settings, drivers, numbers, start, stretches)


def _gates_passed(drive: Drive) -> tuple[int, int]:
    car = History(drive, ()).complete().standings.cars[0]
    return car.lap, car.checkpoint


def _stored_laps(stored: StoredTimes) -> list[int]:
    """There is room for four. Those that add up to the total, or come nearest, are the race's."""
    laps = stored.laps[stored.laps > 0]
    if stored.total > 0 and len(laps):
        laps = laps[: np.abs(np.cumsum(laps) - stored.total).argmin() + 1]
    return [int(lap) for lap in laps]


def _record(stored: StoredTimes, laps: list[int], drive: Drive) -> FinalRecord:
    per_lap = drive.course.gates.checkpoints + 1
    rows = [row[row > 0] for row in stored.splits[: len(laps)]]
    splits = None
    if rows and all(len(row) == per_lap for row in rows):
        splits = (_as_durations(np.array(rows), np.array(laps[: len(rows)])) / ONE).tolist()
    else:
        drive.untested.append(f"Splits: the ghost does not store {per_lap} for each lap.")
    return FinalRecord(
        car=0,
        total=stored.total / ONE if stored.total > 0 else None,
        laps=[lap / ONE for lap in laps] or None,
        splits=splits,
    )


def _as_durations(splits: Ints, laps: Ints) -> Ints:
    """Splits are durations, or run through the lap or the race: whichever fits the lap times."""
    in_the_lap = np.diff(splits, prepend=0)
    in_the_race = np.diff(splits.ravel(), prepend=0).reshape(splits.shape)
    return min(splits, in_the_lap, in_the_race, key=lambda s: np.abs(s.sum(axis=1) - laps).sum())
