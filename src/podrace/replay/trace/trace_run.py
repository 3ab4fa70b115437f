"""Takes a trace as a drive, compares its answers with ours (R2), and says what is untested."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.library import load_track
from podrace.replay.comparison import Comparison, Difference
from podrace.replay.drive import (
    Drive,
    History,
    ReplayOptions,
    blocks_through,
    boundaries_at,
    choices_in,
)
from podrace.replay.loops import locate
from podrace.replay.trace.raw_trace import RawTrace
from podrace.replay.trace.timing import FrameCutter, distinct
from podrace.replay.trace.trace_file import COMPARED, TRACKER, Trace, TraceRace, results_path
from podrace.replay.trace.trackers import LaneFinder, from_the_grid, settle_start
from podrace.rules.follower import RUN_DISTANCE_UNITS
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Ints
from podrace.support.sheets import MOST_ROWS
from podrace.track.choices import MOST_CARS, Damage
from podrace.track.course import NONE
from podrace.track.geometry import lengths
from podrace.track.model import Track

_LONGEST_TO_THE_LINE = 20  # seconds
_ON_THE_GRID = 3.0  # units from a slot
_MOVES_TRIED = 2000  # of each car, for the direction

_REPEAT_BITS = MOST_ROWS.bit_length()
_LONGEST_RUN = 1.5 * RUN_DISTANCE_UNITS


class TraceRun:
    def __init__(self, path: Path, options: ReplayOptions) -> None:
        self.raw = RawTrace(path, options.conventions)
        track = options.given_track() or _named_track(path, self.raw.stored.race, options)
        self.trace = trace = self.raw.trace(track)
        settings = _settings(trace, track, options)
        course, records = track.course(settings.reverse, settings.difficulty), trace.records
        cutter = FrameCutter(trace, course)
        frames, jumps, self.are_frames = cutter.frames, cutter.jumps, cutter.are_frames
        drivers = [(n in records and records[n].driver) or f"Car {n}" for n in trace.numbers]
        grid, players = frames.positions[0].astype(np.int64), self._players(options)
        blocks, field = blocks_through(*frames, jumps=jumps), (trace.numbers, grid, players)
        self.drive = Drive(path, track, settings, blocks, drivers, *field, clock=frames.clocks[0])
        under_way = settle_start(trace, self.drive)
        # A first pass finds when each car crosses which gates. Lanes cannot change that.
        survey = History(self.drive, ("lane", "lap", "crossed_at"))
        self.coverage = cutter.place_crossings(survey)
        finder, self.frames = LaneFinder(trace, course), cutter.frames
        self.drive.blocks = blocks_through(*self.frames, finder.lanes(survey, self.frames), jumps)
        finder.take_first_lanes(self.drive.start)
        self.drive.untested += self._untested(options, under_way, finder)

    def hints(self, history: History) -> list[str]:
        """Likely reasons why the rules saw less of a race than the trace holds."""
        columns, settings = self.trace.optional, self.drive.settings
        duration = int(history.clocks[-1] - history.clocks[0]) / ONE
        if history["lap"].max() == 0 and duration > _LONGEST_TO_THE_LINE:
            way = "in reverse" if settings.reverse else "forwards"
            return [f"Laps: no car crossed the lap line {way}. See --reverse and --forwards."]
        if "lap" in columns and np.nanmax(columns["lap"]) > (settings.laps or 0) + 1:
            return [f"Laps after the first {settings.laps}: the trace has more. See --laps."]
        return []

    def _players(self, options: ReplayOptions) -> list[int]:
        """`--human` numbers the cars as the recorder does."""
        trace, first_car = self.trace, self.raw.first_car
        own = [number + first_car for number in trace.numbers]
        for number in options.humans:
            if number not in own:
                cars = ", ".join(map(str, own))
                raise InputError(trace.path, f"has no car {number} to be the human; it has {cars}")
        humans = [number - first_car for number in options.humans] or trace.race.humans
        return [car for car, number in enumerate(trace.numbers) if number in humans]

    def _untested(self, given: ReplayOptions, under_way: bool, lanes: LaneFinder) -> Iterator[str]:
        trace, columns, players = self.trace, self.trace.optional, self.drive.players
        if self.drive.settings.reverse and given.reverse is None and trace.race.reverse is None:
            yield "The direction: taken as reverse, as the cars drive. --forwards overrules."
        if missing := [name for name in COMPARED if name not in columns]:
            yield f"Columns that the trace does not have: {', '.join(missing)}."
        source = "the final records, where the samples allow" if trace.records else "the positions"
        if not trace.records:
            yield f"Lap and split times: there are none in {results_path(trace.path).name}."
        if "crossed_at" not in columns:
            yield f"Exact crossing times: without `crossed_at` they come from {source}."
        if lanes.guesses:
            yield f"Lane choice: {lanes.guesses:,} lanes were guessed from where cars drove (R3)."
        if wrong := lanes.unusable:
            yield f"Recorded lanes: {wrong:,} are not lanes of the section that the car was in."
        if players and "point" in columns and not self.are_frames:
            yield "A player's exact point: that takes the position in every frame (R4)."
        if "wrong_way" in columns and not players:
            yield "The player's follower: no car was named with --human."
        elif "wrong_way" in columns and not self.are_frames:
            yield "The wrong-way bit's exact frame: that takes the position in every frame (R4)."
        if under_way:
            yield (
                "The start: the trace begins away from it. Lap, checkpoint and place start as in"
                " its first sample, or else as on the grid, and a lap already begun is not timed."
            )


def _named_track(path: Path, told: TraceRace, options: ReplayOptions) -> Track:
    if told.track is None:
        raise InputError(path, "a trace does not name its track: give --track")
    try:
        return load_track(told.track, options.game, bare=options.bare)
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
    finished = [len(r.laps) for r in trace.records.values() if r.finish() and r.laps]
    chosen = choices_in(trace.race) | choices_in(options)
    chosen.setdefault("laps", max(finished, default=track.laps))
    if "reverse" not in chosen:
        chosen["reverse"] = _runs_in_reverse(trace, track)
    return RaceSettings(cars=len(trace.numbers), damage=Damage.OFF, **chosen)


class Samples:
    def __init__(self, run: TraceRun, history: History) -> None:
        self._run, self._trace, self._history = run, run.trace, history
        trace, clocks = run.trace, history.clocks
        self._of_row, self.times = _number_samples(trace)
        # For each row, the frame boundaries whose states it may match.
        self._first: NDArray[Any] = np.empty(len(trace.times), np.int32)
        self._last = self._first.copy()
        for rows in trace.rows_of:
            self._first[rows] = boundaries_at(clocks, trace.times[rows])
            following = np.append(trace.times[rows[1:]], trace.times[rows[-1]])
            self._last[rows] = np.searchsorted(clocks[:-1], following, "right")

    def compare(self) -> Comparison:
        trace, comparison = self._trace, Comparison(len(self.times))
        for field in (field for field in COMPARED if field in trace.optional):
            recorded = trace.optional[field]
            given, missed = ~np.isnan(recorded), np.zeros(len(recorded), bool)
            for car, all_rows in enumerate(trace.rows_of):
                rows = all_rows[given[all_rows]]
                missed[rows] = ~self._matches(field, car, rows)
            comparison.count(field, missed.sum(), given.sum())
            if len(rows := np.flatnonzero(missed)):
                samples, cars = self._of_row[rows], trace.cars[rows]
                row = rows[(samples * MOST_CARS + cars).argmin()]
                car = trace.cars[row]
                values = int(recorded[row]), int(self._history[field][self._first[row], car])
                first = Difference(float(trace.seconds[row]), trace.numbers[car], field, *values)
                comparison.differ(first, samples, np.take(trace.numbers, cars))
        if "place" in trace.optional:
            self._compare_order(comparison)
        return comparison

    def counting_hints(self) -> Iterator[str]:
        """For each part of the tracker that is more often one above ours than not."""
        for field in (field for field in TRACKER if field in self._trace.optional):
            gaps = self._trace.optional[field] - self._history[field][self._first, self._trace.cars]
            if 2 * (gaps == 1).sum() > np.isfinite(gaps).sum():
                yield f"Its {field} is mostly ours plus 1: a trace must count {field}s from 0."

    def _matches(self, field: str, car: int, rows: Ints) -> Bools:
        wanted = self._trace.optional[field][rows].astype(np.int64)
        window = self._first[rows], self._last[rows]
        if field in TRACKER and car in self._run.drive.players and not self._run.are_frames:
            window = _within_a_run(self._run.frames.positions[:, car], *window)
            if field == "point":
                return _is_passed(self._history, car, wanted, *window)
        return occurs(self._history[field][:, car], wanted, *window)

    def _compare_order(self, comparison: Comparison) -> None:
        """In the samples that place every car, all the places must hold in one state."""
        trace, given, places = self._trace, self._trace.optional["place"], self._history["place"]
        recorded = np.full((len(self.times), len(trace.numbers)), np.nan, given.dtype)
        recorded[self._of_row, trace.cars] = given
        whole = np.flatnonzero(~np.isnan(recorded).any(axis=1))
        rows = np.zeros(len(self.times), np.int64)
        rows[self._of_row] = np.arange(len(self._of_row))
        rows, recorded = rows[whole], recorded[whole]
        first, last = self._first[rows], self._last[rows]
        matched = occurs(_order_codes(places), _order_codes(recorded), first, last)
        comparison.count("order", (~matched).sum(), len(whole))
        if len(missed := np.flatnonzero(~matched)):
            sample, car = np.nonzero(recorded[missed] != places[first[missed]])
            at, numbers = missed[0], np.array(trace.numbers)
            orders = numbers[np.argsort([recorded[at], places[first[at]]], kind="stable")].tolist()
            time, culprit = float(trace.seconds[rows[at]]), trace.numbers[car[0]]
            found = Difference(time, culprit, "order", *orders)
            comparison.differ(found, whole[missed[sample]], numbers[car])


def _number_samples(trace: Trace) -> tuple[Ints, Ints]:
    """Each row's, and their times. Rows of one clock are one, until a car comes round again."""
    keys = np.empty_like(trace.times)
    for rows in trace.rows_of:
        times = trace.times[rows]
        keys[rows] = (times << _REPEAT_BITS) + np.arange(len(rows)) - np.searchsorted(times, times)
    samples = distinct(keys)
    return np.searchsorted(samples, keys).astype(np.int32), samples >> _REPEAT_BITS


def _within_a_run(positions: NDArray[Any], first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """The follower runs every 10 units (F1), and only a trace of every frame tells when."""
    driven = np.cumsum(lengths(np.diff(positions / ONE, axis=0, prepend=positions[:1] / ONE)))
    earliest = np.searchsorted(driven, driven[first] - _LONGEST_RUN) - 1
    latest = np.searchsorted(driven, driven[last] + _LONGEST_RUN)
    return np.maximum(earliest, 0), np.minimum(latest, len(driven) - 1)


def _is_passed(history: History, car: int, wanted: Ints, first: Ints, last: Ints) -> Bools:
    """Whether our tracker is at each point, or steps over it, between those boundaries."""
    links, points = history["link"][:, car], history["point"][:, car]
    before, after = points[first], points[last]
    counts = np.r_[history.drive.course.paths.links["point_count"], 0][links[first]]
    in_one_link = (wanted - before) * (wanted - after) <= 0
    in_two = ((before <= wanted) & (wanted < counts)) | (wanted <= after)
    is_between = np.where(links[first] == links[last], in_one_link, in_two)
    return np.asarray(is_between | occurs(points, wanted, first, last))


def occurs(states: NDArray[Any], wanted: Ints, first: Ints, last: Ints) -> Bools:
    """Whether each wanted number is among `states[first : last + 1]`."""
    found: Bools = states[first] == wanted
    if not found.all():
        rest, size = np.flatnonzero(~found), len(states)
        changes = np.flatnonzero(np.diff(states)) + 1
        keys = np.sort(states[changes].astype(np.int64) * size + changes)
        low = np.searchsorted(keys, wanted[rest] * size + first[rest])
        found[rest] = np.searchsorted(keys, wanted[rest] * size + last[rest], "right") > low
    return found


def _order_codes(places: NDArray[Any]) -> Ints:
    """One number for each row of places: a digit for each car."""
    codes = np.zeros(len(places), np.int64)
    for column in places.T:
        codes = codes * 10 + np.clip(column, 0, MOST_CARS + 1).astype(np.int64)
    return codes
