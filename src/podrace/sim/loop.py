"""The race loop: drivers, physics and rules, a frame at a time, in one compiled call."""

from collections.abc import Callable
from typing import Any, NamedTuple

from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.frame import run_frame
from podrace.rules.state import Move, Standings
from podrace.sim.drivers.driver import Drivers, run_driver
from podrace.sim.physics.chassis import Chassis
from podrace.sim.physics.collisions import collide_cars
from podrace.sim.physics.ground import Ground
from podrace.sim.physics.motion import move_cars
from podrace.sim.physics.wheels import round_controls
from podrace.sim.rescue import (
    WATCH_EVERY,
    RescueState,
    RescueTables,
    gates_passed,
    line_up,
    note_gates,
    rescue,
    watch_over,
)
from podrace.sim.state import Body, Controls, FrameLog, aim_move
from podrace.sim.vectors import load
from podrace.support.fixed import LARGEST
from podrace.support.kernel import entry_kernel
from podrace.support.records import Record, Table
from podrace.track.course import NONE, Course

LAST_FRAME = LARGEST // FRAME_LENGTH  # the 16.16 clock holds no more


class Progress(Record):
    frame: int
    patience: int  # frames: if no car reaches a new gate in so long, none will
    gives_up_at: int
    over: int


class World(NamedTuple):
    course: Course
    ground: Ground
    drivers: Drivers
    standings: Standings
    controls: Table[Controls]
    bodies: Table[Body]
    chassis: Table[Chassis]
    rescues: Table[RescueState]
    moves: Table[Move]
    progress: Table[Progress]  # one row
    scratch: Table[Move]  # one row


@entry_kernel
def run_world(
    world: World, frames: int, until_over: bool, log: FrameLog, script: Table[Controls]
) -> int:
    """Runs frames, and returns how many. An empty log or script is not used.

    The first call also stands the cars on the road.
    """
    course, ground, drivers, standings, controls, bodies, chassis, rescues, moves, _, spare = world
    progress, race = world.progress[0], standings.race[0]
    count, is_logged = len(bodies), len(log.order) > 0
    tables = RescueTables(
        ground.floors,
        course.gates,
        drivers.lines,
        standings.cars,
        rescues,
        drivers.states,
        bodies,
        chassis,
    )
    if progress.frame == NONE:
        progress.frame = 0
        for car in range(count):
            line_up(tables, car, moves[car])
    for row in range(frames):
        if progress.frame >= LAST_FRAME or (until_over and progress.over):
            return row
        for car in range(count):
            record, body = standings.cars[car], bodies[car]
            if len(script) and record.is_player:
                controls[car] = script[row, car]  # type: ignore[call-overload]
            to_go = (race.laps - record.lap) * course.paths.lap_length + record.value
            run_driver(drivers, car, progress.frame, record, controls[car], bodies, chassis, to_go)
            moves[car].lane = drivers.states[car].wanted_lane
            if (progress.frame + car) % WATCH_EVERY == 0:
                watch_over(tables, car, controls[car], ground.lowest)
            chassis[car].damage_off, chassis[car].is_out = record.damage_off, record.eliminated
            body.impact, body.scraping = 0.0, 0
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
                    rescue(tables, car, spare[0])
        for car in range(count):
            aim_move(moves[car], load(bodies[car].position))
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
