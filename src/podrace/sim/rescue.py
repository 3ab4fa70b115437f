"""Puts a car back on the road where it last drove properly or, in the end, beyond its trouble.

To the rules a rescue is an ordinary move. It must therefore pass back through any timing gate that
the car has crossed since, and through no other. Where a straight move would not, it takes a few.
"""

from typing import NamedTuple

from podrace.rules.gates import event_slots, next_crossing
from podrace.rules.state import CarState, Move
from podrace.sim.drivers.character import DriverState, luck
from podrace.sim.drivers.waypoints import Lines, find_place, heading_of, waypoint_at
from podrace.sim.physics.body import set_down
from podrace.sim.physics.floors import height_above, search_faces
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND
from podrace.sim.state import Body, aim_move
from podrace.sim.vectors import UP, Vector, dot, left_of, load, minus, moved, store
from podrace.sim.world import RescueState, World
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Table
from podrace.track.choices import MOST_CARS
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NONE, Gates

WATCH_EVERY = MOST_CARS  # frames, so that one car is watched in each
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


class Spot(NamedTuple):
    position: Vector
    heading: Vector
    speed: float
    gates: int  # from the safe spot, as `_net_gates` counts them


@inline_kernel
def gates_passed(record: CarState, checkpoints: int) -> int:
    return max(record.lap * (checkpoints + 1) + record.checkpoint - checkpoints, 0)


@inline_kernel
def note_gates(state: RescueState, passed: int, move: Move) -> bool:
    """True if the car has reached a gate for the first time."""
    if passed != state.latest_gates_passed:
        state.latest_gates_passed = passed
        store(state.before_gate, (move.from_x / ONE, move.from_y / ONE, move.from_z / ONE))
        store(state.after_gate, (move.to_x / ONE, move.to_y / ONE, move.to_z / ONE))
    is_new = passed > state.most_gates_passed
    state.most_gates_passed = max(passed, state.most_gates_passed)
    return is_new


@kernel
def line_up(world: World, car: int) -> None:
    """Stands a car on the grid, which is its first safe spot."""
    record, state, driver = world.standings.cars[car], world.rescues[car], world.drivers.states[car]
    body, chassis, move = world.bodies[car], world.chassis[car], world.moves[car]
    set_down(world.ground.floors, body, chassis, load(body.position), load(body.forward), 0.0)
    if driver.line != NONE:
        find_place(world.drivers.lines, driver, load(body.position))
    state.latest_gates_passed = gates_passed(record, world.course.gates.checkpoints)
    store(state.after_gate, load(body.position))
    _mark_safe_spot(state, driver, body)
    aim_move(move, load(body.position))
    aim_move(move, load(body.position))


@inline_kernel
def watch_over(world: World, car: int) -> None:
    """Keeps the safe spot up to date, and rescues a car that cannot get back by itself."""
    record, state, driver = world.standings.cars[car], world.rescues[car], world.drivers.states[car]
    body, chassis, controls = world.bodies[car], world.chassis[car], world.controls[car]
    if state.legs:
        return
    chassis.sheltered = max(chassis.sheltered - WATCH_EVERY, 0)
    state.effort += WATCH_EVERY if controls.throttle > 0 else 0
    state.helpless = state.helpless + WATCH_EVERY if body.up[2] < 0.2 else 0
    has_missed = record.missed_checkpoint != 0
    if driver.line != NONE:
        leg = waypoint_at(world.drivers.lines, driver.line, driver.waypoint).leg
        if leg != NONE:
            has_missed = leg != state.latest_gates_passed % (world.course.gates.checkpoints + 1)
    has_missed &= not (record.finished or record.eliminated)
    is_on_course = chassis.road_drive[0] > 0 and not has_missed and driver.astray == 0
    is_beyond = has_missed and body.speed > 5 and controls.autopilot and driver.astray == 0
    state.past_missed_gate = state.past_missed_gate + WATCH_EVERY if is_beyond else 0
    if (
        state.helpless > HELPLESS_FRAMES
        or state.past_missed_gate > MISSED_FRAMES
        or (body.position[2] < world.ground.lowest - ABYSS and body.velocity[2] < 0)
    ):
        controls.rescue = 1
    elif has_missed and driver.line == NONE:
        store(state.position, load(state.after_gate))  # nothing says where the gate was
    elif body.wheels_down == 4 and body.up[2] > 0.5 and is_on_course:
        _mark_safe_spot(state, driver, body)


@inline_kernel
def _mark_safe_spot(state: RescueState, driver: DriverState, body: Body) -> None:
    store(state.position, load(body.position))
    state.line, state.waypoint = driver.line, driver.waypoint
    state.gates_passed = state.latest_gates_passed
    # Without a line, the way it was driving is the best guide to the way round.
    if body.speed > 20 or body.rolled == 0:
        store(state.heading, load(body.forward))


@kernel
def rescue(world: World, car: int) -> None:
    """Makes one leg of a rescue."""
    floors, gates, lines = world.ground.floors, world.course.gates, world.drivers.lines
    record, state, driver = world.standings.cars[car], world.rescues[car], world.drivers.states[car]
    body, chassis, move = world.bodies[car], world.chassis[car], world.scratch[0]
    start = load(body.position)
    if state.legs == 0:
        _begin(lines, state, driver, body)
    chassis.sheltered = SHELTER_FRAMES
    if state.carried > 0:
        spot = _carry_on(lines, state, world.bodies, car)
        set_down(floors, body, chassis, spot.position, spot.heading, spot.speed)
        if state.carry:
            return
    else:
        spot = _free_spot(world, state, car, move)
        set_down(floors, body, chassis, spot.position, spot.heading, spot.speed)
        state.legs += 1
        goal = load(body.position)
        owed = state.gates_passed + spot.gates - state.latest_gates_passed
        if state.legs < MOST_LEGS and not (record.finished or record.eliminated):
            if _net_gates(gates, move, start, goal) != owed:
                store(body.position, _detour(gates, move, state, start, goal, owed))
                return
            # A long way back sets a player's wrong-way bit (F6), and runs forwards clear it.
            behind, way = moved(goal, spot.heading, -LAST_STEP), minus(goal, start)
            is_onwards = dot(way, spot.heading) > 1
            is_far_back = not is_onwards and dot(way, way) > 4 * LAST_STEP * LAST_STEP
            if record.is_player and (is_far_back or record.wrong_way):
                if not is_onwards and _net_gates(gates, move, start, behind) == owed:
                    store(body.position, behind)
                return
        if state.carry:
            state.carried = 1e-9
            return
    state.legs = state.helpless = state.past_missed_gate = state.effort = 0
    state.carried = 0.0
    driver.astray = driver.fallen = driver.fruitless = driver.stalled = driver.reversing = 0
    driver.manoeuvre = 0
    if state.line != NONE:
        find_place(lines, driver, load(body.position))
    _mark_safe_spot(state, driver, body)


@inline_kernel
def _begin(lines: Lines, state: RescueState, driver: DriverState, body: Body) -> None:
    """After the same trouble twice a driver tries another line, and after more it is carried."""
    body.rescues += 1
    state.set_back, state.carry = 2, 0
    if state.line == NONE:
        return
    apart = minus(load(state.position), load(state.trouble))
    if dot(apart, apart) > SAME_TROUBLE * SAME_TROUBLE:
        store(state.trouble, load(state.position))
        state.failures = 0
    is_driving = body.speed > 5 and body.wheels_down > 0 and driver.astray == 0
    if is_driving and state.past_missed_gate == 0:
        return
    if state.effort < EFFORT_FRAMES and body.wheels_down > 0:
        return
    state.failures += 1
    if state.failures > MOST_FAILURES:
        state.set_back, state.carry = 0, _way_past(lines, state.line, state.waypoint)
    elif state.failures > 1:
        driver.wanted_line = int(luck(driver, 1) * len(lines.lines))
        driver.form = 0.6 + 0.5 * luck(driver, 37)
        state.set_back += int(10 * luck(driver, 61))
        leg = waypoint_at(lines, state.line, state.waypoint).leg
        find_place(lines, driver, load(state.position))
        if waypoint_at(lines, driver.line, driver.waypoint).leg == leg:
            state.line, state.waypoint = driver.line, driver.waypoint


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
def _carry_on(lines: Lines, state: RescueState, bodies: Table[Body], car: int) -> Spot:
    """A frame further along the line, and so through its gates. It stops where no car is."""
    state.carried += CARRYING_SPEED * FRAME_SECONDS / lines.lines[state.line].spacing
    steps = int(state.carried)
    last = waypoint_at(lines, state.line, state.waypoint + steps)
    following = waypoint_at(lines, state.line, state.waypoint + steps + 1)
    step = minus(load(following.position), load(last.position))
    position = moved(load(last.position), step, state.carried - steps)
    if steps < state.carry or not (last.drive and _is_free(position, bodies, car)):
        return Spot(position, heading_of(last), 0.0, 0)
    store(state.trouble, position)
    state.carry, state.failures = 0, MOST_FAILURES - 1
    return Spot(position, heading_of(last), last.least_speed, 0)


@inline_kernel
def _free_spot(world: World, state: RescueState, car: int, move: Move) -> Spot:
    """On the line a little behind the safe spot, or beside that, or further back: clear of cars."""
    floors, gates, lines = world.ground.floors, world.course.gates, world.drivers.lines
    home, heading, speed, room = load(state.position), load(state.heading), 0.0, (0.0, 0.0)
    for back in range(state.set_back, FURTHEST_BACK):
        middle = moved(home, heading, (state.set_back - back) * SIDESTEP)
        if state.line != NONE:
            waypoint = waypoint_at(lines, state.line, state.waypoint - back)
            middle, heading = load(waypoint.position), heading_of(waypoint)
            speed = waypoint.least_speed * (1 + 0.06 * max(state.failures - 1, 0))
            room = (waypoint.room_right, waypoint.room_left)
        for aside in (0.0, SIDESTEP, -SIDESTEP):
            position = moved(middle, left_of(heading), aside)
            face = search_faces(floors, moved(position, UP, 1.0), UP)
            if face == NONE or height_above(floors.faces[face], position) > 3:
                continue
            is_clear = -room[0] <= aside <= room[1] and _is_free(position, world.bodies, car)
            if is_clear and floors.faces[face].drive:
                net = _net_gates(gates, move, home, position)
                if net <= 0:
                    return Spot(position, heading, speed, net)
    return Spot(home, load(state.heading), 0.0, 0)


@inline_kernel
def _is_free(position: Vector, bodies: Table[Body], car: int) -> bool:
    for other in range(len(bodies)):
        apart = minus(position, load(bodies[other].position))
        if other != car and dot(apart, apart) < CLEARANCE * CLEARANCE:
            return False
    return True


@kernel
def _detour(
    gates: Gates, move: Move, state: RescueState, start: Vector, goal: Vector, owed: int
) -> Vector:
    """The next stop: back through the gate as the car came, or else over the top of the gates."""
    if owed != 0:
        if _net_gates(gates, move, start, load(state.before_gate)) * owed > 0:
            return load(state.before_gate)
        goal = load(state.after_gate)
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
        first, beyond = event_slots(gates, crossing)
        for slot in range(first, beyond):
            action = gates.events[slot].action
            if action != NEW_SECTION:
                net += 1 if action in (LAP_LINE, CHECKPOINT) else -1
