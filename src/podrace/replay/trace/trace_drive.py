"""Makes a drive of a trace, and says what it leaves untested."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.library import load_track
from podrace.replay.comparison import Coverage, FinalRecord
from podrace.replay.drive import Drive, History, ReplayOptions, blocks_through, require_on_road
from podrace.replay.trace.curve import knots_of, short_of_gates, with_waypoints
from podrace.replay.trace.timing import (
    Frames,
    cut_frames,
    distinct,
    place_crossings,
    samples_are_frames,
    stamped_crossings,
)
from podrace.replay.trace.trace_file import ANSWERS, Trace, read_trace, results_path
from podrace.replay.trace.trackers import LaneFinder, starting_standings
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.track.choices import Difficulty, Edition
from podrace.track.model import Track

_LONGEST_TO_THE_LINE = 20  # seconds


def untested_by(
    trace: Trace, drive: Drive, under_way: bool, are_frames: bool, guesses: int
) -> list[str]:
    columns, notes = trace.optional, []
    has_records = bool(trace.final.results)
    if missing := [name for name in ANSWERS if name not in columns]:
        notes.append(f"Columns that the trace does not have: {', '.join(missing)}.")
    if not has_records:
        notes.append(f"Lap and split times: there are none in {results_path(trace.path).name}.")
    if "crossed_at" not in columns:
        source = "the final records, where the samples allow" if has_records else "the positions"
        notes.append(f"Exact crossing times: without `crossed_at` they come from {source}.")
    if guesses:
        notes.append(f"Lane choice: {guesses:,} lanes were guessed from where cars drove (R3).")
    notes.append("Trackers: a trace's are not compared, but for their effect on the order.")
    if "wrong_way" in columns and not drive.start.cars["is_player"].any():
        notes.append("The player's follower: no car was named with --human.")
    elif "wrong_way" in columns and not are_frames:
        notes.append(
            "The wrong-way bit's exact frame: that takes the position in every frame (R4)."
        )
    if under_way:
        notes.append(
            "The start: the trace begins away from it. Lap, checkpoint and place start as in its"
            " first sample, or else as on the grid, and a lap already begun is not timed."
        )
    return notes


def hints_for(trace: Trace, history: History) -> list[str]:
    """Likely reasons why the rules saw less of a race than the trace holds."""
    laps, settings = history["lap"], history.drive.settings
    duration = int(history.clocks[-1] - history.clocks[0]) / ONE
    if laps.max() == 0 and duration > _LONGEST_TO_THE_LINE:
        way = "in reverse" if settings.reverse else "forwards"
        return [f"Laps: no car crossed the lap line {way}. See --reverse."]
    if "lap" in trace.optional and np.nanmax(trace.optional["lap"]) > (settings.laps or 0) + 1:
        return [f"Laps after the first {settings.laps}: the trace has more. See --laps."]
    return []


class TraceRun(NamedTuple):
    drive: Drive
    trace: Trace
    frames: Frames
    records: dict[int, FinalRecord]  # by position in the drive
    coverage: list[Coverage]


def open_trace(path: Path, options: ReplayOptions) -> TraceRun:
    trace = read_trace(path)
    track = options.given_track() or _named_track(trace, options)
    settings = _settings(trace, track, options)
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
    start, under_way = starting_standings(trace, track, settings, _players(trace, options), frames)
    drivers = [
        (car in records and records[car].driver) or f"Car {number}"
        for car, number in enumerate(trace.numbers)
    ]
    drive = Drive(path, track, settings, drivers, trace.numbers, start, blocks_through(*frames))
    # A first pass finds when each car crosses which gates. Lanes cannot change that.
    survey = History(drive, ("lane", "lap", "crossed_at"))
    placed, coverage = [], []
    for car, knots in enumerate(sampled):
        stamped, seen = stamped_crossings(trace, car, survey, knots.times, records.get(car))
        placed += stamped
        coverage.append(seen)
    if placed:
        frames = place_crossings(frames, boundaries, curves, placed, are_frames)
    finder = LaneFinder(trace, course)
    blocks = blocks_through(*frames, finder.lanes(survey, frames))
    drive = replace(drive, blocks=blocks)
    drive.untested += untested_by(trace, drive, under_way, are_frames, finder.guesses)
    return TraceRun(drive, trace, frames, records, coverage)


def _named_track(trace: Trace, options: ReplayOptions) -> Track:
    if trace.final.race.track is None:
        raise InputError(trace.path, "a trace does not name its track: give --track")
    try:
        return load_track(trace.final.race.track, options.game)
    except InputError as error:
        raise InputError(trace.path, f"needs --track, since it was raced on {error}") from error


def _settings(trace: Trace, track: Track, options: ReplayOptions) -> RaceSettings:
    told = trace.final.race
    finished = [len(r.laps) for r in trace.final.results if r.finish() and r.laps]
    return RaceSettings(
        laps=options.laps or told.laps or max(finished, default=track.laps),
        cars=len(trace.numbers),
        difficulty=options.difficulty or told.difficulty or Difficulty.NORMAL,
        reverse=bool(told.reverse if options.reverse is None else options.reverse),
        edition=options.edition or told.edition or Edition.GOLD,
    )


def _players(trace: Trace, options: ReplayOptions) -> list[int]:
    for number in options.humans:
        if number not in trace.numbers:
            cars = ", ".join(map(str, trace.numbers))
            raise InputError(trace.path, f"has no car {number} to be the human; it has {cars}")
    humans = options.humans or trace.final.race.humans
    return [car for car, number in enumerate(trace.numbers) if number in humans]
