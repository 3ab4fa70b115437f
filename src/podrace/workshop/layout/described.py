"""Lays out the roads of a description, and marks its features on them."""

from collections import Counter
from itertools import pairwise

import numpy as np

from podrace.support.records import Ints
from podrace.workshop.description import MOST_ROAD, Description, Impossible, Place
from podrace.workshop.layout.branches import fork_branch, pit_branch
from podrace.workshop.layout.clearance import check_shape, raise_bridges, settle_crossings
from podrace.workshop.layout.corners import point_labels, road_through
from podrace.workshop.layout.curves import smoothed, turn_between
from podrace.workshop.layout.road import STATION_STEP, Layout, Road, find_place, find_stretch

TABLE_REACH = 12.0
RAMP_LENGTH = 36.0
FOOT = 0.4  # the share of a ramp that curves up from the road, so as not to bottom the springs
FASTEST, GRAVITY = 95.0, 9.81
MOST_TURN = np.radians(4)
JUMP_HEADROOM = 16.0

SHORTEST_SECTION = 15  # stations


def flight_reach(height: float) -> float:
    """From the middle of a jump to where the fastest car has landed."""
    climb = FASTEST * height / (RAMP_LENGTH * (1 - FOOT / 2))
    seconds = (climb + np.sqrt(climb**2 + 2 * GRAVITY * height)) / GRAVITY
    return float(max(FASTEST * seconds - TABLE_REACH, TABLE_REACH + RAMP_LENGTH))


def add_jump(road: Road, station: int, height: float, what: str) -> None:
    flight = road.around(station, flight_reach(height))
    if problem := _problem(road, station, flight):
        raise Impossible(
            f"{what}, at {road.place(station)}, needs {flight_reach(height):.0f} units of "
            f"straight, open road on each side, but {problem}"
        )
    stations = road.around(station, TABLE_REACH + RAMP_LENGTH)
    away = np.abs(np.arange(len(stations)) - len(stations) // 2) * STATION_STEP
    climbed = np.clip((TABLE_REACH + RAMP_LENGTH - away) / RAMP_LENGTH, 0, 1)
    profile = np.where(climbed < FOOT, climbed**2 / (2 * FOOT), climbed - FOOT / 2)
    road.height[stations] += height * profile / profile.max()
    road.ramp[stations[:-1]] = True
    road.flight[flight] = True
    road.creases.update(stations[::3].tolist())


def _problem(road: Road, station: int, flight: Ints) -> str | None:
    if flight.min() == 0 or flight.max() == road.last:
        return "the lap line is nearer" if road.closed else f"{road.label} ends sooner"
    if np.abs(turn_between(road.heading[station], road.heading[flight])).max() > MOST_TURN:
        return "the road bends"
    if not road.walled[flight].all():
        return "a branch meets the road"
    if road.tunnel[flight].any() or road.headroom[flight].min() < JUMP_HEADROOM:
        return "a tunnel or a bridge is overhead"
    if road.ramp[flight].any():
        return "another jump is there"
    return None


def lay_out(description: Description) -> Layout:
    _check_names(description)
    points = description.road
    main = road_through("the lap", points, point_labels(points), description.width, closed=True)
    check_shape(main)
    if all(point.height is None for point in points):
        raise_bridges(main)
    layout = Layout(main)
    _add_branches(layout, description)
    for road in layout.roads:
        check_shape(road)
    _mark_stretches(layout, description)
    settle_crossings(layout)
    for number, jump in enumerate(description.jump, 1):
        road, station = find_place(layout, jump.at, f"jump {number}")
        add_jump(road, station, jump.height, f"jump {number}")
    return layout


def _check_names(description: Description) -> None:
    points = [*description.road, *(point for fork in description.fork for point in fork.road)]
    for name, count in Counter(point.name for point in points if point.name).items():
        if count > 1:
            raise Impossible(f'{count} points are named "{name}"')


def _add_branches(layout: Layout, description: Description) -> None:
    main = layout.main
    for number, fork in enumerate(description.fork, 1):
        label = f"fork {number}"
        start, end = _branch_ends(layout, label, fork.start, fork.end)
        layout.branches.append(fork_branch(main, fork, label, start, end, description.width))
        if sum(road.length for road in layout.roads) > MOST_ROAD:
            raise Impossible(f"with {label}, the track has over {MOST_ROAD:,} units of road")
    if pit := description.pit:
        start, end = _branch_ends(layout, "the pit lane", pit.start, pit.end)
        layout.branches.append(pit_branch(main, pit, start, end))
    layout.branches.sort(key=lambda branch: branch.start)
    for before, after in pairwise(layout.branches):
        if after.start != before.end and after.start < before.end + SHORTEST_SECTION:
            raise Impossible(
                f"{after.road.label} leaves at {main.place(after.start)}, "
                f"before {before.road.label} is well back on the main road"
            )


def _branch_ends(layout: Layout, label: str, leaves: Place, joins: Place | None) -> tuple[int, int]:
    main = layout.main
    road, start = find_place(layout, leaves, label)
    if road is not main:
        raise Impossible(f"{label} leaves from {road.label}, and not from the main road")
    never = f"{label} leaves at {main.place(start)}, and never rejoins"
    if joins is None:
        raise Impossible(f"{never}: give it a `to`")
    road, end = find_place(layout, joins, f"{never}: its `to`")
    if road is not main:
        raise Impossible(f"{never}: its `to` is on {road.label}")
    start = 0 if min(start, main.last - start) < SHORTEST_SECTION else start
    end = main.last if min(end, main.last - end) < SHORTEST_SECTION else end
    if end < start + SHORTEST_SECTION:
        raise Impossible(f"{never} before the lap line: its `to` is at {main.place(end)}")
    if (start, end) == (0, main.last):
        raise Impossible(f"{label} goes round the whole lap, which leaves nowhere for a checkpoint")
    return start, end


def _mark_stretches(layout: Layout, description: Description) -> None:
    for number, surface in enumerate(description.surface, 1):
        road, stations = find_stretch(layout, surface, f"surface {number}")
        road.slip[stations] = surface.slip
    for number, bridge in enumerate(description.bridge, 1):
        road, stations = find_stretch(layout, bridge, f"bridge {number}")
        road.drop[stations] = bridge.depth
    for number, canyon in enumerate(description.canyon, 1):
        road, stations = find_stretch(layout, canyon, f"canyon {number}")
        road.cliffs[stations] = canyon.height
    for number, tunnel in enumerate(description.tunnel, 1):
        road, stations = find_stretch(layout, tunnel, f"tunnel {number}")
        for station in stations[~road.walled[stations].all(axis=1)]:
            raise Impossible(f"tunnel {number} covers the junction at {road.place(station)}")
        road.tunnel[stations] = True
    for road in layout.roads:
        road.drop = smoothed(road.drop, 8, road.closed)
        road.cliffs = smoothed(road.cliffs, 12, road.closed)
