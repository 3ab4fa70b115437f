"""Makes a drivable road of a surveyed centre line."""

from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from podrace.support.records import Floats
from podrace.support.sheets import Column, read_sheet
from podrace.track.build.description import FARTHEST, WIDEST, Impossible
from podrace.track.build.layout.clearance import (
    INNER_RADIUS,
    check_shape,
    find_overlaps,
    raise_bridges,
    settle_crossings,
)
from podrace.track.build.layout.curves import (
    distances_along,
    headings_of,
    interpolate,
    leftwards,
    smoothed,
)
from podrace.track.build.layout.hairpins import eased
from podrace.track.build.layout.road import Layout, Road, check_length, resampled

_WIDTH_NAMES = (
    "w_tr_{}_m",
    "w_tr_{}",
    "w_{}",
    "{}_m",
    "width_{}",
    "width_{}_m",
    "{}_width",
    "{}_width_m",
    "width_to_the_{}",
)
COLUMNS = (
    Column("x", ("x_m",)),
    Column("y", ("y_m",)),
    *(
        Column(side, tuple(name.format(side) for name in _WIDTH_NAMES))
        for side in ("right", "left")
    ),
)
# Only a file with no header has it, and then any of its five might be a height or a row number.
_FIFTH_COLUMN = Column("fifth, with no header", required=False)
MOST_ROWS, MOST_BYTES = 200_000, 16 << 20
SAME_PLACE = 0.01
# A real circuit has grass or gravel beyond its edge, where ours has a wall.
RUN_OFF = 4.0
LEAST_HALF_WIDTH, LEAST_NARROWED = 9.0, 6.0
LONGEST_CHORD = 20.0


def read_centre_line(path: Path) -> Floats:
    """Rows of x, y and the widths to the right and left, without repeated points."""
    sheet = read_sheet(
        path,
        (*COLUMNS, _FIFTH_COLUMN),
        header_optional=True,
        most_rows=MOST_ROWS,
        most_bytes=MOST_BYTES,
    )
    if np.isfinite(sheet.columns.get(_FIFTH_COLUMN.name, np.nan)).any():
        raise Impossible(
            "has over four columns, so it needs a header that names x, y, right and left"
        )
    rows = np.stack([sheet.columns[column.name] for column in COLUMNS], axis=1)
    for row in sheet.rows[((rows[:, 2:] < 0) | (rows[:, 2:] > WIDEST)).any(axis=1)]:
        raise Impossible(f"row {row}: a width must be from 0 to {WIDEST}")
    for row in sheet.rows[(np.abs(rows[:, :2]) > 1e9).any(axis=1)]:
        raise Impossible(f"row {row}: x and y must be in metres, and this is too far away")
    if 0 < np.ptp(rows[:, :2], axis=0).max() < 1:
        raise Impossible("its points lie within a metre: x and y must be in metres, not degrees")
    along = distances_along(rows[:, :2])
    rows = rows[np.diff(along // SAME_PLACE, prepend=-1) > 0]
    while len(rows) > 1 and np.linalg.norm(rows[-1, :2] - rows[0, :2]) < SAME_PLACE:
        rows = rows[:-1]
    if len(rows) < 3:
        raise Impossible("a centre line needs at least three different points")
    if np.abs(rows[:, :2]).max() > FARTHEST:  # map coordinates
        rows[:, :2] -= rows[0, :2]
    return rows


def lay_out_centre_line(rows: Floats) -> Layout:
    surveyed = _between_walls(_spline(np.vstack([rows, rows[:1]])))
    road = eased(Road("the lap", surveyed[:, :2], surveyed[:, 2], closed=True))
    _narrow(road, 1 / np.maximum(np.abs(road.curvature), 1e-9) - 2 * INNER_RADIUS)
    check_shape(road)
    _narrow(road, _room_beside(road))
    raise_bridges(road)
    check_shape(road)
    layout = Layout(road)
    settle_crossings(layout)
    return layout


def _spline(rows: Floats) -> Floats:
    """Through the points, at even stations. A long gap between two stays straight."""
    along = distances_along(rows[:, :2])
    check_length(along[-1], "the lap")
    gaps = np.diff(along)
    long = np.flatnonzero(gaps > max(LONGEST_CHORD, 3 * np.median(gaps)))
    added = [np.arange(along[gap], along[gap + 1] - 5, 10) for gap in long]
    knots = np.unique(np.concatenate([along, *added]))
    spline = CubicSpline(knots, interpolate(knots, along, rows[:, :2]), bc_type="periodic")
    at = np.linspace(0, along[-1], int(along[-1]) + 1)
    return resampled(np.c_[spline(at), interpolate(at, along, rows[:, 2:])])


def _between_walls(line: Floats) -> Floats:
    """Rows of x, y and half width, for the middle of the road with its run-off."""
    plan, right, left = line[:, :2], line[:, 2], line[:, 3]
    shift = smoothed(left - right, 4, closed=True) / 2
    middle = plan + leftwards(headings_of(plan, closed=True)) * shift[:, None]
    half = np.clip((left + right) / 2 + RUN_OFF, LEAST_HALF_WIDTH, WIDEST / 2)
    return resampled(smoothed(np.c_[middle, half], 1.5, closed=True))


def _narrow(road: Road, most: Floats) -> None:
    """Draws the edges in gradually, so that the half width is nowhere above `most`."""
    limit = np.clip(most, LEAST_NARROWED, road.half.max())
    gradual = smoothed(minimum_filter1d(limit, 33, mode="wrap"), 6, closed=True)
    road.half = np.minimum(road.half, gradual)


def _room_beside(road: Road) -> Floats:
    """The half width that keeps the road off its own other parts, where they run beside it."""
    overlaps = find_overlaps(Layout(road))
    halves = road.half[overlaps.stations]
    wanted = halves * (1 - (overlaps.depth[:, None] + 0.5) / halves.sum(axis=1, keepdims=True))
    room = np.full(road.last + 1, np.inf)
    np.minimum.at(room, overlaps.stations, wanted)
    # Where narrowing is not enough, the road keeps its width and gets a bridge.
    hopeless = maximum_filter1d(room < LEAST_NARROWED, 61, mode="wrap")
    return np.asarray(np.where(hopeless, np.inf, room))
