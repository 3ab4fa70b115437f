"""Writes samples as a trace, and the last one as final records."""

import errno
import os
from typing import Any

import numpy as np

from podrace.measure.capture.sampler import Sample
from podrace.replay.comparison import FinalRecord, record_of
from podrace.rules.record import results_of
from podrace.rules.state import CarState, RaceState, Standings
from podrace.support.fixed import ONE
from podrace.track.choices import MOST_LAPS

# A trace's columns, and the values that fill them.
_COLUMNS = {
    **{name: name for name in ("x", "y", "z", "lane", "link")},
    "point": "point_number",
    **{name: name for name in ("crossed_at", "place", "lap", "checkpoint", "wrong_way")},
}
_IN_FIXED_POINT = ("x", "y", "z", "crossed_at")
_BLANK_IF_NEGATIVE = ("lane", "link", "point", "crossed_at")


class TraceWriter:
    """Writes whole samples or nothing, so that a full disk leaves a sound trace."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._columns: list[str] = []
        self._length = self.samples = 0

    def add(self, sample: Sample) -> None:
        """Raises OSError if there is no room."""
        rows: list[list[Any]] = []
        if not self.samples:
            self._columns = [column for column, name in _COLUMNS.items() if name in sample]
            rows.append(["time", "car", *self._columns])
        time, cars = int(sample["clock"][0]) / ONE, range(len(sample["x"]))
        cells = [_cells(column, sample) for column in self._columns]
        rows += [[time, car, *row] for car, *row in zip(cars, *cells, strict=True)]
        text = "".join(",".join(map(str, row)) + "\n" for row in rows).encode()
        if os.pwrite(self._descriptor, text, self._length) < len(text):
            os.ftruncate(self._descriptor, self._length)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._length += len(text)
        self.samples += 1

    def start_again(self) -> None:
        os.ftruncate(self._descriptor, 0)
        self._length = self.samples = 0


def _cells(column: str, sample: Sample) -> list[Any]:
    if _COLUMNS[column] not in sample:
        return [""] * len(sample["x"])
    return [
        ""
        if value < 0 and column in _BLANK_IF_NEGATIVE
        else value / ONE
        if column in _IN_FIXED_POINT
        else value
        for value in sample[_COLUMNS[column]].tolist()
    ]


def race_laps(sample: Sample) -> int | None:
    laps = int(sample["laps"][0]) if "laps" in sample else 0
    return laps if 1 <= laps <= MOST_LAPS else None


def final_records(sample: Sample) -> list[FinalRecord]:
    """In the order of the race, with only what the profile places. Without times there are none."""
    cars, laps = len(sample["x"]), race_laps(sample)
    splits = int(sample["checkpoints"][0]) + 1 if "checkpoints" in sample else 0
    has_stamps = {"stamps", "lap"} <= sample.keys() and 0 < splits <= sample["stamps"].shape[1]
    if not has_stamps and "total" not in sample:
        return []
    stamps = np.zeros((cars, 1), np.int64)
    if has_stamps:
        laps = min(laps or MOST_LAPS, sample["stamps"].shape[1] // splits)
        stamps = sample["stamps"][:, : laps * splits]
    known = {name: sample[name] for name in ("place", "lap", "finished", "total") if name in sample}
    state = CarState.table(cars, **({"finished": sample.get("total", 0) > 0} | known))
    race = RaceState.table(1, laps=laps if has_stamps else 1)
    standings = Standings(race, state, np.argsort(state["place"], kind="stable"), stamps)
    records = [record_of(result) for result in results_of(standings, [""] * cars)]
    for record in records:
        record.driver = f"Car {record.car}"
        record.place = record.place if "place" in sample else None
        if "total" not in sample:
            record.total, record.finished = None, record.finished if "finished" in sample else None
        if not has_stamps:
            record.laps = record.splits = None
    return records
