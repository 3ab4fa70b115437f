"""Everything that can be seen to be wrong with a track without racing on it."""

from collections.abc import Iterator
from dataclasses import replace

from podrace.check.faults import Fault, Kind, direction_name
from podrace.check.gate_faults import gate_faults, gates_off_the_road
from podrace.check.geometry import lane_lines
from podrace.check.graph_faults import graph_faults
from podrace.check.lane_faults import grid_faults, off_road_faults, wall_faults
from podrace.support.errors import InputError
from podrace.track.course import Course
from podrace.track.model import Direction, Surfaces, Track


def track_faults(track: Track) -> list[Fault]:
    faults = []
    for reverse, direction in track.directions.items():
        try:
            found = _direction_faults(direction, track.surfaces)
        except InputError as error:
            found = [Fault(Kind.TOO_CROWDED, error.cause)]
        faults += [replace(fault, direction=direction_name(reverse)) for fault in found]
    return faults


def _direction_faults(direction: Direction, surfaces: Surfaces) -> list[Fault]:
    """A fault that several difficulties share is given once."""
    merged: dict[tuple[Kind, str], Fault] = {}
    for difficulty, course in direction.courses.items():
        for fault in _course_faults(course, surfaces):
            difficulties = merged.setdefault((fault.kind, fault.detail), fault).difficulties
            if difficulty not in difficulties:
                difficulties.append(difficulty.value)
    return [*grid_faults(direction.grid, surfaces.road), *merged.values()]


def _course_faults(course: Course, surfaces: Surfaces) -> Iterator[Fault]:
    if len(course.paths.links) == 0:
        yield from gates_off_the_road(course.gates, surfaces.road)
        return
    lines = lane_lines(course.lanes)
    yield from graph_faults(course)
    yield from off_road_faults(lines, surfaces.road)
    yield from wall_faults(lines, surfaces.walls)
    yield from gate_faults(lines, course.gates)
