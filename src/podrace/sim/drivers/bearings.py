"""Keeps each car's place on a line, and finds it another when it has left that line's road."""

import numpy as np

from podrace.sim.drivers.character import DriverState
from podrace.sim.drivers.waypoints import Lines, Waypoint, seen_from, waypoint_at, wrapped
from podrace.sim.vectors import Vector, dot, load, minus
from podrace.support.kernel import inline_kernel, kernel

EDGE_TOLERANCE = 1.0
HEIGHT_TOLERANCE = 2.5
# In squared units: how much nearer a waypoint must be to make up for each drawback.
OTHER_ROAD_PENALTY = 2500.0
OTHER_LINE_PENALTY = 400.0
STRIDE = 8  # lines are searched in runs of so many waypoints


@inline_kernel
def keep_place(lines: Lines, driver: DriverState, position: Vector) -> Waypoint:
    """Steps to the waypoint that the car is abreast of, and returns it."""
    line = lines.lines[driver.line]
    index = driver.waypoint
    along, across, _ = seen_from(lines.waypoints[line.first + index], position)
    for _ in range(4):
        step = 1 if along > 0.6 * line.spacing else -1 if along < -0.6 * line.spacing else 0
        if step == 0:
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
    driver.along, driver.across, _ = seen_from(
        waypoint_at(lines, driver.line, driver.waypoint), position
    )
    driver.offset = driver.wanted_offset = driver.across
    driver.gained = 0
