"""A driver's character, and what it remembers. A player has one too, ready to take over."""

import random
from typing import Annotated

import numpy as np

from podrace.rules.clock import FRAME_LENGTH
from podrace.sim.physics.chassis import Chassis
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.support.kernel import inline_kernel
from podrace.support.records import Floats, Record, Table
from podrace.track.choices import Difficulty
from podrace.track.course import NONE

PASSIVE, DEFENSIVE, AGGRESSIVE = 1, 2, 3

# In middling form: the share of the tyres' limit that a driver uses, and of the car's top speed.
PACE = {
    Difficulty.EASY: (0.62, 0.82),
    Difficulty.NORMAL: (0.75, 0.92),
    Difficulty.HARD: (0.88, 1.0),
}
# How far those two and its throttle go either way, from its worst race to its best.
NERVE_SPREAD, CRUISE_SPREAD, POWER_SPREAD = 0.055, 0.04, 0.055
SLOWEST_START = 0.35 * FRAMES_PER_SECOND
FOLLOWING_BRAKES = 12.0
NO_CHANCE = -100  # a draw can be negative
SHORT_CUT_CHANCE = {Difficulty.EASY: 8, Difficulty.NORMAL: 24, Difficulty.HARD: 48}  # percent


class DriverState(Record):
    behaviour: int
    nerve: float  # the share of the tyres' limit that it uses
    cruise: float  # the speed that it is content with on a straight
    reaction: int  # the frame in which it moves off
    power: float  # the most throttle that it gives at speed
    braking: float  # what it counts on when it follows a car
    steady: int
    short_cut_chance: int
    counter: int  # the one that all drivers share, as it stood at the start signal
    draw: int  # what that gave at this car's latest step
    form: float  # scales its speeds; drawn again in every section
    lane: int  # the one that Troncon last gave it
    # Where it is.
    own_line: int  # along the lanes that P7 gives it; NONE without race paths
    wanted_line: int  # another, for the rest of a section in which its own has failed it
    wanted_lane: int  # a pit lane or a short cut, to take at the next Troncon; or NONE
    line: int
    waypoint: int
    along: float  # ahead of that waypoint
    across: float  # to its left
    astray: int  # frames since it was last on its line's road
    fallen: int
    # What it means to do.
    offset: float  # to the left of the line
    wanted_offset: float
    traffic_speed: float  # the fastest that the cars ahead, and the track, allow
    required_speed: float  # by the track
    throttle: float
    brake: float
    steer: float
    # The rivals beside it, as a manoeuvre's context, and how far across each of the four is.
    context: int
    rival_across: Annotated[Floats, 4]
    rival_speed: float  # of the one in front
    manoeuvre: int  # or 0
    began: int  # the frame in which it last searched its manoeuvres
    urge: float  # scales its speeds during one
    # Being stuck.
    gained: int  # waypoints beyond the furthest yet, so never above 0 for long
    fruitless: int  # frames since it gained any
    stalled: int
    reversing: int


def driver_states(
    behaviours: list[int], steady: list[bool], settings: RaceSettings, chassis: Table[Chassis]
) -> Table[DriverState]:
    # Python promises the same `random()` for a seed in every version.
    draw = random.Random(int(settings.seed)).random
    nerve, cruise = PACE[settings.difficulty]
    form, waking = np.array([(0.5, 0.5) if each else (draw(), draw()) for each in steady]).T
    form = 2 * form - 1
    return DriverState.table(
        len(behaviours),
        behaviour=behaviours,
        nerve=nerve * (1 + NERVE_SPREAD * form),
        cruise=cruise * chassis["top_speed"] * (1 + CRUISE_SPREAD * form),
        power=1 + POWER_SPREAD * (form - 1),
        braking=np.minimum(0.6 * chassis["brakes"], FOLLOWING_BRAKES),
        reaction=SLOWEST_START * waking,
        steady=steady,
        short_cut_chance=np.where(steady, NO_CHANCE, SHORT_CUT_CHANCE[settings.difficulty]),
        counter=0 if all(steady) else int(100 * draw()),
        form=1.0,
        urge=1.0,
        lane=NONE,
        wanted_lane=NONE,
    )


@inline_kernel
def take_draw(driver: DriverState, steps: int) -> None:
    """The shared counter (0x572458) gains the frame time at each car's step."""
    counter = ((driver.counter + steps * FRAME_LENGTH + (1 << 31)) & 0xFFFFFFFF) - (1 << 31)
    # ODDITY: the remainder is signed. Once the counter has wrapped, every chance comes up.
    driver.draw = counter % 100 if counter >= 0 else -(-counter % 100)


@inline_kernel
def luck(driver: DriverState, stride: int) -> float:
    """The draw, from 0 to 1. Each choice of one step takes another stride through the hundred."""
    return abs(driver.draw) * stride % 100 / 100
