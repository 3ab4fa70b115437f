"""Finds the roads that leave a lap and join it again: forks, short cuts and pit lanes."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import dijkstra

from podrace.files.track_file import Pit
from podrace.support.records import Floats, Ints
from podrace.track.course import NONE
from podrace.track.geometry import lengths
from podrace.workshop.description import Impossible
from podrace.workshop.generator.corridor import FoundRoad, road_along
from podrace.workshop.generator.flights import GRAVITY, flights_from
from podrace.workshop.generator.search import Stop, find_way
from podrace.workshop.layout import curves
from podrace.workshop.layout.curves import STATION_STEP
from podrace.workshop.layout.stations import Branch, Road
from podrace.workshop.race_paths import racing_line

SHORTEST_FORK = 100.0
# A fork's length, against that of the road that it stands in for. A shorter one is a cheat.
LENGTH_RANGE = (0.6, 1.6)
WIDEST_FORK, NARROWEST_FORK = 100.0, 9.0
TIGHTEST_FORK = 12.0  # a radius
MOST_LOST = 0.025  # of a lap's time, on a fork that computer cars are sent down

_MOST_TRIED = 24
_LEAD = 30  # stations that a fork shares with the lap at each end
_TOP_SPEED, _GRIP, _THRUST = 75.0, 2.0 * GRAVITY, 10.0


def find_forks(main: FoundRoad, pits: list[Pit], gates: Ints) -> list[Branch]:
    """None passes by the stations of `gates`."""
    branches: list[Branch] = []
    tried: list[Floats] = []
    line = racing_line(main)
    for leaves, joins, way in _detours(main):
        apart = way[~_is_in_sight(main, way)]
        middle = apart[len(apart) // 2 :][:1]
        is_new = not any((lengths(other - middle) < WIDEST_FORK / 2).any() for other in tried)
        if len(apart) * main.floor.cell < SHORTEST_FORK / 2 or not is_new:
            continue
        ends = [0, main.last, *(end for other in branches for end in (other.start, other.end))]
        start, end = _fork_end(main, leaves, -1, ends), _fork_end(main, joins, 1, ends)
        is_free = not ((start < gates) & (gates < end)).any()
        if is_free and all(end <= other.start or other.end <= start for other in branches):
            tried.append(apart)
            if road := _fork_road(main, start, end, apart, f"fork {len(branches) + 1}"):
                branches.append(_branch(main, line, Branch(road, start, end), pits))
            if len(tried) == _MOST_TRIED:
                break
    return sorted(branches, key=lambda branch: branch.start)


def _detours(main: FoundRoad) -> Iterator[tuple[int, int, Floats]]:
    """The ground is shared out among the stations. Where far-apart ones meet, a way joins them."""
    floor = main.floor
    own = floor.under(main.line()[:-1], 1.5, 1.5)
    stations = np.full(len(floor.points) + 1, NONE)
    stations[own] = np.arange(len(own))
    graph = floor.graph(np.arange(len(floor.points)))
    costs, before, sources = dijkstra(
        graph, indices=np.unique(own[own != NONE]), min_only=True, return_predecessors=True
    )
    owners = np.where(sources < 0, NONE, stations[np.maximum(sources, 0)])[:-1]
    first, move = np.nonzero(owners[floor.neighbours[:, :4]] > owners[:, None] + _LEAD)
    rim = np.flatnonzero(floor.is_rim & (owners != NONE))
    lips, landings, prices = flights_from(floor, rim[~_is_in_sight(main, floor.points[rim])])
    prices = np.r_[np.zeros(len(first)), prices]
    first, second = np.r_[first, lips], np.r_[floor.neighbours[first, move], landings]
    spans = (owners[second] - owners[first]) * STATION_STEP
    order = np.flatnonzero((spans >= SHORTEST_FORK) & (spans < main.length / 3))
    order = order[np.argsort((costs[first] + costs[second] + prices)[order] / spans[order])]
    places = np.c_[owners[first], owners[second]][order] // _LEAD
    for border in order[curves.first_of_each(places)][: 20 * _MOST_TRIED]:
        halves = []
        for spot in (first[border], second[border]):
            halves.append([spot])
            while (spot := before[spot]) >= 0:
                halves[-1].append(spot)
        way = floor.points[halves[0][::-1] + halves[1]]
        if LENGTH_RANGE[0] < curves.distances_along(way)[-1] / spans[border] < LENGTH_RANGE[1]:
            yield int(owners[first[border]]), int(owners[second[border]]), way


def _is_in_sight(main: FoundRoad, points: Floats) -> np.ndarray:
    """Whether a car could get to each point by driving straight across from the lap."""
    stations, offsets, heights = main.beside(points)
    right, left = main.extent[stations].T
    return np.asarray((-right <= offsets) & (offsets <= left) & (np.abs(heights) < 6))


def _fork_end(main: Road, mouth: int, way: int, ends: list[int]) -> int:
    """The nearest station beyond a fork's mouth where a gate can stand, or one that has a gate."""
    gate = min((end for end in ends if (end - mouth) * way >= 0), key=lambda end: abs(end - mouth))
    stations = np.arange(mouth + way * _LEAD, gate - way * _LEAD, way)
    return int([*stations[~main.avoid[stations]], gate][0])


def _fork_road(main: FoundRoad, start: int, end: int, apart: Floats, label: str) -> Road | None:
    floor, line = main.floor, main.line()
    calls = np.linspace(0, len(apart) - 1, 3 + len(apart) // 60).astype(int)[1:-1]
    places = np.array([line[start + 4], *apart[calls], line[end - 4]])
    spots = floor.under(places, 1.5, 1.5)
    if (spots == NONE).any():
        return None
    stops = [Stop(label, p, s[None], np.zeros(1)) for p, s in zip(places, spots, strict=True)]
    try:
        way = find_way(floor, stops)
    except Impossible:
        return None
    ends = line[start : start + 4], line[end - 3 : end + 1]
    road = road_along(floor, np.concatenate([ends[0], way.points, ends[1]]), label, None)
    own = ~_is_in_sight(main, road.line())
    is_a_road = own.any() and np.median(road.extent[own].sum(axis=1)) < WIDEST_FORK
    is_easy = np.abs(curves.smoothed(road.curvature, 2, False)).max() < 1 / TIGHTEST_FORK
    is_wide = is_a_road and road.extent[own].sum(axis=1).min() > NARROWEST_FORK / 2
    return road if is_wide and is_easy and not way.missed else None


def _branch(main: Road, line: Floats, branch: Branch, pits: list[Pit]) -> Branch:
    """A fork that is a pit lane, or is slow or narrow or has a jump, is for players only."""
    road, stations = branch.road, np.arange(branch.start, branch.end + 1)
    for pit in pits:
        centre = pit.corners.mean(axis=0)
        ours, theirs = lengths(road.line() - centre), lengths(main.line() - centre)
        road.repairs[ours.argmin()] |= ours.min() < min(theirs.min(), WIDEST_FORK / 4)
    lap = main.line(line)
    lost = _seconds(road.line(racing_line(road, line[stations]))) - _seconds(lap[stations])
    branch.is_pit = bool(road.repairs.any())
    road.label = "the pit lane" if branch.is_pit else road.label
    is_hard = 2 * road.half.min() < NARROWEST_FORK or road.flight.any()
    branch.hidden = bool(is_hard or lost > MOST_LOST * _seconds(lap))
    return branch


def _seconds(line: Floats) -> float:
    """Roughly, for a usual car."""
    along = curves.distances_along(line)
    bend = np.abs(curves.smoothed(curves.curvature_of(line[:, :2], False), 3, False))
    squares, gain = np.minimum(_GRIP / np.maximum(bend, 1e-9), _TOP_SPEED**2), 2 * _THRUST * along
    squares = np.minimum.accumulate(squares - gain) + gain
    squares = np.minimum.accumulate((squares + gain)[::-1])[::-1] - gain
    return float((np.diff(along) / np.sqrt(squares[1:])).sum())
