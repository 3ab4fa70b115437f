"""Makes a drive of a trace, and says what it leaves untested."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.library import load_track
from podrace.replay.comparison import Coverage, FinalRecord
from podrace.replay.drive import Drive, History, ReplayOptions, blocks_through
from podrace.replay.loops import locate
from podrace.replay.trace.curve import Knots, knots_of, short_of_gates, with_waypoints
from podrace.replay.trace.raw_trace import RawTrace
from podrace.replay.trace.tested_points import with_tested_points
from podrace.replay.trace.timing import (
    Frames,
    cut_frames,
    distinct,
    place_crossings,
    samples_are_frames,
    stamped_crossings,
)
from podrace.replay.trace.trace_file import COMPARED, Trace, TraceRace, read_results, results_path
from podrace.replay.trace.trackers import LaneFinder, from_the_grid, starting_standings
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints
from podrace.track.choices import Difficulty, Edition
from podrace.track.course import NONE
from podrace.track.model import Track

_LONGEST_TO_THE_LINE = 20  # seconds
_ON_THE_GRID = 3.0  # units from a slot
_MOVES_TRIED = 2000  # of each car, for the direction


def untested_by(
    trace: Trace, drive: Drive, under_way: bool, are_frames: bool, lanes: LaneFinder
) -> list[str]:
    columns, notes = trace.optional, []
    has_records = bool(trace.final.results)
    if missing := [name for name in COMPARED if name not in columns]:
        notes.append(f"Columns that the trace does not have: {', '.join(missing)}.")
    if not has_records:
        notes.append(f"Lap and split times: there are none in {results_path(trace.path).name}.")
    if "crossed_at" not in columns:
        source = "the final records, where the samples allow" if has_records else "the positions"
        notes.append(f"Exact crossing times: without `crossed_at` they come from {source}.")
    if lanes.guesses:
        notes.append(
            f"Lane choice: {lanes.guesses:,} lanes were guessed from where cars drove (R3)."
        )
    if lanes.unusable:
        notes.append(
            f"Recorded lanes: {lanes.unusable:,} are not lanes of the section that the car was in."
        )
    if drive.start.cars["is_player"].any() and "point" in columns and not are_frames:
        notes.append("A player's exact point: that takes the position in every frame (R4).")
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
        return [f"Laps: no car crossed the lap line {way}. See --reverse and --forwards."]
    if "lap" in trace.optional and np.nanmax(trace.optional["lap"]) > (settings.laps or 0) + 1:
        return [f"Laps after the first {settings.laps}: the trace has more. See --laps."]
    return []


class TraceRun(NamedTuple):
    drive: Drive
    trace: Trace
    frames: Frames
    records: dict[int, FinalRecord]  # by position in the drive
    coverage: list[Coverage]
    are_frames: bool  # the samples are the game's own frames
    raw: RawTrace


def open_trace(path: Path, options: ReplayOptions) -> TraceRun:
    stored = read_results(results_path(path))
    raw = RawTrace(path, stored, options.conventions)
    track = options.given_track() or _named_track(path, stored.race, options)
    trace = raw.trace(track)
    settings = _settings(trace, track, options)
    course = track.course(settings.reverse, settings.difficulty)
    by_number = {record.car: record for record in trace.final.results}
    records = {car: by_number[n] for car, n in enumerate(trace.numbers) if n in by_number}
    sampled = [knots_of(trace.times[rows], trace.positions[rows]) for rows in trace.rows_of]
    are_frames = samples_are_frames(trace, _clocks_of(sampled))
    known, moves_join, jumps = with_tested_points(trace, sampled)
    curves = [with_waypoints(short_of_gates(knots, course.gates), course.paths) for knots in known]
    boundaries, are_frames = _clocks_of(known), are_frames or moves_join
    frames = cut_frames(boundaries, curves, are_frames)
    players = _players(trace, options, raw.first_car)
    start, under_way = starting_standings(trace, track, settings, players, frames)
    drivers = [
        (car in records and records[car].driver) or f"Car {number}"
        for car, number in enumerate(trace.numbers)
    ]
    blocks = blocks_through(*frames, jumps=jumps)
    drive = Drive(path, track, settings, drivers, trace.numbers, start, blocks)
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
    drive = replace(drive, blocks=blocks_through(*frames, finder.lanes(survey, frames), jumps))
    finder.take_first_lanes(start)
    if settings.reverse and options.reverse is None and trace.final.race.reverse is None:
        drive.untested.append(
            "The direction: taken as reverse, as the cars drive. --forwards overrules."
        )
    drive.untested += untested_by(trace, drive, under_way, are_frames, finder)
    return TraceRun(drive, trace, frames, records, coverage, are_frames, raw)


def _clocks_of(cars: list[Knots]) -> Ints:
    return distinct(np.maximum(np.concatenate([knots.times for knots in cars]), 0))


def _named_track(path: Path, told: TraceRace, options: ReplayOptions) -> Track:
    if told.track is None:
        raise InputError(path, "a trace does not name its track: give --track")
    try:
        return load_track(told.track, options.game)
    except InputError as error:
        raise InputError(path, f"needs --track, since it was raced on {error}") from error


def _runs_in_reverse(trace: Trace, track: Track) -> bool:
    """By the grid that the cars start on, or else by the way that they drive."""
    if len(track.directions) < 2:
        return True in track.directions
    firsts = trace.positions[[rows[0] for rows in trace.rows_of]]
    grids = [way for way in track.directions if from_the_grid(track, way, firsts) < _ON_THE_GRID]
    if len(grids) == 1 and trace.times.min() <= 0:
        return grids[0]
    paths, onwards = track.course().paths, 0.0
    is_flagged = trace.optional.get("wrong_way", np.zeros(len(trace.times))) > 0
    for rows in trace.rows_of:
        starts, ends = (each[:: len(rows) // _MOVES_TRIED + 1] for each in (rows[:-1], rows[1:]))
        points = locate(paths, trace.positions[starts])
        starts, ends, points = (each[points != NONE] for each in (starts, ends, points))
        x, y, _ = (trace.positions[ends] - trace.positions[starts]).T
        along = x * paths.points["heading_x"][points] + y * paths.points["heading_y"][points]
        onwards += np.where(is_flagged[starts], -along, along).sum() / ONE
    return bool(onwards < -_ON_THE_GRID)


def _settings(trace: Trace, track: Track, options: ReplayOptions) -> RaceSettings:
    told = trace.final.race
    reverse = told.reverse if options.reverse is None else options.reverse
    finished = [len(r.laps) for r in trace.final.results if r.finish() and r.laps]
    return RaceSettings(
        laps=options.laps or told.laps or max(finished, default=track.laps),
        cars=len(trace.numbers),
        difficulty=options.difficulty or told.difficulty or Difficulty.NORMAL,
        reverse=_runs_in_reverse(trace, track) if reverse is None else reverse,
        edition=options.edition or told.edition or Edition.GOLD,
    )


def _players(trace: Trace, options: ReplayOptions, first_car: int) -> list[int]:
    """`--human` numbers the cars as the recorder does."""
    own = [number + first_car for number in trace.numbers]
    for number in options.humans:
        if number not in own:
            cars = ", ".join(map(str, own))
            raise InputError(trace.path, f"has no car {number} to be the human; it has {cars}")
    humans = [number - first_car for number in options.humans] or trace.final.race.humans
    return [car for car, number in enumerate(trace.numbers) if number in humans]
