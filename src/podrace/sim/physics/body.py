"""One frame of a car's forces, and the turning that they cause."""

from math import sqrt

from podrace.sim.physics import wheels
from podrace.sim.physics.chassis import DOWNFORCE, GRAVITY, SPEED_LIMIT, Chassis
from podrace.sim.physics.floors import Floors, height_above, search_faces
from podrace.sim.physics.wheels import CREEP, DROOP, TRAVEL
from podrace.sim.settings import FRAME_SECONDS
from podrace.sim.state import RIDE_HEIGHT, Body, Controls
from podrace.sim.vectors import UP, Vector, at_least, clamp, cross, dot, load, moved, scaled, store
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import NONE

GRIPPING_SLIP = 0.09  # the tail is sliding once it moves sideways at more than this angle
SLIDE_RECOVERY = 14.0  # turns the nose back towards the way the car is going
HANDBRAKE_RECOVERY = 0.3
SLIDE_DAMPING = 16.0
LEVELLING = 14.0  # in the air, a car turns its wheels towards the ground
AIR_DAMPING = 5.0
FASTEST_TURN = 7.0
PARKED = 0.15
MOST_TILT = 0.25  # radians in a frame, to get the wheels out of the road


@inline_kernel
def steer(controls: Controls, body: Body, chassis: Chassis) -> None:
    """Turns the front wheels, as the driver asks and as a slide pulls them."""
    velocity = load(body.velocity)
    own = (
        dot(velocity, load(body.forward)),
        dot(velocity, load(body.left)),
        dot(velocity, load(body.up)),
    )
    store(chassis.own_velocity, own)
    body.speed = own[0]
    tail = (own[1] - 0.5 * chassis.wheelbase * body.rotation[2]) / (abs(own[0]) + CREEP)
    slide = clamp(tail - clamp(tail, -GRIPPING_SLIP, GRIPPING_SLIP), -0.6, 0.6)
    chassis.slide = 0.0 if own[0] < 0 or body.wheels_down == 0 else slide
    wheels.turn_wheels(body, chassis, controls.steer, chassis.slide)


@inline_kernel
def apply_forces(controls: Controls, body: Body, chassis: Chassis) -> None:
    """Changes the car's velocity and rotation. `rotate` and `travel` then move it."""
    forward, left, up = load(body.forward), load(body.left), load(body.up)
    velocity, rotation = load(body.velocity), load(body.rotation)
    own, slide = load(chassis.own_velocity), chassis.slide
    force, torque = wheels.add_up(body, chassis)
    agility = chassis.agility
    spin_up = (torque[0] * agility[0], torque[1] * agility[1], torque[2] * agility[2])
    if body.wheels_down == 0:
        spin_up = _levelling(body)
    else:
        force = (force[0], force[1], force[2] - DOWNFORCE * own[0] * own[0])
        recovery = SLIDE_RECOVERY * slide * (HANDBRAKE_RECOVERY if controls.handbrake else 1.0)
        recovery -= SLIDE_DAMPING * min(abs(slide), 0.2) * rotation[2]
        spin_up = (spin_up[0], spin_up[1], spin_up[2] + recovery)

    pull = moved((0.0, 0.0, -GRAVITY), forward, force[0])
    pull = moved(moved(pull, left, force[1]), up, force[2])
    velocity = moved(velocity, pull, FRAME_SECONDS)
    speed_squared = dot(velocity, velocity)
    if speed_squared > SPEED_LIMIT * SPEED_LIMIT:
        velocity = scaled(velocity, SPEED_LIMIT / sqrt(speed_squared))
    elif speed_squared < PARKED * PARKED:
        is_idle = controls.throttle == 0 and controls.brake == 0 and body.wheels_down == 4
        velocity = scaled(up, dot(velocity, up)) if is_idle else velocity
    store(body.velocity, velocity)
    body.rolled += own[0] * FRAME_SECONDS
    store(body.rotation, moved(rotation, spin_up, FRAME_SECONDS))


@kernel
def bottom_out(floors: Floors, body: Body, chassis: Chassis) -> None:
    """Tilts and lifts a car until no wheel is beyond its bump stop: on a step, or in a landing."""
    roll = pitch = total = 0.0
    for wheel in range(4):
        excess = at_least(chassis.compression[wheel] - TRAVEL, 0.0)
        roll += excess / (4 * chassis.wheel_y[wheel])
        pitch -= excess / (4 * chassis.wheel_x[wheel])
        total += excess
    if total == 0:
        return
    roll, pitch = clamp(roll, -MOST_TILT, MOST_TILT), clamp(pitch, -MOST_TILT, MOST_TILT)
    _turn(body, roll, pitch, 0.0)
    body.rotation[0] *= 1 - abs(roll) / MOST_TILT
    body.rotation[1] *= 1 - abs(pitch) / MOST_TILT
    lift = 0.0
    for wheel in range(4):
        if chassis.wheel_face[wheel] != NONE:
            face = floors.faces[chassis.wheel_face[wheel]]
            squeeze = RIDE_HEIGHT - height_above(face, wheels.hub_of(body, chassis, wheel))
            chassis.compression[wheel] = squeeze
            lift = max(lift, (squeeze - TRAVEL) / max(face.normal[2], 0.5))
    body.position[2] += lift
    body.wheels_down = 0
    for wheel in range(4):
        squeeze = chassis.compression[wheel] - lift * chassis.road_normal[2, wheel]
        chassis.compression[wheel] = body.suspension[wheel] = clamp(squeeze, -DROOP, TRAVEL)
        body.wheels_down += 1 if squeeze > -DROOP else 0
    # The climb is paid for in speed, though never with all of it.
    velocity = load(body.velocity)
    cost = GRAVITY * lift / (dot(velocity, velocity) + GRAVITY * lift + CREEP * CREEP)
    store(body.velocity, scaled(velocity, 1 - cost))


@inline_kernel
def _levelling(body: Body) -> Vector:
    climb = body.velocity[2] / (abs(body.speed) + abs(body.velocity[2]) + CREEP)
    lean = body.left[2] if body.up[2] > 0 else 1.0 if body.left[2] > 0 else -1.0
    righting = (-LEVELLING * lean, LEVELLING * (body.forward[2] - 0.5 * climb), 0.0)
    return moved(righting, load(body.rotation), -AIR_DAMPING)


@inline_kernel
def rotate(body: Body) -> None:
    rotation = load(body.rotation)
    turn_squared = dot(rotation, rotation)
    if turn_squared > FASTEST_TURN * FASTEST_TURN:
        rotation = scaled(rotation, FASTEST_TURN / sqrt(turn_squared))
    store(body.rotation, rotation)
    _turn(body, *scaled(rotation, FRAME_SECONDS))


@inline_kernel
def _turn(body: Body, roll: float, pitch: float, yaw: float) -> None:
    forward, left, up = load(body.forward), load(body.left), load(body.up)
    turned = moved(moved(forward, left, yaw), up, -pitch)
    forward, up = turned, moved(moved(up, forward, pitch), left, -roll)
    # The axes are nearly of unit length, so one step of Newton's method stands in for a root.
    forward = scaled(forward, 1.5 - 0.5 * dot(forward, forward))
    up = moved(up, forward, -dot(up, forward))
    up = scaled(up, 1.5 - 0.5 * dot(up, up))
    _orient(body, forward, up)


@inline_kernel
def _orient(body: Body, forward: Vector, up: Vector) -> None:
    store(body.forward, forward)
    store(body.left, cross(up, forward))
    store(body.up, up)


@kernel
def set_down(
    floors: Floors, body: Body, chassis: Chassis, point: Vector, heading: Vector, speed: float
) -> None:
    """Stands a car on the road under a point, or level at the point where no road is near."""
    up = UP
    index = search_faces(floors, (point[0], point[1], point[2] + 1), UP)
    if index != NONE and height_above(floors.faces[index], point) < 3:
        up = load(floors.faces[index].normal)
        rise = (RIDE_HEIGHT - height_above(floors.faces[index], point)) / up[2]
        point = (point[0], point[1], point[2] + rise)
    if heading[0] * heading[0] + heading[1] * heading[1] < 1e-9:
        heading = (1.0, 0.0, 0.0)
    forward = (heading[0], heading[1], -(heading[0] * up[0] + heading[1] * up[1]) / up[2])
    forward = scaled(forward, 1 / sqrt(dot(forward, forward)))
    store(body.position, point)
    _orient(body, forward, up)
    store(body.velocity, scaled(forward, speed))
    store(body.rotation, (0.0, 0.0, 0.0))
    body.speed, body.steering, body.steering_angle, body.slip = speed, 0.0, 0.0, 0.0
    for wheel in range(4):
        chassis.wheel_face[wheel] = chassis.exit_edge[wheel] = NONE
        chassis.tyre_load[wheel] = GRAVITY / 4
        wheels.find_face(floors, body, chassis, wheel, (0.0, 0.0, 0.0))
    wheels.feel_road(floors, body, chassis)
    bottom_out(floors, body, chassis)
