"""What a race takes in and shows. Lengths are track units, times seconds and angles radians."""

from math import floor
from typing import Annotated, NamedTuple, Self

import numpy as np

from podrace.rules.state import CarState, Move
from podrace.sim.vectors import Vector, clamp
from podrace.support.fixed import LARGEST_UNITS, ONE
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats, Ints, Record, Table
from podrace.track.geometry import RIDE_HEIGHT as RIDE_HEIGHT

# Pedals and steering are rounded to whole steps before they reach the physics.
CONTROL_STEPS = 127

_FURTHEST = float(LARGEST_UNITS)


class Controls(Record):
    """They hold until changed. Each frame clamps and rounds them in place; NaN counts as 0."""

    throttle: float  # 0 to 1
    brake: float  # 0 to 1; held at a standstill, it reverses
    steer: float  # -1 (right) to 1 (left), of the lock that is useful at this speed
    handbrake: int
    rescue: int  # 1 puts the car back on the road; the frame that takes it clears it
    autopilot: int  # while 1, a computer driver sets all the others


class Body(Record):
    """A car's rigid body. Wheels are in the order of WHEELS, and parts of BODY_PARTS."""

    # RIDE_HEIGHT above the road at rest. A model's origin is `wheel_radius - RIDE_HEIGHT` above it.
    position: Annotated[Floats, 3]
    forward: Annotated[Floats, 3]
    left: Annotated[Floats, 3]
    up: Annotated[Floats, 3]
    velocity: Annotated[Floats, 3]
    rotation: Annotated[Floats, 3]  # per second, about forward, left and up
    speed: float  # along `forward`; negative in reverse
    steering: float  # how far the control has got, -1 to 1
    steering_angle: float  # of the front wheels, positive to the left
    rolled: float  # a wheel has turned `rolled / wheel_radius` since the start
    suspension: Annotated[Floats, 4]  # how far each hub is above its place at rest
    wheels_down: int  # how many are on the road
    terrain: int  # under the car, 0-255
    slip: float  # 0 while the tyres grip, up to 1 in a full slide
    impact: float  # the closing speed of this frame's hardest hit: wall, car or landing
    scraping: int  # 1 while touching a wall
    damage: Annotated[Floats, 6]  # 0 to 1 for each part
    repairing: int  # 1 while a pit is mending the car
    rescues: int
    rescued: int  # 1 if this frame's move was a rescue's: do not interpolate across it


class FrameLog(NamedTuple):
    """Room for frames as `Race.step` or `Race.run` makes them, each row [frame, car].

    `controls` are those that the frame used. The rest is the state at its end.
    """

    controls: Table[Controls]
    moves: Table[Move]
    bodies: Table[Body]
    cars: Table[CarState]
    order: Ints

    @classmethod
    def empty(cls, frames: int, cars: int) -> Self:
        dtypes = (Controls.dtype, Move.dtype, Body.dtype, CarState.dtype, np.dtype(np.int64))
        return cls._make(np.zeros((frames, cars), dtype) for dtype in dtypes)


@inline_kernel
def _fixed(units: float) -> int:
    return floor(clamp(units, -_FURTHEST, _FURTHEST) * ONE + 0.5)


@inline_kernel
def aim_move(move: Move, position: Vector) -> None:
    """Makes it the move from where it ended to this position."""
    move.from_x, move.from_y, move.from_z = move.to_x, move.to_y, move.to_z
    move.to_x, move.to_y, move.to_z = _fixed(position[0]), _fixed(position[1]), _fixed(position[2])
