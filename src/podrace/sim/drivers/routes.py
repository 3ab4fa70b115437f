"""The lanes that P7 gives a driver round a lap, and their lines, shared by all races on a track."""

import threading
import weakref
from collections.abc import Sequence

import numpy as np

from podrace.rules.tracker import choose_lane
from podrace.sim.drivers.lines import distance_to, level_crossings, line_through
from podrace.sim.drivers.waypoints import Line, Lines, Turning, Waypoint
from podrace.sim.physics.ground import Ground, ground_of
from podrace.support.records import Bools, Floats, Ints, Table
from podrace.track.course import (
    DISABLED_LANE,
    LANE_TYPE_MASK,
    NONE,
    PIT_LANE,
    SHORT_CUT_LANE,
    Course,
)
from podrace.track.geometry import dots, in_units, lengths, unit
from podrace.track.model import Track

# Sections meet end to end. Turning right round counts as twice this distance between them.
TURN_PENALTY = 40.0

Route = tuple[int, ...]

MOST_SPARE_LEVELS = 10


class Router:
    def __init__(self, course: Course) -> None:
        self._lanes = course.lanes
        table, self._points = course.lanes.lanes, in_units(course.lanes.lane_points)
        self._open = np.flatnonzero(
            (table["constraint"] & DISABLED_LANE == 0)
            & (table["point_count"] > 0)
            & (table["entry"] != NONE)
        )
        firsts = table["first_point"][self._open]
        seconds = firsts + (table["point_count"][self._open] > 1)
        self._starts = self._points[firsts]
        self._start_headings = unit(self._points[seconds] - self._starts)
        self._sections = table["section"][self._open]
        self.pit_lanes = table["constraint"] & LANE_TYPE_MASK == PIT_LANE
        self.short_cuts = (table["constraint"] & SHORT_CUT_LANE != 0) & ~self.pit_lanes

    def levels(self) -> list[int]:
        """The lane numbers that this course has."""
        return sorted(set(self._lanes.lanes["level"][self._open].tolist()))

    def lap_points(self, route: Route) -> Floats:
        """Where a lane starts before the last one ends, the line does not double back to it."""
        lanes = [self._lane_points(lane) for lane in route]
        return np.concatenate([_beyond(lanes[i - 1], lane) for i, lane in enumerate(lanes)])

    def route(self, level: int, preferred: Bools | None = None) -> Route:
        """A closed lap of lanes. It is empty where the course has none to drive."""
        taken: dict[int, int] = {}
        if len(self._open) == 0:
            return ()
        section = int(self._sections[0])
        while section not in taken:
            taken[section] = self._lane_in(section, level, preferred)
            section = self._section_after(taken[section])
        return tuple(taken.values())[list(taken).index(section) :]

    def _lane_points(self, lane: int) -> Floats:
        stored = self._lanes.lanes[lane]
        return self._points[stored.first_point : stored.first_point + stored.point_count]

    def _lane_in(self, section: int, level: int, preferred: Bools | None) -> int:
        lanes = self._open[self._sections == section]
        if preferred is not None and preferred[lanes].any():
            return int(lanes[preferred[lanes]][0])
        chosen = choose_lane(self._lanes, section, level)
        return int(chosen if chosen in lanes else lanes[0])

    def _section_after(self, lane: int) -> int:
        last_two = self._lane_points(lane)[-2:]
        apart = self._starts - last_two[-1]
        turn = 1 - dots(self._start_headings, unit(last_two[-1] - last_two[0]))
        cost = lengths(apart) + TURN_PENALTY * turn
        cost[self._sections == self._lanes.lanes["section"][lane]] = np.inf
        return int(self._sections[np.argmin(cost)])


def _beyond(earlier: Floats, lane: Floats) -> Floats:
    """A lane from its first point that is past the end of the earlier one."""
    heading = earlier[-1] - earlier[-2:][0]
    is_past = dots(lane - earlier[-1], heading) > 0
    runs_alongside = dots(np.diff(lane, axis=0), heading) > 0
    first = int(is_past.argmax())
    return lane[first:] if runs_alongside[:first].all() else lane


class PreparedCourse:
    """A course's lines: one for each lane number, one by the pits and one by the short cuts.

    A driver's own line is among them, and the others serve a car that has strayed down a fork.
    """

    def __init__(self, course: Course, ground: Ground) -> None:
        self.course, self.ground = course, ground
        self._router = Router(course)
        levels = self._router.levels()
        self._routes = {level: self._router.route(level) for level in levels[:MOST_SPARE_LEVELS]}
        kinds = {"pit": self._router.pit_lanes, "short_cut": self._router.short_cuts}
        middle = levels[(len(levels) - 1) // 2] if levels else 0
        self._turnings = {
            k: (self._router.route(middle, lanes), lanes) for k, lanes in kinds.items()
        }
        self._spare = [*self._routes.values(), *(route for route, _ in self._turnings.values())]
        self._made: dict[tuple[Route, ...], Lines] = {}

    def lines_for(self, levels: Sequence[int]) -> tuple[Lines, list[int]]:
        """The lines, and which of them each of these lane numbers drives."""
        with _lock:
            for level in set(levels) - set(self._routes):
                self._routes[level] = self._router.route(level)
            own = [self._routes[level] for level in levels]
            routes = tuple(sorted({*self._spare, *own} - {()}))
            if routes not in self._made:
                self._made[routes] = self._lines_along(routes)
        return self._made[routes], [routes.index(route) if route else NONE for route in own]

    def _lines_along(self, routes: Sequence[Route]) -> Lines:
        laps = map(self._router.lap_points, routes)
        made = [line_through(points, self.ground, self.course.gates) for points in laps]
        counts = np.array([len(waypoints) for waypoints, _ in made], np.int64)
        firsts, spacings = np.cumsum(counts) - counts, [spacing for _, spacing in made]
        lines = Line.table(len(made), first=firsts, count=counts, spacing=spacings)
        waypoints = Waypoint.table(int(counts.sum()))
        for line, (table, _) in zip(lines, made, strict=True):
            waypoints[line.first : line.first + line.count] = table
        crosses = level_crossings(waypoints)
        for line in lines:
            own = slice(line.first, line.first + line.count)
            waypoints["to_crossing"][own] = distance_to(crosses[own], line.spacing)
        return Lines(lines, waypoints, self._turnings_on(routes, waypoints["leg"][lines["first"]]))

    def _turnings_on(self, routes: Sequence[Route], first_legs: Ints) -> Table[Turning]:
        """A line that misses a timing gate is offered to nobody."""
        sections = self.course.lanes.lanes["section"]
        turnings = Turning.table(
            len(sections), is_pit=self._router.pit_lanes, pit_lane=NONE, short_cut_lane=NONE
        )
        for kind, (route, is_of_kind) in self._turnings.items():
            if route and first_legs[line := routes.index(route)] != NONE:
                turnings[f"{kind}_line"][:] = line
                for step in np.flatnonzero(is_of_kind[list(route)]):
                    turnings[f"{kind}_lane"][sections == sections[route[step - 1]]] = route[step]
        return turnings


_lock = threading.Lock()
# By the identity of a track, for as long as it lives.
_prepared: dict[int, tuple[Ground, dict[int, PreparedCourse]]] = {}


def prepare_course(track: Track, course: Course) -> PreparedCourse:
    with _lock:
        if id(track) not in _prepared:
            _prepared[id(track)] = ground_of(track), {}
            weakref.finalize(track, _prepared.pop, id(track))
        ground, courses = _prepared[id(track)]
        if id(course) not in courses:
            courses[id(course)] = PreparedCourse(course, ground)
        return courses[id(course)]
