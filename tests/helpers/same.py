"""Compares nested dataclasses, lists and arrays, and names the first difference."""

import dataclasses

import numpy as np


def assert_same(one, other, where="value", ignore=()):
    if dataclasses.is_dataclass(one):
        one, other = vars(one), vars(other)
    if isinstance(one, dict):
        assert one.keys() == other.keys(), where
        for key in one.keys() - set(ignore):
            assert_same(one[key], other[key], f"{where}.{key}", ignore)
    elif isinstance(one, list | tuple):
        assert len(one) == len(other), where
        for number, pair in enumerate(zip(one, other, strict=True)):
            assert_same(*pair, f"{where}[{number}]", ignore)
    elif isinstance(one, np.ndarray):
        assert one.dtype == other.dtype, where
        assert np.array_equal(one, other), where
    else:
        assert one == other, where
