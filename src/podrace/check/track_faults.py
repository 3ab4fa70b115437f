"""Everything that can be seen to be wrong with a track without racing on it."""

from collections.abc import Iterator
from dataclasses import replace

from podrace.check.facing_faults import backward_checkpoints, slot_faults
from podrace.check.faults import Fault, Kind, direction_name
from podrace.check.gate_faults import gate_faults, gates_off_the_road
from podrace.check.geometry import lane_lines
from podrace.check.graph_faults import graph_faults
from podrace.check.lane_faults import grid_faults, off_road_faults, wall_faults
from podrace.support.errors import InputError
from podrace.track.course import Course
from podrace.track.decode.road_shape import floors_and_walls
from podrace.track.geometry import Triangles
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
    ground, _ = floors_and_walls(surfaces)
    for difficulty, course in direction.courses.items():
        of_course = _course_faults(course, ground, surfaces.walls)
        for fault in (*slot_faults(direction.grid, course), *of_course):
            difficulties = merged.setdefault((fault.kind, fault.detail), fault).difficulties
            if difficulty not in difficulties:
                difficulties.append(difficulty.value)
    return [*grid_faults(direction.grid, ground), *merged.values()]


def _course_faults(course: Course, ground: Triangles, walls: Triangles) -> Iterator[Fault]:
    if len(course.paths.links) == 0:
        yield from gates_off_the_road(course.gates, ground)
        yield from backward_checkpoints(course.gates, ground)
        return
    lines = lane_lines(course.lanes)
    yield from graph_faults(course)
    yield from off_road_faults(lines, ground)
    yield from wall_faults(lines, ground, walls)
    yield from gate_faults(lines, course.gates)
