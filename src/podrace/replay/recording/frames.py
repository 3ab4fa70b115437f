"""Compares a recording's frames with ours. Every field must match in its own frame."""

import numpy as np

from podrace.replay.comparison import Comparison, Difference, shown
from podrace.replay.drive import Outcome
from podrace.replay.recording.columns import RECORD_FIELDS
from podrace.support.fixed import ONE


def compare_frames(comparison: Comparison, outcome: Outcome, first_sample: int) -> None:
    columns = outcome.stretch.recorded
    for field in (field for field in (*RECORD_FIELDS, "order") if field in columns):
        is_order = field == "order"
        recorded, computed = columns[field], outcome.order if is_order else outcome.cars[field]
        differs = recorded != computed
        counted = differs.any(axis=1) if is_order else differs
        misses = np.count_nonzero(counted)
        comparison.count(field, counted.size - misses, counted.size)
        if misses == 0:
            continue
        frames, slots = np.nonzero(differs)
        cars = computed[frames, slots] if is_order else slots
        comparison.mark(field, first_sample + frames, cars)
        values = [
            each[frames[0]].tolist() if is_order else shown(field, each[frames[0], slots[0]])
            for each in (recorded, computed)
        ]
        time = int(outcome.clocks[frames[0]]) / ONE
        comparison.differ(Difference(time, int(cars[0]), field, *values))
