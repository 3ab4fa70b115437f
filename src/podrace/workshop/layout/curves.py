"""Lines as evenly spaced samples, or stations. A closed line repeats its first at its end."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from podrace.support.records import Bools, Floats, Ints
from podrace.track.geometry import unit

STATION_STEP = 2.0
STATIONS_PER_TILE = 12  # one length of the road's texture


def smoothstep(low: float, high: float, values: ArrayLike) -> Floats:
    share = np.clip((np.asarray(values, np.float64) - low) / (high - low), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def circle(sides: int) -> Floats:
    """A closed ring of radius 1, anticlockwise."""
    turns = np.linspace(0, 2 * np.pi, sides + 1)
    return np.stack([np.cos(turns), np.sin(turns)], axis=1)


def leftwards(headings: Floats) -> Floats:
    return np.stack([-headings[..., 1], headings[..., 0]], axis=-1)


def turn_between(before: Floats, after: Floats) -> Floats:
    """Radians, positive to the left."""
    return np.asarray(np.arctan2((leftwards(before) * after).sum(-1), (before * after).sum(-1)))


def distances_along(points: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def interpolate(wanted: ArrayLike, known: ArrayLike, rows: Floats) -> Floats:
    """`np.interp` for each column."""
    at, knots = np.asarray(wanted, np.float64), np.asarray(known, np.float64)
    return np.stack([np.interp(at, knots, column) for column in rows.T], axis=-1)


def even_stations(length: float) -> Floats:
    """Distances about STATION_STEP apart that make a whole number of tiles."""
    tiles = max(1, round(length / (STATION_STEP * STATIONS_PER_TILE)))
    return np.linspace(0, length, tiles * STATIONS_PER_TILE + 1)


def resampled(rows: Floats) -> Floats:
    """Rows that begin with x and y, at even stations."""
    along = distances_along(rows[:, :2])
    return interpolate(even_stations(along[-1]), along, rows)


def runs_of(chosen: Bools) -> list[Ints]:
    """The stations of each unbroken run."""
    ends = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    return [np.arange(start, end) for start, end in ends.reshape(-1, 2)]


def first_of_each(rows: Floats | Ints) -> Ints:
    """Where each different row first comes, in order."""
    return np.sort(np.unique(rows, axis=0, return_index=True)[1])


def padded(values: Floats, count: int, closed: bool) -> Floats:
    """With `count` more samples at each end: round the loop, or straight on."""
    others = [(0, 0)] * (values.ndim - 1)
    if closed:
        return np.pad(values[:-1], [(count, count + 1), *others], mode="wrap")
    return np.pad(values, [(count, count), *others], mode="reflect", reflect_type="odd")


def smoothed(values: Floats, samples: float, closed: bool) -> Floats:
    """Blurred over about so many samples each way. An open line keeps its ends."""
    reach = int(4 * samples) + 2
    blurred = gaussian_filter1d(padded(values.astype(np.float64), reach, closed), samples, axis=0)
    return np.asarray(blurred[reach:-reach])


def headings_of(plan: Floats, closed: bool) -> Floats:
    beyond = padded(plan, 1, closed)
    return unit(beyond[2:] - beyond[:-2])


def curvature_of(plan: Floats, closed: bool) -> Floats:
    """One over the radius, positive in a left-hand bend."""
    steps = np.diff(padded(plan, 1, closed), axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    spans = np.maximum((lengths[:-1] + lengths[1:]) / 2, 1e-9)
    return np.asarray(turn_between(steps[:-1], steps[1:]) / spans)
