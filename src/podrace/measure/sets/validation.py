"""Checks cases that came from a file, since kernels check no index. Faults raise ValueError."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from podrace.measure.course_tables import Columns
from podrace.measure.profile.vocabulary import GIVEN
from podrace.measure.sets.batch import INPUTS, LAPS, Batch, columns_of, shape_of
from podrace.measure.sets.catalogue import SETS
from podrace.support.fixed import LARGEST
from podrace.track.course import NONE


def check_cases(batch: Batch) -> None:
    for index, case in enumerate(batch.cases):
        _check_names(batch, index, case.inputs, GIVEN if case.carried else INPUTS)
    columns, rules = columns_of(batch), SETS[batch.function]
    gates, paths = batch.course.gates, batch.course.paths
    needs_gate = batch.function == "gate"
    limits = dict.fromkeys(INPUTS, (-LARGEST - 1, LARGEST)) | {
        "car": (0, rules.cars - 1),
        "gate": (0, len(gates.quads) - 1 if needs_gate else LARGEST),
        "path_point": (0 if rules.needs_paths else NONE, len(paths.points) - 1),
        "checkpoint": (0, gates.checkpoints),
        "finished": (0, 1),
    }
    faults = {
        name: (columns[name] < low) | (columns[name] > high) for name, (low, high) in limits.items()
    }
    is_last_lap_over = (columns["lap"] > LAPS) & (batch.function == "frame")
    faults["lap"] |= (columns["lap"] < 0) | (is_last_lap_over & (columns["finished"] == 0))
    faults["place"] = np.sort(columns["place"], axis=1) != np.arange(1, rules.cars + 1)
    for name, is_wrong in faults.items():
        wrong = is_wrong.reshape(len(is_wrong), -1).any(axis=1)
        wrong &= name in GIVEN or columns["carried"] == 0
        if wrong.any():
            raise ValueError(f"{batch.label(int(wrong.argmax()))}: '{name}' is out of range")


def checked_answers(batch: Batch, answers: list[dict[str, Any]]) -> Columns:
    """Every case of a batch answers the same names."""
    if not answers[0]:
        raise ValueError(f"{batch.label(0)} has no answer")
    for index, answer in enumerate(answers):
        _check_names(batch, index, answer, SETS[batch.function].answers)
    shapes = {name: shape_of(name, batch.function, batch.course) for name in answers[0]}
    return {
        name: np.array([answer[name] for answer in answers], np.int64).reshape(len(answers), *shape)
        for name, shape in shapes.items()
    }


def _check_names(batch: Batch, index: int, values: dict[str, Any], known: Sequence[str]) -> None:
    for name, value in values.items():
        if name not in known:
            raise ValueError(f"{batch.label(index)}: '{name[:40]}' does not belong here")
        shape = shape_of(name, batch.function, batch.course)
        if not _has_shape(value, () if shape == (1,) else shape):
            raise ValueError(f"{batch.label(index)}: '{name}' has the wrong number of values")


def _has_shape(value: Any, shape: tuple[int, ...]) -> bool:
    if not shape or not isinstance(value, list):
        return not shape and not isinstance(value, list)
    if len(shape) == 1:
        return len(value) == shape[0] and list not in map(type, value)
    return len(value) == shape[0] and all(_has_shape(part, shape[1:]) for part in value)
