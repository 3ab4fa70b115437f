"""Drops points that repeat a neighbour: a tracker steps only to a closer point (P3)."""

import numpy as np

from podrace.files.track_file import StoredPaths
from podrace.support.records import Bools, Floats, Ints
from podrace.track.rays import lengths

SAME_PLACE = 0.05


def moves_on(points: Floats) -> Bools:
    """Which points are somewhere else than the one before."""
    return np.asarray(lengths(np.diff(points, axis=0, prepend=np.inf)) > SAME_PLACE)


def kept_of_links(stored: StoredPaths, runs: list[Floats]) -> list[Ints]:
    """Which of each link's points stay. Of two links that share a point, the later keeps it."""
    onward: list[list[Floats]] = [[] for _ in stored.nodes]
    for link, run in zip(stored.links, runs, strict=True):
        onward[link.start_node - 1].append(run[0])
    kept = []
    for link, run in zip(stored.links, runs, strict=True):
        rows, following = np.flatnonzero(moves_on(run)), onward[link.end_node - 1]
        if len(following) > 1:  # P5
            following = [*following, stored.nodes[link.end_node - 1].position]
        gaps = lengths(np.reshape(following, (-1, 3)) - run[-1])
        kept.append(rows[:-1] if len(rows) > 1 and (gaps <= SAME_PLACE).any() else rows)
    return kept
