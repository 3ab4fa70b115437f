"""A driver's line: a closed lap of evenly spaced waypoints, with what the road is like at each."""

from typing import Annotated, NamedTuple

from podrace.sim.vectors import Vector
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats, Record, Table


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
    leg: int  # timing gates since the lap's last checkpoint; NONE if the line misses one


class Line(Record):
    first: int  # in `waypoints`
    count: int
    spacing: float


class Lines(NamedTuple):
    lines: Table[Line]
    waypoints: Table[Waypoint]


@inline_kernel
def wrapped(index: int, count: int) -> int:
    """A line's waypoints go round. Only an index beyond the ends pays for the division."""
    return index if 0 <= index < count else index % count


@inline_kernel
def waypoint_at(lines: Lines, line: int, index: int) -> Waypoint:
    return lines.waypoints[lines.lines[line].first + wrapped(index, lines.lines[line].count)]


@inline_kernel
def seen_from(waypoint: Waypoint, point: Vector) -> Vector:
    """How far a point is ahead of a waypoint, to its left, and above it."""
    x, y = point[0] - waypoint.position[0], point[1] - waypoint.position[1]
    return (
        x * waypoint.heading_x + y * waypoint.heading_y,
        y * waypoint.heading_x - x * waypoint.heading_y,
        point[2] - waypoint.position[2],
    )
