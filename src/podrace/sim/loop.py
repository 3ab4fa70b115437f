"""The race loop: drivers, physics and rules, a frame at a time, in one compiled call."""

from collections.abc import Callable
from typing import Any

from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.frame import run_frame
from podrace.sim.drivers.driver import run_drivers
from podrace.sim.physics.collisions import collide_cars
from podrace.sim.physics.motion import move_cars
from podrace.sim.physics.wheels import round_controls
from podrace.sim.rescue import WATCH_EVERY, gates_passed, line_up, note_gates, rescue, watch_over
from podrace.sim.state import Controls, FrameLog, aim_move
from podrace.sim.vectors import load
from podrace.sim.world import World
from podrace.support.fixed import LARGEST
from podrace.support.kernel import entry_kernel, inline_kernel
from podrace.support.records import Table
from podrace.track.course import NONE

LAST_FRAME = LARGEST // FRAME_LENGTH  # the 16.16 clock holds no more


@entry_kernel
def run_world(
    world: World, frames: int, until_over: bool, log: FrameLog, script: Table[Controls]
) -> int:
    """`advance_world`, for Python to call."""
    return advance_world(world, frames, until_over, log, script)


@inline_kernel
def advance_world(
    world: World, frames: int, until_over: bool, log: FrameLog, script: Table[Controls]
) -> int:
    """Runs frames, and returns how many. An empty log or script is not used.

    The first call also stands the cars on the road.
    """
    course, ground, drivers, standings, controls, bodies, chassis, rescues, moves, _, _ = world
    progress, race = world.progress[0], standings.race[0]
    count, is_logged = len(bodies), len(log.order) > 0
    if progress.frame == NONE:
        progress.frame = 0
        for car in range(count):
            line_up(world, car)
    for row in range(frames):
        if progress.frame >= LAST_FRAME or (until_over and progress.over):
            return row
        for car in range(count):
            record, body = standings.cars[car], bodies[car]
            if len(script) and record.is_player:
                controls[car] = script[row, car]  # type: ignore[call-overload]
            chassis[car].damage_off, chassis[car].is_out = record.damage_off, record.eliminated
            body.impact, body.scraping = 0.0, 0
        lap_length, watched = course.paths.lap_length, -progress.frame % WATCH_EVERY
        run_drivers(drivers, progress.frame, standings, controls, bodies, chassis, lap_length)
        if watched < count:
            watch_over(world, watched)
        collide_cars(bodies, chassis)
        for car in range(count):
            round_controls(controls[car])
            bodies[car].rescued = int(controls[car].rescue or rescues[car].legs > 0)
            if is_logged:
                log.controls[row, car] = controls[car]
        first = 0  # a rescue looks for room after the cars before it have moved
        for car in range(count + 1):
            if car == count or bodies[car].rescued:
                move_cars(ground, controls, bodies, chassis, first, car)
                first = car + 1
                if car < count:
                    controls[car].rescue = 0
                    rescue(world, car)
        for car in range(count):
            aim_move(moves[car], load(bodies[car].position))
            moves[car].lane = drivers.states[car].wanted_lane
        run_frame(course, standings, moves, FRAME_LENGTH)
        progress.frame += 1
        for car in range(count):
            passed = gates_passed(standings.cars[car], course.gates.checkpoints)
            if note_gates(rescues[car], passed, moves[car]):
                progress.gives_up_at = progress.frame + progress.patience
            if is_logged:
                log.moves[row, car], log.bodies[row, car] = moves[car], bodies[car]
                log.cars[row, car], log.order[row, car] = standings.cars[car], standings.order[car]
        has_given_up = progress.frame >= min(progress.gives_up_at, LAST_FRAME)
        progress.over = int(has_given_up or race.finishers + race.cars_out == count)
    return frames


def quick_entry(entry: Callable[..., Any] = run_world) -> Callable[..., Any]:
    """A kernel for arguments like those of the calls so far, without the check of their types.

    That check takes ten microseconds, five times as long as a frame.
    """
    compiled = getattr(entry, "overloads", {})
    return next(iter(compiled.values())).entry_point if len(compiled) == 1 else entry
