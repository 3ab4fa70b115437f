"""From a driver's controls to the road's force on each wheel: its spring, and its tyre.

Each wheel's face is copied to a column of the chassis. The loops over those columns have no
branches, so that the compiler can do all four wheels at once.
"""

from math import sqrt

import numpy as np

from podrace.sim.physics.chassis import GRAVITY, Chassis, cornering_limit, tyre_fade
from podrace.sim.physics.floors import IN_FLIGHT, Floors, face_reached, height_above, nearby_face
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND
from podrace.sim.state import CONTROL_STEPS, RIDE_HEIGHT, Body, Controls
from podrace.sim.vectors import Vector, at_least, clamp, cross, dot, load, moved, scaled
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats
from podrace.track.course import NONE

FULL_LOCK = 0.6
UNDERSTEER = 0.037  # how much further the front tyres slip than the rear ones, at their limit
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

SPRING = 30.0
DAMPER = 3.6
DROOP = 0.3  # how far a wheel reaches down from its place at rest
TRAVEL = 0.28  # how far it rises before the bump stop
BUMP_STOP = 0.19 * FRAMES_PER_SECOND  # with the dampers, four stop the car in one frame
GENTLE_LANDING = 4.0

# A tyre's load follows its spring's with a lag, so that the joint between two faces costs no grip.
LOAD_RESPONSE = 0.2
MOST_TYRE_LOAD = 1.5 * GRAVITY
TYRE_LEVER = 0.1  # tyre forces act this far below the centre: a car leans, but does not trip

# The rear tyres bite sooner, which steadies the car.
FRONT_BITE, REAR_BITE = 10.0, 14.0
FRONT_BRAKES, REAR_BRAKES = 0.29, 0.21
FRONT_TRACTION, REAR_TRACTION = 0.95, 0.7  # the share of its grip that a tyre gives lengthways
HANDBRAKE_GRIP = 0.5
HANDBRAKE = 8.0
DEEPEST_BITE = 1.6  # beyond this a sliding tyre's force turns no further sideways


@inline_kernel
def _rounded(value: float, lowest: float) -> float:
    number = clamp(value if value == value else 0.0, lowest, 1.0)
    return float(np.floor(number * CONTROL_STEPS + 0.5)) / CONTROL_STEPS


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
    lock = min(chassis.lock * (geometry + UNDERSTEER * (1 + CREEP * per_speed)), FULL_LOCK)
    turned = (body.steering + chassis.pull) * lock
    body.steering_angle = clamp(turned + COUNTERSTEER * slide, -FULL_LOCK, FULL_LOCK)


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
    # So that the lightest throttle moves off.
    coasting *= clamp(abs(share) * 8, 0.0 if throttle > 0 else 1.0, 1.0)
    return thrust * throttle * (1 - share * share), chassis.brakes * brake + coasting


@inline_kernel
def hub_of(body: Body, chassis: Chassis, wheel: int) -> Vector:
    ahead = moved(load(body.position), load(body.forward), chassis.wheel_x[wheel])
    return moved(ahead, load(body.left), chassis.wheel_y[wheel])


@inline_kernel
def measure_wheels(body: Body, chassis: Chassis) -> int:
    """Each wheel's height over the face that it was on. Returns a bit for each that strays."""
    strays = 0
    for wheel in range(4):
        hub = hub_of(body, chassis, wheel)
        height = dot(_column(chassis.road_normal, 0, wheel), hub) - chassis.road_offset[wheel]
        leeway, exit_edge = chassis.road_reach[wheel] - abs(height), NONE
        for edge in range(2, -1, -1):
            inside = dot(_column(chassis.road_edges, 3 * edge, wheel), (hub[0], hub[1], 1.0))
            leeway, exit_edge = min(leeway, inside), edge if inside < 0 else exit_edge
        chassis.compression[wheel] = RIDE_HEIGHT - height
        chassis.exit_edge[wheel] = exit_edge if chassis.road_reach[wheel] > 0 else NONE
        strays |= (0 if leeway > 0 else 1) << wheel
    return strays if body.up[2] > 0 else 0b1111


@inline_kernel
def find_face(floors: Floors, body: Body, chassis: Chassis, wheel: int, move: Vector) -> bool:
    """Fills a wheel's column with the face that it has come to. True if that took no search."""
    hub, last = hub_of(body, chassis, wheel), chassis.wheel_face[wheel]
    edge = chassis.exit_edge[wheel]
    index = nearby_face(floors, last if edge == NONE else floors.faces[last].neighbours[edge], hub)
    is_near = index != NONE
    if not is_near:
        index = face_reached(floors, last, hub, move, load(body.up))
    chassis.wheel_face[wheel] = index
    chassis.compression[wheel], chassis.road_reach[wheel] = -DROOP, 0.0
    if index != NONE and body.up[2] > 0:
        face = floors.faces[index]
        chassis.compression[wheel] = RIDE_HEIGHT - height_above(face, hub)
        chassis.road_reach[wheel] = 0.0 if face.needs_search | face.cover_count else IN_FLIGHT
        for axis in range(3):
            chassis.road_normal[axis, wheel] = face.normal[axis]
            for edge in range(3):
                chassis.road_edges[3 * edge + axis, wheel] = face.edges[edge, axis]
        chassis.road_offset[wheel] = face.offset
        chassis.road_grip[wheel], chassis.road_drive[wheel] = face.grip, face.drive
    return is_near


@inline_kernel
def feel_road(floors: Floors, body: Body, chassis: Chassis) -> bool:
    """Shows in the body what the wheels are on. True if all are down, and none past its travel."""
    for wheel in range(3, -1, -1):
        if chassis.wheel_face[wheel] != NONE and body.up[2] > 0:
            body.terrain = floors.faces[chassis.wheel_face[wheel]].terrain
            break
    squeezes = chassis.compression
    for wheel in range(4):
        body.suspension[wheel] = clamp(squeezes[wheel], -DROOP, TRAVEL)
    body.wheels_down = 4
    if min(squeezes[0], squeezes[1], squeezes[2], squeezes[3]) > -DROOP:
        return bool(max(squeezes[0], squeezes[1], squeezes[2], squeezes[3]) <= TRAVEL)
    for wheel in range(4):
        body.wheels_down -= 0 if squeezes[wheel] > -DROOP else 1
    return False


@kernel
def push_wheels(controls: Controls, body: Body, chassis: Chassis) -> None:
    """Works out the force on each wheel, in the car's axes."""
    own = load(chassis.own_velocity)
    forward, left, up = load(body.forward), load(body.left), load(body.up)
    roll, pitch, yaw = load(body.rotation)
    thrust, braking = thrust_and_braking(controls, chassis, own[0])
    angle = body.steering_angle
    cosine, sine = 1 - angle * angle * 0.5, angle * (1 - angle * angle * (1 / 6))
    fade = tyre_fade(own[0])
    rear_grip, rear_thrust, rear_braking = fade, thrust, braking
    if controls.handbrake:
        rear_grip, rear_thrust, rear_braking = fade * HANDBRAKE_GRIP, 0.0, braking + HANDBRAKE
    for wheel in range(4):
        x, y, squeeze = chassis.wheel_x[wheel], chassis.wheel_y[wheel], chassis.compression[wheel]
        is_front, touch = x > 0, 1.0 if squeeze > -DROOP else 0.0
        normal = _column(chassis.road_normal, 0, wheel)
        normal = (dot(normal, forward), dot(normal, left), dot(normal, up))
        velocity = (own[0] - yaw * y, own[1] + yaw * x, own[2] + roll * y - pitch * x)
        sink = -dot(velocity, normal) * touch
        spring = _spring_force(squeeze, sink) * touch
        tyre_load = chassis.tyre_load[wheel]
        tyre_load += (clamp(spring, 0.0, MOST_TYRE_LOAD) - tyre_load) * LOAD_RESPONSE
        grip = (
            chassis.wheel_grip[wheel] * chassis.road_grip[wheel] * (fade if is_front else rear_grip)
        )
        drive = chassis.wheel_thrust[wheel] * chassis.road_drive[wheel]
        tyre, bite = _tyre_force(
            (cosine if is_front else 1.0, sine if is_front else 0.0, 0.0),
            normal,
            velocity,
            grip * touch * tyre_load,
            is_front,
            (thrust if is_front else rear_thrust) * drive,
            braking * FRONT_BRAKES if is_front else rear_braking * REAR_BRAKES,
        )
        push = moved(tyre, normal, spring)
        torque = cross((x, y, -TYRE_LEVER), push)
        chassis.push[0, wheel], chassis.push[1, wheel], chassis.push[2, wheel] = push
        chassis.push[3, wheel], chassis.push[4, wheel], chassis.push[5, wheel] = torque
        chassis.tyre_load[wheel] = tyre_load
        chassis.bite[wheel], chassis.sink[wheel] = bite * touch, sink


@inline_kernel
def add_up(body: Body, chassis: Chassis) -> tuple[Vector, Vector]:
    """The force and the torque from all four wheels."""
    force = torque = (0.0, 0.0, 0.0)
    bite = landing = 0.0
    for wheel in range(4):
        force = moved(force, _column(chassis.push, 0, wheel), 1.0)
        torque = moved(torque, _column(chassis.push, 3, wheel), 1.0)
        bite, landing = max(bite, chassis.bite[wheel]), max(landing, chassis.sink[wheel])
    body.slip = clamp(0.5 * (bite - 0.9), 0.0, 1.0)
    if landing > GENTLE_LANDING:
        body.impact = max(body.impact, landing)
    return force, torque


@inline_kernel
def _column(field: Floats, row: int, wheel: int) -> Vector:
    return field[row, wheel], field[row + 1, wheel], field[row + 2, wheel]


@inline_kernel
def _spring_force(squeeze: float, sink: float) -> float:
    """For a wheel `squeeze` above its place at rest, whose hub nears the road at speed `sink`."""
    force = at_least(GRAVITY / 4 + SPRING * clamp(squeeze, -DROOP, TRAVEL) + DAMPER * sink, 0.0)
    allowed = at_least((TRAVEL - squeeze) * FRAMES_PER_SECOND, 0.0)
    return force + BUMP_STOP * at_least(sink - allowed, 0.0)


@inline_kernel
def _tyre_force(
    heading: Vector,
    normal: Vector,
    velocity: Vector,
    grip: float,
    is_front: bool,
    thrust: float,
    brakes: float,
) -> tuple[Vector, float]:
    """The force along the road, at most `grip`, and the share of that which cornering asks."""
    ahead = moved(heading, normal, -dot(heading, normal))
    across = cross(normal, ahead)
    rolling = dot(velocity, ahead)
    bite = dot(velocity, across) * (FRONT_BITE if is_front else REAR_BITE) / (abs(rolling) + CREEP)
    sideways = -clamp(bite, -DEEPEST_BITE, DEEPEST_BITE) * grip
    traction = grip * (FRONT_TRACTION if is_front else REAR_TRACTION)
    stopping = clamp(rolling * (FRAMES_PER_SECOND / 4), -brakes, brakes)
    lengthways = clamp(thrust - stopping, -traction, traction)
    asked = sqrt(lengthways * lengthways + sideways * sideways)
    given = grip / at_least(asked, grip + 1e-12)
    return moved(scaled(ahead, lengthways * given), across, sideways * given), abs(bite)
