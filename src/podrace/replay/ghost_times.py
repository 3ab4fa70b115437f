"""What a ghost's stored times mean, settled from how they add up, and their comparison."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from podrace.files.ghost_file import StoredTimes
from podrace.replay.comparison import Comparison, Difference
from podrace.replay.drive import History
from podrace.replay.records import Coverage, FinalRecord, compare_record
from podrace.rules.record import CarResult
from podrace.support.fixed import ONE
from podrace.support.records import Ints


class GhostTimes(NamedTuple):
    """In 16.16."""

    start: int | None  # the run from the signal to the line, where it is timed apart
    laps: list[int]
    total: int  # 0 if it is not set
    splits: Ints | None  # [lap, split], as durations
    split_reading: str

    @property
    def unlisted(self) -> int:
        """How much of the total is in none of the other times."""
        return self.total - sum(self.laps) - (self.start or 0)

    @property
    def omits_laps(self) -> bool:
        return self.total > 0 and 2 * self.unlisted > min(self.laps, default=0)


def settle_times(stored: StoredTimes) -> GhostTimes:
    start = int(stored.laps[0]) if _begins_with_start(stored) else None
    laps = stored.laps if start is None else stored.laps[1:]
    laps = laps[laps > 0]
    if stored.total > 0 and len(laps):
        # Those that add up to the total, or come nearest, are the race's.
        beyond = np.cumsum(laps) - stored.total
        laps = laps[: np.minimum(abs(beyond), abs(beyond + (start or 0))).argmin() + 1]
    splits, reading = _as_durations(stored.splits[: len(laps)], laps, start or 0)
    return GhostTimes(start, laps.tolist(), max(stored.total, 0), splits, reading)


def _begins_with_start(stored: StoredTimes) -> bool:
    """The first row of splits tells which time is lap 1's. Failing that, their sizes do."""
    first, second, _, fourth = stored.laps.tolist()
    spans = {int(stored.splits[0].sum()), int(stored.splits[0].max())} - {0}
    if second <= 0 or first in spans:
        return False
    return bool(spans & {second, first + second} or fourth > 0 or 2 * first < second)


def _as_durations(stored: Ints, laps: Ints, start: int) -> tuple[Ints | None, str]:
    """Splits are durations, or run through the lap or the race: whichever fits the lap times."""
    counts = set((stored > 0).sum(axis=1).tolist())
    if len(counts) != 1 or counts == {0}:
        return None, "not the same number for each lap"
    splits = stored[stored > 0].reshape(len(stored), -1)
    readings = {
        "durations": splits,
        "running times in the lap": np.diff(splits, prepend=0),
        "running times in the race": np.diff(splits.ravel(), prepend=0).reshape(splits.shape),
    }
    for name, durations in list(readings.items()):
        readings[f"{name}, from the signal"] = from_the_line = durations.copy()
        from_the_line[0, 0] -= start
    best = min(readings, key=lambda name: abs(readings[name].sum(1) - laps[: len(splits)]).sum())
    return readings[best], best


def compare_times(
    comparison: Comparison, times: GhostTimes, result: CarResult, history: History
) -> None:
    """Our lap 1 runs from the signal (G4), so ours are first put in the ghost's terms."""
    end, began = int(history.clocks[-1]) / ONE, 0.0
    if times.start is not None:
        start, line = times.start / ONE, _first_crossing(history)
        comparison.check(Difference(min(start, end), 0, "start", start, line), start == line)
        result, began = _from_the_line(result, times, line or 0)
    if times.omits_laps:
        result = replace(result, laps=result.laps[: len(times.laps)])
        history.drive.untested.append(f"Laps after lap {len(times.laps)}: the ghost stores none.")
    per_lap = history.drive.course.gates.checkpoints + 1
    splits = times.splits if times.splits is not None and times.splits.shape[1] == per_lap else None
    if splits is None:
        history.drive.untested.append(f"Splits: the ghost does not store {per_lap} for each lap.")
    record = FinalRecord(
        car=0,
        total=times.total / ONE or None,
        laps=[lap / ONE for lap in times.laps] or None,
        splits=None if splits is None else (splits / ONE).tolist(),
    )
    compare_record(comparison, record, result, Coverage(until=end, began=began), end)


def _first_crossing(history: History) -> float | None:
    """As any crossing, it is stamped with the start of its frame."""
    started = np.flatnonzero(history["lap"][:, 0] > 0)
    return int(history.clocks[max(started[0] - 1, 0)]) / ONE if len(started) else None


def _from_the_line(result: CarResult, times: GhostTimes, line: float) -> tuple[CarResult, float]:
    """Also when lap 1 then begins. A total that is only the laps' sum begins where they do."""
    if not result.laps:
        return result, line
    is_sum_of_laps = 2 * times.unlisted < -(times.start or 0)
    if is_sum_of_laps and times.laps[0] / ONE > result.laps[0] - line / 2:
        return result, 0.0
    (first_lap, *laps), ((first_split, *splits), *rows) = result.laps, result.splits
    return replace(
        result,
        laps=[first_lap - line, *laps],
        splits=[[first_split - line, *splits], *rows],
        total=result.total and result.total - line * is_sum_of_laps,
    ), line
