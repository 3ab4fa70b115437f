"""Compares a trace's answers with ours, sample by sample (R2)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.replay.comparison import Comparison, Difference
from podrace.replay.drive import History, boundaries_at
from podrace.replay.trace.trace_drive import TraceRun
from podrace.replay.trace.trace_file import COMPARED, TRACKER, Trace
from podrace.rules.follower import RUN_DISTANCE_UNITS
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Ints
from podrace.track.choices import MOST_CARS
from podrace.track.geometry import lengths

_LONGEST_RUN = 1.5 * RUN_DISTANCE_UNITS


class Samples(NamedTuple):
    times: Ints
    of_row: Ints
    # For each row, the frame boundaries whose states it may match.
    first_state: Ints
    last_state: Ints


def find_samples(trace: Trace, clocks: Ints) -> Samples:
    """Rows of one clock are one sample, until a car comes round again."""
    repeat, following = np.zeros_like(trace.times), np.zeros_like(trace.times)
    for rows in trace.rows_of:
        times = trace.times[rows]
        repeat[rows] = np.arange(len(rows)) - np.searchsorted(times, times)
        following[rows] = np.append(times[1:], times[-1])
    room = int(repeat.max()) + 1
    keys, of_row = np.unique(trace.times * room + repeat, return_inverse=True)
    last = np.minimum(np.searchsorted(clocks, following, "right"), len(clocks) - 1)
    return Samples(keys // room, of_row, boundaries_at(clocks, trace.times), last)


def compare_samples(
    comparison: Comparison, run: TraceRun, samples: Samples, history: History
) -> None:
    trace, numbers = run.trace, np.array(run.trace.numbers)
    for field in (field for field in COMPARED if field in trace.optional):
        recorded, states = trace.optional[field], history[field]
        given = ~np.isnan(recorded)
        missed = np.zeros(len(recorded), bool)
        for car, all_rows in enumerate(trace.rows_of):
            rows = all_rows[given[all_rows]]
            window = samples.first_state[rows], samples.last_state[rows]
            wanted = recorded[rows].astype(np.int64)
            if field in TRACKER and car in history.drive.players and not run.are_frames:
                window = _within_a_run(run.frames.positions[:, car], *window)
                if field == "point":
                    missed[rows] = ~_is_passed(history, car, wanted, *window)
                    continue
            missed[rows] = ~occurs(states[:, car], wanted, *window)
        comparison.count(field, missed.sum(), given.sum())
        if len(rows := np.flatnonzero(missed)):
            row = rows[(samples.of_row[rows] * MOST_CARS + trace.cars[rows]).argmin()]
            car = trace.cars[row]
            values = int(recorded[row]), int(states[samples.first_state[row], car])
            first = Difference(float(trace.seconds[row]), trace.numbers[car], field, *values)
            comparison.differ(first, samples.of_row[rows], numbers[trace.cars[rows]])
    if "place" in trace.optional:
        _compare_order(comparison, trace, samples, history["place"])


def counting_hints(trace: Trace, samples: Samples, history: History) -> list[str]:
    """For each part of the tracker that is more often one above ours than not."""
    hints = []
    for field in (field for field in TRACKER if field in trace.optional):
        gaps = trace.optional[field] - history[field][samples.first_state, trace.cars]
        if 2 * (gaps == 1).sum() > np.isfinite(gaps).sum():
            hints.append(f"Its {field} is mostly ours plus 1: a trace must count {field}s from 0.")
    return hints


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


def _compare_order(
    comparison: Comparison, trace: Trace, samples: Samples, places: NDArray[Any]
) -> None:
    """In the samples that place every car, all the places must hold in one state."""
    recorded = np.full((len(samples.times), len(trace.numbers)), np.nan)
    recorded[samples.of_row, trace.cars] = trace.optional["place"]
    whole = np.flatnonzero(~np.isnan(recorded).any(axis=1))
    rows = np.zeros(len(samples.times), np.int64)
    rows[samples.of_row] = np.arange(len(samples.of_row))
    rows, recorded = rows[whole], recorded[whole]
    first, last = samples.first_state[rows], samples.last_state[rows]
    matched = occurs(_order_codes(places), _order_codes(recorded), first, last)
    comparison.count("order", (~matched).sum(), len(whole))
    if len(missed := np.flatnonzero(~matched)):
        sample, car = np.nonzero(recorded[missed] != places[first[missed]])
        at, numbers = missed[0], np.array(trace.numbers)
        orders = numbers[np.argsort([recorded[at], places[first[at]]], kind="stable")].tolist()
        found = Difference(float(trace.seconds[rows[at]]), trace.numbers[car[0]], "order", *orders)
        comparison.differ(found, whole[missed[sample]], numbers[car])


def _order_codes(places: NDArray[Any]) -> Ints:
    """One number for each row of places: a digit for each car."""
    codes = np.zeros(len(places), np.int64)
    for column in places.T:
        codes = codes * 10 + np.clip(column, 0, MOST_CARS + 1).astype(np.int64)
    return codes
