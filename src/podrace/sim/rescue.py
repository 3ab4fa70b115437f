"""Puts a car back on the road, where it last drove properly.

To the rules a rescue is an ordinary move. It must therefore pass back through any timing gate that
the car has crossed since, and through no other. Where a straight move would not, it takes a few.
"""

from typing import Annotated

from podrace.rules.gates import next_crossing
from podrace.rules.state import CarState, Move
from podrace.sim.drivers.bearings import find_place
from podrace.sim.drivers.mind import Mind, roll_dice
from podrace.sim.drivers.waypoints import Lines, waypoint_at
from podrace.sim.moves import aim_move
from podrace.sim.physics.body import set_down
from podrace.sim.physics.chassis import Chassis
from podrace.sim.physics.ground import Ground
from podrace.sim.settings import FRAMES_PER_SECOND
from podrace.sim.state import Body, Controls
from podrace.sim.vectors import Vector, dot, load, minus, store
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Record
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NONE, Gates

WATCH_EVERY = 8  # frames
HELPLESS_FRAMES = 3 * FRAMES_PER_SECOND  # on its roof, or falling with no road below
ABYSS = 20.0  # under the lowest road
SAME_TROUBLE = 100.0  # the distance within which two rescues have one cause
MOST_LEGS = 6
OVER_THE_GATES = 100.0


class Refuge(Record):
    """Where a car last had four wheels on its road, and its record there."""

    position: Annotated[Floats, 3]
    heading: Annotated[Floats, 3]
    line: int
    waypoint: int
    gates_passed: int
    # Its latest move that changed the record, and the record after that.
    before_gate: Annotated[Floats, 3]
    after_gate: Annotated[Floats, 3]
    latest_gates_passed: int
    last_rescue: Annotated[Floats, 3]
    helpless: int  # frames
    legs: int  # of a rescue that is under way


@inline_kernel
def gates_passed(record: CarState, checkpoints: int) -> int:
    return max(record.lap * (checkpoints + 1) + record.checkpoint - checkpoints, 0)


@inline_kernel
def note_gates(refuge: Refuge, passed: int, move: Move) -> None:
    if passed != refuge.latest_gates_passed:
        refuge.latest_gates_passed = passed
        store(refuge.before_gate, (move.from_x / ONE, move.from_y / ONE, move.from_z / ONE))
        store(refuge.after_gate, (move.to_x / ONE, move.to_y / ONE, move.to_z / ONE))


@inline_kernel
def watch_over(
    lowest_road: float, refuge: Refuge, mind: Mind, body: Body, chassis: Chassis, controls: Controls
) -> None:
    """Keeps the refuge up to date, and rescues a car that cannot get back by itself."""
    is_falling = body.velocity[2] < 0 and chassis.wheel_face[0] == chassis.wheel_face[3] == NONE
    refuge.helpless = refuge.helpless + WATCH_EVERY if is_falling or body.up[2] < 0.2 else 0
    is_lost = is_falling and body.position[2] < lowest_road - ABYSS
    if refuge.helpless > HELPLESS_FRAMES or is_lost:
        controls.rescue = 1
    elif body.wheels_down == 4 and body.up[2] > 0.5 and mind.astray == 0 and refuge.legs == 0:
        take_refuge(refuge, mind, body)


@inline_kernel
def take_refuge(refuge: Refuge, mind: Mind, body: Body) -> None:
    store(refuge.position, load(body.position))
    refuge.line, refuge.waypoint = mind.line, mind.waypoint
    refuge.gates_passed = refuge.latest_gates_passed
    # Without a line, the way it was driving is the best guide to the way round.
    if body.speed > 20 or body.rolled == 0:
        store(refuge.heading, load(body.forward))


@kernel
def rescue(
    ground: Ground,
    gates: Gates,
    lines: Lines,
    refuge: Refuge,
    mind: Mind,
    body: Body,
    chassis: Chassis,
    move: Move,
) -> None:
    """Makes one leg of a rescue. `move` is scratch space."""
    start = load(body.position)
    if refuge.legs == 0:
        body.rescues += 1
        _choose_waypoint(lines, refuge, mind, body.rescues)
    goal, heading, speed = load(refuge.position), load(refuge.heading), 0.0
    if refuge.line != NONE:
        waypoint = waypoint_at(lines, refuge.line, refuge.waypoint)
        heading, speed = (waypoint.heading_x, waypoint.heading_y, 0.0), waypoint.least_speed
        if waypoint.grip > 0 and _net_gates(gates, move, goal, load(waypoint.position)) == 0:
            goal = load(waypoint.position)
    set_down(ground.road, body, chassis, goal, heading, speed)
    goal = load(body.position)
    body.rescued = 1
    refuge.legs += 1
    owed = refuge.gates_passed - refuge.latest_gates_passed
    if _net_gates(gates, move, start, goal) != owed and refuge.legs < MOST_LEGS:
        store(body.position, _detour(gates, move, refuge, start, goal, owed))
        return
    refuge.legs = refuge.helpless = 0
    mind.astray = mind.fallen = mind.fruitless = mind.stalled = mind.reversing = 0
    if refuge.line != NONE:
        find_place(lines, mind, goal)
    take_refuge(refuge, mind, body)


@inline_kernel
def _choose_waypoint(lines: Lines, refuge: Refuge, mind: Mind, rescues: int) -> None:
    """One a little behind the refuge. After the same trouble twice, it tries another line."""
    apart = minus(load(refuge.position), load(refuge.last_rescue))
    store(refuge.last_rescue, load(refuge.position))
    if refuge.line != NONE and rescues > 1 and dot(apart, apart) < SAME_TROUBLE * SAME_TROUBLE:
        mind.wanted_line = int(roll_dice(mind) * len(lines.lines))
        mind.form = 0.6 + 0.5 * roll_dice(mind)
        find_place(lines, mind, load(refuge.position))
        refuge.line, refuge.waypoint = mind.line, mind.waypoint - int(10 * roll_dice(mind))
    refuge.waypoint -= 2


@kernel
def _detour(
    gates: Gates, move: Move, refuge: Refuge, start: Vector, goal: Vector, owed: int
) -> Vector:
    """The next stop: back through the gate as the car came, or else over the top of the gates."""
    if owed != 0:
        if _net_gates(gates, move, start, load(refuge.before_gate)) * owed > 0:
            return load(refuge.before_gate)
        goal = load(refuge.after_gate)
        if _net_gates(gates, move, start, goal) == 0:
            return goal
    height = max(start[2], goal[2]) + OVER_THE_GATES
    above_goal = (goal[0], goal[1], height)
    is_clear = _net_gates(gates, move, start, above_goal) == 0
    return above_goal if is_clear else (start[0], start[1], height)


@kernel
def _net_gates(gates: Gates, move: Move, start: Vector, end: Vector) -> int:
    """How many timing gates a straight move would cross forwards, less those crossed backwards."""
    aim_move(move, start)
    aim_move(move, end)
    net, crossing = 0, NONE
    while True:
        crossing = next_crossing(gates, move, crossing)
        if crossing == NONE:
            return net
        gate = gates.quads[(crossing >> 1) % len(gates.quads)]
        first = gate.along_first if crossing & 1 else gate.against_first
        for slot in range(
            first, first + (gate.along_count if crossing & 1 else gate.against_count)
        ):
            action = gates.events[slot].action
            if action != NEW_SECTION:
                net += 1 if action in (LAP_LINE, CHECKPOINT) else -1
