"""Forks, pit lanes and dead ends: roads that leave the main road."""

from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from podrace.support.records import Floats, Ints
from podrace.workshop.description import (
    MOST_ROAD,
    NARROWEST,
    DeadEnd,
    Fork,
    Impossible,
    PitLane,
    Place,
    Point,
)
from podrace.workshop.layout.corners import point_labels, road_through
from podrace.workshop.layout.curves import STATION_STEP, resampled, smoothstep
from podrace.workshop.layout.stations import LEFT, RIGHT, SIGNS, Branch, Layout, Road

LEAD = 60.0  # a fork begins and ends by running along the main road this far, at most
NOSE = 1.0  # the gap between two roads at which their walls begin
CLEAR = 3.0  # and at which they count as two roads
SETTLING = 90.0  # beyond the nose, the distance in which a branch takes its own height
SEAM = 0.25  # a branch reaches this far under the main road's edge, so that no crack shows
SINK = 0.02
PIT_HALF_WIDTH, PIT_GAP, PIT_TAPER = 6.5, 4.0, 110.0
SHORTEST_PIT_LANE = 300
REPAIR_REACH = 24.0
SHORTEST_SECTION = 15  # stations


def add_branches(layout: Layout) -> None:
    def add(branches: list[Branch], branch: Branch) -> None:
        if sum(road.length for road in layout.roads) + branch.road.length > MOST_ROAD:
            limit = f"the track has over {MOST_ROAD:,} units of road"
            raise Impossible(f"with {branch.road.label}, {limit}")
        branches.append(branch)

    for what, fork in layout.numbered("fork"):
        with layout.faults.kept():
            add(layout.branches, _fork(layout, fork, what))
    if pit := layout.description.pit:
        with layout.faults.kept():
            layout.branches.append(_pit_lane(layout, pit))
    for what, way in layout.numbered("dead_end"):
        with layout.faults.kept():
            add(layout.dead_ends, _dead_end(layout, way, what))
    layout.branches.sort(key=lambda branch: branch.start)
    for before, after in pairwise(layout.branches):
        if after.start != before.end and after.start < before.end + SHORTEST_SECTION:
            cause = f"leaves at {{}}, before {before.road.label} is well back on the main road"
            layout.faults.add([layout.main.fault(after.start, f"{after.road.label} {cause}")])


def _junction(layout: Layout, label: str, leaves: Place) -> int:
    road, start = layout.find(leaves, label)
    if road is not layout.main:
        raise road.fault(start, f"{label} leaves from {road.label}, and not from the main road")
    return start


def _ends(layout: Layout, label: str, way: Fork | PitLane) -> tuple[int, int]:
    main, start = layout.main, _junction(layout, label, way.start)
    never, spot = f"{label} leaves at {main.place(start)}, and never rejoins", main.plan[start]
    if way.end is None:
        raise Impossible(f"{never}: give it a `to`, or make it a `dead_end`", spot)
    road, end = layout.find(way.end, f"{never}: its `to`")
    if road is not main:
        raise Impossible(f"{never}: its `to` is on {road.label}", spot)
    start = 0 if min(start, main.last - start) < SHORTEST_SECTION else start
    end = main.last if min(end, main.last - end) < SHORTEST_SECTION else end
    if end < start + SHORTEST_SECTION:
        raise Impossible(f"{never} before the lap line: its `to` is at {main.place(end)}", spot)
    if (start, end) == (0, main.last):
        raise Impossible(f"{label} goes round the whole lap, which leaves nowhere for a checkpoint")
    return start, end


def _fork(layout: Layout, fork: Fork, label: str) -> Branch:
    main, (start, end) = layout.main, _ends(layout, label, fork)
    way_in, way_out = _lead(main, start, fork.road[0], 1), _lead(main, end, fork.road[-1], -1)
    points, width = [*way_in, *fork.road, *way_out], fork.width or layout.description.width
    labels = ["the start", "the way in", *point_labels(fork.road), "the way out", "the end"]
    road = road_through(label, points, labels, width, False, layout.faults)
    return _joined(main, Branch(road, start, end, hidden=fork.hidden))


def _dead_end(layout: Layout, way: DeadEnd, label: str) -> Branch:
    main, start = layout.main, _junction(layout, label, way.start)
    width = way.width or layout.description.width
    points = [*_lead(main, start, way.road[0], 1), *way.road]
    if points[-1].height is None:
        level = [point.height - (point.drop or 0) for point in points if point.height is not None]
        points[-1] = points[-1].model_copy(update={"height": level[-1]})
    labels = ["the start", "the way in", *point_labels(way.road)]
    road = road_through(label, points, labels, width, False, layout.faults)
    road.heading[0], road.left[0] = main.heading[start], main.left[start]
    branch = Branch(road, start, start)
    opening = _open_mouth(main, branch, np.arange(road.last), np.arange(start, main.last + 1))
    main.avoid[opening] = True
    return branch


def _lead(main: Road, station: int, towards: Point, sign: int) -> list[Point]:
    """Two points along the main road, which start a branch or, backwards, end one."""
    spot = main.plan[station]
    lead = min(LEAD, float(np.linalg.norm(towards.at - spot)) / 3)
    junction = Point.model_construct(at=tuple(spot), height=main.height[station])
    further = Point.model_construct(at=tuple(spot + sign * lead * main.heading[station]))
    return [junction, further][::sign]


def _pit_lane(layout: Layout, pit: PitLane) -> Branch:
    main, (start, end) = layout.main, _ends(layout, "the pit lane", pit)
    stations = np.arange(start, end + 1)
    along = main.distance[stations] - main.distance[start]
    if along[-1] < SHORTEST_PIT_LANE - 2 * STATION_STEP:  # each end has moved to a station
        length = f"about {along[-1]:.0f} units long, and needs at least {SHORTEST_PIT_LANE}"
        raise main.fault(start, f"the pit lane from {{}} is {length}")
    apart = smoothstep(0, PIT_TAPER, np.minimum(along, along[-1] - along))
    sign = SIGNS[LEFT if pit.side == "left" else RIGHT]
    offsets = sign * apart * (main.half[stations] + PIT_GAP + PIT_HALF_WIDTH)
    for station in stations[offsets * main.curvature[stations] > 0.6]:
        raise main.fault(station, "the pit lane folds over inside the bend at {}")
    rows = resampled(main.surface(stations, offsets))
    road = Road("the pit lane", rows[:, :2], np.full(len(rows), PIT_HALF_WIDTH), closed=False)
    road.height = rows[:, 2]
    repairs = road.around(road.last // 2, REPAIR_REACH)
    road.repairs[repairs[:-1]] = True
    return _joined(main, Branch(road, start, end, is_pit=True))


def _joined(main: Road, branch: Branch) -> Branch:
    road = branch.road
    road.heading[[0, -1]] = main.heading[[branch.start, branch.end]]
    road.left[[0, -1]] = main.left[[branch.start, branch.end]]
    stations = np.arange(road.last + 1)
    middle = road.last // 2
    beside = np.arange(branch.start, branch.end + 1)
    _open_mouth(main, branch, stations[:middle], beside)
    _open_mouth(main, branch, stations[:middle:-1], beside[::-1])
    return branch


def _open_mouth(main: Road, branch: Branch, own: Ints, beside: Ints) -> slice:
    """Makes one surface of the two roads, from where they part to the nose between them.

    Both lists of stations begin at the junction. Returns the main road's that are opened.
    """
    road = branch.road
    beside = beside[: 2 * len(own)]
    side = _part(main, road, own, beside)
    nose, main_nose = _trim(main, road, own, beside, side)
    _level(main, road, own, beside, side, nose)
    opening, mouth = slice(*sorted((int(beside[0]), main_nose))), own[: nose + 1]
    is_taken = branch.start == branch.end and not main.walled[opening, side].all()  # a dead end's
    if is_taken or main.meets[opening].any():
        cause = f"{road.label} meets the main road at {{}}, on another junction"
        raise main.fault(beside[0], cause)
    main.walled[opening, side], main.screened[opening, side] = False, branch.hidden
    road.walled[mouth.min() : mouth.max(), 1 - side] = False
    road.shared[mouth] = True
    road.creases.update(mouth[::3].tolist())
    tips = (
        main.surface(main_nose, main.edge(side)[main_nose]),
        road.surface(mouth[-1], road.edge(1 - side)[mouth[-1]]),
    )
    branch.noses.append((np.array(tips), main.surface(beside[0])))
    return opening


def _part(main: Road, road: Road, own: Ints, beside: Ints) -> int:
    """Blends the main road's width into the branch's. Returns the side on which it leaves."""
    under, offset, _ = on_road(main, beside, road.plan[own])
    clear = np.abs(offset) - road.half[own] - main.half[under] > CLEAR
    if not clear.any():
        raise main.fault(beside[0], f"{road.label} never gets clear of the main road after {{}}")
    parted = max(int(clear.argmax()), 1)
    side = LEFT if offset[parted] > 0 else RIGHT
    mouth, width = own[:parted], main.half[under[:parted]]
    half = width + smoothstep(0, parted, np.arange(parted)) * (road.half[mouth] - width)
    # Where the main road bends towards the branch, the branch must not stick out on the far side.
    road.half[mouth] = np.minimum(half, width + SIGNS[side] * offset[:parted])
    road.shared[mouth] = True
    return side


def _trim(main: Road, road: Road, own: Ints, beside: Ints, side: int) -> tuple[int, int]:
    """Keeps what lies outside the main road. Returns the nose, in `own` and on `main`."""
    sign, half = SIGNS[side], road.half[own]
    inside, inner, _ = on_road(main, beside, road.surface(own, -sign * half))
    outside, outer, _ = on_road(main, beside, road.surface(own, sign * half))
    gap, overhang = sign * inner - main.half[inside], sign * outer - main.half[outside]
    nose = max(int((gap > NOSE).argmax()), 1)
    mouth = own[: nose + 1]
    astray = (half < NARROWEST / 2 - 0.5) | (overhang - gap < half)
    for station in mouth[astray[: nose + 1]]:
        cause = "meets the main road at too sharp an angle, or across a bend"
        raise road.fault(station, f"{road.label} {cause}, at {{}}")
    gap, overhang, half = gap[: nose + 1], overhang[: nose + 1], half[: nose + 1]
    road.trim[mouth, 1 - side] = (-gap - SEAM) * 2 * half / (overhang - gap)
    road.trim[mouth, side] = np.minimum(overhang, 0)
    return nose, int(inside[nose])


def _level(main: Road, road: Road, own: Ints, beside: Ints, side: int, nose: int) -> None:
    """Lays the mouth in the main road's plane, exactly so at the seam, and fades that out."""
    seam = road.edge(1 - side)[own]
    heights = (on_road(main, beside, road.surface(own, seam + step))[2] for step in (0, -4, 4))
    at_seam, right, left = heights
    bank = (left - right) / 8
    along = (np.arange(len(own)) - nose) * STATION_STEP
    fade = 1 - smoothstep(0, np.clip(along[-1], 1, SETTLING), along)
    height = _carried_on(at_seam - bank * seam - SINK, nose)
    road.height[own] += fade * (height - road.height[own])
    road.bank[own] += fade * (bank[np.minimum(np.arange(len(own)), nose)] - road.bank[own])


def _carried_on(heights: Floats, nose: int) -> Floats:
    """The heights as far as the nose, and beyond it the same slope, dying away."""
    beyond = np.maximum(np.arange(len(heights)) - nose, 0)
    reach = SETTLING / 3 / STATION_STEP
    carried = reach * np.tanh(beyond / reach)
    slope = heights[nose] - heights[nose - 1]
    return np.where(beyond > 0, heights[nose] + slope * carried, heights)


def on_road(road: Road, stations: Ints, points: Floats) -> tuple[Ints, Floats, Floats]:
    """For each point: the nearest station, the offset from it, and the road's plane there."""
    nearest = stations[KDTree(road.plan[stations]).query(points[:, :2])[1]]
    away = points[:, :2] - road.plan[nearest]
    offset = (away * road.left[nearest]).sum(axis=1)
    at = road.distance[nearest] + (away * road.heading[nearest]).sum(axis=1)
    height = np.interp(at, road.distance, road.height)
    return nearest, offset, height + offset * np.interp(at, road.distance, road.bank)
