"""Forks and pit lanes: roads that leave the main road and join it again."""

import numpy as np
from scipy.spatial import KDTree

from podrace.support.records import Floats, Ints
from podrace.track.build.description import Fork, Impossible, PitLane, Point
from podrace.track.build.layout.corners import point_labels, road_through
from podrace.track.build.layout.curves import smoothstep
from podrace.track.build.layout.road import LEFT, RIGHT, SIGNS, Branch, Road, resampled

LEAD = 60.0  # a fork begins and ends by running along the main road this far, at most
NOSE = 1.0  # the gap between two roads at which their walls begin
SETTLING = 90.0  # beyond the nose, the distance in which a branch takes its own height
SEAM = 0.25  # a branch reaches this far under the main road's edge, so that no crack shows
PIT_HALF_WIDTH, PIT_GAP, PIT_TAPER = 6.5, 4.0, 110.0
SHORTEST_PIT_LANE = 300
REPAIR_REACH = 24.0


def fork_branch(main: Road, fork: Fork, label: str, start: int, end: int, width: float) -> Branch:
    def ends(station: int, towards: Point, sign: int) -> list[Point]:
        spot = main.plan[station]
        lead = min(LEAD, float(np.linalg.norm(towards.at - spot)) / 3)
        x, y = spot + sign * lead * main.heading[station]
        return [Point(at=(spot[0], spot[1]), height=main.height[station]), Point(at=(x, y))]

    points = [*ends(start, fork.road[0], 1), *fork.road, *ends(end, fork.road[-1], -1)[::-1]]
    labels = ["the start", "the way in", *point_labels(fork.road), "the way out", "the end"]
    road = road_through(label, points, labels, fork.width or width, closed=False)
    return _joined(main, Branch(road, start, end))


def pit_branch(main: Road, pit: PitLane, start: int, end: int) -> Branch:
    stations = np.arange(start, end + 1)
    along = main.distance[stations] - main.distance[start]
    if along[-1] < SHORTEST_PIT_LANE:
        raise Impossible(
            f"the pit lane from {main.place(start)} is {along[-1]:.0f} units long, "
            f"and needs at least {SHORTEST_PIT_LANE}"
        )
    apart = smoothstep(0, PIT_TAPER, np.minimum(along, along[-1] - along))
    sign = SIGNS[LEFT if pit.side == "left" else RIGHT]
    offsets = sign * apart * (main.half[stations] + PIT_GAP + PIT_HALF_WIDTH)
    for station in stations[offsets * main.curvature[stations] > 0.6]:
        raise Impossible(f"the pit lane folds over inside the bend at {main.place(station)}")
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


def _open_mouth(main: Road, branch: Branch, own: Ints, beside: Ints) -> None:
    """Makes one surface of the two roads, from where they part to the nose between them.

    Both lists of stations begin at the junction.
    """
    road = branch.road
    beside = beside[: 2 * len(own)]
    under, offset, _ = _on_main(main, beside, road.plan[own])
    clear = np.abs(offset) - road.half[own] - main.half[under] > NOSE
    if not clear.any():
        raise Impossible(
            f"{road.label} never gets clear of the main road after {main.place(beside[0])}"
        )
    parted = max(int(clear.argmax()), 1)
    side = LEFT if offset[parted] > 0 else RIGHT
    sign = SIGNS[side]
    along = np.abs(road.distance[own] - road.distance[own[0]])
    blend = smoothstep(0, along[parted], along)
    road.half[own] = blend * road.half[own] + (1 - blend) * main.half[beside[0]]

    under, inner, inner_height = _on_main(main, beside, road.surface(own, -sign * road.half[own]))
    outer_under, outer, outer_height = _on_main(
        main, beside, road.surface(own, sign * road.half[own])
    )
    gap, overhang = sign * inner - main.half[under], sign * outer - main.half[outer_under]
    nose = max(int((gap > NOSE).argmax()), 1)
    mouth = own[: nose + 1]
    astray = (sign * inner < -main.half[under] - 1) | (overhang - gap < road.half[own])
    for station in mouth[astray[: nose + 1]]:
        raise Impossible(
            f"{road.label} meets the main road at too sharp an angle, or across a bend, "
            f"at {road.place(station)}"
        )
    across = 2 * road.half[own] / np.maximum(overhang - gap, 1e-6)
    road.trim[mouth, 1 - side] = ((-gap - SEAM) * across)[: nose + 1]
    road.trim[mouth, side] = np.minimum(overhang, 0)[: nose + 1]

    fade = 1 - smoothstep(0, max(min(SETTLING, along[-1] - along[nose]), 1), along - along[nose])
    height = (inner_height + outer_height) / 2 - 0.02
    bank = sign * (outer_height - inner_height) / (2 * road.half[own])
    road.height[own] += fade * (_carried_on(height, nose) - road.height[own])
    road.bank[own] += fade * (bank[np.minimum(np.arange(len(own)), nose)] - road.bank[own])

    opening = sorted((int(beside[0]), int(under[nose])))
    main.walled[opening[0] : opening[1], side] = False
    road.walled[mouth.min() : mouth.max(), 1 - side] = False
    road.shared[own[: max(int((gap > PIT_GAP - 1).argmax()), nose) + 1]] = True
    road.creases.update(mouth[::3].tolist())
    tips = [
        main.surface(under[nose], main.edge(side)[under[nose]]),
        road.surface(own[nose], road.edge(1 - side)[own[nose]]),
    ]
    branch.noses.append(np.array(tips))


def _carried_on(heights: Floats, nose: int) -> Floats:
    """The heights as far as the nose, and the same slope beyond it."""
    beyond = np.maximum(np.arange(len(heights)) - nose, 0)
    slope = heights[nose] - heights[nose - 1]
    return np.where(beyond > 0, heights[nose] + slope * beyond, heights)


def _on_main(main: Road, stations: Ints, points: Floats) -> tuple[Ints, Floats, Floats]:
    """For each point: the nearest station, the offset from it, and the road's plane there."""
    nearest = stations[KDTree(main.plan[stations]).query(points[:, :2])[1]]
    away = points[:, :2] - main.plan[nearest]
    offset = (away * main.left[nearest]).sum(axis=1)
    at = main.distance[nearest] + (away * main.heading[nearest]).sum(axis=1)
    height = np.interp(at, main.distance, main.height)
    return nearest, offset, height + offset * np.interp(at, main.distance, main.bank)
