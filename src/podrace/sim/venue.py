"""What a track needs before a race, worked out once and shared by all races on it."""

import threading
import weakref
from collections.abc import Sequence

import numpy as np

from podrace.sim.drivers.landmarks import level_crossings
from podrace.sim.drivers.lines import distance_to, line_through
from podrace.sim.drivers.routes import Route, Router
from podrace.sim.drivers.waypoints import Line, Lines, Waypoint
from podrace.sim.physics.ground import Ground, ground_of
from podrace.track.course import NONE, Course
from podrace.track.model import Track

MOST_SPARE_LEVELS = 10


class Venue:
    """A course's lines: one for each lane number, and one through the pits.

    A driver's own line is among them, and the others serve a car that has strayed down a fork.
    """

    def __init__(self, course: Course, ground: Ground) -> None:
        self.course, self.ground = course, ground
        self._router = Router(course)
        levels = self._router.levels()
        self._routes = {level: self._router.route(level) for level in levels[:MOST_SPARE_LEVELS]}
        pit_routes = [self._router.route(level, through_pits=True) for level in levels[:1]]
        self._spare = [*self._routes.values(), *pit_routes]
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
        spacings = [spacing for _, spacing in made]
        lines = Line.table(
            len(made), first=np.cumsum(counts) - counts, count=counts, spacing=spacings
        )
        waypoints = Waypoint.table(int(counts.sum()))
        for line, (table, _) in zip(lines, made, strict=True):
            waypoints[line.first : line.first + line.count] = table
        crosses = level_crossings(waypoints)
        for line in lines:
            own = slice(line.first, line.first + line.count)
            waypoints["to_crossing"][own] = distance_to(crosses[own], line.spacing)
        return Lines(lines, waypoints)


_lock = threading.Lock()
# By the identity of a track, for as long as it lives.
_prepared: dict[int, tuple[Ground, dict[int, Venue]]] = {}


def venue_of(track: Track, course: Course) -> Venue:
    with _lock:
        if id(track) not in _prepared:
            _prepared[id(track)] = ground_of(track), {}
            weakref.finalize(track, _prepared.pop, id(track))
        ground, venues = _prepared[id(track)]
        if id(course) not in venues:
            venues[id(course)] = Venue(course, ground)
        return venues[id(course)]
