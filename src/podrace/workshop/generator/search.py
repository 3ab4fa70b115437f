"""The cheapest way over a floor map that calls at each of a route's stops in turn.

A stop is any of the spots near a point, on whatever level, so the way itself decides between a
road and the roof over it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from podrace.support.records import Floats, Ints
from podrace.track.geometry import LEVEL, UP, dots, lengths, unit
from podrace.workshop.description import Impossible
from podrace.workshop.generator.flights import flights_from
from podrace.workshop.generator.floor_map import FloorMap
from podrace.workshop.layout.curves import distances_along, resampled

HEIGHT_TOLERANCE = 10.5
STOP_RADIUS, OFF_THE_ROAD = 16.0, 6.0
LEAST_SPACING = 50.0
PASSED_OVER = 45.0
LONGEST_GUESS = 650.0  # between two stops, once those between them are given up
# Where no way is found: how many stops to take back, and how many to pass over.
_RETRIES = ((0, 0), (0, 1), (1, 0), (0, 2), (1, 1), (2, 0), (2, 1))
_PINCH_TOLL, _LONGEST_PINCH = 4.5, 25  # spots
_NO_SPOTS = np.zeros(0, np.int64)


class Stop(NamedTuple):
    label: str
    place: Floats
    spots: Ints
    costs: Floats
    # The spots in a gate, which no way may cross in coming to this stop, or in leaving it.
    ahead: Ints = _NO_SPOTS
    behind: Ints = _NO_SPOTS
    is_gate: bool = False  # which may be any distance from the next

    def __str__(self) -> str:
        return f"{self.label} {_spelt(self.place)}"


class FoundWay(NamedTuple):
    points: Floats
    missed: list[Stop]


class _Stage(NamedTuple):
    """The ways to a stop from the one before."""

    stop: Stop
    costs: Floats  # of each of its spots, from the very start
    spots: Ints  # those that were searched
    before: Ints  # for each of them, by its place in that list

    def back_from(self, spot: int) -> Ints:
        places = [int(np.searchsorted(self.spots, spot))]
        while self.before[places[-1]] < len(self.spots):
            places.append(self.before[places[-1]])
        return self.spots[places]

    @property
    def best(self) -> int:
        return int(self.stop.spots[self.costs.argmin()])


def stops_at_points(floor: FloorMap, points: Floats, labels: list[str]) -> list[Stop]:
    """Points closer together than a car needs are passed over."""
    stops: list[Stop] = []
    for point, label in zip(points, labels, strict=True):
        if stops and lengths(point - stops[-1].place) < LEAST_SPACING and len(stops[-1].spots):
            continue
        spots = floor.within(point, STOP_RADIUS)
        offsets = floor.points[spots] - point
        apart, rise = lengths(offsets * LEVEL), np.abs(offsets[:, 2])
        kept = rise <= HEIGHT_TOLERANCE + 0.3 * apart
        kept &= (apart[kept] <= OFF_THE_ROAD).any()
        stops.append(Stop(label, point, spots[kept], (apart + 3 * rise)[kept]))
    return stops


def stops_at_gate(floor: FloorMap, corners: Floats, way: Floats | None, label: str) -> list[Stop]:
    """If the way through it is known, one stop before it and one after."""
    centre = corners.mean(axis=0)
    along = unit(max((corners - corners[0]) * LEVEL, key=lambda side: float(lengths(side))))
    ahead = np.cross(along, UP)
    ahead *= 1 if way is None else np.sign(dots(ahead, way))
    width = np.abs(dots(corners - centre, along)).max()
    spots = floor.within(centre, width + 3 * floor.cell)
    offsets, heights = floor.points[spots] - centre, floor.points[spots, 2]
    past, aside = dots(offsets, ahead) / floor.cell, np.abs(dots(offsets, along))
    foot, top = corners[:, 2].min(), corners[:, 2].max()
    inside = (aside <= width) & (heights >= foot - 4) & (heights <= top)
    costs = 0.2 * aside + np.abs(heights - foot)

    def stop(middle: float) -> Stop:
        kept = inside & (np.abs(past - middle) < 1)
        place = np.append(centre[:2] + middle * floor.cell * ahead[:2], foot)
        return Stop(label, place, spots[kept], costs[kept], is_gate=True)

    own = stop(0)
    if way is None:
        return [own]
    return [stop(-2)._replace(ahead=own.spots), stop(2)._replace(behind=own.spots)]


def find_lap(floor: FloorMap, stops: list[Stop]) -> FoundWay:
    """From the first stop round to it again."""
    first = stops[0]
    if not len(first.spots):
        raise Impossible(f"{first} is the lap line, and {_has_no_floor(floor, first)}")
    stages, missed = _stages(floor, [*stops, first])
    spots = _spots_to(stages, stages[-1].best)
    if np.isfinite(stages[-1].costs[first.spots == spots[0]]).all():
        spots = _spots_to(stages, spots[0])
    if spots[0] != spots[-1]:
        pinned = first._replace(spots=spots[-1:], costs=np.zeros(1))
        stages, missed = _stages(floor, [pinned, *stops[1:], pinned])
        spots = _spots_to(stages, stages[-1].best)
    return FoundWay(floor.points[spots], missed)


def find_way(floor: FloorMap, stops: list[Stop]) -> FoundWay:
    stages, missed = _stages(floor, stops)
    return FoundWay(floor.points[_spots_to(stages, stages[-1].best)], missed)


def _spots_to(stages: list[_Stage], end: int) -> Ints:
    pieces = [np.array([end])]
    for stage in stages[:0:-1]:
        pieces.append(stage.back_from(pieces[-1][-1]))
    spots = np.concatenate(pieces)[::-1]
    return np.asarray(spots[np.diff(spots, prepend=-1) != 0])


def _stages(floor: FloorMap, stops: list[Stop]) -> tuple[list[_Stage], list[Stop]]:
    """A stop in mid-air has no spots, or only those of a pit with no way out, and is missed."""
    usable = [stop for stop in stops if len(stop.spots)]
    stages, due = [_Stage(stops[0], stops[0].costs, _NO_SPOTS, _NO_SPOTS)], 1
    while due < len(usable):
        for back, over in _RETRIES:
            if back < len(stages) and due + over < len(usable):
                start, stop = stages[-1 - back], usable[due + over]
                between = stops[_place_of(start.stop, stops, 0) + 1 : _place_of(stop, stops, 1)]
                if stage := _stage_past(floor, start, between, stop):
                    stages, due = [*stages[: len(stages) - back], stage], due + over + 1
                    break
        else:
            following = stops[_place_of(stages[-1].stop, stops, 0) + 1]
            raise _stuck(floor, stages[-1], usable[due], following)
    reached = {id(stage.stop) for stage in stages}
    return stages, [stop for stop in stops if id(stop) not in reached]


def _stage_past(floor: FloorMap, start: _Stage, between: list[Stop], stop: Stop) -> _Stage | None:
    """It must pass over those stops, or it might be a way round the lap backwards."""
    if between and not stop.is_gate and lengths(stop.place - start.stop.place) > LONGEST_GUESS:
        return None
    stage = _stage(floor, start, stop)
    if stage and between:
        way = resampled(floor.points[stage.back_from(stage.best)]) * LEVEL
        gaps = [lengths(way - each.place * LEVEL).min() for each in between if len(each.spots)]
        return stage if max(gaps, default=0) < PASSED_OVER else None
    return stage


def _place_of(stop: Stop, stops: list[Stop], first: int) -> int:
    return next(n for n in range(first, len(stops)) if stops[n] is stop)


def _stage(floor: FloorMap, start: _Stage, stop: Stop) -> _Stage | None:
    """Looks close by at first; then further afield; and only then for jumps."""
    span = float(lengths(stop.place - start.stop.place))
    trials = [
        (60 + span / 4, False, 1.5 * span + 60),
        (200 + span / 2, False, 2 * span + 200),
        (200 + span / 2, True, 3 * span + 400),
    ]
    if stop.is_gate:
        trials[-1] = (np.inf, True, np.inf)
    for margin, flying, longest in trials:
        stage, _ = _search(floor, start, stop, span / 2 + margin, flying)
        if (length := _length(floor, stage)) < longest:
            way = stage.back_from(stage.best)
            pinch = way[floor.toll[way] > _PINCH_TOLL]
            if flying or not 0 < len(pinch) < _LONGEST_PINCH:
                return stage
            # Over a kicker is better than a squeeze past it.
            near = np.concatenate([floor.within(floor.points[spot], 4.0) for spot in pinch])
            around = stop._replace(ahead=np.r_[stop.ahead, near])
            over, _ = _search(floor, start, around, span / 2 + margin, True)
            return over._replace(stop=stop) if _length(floor, over) < length + 30 else stage
    return None


def _length(floor: FloorMap, stage: _Stage) -> float:
    if not np.isfinite(stage.costs).any():
        return np.inf
    return float(distances_along(floor.points[stage.back_from(stage.best)])[-1])


def _search(
    floor: FloorMap, start: _Stage, stop: Stop, radius: float, flying: bool
) -> tuple[_Stage, Ints]:
    """The stage, and all the spots that it could reach."""
    is_live = np.isfinite(start.costs)
    sources, arrears = start.stop.spots[is_live], start.costs[is_live] - start.costs.min() + 1
    spots = floor.within((start.stop.place + stop.place) / 2, radius)
    spots = spots[~np.isin(spots, np.r_[start.stop.behind, stop.ahead])]
    spots = np.unique(np.r_[spots, sources, stop.spots])
    graph, origin = floor.graph(spots), len(spots)
    extra = (np.full(len(sources), origin), np.searchsorted(spots, sources))
    graph = graph + csr_array((arrears, extra), graph.shape)
    costs, before = dijkstra(graph, indices=origin, return_predecessors=True)
    flown = np.zeros(len(spots), np.bool_)
    # Each round reaches what is one more flight away.
    for _ in range(3 * flying):
        fresh = np.isfinite(costs[:-1]) & ~flown
        flown |= fresh
        lips, landings, prices = flights_from(floor, spots[fresh])
        kept = np.flatnonzero(np.isin(landings, spots))
        kept = kept[np.argsort(prices[kept])]
        ends = np.searchsorted(spots, [lips[kept], landings[kept]])
        ends, cheapest = np.unique(ends, axis=1, return_index=True)
        graph = graph + csr_array((prices[kept[cheapest]], tuple(ends)), graph.shape)
        costs, before = dijkstra(graph, indices=origin, return_predecessors=True)
        if np.isfinite(costs[np.searchsorted(spots, stop.spots)]).any():
            break
    totals = costs[np.searchsorted(spots, stop.spots)] + stop.costs
    return _Stage(stop, totals, spots, before), spots[np.isfinite(costs[:-1])]


def _stuck(floor: FloorMap, start: _Stage, stop: Stop, following: Stop) -> Impossible:
    """`following` is the very next stop, and `stop` the next that has spots."""
    aside = "" if following is stop else f"{following} {_has_no_floor(floor, following)}"
    if aside and lengths(stop.place - start.stop.place) > LONGEST_GUESS:
        return Impossible(aside)
    radius = float(lengths(stop.place - start.stop.place)) / 2 + 60
    reached = floor.points[_search(floor, start, stop, radius, False)[1]]
    nearest = reached[lengths(reached - stop.place).argmin()]
    return Impossible(
        f"no car can get from {start.stop} to {stop}: "
        f"the way ends at {_spelt(nearest)}, at a wall, a ledge or a gap too wide to jump"
        + (aside and f". Between them, {aside}")
    )


def _has_no_floor(floor: FloorMap, stop: Stop) -> str:
    spots = floor.within(stop.place, OFF_THE_ROAD)
    if not len(spots):
        return "is not over any floor. Routes have +Z up: a mesh's (x, y, z) is (x, -z, y)"
    heights = floor.points[spots, 2]
    nearest = heights[np.abs(heights - stop.place[2]).argmin()]
    return f"is over 10 units from the nearest floor, which is at a height of {nearest:.0f}"


def _spelt(point: Floats) -> str:
    return "({}, {}, {})".format(*np.rint(point).astype(int))
