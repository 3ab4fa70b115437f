"""Level crossings, two-way stretches and plazas: where passes of the lap share one pavement."""

from itertools import pairwise, permutations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.ndimage import binary_dilation

from podrace.support.records import Floats, Ints
from podrace.workshop.description import Impossible
from podrace.workshop.layout.branches import on_road
from podrace.workshop.layout.clearance import HEADROOM, WALL_GAP, find_overlaps
from podrace.workshop.layout.curves import STATION_STEP, circle, even_stations, runs_of, smoothstep
from podrace.workshop.layout.stations import LEFT, RIGHT, SIGNS, Disc, Layout, Road

APRON = 5  # stations of level road beyond the shared part
LEVELLING = 90.0  # the distance in which the road takes its own height again
CROSSING_REACH = 50.0  # from the place that names a crossing
LAYER = 0.04  # each pavement lies this far under the one before, so that only one shows
FLUSH = 0.25  # walls cross by this much; parallel ones so near are one, the earlier pass's
HALF_A_CARRIAGEWAY_GAP = 2.4  # from oncoming lanes to the line between them

Meeting = list[Ints]  # the stations of each pass


def find_meetings(layout: Layout) -> list[Meeting]:
    """Marks the ground that the description asks to be shared. Other overlaps stay faults."""
    main, description = layout.main, layout.description
    level = [crossing.at for crossing in description.crossing] + [p.at for p in description.plaza]
    level += [end for stretch in description.two_way for end in (stretch.start, stretch.end)]
    if not level:
        return []
    on_branches = layout.names - {point.name for point in description.road}
    only = "is on a branch, and only the lap has crossings, plazas and two-way stretches"
    layout.faults.add(Impossible(f'"{name}" {only}') for name in level if name in on_branches)
    pairs = find_overlaps(main).stations
    pairs = pairs[np.abs(np.diff(main.height[pairs], axis=1))[:, 0] < HEADROOM]
    overlapping = np.isin(np.arange(main.last + 1), pairs)
    asked = _add_plazas(layout)
    links = np.vstack([pairs, *(np.c_[each, np.full(len(each), each[0])] for each in asked)])
    named = {what: main.around(at, CROSSING_REACH) for what, *_, at in layout.places("crossing")}
    named |= {what: stations for what, *_, stations in layout.stretches("two_way")}
    for what, stations in named.items():
        if overlapping[stations].any():
            asked.append(stations[overlapping[stations]])
        else:
            cause = f"but no other part of the lap passes there within {HEADROOM:.0f} of its height"
            middle = stations[len(stations) // 2]
            layout.faults.add([main.fault(middle, f"{what} is at {{}}, {cause}")])
    runs = runs_of(binary_dilation(np.isin(np.arange(main.last + 1), links), iterations=APRON))
    run_of = np.searchsorted([run[-1] for run in runs], np.arange(main.last + 1))
    groups = DisjointSet(range(len(runs)))
    for one, other in np.unique(run_of[links], axis=0).tolist():
        groups.merge(one, other)
    wanted = {groups[run] for stations in asked for run in run_of[stations].tolist()}
    meetings = [[runs[run] for run in sorted(groups.subset(group))] for group in sorted(wanted)]
    for passes in meetings:
        main.meets[np.concatenate(passes)] = True
        layout.loops += [(int(one[-1]), int(other[0])) for one, other in pairwise(passes)]
    main.avoid |= main.meets
    # A pass that meets itself has a loop with nowhere for a gate, which will be refused.
    hairpins = pairs[(run_of[pairs[:, 0]] == run_of[pairs[:, 1]]) & main.meets[pairs[:, 0]]]
    layout.loops += [(int(start), int(end)) for start, end in hairpins[:1]]
    if main.meets[[0, -1]].any():
        raise main.fault(0, "the lap line, at {}, is on a crossing, a two-way stretch or a plaza")
    return meetings


def _add_plazas(layout: Layout) -> list[Ints]:
    """Returns the lap's stations on each."""
    main, covered = layout.main, []
    for what, plaza, _, station in layout.places("plaza"):
        with layout.faults.kept():
            if plaza.radius < main.half[station] + 8:
                raise main.fault(station, f"{what}, at {{}}, is hardly wider than its road")
            disc = Disc(main.surface(station), plaza.radius)
            sides = len(even_stations(np.pi * disc.radius)) - 1
            plan = disc.centre[:2] + circle(sides) * disc.radius / 2
            ring = Road(what, plan, np.full(len(plan), disc.radius / 2), closed=True)
            ring.walled[:, LEFT] = False
            layout.plazas[ring] = disc
            is_level = np.abs(main.height - disc.centre[2]) < HEADROOM
            is_on = _within(disc, main.plan) > -main.half - WALL_GAP
            covered.append(np.flatnonzero(is_on & is_level))
    return covered


def _within(disc: Disc, points: Floats) -> Floats:
    return np.asarray(disc.radius - np.linalg.norm(points[:, :2] - disc.centre[:2], axis=1))


def level_meetings(layout: Layout, meetings: list[Meeting]) -> None:
    """Lays each in one plane, and takes away the walls within it."""
    main = layout.main
    levels: dict[tuple[int, int], float] = {}
    for passes in meetings:
        stations = np.concatenate(passes)
        level = main.height[stations].mean()
        levels |= {(run[0], run[-1]): level - LAYER * rank for rank, run in enumerate(passes)}
        plazas = {
            ring: disc
            for ring, disc in layout.plazas.items()
            if np.linalg.norm(main.line()[stations] - disc.centre, axis=1).min() < HEADROOM
        }
        for ring, disc in plazas.items():
            ring.height[:] = disc.centre[2] = level - LAYER * len(passes)
            rim = ring.line(ring.edge(RIGHT))
            depth = np.max([_depth_in(main, run, rim) for run in passes], axis=0)
            _cut_wall(ring, np.arange(ring.last + 1), RIGHT, depth - FLUSH)
        for run in passes:
            _open_pass(main, run, passes, list(plazas.values()))
        for run, other in permutations(passes, 2):
            _mind_the_other(main, run, other)
    _ease_into(main, levels)


def _ease_into(road: Road, levels: dict[tuple[int, int], float]) -> None:
    runs = sorted(levels)
    for before, after in zip(runs, runs[1:] + runs[:1], strict=True):
        stations = np.arange(before[1], after[0] + road.last * (after <= before) + 1) % road.last
        along = np.arange(len(stations)) * STATION_STEP
        fade = 1 - smoothstep(0, min(LEVELLING, along[-1]), along)
        own = road.height[stations]
        road.height[stations] += fade * (levels[before] - own) + fade[::-1] * (levels[after] - own)
        road.bank[stations] *= 1 - fade - fade[::-1]
    for (first, last), level in levels.items():
        road.height[first : last + 1], road.bank[first : last + 1] = level, 0
    road.height[-1], road.bank[-1] = road.height[0], road.bank[0]


def _depth_in(road: Road, stations: Ints, points: Floats) -> Floats:
    """How far each point is inside a piece of road."""
    nearest, offset, _ = on_road(road, stations, points)
    beyond = np.abs(((points[:, :2] - road.plan[nearest]) * road.heading[nearest]).sum(axis=1))
    return np.asarray(np.minimum(road.half[nearest] - np.abs(offset), 3 * STATION_STEP - beyond))


def _open_pass(road: Road, run: Ints, passes: Meeting, plazas: list[Disc]) -> None:
    for side in (RIGHT, LEFT):
        edge = road.surface(run, road.edge(side)[run])
        depths = [np.full(len(run), -1e3), *(_within(disc, edge) - FLUSH for disc in plazas)]
        for other in (other for other in passes if other is not run):
            headings = road.heading[run] * road.heading[on_road(road, other, edge)[0]]
            yields = (run[0] > other[0]) & (np.abs(headings.sum(axis=1)) > 0.99)
            depths.append(_depth_in(road, other, edge) + np.where(yields, FLUSH, -FLUSH))
        _cut_wall(road, run, side, np.max(depths, axis=0))


def _cut_wall(road: Road, stations: Ints, side: int, depth: Floats) -> None:
    """Leaves out what has a depth, and slides each loose end to where that begins."""
    cut = (depth[:-1] > 0) & (depth[1:] > 0)
    road.walled[stations[:-1][cut], side] = False
    for pieces in runs_of(cut):
        for end, step in ((pieces[0], -1), (pieces[-1] + 1, 1)):
            if 0 <= end + step < len(depth):
                share = depth[end] / (depth[end] - depth[end + step])
                road.slide[stations[end], side] = step * share


def _mind_the_other(road: Road, run: Ints, other: Ints) -> None:
    """Marks where another pass crosses this one, and keeps lanes apart where it is oncoming."""
    nearest, offset, _ = on_road(road, other, road.plan[run])
    agreement = (road.heading[run] * road.heading[nearest]).sum(axis=1)
    road.crossed[run] |= (np.abs(agreement) < 0.7) & (_depth_in(road, other, road.plan[run]) > 0)
    apart = np.linalg.norm(road.plan[run] - road.plan[nearest], axis=1)
    oncoming = (agreement < -0.8) & (apart < road.half[run] + road.half[nearest])
    # Each sees the other on the same side. If they lie on one line, they keep right.
    side = LEFT if offset[oncoming].sum() > -1 else RIGHT
    room = np.where(oncoming & (SIGNS[side] * offset > -1), SIGNS[side] * offset / 2, np.inf)
    road.bounds[run, side] = np.minimum(road.bounds[run, side], room - HALF_A_CARRIAGEWAY_GAP)


def clear_plazas(layout: Layout) -> None:
    """Refuses whatever else is on a plaza, and keeps its wall under any road above."""
    for ring, disc in layout.plazas.items():
        for road in (*layout.roads, *(other for other in layout.plazas if other is not ring)):
            near = _within(disc, road.plan) > -road.half - WALL_GAP
            above = road.height - np.abs(road.bank) * road.half - disc.centre[2]
            near &= ~(road.meets & (np.abs(above) < 1))
            ring.headroom = np.minimum(ring.headroom, above[near].min(initial=np.inf))
            for station in np.flatnonzero(near & (above < HEADROOM))[:1]:
                layout.faults.add([road.fault(station, f"{ring.label} runs into the road at {{}}")])
