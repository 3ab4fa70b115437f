"""The race loop: drivers, physics and rules, a frame at a time, in one compiled call."""

from collections.abc import Callable
from typing import NamedTuple

from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.frame import run_frame
from podrace.rules.state import Move, Standings
from podrace.sim.drivers.driver import Drivers, run_driver
from podrace.sim.drivers.waypoints import find_place
from podrace.sim.physics.body import apply_forces, set_down
from podrace.sim.physics.chassis import Chassis
from podrace.sim.physics.collisions import collide_cars, travel
from podrace.sim.physics.ground import Ground, visit_pits
from podrace.sim.physics.wheels import round_controls
from podrace.sim.rescue import (
    WATCH_EVERY,
    RescueState,
    gates_passed,
    mark_safe_spot,
    note_gates,
    rescue,
    watch_over,
)
from podrace.sim.state import Body, Controls, FrameLog, aim_move
from podrace.sim.vectors import load, store
from podrace.support.fixed import LARGEST
from podrace.support.kernel import entry_kernel, inline_kernel
from podrace.support.records import Ints, Record, Table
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
    most_gates_passed: Ints
    progress: Table[Progress]  # one row
    scratch: Table[Move]  # one row


@inline_kernel
def _end_if_over(world: World) -> None:
    progress = world.progress[0]
    has_given_up = progress.frame >= min(progress.gives_up_at, LAST_FRAME)
    progress.over = int(has_given_up or world.standings.race[0].finishers == len(world.bodies))


@entry_kernel
def run_world(
    world: World, frames: int, until_over: bool, log: FrameLog, script: Table[Controls]
) -> int:
    """Runs frames, and returns how many. An empty log or script is not used.

    The first call also stands the cars on the road.
    """
    progress = world.progress[0]
    if progress.frame == NONE:
        _line_up(world)
    for row in range(frames):
        if progress.frame >= LAST_FRAME or (until_over and progress.over):
            return row
        for car in range(len(world.bodies)):
            if len(script) and world.standings.cars[car].is_player:
                world.controls[car] = script[row, car]  # type: ignore[call-overload]
            _take_controls(world, car, progress.frame)
            if len(log.order):
                log.controls[row, car] = world.controls[car]
        collide_cars(world.bodies, world.chassis)
        for car in range(len(world.bodies)):
            _move_car(world, car)
        run_frame(world.course, world.standings, world.moves, FRAME_LENGTH)
        progress.frame += 1
        for car in range(len(world.bodies)):
            _note_progress(world, car)
        _end_if_over(world)
        if len(log.order):
            _log_frame(world, log, row)
    return frames


def quick_entry() -> Callable[..., int]:
    """`run_world` for arguments like those of the calls so far, without the check of their types.

    That check takes ten microseconds, five times as long as a frame.
    """
    compiled = getattr(run_world, "overloads", {})
    return next(iter(compiled.values())).entry_point if len(compiled) == 1 else run_world


@inline_kernel
def _line_up(world: World) -> None:
    for car in range(len(world.bodies)):
        body, driver = world.bodies[car], world.drivers.states[car]
        position, forward = load(body.position), load(body.forward)
        set_down(world.ground.road, body, world.chassis[car], position, forward, 0.0)
        if driver.line != NONE:
            find_place(world.drivers.lines, driver, load(body.position))
        state, record = world.rescues[car], world.standings.cars[car]
        state.latest_gates_passed = gates_passed(record, world.course.gates.checkpoints)
        store(state.after_gate, load(body.position))
        mark_safe_spot(state, driver, body)
        aim_move(world.moves[car], load(body.position))
        aim_move(world.moves[car], load(body.position))
    world.progress[0].frame = 0


@inline_kernel
def _take_controls(world: World, car: int, frame: int) -> None:
    controls, body = world.controls[car], world.bodies[car]
    record = world.standings.cars[car]
    run_driver(world.drivers, car, frame, record, controls, world.bodies, world.chassis)
    if (frame + car) % WATCH_EVERY == 0:
        driver, chassis = world.drivers.states[car], world.chassis[car]
        lines, checkpoints = world.drivers.lines, world.course.gates.checkpoints
        state = world.rescues[car]
        watch_over(world.ground, lines, checkpoints, record, state, driver, body, chassis, controls)
    world.chassis[car].damage_off = record.damage_off
    round_controls(controls)
    body.impact, body.scraping, body.rescued = 0.0, 0, 0


@inline_kernel
def _move_car(world: World, car: int) -> None:
    controls, body, chassis = world.controls[car], world.bodies[car], world.chassis[car]
    state, ground = world.rescues[car], world.ground
    if controls.rescue or state.legs:
        controls.rescue = 0
        gates, lines, driver = world.course.gates, world.drivers.lines, world.drivers.states[car]
        record, scratch = world.standings.cars[car], world.scratch[0]
        rescue(ground, gates, lines, record, state, driver, world.bodies, car, chassis, scratch)
    else:
        apply_forces(controls, body, chassis)
        travel(ground, body, chassis)
        visit_pits(ground.pits, body, chassis)
    aim_move(world.moves[car], load(body.position))


@inline_kernel
def _note_progress(world: World, car: int) -> None:
    passed = gates_passed(world.standings.cars[car], world.course.gates.checkpoints)
    note_gates(world.rescues[car], passed, world.moves[car])
    if passed > world.most_gates_passed[car]:
        world.most_gates_passed[car] = passed
        progress = world.progress[0]
        progress.gives_up_at = progress.frame + progress.patience


@inline_kernel
def _log_frame(world: World, log: FrameLog, row: int) -> None:
    for car in range(len(world.bodies)):
        log.moves[row, car] = world.moves[car]
        log.bodies[row, car] = world.bodies[car]
        log.cars[row, car] = world.standings.cars[car]
        log.order[row, car] = world.standings.order[car]
