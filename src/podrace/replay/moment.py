"""One moment of a replay: each car's tracker round it, and the gates and scans that ran."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from podrace.replay.drive import (
    STATE_FIELDS,
    Drive,
    FrameBlock,
    History,
    boundaries_at,
    point_numbers,
)
from podrace.replay.trace.trace_file import COMPARED, Trace
from podrace.rules.gates import next_crossing, run_crossing
from podrace.rules.state import CarState, Move, Standings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints
from podrace.track.course import NEW_SECTION, NONE, Paths, gate_events

_REACH = ONE // 8  # each way; in a trace, on to the next sample
_GATES = ("the lap line", "the lap line backwards", "checkpoint {}", "checkpoint {} backwards")


@dataclass(frozen=True)
class CarAt:
    time: float
    car: int
    state: dict[str, float]  # as in `--states`
    recorded: dict[str, float]  # the file's, where they differ


@dataclass(frozen=True)
class RuleStep:
    """A gate that a car crossed, its step at a fork, or its scan of the cars ahead."""

    time: float  # at the end of the frame
    car: int
    rules: list[str]
    what: str
    order: list[int] | None  # afterwards, if this changed it


@dataclass(frozen=True)
class ExplainedMoment:
    time: float
    cars: list[CarAt] = field(default_factory=list)  # before the time, at it and after it
    causes: list[RuleStep] = field(default_factory=list)


def explain_moment(history: History, trace: Trace | None, seconds: float) -> ExplainedMoment:
    """If the order holds throughout, the causes begin with its last change before."""
    clocks, drive = history.clocks, history.drive
    if not clocks[0] / ONE - 0.001 <= seconds <= clocks[-1] / ONE + 0.001:
        held = f"{clocks[0] / ONE:.3f} to {clocks[-1] / ONE:.3f} s"
        raise InputError("--explain", f"{seconds:g} is not within {drive.path}, which holds {held}")
    times = clocks if trace is None else np.sort(trace.times.clip(clocks[0]))
    at = times[np.abs(times - seconds * ONE).argmin()]
    after = times.take(np.searchsorted(times, at + _REACH), mode="clip")
    shown = np.unique([times[boundaries_at(times, at - _REACH)], at, after])
    boundaries = boundaries_at(clocks, shown)
    frames = list(range(boundaries[0], boundaries[-1]))
    changes = np.flatnonzero(np.diff(history["place"][: boundaries[-1] + 1], axis=0).any(axis=1))
    if len(changes) and changes[-1] < boundaries[0]:
        frames.insert(0, int(changes[-1]))
    moment, recorded = ExplainedMoment(int(at) / ONE), {}
    for frame, block, standings in _frames(drive, {*frames, *(boundaries - 1).tolist()} - {-1}):
        recorded[frame + 1] = block.recorded
        if frame in frames:
            moment.causes.extend(_causes(drive, block, standings))
    for time, boundary in zip(shown.tolist(), boundaries.tolist(), strict=True):
        for car in np.argsort(history["place"][boundary]).tolist():
            ours = {name: history[name][boundary, car].item() for name in STATE_FIELDS}
            columns = recorded.get(boundary, {})
            theirs = _row_of(trace, car, time) if trace else _frame_of(drive, columns, car)
            differing = {name: n for name, n in theirs.items() if n != ours[name]}
            for state in (ours, differing):
                state.update({"value": state["value"] / ONE} if "value" in state else {})
            moment.cars.append(CarAt(time / ONE, drive.numbers[car], ours, differing))
    return moment


def _row_of(trace: Trace, car: int, time: int) -> dict[str, Any]:
    rows = trace.rows_of[car][trace.times[trace.rows_of[car]] == time][:1]
    cells = {name: trace.optional[name][rows] for name in COMPARED if name in trace.optional}
    return {name: int(cell[0]) for name, cell in cells.items() if np.isfinite(cell).any()}


def _frame_of(drive: Drive, columns: dict[str, Ints], car: int) -> dict[str, Any]:
    if columns.keys() >= {"link", "path_point"}:
        columns["point"] = point_numbers(drive.course, columns)
    return {name: int(columns[name][0, car]) for name in STATE_FIELDS if name in columns}


def _frames(drive: Drive, wanted: set[int]) -> Iterator[tuple[int, FrameBlock, Standings]]:
    """Each of these frames by itself, with the standings that it began from."""
    standings, first = deepcopy(drive.start), 0
    for load in drive.blocks:
        if first > max(wanted, default=-1):
            return
        block, done = load(), 0
        for frame in sorted(n - first for n in wanted if 0 <= n - first < len(block.lengths)):
            drive.run(block.part(done, frame), standings)
            yield first + frame, block.part(frame, frame + 1), deepcopy(standings)
            done = frame
        drive.run(block.part(done, len(block.lengths)), standings)
        first += len(block.lengths)


def _causes(drive: Drive, frame: FrameBlock, standings: Standings) -> Iterator[RuleStep]:
    """Runs the frame a car at a time. The gates run on a copy too, to tell them from the scan."""
    time = int(standings.race[0].clock + frame.lengths[0]) / ONE
    numbers, moves = np.array(drive.numbers), frame.moves[:1].reshape(-1)

    for car, number in enumerate(drive.numbers):
        gated, crossing = deepcopy(standings), NONE
        while (crossing := next_crossing(drive.course.gates, moves[car], crossing)) != NONE:
            before = gated.order.copy()
            run_crossing(drive.course, gated, car, moves[car], crossing)
            order = None if (gated.order == before).all() else numbers[gated.order].tolist()
            rules, what = _crossed(drive, int(crossing), gated.cars[car])
            if what:
                yield RuleStep(time, number, rules + ["G6"] * bool(order), what, order)
        _move_alone(drive, frame, standings, car)
        was, now = gated.cars[car], standings.cars[car]
        if _is_step_at_fork(drive.course.paths, was.link, now.link):
            rules = ["F2" if now.is_player else "P4", "P5"]
            what = f"steps from link {was.link} to {now.link} at a fork"
            yield RuleStep(time, number, rules, what, None)
        if (standings.order != gated.order).any():
            rules, what = _scanned(drive, gated, standings, car)
            yield RuleStep(time, number, rules, what, numbers[standings.order].tolist())


def _is_step_at_fork(paths: Paths, link: int, following: int) -> bool:
    if link in (NONE, following):
        return False
    node = paths.links[link].end_node
    return bool(paths.links[following].start_node == node and paths.nodes[node].out_count > 1)


def _move_alone(drive: Drive, frame: FrameBlock, standings: Standings, car: int) -> None:
    """The rules leave alone a car that has no tracker and does not move."""
    moves, others = Move.table(frame.moves.shape), np.arange(len(standings.cars)) != car
    moves[:1].reshape(-1)[car] = frame.moves[:1].reshape(-1)[car]
    points = standings.cars["path_point"]
    kept, points[others] = points[others], NONE
    drive.run(FrameBlock(np.zeros(1, np.int64), moves, {}), standings)
    points[others] = kept


def _crossed(drive: Drive, crossing: int, car: CarState) -> tuple[list[str], str]:
    gates, rules, told = drive.course.gates, [], []
    gate = gates.quads[(crossing >> 1) % len(gates.quads)]
    for action, number in gate_events(gates, gate, bool(crossing & 1)):
        if action == NEW_SECTION:
            rules += ["P6", "P7"]
            told.append(f"enters section {number} on lane {car.lane}, link {car.link}")
        else:
            rules.append("G5")
            name = _GATES[action].format(number)
            told.append(f"crosses {name}, to lap {car.lap}, checkpoint {car.checkpoint}")
    return list(dict.fromkeys(rules)), "; ".join(told)


def _scanned(drive: Drive, before: Standings, after: Standings, car: int) -> tuple[list[str], str]:
    own, rules, passed = after.cars[car], ["O1", "O2"], []
    ahead = before.order[after.cars[car].place - 1 : before.cars[car].place - 1][::-1]
    for other in ahead.tolist():
        state = after.cars[other]
        if state.place == before.cars[other].place:
            rules.append("O3")
            passed.append(f"jumps over car {drive.numbers[other]}")
        else:
            is_level = state.checkpoint == own.checkpoint
            rules += [] if is_level else ["O4"]
            though = "" if is_level else f", though that is at checkpoint {state.checkpoint}"
            passed.append(f"passes car {drive.numbers[other]} at {state.value / ONE:.2f}{though}")
    return sorted(set(rules)), f"steps to value {own.value / ONE:.2f}, and {'; '.join(passed)}"
