"""Makes a drivable road of a surveyed centre line."""

from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.spatial import KDTree

from podrace.support.records import Floats, Ints
from podrace.support.sheets import METRES, Column, read_sheet
from podrace.workshop.description import FARTHEST, WIDEST, Description, Impossible
from podrace.workshop.layout import curves
from podrace.workshop.layout.clearance import INNER_RADIUS, find_overlaps, shape_faults
from podrace.workshop.layout.corners import SLOPE_EASING, height_profile
from podrace.workshop.layout.curves import STATION_STEP
from podrace.workshop.layout.maps import read_map_line
from podrace.workshop.layout.stations import Road, Survey, check_length

# The radius to reach, and how hard to push outwards. A hard push distorts chicanes, so it is
# kept for what a gentle one left undrivable.
PASSES = ((14.0, 8.0), (9.0, 24.0))
ROUNDS = 40
FARTHEST_MOVE = 60.0
BLUR, REACH = 4, 25  # stations
FEWEST_STATIONS = 60

_WIDTH_NAMES = ("w_tr_{}", "w_{}", "width_{}", "{}_width", "width_to_the_{}")
COLUMNS = (
    Column("x", units=METRES),
    Column("y", units=METRES),
    *(
        Column(side, tuple(name.format(side) for name in _WIDTH_NAMES), units=METRES)
        for side in ("right", "left")
    ),
)
_HEIGHT = Column("z", ("height", "elevation", "altitude", "ele", "alt"), False, METRES)
# Only a file with no header has it, and then any of its five might be a height or a row number.
_FIFTH_COLUMN = Column("fifth, with no header", required=False)
MOST_ROWS, MOST_BYTES = 200_000, 16 << 20
HIGHEST = 2_000
SAME_PLACE = 0.01
# A real circuit has grass or gravel beyond its edge, where ours has a wall.
RUN_OFF = 4.0
USUAL_HALF_WIDTH = 7.0  # a map gives none
LEAST_HALF_WIDTH, LEAST_NARROWED = 9.0, 6.0
LONGEST_CHORD = 20.0
NOISE_BLUR = 1.5
MOST_LENGTH_CHANGE = 0.05
SCALE_HINT = "if the file is not in full-size metres, use `podrace build --scale`"


def _eased(road: Road) -> Road:
    """With the bends that are too tight for a road opened out."""
    line = np.c_[road.plan, road.half, road.height]
    for radius, push in PASSES:
        line = _opened(line, radius, push)
    moved = KDTree(line[:, :2]).query(road.plan)[0]
    if moved.max() > FARTHEST_MOVE:
        why = f"the hairpin cannot be opened without moving it more than {FARTHEST_MOVE:.0f} units"
        raise road.fault(int(moved.argmax()), f"the road folds over at {{}}: {why}")
    return _lap(line, road.survey)


def _lap(rows: Floats, survey: Survey | None) -> Road:
    road = Road("the lap", rows[:, :2], rows[:, 2], closed=True)
    road.height, road.survey = rows[:, 3], survey
    return road


def _opened(line: Floats, radius: float, push: float) -> Floats:
    for _ in range(ROUNDS):
        plan = line[:, :2]
        curvature = curves.curvature_of(plan, closed=True)
        tight = np.abs(curvature) > 1 / radius
        if not tight.any() or len(line) < FEWEST_STATIONS:
            break
        near = maximum_filter1d(tight.astype(np.float64), REACH, mode="wrap")
        # A plain blur would eat a hairpin from its tip. Less its own blur, it only shares the
        # turn with the road on either side.
        step = curves.smoothed(plan, BLUR, closed=True) - plan
        step -= curves.smoothed(step, BLUR, closed=True)
        turning = curves.smoothed(curvature, 2 * BLUR, closed=True)
        step -= push * turning[:, None] * curves.leftwards(curves.headings_of(plan, closed=True))
        plan += curves.smoothed(near, BLUR, closed=True)[:, None] * step
        line = curves.resampled(line)
    return line


def _read_csv(path: Path) -> tuple[Floats, Ints]:
    """Rows as a centre line has them, and the number of each in the file."""
    wanted = (*COLUMNS, _FIFTH_COLUMN, _HEIGHT)
    sheet = read_sheet(
        path, wanted, header_optional=True, most_rows=MOST_ROWS, most_bytes=MOST_BYTES
    )
    if np.isfinite(sheet.columns.get(_FIFTH_COLUMN.name, np.nan)).any():
        advice = "it needs a header that names x, y, right and left"
        raise Impossible(f"has over four columns, so {advice}")
    heights = sheet.columns.get(_HEIGHT.name, np.full(len(sheet.rows), np.nan))
    given = np.stack([*(sheet.columns[column.name] for column in COLUMNS), heights], axis=1)
    return given, sheet.rows


def read_centre_line(path: Path, scale: float = 1.0) -> Survey:
    is_map = path.suffix.lower() != ".csv"
    if is_map:
        points, numbers = read_map_line(path)
        given = np.insert(points, [2, 2], USUAL_HALF_WIDTH / scale, axis=1)
    else:
        given, numbers = _read_csv(path)
    _check_cells(given, numbers, scale)
    rows = given * scale
    along = curves.distances_along(rows[:, :2])
    known = np.isfinite(rows[:, 4])
    lap = along[-1] + np.linalg.norm(rows[-1, :2] - rows[0, :2])
    if not known.all():
        is_level = not (known.any() and lap)
        rows[:, 4] = 0 if is_level else np.interp(along, along[known], rows[known, 4], period=lap)
    if np.abs(rows[:, :2]).max() > FARTHEST:  # map coordinates
        rows[:, :2] -= rows[0, :2]
    if np.abs(rows[:, 4]).max() > HIGHEST:
        rows[:, 4] -= rows[0, 4]
    for row in numbers[np.abs(rows[:, 4]) > HIGHEST]:
        raise Impossible(f"row {row} is over {HIGHEST:,} units above or below the first")
    plan, rows = rows[:, :2], rows[np.diff(along // SAME_PLACE, prepend=-1) > 0]
    while len(rows) > 1 and np.linalg.norm(rows[-1, :2] - rows[0, :2]) < SAME_PLACE:
        rows = rows[:-1]
    if len(rows) < 3:
        raise Impossible("a centre line needs at least three different points")
    return Survey(rows, plan, given[:, :2], numbers, float(lap), "point" if is_map else "row")


def _check_cells(given: Floats, rows: Ints, scale: float) -> None:
    for row in rows[(np.abs(given) > 1e12).any(axis=1)]:
        raise Impossible(f"row {row}: lengths must be in metres, and one here is far too large")
    plan, widths = given[:, :2], given[:, 2:4]
    extent = np.ptp(plan, axis=0).max()
    if 0 < extent < 1 and 2 * extent < np.abs(plan).max() <= 360:
        advice = "project them, or give GeoJSON or GPX"
        raise Impossible(f"x and y must be in metres, not degrees: {advice}")
    for index, side in np.argwhere((widths < 0) | (widths * scale > WIDEST)):
        most = f"{WIDEST / scale:g}" + (f" at a scale of {scale:g}" if scale != 1 else "")
        rule = f"a width must be from 0 to {most}, not {widths[index, side]:.15g}"
        raise Impossible(f"row {rows[index]}: {rule}")


def surveyed_road(survey: Survey, description: Description) -> Road:
    loop = np.vstack([survey.rows, survey.rows[:1]])
    curve = _spline(loop)
    surveyed = _lap(_between_walls(curve), survey)
    road = _eased(surveyed)
    _check_length_kept(surveyed, road, _lost_to_smoothing(loop, curve))
    if "width" in description.model_fields_set:
        road.half[:] = description.width / 2
    if description.heights:
        given = np.array(sorted((spot.at, spot.height) for spot in description.heights))
        if given[-1, 0] >= road.length:
            lap = f"the lap is {road.length:,.0f} long"
            raise Impossible(f"`heights` names the distance {given[-1, 0]:.15g}, but {lap}")
        road.height = height_profile(given, road.distance, closed=True)
    road.height = curves.smoothed(road.height, SLOPE_EASING / STATION_STEP, closed=True)
    _narrow(road, 1 / np.maximum(np.abs(road.curvature), 1e-9) - 2 * INNER_RADIUS)
    if not any(shape_faults(road)):
        _narrow(road, _room_beside(road))
    return road


def _lost_to_smoothing(loop: Floats, curve: Floats) -> float:
    """Smoothing over a few rows takes out noise. Over a few stations, it may take out bends too."""
    by_row, by_station = (
        curves.distances_along(curves.smoothed(line[:, :2], NOISE_BLUR, closed=True))[-1]
        for line in (loop, curve)
    )
    return max(float(by_row - by_station), 0.0)


def _check_length_kept(surveyed: Road, built: Road, lost: float) -> None:
    change = built.length / (surveyed.length + lost) - 1
    if abs(change) > MOST_LENGTH_CHANGE:
        raise surveyed.fault(
            int(np.abs(surveyed.curvature).argmax()),
            f"opening the bends that are too tight for a road would change the lap's length by "
            f"{change:+.1%}, and {MOST_LENGTH_CHANGE:.0%} is the most. The tightest is at "
            f"{{}}. Round the bends off or, {SCALE_HINT}",
        )
    check_length(built.length, "the lap, with its hairpins eased,")


def _spline(rows: Floats) -> Floats:
    """Through the points, at even stations. A long gap between two stays straight."""
    along = curves.distances_along(rows[:, :2])
    check_length(along[-1], "the lap", advice=f"; {SCALE_HINT}")
    gaps = np.diff(along)
    long = np.flatnonzero(gaps > max(LONGEST_CHORD, 3 * np.median(gaps)))
    added = [np.arange(along[gap], along[gap + 1] - 5, 10) for gap in long]
    knots = np.unique(np.concatenate([along, *added]))
    spline = CubicSpline(knots, curves.interpolate(knots, along, rows[:, :2]), bc_type="periodic")
    at = np.linspace(0, along[-1], int(along[-1]) + 1)
    return curves.resampled(np.c_[spline(at), curves.interpolate(at, along, rows[:, 2:])])


def _between_walls(line: Floats) -> Floats:
    """Rows of x, y, half width and z, for the middle of the road with its run-off."""
    plan, right, left = line[:, :2], line[:, 2], line[:, 3]
    shift = curves.smoothed(left - right, 4, closed=True) / 2
    middle = plan + curves.leftwards(curves.headings_of(plan, closed=True)) * shift[:, None]
    half = np.clip((left + right) / 2 + RUN_OFF, LEAST_HALF_WIDTH, WIDEST / 2)
    rows = np.c_[middle, half, line[:, 4]]
    return curves.resampled(curves.smoothed(rows, NOISE_BLUR, closed=True))


def _narrow(road: Road, most: Floats) -> None:
    """Draws the edges in gradually, so that the half width is nowhere above `most`."""
    limit = np.clip(most, LEAST_NARROWED, road.half.max())
    gradual = curves.smoothed(minimum_filter1d(limit, 33, mode="wrap"), 6, closed=True)
    road.half = np.minimum(road.half, gradual)


def _room_beside(road: Road) -> Floats:
    """The half width that keeps the road off its own other parts, where they run beside it."""
    overlaps = find_overlaps(road)
    halves = road.half[overlaps.stations]
    wanted = halves * (1 - (overlaps.depth[:, None] + 0.5) / halves.sum(axis=1, keepdims=True))
    room = np.full(road.last + 1, np.inf)
    np.minimum.at(room, overlaps.stations, wanted)
    # Where narrowing is not enough, the road keeps its width and gets a bridge.
    hopeless = maximum_filter1d(room < LEAST_NARROWED, 61, mode="wrap")
    return np.asarray(np.where(hopeless, np.inf, room))
