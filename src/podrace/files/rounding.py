"""Rounds a track as writing it would, so that a description races as its built file does."""

from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from podrace.files.track_file import TrackFile
from podrace.support.fixed import ONE, to_fixed


def as_stored(track: TrackFile) -> TrackFile:
    rounded: TrackFile = _rounded(track)
    return rounded


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return float(to_fixed(value) / ONE)
    if isinstance(value, np.ndarray):
        return to_fixed(value) / ONE if value.dtype.kind == "f" else value
    if type(value) in (list, tuple):
        return type(value)(map(_rounded, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _rounded(field) for name, field in vars(value).items()})
    return value
