"""The lanes that P7 gives a driver, one after another round a lap."""

import numpy as np

from podrace.rules.lanes import choose_lane
from podrace.support.fixed import ONE
from podrace.support.records import Floats
from podrace.track.course import DISABLED_LANE, LANE_TYPE_MASK, NONE, PIT_LANE, Course
from podrace.track.rays import dots

# Sections meet end to end. Turning right round counts as twice this distance between them.
TURN_PENALTY = 40.0

Route = tuple[int, ...]


class Router:
    def __init__(self, course: Course) -> None:
        self._lanes = course.lanes
        table, stored = course.lanes.lanes, course.lanes.lane_points
        self._points: Floats = np.stack([stored["x"], stored["y"], stored["z"]], axis=1) / ONE
        self._open = np.flatnonzero(
            (table["constraint"] & DISABLED_LANE == 0)
            & (table["point_count"] > 0)
            & (table["entry"] != NONE)
        )
        firsts = table["first_point"][self._open]
        seconds = firsts + (table["point_count"][self._open] > 1)
        self._starts = self._points[firsts]
        self._start_headings = _unit(self._points[seconds] - self._starts)
        self._sections = table["section"][self._open]

    def levels(self) -> list[int]:
        """The lane numbers that this course has."""
        return sorted(set(self._lanes.lanes["level"][self._open].tolist()))

    def lap_points(self, route: Route) -> Floats:
        """Where a lane starts before the last one ends, the line does not double back to it."""
        lanes = [self._lane_points(lane) for lane in route]
        return np.concatenate([_beyond(lanes[i - 1], lane) for i, lane in enumerate(lanes)])

    def route(self, level: int, through_pits: bool = False) -> Route:
        """A closed lap of lanes. It is empty where the course has none to drive."""
        taken: dict[int, int] = {}
        if len(self._open) == 0:
            return ()
        section = int(self._sections[0])
        while section not in taken:
            taken[section] = self._lane_in(section, level, through_pits)
            section = self._section_after(taken[section])
        return tuple(taken.values())[list(taken).index(section) :]

    def _lane_points(self, lane: int) -> Floats:
        stored = self._lanes.lanes[lane]
        return self._points[stored.first_point : stored.first_point + stored.point_count]

    def _lane_in(self, section: int, level: int, through_pits: bool) -> int:
        lanes = self._open[self._sections == section]
        pits = lanes[self._lanes.lanes["constraint"][lanes] & LANE_TYPE_MASK == PIT_LANE]
        if through_pits and len(pits):
            return int(pits[0])
        chosen = choose_lane(self._lanes, section, level)
        return int(chosen if chosen in lanes else lanes[0])

    def _section_after(self, lane: int) -> int:
        last_two = self._lane_points(lane)[-2:]
        apart = self._starts - last_two[-1]
        turn = 1 - dots(self._start_headings, _unit(last_two[-1] - last_two[0]))
        cost = np.sqrt(dots(apart, apart)) + TURN_PENALTY * turn
        cost[self._sections == self._lanes.lanes["section"][lane]] = np.inf
        return int(self._sections[np.argmin(cost)])


def _beyond(earlier: Floats, lane: Floats) -> Floats:
    """A lane from its first point that is past the end of the earlier one."""
    heading = earlier[-1] - earlier[-2:][0]
    is_past = dots(lane - earlier[-1], heading) > 0
    runs_alongside = dots(np.diff(lane, axis=0), heading) > 0
    first = int(is_past.argmax())
    return lane[first:] if runs_alongside[:first].all() else lane


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.sqrt(np.maximum(dots(vectors, vectors), 1e-12))[..., None]
    return unit
