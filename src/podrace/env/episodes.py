"""The compiled step of many episodes: actions, frames, rewards, observations and resets."""

from math import sqrt
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.env.handles import held_by
from podrace.env.lineups import Workspace
from podrace.sim.loop import run_world
from podrace.sim.sensors import Singles, progress_of, sense
from podrace.sim.state import CONTROL_STEPS, Body, Controls, FrameLog
from podrace.sim.vectors import clamp, dot, load, minus, store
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
    has_fallen: int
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
    learners: Table[Learner]
    actions: Floats  # steering and pedal
    played: NDArray[np.int8]  # [race, step, learner, 2]: the actions so far, as they were rounded
    observations: Singles
    rewards: Floats
    terminated: Bools
    truncated: Bools
    # The episode that the latest step was of, which a reset leaves behind.
    last_cuts: Table[Cut]
    last_learners: Table[Learner]
    last_observations: Singles


@entry_kernel
def step_races(
    model: Workspace,
    handles: Ints,
    tables: Tables,
    terms: Terms,
    scales: Singles,
    no_log: FrameLog,
    first: int,
    end: int,
    only_resets: bool,
) -> None:
    """Steps these races, or resets those that are due. `handles` are of one thread's workspaces."""
    for race in range(first, end):
        episode, cut = tables.episodes[race], tables.cuts[race]
        is_stepping = not (only_resets or episode.must_reset)
        # One pass to step and one to reset, so that the code for what they share is made once.
        while is_stepping or episode.must_reset:
            if not is_stepping:
                cut.lineup = episode.first_lineup + _drawn(episode, episode.lineups)
            work = held_by(model, handles[cut.lineup])  # type: ignore[call-arg]
            learners, controls = tables.learners[race], work.world.controls
            first_car = len(controls) - len(learners)
            if is_stepping:
                _copy(tables.states[race], work.state)
                for n in range(len(learners)):
                    played = tables.played[race, cut.steps, n]
                    _round_action(tables.actions[race, n], learners[n], played)
                    work_controls(controls[first_car + n], played[0], played[1])
                run_world(work.world, terms.frames, False, no_log, no_log.controls)
                cut.steps += 1
                tables.last_cuts[race] = cut
            else:
                cut.start, cut.steps = _drawn(episode, len(work.starts)), 0
                _copy(work.starts[cut.start], work.state)
            _copy(work.state, tables.states[race])
            episode.has_ended, episode.must_reset = 1, 0
            for n in range(len(learners)):
                learner, car, row = learners[n], first_car + n, tables.observations[race, n]
                reward = _take_stock(work, car, learner, terms, is_stepping)
                if is_stepping or terms.resets != SAME_STEP or only_resets:
                    is_cut_short = learner.idle > terms.patience or cut.steps >= terms.most_steps
                    is_cut_short |= work.world.progress[0].over != 0
                    tables.rewards[race, n] = reward
                    tables.terminated[race, n] = learner.finished != 0
                    tables.truncated[race, n] = is_cut_short and not learner.finished
                    learner.is_driving &= not (is_cut_short or learner.finished)
                episode.has_ended &= not learner.is_driving
                sense(work.world, work.surroundings, work.sensors, car, row)
                _scale(row, scales)
                if is_stepping and terms.resets == SAME_STEP and not learner.is_driving:
                    tables.last_learners[race, n] = learner
                    for index in range(len(row)):
                        tables.last_observations[race, n, index] = row[index]
            episode.must_reset = episode.has_ended and terms.resets != ON_REQUEST
            if not (is_stepping and terms.resets == SAME_STEP):
                break
            is_stepping = False


@inline_kernel
def _drawn(episode: Episode, choices: int) -> int:
    episode.draw = episode.draw * DRAW_FACTOR % DRAW_MODULUS
    return episode.draw * choices // DRAW_MODULUS


@kernel
def _copy(source: Ints, target: Ints) -> None:
    # A signed index might count from the end, and allowing for that takes ten times as long.
    for word in range(np.uint64(min(len(source), len(target)))):
        target[word] = source[word]


@inline_kernel
def _scale(row: Singles, scales: Singles) -> None:
    one = np.float32(1)
    for index in range(np.uint64(len(row))):
        scaled = row[index] * scales[index]
        scaled = scaled if scaled < one else one
        row[index] = scaled if scaled > -one else -one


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
def _take_stock(work: Workspace, car: int, learner: Learner, terms: Terms, has_run: bool) -> float:
    """Brings a learner up to date, and returns its reward."""
    world = work.world
    body, record = world.bodies[car], world.standings.cars[car]
    progress, damage, reward = progress_of(world, work.surroundings, car), 0.0, 0.0
    for part in range(len(body.damage)):
        damage += body.damage[part]
    if has_run:
        is_falling = world.drivers.states[car].fallen != 0
        earned = earnings(learner, body, progress, is_falling, record.missed_checkpoint != 0)
        learner.idle = 0 if earned > 0 else learner.idle + terms.frames
        reward = earned - terms.crash_penalty * max(damage - learner.damage, 0.0)
    else:
        learner.paid_to, learner.has_fallen, learner.idle, learner.is_driving = progress, 0, 0, 1
    learner.progress, learner.lap, learner.place = progress, record.lap, record.place
    learner.speed, learner.damage, learner.rescues = body.speed, damage, body.rescues
    learner.finished = record.finished
    store(learner.position, load(body.position))
    return reward


@inline_kernel
def earnings(
    learner: Learner, body: Body, progress: float, is_falling: bool, has_missed_gate: bool
) -> float:
    """New ground, which a car has driven to. A flight is paid when it lands on its own road."""
    move = minus(load(body.position), load(learner.position))
    has_leapt = progress - learner.progress > MOST_GAIN * sqrt(dot(move, move)) + GAIN_SLACK
    is_rescued = body.rescued != 0 or body.rescues != learner.rescues
    is_unearned = is_rescued or has_leapt or learner.has_fallen or is_falling
    learner.has_fallen = (learner.has_fallen or is_falling) and not is_rescued
    if (body.wheels_down == 0 or is_falling or has_missed_gate) and not (is_rescued or has_leapt):
        return 0.0
    gained = max(progress - learner.paid_to, 0.0)
    learner.paid_to, learner.has_fallen = learner.paid_to + gained, 0
    return 0.0 if is_unearned else gained
