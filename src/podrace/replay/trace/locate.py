"""Finds the path point of a position about which nothing else is known."""

import numpy as np

from podrace.rules.relocation import relocate
from podrace.rules.road import is_astray
from podrace.support.fixed import to_fixed
from podrace.support.kernel import entry_kernel
from podrace.support.records import Floats, Ints
from podrace.track.course import NONE, Paths


def locate(paths: Paths, positions: Floats) -> Ints:
    """The point whose road each position is on, or NONE."""
    points = np.full(len(positions), NONE)
    if len(paths.points) and len(positions):
        # From half-way round, relocation may choose either side of the lap line.
        half_way = int(np.abs(paths.points["value"] - paths.lap_length // 2).argmin())
        _locate(paths, half_way, np.ascontiguousarray(to_fixed(positions)), points)
    return points


@entry_kernel
def _locate(paths: Paths, half_way: int, positions: Ints, points: Ints) -> None:
    for row in range(len(points)):
        position = (positions[row, 0], positions[row, 1], positions[row, 2])
        point = relocate(paths, half_way, position)
        if not is_astray(paths.points[point], position):
            points[row] = point
