"""From faces and a route to a layout, and so to gates, lanes, path graphs and grids."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from podrace.files.track_file import Pit, StoredDirection
from podrace.support.records import Floats
from podrace.track.geometry import lengths
from podrace.track.model import Surfaces
from podrace.workshop.description import Impossible
from podrace.workshop.generator import search
from podrace.workshop.generator.corridor import FoundRoad, lap_fault, road_along, survey_for_gates
from podrace.workshop.generator.flights import GRAVITY
from podrace.workshop.generator.floor_map import FloorMap
from podrace.workshop.generator.forks import find_forks
from podrace.workshop.layout.curves import distances_along, interpolate
from podrace.workshop.layout.road import (
    LONGEST_LAP,
    SHORTEST_LAP,
    STATION_STEP,
    Layout,
    check_length,
    runs_of,
)
from podrace.workshop.race_paths import directions
from podrace.workshop.sections import grid_stations, section_ends

REACH = 500.0  # from a route, within which its roads and forks are looked for
MOST_REPEATED = 0.2  # of a lap by points. By gates, it would mean that they are out of order
ROOMY_HALF, REVERSE_JUMP_SPEED = 8.0, 50.0
ZIGZAG = 1.2  # a way from cell to cell may be this much longer than the road that it becomes
LONGEST_REVERSE = 1.15  # against the forward lap


class RoutePoint(NamedTuple):
    """Somewhere that the lap passes: a point on the road, or a gate."""

    label: str
    place: Floats
    corners: Floats | None = None  # of a gate
    way: Floats | None = None  # through it, if that is known

    @classmethod
    def at_gate(cls, label: str, corners: Floats, way: Floats | None) -> "RoutePoint":
        foot = np.append(corners[:, :2].mean(axis=0), corners[:, 2].min())
        return cls(label, foot, corners, way)


Route = list[RoutePoint]  # in driving order, from the lap line


class Lap(NamedTuple):
    main: FoundRoad
    layout: Layout

    def directions(self) -> Iterator[StoredDirection]:
        return directions(self.layout, section_ends(self.layout))


def map_floor(surfaces: Surfaces, route: Route) -> FloorMap:
    places = np.array([point.place for point in [*route, route[0]]])
    along = distances_along(places)
    check_length(along[-1], "the route", 0)
    reach = REACH
    if route[0].corners is not None:  # the road between two gates can wander anywhere
        reach = max(REACH, 2 * np.diff(along).max()) if len(route) > 2 else LONGEST_LAP / 2
    return FloorMap(surfaces, interpolate(np.arange(0, along[-1] + 1, 16), along, places), reach)


def lay_lap(
    floor: FloorMap, routes: Sequence[Route], pits: list[Pit], timed: Sequence[Floats] = ()
) -> Lap:
    """By the first of these routes that makes a lap. No fork passes by a `timed` place."""
    try:
        main, missed = _main_road(floor, routes[0])
    except Impossible:
        if routes[1:]:
            return lay_lap(floor, routes[1:], pits, timed)
        raise
    loops = survey_for_gates(main)
    gates = np.r_[main.beside(np.reshape(timed, (-1, 3)))[0], [sum(loop) // 2 for loop in loops]]
    layout = Layout(main, branches=find_forks(main, pits, gates), loops=loops)
    for stop in missed:
        if not main.flight[main.beside(stop.place[None])[0][0]]:
            where = f"{stop.label} {search.spelt(stop.place)}"
            layout.notes.append(f"{where} is not on the lap that was found")
    return Lap(main, layout)


def both_ways(
    lap: Lap, routes: Sequence[Route], pits: list[Pit], timed: Sequence[Floats] = ()
) -> list[StoredDirection]:
    """Forward, and reverse if that can be driven. If not, the lap's notes say why."""
    _require_room_for_grid(lap.main)
    made = list(lap.directions())
    if len(made) == 1:
        try:
            back = lay_lap(lap.main.floor, [*map(_reversed_route, routes)], pits, timed)
            _require_easy_reverse(back.main, lap.main)
            made.append(next(back.directions()))
        except Impossible as why:
            lap.layout.notes.append(f"there is no reverse direction: {why}")
    return made


def _require_easy_reverse(back: FoundRoad, forward: FoundRoad) -> None:
    """The track was not made for it, so a way that is barely possible is no way."""
    if back.length > LONGEST_REVERSE * forward.length:
        raise Impossible("it would have to go another way")
    if back.half.min() < 0.8 * min(forward.half.min(), ROOMY_HALF):
        raise back.fault(int(back.half.argmin()), "it would be a squeeze at {}")
    for run in runs_of(back.gap[:-1]):
        before, lip, landing = back.line()[[run[0] - 3, run[0] - 1, run[-1] + 1]]
        span, slope = len(run) * STATION_STEP, (lip[2] - before[2]) / (2 * STATION_STEP)
        fall = GRAVITY / 2 * (span / REVERSE_JUMP_SPEED) ** 2 * (1 + slope**2)
        if lip[2] + slope * span - fall < landing[2]:
            raise back.fault(run[0], "no ramp leads to the gap at {}")
    _require_room_for_grid(back)


def _require_room_for_grid(main: FoundRoad) -> None:
    behind = np.arange(grid_stations(main, False).min(), main.last)
    if len(gap := behind[main.gap[behind]]):
        raise main.fault(gap[0], "the grid would stand across a gap at {}; move the lap line")


def _reversed_route(route: Route) -> Route:
    points = [route[0], *route[:0:-1]]
    return [point._replace(way=None if point.way is None else -point.way) for point in points]


def _main_road(floor: FloorMap, route: Route) -> tuple[FoundRoad, list[search.Stop]]:
    if route[0].corners is None:
        places = np.array([point.place for point in route])
        stops = search.stops_at_points(floor, places, [point.label for point in route])
        if len(stops) > 1 and lengths(stops[-1].place - stops[0].place) < 1:
            stops.pop()
    else:
        gates = [(corners, way, label) for label, _, corners, way in route if corners is not None]
        stops = [stop for gate in gates for stop in search.stops_at_gate(floor, *gate)]
    way = search.find_lap(floor, stops)
    if not SHORTEST_LAP <= (rough := distances_along(way.points)[-1]) <= ZIGZAG * LONGEST_LAP:
        check_length(rough, "the lap")
    main = road_along(floor, way.points, "the lap", route[0].place)
    check_length(main.length, "the lap", 0)
    if fault := lap_fault(main, MOST_REPEATED if route[0].corners is None else 0):
        raise fault
    return main, way.missed
