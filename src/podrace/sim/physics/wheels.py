"""The force of the road on each wheel: its spring, and its tyre. Vectors are in the car's axes."""

from math import sqrt

from podrace.sim.physics.chassis import GRAVITY, Chassis
from podrace.sim.physics.controls import CREEP
from podrace.sim.settings import FRAMES_PER_SECOND
from podrace.sim.vectors import Vector, clamp, cross, dot, moved, scaled
from podrace.support.kernel import inline_kernel

SPRING = 30.0
DAMPER = 3.6
DROOP = 0.3  # how far a wheel reaches down from its place at rest
TRAVEL = 0.28  # how far it rises before the bump stop
BUMP_STOP = 0.19 * FRAMES_PER_SECOND  # with the dampers, four stop the car in one frame
RECOVERY_SPEED = 2.0  # at which a wheel beyond its bump stop is pushed back

# A tyre's load follows its spring's with a lag, so that the joint between two faces costs no grip.
LOAD_RESPONSE = 0.2
MOST_TYRE_LOAD = 1.5 * GRAVITY

# The rear tyres hold more and bite sooner, so a car at its limit runs wide rather than spins.
FRONT_BITE, REAR_BITE = 10.0, 14.0
REAR_GRIP = 1.12
FRONT_BRAKES, REAR_BRAKES = 0.29, 0.21
FRONT_TRACTION, REAR_TRACTION = 0.95, 0.7  # the share of its grip that a tyre gives lengthways
HANDBRAKE_GRIP = 0.5
HANDBRAKE = 8.0
DEEPEST_BITE = 1.6  # beyond this a sliding tyre's force turns no further sideways


@inline_kernel
def spring_force(squeeze: float, sink: float) -> float:
    """For a wheel `squeeze` above its place at rest, whose hub nears the road at speed `sink`."""
    force = max(GRAVITY / 4 + SPRING * min(squeeze, TRAVEL) + DAMPER * sink, 0.0)
    allowed = max((TRAVEL - squeeze) * FRAMES_PER_SECOND, -RECOVERY_SPEED)
    return force + BUMP_STOP * max(sink - allowed, 0.0)


@inline_kernel
def load_tyre(chassis: Chassis, wheel: int, spring: float) -> float:
    load: float = chassis.tyre_load[wheel]
    load += (min(spring, MOST_TYRE_LOAD) - load) * LOAD_RESPONSE
    chassis.tyre_load[wheel] = load
    return load


@inline_kernel
def tyre_force(
    heading: Vector,
    normal: Vector,
    velocity: Vector,
    grip: float,
    front: bool,
    thrust: float,
    braking: float,
) -> tuple[Vector, float]:
    """The force along the road, at most `grip`, and the share of that which cornering asks."""
    ahead = moved(heading, normal, -dot(heading, normal))
    across = cross(normal, ahead)
    rolling = dot(velocity, ahead)
    bite = dot(velocity, across) * (FRONT_BITE if front else REAR_BITE) / (abs(rolling) + CREEP)
    sideways = -clamp(bite, -DEEPEST_BITE, DEEPEST_BITE) * grip
    brakes = braking * (FRONT_BRAKES if front else REAR_BRAKES)
    traction = grip * (FRONT_TRACTION if front else REAR_TRACTION)
    stopping = clamp(rolling * (FRAMES_PER_SECOND / 4), -brakes, brakes)
    lengthways = clamp(thrust / 4 - stopping, -traction, traction)
    force = moved(scaled(ahead, lengthways), across, sideways)
    asked = lengthways * lengthways + sideways * sideways
    if asked > grip * grip:
        force = scaled(force, grip / sqrt(asked))
    return force, abs(bite)
