"""Compares a trace's answers with ours, sample by sample (R2)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.replay.comparison import Comparison, Difference
from podrace.replay.drive import History, boundaries_at
from podrace.replay.trace.trace_drive import TraceRun
from podrace.replay.trace.trace_file import COMPARED, TRACKER
from podrace.rules.follower import RUN_DISTANCE_UNITS
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Ints
from podrace.track.choices import MOST_CARS
from podrace.track.geometry import lengths

_LONGEST_RUN = 1.5 * RUN_DISTANCE_UNITS


class Samples:
    """Rows of one clock are one sample, until a car comes round again."""

    def __init__(self, run: TraceRun, history: History) -> None:
        self._run, self._trace, self._history = run, run.trace, history
        trace, clocks = run.trace, history.clocks
        repeat, following = np.zeros_like(trace.times), np.zeros_like(trace.times)
        for rows in trace.rows_of:
            times = trace.times[rows]
            repeat[rows] = np.arange(len(rows)) - np.searchsorted(times, times)
            following[rows] = np.append(times[1:], times[-1])
        room = int(repeat.max()) + 1
        keys, self._of_row = np.unique(trace.times * room + repeat, return_inverse=True)
        self.times: Ints = keys // room
        # For each row, the frame boundaries whose states it may match.
        self._first = boundaries_at(clocks, trace.times)
        self._last = np.minimum(np.searchsorted(clocks, following, "right"), len(clocks) - 1)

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
        trace, places = self._trace, self._history["place"]
        recorded = np.full((len(self.times), len(trace.numbers)), np.nan)
        recorded[self._of_row, trace.cars] = trace.optional["place"]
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
