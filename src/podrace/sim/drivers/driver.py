"""One frame of the computer drivers: steering, pedals and backing out, as often as each needs."""

from typing import NamedTuple

from podrace.rules.state import CarState, Standings
from podrace.sim.drivers.character import PASSIVE, DriverState, luck, take_draw
from podrace.sim.drivers.manoeuvres import SEARCH_EVERY, SLOWEST_ATTACK, search_manoeuvres
from podrace.sim.drivers.speeds import plan_speeds
from podrace.sim.drivers.traffic import read_traffic
from podrace.sim.drivers.waypoints import (
    Lines,
    Waypoint,
    find_place,
    is_on_road,
    keep_place,
    waypoint_at,
    wrapped,
)
from podrace.sim.physics.chassis import Chassis, cornering_limit
from podrace.sim.physics.wheels import FULL_LOCK
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND
from podrace.sim.state import Body, Controls
from podrace.sim.vectors import clamp, load
from podrace.support.fixed import ONE
from podrace.support.instructions import prefetch
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Ints, Table
from podrace.track.choices import MOST_CARS
from podrace.track.course import NONE

DRIVE_EVERY = 2  # frames
FETCH_AHEAD = 24  # waypoints
DRIVE_SECONDS = DRIVE_EVERY * FRAME_SECONDS

STEERING_LEAD = 0.16  # seconds between turning the wheel and the car's path bending
PEDAL_LEAD = 0.12
YAW_FEEDBACK = 0.5
SIDESTEP_SPEED = 3.5  # how fast a driver moves across the road to pass
DRIFT_BACK_SPEED = 1.5
TURNING_ROUND_SPEED = 7.0
STEADYING_SECONDS = 0.9  # a driver holds its place across the road for so long before a jump
UTMOST_FORM = 1.1  # what it finds when a track requires a speed

STALLED_SPEED = 1.5
STALL_FRAMES = 3 * FRAMES_PER_SECOND // 4
REVERSING_FRAMES = FRAMES_PER_SECOND  # up to twice this

LOOK_EVERY = MOST_CARS  # frames, so that one driver looks round in each
FORM_SPREAD = 0.03
WORN_CAUTION = 0.12  # of its speed, in a worn-out car
WORN_TIME_LOSS = 0.2  # of its time
PIT_STOP_SECONDS = 5.0  # what a stop is reckoned to cost
PIT_SPEED = 15.0
PULLING_UP = 0.6  # of the brake, once it is out
COOLING_DOWN = 0.85
LOST_FRAMES = FRAMES_PER_SECOND // 4
FALL = 4.0  # a car in the air this far under its line is falling to another road
FALLEN_FRAMES = 3 * FRAMES_PER_SECOND  # for so long, a rescue still returns it to its own
RETHINK_FRAMES = 5 * FRAMES_PER_SECOND
PATIENCE_FRAMES = 14 * FRAMES_PER_SECOND


@inline_kernel
def drive(
    lines: Lines, here: Waypoint, driver: DriverState, body: Body, chassis: Chassis, speeds: Floats
) -> None:
    """Sets the driver's throttle, brake and steer."""
    speed = max(body.speed, 0.0)
    line = lines.lines[driver.line]
    per_spacing = 1 / line.spacing
    is_taking_off = here.to_take_off < speed * STEADYING_SECONDS and speed > TURNING_ROUND_SPEED
    sidestep = 0.0 if is_taking_off else _shift_offset(driver, speed)
    ahead = driver.waypoint + int((driver.along + speed * STEERING_LEAD) * per_spacing + 0.5)
    bend = waypoint_at(lines, driver.line, ahead).curvature
    widening = clamp(1 + bend * driver.offset, 0.6, 1.5)
    error = _course_error(here, driver, body, sidestep, speed)
    driver.steer = _steering(body, chassis, bend * widening, error, speed)

    reached = (driver.along + speed * PEDAL_LEAD) * per_spacing + 1
    steps = int(reached)
    before = speeds[wrapped(driver.waypoint + steps - 1, line.count)]
    after = speeds[wrapped(driver.waypoint + steps, line.count)]
    planned = before + (after - before) * (reached - steps)
    target = (
        planned
        * driver.form
        * driver.urge
        * (1 - WORN_CAUTION * chassis.wear)
        * min(1.5 - 0.5 * widening, 1.0)
    )
    target = max(target, min(driver.required_speed, UTMOST_FORM * planned))
    # A car that is well off its course slows down until it is back.
    off_course = clamp(2.5 * abs(error) - 0.35, 0.0, 1.0)
    target = min(target + (TURNING_ROUND_SPEED - target) * off_course, driver.traffic_speed)
    if off_course < 0.3:
        target = max(target, min(here.least_speed, planned))
    short = target - body.speed
    power = (
        1.0 if speed < SLOWEST_ATTACK or here.least_speed > 0 or driver.urge > 1 else driver.power
    )
    driver.throttle = clamp(0.5 + 0.6 * short, 0.0, power)
    driver.brake = clamp(-0.4 * (short + 0.5), 0.0, 1.0)
    _back_out_if_stuck(driver, body, error)


@inline_kernel
def _shift_offset(driver: DriverState, speed: float) -> float:
    """Moves the offset towards the one wanted, and returns how fast, to the left."""
    rate = DRIFT_BACK_SPEED if driver.wanted_offset == 0 else SIDESTEP_SPEED
    rate = min(rate + 0.2 * abs(driver.wanted_offset - driver.offset), 1 + 0.3 * speed)
    sidestep = clamp(3 * (driver.wanted_offset - driver.offset), -rate, rate)
    driver.offset += sidestep * DRIVE_SECONDS
    return sidestep


@inline_kernel
def _course_error(
    here: Waypoint, driver: DriverState, body: Body, sidestep: float, speed: float
) -> float:
    """About the angle through which the car's path should turn to the left, up to 1."""
    # At a crawl the nose says where the car will go, and at speed its velocity does.
    x = 6 * body.forward[0] + (body.velocity[0] if body.speed > 0 else 0.0)
    y = 6 * body.forward[1] + (body.velocity[1] if body.speed > 0 else 0.0)
    scale = 1 / (6 + speed)
    forwards = (x * here.heading_x + y * here.heading_y) * scale
    leftwards = (y * here.heading_x - x * here.heading_y) * scale
    off_line = driver.across - driver.offset - 0.5 * here.curvature * driver.along * driver.along
    correction = clamp((0.6 * sidestep - 1.9 * off_line) * scale, -0.6, 0.6)
    aim = here.curvature * driver.along + correction
    error = aim * forwards - leftwards
    if forwards + aim * leftwards < 0:
        return 1.0 if error > 0 else -1.0
    return clamp(error, -1.0, 1.0)


@inline_kernel
def _steering(body: Body, chassis: Chassis, bend: float, error: float, speed: float) -> float:
    pace = speed + 1
    turn = bend * pace + error * 4.5 * pace / (pace + 6)
    turn += YAW_FEEDBACK * (turn - body.rotation[2])
    # Full steering turns the car this fast.
    held = chassis.lock * cornering_limit(chassis, speed) / pace
    most = min(held, pace * FULL_LOCK / chassis.wheelbase)
    return clamp(turn / most - chassis.pull, -1.0, 1.0)


@inline_kernel
def _back_out_if_stuck(driver: DriverState, body: Body, error: float) -> None:
    if driver.reversing > 0:
        driver.reversing -= DRIVE_EVERY
        driver.throttle, driver.brake, driver.steer = 0.0, 0.8, clamp(-3 * error, -1.0, 1.0)
    elif abs(body.speed) < STALLED_SPEED:
        driver.stalled += DRIVE_EVERY
        if driver.stalled > STALL_FRAMES:
            driver.stalled, driver.reversing = 0, int(REVERSING_FRAMES * (1 + luck(driver, 1)))
    else:
        driver.stalled = 0


class Drivers(NamedTuple):
    lines: Lines
    states: Table[DriverState]
    manoeuvres: Ints
    # Worked out when first needed, from what no frame changes, and so no part of the race's state.
    speeds: Floats  # [car, waypoint]; 0 on a line that the car has yet to drive


@inline_kernel
def run_drivers(
    drivers: Drivers,
    frame: int,
    standings: Standings,
    controls: Table[Controls],
    bodies: Table[Body],
    chassis: Table[Chassis],
    lap_length: int,
) -> None:
    """Follows every car along the lines, and works the controls of those on autopilot or out."""
    lines, states, count = drivers.lines, drivers.states, len(bodies)
    first, looker = -frame % DRIVE_EVERY, -frame % LOOK_EVERY
    for car in range(first, count, DRIVE_EVERY):
        driver = states[car]
        if driver.line != NONE:
            keep_place(lines, driver, load(bodies[car].position))
            prefetch(waypoint_at(lines, driver.line, driver.waypoint + FETCH_AHEAD))
    if looker < count and states[looker].line != NONE:
        record = standings.cars[looker]
        to_go = (standings.race[0].laps - record.lap) * lap_length + record.value
        _look_round(drivers, looker, frame, record, controls[looker], bodies, chassis, to_go)
    for car in range(first, count, DRIVE_EVERY):
        driver = states[car]
        if driver.line == NONE:
            continue
        if not _is_driven(controls[car], standings.cars[car]):
            driver.offset = driver.across
        elif frame >= driver.reaction:
            start = lines.lines[driver.line].first
            here, speeds = lines.waypoints[start + driver.waypoint], drivers.speeds[car, start:]
            if speeds[0] == 0:
                plan_speeds(lines, driver, chassis[car], speeds)
            drive(lines, here, driver, bodies[car], chassis[car], speeds)
    for car in range(count):
        _work_controls(controls[car], states[car], standings.cars[car], bodies[car])


@inline_kernel
def _is_driven(controls: Controls, record: CarState) -> bool:
    return bool(controls.autopilot | record.eliminated)


@inline_kernel
def _look_round(
    drivers: Drivers,
    car: int,
    frame: int,
    record: CarState,
    controls: Controls,
    bodies: Table[Body],
    chassis: Table[Chassis],
    to_go: int,
) -> None:
    """Checks its way, and then the traffic. `to_go` is the 16.16 distance to the finish."""
    driver, body, lines = drivers.states[car], bodies[car], drivers.lines
    take_draw(driver, frame * len(bodies) + car + 1)
    here = waypoint_at(lines, driver.line, driver.waypoint)
    must_find = _has_lost_its_way(here, driver, body, controls)
    if record.lane != driver.lane:
        _enter_section(lines, driver, record, controls, chassis[car].wear * to_go / ONE)
        must_find |= driver.line != driver.wanted_line
    if must_find | _tries_another_line(lines, driver, controls, record):
        find_place(lines, driver, load(body.position))
        keep_place(lines, driver, load(body.position))
    if _is_driven(controls, record) and frame >= driver.reaction:
        if record.finished:
            driver.behaviour, driver.form, driver.manoeuvre = PASSIVE, COOLING_DOWN, 0
        elif frame >= driver.began + SEARCH_EVERY and not driver.steady:
            search_manoeuvres(driver, drivers.manoeuvres[car], frame)
        read_traffic(lines, driver, car, bodies, chassis, not record.attack_off, frame)
        _obey_limits(lines, driver, record, body)


@inline_kernel
def _work_controls(controls: Controls, driver: DriverState, record: CarState, body: Body) -> None:
    if _is_driven(controls, record):
        controls.throttle, controls.brake = driver.throttle, driver.brake
        controls.steer, controls.handbrake = driver.steer, 0
    if record.eliminated:
        controls.throttle, controls.brake = 0.0, PULLING_UP if body.speed > STALLED_SPEED else 0.0


@inline_kernel
def _obey_limits(lines: Lines, driver: DriverState, record: CarState, body: Body) -> None:
    driver.required_speed = record.required_speed / ONE
    if record.speed_limit:
        driver.traffic_speed = min(driver.traffic_speed, record.speed_limit / ONE)
    if body.repairing and record.lane != NONE and lines.turnings[record.lane].is_pit:
        driver.traffic_speed = min(driver.traffic_speed, PIT_SPEED)


@inline_kernel
def _has_lost_its_way(here: Waypoint, driver: DriverState, body: Body, controls: Controls) -> bool:
    if is_on_road(here, load(body.position)):
        driver.astray = driver.fallen = 0
        return False
    if body.wheels_down == 0:
        driver.fallen |= int(body.position[2] < here.position[2] - FALL)
        return False
    driver.astray += LOOK_EVERY
    if driver.fallen and driver.astray < FALLEN_FRAMES:
        controls.rescue |= controls.autopilot
        return False
    return driver.astray % FRAMES_PER_SECOND == LOST_FRAMES


@kernel
def _enter_section(
    lines: Lines, driver: DriverState, record: CarState, controls: Controls, worn_distance: float
) -> None:
    """Chooses its line a section early, since a pit lane or a short cut may leave at the gate."""
    has_turned = record.lane == driver.wanted_lane
    driver.lane, driver.wanted_lane = record.lane, NONE
    if not has_turned:
        driver.wanted_line = driver.own_line
    if not (driver.steady or record.finished):
        driver.form = 1 + FORM_SPREAD * (luck(driver, 37) - 0.7)
    if not controls.autopilot or record.lane == NONE:
        return
    turning = lines.turnings[record.lane]
    if has_turned:
        driver.wanted_lane = turning.pit_lane if turning.is_pit else turning.short_cut_lane
    elif record.finished:
        return
    elif (
        turning.pit_lane != NONE
        and WORN_TIME_LOSS * worn_distance > PIT_STOP_SECONDS * driver.cruise
    ):
        driver.wanted_lane, driver.wanted_line = turning.pit_lane, turning.pit_line
    elif turning.short_cut_lane != NONE and driver.draw < driver.short_cut_chance:
        driver.wanted_lane, driver.wanted_line = turning.short_cut_lane, turning.short_cut_line


@inline_kernel
def _tries_another_line(
    lines: Lines, driver: DriverState, controls: Controls, record: CarState
) -> bool:
    """The line of a driver that gains no ground may lie behind a wall. In the end it gives up."""
    if driver.gained > 2 or not controls.autopilot or record.eliminated:
        driver.gained = driver.fruitless = 0
        return False
    driver.fruitless += LOOK_EVERY
    if driver.fruitless > PATIENCE_FRAMES:
        controls.rescue = 1
    elif driver.fruitless % RETHINK_FRAMES == 0:
        driver.wanted_line = int(luck(driver, 1) * len(lines.lines))
        return True
    return False
