"""Our answers. Each comes from the same kernel that a race runs."""

from typing import Any

import numpy as np

from podrace.measure.sets.case_batch import Answered, Batch
from podrace.measure.sets.case_sets import SETS
from podrace.measure.vocabulary import CAR_STATE, CHOICES, MOVE, OUTCOMES, RACE, Columns
from podrace.rules.arithmetic import normalise
from podrace.rules.follower import find_fold, follow_player
from podrace.rules.frame import run_frames
from podrace.rules.gates import MISSED, gate_crossing
from podrace.rules.order import scan_cars_ahead
from podrace.rules.relocation import relocate
from podrace.rules.state import CarState, Move, RaceState, Standings
from podrace.rules.tracker import choose_lane, set_tracker, step_tracker
from podrace.support.kernel import entry_kernel, inline_kernel
from podrace.support.records import Ints
from podrace.track.course import NO_CHAINS, Course

_NORMALISE, _GATE, _TRACKER, _ORDER, _RELOCATE, _FOLD, _HUMAN, _FRAME, _LANE = range(len(SETS))

# `restated` is the value that a carried case sets again, if `restates`.
_GIVEN = ("carried", "restates", "restated", *CHOICES)
_CALL = np.dtype((np.record, [(name, "<i8") for name in (*_GIVEN, *OUTCOMES)]))


def our_answers(batch: Batch) -> Answered:
    given, function = batch.columns(), batch.function
    if function.own is not None:
        return Answered(given, {})
    again: dict[str, Any] = {}
    if name := function.restated:
        again = {"restates": batch.sets_value(name), "restated": given[name][:, 0]}
    after = run_rules(batch, given | again)
    for name in (*RACE, *CAR_STATE, "order", "stamps"):
        carried = np.flatnonzero(~batch.sets_value(name) if again else given["carried"])
        given[name][carried] = after[name][carried - 1]
    return Answered(given, after)


def run_rules(batch: Batch, given: Columns) -> Columns:
    """The state that each case leaves, and its outcomes."""
    calls = _table(_CALL, [given.get(name, given["car"] * 0) for name in _CALL.names or ()])
    state, moves = state_of(given)
    function = list(SETS).index(batch.function.name)
    _answer_all(function, without_chains(batch.course), calls, state, moves, given["frame_length"])
    after = {name: state.race[name][:, 0] for name in RACE}
    after |= {name: state.cars[name] for name in CAR_STATE}
    after |= {name: calls[name] for name in OUTCOMES}
    return after | {"order": state.order, "stamps": state.stamps}


def state_of(given: Columns) -> tuple[Standings, Any]:
    """Fresh standings and moves, with one more axis, for the cases."""
    race = _table(RaceState.dtype, [given[name][:, None] for name in RACE])
    cars = _table(CarState.dtype, [given[name] for name in CAR_STATE])
    moves = _table(Move.dtype, [given[name] for name in MOVE])
    return Standings(race, cars, given["order"].copy(), given["stamps"].copy()), moves


def without_chains(course: Course) -> Course:
    """No profile can place a chain, so neither side runs any."""
    return course._replace(chains=NO_CHAINS)


def _table(row: np.dtype[Any], columns: list[Ints]) -> Any:
    return np.stack(columns, axis=-1).view(row)[..., 0]


@entry_kernel
def _answer_all(
    function: int, course: Course, calls: Any, states: Any, moves: Any, lengths: Ints
) -> None:
    """`states` is standings with one more axis, for the cases. It is changed in place."""
    for case in range(len(calls)):
        standings = standings_of(states, case)
        if calls[case].carried:
            _copy_standings(standings_of(states, case - 1), standings)
        if function == _FRAME:
            run_frames(course, standings, moves[case : case + 1], lengths[case : case + 1])
        else:
            _answer(function, course, calls[case], standings, moves[case, calls[case].car])


@inline_kernel
def _answer(function: int, course: Course, call: Any, standings: Standings, move: Move) -> None:
    paths, car, position = course.paths, standings.cars[call.car], (move.to_x, move.to_y, move.to_z)
    first_edition = standings.race[0].first_edition
    if function == _NORMALISE:
        call.unit_x, call.unit_y, call.unit_z = normalise(*position)
    elif function == _GATE:
        call.direction, call.share = gate_crossing(course.gates.quads[call.gate], move)
        call.crossed = call.direction != MISSED
    elif function == _TRACKER:
        call.stepped = step_tracker(paths, car, position, first_edition)
    elif function == _ORDER:
        scan_cars_ahead(standings, call.car)
    elif function == _RELOCATE:
        displacement = (move.to_x - move.from_x, move.to_y - move.from_y, move.to_z - move.from_z)
        present = call.restated if call.restates else car.path_point
        set_tracker(paths, car, relocate(paths, present, position, displacement))
    elif function == _LANE:
        car.level = call.restated if call.restates else car.level
        car.lane = choose_lane(course.lanes, call.section, car.level)
    elif function == _FOLD:
        call.found = find_fold(paths, car.path_point, position)
    elif function == _HUMAN and call.racing:
        call.stepped = follow_player(paths, car, position, first_edition)


@inline_kernel
def standings_of(states: Any, case: int) -> Standings:
    race, cars = states.race[case], states.cars[case]
    order, stamps = states.order[case], states.stamps[case]
    return Standings(race, cars, order, stamps, states.macros, states.animations)


@inline_kernel
def _copy_standings(source: Standings, target: Standings) -> None:
    target.race[0] = source.race[0]
    for car in range(len(source.cars)):
        target.cars[car] = source.cars[car]
        target.order[car] = source.order[car]
        for stamp in range(source.stamps.shape[1]):
            target.stamps[car, stamp] = source.stamps[car, stamp]
