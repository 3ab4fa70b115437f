"""Widens a way over a floor map into a road: a smooth middle, and the room to either side."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from podrace.support.records import Bools, Floats, Ints
from podrace.track.course import NONE
from podrace.track.geometry import QUAD_HALVES, UP, dots, hit_shares
from podrace.workshop.description import Impossible
from podrace.workshop.generator.floor_map import STEP, FloorMap
from podrace.workshop.layout import curves
from podrace.workshop.layout.curves import STATION_STEP, resampled, runs_of
from podrace.workshop.layout.stations import SIGNS, Road
from podrace.workshop.race_paths import second_differences

MOST_HALF = 28.0  # of a road's width; on a plaza, the lanes keep to this
LEAST_HALF = 3.6
FARTHEST_EDGE = 120.0
ROUNDS = 5
TAPER = 0.12  # room opens by no more than this a unit, so that a side road's mouth is passed by
SHARPEST_BANK = 0.5  # a change of slope across the road that marks its edge

_LIP = 6  # stations; this close to a gap, a look to the side may fall into it
_FLIGHT = 15  # stations either side of one, in which cars are kept straight
_SAME_LEVEL = 4.0
_TIGHTEST_RADIUS = 2.5
_OTHER_PASS = 60  # stations; nearer along the road than this is the same piece of it


class FoundRoad(Road):
    """Its surface is that of the faces, which no one bank describes."""

    def __init__(self, label: str, floor: FloorMap, middle: Floats, closed: bool) -> None:
        super().__init__(label, middle[:, :2], np.zeros(len(middle)), closed)
        self.floor, self.height = floor, middle[:, 2]
        self.extent = np.zeros((len(middle), 2))  # to where the ground ends, on each side
        self.fall = np.zeros(len(middle))  # of a drop nearby, whose lip may lie aslant

    def surface(
        self, stations: Ints | int, offsets: ArrayLike = 0.0, above: ArrayLike = 0.0
    ) -> Floats:
        points = super().surface(stations, offsets)
        is_road = ~self.gap[stations] & (np.abs(offsets) <= self.half[stations])
        spread = self.fall[stations]
        spots = self.floor.under(points + spread[..., None] * UP, 2.5, 3.5 + 2 * spread)
        spots = np.where(is_road, spots, NONE)
        points = self.floor.grounded(points, spots)
        points[..., 2] += np.asarray(above)
        return points

    def passes_through(self, gate: Floats) -> bool:
        line, halves = self.line(above=1.0), gate[QUAD_HALVES][:, None]
        return bool(np.isfinite(hit_shares(halves, line[:-1], line[1:])).any())

    def beside(self, points: Floats) -> tuple[Ints, Floats, Floats]:
        """For each point: the nearest station, and how far it is to the left of that and above."""
        stations = KDTree(self.line() * (1, 1, 3)).query(points * (1, 1, 3))[1]
        offsets = ((points[:, :2] - self.plan[stations]) * self.left[stations]).sum(axis=1)
        return stations, offsets, points[:, 2] - Road.surface(self, stations, offsets)[:, 2]


class _Sections(NamedTuple):
    """A look across the ground from each point of a line."""

    points: Floats
    spots: Ints
    left: Floats  # level, and of unit length
    extent: Floats  # (points, 2), to the right and the left
    room: Floats  # the same, but only our own side of a two-way road; tapered
    is_two_way: Bools
    is_gap: Bools
    is_leap: Bools  # a gap or a drop


def road_along(floor: FloorMap, way: Floats, label: str, start: Floats | None) -> FoundRoad:
    """A closed road begins where it passes `start`. An open one, without it, keeps its ends."""
    closed = start is not None
    points = resampled(way)
    points[:, :2] = curves.smoothed(points[:, :2], 2.5, closed)
    for number in range(ROUNDS):
        sections = _look_across(floor, resampled(points), closed, 2 * MOST_HALF, number > 0)
        points = _middle(floor, sections, closed)
    if start is not None:
        points = _from_start(points, start)
    return _finished(floor, resampled(points), label, closed)


def _from_start(points: Floats, start: Floats) -> Floats:
    """The way began near the start, so its other passes are not looked at."""
    near = np.arange(-_OTHER_PASS, _OTHER_PASS) % (len(points) - 1)
    first = near[np.hypot(*(points[near] - start)[:, :2].T).argmin()]
    return np.concatenate([points[first:-1], points[: first + 1]])


def _look_across(
    floor: FloorMap, points: Floats, closed: bool, farthest: float, sharing: bool
) -> _Sections:
    spots = floor.under(points, 3.0, 4.0)
    points, is_gap = floor.grounded(points, spots), spots == NONE
    count = np.arange(len(points))
    points[:, 2] = np.interp(count, count[~is_gap], points[~is_gap, 2])
    heading = np.c_[curves.headings_of(points[:, :2], closed), np.zeros(len(points))]
    left = np.c_[curves.leftwards(heading[:, :2]), np.zeros(len(points))]
    fall = floor.slopes(spots, heading) * STATION_STEP - np.diff(points[:, 2], append=points[-1, 2])
    is_leap = is_gap | (fall > 1.8 * STEP)
    sides = [floor.march(points, spots, s * left, farthest, SHARPEST_BANK)[0] for s in SIGNS]
    extent = np.stack(sides, axis=1) + floor.cell / 2
    is_unknown = widened(is_leap, _LIP, closed)
    for side in extent.T if not is_unknown.all() else ():
        side[:] = np.interp(count, count[~is_unknown], side[~is_unknown])
    room, is_two_way = np.minimum(extent, MOST_HALF), np.zeros(len(points), np.bool_)
    if closed and sharing:
        is_two_way = _keep_to_one_side(points, heading, left, extent, room)
    room = _tapered(room, closed)
    return _Sections(points, spots, left, extent, room, is_two_way, is_gap, is_leap)


def _keep_to_one_side(
    points: Floats, heading: Floats, left: Floats, extent: Floats, room: Floats
) -> Bools:
    """Where the way comes back over the same ground, leaves it half of `room`. Says where."""
    count = len(points)
    ours, theirs = _pairs(points, 2 * MOST_HALF, 2)
    apart = points[theirs] - points[ours]
    aside = dots(apart, left[ours])
    is_met = (dots(heading[ours], heading[theirs]) < -0.7) & (np.abs(apart[:, 2]) < _SAME_LEVEL)
    is_met &= np.abs(dots(apart, heading[ours])) <= 1.5 * STATION_STEP
    is_met &= (-extent[ours, 0] < aside) & (aside < extent[ours, 1])
    ours, theirs, aside = ours[is_met], theirs[is_met], aside[is_met]
    is_two_way = np.bincount(ours, minlength=count) > 0
    # If they pass on our left we pass on theirs, so both passes of a stretch take one vote.
    run = np.flatnonzero(widened(is_two_way, 10, True)[:-1])
    joins = (np.r_[ours, run], np.r_[theirs, run + 1])
    graph = sparse.coo_array((np.ones(len(joins[0])), joins), (count, count))
    stretches = connected_components(graph, directed=False)[1][ours]
    on_the_left = (np.bincount(stretches, aside) >= 0)[stretches]
    towards = np.where(on_the_left, aside, -aside)
    kept = towards > -6  # else the two are well apart the other way round, and must cross
    np.minimum.at(room, (ours[kept], on_the_left[kept].astype(np.int64)), towards[kept] / 2)
    return np.asarray(is_two_way)


def _pairs(points: Floats, reach: float, stride: int) -> tuple[Ints, Ints]:
    """Each point, with every so many of those within reach of it as seen from above."""
    tree, others = KDTree(points[:, :2]), KDTree(points[::stride, :2])
    found = tree.sparse_distance_matrix(others, reach, output_type="ndarray")
    return found["i"], found["j"] * stride


def _middle(floor: FloorMap, sections: _Sections, closed: bool) -> Floats:
    """The line that bends least while it stays near the middle of the room."""
    points, spots, left, _, room, _, is_gap, _ = sections
    shift, half = (room[:, 1] - room[:, 0]) / 2, np.maximum(room.mean(axis=1), 2.0)
    targets = (points + shift[:, None] * left)[:, :2]
    weights = (STATION_STEP / (0.5 * half + 3)) ** 4 * np.where(is_gap, 0.01, 1)
    if not closed:
        ends = [0, 1, 2, -3, -2, -1]
        targets[ends], weights[ends] = points[ends, :2], 100
    for _ in range(4):
        plan = _fair_line(targets, weights, closed)
        strays = (np.hypot(*(plan - targets).T) > 0.3 * half) & ~is_gap
        if not strays.any():
            break
        weights[widened(strays, 3, closed)] *= 6
    moved = ((plan - points[:, :2]) * left[:, :2]).sum(axis=1)
    _, there = floor.march(points, spots, np.sign(moved)[:, None] * left, np.abs(moved))
    return floor.grounded(np.c_[plan, points[:, 2]], there)


def _fair_line(targets: Floats, weights: Floats, closed: bool) -> Floats:
    """Whittaker's smoother."""
    count = len(targets) - closed
    bend = second_differences(count, closed)
    system = sparse.csc_array(bend.T @ bend + sparse.diags_array(weights[:count]))
    line = spsolve(system, (weights[:, None] * targets)[:count])
    return np.vstack([line, line[:1]]) if closed else np.asarray(line)


def _finished(floor: FloorMap, points: Floats, label: str, closed: bool) -> FoundRoad:
    sections = _look_across(floor, points, closed, FARTHEST_EDGE, True)
    road = FoundRoad(label, floor, sections.points, closed)
    # Lanes on the inside of a bend must not pass its centre.
    bend = np.maximum(np.abs(curves.smoothed(road.curvature, 2, closed)), 1e-6)
    half = np.minimum(sections.room.min(axis=1), LEAST_HALF + 0.6 / bend)
    half = _filtered(minimum_filter1d, _tapered(half[:, None], closed)[:, 0], 6, closed)
    road.half = np.maximum(curves.smoothed(half, 6, closed), LEAST_HALF)
    heights = []
    for sign in SIGNS:
        way, reach = sign * sections.left, 0.7 * road.half
        gone, spots = floor.march(sections.points, sections.spots, way, reach)
        rise = floor.grounded(sections.points + gone[:, None] * way, spots)[:, 2] - road.height
        heights.append((rise, gone))
    (right, to_right), (left, to_left) = heights
    road.bank = (left - right) / np.maximum(to_left + to_right, 1)
    road.gap, road.flight = sections.is_gap, widened(sections.is_leap, _FLIGHT, closed)
    for run in runs_of(sections.is_leap):
        # Each is taken to be one-way, until the reverse is searched.
        road.ledge[run[0] - sections.is_gap[run[0]]] = True
        if len(run) <= _LIP:
            near = road.around(run[0], _LIP * STATION_STEP)
            road.gap[run], road.fall[near] = False, np.ptp(road.height[near])
    road.meets, road.extent = sections.is_two_way, sections.extent
    return road


def survey_for_gates(road: FoundRoad) -> list[tuple[int, int]]:
    """Says how large a gate may be at each station, and where none should stand.

    Returns the loops that a car could leave out, by turning where the lap meets itself.
    """
    # A pillar hides the ground beyond it, which a gate must span all the same.
    extent = np.stack([_filtered(maximum_filter1d, e, 12, True) for e in road.extent.T], axis=1)
    is_poor = ((extent - road.extent > 4) | (extent > FARTHEST_EDGE / 2)).any(axis=1)
    points, half = road.line(), road.half
    ours, theirs = _pairs(points, FARTHEST_EDGE, 3)
    along = np.minimum((ours - theirs) % road.last, (theirs - ours) % road.last)
    is_other = along > _OTHER_PASS / 3
    ours, theirs = ours[is_other], theirs[is_other]
    apart = points[theirs] - points[ours]
    aside = (apart[:, :2] * road.left[ours]).sum(axis=1)
    is_abreast = np.abs((apart[:, :2] * road.heading[ours]).sum(axis=1)) < half[theirs] + 3
    side = (aside > 0).astype(np.int64)
    is_in = is_abreast & (np.abs(aside) - half[theirs] < extent[ours, side])
    is_over, is_level = apart[:, 2] > _SAME_LEVEL, np.abs(apart[:, 2]) <= _SAME_LEVEL
    np.minimum.at(road.headroom, ours[is_in & is_over], apart[is_in & is_over, 2])
    met = is_in & is_level
    np.minimum.at(extent, (ours[met], side[met]), np.abs(aside[met]) - half[theirs[met]] - 1)
    road.verge = np.maximum(extent - half[:, None], 0)
    met &= np.abs(aside) < road.extent[ours, side]
    road.meets[ours[met]] = True
    # Cars may be high in the air well after a lip.
    is_poor |= widened(road.flight, 3 * _FLIGHT, True)
    road.avoid = road.meets | road.flight
    road.avoid |= is_poor & widened(~is_poor & ~road.avoid, _OTHER_PASS, True)
    loops, ours, theirs = [], ours[met & (ours < theirs)], theirs[met & (ours < theirs)]
    for run in runs_of(widened(np.isin(np.arange(len(points)), ours), 10, True)):
        if len(pairs := np.flatnonzero((ours >= run[0]) & (ours <= run[-1]))):
            innermost = pairs[(theirs - ours)[pairs].argmin()]
            start, end = int(ours[innermost]) + 1, int(theirs[innermost])
            if end - start < 2 * _OTHER_PASS or road.avoid[start + 1 : end].all():
                road.avoid[start : end + 1] = True  # a turn in the open, which has only its tip
                road.avoid[(start + end) // 2] = False
            loops.append((start, end))
    return loops


def lap_fault(road: FoundRoad, most_repeated: float) -> Impossible | None:
    """A way that is cheapest from stop to stop may still be no lap. A share may be repeated."""
    points = road.line()
    ours, theirs = _pairs(points, 6.0, 1)
    is_repeat = (theirs - ours > _OTHER_PASS) & (theirs - ours < road.last - _OTHER_PASS)
    is_repeat &= (road.heading[ours] * road.heading[theirs]).sum(axis=1) > 0.95
    is_repeat &= np.abs(points[ours, 2] - points[theirs, 2]) < _SAME_LEVEL
    if len(repeated := np.unique(ours[is_repeat])) > _OTHER_PASS + most_repeated * road.last:
        return road.fault(repeated[0], "the route drives twice along the road at {}")
    if (np.abs(road.curvature) > 1 / _TIGHTEST_RADIUS).any():
        return road.fault(int(np.abs(road.curvature).argmax()), "the route turns on the spot at {}")
    return None


def widened(marks: Bools, stations: int, closed: bool) -> Bools:
    return np.asarray(_filtered(maximum_filter1d, marks.astype(np.float64), stations, closed) > 0)


def _filtered(extreme: Callable[..., Floats], values: Floats, reach: int, closed: bool) -> Floats:
    if not closed:
        return np.asarray(extreme(values, 2 * reach + 1, mode="nearest"))
    round_the_lap = extreme(values[:-1], 2 * reach + 1, mode="wrap")
    return np.append(round_the_lap, round_the_lap[0])


def _tapered(room: Floats, closed: bool) -> Floats:
    """The most room, within this, that opens and closes no faster than TAPER."""
    count = int(2 * MOST_HALF / (TAPER * STATION_STEP)) * closed
    rows = curves.padded(room, count, closed)
    ramp = np.arange(len(rows))[:, None] * TAPER * STATION_STEP
    after = np.minimum.accumulate(rows - ramp) + ramp
    before = np.minimum.accumulate((rows + ramp)[::-1])[::-1] - ramp
    return np.asarray(np.minimum(after, before)[count : count + len(room)])
