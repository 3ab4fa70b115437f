"""Keeps roads out of each other's way, and refuses shapes that cannot be driven."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.spatial import KDTree

from podrace.support.records import Bools, Floats, Ints
from podrace.workshop.description import Impossible
from podrace.workshop.layout.corners import BEND_EASING
from podrace.workshop.layout.curves import runs_of, smoothed, smoothstep
from podrace.workshop.layout.stations import Layout, Road

WALL_GAP = 2.0  # between the edges of roads that run side by side
HEADROOM = 9.0
BRIDGE_RISE = 11.0
BRIDGE_RAMP = 260.0  # long enough that a car at top speed stays on the ground
SHORTEST_RAMP = 45.0
BRIDGE_SPAN = 45  # stations on pillars, besides those over the other road
INNER_RADIUS = 2.0
STEEPEST = 0.4
MOST_NEIGHBOURS = 400  # for each station, on average
MOST_BRIDGES = 200
STRIDE = 2  # stations


class Overlaps(NamedTuple):
    """Pairs of stations whose roads touch when seen from above. Arrays are (pairs, 2)."""

    roads: Ints
    stations: Ints
    depth: Floats  # (pairs,): how far they would have to move apart


def find_overlaps(*roads: Road) -> Overlaps:
    """The first is the lap."""
    picked = [np.flatnonzero(~road.shared)[::STRIDE] for road in roads]
    owner = np.repeat(np.arange(len(roads)), [len(stations) for stations in picked])
    rows = [
        np.c_[r.plan[s], r.half[s], r.distance[s], r.meets[s], r.height[s]]
        for r, s in zip(roads, picked, strict=True)
    ]
    table, station = np.concatenate(rows), np.concatenate(picked)
    plan, (half, distance, meets, height) = table[:, :2], table[:, 2:].T
    tree, reach = KDTree(plan), 2 * half.max() + WALL_GAP
    crowds = tree.query_ball_point(plan[::8], reach, return_length=True)
    if crowds.mean() > MOST_NEIGHBOURS:
        worst = 8 * int(crowds.argmax())
        raise roads[owner[worst]].fault(station[worst], "too many roads pile up at {}")
    pairs = tree.query_pairs(reach, output_type="ndarray")
    first, second = pairs.T
    needed = half[first] + half[second] + WALL_GAP
    depth = needed - np.linalg.norm(plan[first] - plan[second], axis=1)
    along = np.abs(distance[first] - distance[second])
    along = np.where(owner[first] == 0, np.minimum(along, roads[0].length - along), along)
    # Stations within half a turn of each other are one piece of road.
    keep = (depth > 0) & ((owner[first] != owner[second]) | (along > needed * np.pi / 2 + 4))
    keep &= (meets[first] * meets[second] == 0) | (np.abs(height[first] - height[second]) > 1)
    order = np.lexsort((second[keep], first[keep]))
    pairs = pairs[keep][order]
    return Overlaps(owner[pairs], station[pairs], depth[keep][order])


def raise_bridges(road: Road) -> None:
    """Lifts one pass of a level road over the other, wherever it meets itself."""
    pairs = find_overlaps(road).stations
    for _ in range(MOST_BRIDGES):
        rises = np.diff(road.height[pairs], axis=1)[:, 0]
        low = np.flatnonzero(np.abs(rises) < HEADROOM + 0.5)
        if len(low) == 0:
            return
        under, over = pairs[low[0]] if rises[low[0]] >= 0 else pairs[low[0], ::-1]
        from_over, from_under = _apart(road, over), _apart(road, under)
        crossing = _one_crossing(from_over, from_under, pairs)
        level = from_over[crossing].min(axis=1).max()
        room = from_over[under] - from_under[crossing].min(axis=1).max() - level
        lift = BRIDGE_RISE - (road.height[over] - road.height[under])
        if room < SHORTEST_RAMP:
            why = f"it runs into itself {from_over[under]:.0f} units away"
            why += ", which leaves no room to climb to a bridge"
            raise road.fault(under, f"the road folds over at {{}}: {why}")
        ramp = min(room, BRIDGE_RAMP)
        road.height += lift * (1 - smoothstep(level, level + ramp, from_over))


def _apart(road: Road, station: int) -> Floats:
    along = np.abs(road.distance - road.distance[station])
    return np.asarray(np.minimum(along, road.length - along))


def _one_crossing(from_over: Floats, from_under: Floats, pairs: Ints) -> Ints:
    """The pairs that belong to the same crossing as the two stations measured from."""
    away = np.maximum(from_over[pairs], from_under[pairs[:, ::-1]]).min(axis=1)
    order = np.argsort(away, kind="stable")
    breaks = np.flatnonzero(np.diff(away[order], append=np.inf) > 12)
    return np.asarray(pairs[order[: breaks[0] + 1]])


def settle_crossings(layout: Layout) -> None:
    """Makes the upper road of each crossing a bridge, and tells the lower one its headroom."""
    roads, overlaps = layout.roads, find_overlaps(*layout.roads)
    firsts = np.cumsum([0, *(road.last + 1 for road in roads)])
    pairs = firsts[overlaps.roads] + overlaps.stations
    height = np.concatenate([road.height for road in roads])
    tilt = np.concatenate([np.abs(road.bank) * road.half for road in roads])
    rise = np.abs(np.diff(height[pairs], axis=1))[:, 0]
    room = rise - tilt[pairs].sum(axis=1)
    layout.faults.add(_collisions(roads, overlaps, room < HEADROOM))
    lower, upper = np.take_along_axis(pairs, np.argsort(height[pairs], axis=1), axis=1).T
    headroom, floor = np.full((2, len(height)), np.inf)
    np.minimum.at(headroom, lower, room)
    np.minimum.at(floor, upper, height[lower])
    for road, first in zip(roads, firsts, strict=False):
        own, mode = slice(first, first + road.last + 1), "wrap" if road.closed else "nearest"
        road.headroom = minimum_filter1d(headroom[own], 4 * STRIDE + 1, mode=mode)
        spans = np.maximum(road.height - minimum_filter1d(floor[own], BRIDGE_SPAN, mode=mode), 0)
        road.depth = np.maximum(road.depth, smoothed(spans, 4, road.closed))


def _collisions(roads: list[Road], overlaps: Overlaps, too_low: Bools) -> Iterator[Impossible]:
    """One for each stretch of road that runs into another."""
    owners, stations = overlaps.roads[too_low], overlaps.stations[too_low]
    fresh = np.diff(np.c_[owners[:, 0], stations[:, 0]], axis=0, prepend=[[-1, 0]])
    for pair in np.flatnonzero((fresh[:, 0] != 0) | (fresh[:, 1] > 4 * STRIDE)):
        (one, other), (here, there) = (roads[n] for n in owners[pair]), stations[pair]
        level = ", or make it a `crossing` or `two_way`" if one is other is roads[0] else ""
        yield one.fault(
            here,
            f"the road at {{}}, runs into the road at {other.place(there)}: keep their edges "
            f"{WALL_GAP:.0f} units apart, or put one {HEADROOM:.0f} units above the other{level}",
        )


def shape_faults(road: Road) -> Iterator[Impossible]:
    inner_radius = 1 / np.maximum(np.abs(road.curvature), 1e-9) - road.half
    for tightest in _worst_of_each(INNER_RADIUS - inner_radius[:-1], road.closed):
        yield road.fault(tightest, f"the road folds over at {{}}: {_why(road, tightest)}")
    slopes = np.abs(np.diff(road.height) / np.diff(road.distance)) * ~road.ledge[:-1]
    for steepest in _worst_of_each(slopes - STEEPEST, road.closed):
        grade = f"{np.ceil(100 * slopes[steepest]):.0f}%, where cars can climb {STEEPEST:.0%}"
        yield road.fault(steepest, f"the road is too steep at {{}}: {grade}")


def _worst_of_each(excess: Floats, closed: bool) -> list[int]:
    """A station for each run of them that is over a limit."""
    runs = runs_of(excess > 0)
    if closed and len(runs) > 1 and excess[0] > 0 < excess[-1]:
        runs[0] = np.append(runs[0], runs.pop())
    return [int(run[excess[run].argmax()]) for run in runs]


def _why(road: Road, station: int) -> str:
    """In the description's own numbers, which easing has changed in the road."""
    if not road.bends:
        return "the bend is too tight for the road's width"
    bend = road.bends[road.nearest_point(station)]
    least = max(bend.width / 2, road.half[station]) + INNER_RADIUS
    least = np.ceil(least + BEND_EASING**2 / least)  # easing draws a long bend in
    needs = f"a road {bend.width:.15g} wide needs {least:.0f} there"
    if bend.radius is None:
        return f"its neighbours leave no room for a large enough radius, and {needs}"
    return f"the bend's radius is {bend.radius:.15g}, and {needs}"
