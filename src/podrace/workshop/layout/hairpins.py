"""Opens out the bends of a centre line that are too tight for a road."""

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.spatial import KDTree

from podrace.support.records import Floats
from podrace.workshop.description import Impossible
from podrace.workshop.layout.curves import curvature_of, headings_of, leftwards, smoothed
from podrace.workshop.layout.road import Road, resampled

# The radius to reach, and how hard to push outwards. A hard push distorts chicanes, so it is
# kept for what a gentle one left undrivable.
PASSES = ((14.0, 8.0), (9.0, 24.0))
ROUNDS = 40
FARTHEST_MOVE = 60.0
BLUR, REACH = 4, 25  # stations
FEWEST_STATIONS = 60


def eased(road: Road) -> Road:
    line = np.c_[road.plan, road.half, road.height]
    for radius, push in PASSES:
        line = _opened(line, radius, push)
    moved = KDTree(line[:, :2]).query(road.plan)[0]
    if moved.max() > FARTHEST_MOVE:
        raise Impossible(
            f"the road folds over at {road.place(int(moved.argmax()))}: the hairpin cannot be "
            f"opened without moving it more than {FARTHEST_MOVE:.0f} units"
        )
    result = Road(road.label, line[:, :2], line[:, 2], closed=True)
    result.height, result.survey = line[:, 3], road.survey
    return result


def _opened(line: Floats, radius: float, push: float) -> Floats:
    for _ in range(ROUNDS):
        plan = line[:, :2]
        curvature = curvature_of(plan, closed=True)
        tight = np.abs(curvature) > 1 / radius
        if not tight.any() or len(line) < FEWEST_STATIONS:
            break
        near = maximum_filter1d(tight.astype(np.float64), REACH, mode="wrap")
        # A plain blur would eat a hairpin from its tip. Less its own blur, it only shares the
        # turn with the road on either side.
        step = smoothed(plan, BLUR, closed=True) - plan
        step -= smoothed(step, BLUR, closed=True)
        turning = smoothed(curvature, 2 * BLUR, closed=True)
        step -= push * turning[:, None] * leftwards(headings_of(plan, closed=True))
        plan += smoothed(near, BLUR, closed=True)[:, None] * step
        line = resampled(line)
    return line
