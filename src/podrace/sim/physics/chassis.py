"""What a car is made of: what its settings, build and wheels give, and what damage takes away."""

from typing import Annotated

import numpy as np

from podrace.files.car_file import (
    FOUR_WHEEL_DRIVE,
    FRONT_DRIVE,
    MOST_PER_SETTING,
    REAR_DRIVE,
    USUAL_MASS,
    Car,
    CarSettings,
)
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, clamp, dot, load
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Ints, Record, Table
from podrace.track.choices import Damage
from podrace.track.course import NONE

GRAVITY = 9.81
DOWNFORCE = 0.0011  # times the speed squared, while a wheel is near the road
SPEED_LIMIT = 120.0  # nothing moves faster, which bounds the search for walls

# A model of any size drives as a car within these.
HALF_WHEELBASE_RANGE = (1.0, 1.8)
HALF_TRACK_RANGE = (0.7, 1.1)
BODY_OVERHANG = 0.2


# What each setting gives at these points. Starving one costs more than filling another gains.
POINTS = np.array([0, 20, 60, 100])
THRUST = (5.0, 10.5, 16.2, 19.4)
TOP_SPEED = (60.0, 75.0, 85.0, 91.0)
BRAKES = (1.0, 4.5, 23.0, 32.0)
LOCK = (0.6, 0.88, 1.12, 1.2)  # full steering asks this share of the tyres' limit
STEERING_RATE = (2.8, 3.4, 4.6, 5.8)
TYRE_DRAG = (1.03, 1.02, 1.0, 0.93)  # softer tyres cost top speed

# The rear tyres hold more, so a car at its limit runs wide rather than spins.
REAR_GRIP = 1.12
BALANCE_SHIFT = 0.03  # of the grip, from the rear to the front
# By the kind of drive: the front wheels' share of the thrust, and how much of it arrives.
DRIVES = {FOUR_WHEEL_DRIVE: (0.5, 1.0), FRONT_DRIVE: (0.7, 1.04), REAR_DRIVE: (0.3, 1.04)}
MASS_FELT = 0.15  # a heavier car has an engine to match, but not quite

NO_DAMAGE, GLOBAL_DAMAGE, SECTOR_DAMAGE = range(3)
WORN_GRIP_LOSS = 0.15  # of the tyre at a ruined corner
WORN_PULL = 0.03  # of full steering, towards the worse side, for each ruined part
HARMLESS_IMPACT = 6.0
WRECKING_IMPACT = 60.0  # this much more ruins a part at once
PARTS_TO_WEAR_OUT = 3.0  # ruining so many slows a car as much as it can be slowed
FRONT, SIDE, REAR = 0, 2, 4  # each left part; the right one follows it


class Chassis(Record):
    thrust: float  # from rest
    top_speed: float
    brakes: float
    grip: float  # the tyres' coefficient of friction
    poise: float  # the share of that which its steering and balance let it use in a bend
    lock: float
    mass: float  # 1 for the usual car
    wheel_thrust: Annotated[Floats, 4]  # each one's share
    sound_grip: Annotated[Floats, 4]  # each one's, undamaged
    steering_rate: float  # locks a second
    wheelbase: float
    wheel_x: Annotated[Floats, 4]
    wheel_y: Annotated[Floats, 4]
    agility: Annotated[Floats, 3]  # one over the moments of inertia
    # Walls and other cars meet a capsule: this radius round a spine of twice this reach.
    radius: float
    reach: float
    damage_mode: int
    # What changes in a race.
    wheel_face: Annotated[Ints, 4]  # the road face last under each wheel, or NONE
    tyre_load: Annotated[Floats, 4]
    damage_off: int  # by one of the track's events
    is_out: int  # eliminated, so that other cars pass through it
    sheltered: int  # frames for which other cars still pass through it, after a rescue
    wear: float  # 0 to 1, from the damage to all parts
    wheel_grip: Annotated[Floats, 4]
    pull: float  # to the left
    own_velocity: Annotated[Floats, 3]  # forwards, leftwards and upwards
    slide: float  # how far the tail is out, beyond where it grips
    start: Annotated[Floats, 3]  # of this frame's move
    # With a column for each wheel: what it is on, and working space for a frame.
    compression: Annotated[Floats, 4]
    road_normal: Annotated[Floats, (3, 4)]
    road_offset: Annotated[Floats, 4]
    road_edges: Annotated[Floats, (9, 4)]
    road_reach: Annotated[Floats, 4]  # how far from that face it is surely still on it; or 0
    road_grip: Annotated[Floats, 4]
    road_drive: Annotated[Floats, 4]
    exit_edge: Annotated[Ints, 4]  # by which it has left that face, or NONE
    push: Annotated[Floats, (6, 4)]  # a force, and then its torque
    bite: Annotated[Floats, 4]
    sink: Annotated[Floats, 4]


def chassis_of(cars: list[Car], damage: Damage) -> Table[Chassis]:
    settings = np.clip(np.array([car.settings for car in cars], np.float64), 0, MOST_PER_SETTING)
    setting = dict(zip(CarSettings._fields, settings.T, strict=True))
    wheels = np.nan_to_num(np.array([car.wheel_positions for car in cars], np.float64))
    half_spans = (wheels.max(axis=1) - wheels.min(axis=1)) / 2
    length = np.clip(half_spans[:, 0], *HALF_WHEELBASE_RANGE)
    width = np.clip(half_spans[:, 1], *HALF_TRACK_RANGE)
    mass = np.array([car.build.mass for car in cars], np.float64) / USUAL_MASS
    burden = 1 + MASS_FELT * (mass - 1)
    yaw_inertia = length * length * (1.5 - 0.007 * setting["handling"]) * burden
    front_share, arriving = np.array([DRIVES[car.build.drive] for car in cars]).T
    shift = BALANCE_SHIFT * np.array([car.build.balance for car in cars], np.float64)
    grip = 1.2 + 0.026 * setting["grip"]  # the game's own formula
    wheel_grip = _by_axle(grip * (1 + shift), grip * (REAR_GRIP - shift))
    lock = _given(setting["handling"], LOCK)
    return Chassis.table(
        len(cars),
        thrust=_given(setting["acceleration"], THRUST) * arriving / burden,
        top_speed=_given(setting["speed"], TOP_SPEED) * _given(setting["grip"], TYRE_DRAG),
        brakes=_given(setting["brakes"], BRAKES) / burden,
        grip=grip,
        poise=(1 + shift) * lock / LOCK[2],
        lock=lock,
        mass=mass,
        wheel_thrust=_by_axle(front_share, 1 - front_share) / 2,
        sound_grip=wheel_grip,
        wheel_grip=wheel_grip,
        steering_rate=_given(setting["handling"], STEERING_RATE),
        wheelbase=2 * length,
        wheel_x=length[:, None] * [1, 1, -1, -1],
        wheel_y=width[:, None] * [1, -1, 1, -1],
        agility=1 / np.stack([1.2 * width * width, 1.2 * length * length, yaw_inertia], axis=1),
        radius=width + BODY_OVERHANG,
        reach=length - BODY_OVERHANG,
        damage_mode=list(Damage).index(damage),
        wheel_face=NONE,
        tyre_load=GRAVITY / 4,
    )


def _given(setting: Floats, figures: tuple[float, ...]) -> Floats:
    """As `np.interp`, which rounds differently on some processors."""
    known, above = np.array(figures), np.maximum(np.searchsorted(POINTS, setting), 1)
    slope = np.diff(known)[above - 1] / np.diff(POINTS)[above - 1]
    return np.asarray(known[above] - slope * (POINTS[above] - setting))


def _by_axle(front: Floats, rear: Floats) -> Floats:
    return np.stack([front, front, rear, rear], axis=1)


@inline_kernel
def cornering_limit(chassis: Chassis, speed: float) -> float:
    """The sideways acceleration that a dry road gives: a level one, or this one if it is banked."""
    loads = chassis.tyre_load
    level = GRAVITY + DOWNFORCE * speed * speed
    load: float = loads[0] + loads[1] + loads[2] + loads[3]
    return chassis.grip * tyre_fade(speed) * max(level, level + 1.5 * (load - level))


@inline_kernel
def tyre_fade(speed: float) -> float:
    """Downforce holds a car to the road, but its tyres gain no grip by it."""
    return GRAVITY / (GRAVITY + DOWNFORCE * speed * speed)


@kernel
def take_hit(body: Body, chassis: Chassis, lever: float, push: Vector, speed: float) -> None:
    """Notes a hit, `lever` ahead of the centre, that pushes along `push`."""
    body.impact = max(body.impact, speed)
    if speed <= HARMLESS_IMPACT or chassis.damage_mode == NO_DAMAGE or chassis.damage_off:
        return
    ahead = lever - chassis.radius * dot(push, load(body.forward))
    end = 0.6 * chassis.reach
    part = FRONT if ahead > end else REAR if ahead < -end else SIDE
    left_share = min(max(0.5 - dot(push, load(body.left)), 0.0), 1.0)
    harm = (speed - HARMLESS_IMPACT) / (WRECKING_IMPACT * chassis.mass)
    if chassis.damage_mode == SECTOR_DAMAGE:
        body.damage[part] += harm * left_share
        body.damage[part + 1] += harm * (1 - left_share)
    mend(body, chassis, -harm / 6 if chassis.damage_mode == GLOBAL_DAMAGE else 0.0)


@kernel
def mend(body: Body, chassis: Chassis, amount: float) -> None:
    """Takes so much from each part's damage, and works out what the rest costs."""
    total = lopsided = 0.0
    for part in range(6):
        harm = body.damage[part] = clamp(body.damage[part] - amount, 0.0, 1.0)
        total, lopsided = total + harm, lopsided + (-harm if part & 1 else harm)
    chassis.wear = min(total / PARTS_TO_WEAR_OUT, 1.0)
    if chassis.damage_mode == SECTOR_DAMAGE:
        chassis.pull = WORN_PULL * lopsided
        for wheel in range(4):
            harm = body.damage[FRONT + wheel if wheel < 2 else REAR + wheel - 2]
            chassis.wheel_grip[wheel] = chassis.sound_grip[wheel] * (1 - WORN_GRIP_LOSS * harm)
