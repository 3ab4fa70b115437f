"""Turns a driver's controls into a steering angle, thrust and braking."""

from math import floor

from podrace.sim.physics.chassis import Chassis, cornering_limit
from podrace.sim.settings import FRAME_SECONDS
from podrace.sim.state import CONTROL_STEPS, Body, Controls
from podrace.sim.vectors import clamp
from podrace.support.kernel import inline_kernel

FULL_LOCK = 0.6
UNDERSTEER = 0.037  # how much further the front tyres slip than the rear ones, at their limit
SPARE_LOCK = 1.12  # full steering asks this much of the tyres' limit
CENTRING = 2.0  # steering returns this much faster than it turns in from rest
CALMING = 0.004  # it turns in slower by this share for each unit of speed
COUNTERSTEER = 0.7  # the front wheels follow a slide by themselves, as castors do
CREEP = 8.0  # added to a speed before dividing by it, which keeps slow tyres from chattering

REVERSE_TOP_SPEED = 18.0
REVERSE_THRUST = 0.6
WALKING_PACE = 1.0
ROLLING_DRAG = 1.2
AIR_DRAG = 0.0004
PARKING_BRAKE = 10.0
WORN_THRUST_LOSS = 0.3
WORN_SPEED_LOSS = 0.25


@inline_kernel
def _rounded(value: float, lowest: float) -> float:
    number = clamp(value, lowest, 1.0) if value == value else 0.0
    return floor(number * CONTROL_STEPS + 0.5) / CONTROL_STEPS


@inline_kernel
def round_controls(controls: Controls) -> None:
    controls.throttle = _rounded(controls.throttle, 0.0)
    controls.brake = _rounded(controls.brake, 0.0)
    controls.steer = _rounded(controls.steer, -1.0)
    controls.handbrake = 1 if controls.handbrake else 0
    controls.rescue = 1 if controls.rescue else 0
    controls.autopilot = 1 if controls.autopilot else 0


@inline_kernel
def turn_wheels(body: Body, chassis: Chassis, steer: float, slide: float) -> None:
    """Full steering is the tightest turn that the tyres hold at this speed, and a little more."""
    step = chassis.steering_rate * FRAME_SECONDS
    wanted = steer - body.steering
    step *= CENTRING if wanted * body.steering < 0 else 1 - CALMING * min(abs(body.speed), 100.0)
    body.steering += clamp(wanted, -step, step)
    speed = abs(body.speed) + WALKING_PACE
    per_speed = 1 / speed
    geometry = chassis.wheelbase * cornering_limit(chassis, speed) * per_speed * per_speed
    lock = min(SPARE_LOCK * (geometry + UNDERSTEER * (1 + CREEP * per_speed)), FULL_LOCK)
    body.steering_angle = clamp(body.steering * lock + COUNTERSTEER * slide, -FULL_LOCK, FULL_LOCK)


@inline_kernel
def thrust_and_braking(controls: Controls, chassis: Chassis, speed: float) -> tuple[float, float]:
    """Thrust is signed. Braking is not: it opposes whichever way the wheels roll."""
    throttle, brake = controls.throttle, controls.brake
    thrust = chassis.thrust * (1 - WORN_THRUST_LOSS * chassis.wear)
    if speed < WALKING_PACE:
        if throttle == 0 and brake > 0:
            share = speed / REVERSE_TOP_SPEED
            return -REVERSE_THRUST * thrust * brake * (1 - share * share), 0.0
        if speed < -WALKING_PACE:
            brake = max(brake, throttle)
        elif throttle == 0:
            return 0.0, PARKING_BRAKE
    share = speed / (chassis.top_speed * (1 - WORN_SPEED_LOSS * chassis.wear))
    coasting = (1 - throttle) * (ROLLING_DRAG + AIR_DRAG * speed * speed)
    if throttle > 0:
        coasting *= min(abs(share) * 8, 1.0)  # so that the lightest throttle moves off
    return thrust * throttle * (1 - share * share), chassis.brakes * brake + coasting
