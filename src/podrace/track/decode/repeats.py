"""Drops points that repeat others: a tracker steps only to a closer point (P3)."""

import numpy as np

from podrace.files.track_file import StoredPaths
from podrace.support.records import Bools, Floats, Ints
from podrace.track.rays import dots, lengths

SAME_PLACE = 0.05


def moves_on(points: Floats) -> Bools:
    """Which points are somewhere else than the one before."""
    return np.asarray(lengths(np.diff(points, axis=0, prepend=np.inf)) > SAME_PLACE)


def kept_of_links(stored: StoredPaths, runs: list[Floats]) -> list[Ints]:
    """Which of each link's points stay. Where two links overlap, the later keeps the stretch."""
    kept = [np.flatnonzero(moves_on(run)) for run in runs]
    onward: list[list[Floats]] = [[] for _ in stored.nodes]  # each link's first step
    for link, run, rows in zip(stored.links, runs, kept, strict=True):
        onward[link.start_node - 1].append(run[[0, rows[:2][-1]]])
    for node, steps in zip(stored.nodes, onward, strict=True):
        if len(steps) > 1:  # at a fork, the node itself follows (P5)
            steps.append(np.array([node.position] * 2))
    return [
        rows[: _count_before(run[rows], np.reshape(onward[link.end_node - 1], (-1, 2, 3)))]
        for link, run, rows in zip(stored.links, runs, kept, strict=True)
    ]


def _count_before(points: Floats, steps: Floats) -> int:
    """How many points come before all of these steps, of those that run the same way."""
    count = len(points)
    while count > 1:
        heading, offsets = points[count - 1] - points[count - 2], steps[:, 0] - points[count - 1]
        is_passed = (dots(offsets, heading) <= 0) & (dots(steps[:, 1] - steps[:, 0], heading) > 0)
        if not (is_passed | (lengths(offsets) <= SAME_PLACE)).any():
            break
        count -= 1
    return count
