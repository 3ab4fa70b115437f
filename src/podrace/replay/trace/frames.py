"""Cuts a trace into frames, and places those in which the game stamped a crossing (R1)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.replay.trace.curve import Knots, positions_at
from podrace.rules.clock import FRAME_LENGTH, LONGEST_FRAME
from podrace.support.fixed import to_fixed
from podrace.support.records import Ints
from podrace.track.cells import spread_runs

MOST_FRAMES_BETWEEN_SAMPLES = 512
NEVER = np.iinfo(np.int64).max


class Frames(NamedTuple):
    clocks: Ints  # at each boundary
    positions: NDArray[np.int32]  # [boundary, car], 16.16


class Placed(NamedTuple):
    """A crossing that the curve makes in `frame`, and the stamp that belongs to it."""

    car: int
    frame: int
    stamp: int
    shown_at: int
    moved: int  # from the time given, to keep it between its samples


def cut_frames(boundaries: Ints, curves: list[Knots], are_frames: bool) -> Frames:
    """With a boundary at each of those given, and more unless they are the game's own frames."""
    spans = np.diff(boundaries)
    counts = np.clip((spans + FRAME_LENGTH // 2) // FRAME_LENGTH, 1, MOST_FRAMES_BETWEEN_SAMPLES)
    counts[are_frames & (spans <= LONGEST_FRAME)] = 1
    span, place = spread_runs(counts)
    clocks = np.append(boundaries[span] + spans[span] * place // counts[span], boundaries[-1])
    positions = np.empty((len(clocks), len(curves), 3), np.int32)
    for car, knots in enumerate(curves):
        positions[:, car] = to_fixed(positions_at(knots, clocks))
    return Frames(clocks, positions)


def place_crossings(
    frames: Frames, boundaries: Ints, curves: list[Knots], placed: list[Placed], are_frames: bool
) -> Frames:
    """The frames again, with one starting at each stamp, and its car crossing in that one."""
    stamps, shown = np.array([(p.stamp, p.shown_at) for p in placed]).T
    # A sample that does not show the stamp yet was taken while that frame was running.
    ends = np.minimum(stamps + FRAME_LENGTH, np.where(shown > stamps, shown, NEVER))
    if are_frames:
        ends = boundaries[np.searchsorted(boundaries[:-1], stamps, "right")]
        ends = np.maximum(ends, stamps + 1)
    boundaries = np.r_[boundaries, ends]
    opened = np.searchsorted(np.sort(stamps), boundaries, "left")
    is_inside = opened > np.searchsorted(np.sort(ends), boundaries, "right")
    again = cut_frames(distinct(np.r_[boundaries[~is_inside], stamps]), curves, are_frames)
    for car, frame, stamp, *_ in placed:
        start, end = frames.clocks[frame : frame + 2]
        bounds = np.searchsorted(again.clocks, [start, stamp, end - 1], "right")
        before, after = frames.positions[frame : frame + 2, car]
        again.positions[bounds[0] : bounds[1], car] = before
        again.positions[bounds[1] : bounds[2], car] = after
    return again


def distinct(clocks: Ints) -> Ints:
    """As `np.unique`, whose hashing is many times slower on multiples of a frame's length."""
    ascending = np.sort(clocks)
    return np.asarray(ascending[np.diff(ascending, prepend=ascending[0] - 1) > 0])
