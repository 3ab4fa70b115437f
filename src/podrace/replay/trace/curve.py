"""Where a car was between its samples."""

from typing import NamedTuple

import numpy as np

from podrace.rules.clock import FRAME_LENGTH
from podrace.support.fixed import LARGEST_UNITS, ONE
from podrace.support.records import Bools, Floats, Ints
from podrace.track.geometry import dots, lengths

# In units a second. Top speeds are near 85.
FASTEST_CAR = 200.0
# A curve overshoots a sample if its speed there is over three times that of a step beside it.
_MOST_SPEED_UP = 2.0


class Knots(NamedTuple):
    times: Ints  # rising
    positions: Floats


def knots_of(times: Ints, positions: Floats) -> Knots:
    """One car's samples. Of those that share a clock, the first is nearest to it."""
    times = times.copy()
    if len(times) > 1 and times[-1] == times[-2] and (positions[-1] != positions[-2]).any():
        # No later sample will show where this one has got to.
        times[-1] += FRAME_LENGTH
    kept = np.diff(times, prepend=times[0] - 1) > 0
    return Knots(times[kept], positions[kept])


def is_teleport(distances: Floats, spans: Ints) -> Bools:
    # A sample's position can be a frame newer than its clock.
    return distances > FASTEST_CAR * (spans + FRAME_LENGTH) / ONE


def positions_at(knots: Knots, clocks: Ints) -> Floats:
    """On a cubic through the knots. A teleport stays one move, right after its first sample."""
    times, points = knots
    if len(times) == 1:
        return np.repeat(points, len(clocks), axis=0)
    before = np.clip(np.searchsorted(times, clocks, "right") - 1, 0, len(times) - 1)
    positions = points[before]
    between = np.flatnonzero((clocks > times[before]) & (clocks < times[-1]))
    if len(between) == 0:
        return positions
    spans, steps = np.diff(times), np.diff(points, axis=0)
    leaps = is_teleport(lengths(steps), spans)
    velocities = _velocities(steps / spans[:, None], spans, leaps)
    leaving = velocities[:-1] * spans[:, None] - steps
    arriving = velocities[1:] * spans[:, None] - steps
    step = before[between]
    share = np.where(leaps[step], 1.0, (clocks[between] - times[step]) / spans[step])[:, None]
    rest = 1 - share
    positions[between] += share * (
        steps[step] + rest * (rest * leaving[step] - share * arriving[step])
    )
    return np.clip(positions, -LARGEST_UNITS, LARGEST_UNITS)


def _velocities(means: Floats, spans: Ints, leaps: Bools) -> Floats:
    """At each knot, from the steps on both sides; from one, at an end or beside a teleport."""
    means = np.where(leaps[:, None], 0, means)
    earlier, later = np.vstack([means[:1], means]), np.vstack([means, means[-1:]])
    earlier[1:][leaps], later[:-1][leaps] = later[1:][leaps], earlier[:-1][leaps]
    before, after = np.r_[spans[0], spans][:, None], np.r_[spans, spans[-1]][:, None]
    blend = (earlier * after + later * before) / (before + after)
    most = _MOST_SPEED_UP * np.minimum(lengths(earlier), lengths(later))
    most[dots(earlier, later) < 0] = 0
    return np.asarray(blend * np.minimum(1, most / np.maximum(lengths(blend), 1e-12))[:, None])
