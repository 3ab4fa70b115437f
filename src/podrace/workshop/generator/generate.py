"""From faces and a route, or a track's own gates, to a layout; and so to lanes, paths and grids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from podrace.files.track_file import (
    END_OF_CHAIN,
    EventType,
    Pit,
    StoredDirection,
    StoredEvent,
    StoredGate,
    TrackFile,
)
from podrace.support.records import Floats
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NONE
from podrace.track.decode.decoder import NO_PATHS, decode_track
from podrace.track.decode.event_chains import OEM_NEW_SECTION, TIMING, named_event
from podrace.track.decode.gate_decoder import GateSides, orient_gates, read_gates
from podrace.track.decode.graph import decode_graph
from podrace.track.geometry import dots, lengths
from podrace.track.model import Direction, Findings, Surfaces, Track
from podrace.workshop.description import Impossible, blaming
from podrace.workshop.generator import search
from podrace.workshop.generator.corridor import FoundRoad, lap_fault, road_along, survey_for_gates
from podrace.workshop.generator.flights import GRAVITY
from podrace.workshop.generator.floor_map import FloorMap
from podrace.workshop.generator.forks import find_forks
from podrace.workshop.layout.curves import STATION_STEP, distances_along, interpolate, runs_of
from podrace.workshop.layout.stations import LONGEST_LAP, SHORTEST_LAP, Layout, check_length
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


@dataclass
class Lap(Layout):
    main: FoundRoad

    def directions(self) -> Iterator[StoredDirection]:
        return directions(self, section_ends(self))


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
    lap = Lap(main, branches=find_forks(main, pits, gates), loops=loops)
    for stop in missed:
        if not main.flight[main.beside(stop.place[None])[0][0]]:
            lap.notes.append(f"{stop} is not on the lap that was found")
    return lap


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
            lap.notes.append(f"there is no reverse direction: {why}")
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


def generated_direction(file: TrackFile, track: Track, reverse: bool) -> Direction:
    """The direction, decoded as if the file had race paths. `track` is the file as decoded."""
    stored = replace(file.directions[reverse], grid=track.direction(reverse).grid)
    read = read_gates(file, stored, Findings()).sides
    gates = orient_gates(read, decode_graph(NO_PATHS, Findings()), stored.grid, Findings())
    lines = [number for number, gate in enumerate(gates) if gate.runs(LAP_LINE)]
    line = min(lines, key=lambda number: gates[number].distances(stored.grid[:, 0]).min())
    routes = _routes(gates, line, stored.timing_gates)
    with blaming(track.source):
        timed = [point.place for point in routes[-1]]
        lap = lay_lap(map_floor(track.surfaces, routes[-1]), routes, file.pits, timed)
        made = next(lap.directions())
    is_turned = dots(read[line].forwards(LAP_LINE), gates[line].forwards(LAP_LINE)) < 0
    alone = replace(file, directions=[stored])
    add_paths(alone, 0, made, line, LAP_LINE in read[line].along, bool(is_turned))
    return decode_track(alone, track.name, track.source).direction()


def _routes(gates: list[GateSides], line: int, listed: list[int]) -> list[Route]:
    """By the sections' gates too, in case those are in order; else by the timing gates alone."""

    def route(numbers: list[int]) -> Route:
        points, last = [], None
        for number in numbers:
            gate = gates[number]
            if last is None or not gate.is_abreast_of(last):  # or it is on the other branch
                way, last = None if gate.role is None else gate.way_through(gate.role), gate
                points.append(RoutePoint.at_gate(f"gate {number}", gate.corners, way))
        return points

    onward = [*range(line + 1, len(gates)), *range(line)]
    onward = [n for n in onward if gates[n].runs(CHECKPOINT) or gates[n].runs(NEW_SECTION)]
    in_file = [number for number in onward if gates[number].runs(CHECKPOINT)]
    timed = [number for number in dict.fromkeys(listed) if number in in_file] or in_file
    routes = [route([line, *onward])] if timed == in_file != onward else []
    return [*routes, route([line, *timed])]


def add_paths(
    file: TrackFile, index: int, made: StoredDirection, line: int, along: bool, turned: bool
) -> None:
    """Gives a direction the paths and section gates of `made`, in place of any that it had.

    Its lap line is gate `line`, whose positive chain counts a lap if `along`. In a `turned` file,
    positive chains are for crossings against the normal.
    """

    def without_sections(events: list[StoredEvent]) -> list[StoredEvent]:
        starts = [TIMING.get(named_event(file, event).key) == NEW_SECTION for event in events]
        return [e._replace(type=NONE) if s else e for e, s in zip(events, starts, strict=True)]

    own = file.directions[index]
    events, file.macro_events = without_sections(own.events), without_sections(file.macro_events)
    file.event_types = list(file.event_types)
    if (section := EventType("Troncon")) not in file.event_types:
        file.event_types.append(section)
    kind = OEM_NEW_SECTION if file.release == "oem" else file.event_types.index(section)
    gates, side = list(own.gates), "positive_chain" if along else "negative_chain"
    events += [StoredEvent(kind, 0, END_OF_CHAIN), StoredEvent(kind, 0, getattr(gates[line], side))]
    gates[line] = replace(gates[line], **{side: len(events) - 1})  # type: ignore[arg-type]
    for gate in made.gates[1:]:
        normal = -gate.normal if turned else gate.normal
        gates.append(StoredGate(gate.corners, normal, len(events) - 2, END_OF_CHAIN))
    file.directions[index] = replace(own, events=events, gates=gates, paths=made.paths)
