"""All the tables of a race, as compiled code takes them."""

from typing import Annotated, NamedTuple

from podrace.rules.state import Move, Standings
from podrace.sim.drivers.driver import Drivers
from podrace.sim.physics.chassis import Chassis
from podrace.sim.physics.ground import Ground
from podrace.sim.state import Body, Controls
from podrace.support.records import Floats, Record, Table
from podrace.track.course import Course


class RescueState(Record):
    """Where a car last had four wheels on its road and no gate missed, and its record there."""

    position: Annotated[Floats, 3]
    heading: Annotated[Floats, 3]
    line: int
    waypoint: int
    gates_passed: int
    # Its latest move that changed the record, and the record after that.
    before_gate: Annotated[Floats, 3]
    after_gate: Annotated[Floats, 3]
    latest_gates_passed: int
    most_gates_passed: int
    # Frames.
    helpless: int
    past_missed_gate: int
    effort: int  # since the last rescue
    # The place where it keeps failing.
    trouble: Annotated[Floats, 3]
    failures: int
    # A rescue that is under way.
    legs: int
    set_back: int  # waypoints
    carried: float
    carry: int


class Progress(Record):
    frame: int
    patience: int  # frames: if no car reaches a new gate in so long, none will
    gives_up_at: int
    over: int


class World(NamedTuple):
    course: Course
    ground: Ground
    drivers: Drivers
    standings: Standings
    controls: Table[Controls]
    bodies: Table[Body]
    chassis: Table[Chassis]
    rescues: Table[RescueState]
    moves: Table[Move]
    progress: Table[Progress]  # one row
    scratch: Table[Move]  # one row
