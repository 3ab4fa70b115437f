"""Moves between a table's x, y and z columns and an array of vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Ints


def points_of(table: NDArray[Any], prefix: str = "") -> Ints:
    """The 16.16 x, y and z of a table's rows, along a last axis."""
    return np.stack([table[prefix + axis] for axis in "xyz"], axis=-1)


def in_units(table: NDArray[Any], prefix: str = "") -> Floats:
    return np.asarray(points_of(table, prefix) / ONE, np.float64)


def columns_of(units: Floats, prefix: str = "") -> dict[str, Ints]:
    """Vectors in units, along the last axis, as 16.16 columns."""
    return {prefix + axis: to_fixed(units[..., index]) for index, axis in enumerate("xyz")}
