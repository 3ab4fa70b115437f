"""Signed 16.16 fixed point (N1)."""

import numpy as np
from numpy.typing import ArrayLike

from podrace.support.records import Ints

ONE = 1 << 16
LARGEST = (1 << 31) - 1
LARGEST_UNITS = LARGEST // ONE


def to_fixed(units: ArrayLike) -> Ints:
    return np.asarray(np.rint(np.asarray(units, np.float64) * ONE), np.int64)
