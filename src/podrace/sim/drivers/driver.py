"""One frame of a computer driver: steering, pedals and backing out, as often as each needs."""

from typing import NamedTuple

from podrace.rules.state import CarState
from podrace.sim.drivers.character import PASSIVE, DriverState, roll_dice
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
from podrace.sim.physics.wheels import FULL_LOCK, SPARE_LOCK
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND
from podrace.sim.state import Body, Controls
from podrace.sim.vectors import clamp, load
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats, Ints, Table
from podrace.track.course import NONE

DRIVE_EVERY = 2  # frames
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

LOOK_EVERY = 8  # frames, which is also the most cars, so that one looks round in each
FORM_SPREAD = 0.03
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
    target = planned * driver.form * min(1.5 - 0.5 * widening, 1.0)
    target = max(target, min(driver.required_speed, UTMOST_FORM * planned))
    # A car that is well off its course slows down until it is back.
    off_course = clamp(2.5 * abs(error) - 0.35, 0.0, 1.0)
    target = min(target + (TURNING_ROUND_SPEED - target) * off_course, driver.traffic_speed)
    if off_course < 0.3:
        target = max(target, min(here.least_speed, planned))
    short = target - body.speed
    driver.throttle = clamp(0.5 + 0.6 * short, 0.0, 1.0)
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
    held = SPARE_LOCK * cornering_limit(chassis, speed) / pace
    most = min(held, pace * FULL_LOCK / chassis.wheelbase)
    return clamp(turn / most, -1.0, 1.0)


@inline_kernel
def _back_out_if_stuck(driver: DriverState, body: Body, error: float) -> None:
    if driver.reversing > 0:
        driver.reversing -= DRIVE_EVERY
        driver.throttle, driver.brake, driver.steer = 0.0, 0.8, clamp(-3 * error, -1.0, 1.0)
    elif abs(body.speed) < STALLED_SPEED:
        driver.stalled += DRIVE_EVERY
        if driver.stalled > STALL_FRAMES:
            driver.stalled, driver.reversing = 0, int(REVERSING_FRAMES * (1 + roll_dice(driver)))
    else:
        driver.stalled = 0


class Drivers(NamedTuple):
    lines: Lines
    states: Table[DriverState]
    # Worked out from the others when first needed, and so no part of the race's state.
    speeds: Floats  # [car, waypoint]
    planned_lines: Ints


@inline_kernel
def run_driver(
    drivers: Drivers,
    car: int,
    frame: int,
    record: CarState,
    controls: Controls,
    bodies: Table[Body],
    chassis: Table[Chassis],
) -> None:
    """Follows any car along the lines, and works its controls if it is on autopilot."""
    driver, body, lines = drivers.states[car], bodies[car], drivers.lines
    if driver.line != NONE and (frame + car) % DRIVE_EVERY == 0:
        here = keep_place(lines, driver, load(body.position))
        looks = (frame + car) % LOOK_EVERY == 0
        if looks and (
            _has_lost_its_way(here, driver, body, controls)
            | _takes_lane(driver, record)
            | _tries_another_line(lines, driver, controls)
        ):
            find_place(lines, driver, load(body.position))
            here = keep_place(lines, driver, load(body.position))
        if not controls.autopilot:
            driver.offset = driver.across
        elif frame >= driver.reaction:
            if drivers.planned_lines[car] != driver.line:
                plan_speeds(lines, driver, chassis[car], drivers.speeds[car])
                drivers.planned_lines[car] = driver.line
            if looks:
                read_traffic(lines, driver, car, bodies, chassis, not record.attack_off)
                _obey_constraint(driver, record)
            drive(lines, here, driver, body, chassis[car], drivers.speeds[car])
    if controls.autopilot:
        controls.throttle, controls.brake = driver.throttle, driver.brake
        controls.steer, controls.handbrake = driver.steer, 0


@inline_kernel
def _obey_constraint(driver: DriverState, record: CarState) -> None:
    driver.required_speed = record.required_speed / ONE
    if record.speed_limit:
        driver.traffic_speed = min(driver.traffic_speed, record.speed_limit / ONE)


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


@inline_kernel
def _takes_lane(driver: DriverState, record: CarState) -> bool:
    """Notes a new section. True if the driver has to find its own line again."""
    if record.finished:
        driver.behaviour, driver.form = PASSIVE, COOLING_DOWN
    elif record.lane != driver.lane:
        driver.form = 1 + FORM_SPREAD * (roll_dice(driver) - 0.7)
    is_new, driver.lane = record.lane != driver.lane, record.lane
    if is_new:
        driver.wanted_line = driver.own_line
    return is_new and driver.line != driver.own_line


@inline_kernel
def _tries_another_line(lines: Lines, driver: DriverState, controls: Controls) -> bool:
    """The line of a driver that gains no ground may lie behind a wall. In the end it gives up."""
    if driver.gained > 2 or not controls.autopilot:
        driver.gained = driver.fruitless = 0
        return False
    driver.fruitless += LOOK_EVERY
    if driver.fruitless > PATIENCE_FRAMES:
        controls.rescue = 1
    elif driver.fruitless % RETHINK_FRAMES == 0:
        driver.wanted_line = int(roll_dice(driver) * len(lines.lines))
        return True
    return False
