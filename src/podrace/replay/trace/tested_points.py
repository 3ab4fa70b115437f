"""What a trace's `from` points tell: where the frame that ended at each sample began (G1, R4)."""

from typing import NamedTuple

import numpy as np

from podrace.replay.drive import NO_JUMPS
from podrace.replay.trace.curve import Knots, is_teleport
from podrace.replay.trace.trace_file import Trace
from podrace.rules.clock import LONGEST_FRAME
from podrace.support.fixed import to_fixed
from podrace.support.records import Ints
from podrace.track.geometry import lengths

_MOVES_THAT_TELL = 4
# A gap under this share of the frame's own move is too short to hold another frame.
_NEAR = 0.25


class TestedPoints(NamedTuple):
    knots: list[Knots]  # each car's, with the starts of frames that no sample shows
    are_frames: bool
    jumps: Ints  # rows of a frame's end, a car, and the x, y and z that it was tested from


def with_tested_points(trace: Trace, sampled: list[Knots]) -> TestedPoints:
    if trace.origins is None:
        return TestedPoints(sampled, False, NO_JUMPS)
    earlier = np.full(len(trace.times), -1)
    for own in trace.rows_of:
        own = own[np.diff(trace.times[own], prepend=trace.times[own[0]] - 1) > 0]
        earlier[own[1:]] = own[:-1]
    moves = lengths(trace.positions - trace.origins)
    # A move of no length may be one whose start the game has already overwritten.
    rows = np.flatnonzero((earlier >= 0) & (moves > 0) & (trace.times > 0))
    times, cars = trace.times[rows], trace.cars[rows]
    origins, moves = trace.origins[rows], moves[rows]
    spans = times - trace.times[earlier[rows]]
    gaps = lengths(origins - trace.positions[earlier[rows]])
    # A game whose moves do not join up exactly never tests the little gaps between them.
    follows = gaps == 0 if 2 * np.count_nonzero(gaps) < len(gaps) else gaps < _NEAR * moves
    are_frames = len(rows) >= _MOVES_THAT_TELL and bool(follows.mean() > 0.5)
    leaps = is_teleport(gaps, spans)
    jumps = are_frames & (gaps > 0) & (follows | leaps) & (spans <= LONGEST_FRAME)
    skips = ~follows & ~leaps & (spans > 1)
    # The frame's length is its share of the way from the last sample, over all the cars.
    _, sample = np.unique(times[skips], return_inverse=True)
    shares = np.bincount(sample, moves[skips]) / np.bincount(sample, (moves + gaps)[skips])
    longest = np.minimum(spans[skips] - 1, LONGEST_FRAME)
    began = times[skips] - np.clip(shares[sample] * spans[skips], 1, longest).astype(np.int64)
    knots = []
    for car, (clocks, positions) in enumerate(sampled):
        is_own = cars[skips] == car
        at = np.searchsorted(clocks, began[is_own])
        points = np.insert(positions, at, origins[skips][is_own], 0)
        knots.append(Knots(np.insert(clocks, at, began[is_own]), points))
    return TestedPoints(knots, are_frames, np.column_stack([times, cars, to_fixed(origins)])[jumps])
