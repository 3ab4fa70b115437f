"""A line is a closed lap of evenly spaced waypoints. Each car keeps its place on one."""

from typing import Annotated, NamedTuple

import numpy as np

from podrace.sim.drivers.character import DriverState
from podrace.sim.vectors import Vector, dot, load, minus
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Record, Table

EDGE_TOLERANCE = 1.0
HEIGHT_TOLERANCE = 2.5
# In squared units: how much nearer a waypoint must be to make up for each drawback.
OTHER_ROAD_PENALTY = 2500.0
OTHER_LINE_PENALTY = 400.0
STRIDE = 8  # lines are searched in runs of so many waypoints


class Waypoint(Record):
    position: Annotated[Floats, 3]  # of the centre of a car that stands here
    heading_x: float  # a level unit vector
    heading_y: float
    curvature: float  # positive to the left
    # How far aside a car can be and still be on this road, and how far it may choose to be.
    edge_left: float
    edge_right: float
    room_left: float
    room_right: float
    least_speed: float  # to clear a gap ahead, or coast over a floor that gives no drive
    grip: float  # 0 over a gap
    bank: float  # the part of the road's normal that points left
    dip: float  # the curvature upwards: negative on a crest
    slope: float  # of the face here, which on stairs is level
    drive: float  # 0 over a gap, or on a floor that is flagged as wall
    headroom: float  # under the top of a gate
    to_take_off: float  # how far ahead the next jump or drop is
    to_crossing: float  # and the next place where another road crosses on the level
    is_walled: int  # on both sides, or too wide to be pushed off
    to_open_edge: float
    leg: int  # timing gates since the lap's last checkpoint; NONE if the line misses one


class Line(Record):
    first: int  # in `waypoints`
    count: int
    spacing: float


class Turning(Record):
    """For each lane: the pit lane and the short cut of the section after it, and their lines."""

    is_pit: int  # the lane itself
    pit_lane: int  # or NONE
    pit_line: int
    short_cut_lane: int
    short_cut_line: int


class Lines(NamedTuple):
    lines: Table[Line]
    waypoints: Table[Waypoint]
    turnings: Table[Turning]


@inline_kernel
def wrapped(index: int, count: int) -> int:
    """A line's waypoints go round. Only an index beyond the ends pays for the division."""
    return index if 0 <= index < count else index % count


@inline_kernel
def waypoint_at(lines: Lines, line: int, index: int) -> Waypoint:
    return lines.waypoints[lines.lines[line].first + wrapped(index, lines.lines[line].count)]


@inline_kernel
def heading_of(waypoint: Waypoint) -> Vector:
    return waypoint.heading_x, waypoint.heading_y, 0.0


@inline_kernel
def seen_from(waypoint: Waypoint, point: Vector) -> Vector:
    """How far a point is ahead of a waypoint, to its left, and above it."""
    x, y = point[0] - waypoint.position[0], point[1] - waypoint.position[1]
    return (
        x * waypoint.heading_x + y * waypoint.heading_y,
        y * waypoint.heading_x - x * waypoint.heading_y,
        point[2] - waypoint.position[2],
    )


@inline_kernel
def keep_place(lines: Lines, driver: DriverState, position: Vector) -> Waypoint:
    """Steps to the waypoint that the car is abreast of, and returns it."""
    line = lines.lines[driver.line]
    index = driver.waypoint
    along, across, _ = seen_from(lines.waypoints[line.first + index], position)
    for steps in range(4):
        step = int(along > 0.6 * line.spacing) - int(along < -0.6 * line.spacing)
        if step == 0 and steps > 0:  # a first step of nothing is cheaper than a wrong guess
            break
        index = wrapped(index + step, line.count)
        driver.gained += step
        along, across, _ = seen_from(lines.waypoints[line.first + index], position)
    driver.waypoint, driver.along, driver.across = index, along, across
    return lines.waypoints[line.first + index]


@inline_kernel
def is_on_road(waypoint: Waypoint, position: Vector) -> bool:
    """Whether a car is on the same stretch of road as a waypoint."""
    along, across, above = seen_from(waypoint, position)
    return (
        abs(along) < 8
        and -waypoint.edge_right - EDGE_TOLERANCE < across < waypoint.edge_left + EDGE_TOLERANCE
        and abs(above + across * waypoint.bank - along * waypoint.slope)
        < HEIGHT_TOLERANCE + min(0.2 * abs(across), 3.0)
    )


@kernel
def find_place(lines: Lines, driver: DriverState, position: Vector) -> None:
    """Takes the nearest waypoint whose road the car is on, on the line that it wants if it can."""
    least = np.inf
    for number in range(len(lines.lines)):
        line = lines.lines[number]
        if number != driver.wanted_line and least < OTHER_LINE_PENALTY:
            continue
        skipping = STRIDE * line.spacing
        for first in range(0, line.count, STRIDE):
            apart = minus(position, load(lines.waypoints[line.first + first].position))
            if dot(apart, apart) > 2 * (least + skipping * skipping):
                continue
            for index in range(first, min(first + STRIDE, line.count)):
                waypoint = lines.waypoints[line.first + index]
                along, across, above = seen_from(waypoint, position)
                cost = along * along + across * across + 9 * above * above
                cost += 0.0 if is_on_road(waypoint, position) else OTHER_ROAD_PENALTY
                cost += 0.0 if number == driver.wanted_line else OTHER_LINE_PENALTY
                if cost < least:
                    least, driver.line, driver.waypoint = cost, number, index
    nearest = waypoint_at(lines, driver.line, driver.waypoint)
    driver.along, driver.across, _ = seen_from(nearest, position)
    driver.offset = driver.wanted_offset = driver.across
    driver.gained = 0
