"""A course: one direction of a track at one difficulty, as the tables that the rules read.

Lengths are 16.16. Every index counts from 0, is NONE where it is absent, and has been validated.
"""

from typing import Annotated, NamedTuple

from podrace.support.records import Ints, Record, Table
from podrace.track.cells import Cells

NONE = -1

# What a gate's event chain does.
LAP_LINE = 0
LAP_LINE_BACKWARDS = 1
CHECKPOINT = 2
CHECKPOINT_BACKWARDS = 3
NEW_SECTION = 4

ANY_CHECKPOINT = 0

# Lane types, and the bits of a lane's constraint word.
RECOVERY_LANE = 4
PIT_LANE = 5
START_LANE = 6
LANE_TYPE_MASK = 0x0F
DISABLED_LANE = 0x80

# A gate is listed in every cell from which a move this long, along each axis, could reach it.
GATE_REACH_UNITS = 32
# Relocation looks this far along each axis, and a point is listed in every cell within it.
POINT_REACH_UNITS = 64


class Gate(Record):
    corner_x: Annotated[Ints, 4]
    corner_y: Annotated[Ints, 4]
    corner_z: Annotated[Ints, 4]
    normal_x: int
    normal_y: int
    normal_z: int
    # Runs of `events`, for a crossing along the normal and one against it.
    along_first: int
    along_count: int
    against_first: int
    against_count: int


class Event(Record):
    action: int
    number: int  # the checkpoint, from 1, or the section


class Section(Record):
    first_lane: int
    lane_count: int


class Lane(Record):
    section: int
    level: int
    constraint: int
    first_point: int  # in `lane_points`
    point_count: int
    entry: int  # the path point where Troncon puts the tracker of a car on this lane


class LanePoint(Record):
    x: int
    y: int
    z: int


class Node(Record):
    x: int
    y: int
    z: int
    # Runs of `node_links`.
    first_out: int
    out_count: int
    first_in: int
    in_count: int


class Link(Record):
    start_node: int
    end_node: int
    first_point: int  # in `points`
    point_count: int
    lane: int  # the lane that its points come from


class PathPoint(Record):
    x: int
    y: int
    z: int
    value: int
    link: int
    # The road at this point: a level unit vector along it, the distance to the wall on each
    # side, and how much it rises for each unit to the left.
    heading_x: int
    heading_y: int
    left: int
    right: int
    bank: int


class Leg(Record):
    """The values that a car can have after so many checkpoints of a lap."""

    highest: int
    lowest: int


class Gates(NamedTuple):
    quads: Table[Gate]
    events: Table[Event]
    cells: Cells
    checkpoints: int  # in a lap, not counting the lap line


class Lanes(NamedTuple):
    sections: Table[Section]
    lanes: Table[Lane]
    lane_points: Table[LanePoint]


class Paths(NamedTuple):
    nodes: Table[Node]
    links: Table[Link]
    node_links: Ints
    points: Table[PathPoint]
    legs: Table[Leg]
    lap_ends: Ints  # the points from which the lap line is the next thing
    cells: Cells
    lap_length: int


class Course(NamedTuple):
    """On a track without race paths, the tables of `lanes` and `paths` are empty."""

    gates: Gates
    lanes: Lanes
    paths: Paths
