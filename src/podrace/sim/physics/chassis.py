"""What a car is made of: what its five settings and its wheels give, and what damage takes away."""

from typing import Annotated

import numpy as np

from podrace.files.car_file import MOST_PER_SETTING, Car, CarSettings
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, dot, load
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Ints, Record, Table
from podrace.track.course import NONE

GRAVITY = 9.81
DOWNFORCE = 0.0011  # times the speed squared, while a wheel is near the road
SPEED_LIMIT = 120.0  # nothing moves faster, which bounds the search for walls

# A model of any size drives as a car within these.
HALF_WHEELBASE_RANGE = (1.0, 1.8)
HALF_TRACK_RANGE = (0.7, 1.1)
BODY_OVERHANG = 0.2

HARMLESS_IMPACT = 6.0
WRECKING_IMPACT = 60.0  # this much more ruins a part at once
PARTS_TO_WEAR_OUT = 3.0  # ruining so many slows a car as much as it can be slowed
FRONT, SIDE, REAR = 0, 2, 4  # each left part; the right one follows it


class Chassis(Record):
    thrust: float  # from rest
    top_speed: float
    brakes: float
    grip: float  # the tyres' coefficient of friction
    steering_rate: float  # locks a second
    wheelbase: float
    wheel_x: Annotated[Floats, 4]
    wheel_y: Annotated[Floats, 4]
    agility: Annotated[Floats, 3]  # one over the moments of inertia
    # Walls and other cars meet a capsule: this radius round a spine of twice this reach.
    radius: float
    reach: float
    fragile: int  # 0 in a race without damage
    # What changes in a race.
    wheel_face: Annotated[Ints, 4]  # the road face last under each wheel, or NONE
    tyre_load: Annotated[Floats, 4]
    damage_off: int  # by one of the track's events
    sheltered: int  # frames for which other cars still pass through it, after a rescue
    wear: float  # 0 to 1, from the damage to all parts
    # With a column for each wheel: what it is on, and working space for a frame.
    compression: Annotated[Floats, 4]
    road_normal: Annotated[Floats, (3, 4)]
    road_grip: Annotated[Floats, 4]
    road_drive: Annotated[Floats, 4]
    push: Annotated[Floats, (3, 4)]
    bite: Annotated[Floats, 4]
    sink: Annotated[Floats, 4]


def chassis_of(cars: list[Car], damage: bool) -> Table[Chassis]:
    settings = np.clip(np.array([car.settings for car in cars], np.float64), 0, MOST_PER_SETTING)
    setting = dict(zip(CarSettings._fields, settings.T, strict=True))
    wheels = np.nan_to_num(np.array([car.wheel_positions for car in cars], np.float64))
    half_spans = (wheels.max(axis=1) - wheels.min(axis=1)) / 2
    length = np.clip(half_spans[:, 0], *HALF_WHEELBASE_RANGE)
    width = np.clip(half_spans[:, 1], *HALF_TRACK_RANGE)
    yaw_inertia = length * length * (1.5 - 0.007 * setting["handling"])
    return Chassis.table(
        len(cars),
        thrust=9 + 0.12 * setting["acceleration"],
        top_speed=70 + 0.25 * setting["speed"],
        brakes=14 + 0.2 * setting["brakes"],
        grip=1.2 + 0.026 * setting["grip"],  # the game's own formula
        steering_rate=2.8 + 0.03 * setting["handling"],
        wheelbase=2 * length,
        wheel_x=length[:, None] * [1, 1, -1, -1],
        wheel_y=width[:, None] * [1, -1, 1, -1],
        agility=1 / np.stack([1.2 * width * width, 1.2 * length * length, yaw_inertia], axis=1),
        radius=width + BODY_OVERHANG,
        reach=length - BODY_OVERHANG,
        fragile=damage,
        wheel_face=NONE,
        tyre_load=GRAVITY / 4,
    )


@inline_kernel
def cornering_limit(chassis: Chassis, speed: float) -> float:
    """The sideways acceleration that a dry road gives: a level one, or this one if it is banked."""
    loads = chassis.tyre_load
    level = GRAVITY + DOWNFORCE * speed * speed
    load: float = loads[0] + loads[1] + loads[2] + loads[3]
    return chassis.grip * max(level, level + 1.5 * (load - level))


@kernel
def take_hit(body: Body, chassis: Chassis, lever: float, push: Vector, speed: float) -> None:
    """Notes a hit, `lever` ahead of the centre, that pushes along `push`."""
    body.impact = max(body.impact, speed)
    if speed <= HARMLESS_IMPACT or chassis.fragile == 0 or chassis.damage_off:
        return
    ahead = lever - chassis.radius * dot(push, load(body.forward))
    end = 0.6 * chassis.reach
    part = FRONT if ahead > end else REAR if ahead < -end else SIDE
    left_share = min(max(0.5 - dot(push, load(body.left)), 0.0), 1.0)
    harm = (speed - HARMLESS_IMPACT) / WRECKING_IMPACT
    body.damage[part] = min(body.damage[part] + harm * left_share, 1.0)
    body.damage[part + 1] = min(body.damage[part + 1] + harm * (1 - left_share), 1.0)
    mend(body, chassis, 0.0)


@kernel
def mend(body: Body, chassis: Chassis, amount: float) -> None:
    total = 0.0
    for part in range(6):
        body.damage[part] = max(body.damage[part] - amount, 0.0)
        total += body.damage[part]
    chassis.wear = min(total / PARTS_TO_WEAR_OUT, 1.0)
