"""Makes a drive of a trace."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.library import load_track
from podrace.replay.drive import Drive, History, stretches_through
from podrace.replay.on_track import require_on_road
from podrace.replay.records import Coverage, FinalRecord
from podrace.replay.request import Request
from podrace.replay.trace.curve import knots_of
from podrace.replay.trace.frames import (
    Frames,
    cut_frames,
    distinct,
    place_crossings,
)
from podrace.replay.trace.lanes import LaneFinder
from podrace.replay.trace.reader import Trace, read_trace
from podrace.replay.trace.rounding import short_of_gates
from podrace.replay.trace.stamps import samples_are_frames, stamped_crossings
from podrace.replay.trace.start import starting_standings
from podrace.replay.trace.untested import untested_by
from podrace.replay.trace.waypoints import with_waypoints
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.track.choices import Difficulty, Edition
from podrace.track.model import Track


class TraceRun(NamedTuple):
    drive: Drive
    trace: Trace
    frames: Frames
    records: dict[int, FinalRecord]  # by position in the drive
    coverage: list[Coverage]


def open_trace(path: Path, request: Request) -> TraceRun:
    trace = read_trace(path)
    track = request.given_track() or _named_track(trace, request)
    settings = _settings(trace, track, request)
    course = track.course(settings.reverse, settings.difficulty)
    require_on_road(path, track, trace.positions)
    by_number = {record.car: record for record in trace.final.results}
    records = {car: by_number[n] for car, n in enumerate(trace.numbers) if n in by_number}
    sampled = [knots_of(trace.times[rows], trace.positions[rows]) for rows in trace.rows_of]
    curves = [
        with_waypoints(short_of_gates(knots, course.gates), course.paths) for knots in sampled
    ]
    boundaries = distinct(np.maximum(np.concatenate([knots.times for knots in sampled]), 0))
    are_frames = samples_are_frames(trace, boundaries)
    frames = cut_frames(boundaries, curves, are_frames)
    start, under_way = starting_standings(trace, track, settings, _players(trace, request), frames)
    drivers = [
        (car in records and records[car].driver) or f"Car {number}"
        for car, number in enumerate(trace.numbers)
    ]
    drive = Drive(path, track, settings, drivers, trace.numbers, start, stretches_through(*frames))
    # A first pass finds when each car crosses which gates. Lanes cannot change that.
    survey = History(drive, ("lane", "lap", "crossed_at")).complete()
    placed, coverage = [], []
    for car, knots in enumerate(sampled):
        stamped, seen = stamped_crossings(trace, car, survey, knots.times, records.get(car))
        placed += stamped
        coverage.append(seen)
    if placed:
        frames = place_crossings(frames, boundaries, curves, placed, are_frames)
    finder = LaneFinder(trace, course)
    stretches = stretches_through(*frames, finder.lanes(survey, frames))
    drive = replace(drive, stretches=stretches)
    drive.untested += untested_by(trace, drive, under_way, are_frames, finder.guesses)
    return TraceRun(drive, trace, frames, records, coverage)


def _named_track(trace: Trace, request: Request) -> Track:
    if trace.final.race.track is None:
        raise InputError(trace.path, "a trace does not name its track: give --track")
    try:
        return load_track(trace.final.race.track, request.game)
    except InputError as error:
        raise InputError(trace.path, f"needs --track, since it was raced on {error}") from error


def _settings(trace: Trace, track: Track, request: Request) -> RaceSettings:
    told = trace.final.race
    finished = [len(r.laps) for r in trace.final.results if r.finish() and r.laps]
    return RaceSettings(
        laps=request.laps or told.laps or max(finished, default=track.laps),
        cars=len(trace.numbers),
        difficulty=request.difficulty or told.difficulty or Difficulty.NORMAL,
        reverse=bool(told.reverse if request.reverse is None else request.reverse),
        edition=request.edition or told.edition or Edition.GOLD,
    )


def _players(trace: Trace, request: Request) -> list[int]:
    for number in request.humans:
        if number not in trace.numbers:
            cars = ", ".join(map(str, trace.numbers))
            raise InputError(trace.path, f"has no car {number} to be the human; it has {cars}")
    humans = request.humans or trace.final.race.humans
    return [car for car, number in enumerate(trace.numbers) if number in humans]
