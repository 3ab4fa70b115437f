"""A course: one direction of a track at one difficulty, as the tables that the rules read.

Lengths are 16.16. Every index counts from 0, is NONE where it is absent, and has been validated.
"""

from typing import Annotated, NamedTuple

import numpy as np

from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Ints, Record, Table
from podrace.track.cells import Cells, index_boxes
from podrace.track.geometry import dots, in_units, points_of

NONE = -1

# What a crossing does to the race record and the tracker. These never depend on a condition.
LAP_LINE = 0
LAP_LINE_BACKWARDS = 1
CHECKPOINT = 2
CHECKPOINT_BACKWARDS = 3
NEW_SECTION = 4

ANY_CHECKPOINT = 0

# The steps of a chain (docs/events.md). A jump, or a test that fails, goes on at step `other`.
END, JUMP, IF_PLAYER, IF_COMPUTER, IF_LAP, IF_CHANCE = range(6)
RUN_MACRO, RESET_MACRO, ENABLE_MACRO, DISABLE_MACRO, REPLACE_MACRO, SWAP_MACROS = range(6, 12)
DISABLE_ALL_MACROS = 12  # or enable them, if `number` is 0
START_ANIMATION, FREEZE_ANIMATION, STOP_ANIMATION = range(13, 16)
SET_WRONG_WAY_OFF, SET_DAMAGE_OFF, SET_TUNNEL, SET_REVERB, SET_CEILING, CONSTRAIN = range(16, 22)

NO_CHAIN = 0  # step 0 is always END
ON_LOADING, ON_START, ON_FINISH, ON_RACE_END = PHASES = range(4)
MOST_MACROS = MOST_ANIMATIONS = 1024
LOWEST_CEILING, HIGHEST_CEILING = 2, 1000  # units

# The types and bits of a constraint word, which lanes and gates have.
REQUIRE_SPEED = 1
LIMIT_SPEED = 2
STOP_ATTACKING = 3
RECOVERY_LANE = 4
PIT_LANE = 5
START_LANE = 6
LANE_TYPE_MASK = 0x0F
SHORT_CUT_LANE = 0x40
DISABLED_LANE = 0x80
DURATION_SHIFT, SPEED_SHIFT = 8, 16
LOWEST_SPEED, HIGHEST_SPEED = 40, 400  # km/h; the unit is a guess, so others are not believed

# A gate is listed in every cell from which a move this long, along each axis, could reach it.
GATE_REACH_UNITS = 8
# Relocation looks this far along each axis, and a point is listed in every cell within it.
POINT_REACH_UNITS = 128

_GATE_CELL_SHIFT, _POINT_CELL_SHIFT = 16 + 3, 16 + 5  # 8 and 32 units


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


class Step(Record):
    action: int
    number: int  # a macro, an animation, a lap, a 16.16 chance or height, or a switch's new state
    other: int  # a later step, or a second macro


class GateChains(Record):
    """The first step for each way of crossing, and the word that CONSTRAIN applies, or NONE."""

    along: int
    against: int
    constraint: int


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


class Chains(NamedTuple):
    """All that events do besides timing. Each chain is a run of `steps` that closes with END."""

    steps: Table[Step]
    gates: Table[GateChains]  # a row for each gate, or no rows
    macros: Ints  # each one's first step
    phases: Ints  # the same, for each of PHASES


NO_CHAINS = Chains(
    Step.table(1), GateChains.table(0), np.zeros(0, np.int64), np.zeros(len(PHASES), np.int64)
)


class Course(NamedTuple):
    """On a track without race paths, the tables of `lanes` and `paths` are empty."""

    gates: Gates
    lanes: Lanes
    paths: Paths
    chains: Chains = NO_CHAINS


def gate_cells(quads: Table[Gate]) -> Cells:
    """Lists each gate wherever a short move that crosses it can start."""
    corners, normals = in_units(quads, "corner_"), in_units(quads, "normal_")
    # The gate test slides the corners into the plane, along the normal's longest axis.
    off_plane = np.abs(dots(corners - corners[:, :1], normals[:, None])).max(axis=1)
    slide = off_plane / np.maximum(np.abs(normals).max(axis=1), 0.25)
    margin = (GATE_REACH_UNITS + 1 + slide)[:, None]
    low, high = corners.min(axis=1) - margin, corners.max(axis=1) + margin
    return index_boxes(to_fixed(low), to_fixed(high), _GATE_CELL_SHIFT)


def point_cells(points: Table[PathPoint]) -> Cells:
    positions, reach = points_of(points), POINT_REACH_UNITS * ONE
    return index_boxes(positions - reach, positions + reach, _POINT_CELL_SHIFT)


def gate_events(gates: Gates, gate: Gate, along: bool) -> list[tuple[int, int]]:
    """The action and number of each event that a crossing runs, along the normal or against it."""
    first = gate.along_first if along else gate.against_first
    count = gate.along_count if along else gate.against_count
    return list(gates.events[first : first + count].tolist())


def gate_numbers(gates: Gates, action: int) -> dict[int, int]:
    """The gates that run this action, each with its event's number."""
    return {
        index: number
        for index, gate in enumerate(gates.quads)
        for along in (True, False)
        for kind, number in gate_events(gates, gate, along)
        if kind == action
    }
