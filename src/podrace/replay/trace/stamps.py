"""Pairs the crossings that a trace's positions make with the times recorded for them (R1)."""

from typing import NamedTuple

import numpy as np

from podrace.replay.drive import History
from podrace.replay.records import Coverage, FinalRecord, rounding_of
from podrace.replay.trace.frames import NEVER, Placed
from podrace.replay.trace.reader import Trace
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Ints

# How far a stamp may lie outside the samples round its crossing, since they straddle frames.
STAMP_SLACK = ONE // 20
_STAMPS_THAT_TELL = 4


class Stamps(NamedTuple):
    """One car's recorded crossing times."""

    times: Ints  # rising
    shown_at: Ints  # the clock of the first sample that has each, or NEVER
    errors: Ints  # the most that rounding can have put each out


def samples_are_frames(trace: Trace, clocks: Ints) -> bool:
    """A stamp is the start of a frame, so if every one is a sample's clock, none was skipped."""
    stamps = np.concatenate(
        [_column_stamps(trace, car)[0].times for car in range(len(trace.numbers))]
    )
    stamps = stamps[stamps >= clocks[0]]
    is_sampled = clocks[np.searchsorted(clocks[:-1], stamps)] == stamps
    return len(stamps) >= _STAMPS_THAT_TELL and bool(is_sampled.all())


def stamped_crossings(
    trace: Trace, car: int, survey: History, samples: Ints, record: FinalRecord | None
) -> tuple[list[Placed], Coverage]:
    """A car's `crossed_at` places its crossings, and its final record any that are left."""
    crossings = np.flatnonzero(np.diff(survey["crossed_at"][:, car]))
    stamps, stamp_rounding = _column_stamps(trace, car)
    placed = _match(car, crossings, survey.clocks, samples, stamps)
    start_lap = int(survey.drive.start.cars[car].lap)
    seen = Coverage(until=int(samples[-1]) / ONE, first_lap=start_lap + 1)
    if record is None:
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
    earliest, latest = (
        samples[np.maximum(after - 1, 0)],
        samples[np.minimum(after, len(samples) - 1)],
    )
    nearest = _nearest(stamps.times, crossed)
    given, errors = stamps.times[nearest], stamps.errors[nearest]
    times = given + np.clip(np.clip(given, earliest, latest - 1) - given, -errors, errors)
    fits = (earliest - STAMP_SLACK <= times) & (times <= latest + STAMP_SLACK)
    fits &= (times >= clocks[0]) & (_nearest(crossed, times) == np.arange(len(crossed)))
    found = np.column_stack([crossings, times, stamps.shown_at[nearest], np.abs(times - given)])
    return [Placed(car, *row) for row in found[fits].tolist()]


def _nearest(ascending: Ints, wanted: Ints) -> Ints:
    return np.searchsorted((ascending[:-1] + ascending[1:]) // 2, wanted)
