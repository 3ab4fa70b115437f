"""One frame of a computer driver. It does each job only as often as the job needs."""

from typing import NamedTuple

from podrace.rules.state import CarState
from podrace.sim.drivers.bearings import find_place, is_on_road, keep_place
from podrace.sim.drivers.driving import DRIVE_EVERY, drive
from podrace.sim.drivers.mind import Mind, roll_dice
from podrace.sim.drivers.plan import plan_speeds
from podrace.sim.drivers.traffic import read_traffic
from podrace.sim.drivers.waypoints import Lines, Waypoint
from podrace.sim.entrants import PASSIVE
from podrace.sim.physics.chassis import Chassis
from podrace.sim.settings import FRAMES_PER_SECOND
from podrace.sim.state import Body, Controls
from podrace.sim.vectors import load
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats, Ints, Table
from podrace.track.course import NONE

LOOK_EVERY = 8  # frames, which is also the most cars, so that one looks round in each
FORM_SPREAD = 0.03
COOLING_DOWN = 0.85
LOST_FRAMES = FRAMES_PER_SECOND // 4
FALL = 4.0  # a car in the air this far under its line is falling to another road
FALLEN_FRAMES = 3 * FRAMES_PER_SECOND  # for so long, a rescue still returns it to its own
RETHINK_FRAMES = 5 * FRAMES_PER_SECOND
PATIENCE_FRAMES = 14 * FRAMES_PER_SECOND


class Drivers(NamedTuple):
    lines: Lines
    minds: Table[Mind]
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
    mind, body, lines = drivers.minds[car], bodies[car], drivers.lines
    if mind.line != NONE and (frame + car) % DRIVE_EVERY == 0:
        here = keep_place(lines, mind, load(body.position))
        looks = (frame + car) % LOOK_EVERY == 0
        if looks and (
            _has_lost_its_way(here, mind, body, controls)
            | _takes_lane(mind, record)
            | _tries_another_line(lines, mind, controls)
        ):
            find_place(lines, mind, load(body.position))
            here = keep_place(lines, mind, load(body.position))
        if not controls.autopilot:
            mind.offset = mind.across
        elif frame >= mind.reaction:
            if drivers.planned_lines[car] != mind.line:
                plan_speeds(lines, mind, chassis[car], drivers.speeds[car])
                drivers.planned_lines[car] = mind.line
            if looks:
                read_traffic(lines, mind, car, bodies, chassis, not record.attack_off)
                _obey_constraint(mind, record)
            drive(lines, here, mind, body, chassis[car], drivers.speeds[car])
    if controls.autopilot:
        controls.throttle, controls.brake, controls.steer = mind.throttle, mind.brake, mind.steer
        controls.handbrake = 0


@inline_kernel
def _obey_constraint(mind: Mind, record: CarState) -> None:
    mind.required_speed = record.required_speed / ONE
    if record.speed_limit:
        mind.traffic_speed = min(mind.traffic_speed, record.speed_limit / ONE)


@inline_kernel
def _has_lost_its_way(here: Waypoint, mind: Mind, body: Body, controls: Controls) -> bool:
    if is_on_road(here, load(body.position)):
        mind.astray = mind.fallen = 0
        return False
    if body.wheels_down == 0:
        mind.fallen |= int(body.position[2] < here.position[2] - FALL)
        return False
    mind.astray += LOOK_EVERY
    if mind.fallen and mind.astray < FALLEN_FRAMES:
        controls.rescue |= controls.autopilot
        return False
    return mind.astray % FRAMES_PER_SECOND == LOST_FRAMES


@inline_kernel
def _takes_lane(mind: Mind, record: CarState) -> bool:
    """Notes a new section. True if the driver has to find its own line again."""
    if record.finished:
        mind.behaviour, mind.form = PASSIVE, COOLING_DOWN
    elif record.lane != mind.lane:
        mind.form = 1 + FORM_SPREAD * (roll_dice(mind) - 0.7)
    is_new, mind.lane = record.lane != mind.lane, record.lane
    if is_new:
        mind.wanted_line = mind.own_line
    return is_new and mind.line != mind.own_line


@inline_kernel
def _tries_another_line(lines: Lines, mind: Mind, controls: Controls) -> bool:
    """The line of a driver that gains no ground may lie behind a wall. In the end it gives up."""
    if mind.gained > 2 or not controls.autopilot:
        mind.gained = mind.fruitless = 0
        return False
    mind.fruitless += LOOK_EVERY
    if mind.fruitless > PATIENCE_FRAMES:
        controls.rescue = 1
    elif mind.fruitless % RETHINK_FRAMES == 0:
        mind.wanted_line = int(roll_dice(mind) * len(lines.lines))
        return True
    return False
