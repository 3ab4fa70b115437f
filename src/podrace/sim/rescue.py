"""Puts a car back on the road where it last drove properly or, in the end, beyond its trouble.

To the rules a rescue is an ordinary move. It must therefore pass back through any timing gate that
the car has crossed since, and through no other. Where a straight move would not, it takes a few.
"""

from typing import Annotated, NamedTuple

from podrace.rules.gates import next_crossing
from podrace.rules.state import CarState, Move
from podrace.sim.drivers.bearings import find_place
from podrace.sim.drivers.mind import Mind, roll_dice
from podrace.sim.drivers.waypoints import Lines, Waypoint, waypoint_at
from podrace.sim.moves import aim_move
from podrace.sim.physics.body import set_down
from podrace.sim.physics.chassis import Chassis
from podrace.sim.physics.ground import Ground
from podrace.sim.physics.road import height_above, search_faces
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND
from podrace.sim.state import Body, Controls
from podrace.sim.vectors import UP, Vector, dot, load, minus, moved, store
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Record, Table
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NONE, Gates

WATCH_EVERY = 8  # frames
HELPLESS_FRAMES = 3 * FRAMES_PER_SECOND  # on its roof
ABYSS = 20.0  # under the lowest road
MISSED_FRAMES = FRAMES_PER_SECOND  # beyond a gate that a computer car did not pass through
SHELTER_FRAMES = 3 * FRAMES_PER_SECOND
CLEARANCE = 7.0  # from any other car
SIDESTEP = 4.0
FURTHEST_BACK = 30  # waypoints
MOST_LEGS = 16
OVER_THE_GATES = 100.0
LAST_STEP = 12.0  # forwards, which is a run of the follower's

SAME_TROUBLE = 100.0  # the distance within which two rescues have one cause
MOST_FAILURES = 3
EFFORT_FRAMES = FRAMES_PER_SECOND  # of throttle, without which a player has not tried
CARRYING_SPEED = 15.0  # slower than any car drives
SHORTEST_CARRY = 10  # waypoints
LONGEST_CARRY = 250
CLEAR_ROAD = 4


class Refuge(Record):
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


class Spot(NamedTuple):
    position: Vector
    heading: Vector
    speed: float
    gates: int  # from the refuge, as `_net_gates` counts them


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
    ground: Ground,
    lines: Lines,
    checkpoints: int,
    record: CarState,
    refuge: Refuge,
    mind: Mind,
    body: Body,
    chassis: Chassis,
    controls: Controls,
) -> None:
    """Keeps the refuge up to date, and rescues a car that cannot get back by itself."""
    if refuge.legs:
        return
    chassis.sheltered = max(chassis.sheltered - WATCH_EVERY, 0)
    refuge.effort += WATCH_EVERY if controls.throttle > 0 else 0
    refuge.helpless = refuge.helpless + WATCH_EVERY if body.up[2] < 0.2 else 0
    has_missed, gives_drive = record.missed_checkpoint != 0, chassis.road_drive[0] > 0
    if mind.line != NONE:
        leg = waypoint_at(lines, mind.line, mind.waypoint).leg
        if leg != NONE:
            has_missed = leg != refuge.latest_gates_passed % (checkpoints + 1)
    has_missed &= not record.finished
    is_beyond = has_missed and body.speed > 5 and controls.autopilot and mind.astray == 0
    refuge.past_missed_gate = refuge.past_missed_gate + WATCH_EVERY if is_beyond else 0
    if (
        refuge.helpless > HELPLESS_FRAMES
        or refuge.past_missed_gate > MISSED_FRAMES
        or (body.position[2] < ground.lowest - ABYSS and body.velocity[2] < 0)
    ):
        controls.rescue = 1
    elif has_missed and mind.line == NONE:
        store(refuge.position, load(refuge.after_gate))  # nothing says where the gate was
    elif (
        body.wheels_down == 4
        and body.up[2] > 0.5
        and gives_drive
        and not has_missed
        and mind.astray == 0
    ):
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
    record: CarState,
    refuge: Refuge,
    mind: Mind,
    bodies: Table[Body],
    car: int,
    chassis: Chassis,
    move: Move,
) -> None:
    """Makes one leg of a rescue. `move` is scratch space."""
    body = bodies[car]
    start = load(body.position)
    if refuge.legs == 0:
        _begin(lines, refuge, mind, body)
    body.rescued, chassis.sheltered = 1, SHELTER_FRAMES
    if refuge.carried > 0:
        spot = _carry_on(lines, refuge, bodies, car)
        set_down(ground.road, body, chassis, spot.position, spot.heading, spot.speed)
        if refuge.carry:
            return
    else:
        spot = _free_spot(ground, gates, lines, refuge, bodies, car, move)
        set_down(ground.road, body, chassis, spot.position, spot.heading, spot.speed)
        refuge.legs += 1
        goal = load(body.position)
        owed = refuge.gates_passed + spot.gates - refuge.latest_gates_passed
        if refuge.legs < MOST_LEGS and not record.finished:
            if _net_gates(gates, move, start, goal) != owed:
                store(body.position, _detour(gates, move, refuge, start, goal, owed))
                return
            # A long way back sets a player's wrong-way bit (F6), and runs forwards clear it.
            behind, way = moved(goal, spot.heading, -LAST_STEP), minus(goal, start)
            is_onwards = dot(way, spot.heading) > 1
            is_far_back = not is_onwards and dot(way, way) > 4 * LAST_STEP * LAST_STEP
            if record.is_player and (is_far_back or record.wrong_way):
                if not is_onwards and _net_gates(gates, move, start, behind) == owed:
                    store(body.position, behind)
                return
        if refuge.carry:
            refuge.carried = 1e-9
            return
    refuge.legs = refuge.helpless = refuge.past_missed_gate = refuge.effort = 0
    refuge.carried = 0.0
    mind.astray = mind.fallen = mind.fruitless = mind.stalled = mind.reversing = 0
    if refuge.line != NONE:
        find_place(lines, mind, load(body.position))
    take_refuge(refuge, mind, body)


@inline_kernel
def _begin(lines: Lines, refuge: Refuge, mind: Mind, body: Body) -> None:
    """After the same trouble twice a driver tries another line, and after more it is carried."""
    body.rescues += 1
    refuge.set_back, refuge.carry = 2, 0
    if refuge.line == NONE:
        return
    apart = minus(load(refuge.position), load(refuge.trouble))
    if dot(apart, apart) > SAME_TROUBLE * SAME_TROUBLE:
        store(refuge.trouble, load(refuge.position))
        refuge.failures = 0
    is_driving = body.speed > 5 and body.wheels_down > 0 and mind.astray == 0
    if is_driving and refuge.past_missed_gate == 0:
        return
    if refuge.effort < EFFORT_FRAMES and body.wheels_down > 0:
        return
    refuge.failures += 1
    if refuge.failures > MOST_FAILURES:
        refuge.set_back, refuge.carry = 0, _way_past(lines, refuge.line, refuge.waypoint)
    elif refuge.failures > 1:
        mind.wanted_line = int(roll_dice(mind) * len(lines.lines))
        mind.form = 0.6 + 0.5 * roll_dice(mind)
        refuge.set_back += int(10 * roll_dice(mind))
        leg = waypoint_at(lines, refuge.line, refuge.waypoint).leg
        find_place(lines, mind, load(refuge.position))
        if waypoint_at(lines, mind.line, mind.waypoint).leg == leg:
            refuge.line, refuge.waypoint = mind.line, mind.waypoint


@inline_kernel
def _way_past(lines: Lines, line: int, first: int) -> int:
    """The waypoints to a stretch of clear road beyond an obstacle, or 0 if there is none."""
    clear = 0
    for step in range(SHORTEST_CARRY, LONGEST_CARRY):
        clear = clear + 1 if waypoint_at(lines, line, first + step).drive else 0
        if clear >= CLEAR_ROAD:
            return step
    return 0


@inline_kernel
def _carry_on(lines: Lines, refuge: Refuge, bodies: Table[Body], car: int) -> Spot:
    """A frame further along the line, and so through its gates. It stops where no car is."""
    refuge.carried += CARRYING_SPEED * FRAME_SECONDS / lines.lines[refuge.line].spacing
    steps = int(refuge.carried)
    last = waypoint_at(lines, refuge.line, refuge.waypoint + steps)
    step = minus(
        load(waypoint_at(lines, refuge.line, refuge.waypoint + steps + 1).position),
        load(last.position),
    )
    position = moved(load(last.position), step, refuge.carried - steps)
    if steps < refuge.carry or not (last.drive and _is_free(position, bodies, car)):
        return Spot(position, _heading(last), 0.0, 0)
    store(refuge.trouble, position)
    refuge.carry, refuge.failures = 0, MOST_FAILURES - 1
    return Spot(position, _heading(last), last.least_speed, 0)


@inline_kernel
def _free_spot(
    ground: Ground,
    gates: Gates,
    lines: Lines,
    refuge: Refuge,
    bodies: Table[Body],
    car: int,
    move: Move,
) -> Spot:
    """On the line a little behind the refuge, or beside that, or further back: clear of cars."""
    home, heading, speed, room = load(refuge.position), load(refuge.heading), 0.0, (0.0, 0.0)
    for back in range(refuge.set_back, FURTHEST_BACK):
        middle = moved(home, heading, (refuge.set_back - back) * SIDESTEP)
        if refuge.line != NONE:
            waypoint = waypoint_at(lines, refuge.line, refuge.waypoint - back)
            middle, heading = load(waypoint.position), _heading(waypoint)
            speed = waypoint.least_speed * (1 + 0.06 * max(refuge.failures - 1, 0))
            room = (waypoint.room_right, waypoint.room_left)
        for aside in (0.0, SIDESTEP, -SIDESTEP):
            position = moved(middle, (-heading[1], heading[0], 0.0), aside)
            face = search_faces(ground.road, moved(position, UP, 1.0), UP)
            if face == NONE or height_above(ground.road.faces[face], position) > 3:
                continue
            is_clear = -room[0] <= aside <= room[1] and _is_free(position, bodies, car)
            if is_clear and ground.road.faces[face].drive:
                net = _net_gates(gates, move, home, position)
                if net <= 0:
                    return Spot(position, heading, speed, net)
    return Spot(home, load(refuge.heading), 0.0, 0)


@inline_kernel
def _heading(waypoint: Waypoint) -> Vector:
    return waypoint.heading_x, waypoint.heading_y, 0.0


@inline_kernel
def _is_free(position: Vector, bodies: Table[Body], car: int) -> bool:
    for other in range(len(bodies)):
        apart = minus(position, load(bodies[other].position))
        if other != car and dot(apart, apart) < CLEARANCE * CLEARANCE:
            return False
    return True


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
