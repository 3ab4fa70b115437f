"""The compiled step of many episodes: actions, frames, rewards, observations and resets."""

from math import sqrt
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.env.handles import held_by
from podrace.env.lineups import Workspace
from podrace.sim.loop import advance_world
from podrace.sim.sensors import Singles, progress_of, sense
from podrace.sim.state import CONTROL_STEPS, Controls
from podrace.sim.vectors import clamp, dot, load, minus, store
from podrace.sim.world import World
from podrace.support.kernel import entry_kernel, inline_kernel, kernel
from podrace.support.records import Bools, Floats, Ints, Record, Table

HANDED_OVER = -128  # in place of an action, once a learner's episode has ended
DRAW_MODULUS, DRAW_FACTOR = (1 << 31) - 1, 48271  # Park and Miller's generator
# The inside of a bend gains more of the lap than the car moves. Beyond this, progress has leapt.
MOST_GAIN, GAIN_SLACK = 4.0, 2.0

# When an episode that has ended is reset.
NEXT_STEP, SAME_STEP, ON_REQUEST = range(3)


class Cut(Record):
    """Which part of which race an episode is."""

    lineup: int
    start: int
    steps: int


class Episode(Record):
    draw: int
    first_lineup: int  # of those that it draws from
    lineups: int
    has_ended: int
    must_reset: int


class Learner(Record):
    # These are its `info`.
    progress: float
    lap: int
    place: int
    speed: float
    damage: float
    rescues: int
    finished: int
    # These are for its reward.
    position: Annotated[Floats, 3]
    paid_to: float  # no progress up to here earns anything more
    forfeits: int  # what it has gained since then
    idle: int  # frames since it last earned anything
    is_driving: int


INFO = Learner.dtype.names[:7]  # type: ignore[index]


class Terms(NamedTuple):
    frames: int
    patience: int  # frames
    most_steps: int
    crash_penalty: float
    resets: int


class Tables(NamedTuple):
    """Each has a row for each race, and most a column for each learner."""

    states: Ints
    episodes: Table[Episode]
    cuts: Table[Cut]
    learners: NDArray[Any]  # of Learner
    actions: Floats  # steering and pedal
    played: NDArray[np.int8]  # [race, step, learner, 2]: the actions so far, as they were rounded
    observations: Singles
    rewards: Floats
    terminated: Bools
    truncated: Bools
    # The episode that the latest step was of, which a reset leaves behind.
    last_cuts: Table[Cut]
    last_learners: NDArray[Any]
    last_observations: Singles


@entry_kernel
def step_races(
    kind: Any,
    handles: Ints,
    tables: Tables,
    terms: Terms,
    first: int,
    end: int,
    only_resets: bool,
) -> None:
    """Steps these races, or resets those that are due. `handles` are of one thread's workspaces."""
    for race in range(first, end):
        episode, cut = tables.episodes[race], tables.cuts[race]
        is_stepped = not (only_resets or episode.must_reset)
        if is_stepped:
            work = held_by(kind, handles[cut.lineup])
            _step(work, tables, race, terms)
            _observe(work, tables.observations[race])
            episode.must_reset = episode.has_ended and terms.resets != ON_REQUEST
            if not (episode.has_ended and terms.resets == SAME_STEP):
                continue
            tables.last_learners[race, 0] = tables.learners[race, 0]
            _copy(tables.observations[race, 0], tables.last_observations[race, 0])
        if episode.must_reset:
            cut.lineup = episode.first_lineup + _drawn(episode, episode.lineups)
            work = held_by(kind, handles[cut.lineup])
            _reset(work, tables, race)
            _observe(work, tables.observations[race])
            if not is_stepped:
                tables.rewards[race, 0] = 0.0
                tables.terminated[race, 0] = tables.truncated[race, 0] = False


@inline_kernel
def _step(work: Workspace, tables: Tables, race: int, terms: Terms) -> None:
    world, learners, cut = work.world, tables.learners[race], tables.cuts[race]
    first_car = len(world.bodies) - len(learners)
    _copy(tables.states[race], work.state)
    for n in range(len(learners)):
        played = tables.played[race, cut.steps, n]
        _round_action(tables.actions[race, n], learners[n], played)
        work_controls(world.controls[first_car + n], played[0], played[1])
    advance_world(world, terms.frames, False, work.no_log, work.no_log.controls)
    _copy(work.state, tables.states[race])
    cut.steps += 1
    tables.last_cuts[race] = cut
    is_over, is_any_driving = world.progress[0].over or cut.steps >= terms.most_steps, False
    for n in range(len(learners)):
        learner, car = learners[n], first_car + n
        progress, damage = progress_of(world, work.surroundings, car), learner.damage
        earned = _earnings(world, car, learner, progress)
        _take_stock(world, car, learner, progress)
        learner.idle = 0 if earned > 0 else learner.idle + terms.frames
        is_cut_short = (is_over or learner.idle > terms.patience) and not learner.finished
        tables.rewards[race, n] = earned - terms.crash_penalty * max(learner.damage - damage, 0.0)
        tables.terminated[race, n], tables.truncated[race, n] = learner.finished != 0, is_cut_short
        learner.is_driving &= not (is_cut_short or learner.finished)
        is_any_driving |= learner.is_driving != 0
    tables.episodes[race].has_ended = not is_any_driving


@inline_kernel
def _reset(work: Workspace, tables: Tables, race: int) -> None:
    episode, cut, learners = tables.episodes[race], tables.cuts[race], tables.learners[race]
    episode.has_ended = episode.must_reset = 0
    cut.start, cut.steps = _drawn(episode, len(work.starts)), 0
    _copy(work.starts[cut.start], work.state)
    _copy(work.state, tables.states[race])
    for n in range(len(learners)):
        learner, car = learners[n], len(work.world.bodies) - len(learners) + n
        _take_stock(work.world, car, learner, progress_of(work.world, work.surroundings, car))
        learner.paid_to, learner.forfeits = learner.progress, 0
        learner.idle, learner.is_driving = 0, 1


@kernel
def _observe(work: Workspace, rows: Singles) -> None:
    one = np.float32(1)
    for n in range(len(rows)):
        row, car = rows[n], len(work.world.bodies) - len(rows) + n
        sense(work.world, work.surroundings, work.sensors, car, row)
        for index in range(len(row)):
            row[index] = max(-one, min(one, row[index] * work.scales[index]))


@inline_kernel
def _drawn(episode: Episode, choices: int) -> int:
    episode.draw = episode.draw * DRAW_FACTOR % DRAW_MODULUS
    return episode.draw * choices // DRAW_MODULUS


@kernel
def _copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    for word in range(min(len(source), len(target))):
        target[word] = source[word]


@inline_kernel
def _round_action(action: Floats, learner: Learner, played: NDArray[np.int8]) -> None:
    for part in range(2):
        steps = np.rint(clamp(action[part], -1.0, 1.0) * CONTROL_STEPS)
        played[part] = int(steps) if learner.is_driving else HANDED_OVER


@inline_kernel
def work_controls(controls: Controls, steer: int, pedal: int) -> None:
    controls.autopilot = int(steer == HANDED_OVER)
    if steer != HANDED_OVER:
        controls.steer, controls.handbrake = steer / CONTROL_STEPS, 0
        controls.throttle = max(pedal, 0) / CONTROL_STEPS
        controls.brake = max(-pedal, 0) / CONTROL_STEPS


@inline_kernel
def _take_stock(world: World, car: int, learner: Learner, progress: float) -> None:
    body, record = world.bodies[car], world.standings.cars[car]
    learner.progress, learner.lap, learner.place = progress, record.lap, record.place
    learner.speed, learner.rescues, learner.finished = body.speed, body.rescues, record.finished
    learner.damage = 0.0
    for part in range(len(body.damage)):
        learner.damage += body.damage[part]
    store(learner.position, load(body.position))


@inline_kernel
def _earnings(world: World, car: int, learner: Learner, progress: float) -> float:
    """New ground, which a car has driven to. A flight is paid when it lands on its own road."""
    body, is_falling = world.bodies[car], world.drivers.states[car].fallen != 0
    move = minus(load(body.position), load(learner.position))
    has_leapt = progress - learner.progress > MOST_GAIN * sqrt(dot(move, move)) + GAIN_SLACK
    was_moved = has_leapt or body.rescued != 0 or body.rescues != learner.rescues
    learner.forfeits |= was_moved or is_falling
    has_missed_gate = world.standings.cars[car].missed_checkpoint != 0
    if (body.wheels_down == 0 or is_falling or has_missed_gate) and not was_moved:
        return 0.0
    gained = max(progress - learner.paid_to, 0.0)
    earned = 0.0 if learner.forfeits else gained
    # A rescue that is under way may end within the next step.
    learner.paid_to, learner.forfeits = learner.paid_to + gained, body.rescued
    return earned
