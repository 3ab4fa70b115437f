"""Steering along a line, working the pedals, and backing out when stuck."""

from podrace.sim.drivers.mind import Mind, roll_dice
from podrace.sim.drivers.waypoints import Lines, Waypoint, waypoint_at, wrapped
from podrace.sim.physics.chassis import Chassis, cornering_limit
from podrace.sim.physics.controls import FULL_LOCK, SPARE_LOCK
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND
from podrace.sim.state import Body
from podrace.sim.vectors import clamp
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats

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


@inline_kernel
def drive(
    lines: Lines, here: Waypoint, mind: Mind, body: Body, chassis: Chassis, speeds: Floats
) -> None:
    """Sets the mind's throttle, brake and steer."""
    speed = max(body.speed, 0.0)
    line = lines.lines[mind.line]
    per_spacing = 1 / line.spacing
    is_taking_off = here.to_take_off < speed * STEADYING_SECONDS and speed > TURNING_ROUND_SPEED
    sidestep = 0.0 if is_taking_off else _shift_offset(mind, speed)
    ahead = mind.waypoint + int((mind.along + speed * STEERING_LEAD) * per_spacing + 0.5)
    bend = waypoint_at(lines, mind.line, ahead).curvature
    widening = clamp(1 + bend * mind.offset, 0.6, 1.5)
    error = _course_error(here, mind, body, sidestep, speed)
    mind.steer = _steering(body, chassis, here, bend * widening, error, speed)

    reached = (mind.along + speed * PEDAL_LEAD) * per_spacing + 1
    steps = int(reached)
    before = speeds[wrapped(mind.waypoint + steps - 1, line.count)]
    after = speeds[wrapped(mind.waypoint + steps, line.count)]
    planned = before + (after - before) * (reached - steps)
    target = planned * mind.form * min(1.5 - 0.5 * widening, 1.0)
    target = max(target, min(mind.required_speed, UTMOST_FORM * planned))
    # A car that is well off its course slows down until it is back.
    off_course = clamp(2.5 * abs(error) - 0.35, 0.0, 1.0)
    target = min(target + (TURNING_ROUND_SPEED - target) * off_course, mind.traffic_speed)
    if off_course < 0.3:
        target = max(target, min(here.least_speed, planned))
    short = target - body.speed
    mind.throttle = clamp(0.5 + 0.6 * short, 0.0, 1.0)
    mind.brake = clamp(-0.4 * (short + 0.5), 0.0, 1.0)
    _back_out_if_stuck(mind, body, error)


@inline_kernel
def _shift_offset(mind: Mind, speed: float) -> float:
    """Moves the offset towards the one wanted, and returns how fast, to the left."""
    rate = DRIFT_BACK_SPEED if mind.wanted_offset == 0 else SIDESTEP_SPEED
    rate = min(rate + 0.2 * abs(mind.wanted_offset - mind.offset), 1 + 0.3 * speed)
    sidestep = clamp(3 * (mind.wanted_offset - mind.offset), -rate, rate)
    mind.offset += sidestep * DRIVE_SECONDS
    return sidestep


@inline_kernel
def _course_error(here: Waypoint, mind: Mind, body: Body, sidestep: float, speed: float) -> float:
    """About the angle through which the car's path should turn to the left, up to 1."""
    # At a crawl the nose says where the car will go, and at speed its velocity does.
    x = 6 * body.forward[0] + (body.velocity[0] if body.speed > 0 else 0.0)
    y = 6 * body.forward[1] + (body.velocity[1] if body.speed > 0 else 0.0)
    scale = 1 / (6 + speed)
    forwards = (x * here.heading_x + y * here.heading_y) * scale
    leftwards = (y * here.heading_x - x * here.heading_y) * scale
    off_line = mind.across - mind.offset - 0.5 * here.curvature * mind.along * mind.along
    aim = here.curvature * mind.along + clamp((0.6 * sidestep - 1.9 * off_line) * scale, -0.6, 0.6)
    error = aim * forwards - leftwards
    if forwards + aim * leftwards < 0:
        return 1.0 if error > 0 else -1.0
    return clamp(error, -1.0, 1.0)


@inline_kernel
def _steering(
    body: Body, chassis: Chassis, here: Waypoint, bend: float, error: float, speed: float
) -> float:
    pace = speed + 1
    turn = bend * pace + error * 4.5 * pace / (pace + 6)
    turn += YAW_FEEDBACK * (turn - body.rotation[2])
    # Full steering turns the car this fast.
    most = min(
        SPARE_LOCK * cornering_limit(chassis, speed) / pace, pace * FULL_LOCK / chassis.wheelbase
    )
    return clamp(turn / most, -1.0, 1.0)


@inline_kernel
def _back_out_if_stuck(mind: Mind, body: Body, error: float) -> None:
    if mind.reversing > 0:
        mind.reversing -= DRIVE_EVERY
        mind.throttle, mind.brake, mind.steer = 0.0, 0.8, clamp(-3 * error, -1.0, 1.0)
    elif abs(body.speed) < STALLED_SPEED:
        mind.stalled += DRIVE_EVERY
        if mind.stalled > STALL_FRAMES:
            mind.stalled, mind.reversing = 0, int(REVERSING_FRAMES * (1 + roll_dice(mind)))
    else:
        mind.stalled = 0
