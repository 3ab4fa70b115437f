"""Runs event chains, and keeps computer cars' constraints. docs/events.md has the rules."""

import numpy as np

from podrace.rules.state import (
    FROZEN,
    RUNNING,
    STOPPED,
    AnimationState,
    CarState,
    MacroState,
    Standings,
)
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Table
from podrace.track import course
from podrace.track.course import NONE, Chains, Lanes, Step

# Macros that each call the next twice would otherwise take for ever.
MOST_STEPS_IN_A_RUN = 4096


def starting_tables(chains: Chains) -> tuple[Table[MacroState], Table[AnimationState]]:
    """Every macro is enabled, and an animation that some event starts waits for it."""
    actions, numbers = chains.steps["action"], chains.steps["number"]
    named = numbers[(actions >= course.START_ANIMATION) & (actions <= course.STOP_ANIMATION)]
    animations = AnimationState.table(named.max(initial=NONE) + 1)
    animations["motion"][numbers[actions == course.START_ANIMATION]] = STOPPED
    return MacroState.table(len(chains.macros), holds=np.arange(len(chains.macros))), animations


def run_start(chains: Chains, standings: Standings) -> None:
    for first in chains.phases[[course.ON_LOADING, course.ON_START]].tolist():
        for index in range(0 if first == course.NO_CHAIN else len(standings.cars)):
            # A swap made by each car would depend on how many there are.
            run_chain(chains, standings, index, first, NONE, index == 0)


@inline_kernel
def run_finish(chains: Chains, standings: Standings, index: int) -> None:
    run_chain(chains, standings, index, chains.phases[course.ON_FINISH], NONE, True)
    if standings.race[0].finishers + standings.race[0].cars_out == len(standings.cars):
        run_chain(chains, standings, index, chains.phases[course.ON_RACE_END], NONE, True)


@kernel
def run_chain(
    chains: Chains, standings: Standings, index: int, at: int, constraint: int, changes_macros: bool
) -> None:
    """From step `at`, for one car. The macros' own rows serve as the call stack."""
    car, macros, clock = standings.cars[index], standings.macros, standings.race[0].clock
    inside, taken = NONE, 0
    while True:
        step = chains.steps[at]
        at += 1
        taken += len(macros) if step.action == course.DISABLE_ALL_MACROS else 1
        if step.action == course.END or taken > MOST_STEPS_IN_A_RUN:
            if inside == NONE:
                return
            ended = macros[inside]
            at, inside = ended.resume, ended.caller
            ended.resume = ended.caller = 0
        elif step.action <= course.IF_CHANCE:
            if not _passes(step, car, _draw(clock, index, at)):
                at = step.other
        elif step.action == course.RUN_MACRO:
            if _can_run(macros, step.number):
                called = macros[step.number]
                called.resume, called.caller = at, inside
                at, inside = chains.macros[called.holds], step.number
        elif step.action <= course.DISABLE_ALL_MACROS:
            if changes_macros and len(macros) == len(chains.macros):
                _change_macros(macros, step)
        elif step.action <= course.STOP_ANIMATION:
            if step.number < len(standings.animations):
                _change_animation(standings.animations[step.number], step.action, clock)
        else:
            _switch(car, step, constraint, clock)


@inline_kernel
def _passes(step: Step, car: CarState, draw: int) -> bool:
    if step.action == course.IF_PLAYER:
        return car.is_player != 0
    if step.action == course.IF_COMPUTER:
        return car.is_player == 0
    if step.action == course.IF_LAP:
        return car.lap == step.number
    return step.action == course.IF_CHANCE and draw < step.number


@inline_kernel
def _draw(clock: int, index: int, at: int) -> int:
    """From 0 to just under 1, in 16.16. It is a hash, so that a replay needs no seed."""
    mixed = (clock + index * 0x3C6EF372 + at * 0x1B873593) & 0xFFFFFFFF
    for _ in range(3):
        mixed = (mixed ^ mixed >> 16) * 0x45D9F3B & 0xFFFFFFFF
    return mixed >> 16


@inline_kernel
def _can_run(macros: Table[MacroState], number: int) -> bool:
    """One that is already running is not run again, which ends every cycle."""
    return number < len(macros) and not (macros[number].disabled or macros[number].resume)


@inline_kernel
def _change_macros(macros: Table[MacroState], step: Step) -> None:
    if step.action == course.DISABLE_ALL_MACROS:
        for number in range(len(macros)):
            macros[number].disabled = step.number
        return
    macro = macros[step.number]
    if step.action == course.RESET_MACRO:
        macro.holds, macro.disabled = step.number, 0
    elif step.action in (course.ENABLE_MACRO, course.DISABLE_MACRO):
        macro.disabled = int(step.action == course.DISABLE_MACRO)
    elif step.action == course.REPLACE_MACRO:
        macro.holds = macros[step.other].holds
    elif step.action == course.SWAP_MACROS:
        macro.holds, macros[step.other].holds = macros[step.other].holds, macro.holds


@inline_kernel
def _change_animation(animation: AnimationState, action: int, clock: int) -> None:
    motion = RUNNING + action - course.START_ANIMATION  # the two are in the same order
    if motion == animation.motion:
        return
    if motion == STOPPED:
        animation.played = 0
    elif animation.motion not in (FROZEN, STOPPED):
        animation.played += clock - animation.since
    animation.motion, animation.since = motion, clock


@inline_kernel
def _switch(car: CarState, step: Step, constraint: int, clock: int) -> None:
    if step.action == course.SET_WRONG_WAY_OFF:
        car.wrong_way_off = step.number
    elif step.action == course.SET_DAMAGE_OFF:
        car.damage_off = step.number
    elif step.action == course.SET_TUNNEL:
        car.in_tunnel = step.number
    elif step.action == course.SET_REVERB:
        car.reverb = step.number
    elif step.action == course.SET_CEILING:
        car.camera_ceiling = step.number
    elif step.action == course.CONSTRAIN and constraint != NONE and not car.is_player:
        _constrain(car, constraint)
        seconds = constraint >> course.DURATION_SHIFT & 0xFF
        car.constraint_ends = clock + seconds * ONE if seconds else 0


@inline_kernel
def follow_lane(lanes: Lanes, car: CarState) -> None:
    """Gives a computer car its lane's constraint, in place of any other."""
    if not car.is_player and 0 <= car.lane < len(lanes.lanes):
        _constrain(car, lanes.lanes[car.lane].constraint)
    else:
        _constrain(car, 0)
    car.constraint_ends = 0


@inline_kernel
def _constrain(car: CarState, word: int) -> None:
    kind = 0 if word & course.DISABLED_LANE else word & course.LANE_TYPE_MASK
    stored = word >> course.SPEED_SHIFT & 0xFFFF
    speed = stored * ONE * 10 // 36 if course.LOWEST_SPEED <= stored <= course.HIGHEST_SPEED else 0
    car.required_speed = speed if kind == course.REQUIRE_SPEED else 0
    car.speed_limit = speed if kind == course.LIMIT_SPEED else 0
    car.attack_off = int(kind == course.STOP_ATTACKING)
