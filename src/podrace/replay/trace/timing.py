"""Cuts a trace into frames, and places those in which the game stamped a crossing (R1)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.replay.comparison import Coverage, rounding_of
from podrace.replay.drive import History
from podrace.replay.trace.curve import (
    Knots,
    curve_through,
    knots_of,
    positions_at,
    with_tested_points,
)
from podrace.replay.trace.trace_file import Trace
from podrace.rules.clock import FRAME_LENGTH, LONGEST_FRAME
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Ints
from podrace.track.cells import spread_runs
from podrace.track.course import Course

MOST_FRAMES_A_SAMPLE = 512
NEVER = np.iinfo(np.int64).max

# How far a stamp may lie outside the samples round its crossing, since they straddle frames.
STAMP_SLACK = ONE // 20
_STAMPS_THAT_TELL = 4


class Frames(NamedTuple):
    clocks: Ints  # at each boundary
    positions: NDArray[np.int32]  # [boundary, car], 16.16


class Placed(NamedTuple):
    """A crossing that the curve makes in `frame`, and the stamp that belongs to it."""

    car: int
    frame: int
    stamp: int
    shown_at: int
    moved: int  # from the time given, to keep it between its samples


class FrameCutter:
    """Has a trace's `frames`, which are right to about a frame until `place_crossings` has run."""

    def __init__(self, trace: Trace, course: Course) -> None:
        self._trace = trace
        sampled = [knots_of(trace.times[rows], trace.positions[rows]) for rows in trace.rows_of]
        self._samples = [knots.times for knots in sampled]
        known, moves_join, self.jumps = with_tested_points(trace, sampled)
        # Whether the samples are the game's own frames.
        self.are_frames = moves_join or _stamps_are_sampled(trace, _clocks_of(sampled))
        self._curves = [curve_through(knots, course) for knots in known]
        self._boundaries = _clocks_of(known)
        self.frames = self._cut(self._boundaries)

    def place_crossings(self, survey: History) -> list[Coverage]:
        """Returns how much of each car's race is seen."""
        placed, coverage = [], []
        for car, samples in enumerate(self._samples):
            stamped, seen = _stamped_crossings(self._trace, car, survey, samples)
            placed += stamped
            coverage.append(seen)
        self.frames = self._cut_at(placed) if placed else self.frames
        return coverage

    def _cut(self, boundaries: Ints) -> Frames:
        """With a boundary at each of those, and more unless they are the game's own frames."""
        spans = np.diff(boundaries)
        counts = np.clip((spans + FRAME_LENGTH // 2) // FRAME_LENGTH, 1, MOST_FRAMES_A_SAMPLE)
        counts[self.are_frames & (spans <= LONGEST_FRAME)] = 1
        span, place = spread_runs(counts)
        clocks = np.append(boundaries[span] + spans[span] * place // counts[span], boundaries[-1])
        positions = np.empty((len(clocks), len(self._curves), 3), np.int32)
        for car, knots in enumerate(self._curves):
            positions[:, car] = to_fixed(positions_at(knots, clocks))
        return Frames(clocks, positions)

    def _cut_at(self, placed: list[Placed]) -> Frames:
        """The frames again, with one starting at each stamp, and its car crossing in that one."""
        stamps, shown = np.array([(p.stamp, p.shown_at) for p in placed]).T
        # A sample that does not show the stamp yet was taken while that frame was running.
        ends = np.minimum(stamps + FRAME_LENGTH, np.where(shown > stamps, shown, NEVER))
        if self.are_frames:
            ends = self._boundaries[np.searchsorted(self._boundaries[:-1], stamps, "right")]
            ends = np.maximum(ends, stamps + 1)
        boundaries = np.r_[self._boundaries, ends]
        opened = np.searchsorted(np.sort(stamps), boundaries, "left")
        is_inside = opened > np.searchsorted(np.sort(ends), boundaries, "right")
        again = self._cut(distinct(np.r_[boundaries[~is_inside], stamps]))
        for car, frame, stamp, *_ in placed:
            start, end = self.frames.clocks[frame : frame + 2]
            bounds = np.searchsorted(again.clocks, [start, stamp, end - 1], "right")
            before, after = self.frames.positions[frame : frame + 2, car]
            again.positions[bounds[0] : bounds[1], car] = before
            again.positions[bounds[1] : bounds[2], car] = after
        return again


def _clocks_of(cars: list[Knots]) -> Ints:
    return distinct(np.maximum(np.concatenate([knots.times for knots in cars]), 0))


def distinct(clocks: Ints) -> Ints:
    """As `np.unique`, whose hashing is many times slower on multiples of a frame's length."""
    ascending = np.sort(clocks)
    return np.asarray(ascending[np.diff(ascending, prepend=ascending[0] - 1) > 0])


class Stamps(NamedTuple):
    """One car's recorded crossing times."""

    times: Ints  # rising
    shown_at: Ints  # the clock of the first sample that has each, or NEVER
    errors: Ints  # the most that rounding can have put each out


def _stamps_are_sampled(trace: Trace, clocks: Ints) -> bool:
    """A stamp is the start of a frame, so if every one is a sample's clock, none was skipped."""
    cars = range(len(trace.numbers))
    stamps = np.concatenate([_column_stamps(trace, car)[0].times for car in cars])
    stamps = stamps[stamps >= clocks[0]]
    is_sampled = clocks[np.searchsorted(clocks[:-1], stamps)] == stamps
    return len(stamps) >= _STAMPS_THAT_TELL and bool(is_sampled.all())


def _stamped_crossings(
    trace: Trace, car: int, survey: History, samples: Ints
) -> tuple[list[Placed], Coverage]:
    """A car's `crossed_at` places its crossings, and its final record any that are left."""
    crossings = np.flatnonzero(np.diff(survey["crossed_at"][:, car]))
    stamps, stamp_rounding = _column_stamps(trace, car)
    placed = _match(car, crossings, survey.clocks, samples, stamps)
    start_lap = int(survey.drive.start.cars[car].lap)
    seen = Coverage(until=int(samples[-1]) / ONE, first_lap=start_lap + 1)
    if (record := trace.records.get(trace.numbers[car])) is None:
        return placed, seen
    rounding = rounding_of(np.array(record.numbers()))
    each_term = (rounding + 1 / ONE) / 2 if rounding else 0.0
    times = np.unique(record.stamps())
    errors = to_fixed(np.arange(1, len(times) + 1) * each_term + rounding)
    stamps = Stamps(times, np.full(len(times), NEVER), errors)
    taken = {crossing.frame for crossing in placed}
    summed = _match(car, crossings, survey.clocks, samples, stamps)
    summed = [crossing for crossing in summed if crossing.frame not in taken]
    moved = max((crossing.moved for crossing in summed), default=0) / ONE
    tolerance = stamp_rounding + (stamp_rounding > 0) / ONE + each_term + 2 * moved
    seen = seen._replace(tolerance=tolerance, tolerance_per_term=each_term if summed else 0.0)
    return placed + summed, seen


def _column_stamps(trace: Trace, car: int) -> tuple[Stamps, float]:
    """And the step to which they were rounded."""
    rows = trace.rows_of[car]
    column = trace.optional["crossed_at"][rows] if "crossed_at" in trace.optional else np.zeros(0)
    told = np.flatnonzero(column > 0)
    times, firsts = np.unique(to_fixed(column[told]), return_index=True)
    stamps = Stamps(times, trace.times[rows[told[firsts]]], np.zeros_like(times))
    return stamps, rounding_of(column[told[firsts]])


def _match(car: int, crossings: Ints, clocks: Ints, samples: Ints, stamps: Stamps) -> list[Placed]:
    """Pairs the frames in which a car crosses timing gates with stamps from the same samples."""
    if len(stamps.times) == 0 or len(crossings) == 0:
        return []
    crossed = clocks[crossings]
    after = np.searchsorted(samples, crossed, "right")
    earliest, latest = samples.take([after - 1, after], mode="clip")
    nearest = _nearest(stamps.times, crossed)
    given, errors = stamps.times[nearest], stamps.errors[nearest]
    times = given + np.clip(np.clip(given, earliest, latest - 1) - given, -errors, errors)
    fits = (earliest - STAMP_SLACK <= times) & (times <= latest + STAMP_SLACK)
    fits &= (times >= clocks[0]) & (_nearest(crossed, times) == np.arange(len(crossed)))
    found = np.column_stack([crossings, times, stamps.shown_at[nearest], np.abs(times - given)])
    return [Placed(car, *row) for row in found[fits].tolist()]


def _nearest(ascending: Ints, wanted: Ints) -> Ints:
    return np.searchsorted((ascending[:-1] + ascending[1:]) // 2, wanted)
