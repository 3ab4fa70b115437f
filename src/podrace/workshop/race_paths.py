"""The racing line, the lanes and the path graph of a layout, in both directions."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicSpline
from scipy.ndimage import binary_dilation
from scipy.sparse.linalg import spsolve

from podrace.files.track_file import (
    Driver,
    Pit,
    StoredDirection,
    StoredLane,
    StoredLink,
    StoredNode,
    StoredPaths,
)
from podrace.support.records import Floats, Ints
from podrace.track.choices import Difficulty
from podrace.track.course import PIT_LANE, RECOVERY_LANE, SHORT_CUT_LANE
from podrace.track.geometry import RIDE_HEIGHT
from podrace.workshop.layout.curves import STATION_STEP, distances_along, interpolate, smoothed
from podrace.workshop.layout.stations import WALL_MARGIN, Branch, Layout, Road, check_length
from podrace.workshop.sections import gates_of, grid_slots

STRIDE = 3  # stations between the points that are solved for
CENTRING = 2e-6  # draws the line to the middle of a long straight
FLIGHT_CENTRING = 1e-2  # nobody can steer in the air
PINNED = 1e3
NEWTON_STEPS = 24

POINT_SPACING = 12.0
MOST_SAG = 0.4  # points close up in a hairpin, so that the line between them keeps off the wall
CLIFF = 1.2  # a fall between two stations, by a drop whose lip may lie aslant
LIP_ROOM = 2.0  # a point lies this far before a drop, and none on its face
ORDINARY_LANE = 0
MIDDLE_LEVEL = 5
# Where each level lies across the road, from -1 at the right to 1 at the left.
LEANINGS = {1: 1.0, 2: -0.72, 3: 0.44, 4: -0.15, 5: 0.15, 6: -0.44, 7: 0.72, 8: -1.0}
FORK_LEVELS = (3, 6, 8)
SECRET_LEVEL = 9  # no driver has it, so a short cut is never anyone's usual way
# The share of the racing line in a lane; the rest is the level's own place across the road.
COMMITMENT = {Difficulty.EASY: 0.45, Difficulty.NORMAL: 0.6, Difficulty.HARD: 0.75}

PIT_HEIGHT = 4.0
# Name, lane level, and behaviour on easy, normal and hard. The first car is left for the player.
DRIVERS = (
    ("Pele", 4, (2, 3, 3)),
    ("Loki", 3, (2, 3, 3)),
    ("Amirani", 7, (1, 2, 3)),
    ("Marduk", 2, (1, 2, 2)),
    ("Surt", 6, (2, 2, 3)),
    ("Maui", 1, (1, 1, 2)),
    ("Zamama", 8, (1, 1, 2)),
)


def lane_room(road: Road) -> tuple[Floats, Floats]:
    """The middle of where lanes may lie, and how far to either side. It closes in on a jump."""
    flight = smoothed(road.flight.astype(np.float64), 30 / STATION_STEP, road.closed)
    right, left = np.minimum(road.half - WALL_MARGIN, road.bounds.T)
    return (left - right) / 2, (left + right) / 2 * (1 - 0.3 * flight)


def second_differences(count: int, closed: bool) -> sparse.csr_array:
    """The matrix that gives how a line of so many points bends."""
    middles = np.arange(count) if closed else np.arange(1, count - 1)
    rows = sparse.eye_array(count, format="csr")
    return rows[middles - 1] - 2 * rows[middles] + rows[(middles + 1) % count]


def racing_line(road: Road, beside: Floats | None = None) -> Floats:
    """An offset for each station. An open road starts and ends on the line `beside` it."""
    stations = np.arange(0, road.last + (not road.closed), STRIDE)
    count, (middle, room) = len(stations), lane_room(road)
    plan = road.line(middle)
    bend = second_differences(count, road.closed)
    pull, target = np.where(road.flight[stations], FLIGHT_CENTRING, CENTRING), np.zeros(count)
    if beside is not None:
        pull[[0, 1, -2, -1]] = PINNED
        ends = [0, STRIDE, -1 - STRIDE, -1]
        target[[0, 1, -2, -1]] = beside[ends] - middle[ends]
    stiffness, force = sparse.diags_array(pull), -pull * target
    for axis in (0, 1):
        moved = bend @ sparse.diags_array(road.left[stations, axis])
        stiffness = stiffness + moved.T @ moved
        force += moved.T @ (bend @ plan[stations, axis])
    offsets = _least_within(stiffness.tocsc(), force, room[stations])
    if road.closed:
        stations, offsets = np.append(stations, road.last), np.append(offsets, offsets[0])
    spline = CubicSpline(stations, offsets, bc_type="periodic" if road.closed else "natural")
    return np.asarray(middle + np.clip(spline(np.arange(road.last + 1)), -room, room))


def _least_within(stiffness: sparse.csc_array, force: Floats, room: Floats) -> Floats:
    """Minimises x·Kx/2 + f·x for |x| < room, by a primal-dual interior-point method."""
    x = np.zeros(len(room))
    signs = np.array([[-1.0], [1.0]])
    pressure = np.full((2, len(room)), 0.1)  # from each wall
    for _ in range(NEWTON_STEPS):
        slack = room - signs * x
        barrier = max(0.2 * float((slack * pressure).mean()), 1e-9)
        system = stiffness + sparse.diags_array((pressure / slack).sum(axis=0))
        downhill = -(stiffness @ x + force + (signs * barrier / slack).sum(axis=0))
        step = spsolve(system.tocsc(), downhill, permc_spec="NATURAL")
        change = (barrier + pressure * signs * step) / slack - pressure
        overshoot = max((signs * step / slack).max(), (-change / pressure).max())
        share = 0.98 / max(overshoot, 0.98)
        x, pressure = x + share * step, pressure + share * change
    return x


class LaneLine(NamedTuple):
    level: int
    type: int
    points: Floats


class Way(NamedTuple):
    """One way through a section. Its last lane runs down the middle, and carries the values."""

    lanes: list[LaneLine]
    shares: Floats  # how much of the way lies behind each point of that lane


def section_ways(layout: Layout, ends: list[int], reverse: bool) -> list[list[list[Way]]]:
    """For each difficulty and section: the main road, and then any branch.

    They always run forwards. Those for `reverse` leave out the ways that have a drop.
    """
    main, branches = layout.main, {branch.start: branch for branch in layout.branches}
    across = np.array([racing_line(main), *lane_room(main)])
    sections = []
    for start, end in pairwise(ends):
        stations, branch = np.arange(start, end + 1), branches.get(start)
        is_barred = reverse and main.ledge[start:end].any()
        ways, diverted = [], []
        if branch and not (reverse and branch.road.ledge.any()):
            road = branch.road
            own = np.array([racing_line(road, across[0, stations]), *lane_room(road)])
            if branch.hidden and not branch.is_pit:
                diverted = [SECRET_LEVEL]
            elif not branch.is_pit:
                diverted = list(LEANINGS if is_barred else FORK_LEVELS)
            worth = _worth(branch, main) if branch.hidden else None
            ways.append(partial(_way, road, np.arange(road.last + 1), own, diverted, worth))
        if not is_barred:
            levels = [level for level in LEANINGS if level not in diverted]
            ways.insert(0, partial(_way, main, stations, across[:, stations], levels, None))
        sections.append(ways)
    return [[[way(share) for way in ways] for ways in sections] for share in COMMITMENT.values()]


def _worth(branch: Branch, main: Road) -> Floats:
    """Shares of a short cut, and of the section. It gains only while off the road."""
    road, section = branch.road, main.distance[branch.end] - main.distance[branch.start]
    apart = road.distance[~road.shared][[0, -1]]
    mouths = np.minimum([apart[0], road.length - apart[1]], 0.4 * section)
    return np.array([[0, mouths[0] / n, 1 - mouths[1] / n, 1] for n in (road.length, section)])


def _way(
    road: Road, stations: Ints, across: Floats, levels: list[int], worth: Floats | None, pull: float
) -> Way:
    """`pull` is the share of the racing line in its lanes."""
    (line, middle, room), is_pit = across, road.repairs[stations].any()
    for_bends = np.sqrt(np.abs(road.curvature[stations]) / (8 * MOST_SAG))
    density = np.maximum(for_bends, 1 / POINT_SPACING)
    is_by_a_ledge = binary_dilation(road.ledge[stations[:-1]], iterations=6)

    def sampled(offsets: Floats) -> tuple[Floats, Floats]:
        points = road.surface(stations, offsets, RIDE_HEIGHT)
        along = distances_along(points)
        counted = np.append(0, np.cumsum(np.diff(along) * (density[1:] + density[:-1]) / 2))
        count = max(2, round(counted[-1]))
        at = np.interp((np.arange(count) + 0.5) * counted[-1] / count, counted, along)
        falls = is_by_a_ledge & (np.diff(points[:, 2]) < -CLIFF)
        for lip in np.flatnonzero(road.ledge[stations[:-1]] | falls)[::-1]:
            is_on_the_face = (along[lip] - 2 * LIP_ROOM < at) & (at < along[lip + 1])
            at = np.union1d(at[~is_on_the_face], max(along[lip] - LIP_ROOM, 0.0))
        return interpolate(at, along, points), at / along[-1]

    lanes = []
    for level in levels:
        offsets = pull * line + (1 - pull) * LEANINGS[min(level, max(LEANINGS))] * room
        kind = SHORT_CUT_LANE if level == SECRET_LEVEL else ORDINARY_LANE
        lanes.append(LaneLine(level, kind, sampled(offsets + (1 - pull) * middle)[0]))
    if is_pit:
        lanes.append(LaneLine(MIDDLE_LEVEL - 1, PIT_LANE, sampled(pull * line)[0]))
    points, shares = sampled(middle)
    lanes.append(LaneLine(MIDDLE_LEVEL, PIT_LANE if is_pit else RECOVERY_LANE, points))
    return Way(lanes, shares if worth is None else np.interp(shares, worth[0], worth[1]))


def drivers() -> list[list[Driver]]:
    cars = list(enumerate(DRIVERS, 2))
    return [
        [Driver(name, level, moods[difficulty], str(car)) for car, (name, level, moods) in cars]
        for difficulty in range(len(Difficulty))
    ]


def pits(layout: Layout) -> list[Pit]:
    zones = []
    for road in (branch.road for branch in layout.branches if branch.is_pit):
        inside = np.flatnonzero(road.repairs)
        stations = np.array([inside[0], inside[-1] + 1, inside[-1] + 1, inside[0]])
        zones.append(Pit(road.surface(stations, road.half[stations] * [-1, -1, 1, 1]), PIT_HEIGHT))
    return zones


def directions(layout: Layout, ends: list[int]) -> Iterator[StoredDirection]:
    """Forward, and then reverse if the layout has it."""
    main = layout.main
    middle = main.line(above=RIDE_HEIGHT)
    driven = distances_along(middle)[ends]
    check_length(driven[-1], "the lap, with its slopes,")
    ways = section_ways(layout, ends, reverse=False)
    paths = [_paths(sections, middle[ends], driven[-1] - driven) for sections in ways]
    yield StoredDirection(*gates_of(layout, ends, False), grid_slots(main, False), [*paths])
    if layout.reversible:
        if any(road.ledge.any() for road in layout.roads):
            ways = section_ways(layout, ends, reverse=True)
        paths = [_paths(_reversed(each), middle[ends][::-1], driven[::-1]) for each in ways]
        yield StoredDirection(*gates_of(layout, ends, True), grid_slots(main, True), [*paths])


def _reversed(sections: list[list[Way]]) -> list[list[Way]]:
    def turned(way: Way) -> Way:
        lanes = [LaneLine(lane.level, lane.type, lane.points[::-1]) for lane in way.lanes]
        return Way(lanes, 1 - way.shares[::-1])

    return [[turned(way) for way in ways] for ways in reversed(sections)]


def _paths(sections: list[list[Way]], gates: Floats, to_go: Floats) -> StoredPaths:
    """Lanes, nodes and links all count from 1."""
    nodes = [StoredNode(at, float(value), [], []) for at, value in zip(gates, to_go, strict=True)]
    links: list[StoredLink] = []
    lines: list[Floats] = []
    stored: list[list[StoredLane]] = []
    first = 0
    for index, ways in enumerate(sections):
        stored.append([])
        for way in ways:
            for lane in way.lanes:
                stored[-1].append(StoredLane(lane.level, first, len(lane.points), lane.type))
                lines.append(lane.points)
                first += len(lane.points)
            numbers = list(range(len(lines) - len(way.lanes) + 1, len(lines) + 1))
            values = to_go[index] + way.shares * (to_go[index + 1] - to_go[index])
            links.append(StoredLink(index + 1, index + 2, numbers, numbers[-1], values))
            nodes[index].out_links.append(len(links))
            nodes[index + 1].in_links.append(len(links))
    return StoredPaths(np.concatenate(lines), stored, float(to_go[0]), nodes, links)
