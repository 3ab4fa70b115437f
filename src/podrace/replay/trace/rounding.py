"""Keeps the rounding of a trace's positions from carrying a car over a timing gate early."""

import numpy as np

from podrace.replay.records import rounding_of
from podrace.replay.trace.curve import Knots
from podrace.support.fixed import ONE
from podrace.track.course import CHECKPOINT, LAP_LINE, Gates
from podrace.track.geometry import dots, in_units, points_of

_ROWS_TRIED = 1000


def short_of_gates(knots: Knots, gates: Gates) -> Knots:
    """A sample within rounding of a gate goes just before it: R2 forgives only lateness."""
    times, positions = knots.times, knots.positions.copy()
    step = rounding_of(positions[:: len(positions) // _ROWS_TRIED + 1])
    if step <= 1 / ONE:
        return knots
    timed = np.cumsum(np.r_[0, np.isin(gates.events["action"], (LAP_LINE, CHECKPOINT))])
    is_timing = np.zeros(len(gates.quads), bool)
    for way in ("along", "against"):
        first = gates.quads[f"{way}_first"]
        is_timing |= timed[first + gates.quads[f"{way}_count"]] > timed[first]
    quads = gates.quads[is_timing]
    for corner, normal in zip(
        points_of(quads, "corner_")[:, 0] / ONE, in_units(quads, "normal_"), strict=True
    ):
        distances = dots(positions - corner, normal)
        # The last sample has no later one to cross by.
        rows = 1 + np.flatnonzero(np.abs(distances[1:-1]) < step)
        rows = rows[np.abs(distances[rows - 1]) >= step]
        positions[rows] += (np.sign(distances[rows - 1]) * step - distances[rows])[:, None] * normal
    return Knots(times, positions)
