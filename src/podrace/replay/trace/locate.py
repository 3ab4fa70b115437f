"""Finds the path point of a position about which nothing else is known."""

import numpy as np

from podrace.rules.relocation import road_under
from podrace.support.fixed import to_fixed
from podrace.support.kernel import entry_kernel
from podrace.support.records import Floats, Ints
from podrace.track.course import NONE, Paths


def locate(paths: Paths, positions: Floats) -> Ints:
    """The point whose road each position is on, or NONE."""
    points = np.full(len(positions), NONE)
    if len(paths.points) and len(positions):
        _locate(paths, np.ascontiguousarray(to_fixed(positions)), points)
    return points


@entry_kernel
def _locate(paths: Paths, positions: Ints, points: Ints) -> None:
    for row in range(len(points)):
        position = (positions[row, 0], positions[row, 1], positions[row, 2])
        points[row] = road_under(paths, NONE, position)
