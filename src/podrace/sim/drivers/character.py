"""A driver's character, and what it remembers. A player has one too, ready to take over."""

import random

from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.support.kernel import inline_kernel
from podrace.support.records import Record, Table
from podrace.track.choices import Difficulty
from podrace.track.course import NONE

PASSIVE, DEFENSIVE, AGGRESSIVE = 1, 2, 3

# The share of the tyres' limit that a driver uses, and of the car's top speed.
PACE = {
    Difficulty.EASY: (0.56, 0.82),
    Difficulty.NORMAL: (0.70, 0.92),
    Difficulty.HARD: (0.84, 1.0),
}
TALENT_SPREAD = 0.04
SLOWEST_START = 0.35 * FRAMES_PER_SECOND


class DriverState(Record):
    behaviour: int
    nerve: float  # the share of the tyres' limit that it uses
    cruise: float  # the speed that it is content with on a straight
    reaction: int  # the frame in which it moves off
    dice: int
    form: float  # scales its speeds; drawn again in every section
    lane: int  # the one that Troncon last gave it
    # Where it is.
    own_line: int  # along the lanes that P7 gives it; NONE without race paths
    wanted_line: int  # another, for the rest of a section in which its own has failed it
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
    # Being stuck.
    gained: int  # waypoints beyond the furthest yet, so never above 0 for long
    fruitless: int  # frames since it gained any
    stalled: int
    reversing: int


def driver_states(
    behaviours: list[int], settings: RaceSettings, top_speeds: list[float], lines: list[int]
) -> Table[DriverState]:
    # Python promises the same `random()` for a seed in every version.
    draw = random.Random(int(settings.seed)).random
    nerve, cruise = PACE[settings.difficulty]
    talents = [1 + TALENT_SPREAD * (2 * draw() - 1) for _ in behaviours]
    return DriverState.table(
        len(behaviours),
        behaviour=behaviours,
        nerve=[nerve * talent for talent in talents],
        cruise=[cruise * top * (1 + t) / 2 for top, t in zip(top_speeds, talents, strict=True)],
        reaction=[int(SLOWEST_START * draw()) for _ in behaviours],
        dice=[int(draw() * (1 << 31)) for _ in behaviours],
        form=1.0,
        lane=NONE,
        own_line=lines,
        wanted_line=lines,
        line=lines,
    )


@inline_kernel
def roll_dice(driver: DriverState) -> float:
    """From 0 to 1."""
    driver.dice = (driver.dice * 1103515245 + 12345) & 0x7FFFFFFF
    return driver.dice / (1 << 31)
