"""Lays out the roads of a description, and marks its features on them."""

from collections import Counter
from itertools import pairwise

import numpy as np

from podrace.workshop.description import (
    MOST_ROAD,
    Description,
    Faults,
    Impossible,
    Place,
)
from podrace.workshop.layout import hazards
from podrace.workshop.layout.branches import dead_end_branch, fork_branch, pit_branch
from podrace.workshop.layout.centre_line import CentreLine, surveyed_road
from podrace.workshop.layout.clearance import raise_bridges, settle_crossings, shape_faults
from podrace.workshop.layout.corners import point_labels, road_through
from podrace.workshop.layout.curves import smoothed
from podrace.workshop.layout.level_ground import clear_plazas, find_meetings, level_meetings
from podrace.workshop.layout.road import (
    SIDES,
    Branch,
    Layout,
    find_place,
    numbered,
    places,
    stretches,
)

SHORTEST_SECTION = 15  # stations


def lay_out(description: Description, line: CentreLine | None, faults: Faults) -> Layout:
    """It carries on past each fault for as long as there is a lap to work on."""
    points, ways = description.road, [*description.fork, *description.dead_end]
    every = [*points, *(point for way in ways for point in way.road)]
    names = Counter(point.name for point in every if point.name)
    faults.add(Impossible(f'{n} points are named "{name}"') for name, n in names.items() if n > 1)
    if line:
        main = surveyed_road(line, description)
    else:
        main = road_through(
            "the lap", points, point_labels(points), description.width, True, faults
        )
    layout = Layout(main, faults=faults, names=set(names))
    level = [crossing.at for crossing in description.crossing] + [p.at for p in description.plaza]
    level += [end for stretch in description.two_way for end in (stretch.start, stretch.end)]
    faults.add(
        Impossible(
            f'"{name}" is on a branch, and only the lap has crossings, plazas and two-way stretches'
        )
        for name in level
        if name in names and not any(point.name == name for point in points)
    )
    with faults.kept():
        meetings = find_meetings(layout, description)
        if all(point.height is None for point in points) and not any(shape_faults(main)):
            with faults.kept():
                raise_bridges(main)
        level_meetings(layout, meetings)
    _add_branches(layout, description)
    for road in layout.roads:
        faults.add(shape_faults(road))
    _mark_stretches(layout, description)
    with faults.kept():
        settle_crossings(layout)
    clear_plazas(layout)
    _add_hazards(layout, description)
    return layout


def _add_branches(layout: Layout, description: Description) -> None:
    main, width = layout.main, description.width

    def add(branches: list[Branch], branch: Branch) -> None:
        if sum(road.length for road in layout.roads) + branch.road.length > MOST_ROAD:
            raise Impossible(
                f"with {branch.road.label}, the track has over {MOST_ROAD:,} units of road"
            )
        branches.append(branch)

    for what, fork in numbered(description, "fork"):
        with layout.faults.kept():
            start, end = _branch_ends(layout, what, fork.start, fork.end)
            add(layout.branches, fork_branch(layout, fork, what, start, end, width))
    if pit := description.pit:
        with layout.faults.kept():
            start, end = _branch_ends(layout, "the pit lane", pit.start, pit.end)
            layout.branches.append(pit_branch(main, pit, start, end))
    for what, way in numbered(description, "dead_end"):
        with layout.faults.kept():
            start = _junction(layout, what, way.start)
            add(layout.dead_ends, dead_end_branch(layout, way, what, start, width))
    layout.branches.sort(key=lambda branch: branch.start)
    layout.faults.add(
        main.fault(
            after.start,
            f"{after.road.label} leaves at {{}}, "
            f"before {before.road.label} is well back on the main road",
        )
        for before, after in pairwise(layout.branches)
        if after.start != before.end and after.start < before.end + SHORTEST_SECTION
    )
    drops = main.ledge.copy()
    for branch in layout.branches:
        if not (branch.is_pit or branch.hidden or branch.road.ledge.any()):
            drops[branch.start : branch.end] = False
    layout.reversible = not drops.any()


def _junction(layout: Layout, label: str, leaves: Place) -> int:
    road, start = find_place(layout, leaves, label)
    if road is not layout.main:
        raise road.fault(start, f"{label} leaves from {road.label}, and not from the main road")
    return start


def _branch_ends(layout: Layout, label: str, leaves: Place, joins: Place | None) -> tuple[int, int]:
    main, start = layout.main, _junction(layout, label, leaves)
    never, spot = f"{label} leaves at {main.place(start)}, and never rejoins", main.plan[start]
    if joins is None:
        raise Impossible(f"{never}: give it a `to`, or make it a `dead_end`", spot)
    road, end = find_place(layout, joins, f"{never}: its `to`")
    if road is not main:
        raise Impossible(f"{never}: its `to` is on {road.label}", spot)
    start = 0 if min(start, main.last - start) < SHORTEST_SECTION else start
    end = main.last if min(end, main.last - end) < SHORTEST_SECTION else end
    if end < start + SHORTEST_SECTION:
        raise Impossible(f"{never} before the lap line: its `to` is at {main.place(end)}", spot)
    if (start, end) == (0, main.last):
        raise Impossible(f"{label} goes round the whole lap, which leaves nowhere for a checkpoint")
    return start, end


def _mark_stretches(layout: Layout, description: Description) -> None:
    for _, surface, road, stations in stretches(layout, description, "surface"):
        road.slip[stations] = surface.slip
    for _, edge, road, stations in stretches(layout, description, "open_edge"):
        hazards.open_edge(road, stations, SIDES[edge.side])
        hazards.undercut(layout, road, stations)
    for _, gap, road, station in places(layout, description, "gap"):
        hazards.undercut(layout, road, road.around(station, gap.length / 2))
    for _, bridge, road, stations in stretches(layout, description, "bridge"):
        road.depth[stations] = bridge.depth
    for _, canyon, road, stations in stretches(layout, description, "canyon"):
        road.cliffs[stations] = canyon.height
    for what, _, road, stations in stretches(layout, description, "tunnel"):
        junctions = stations[~road.walled[stations].all(axis=1)]
        layout.faults.add(
            road.fault(at, f"{what} covers the junction at {{}}") for at in junctions[:1]
        )
        road.tunnel[stations], road.open[stations] = True, False
    for road in layout.roads:
        road.depth = smoothed(road.depth, 8, road.closed)
        road.cliffs = smoothed(road.cliffs, 12, road.closed)


def _add_hazards(layout: Layout, description: Description) -> None:
    for what, jump, road, station in places(layout, description, "jump"):
        with layout.faults.kept():
            hazards.add_jump(road, station, jump.height, what)
    for what, gap, road, station in places(layout, description, "gap"):
        with layout.faults.kept():
            hazards.add_gap(road, station, gap.length, what)
    for what, obstacle, road, station in places(layout, description, "obstacle"):
        with layout.faults.kept():
            hazards.add_obstacle(layout, road, station, obstacle, what)
    for road in layout.roads:
        for lip in np.flatnonzero(road.ledge).tolist():
            with layout.faults.kept():
                hazards.add_landing(road, lip)
        hazards.ease_bounds(layout, road)
