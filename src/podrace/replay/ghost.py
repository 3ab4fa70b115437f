"""Takes one of the original's ghosts as a drive, with the times that the game stored."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.files.ghost_file import Ghost, GhostSequence, read_ghost
from podrace.files.installed import find_game, game_around
from podrace.library import load_track
from podrace.replay.drive import Drive, History, stretches_through
from podrace.replay.ghost_times import GhostTimes, settle_times
from podrace.replay.on_track import LEAST_SHARE_ON_ROAD, require_on_road, share_on_road
from podrace.replay.request import Request
from podrace.rules.start import start_standings
from podrace.rules.state import Standings
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Floats
from podrace.track.choices import MOST_CARS, MOST_LAPS, Difficulty, Edition
from podrace.track.model import Track


class GhostRun(NamedTuple):
    drive: Drive
    sequence: GhostSequence
    first_frame: int  # of the sequence: the last before the start signal, or at it
    times: GhostTimes | None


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
    times = settle_times(sequence.stored) if sequence.stored else None
    likely = bool(request.reverse or ghost.reverse)
    ways = [way for way in (likely, not likely) if way in track.directions] or [likely]
    endless = RaceSettings(
        laps=MOST_LAPS,
        cars=min(len(sequence.cars), MOST_CARS),
        difficulty=request.difficulty or Difficulty.NORMAL,
        edition=request.edition or Edition.GOLD,
    )
    drives = [_drive(path, track, sequence, first, replace(endless, reverse=way)) for way in ways]
    survey = max((History(each, ()).complete() for each in drives), key=_gates_passed)
    laps = request.laps or _laps_raced(times, survey) or track.laps
    drive = _drive(path, track, sequence, first, replace(survey.drive.settings, laps=laps))
    if len(ghost.sequences) > 1:
        count = len(ghost.sequences)
        drive.untested.append(f"The other runs: this is run {number} of {count}; see --run.")
    return GhostRun(drive, sequence, first, times)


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


def ghost_start(
    sequence: GhostSequence,
    first: int,
    track: Track,
    settings: RaceSettings,
    level: int | None = None,
) -> Standings:
    """The cars are players, unless a computer driver's lane number is given."""
    cars = range(settings.cars)
    start = start_standings(
        track.course(settings.reverse, settings.difficulty),
        np.array([sequence.cars[car].positions[first] for car in cars]),
        [level or 0] * len(cars),
        cars if level is None else (),
        settings.laps or track.laps,
        settings.edition,
    )
    start.race["clock"][:] = max(sequence.times[first], 0)
    return start


def _drive(
    path: Path, track: Track, sequence: GhostSequence, first: int, settings: RaceSettings
) -> Drive:
    cars = sequence.cars[: settings.cars]
    positions = np.stack([car.positions[first:] for car in cars], axis=1)
    stretches = stretches_through(np.maximum(sequence.times[first:], 0), positions)
    drivers, numbers = [car.driver or "Ghost" for car in cars], list(range(len(cars)))
    start = ghost_start(sequence, first, track, settings)
    return Drive(path, track, settings, drivers, numbers, start, stretches)


def _gates_passed(survey: History) -> tuple[int, int]:
    car = survey.standings.cars[0]
    return car.lap, car.checkpoint


def _laps_raced(times: GhostTimes | None, survey: History) -> int | None:
    """There is room for few lap times. A longer race ended with the lap nearest to its total."""
    if times is None or not times.omits_laps:
        return len(times.laps) if times else None
    ends = survey.standings.stamps[0].reshape(MOST_LAPS, -1)[:, -1]
    return max(int(np.abs(ends - times.total).argmin()) + 1, len(times.laps))
