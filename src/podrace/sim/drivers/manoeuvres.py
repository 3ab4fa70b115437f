"""A driver's manoeuvres. The lists and the draw are as reported, and the motions are ours."""

from collections.abc import Sequence

import numpy as np

from podrace.files.track_file import Manoeuvre
from podrace.sim.drivers.character import AGGRESSIVE, DEFENSIVE, NO_CHANCE, PASSIVE, DriverState
from podrace.sim.drivers.waypoints import Waypoint
from podrace.sim.settings import FRAMES_PER_SECOND
from podrace.sim.vectors import clamp
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Ints
from podrace.track.choices import Difficulty

BREAK_AWAY, PASS_RIGHT, PASS_LEFT = 1, 2, 3
TAIL_RIGHT, TAIL_LEFT, ZIGZAG, HIT_IN_FRONT = 5, 6, 7, 8
ACCELERATE, BRAKE, HIT_RIGHT, HIT_LEFT, MISTAKE = 10, 11, 12, 13, 15

# Where a rival is: its place in `rival_across`, and its bit in a context.
AHEAD, TO_LEFT, TO_RIGHT, BEHIND = range(4)
FRONT, LEFT, RIGHT, REAR = 1, 2, 4, 8

SEARCH_EVERY = 3 * FRAMES_PER_SECOND  # and a manoeuvre lasts until the next search, unless:
SHORT_FRAMES = 3 * FRAMES_PER_SECOND // 2  # a sideswipe or a mistake
BRAKING_FRAMES = FRAMES_PER_SECOND // 2
WEAVE_FRAMES = FRAMES_PER_SECOND
SLOWEST_ATTACK = 25.0
CALM_SECONDS = 3.0  # before a jump or a crossing; and before an open edge, for a hit

HURRY = 1.03
PASSING_BERTH = 3.6
BLOCK = 4.0  # the furthest that it leaves its line to cut across a rival's nose
WEAVE = 2.5
RAMMING_SPEED = 9.0
BRAKE_TEST, BLUNDER = 0.8, 0.75  # of its speed
RUNNING_WIDE = 5.0

# Ours, for a driver that lists none. A later one takes the draw from an earlier, so is rarer.
_PASSES = [(PASS_LEFT, FRONT, 48), (PASS_RIGHT, FRONT, 24)]
_USUAL = {
    PASSIVE: [(ACCELERATE, LEFT | RIGHT, 48), (BREAK_AWAY, REAR, 32), *_PASSES],
    DEFENSIVE: [
        *((TAIL_LEFT, REAR, 80), (TAIL_RIGHT, REAR, 52), (ZIGZAG, REAR, 24), (BRAKE, REAR, 12)),
        *_PASSES,
        *((HIT_LEFT, LEFT, 24), (HIT_RIGHT, RIGHT, 24)),
    ],
    AGGRESSIVE: [
        *((BREAK_AWAY, REAR, 64), (TAIL_LEFT, REAR, 40), (TAIL_RIGHT, REAR, 20)),
        *((PASS_LEFT, FRONT, 88), (PASS_RIGHT, FRONT, 64), (HIT_IN_FRONT, FRONT, 40)),
        *((HIT_LEFT, LEFT, 72), (HIT_RIGHT, RIGHT, 72)),
    ],
}
# The percentage of those chances that a difficulty leaves, and the chance of a mistake.
_TEMPER = {Difficulty.EASY: (50, 12), Difficulty.NORMAL: (75, 8), Difficulty.HARD: (100, 4)}


def usual_manoeuvres(behaviour: int, difficulty: Difficulty) -> list[Manoeuvre]:
    share, erring = _TEMPER[difficulty]
    attacks = [Manoeuvre(kind, at, chance * share // 100) for kind, at, chance in _USUAL[behaviour]]
    return [*attacks, Manoeuvre(MISTAKE, 0, erring)]


def manoeuvre_table(lists: Sequence[Sequence[Manoeuvre]]) -> Ints:
    """[car, n, field]. Each list is filled up with manoeuvres that no draw can take."""
    table = np.full((len(lists), max(map(len, lists)), 3), NO_CHANCE, np.int64)
    for row, listed in zip(table, lists, strict=True):
        row[: len(listed)] = np.reshape(listed, (-1, 3))
    return table


@kernel
def search_manoeuvres(driver: DriverState, listed: Ints, frame: int) -> None:
    driver.manoeuvre, driver.began = 0, frame
    for slot in range(len(listed)):
        kind, context, chance = listed[slot, 0], listed[slot, 1], listed[slot, 2]
        # ODDITY (0x462f40): the search goes on after a manoeuvre has taken the draw.
        if driver.draw < chance and (context == 0 or context & driver.context):
            driver.manoeuvre = kind


@inline_kernel
def is_calm(here: Waypoint, speed: float) -> bool:
    """Whether the road ahead leaves a driver free for manoeuvres."""
    hazard = min(here.to_take_off, here.to_crossing)
    return speed > SLOWEST_ATTACK and hazard > CALM_SECONDS * speed and here.least_speed == 0


@kernel
def perform(driver: DriverState, here: Waypoint, speed: float, frame: int) -> bool:
    """Changes what the driver wants. True if it means to touch a rival."""
    kind, frames, rivals = driver.manoeuvre, frame - driver.began, driver.rival_across
    side = 1.0 if kind in (PASS_LEFT, TAIL_LEFT, HIT_LEFT) else -1.0
    may_hit = here.to_open_edge > CALM_SECONDS * speed
    if kind in (BREAK_AWAY, ACCELERATE, PASS_RIGHT, PASS_LEFT):
        driver.urge = HURRY
        if kind in (PASS_RIGHT, PASS_LEFT) and driver.context & FRONT:
            wanted = rivals[AHEAD] + side * PASSING_BERTH
            if -here.room_right < wanted < here.room_left:
                driver.wanted_offset = wanted
    elif kind in (TAIL_RIGHT, TAIL_LEFT) and driver.context & REAR:
        driver.wanted_offset = clamp(rivals[BEHIND] + side, -BLOCK, BLOCK)
    elif kind == ZIGZAG:
        driver.wanted_offset = WEAVE if frames // WEAVE_FRAMES & 1 else -WEAVE
    elif kind == BRAKE and frames < BRAKING_FRAMES:
        driver.urge = BRAKE_TEST
    elif kind == MISTAKE and frames < SHORT_FRAMES:
        driver.urge = BLUNDER
        driver.wanted_offset = -RUNNING_WIDE if here.curvature > 0 else RUNNING_WIDE
    elif kind == HIT_IN_FRONT and may_hit and driver.context & FRONT:
        driver.urge, driver.wanted_offset = HURRY, rivals[AHEAD]
        driver.traffic_speed = driver.rival_speed + RAMMING_SPEED
    elif kind in (HIT_LEFT, HIT_RIGHT) and may_hit and frames < SHORT_FRAMES:
        place = TO_LEFT if kind == HIT_LEFT else TO_RIGHT
        if driver.context & 1 << place:
            driver.wanted_offset = rivals[place]
            return True
    else:
        driver.manoeuvre = 0
    return False
