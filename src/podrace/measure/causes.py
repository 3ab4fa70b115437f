"""Says which rule decided a case in which some answer differs from that of our rules.

It follows our rules through the case, to the first decision that the other answer cannot have
shared. Where it cannot tell rules apart it offers each, and the other cases settle it.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from podrace.measure.sets.case_batch import Answer, Answered, Batch, rows_of
from podrace.measure.sets.ours import run_rules, standings_of, state_of, without_chains
from podrace.measure.vocabulary import CAR_STATE, RUN, Columns
from podrace.rules.arithmetic import Vector, normalise
from podrace.rules.follower import RELOCATION_HEIGHT, vote
from podrace.rules.frame import cross_gates
from podrace.rules.gates import plane_distance
from podrace.rules.order import scan_cars_ahead
from podrace.rules.road import FORWARD, branch_count, crosses_lap_line, step_beside
from podrace.rules.state import CarState, Move, Standings
from podrace.rules.tracker import is_allowed, step_tracker
from podrace.support.fixed import LARGEST, ONE
from podrace.track.course import DISABLED_LANE, LANE_TYPE_MASK, NONE, Course, Gate, Paths
from podrace.track.geometry import points_of


class Rule(NamedTuple):
    """A row of docs/rules.md, or a part of one."""

    name: str
    evidence: str
    what: str


ROUNDING = Rule("N3", "reported", "the dot product rounds after each addition")
NORMALISER = Rule("N4", "ours", "the normaliser's arithmetic")
QUAD = Rule("G1", "reported", "a move through the quad crosses the gate")
SHARE = Rule("G1", "ours", "how far along a move it meets a gate")
STAMP = Rule("G3", "reported", "a crossing bears the clock at the start of its frame")
COUNTING = Rule("G5", "ours", "which crossings count, and missed gates")
REORDER = Rule("G6", "ours", "how far a timing gate moves a car in the order")
FINISHED = Rule("G7", "ours", "a finished car's record")
CLOCK = Rule("N6", "ours", "the clock gains the frame's length")
STEP = Rule("P3", "reported", "stepping while the following point is closer")
BRANCH = Rule("P4", "ours", "which branch a tracker takes")
NODE = Rule("P5", "reported", "Gold compares the node before a fork")
MEAN = Rule("P5", "inferred", "the first edition compares the branches' mean")
LINE = Rule("P6", "reported", "only a gate sets a tracker over the lap line or into a section")
BARRED_LANE = Rule("P7", "reported", "never a disabled or special lane")
FOREIGN_LANE = Rule("P7", "reported", "a lane of the section (lanes count through the course)")
TIED_LANE = Rule("P7", "inferred", "the first of the lanes that tie for the nearest level")
NEAREST_LANE = Rule("P7", "inferred", "the lane with the nearest level")
PASS = Rule("O2", "reported", "a pass needs equal progress and a smaller value")
GOES_ON = Rule("O3", "reported", "the scan goes on past a car that was not passed")
LATER = Rule("O4", "reported", "later comparisons ignore the checkpoint")
SWAP = Rule("O5", "inferred", "a pass swaps two entries")
RUNS = Rule("F1", "reported", "a run needs 10 units")
FORK = Rule("F2", "reported", "a fork relocates")
HEIGHT = Rule("F2", "reported", "over 8 units of height relocates")
FAR = Rule("F2", "ours", "what distance relocates")
RELOCATION = Rule("F2", "ours", "which point relocation chooses")
WAIT = Rule("F3", "reported", "it waits 6 runs after relocating")
FOLD = Rule("F4", "ours", "how far the fold search looks, and what a fold changes")
VOTE = Rule("F5", "reported", "four steps vote")
TIE = Rule("F5", "ours", "a tied vote")
AGAINST = Rule("F6", "reported", "over 30 units against the path sets the bit")
LEVEL_STEP = Rule("F6", "reported", "the step's height is dropped")
CLEARING = Rule("F6", "ours", "what clears the bit")
COUNT = Rule("F7", "reported", "the count gains one each flagged frame")
UNEXPLAINED = Rule("none", "", "state that no rule here changes")

Suspects = tuple[Rule, ...]

_TRACKER = {"link", "path_point", "value"}
_TIMES = {"crossed_at", "stamps", "best_lap", "total"}
_ROUNDING_REACH = 3  # by which another way of rounding three products can move their sum
_NORMALISER_REACH = 256  # by which another normaliser can move the distance of a run
_STATEFUL = ("tracker", "order", "human", "frame")


class _Car(NamedTuple):
    """One car in one case."""

    was: CarState  # after any gates
    now: CarState  # by our rules
    got: dict[str, Any]  # the other answer, filled out with ours
    differs: set[str]
    position: Vector
    first_edition: int


class Explainer:
    def __init__(self, batch: Batch, ours: Answered) -> None:
        self._batch, self._ours, self._course = batch, ours, without_chains(batch.course)

    def blame(self, index: int, answers: Sequence[Answer], earlier: Suspects = ()) -> Suspects:
        """For the first answer that is not ours. What spoiled the case before spoils a sequence."""
        function = self._batch.function
        if earlier and self._batch.cases[index].carried and function.name in _STATEFUL:
            return earlier
        suspects = (self._suspects(index, answer) for answer in answers if function.own is None)
        return next(filter(None, suspects), ())

    def _suspects(self, index: int, answer: Answer) -> Suspects:
        one, name = slice(index, index + 1), self._batch.function.name
        (ours,) = rows_of(self._ours.after, answer, one)
        if ours == answer:
            return ()
        has_editions = name in ("tracker", "human", "frame")
        if has_editions and rows_of(self._other_edition, answer, one) == [answer]:
            return (MEAN if self._ours.before["first_edition"][index] else NODE, STEP)
        states, moves = state_of({key: column[one] for key, column in self._ours.before.items()})
        before, call = standings_of(states, 0), {k: c[index] for k, c in self._ours.before.items()}
        match name:
            case "gate":
                return _gate(self._course.gates.quads[call["gate"]], moves[0, 0], ours, answer)
            case "lane":
                wanted = int(call["section"]), before.cars[0].level
                return _lane(self._course, *wanted, ours["lane"], answer["lane"])
            case "order":
                by_places = np.argsort(answer.get("place", ()), kind="stable").tolist()
                order = answer["order"] if answer.get("order") != ours.get("order") else by_places
                return tuple(dict.fromkeys((*_scan(before, int(call["car"]), order), PASS)))
            case "tracker" | "human":
                car = self._car(index, 0, before, moves[0, 0], answer)
                if name == "tracker":
                    return _stepping(self._course.paths, car)
                if not call["racing"]:
                    return (UNEXPLAINED,)
                return _follower(self._course.paths, car, "runs_to_wait" in answer)
            case "frame":
                return self._frame(index, before, moves[0], answer, ours)
        return ({"normalise": NORMALISER, "relocate": RELOCATION, "fold": FOLD}[name],)

    @cached_property
    def _other_edition(self) -> Columns:
        before = self._ours.before
        flags = {"first_edition": before["first_edition"] == 0, "carried": before["carried"] * 0}
        return run_rules(self._batch, before | flags)

    def _car(self, index: int, number: int, state: Standings, move: Move, answer: Answer) -> _Car:
        after, is_alone = self._ours.after, self._batch.function.cars == 1
        ours = {name: after[name][index, number].tolist() for name in (*CAR_STATE, "stamps")}
        now = CarState.table(1, **{name: ours[name] for name in CAR_STATE})[0]
        ours["stepped"] = after["stepped"][index]
        got = ours | {n: answer[n] if is_alone else answer[n][number] for n in ours if n in answer}
        differs = {name for name in ours if got[name] != ours[name] and name != "place"}
        position = (int(move.to_x), int(move.to_y), int(move.to_z))
        was = copy(state.cars[number])
        return _Car(was, now, got, differs, position, state.race[0].first_edition)

    def _frame(
        self, index: int, standings: Standings, moves: Any, answer: Answer, ours: Answer
    ) -> Suspects:
        """A car's own state comes first, since the order follows from it and not the other way."""
        of_cars: list[Suspects] = []
        of_order: list[Rule] = []
        for number, move in enumerate(moves):
            start = copy(standings.cars[number])
            cross_gates(self._course, standings, number, move)
            car = self._car(index, number, standings, move, answer)
            near_a_plane = (ROUNDING,) * _is_near_a_plane(self._course, move)
            if car.differs:
                of_cars.append(_car_in_frame(self._course, start, car, answer) + near_a_plane)
            of_order += (REORDER,) * int(start.crossed_at != car.was.crossed_at) + near_a_plane
            point = car.was.path_point
            has_stepped = point != NONE and _stepped(self._course.paths, car) != point
            standings.cars[number].value = car.now.value
            if has_stepped and not car.was.finished and (_has_run(car) or not car.was.is_player):
                of_order += chain(*_passes(standings, number).values())
        if of_cars:  # a guess of ours must not hide a reported rule
            return max(of_cars, key=lambda rules: rules[0].evidence == "reported")
        if any(answer.get(name) != ours.get(name) for name in ("order", "place")):
            return tuple(dict.fromkeys((*of_order, PASS)))
        return (CLOCK if answer.get("clock") != ours.get("clock") else FINISHED,)


def _gate(gate: Gate, move: Move, ours: Answer, theirs: Answer) -> Suspects:
    """Could the distances from the plane, rounded some other way, have given their answer?"""
    start = plane_distance(gate, move.from_x, move.from_y, move.from_z)
    end = plane_distance(gate, move.to_x, move.to_y, move.to_z)
    if min(abs(start), abs(end)) <= _ROUNDING_REACH:
        return (ROUNDING,)
    nudged = (abs(start) - _ROUNDING_REACH, abs(start) + _ROUNDING_REACH)
    shares = [distance * ONE // (abs(start) + abs(end)) for distance in nudged]
    if all(theirs[name] == ours[name] for name in theirs if name != "share"):
        return (ROUNDING, SHARE) if shares[0] <= theirs["share"] <= shares[1] else (SHARE,)
    # The share places the hit, which may then lie on the other side of an edge.
    return (QUAD, ROUNDING) if (start < 0) != (end < 0) and shares[0] != shares[1] else (QUAD,)


def _is_near_a_plane(course: Course, move: Move) -> bool:
    quads = course.gates.quads
    start, end = (move.from_x, move.from_y, move.from_z), (move.to_x, move.to_y, move.to_z)
    ends = np.array([[start], [end]], np.float64)
    products = (ends - points_of(quads, "corner_")[:, 0]) * points_of(quads, "normal_")
    return bool((np.abs(products.sum(axis=-1)) <= (_ROUNDING_REACH + 1) * ONE).any())


def _lane(course: Course, section: int, level: int, ours: int, theirs: int) -> Suspects:
    lanes = course.lanes.lanes
    if theirs == NONE:
        return (NEAREST_LANE,)
    if not 0 <= theirs < len(lanes) or lanes[theirs].section != section:
        return (FOREIGN_LANE,)
    if not is_allowed(lanes[theirs]):
        return (BARRED_LANE,)
    is_tie = abs(lanes[theirs].level - level) == abs(lanes[ours].level - level)
    return (TIED_LANE if is_tie else NEAREST_LANE,)


def lane_notes(course: Course, section: int, level: int, answers: list[int]) -> Iterator[str]:
    """What the two lanes of a mismatch are, which their numbers do not say."""
    lanes, held = course.lanes.lanes, course.lanes.sections[section]
    own = range(held.first_lane, held.first_lane + held.lane_count)
    listed = f"lanes {own[0]} to {own[-1]}" if own else "no lanes"
    yield f"Section {section} has {listed}, and the car's level is {level}."
    for number in answers:
        if number in own:
            lane = lanes[number]
            state = "disabled" if lane.constraint & DISABLED_LANE else "not disabled"
            entry = ", with no entry" if lane.entry == NONE else ""
            kind = lane.constraint & LANE_TYPE_MASK
            yield f"Lane {number}: level {lane.level}, type {kind}, {state}{entry}."
        elif number != NONE:
            yield f"Lane {number} is not in the section. Lanes count through the course, from 0."
    gaps = [abs(lanes[n].level - level) for n in answers if n in own and is_allowed(lanes[n])]
    if len(gaps) == 2 and gaps[0] == gaps[1]:
        yield "They tie: both levels are as near to the car's."


def _passes(standings: Standings, index: int) -> dict[int, Suspects]:
    """Runs our scan. For each place that the car took, the oddities without which it would not."""
    before, car = standings.order.copy(), standings.cars[index]
    nearest = car.place - 2
    scan_cars_ahead(standings, index)
    taken = [slot for slot in range(nearest, -1, -1) if standings.order[slot] != before[slot]]
    passes = {}
    for count, slot in enumerate(taken):
        is_later = standings.cars[before[slot]].checkpoint != car.checkpoint
        passes[slot] = (GOES_ON,) * int(slot + count < nearest) + (LATER,) * int(is_later)
    return passes


def _scan(standings: Standings, index: int, theirs: list[int]) -> Suspects:
    before = standings.order.tolist()
    passes = _passes(standings, index)
    shifted = [car for car in before if car != index]
    shifted.insert(standings.cars[index].place - 1, index)
    if theirs != shifted or not passes:
        for slot in reversed(range(before.index(index))):
            if (theirs[slot] != before[slot]) != (slot in passes):
                ruled_out = GOES_ON if theirs[:slot] != before[:slot] else None  # theirs went on
                return tuple(rule for rule in passes.get(slot, ()) if rule != ruled_out) or (PASS,)
    return (SWAP,)


def _stepped(paths: Paths, car: _Car) -> int:
    """Where stepping alone takes its tracker."""
    state = copy(car.was)
    step_tracker(paths, state, car.position, car.first_edition)
    return state.path_point


def _has_run(car: _Car) -> bool:
    return any(getattr(car.now, name) != getattr(car.was, name) for name in RUN)


def _is_on_a_branch(paths: Paths, point: int) -> bool:
    start = paths.nodes[paths.links[paths.points[point].link].start_node]
    return start.out_count > 1 or branch_count(paths, point, FORWARD) > 1


def _stepping(paths: Paths, car: _Car) -> Suspects:
    ours, theirs = _stepped(paths, car), car.got["path_point"]
    if not 0 <= theirs < len(paths.points) or paths.points[ours].link == paths.points[theirs].link:
        return (STEP,)
    if crosses_lap_line(paths, ours, theirs) or crosses_lap_line(paths, theirs, ours):
        return (LINE,)
    return (BRANCH if _is_on_a_branch(paths, ours) and _is_on_a_branch(paths, theirs) else STEP,)


def _follower(paths: Paths, car: _Car, is_wait_known: bool) -> Suspects:
    """In the order of the follower's own steps."""
    was, now, wait = car.was, car.now, car.got["runs_to_wait"]
    if car.differs <= {"wrong_way_frames", "wrong_way_time"}:
        return (COUNT,)
    if car.differs.intersection(RUN) or not _has_run(car):
        return (RUNS,)
    if "stepped" in car.differs:
        return _stepping(paths, car)
    point, has_relocated = _stepped(paths, car), was.runs_to_wait <= 0 < now.runs_to_wait
    reasons = _reasons_to_relocate(paths, point, car.position, has_relocated)
    if wait != now.runs_to_wait:
        return (WAIT,) if was.runs_to_wait > 0 or (wait > 0 and has_relocated) else reasons
    if not car.differs & _TRACKER:
        return _direction(paths, car)
    unseen = () if is_wait_known else reasons
    if has_relocated:
        return (RELOCATION, *(unseen if car.got["path_point"] == point else ()))
    has_backed_up = max(now.value, car.got["value"]) > was.value and point == was.path_point
    return (FOLD,) if was.runs_to_wait > 0 and has_backed_up else _stepping(paths, car) + unseen


def _reasons_to_relocate(paths: Paths, point: int, position: Vector, we_did: bool) -> Suspects:
    height = abs(position[2] - paths.points[point].z)
    if not we_did:  # their limit of height may be the lower
        return (FAR, HEIGHT) if height > RELOCATION_HEIGHT // 2 else (FAR,)
    if _is_on_a_branch(paths, point):
        return (FORK,)
    return (HEIGHT if height > RELOCATION_HEIGHT else FAR,)


def _direction(paths: Paths, car: _Car) -> Suspects:
    was, now, distance = car.was, car.now, car.got["distance_against"]
    x, y, z = car.position
    displacement = (x - was.run_x, y - was.run_y, z - was.run_z)
    verdict = vote(paths, now.path_point, car.position, displacement)
    if verdict > 0 and distance <= was.distance_against:
        return (CLEARING,)
    if verdict < 0:
        sloping = normalise(*step_beside(paths, now.path_point, car.position))
        with_height = max(-(int(np.dot(displacement, sloping)) >> 16), 0)
        if distance == now.distance_against:
            return (AGAINST,)
        if distance == min(was.distance_against + with_height, LARGEST):
            return (LEVEL_STEP,)
        if distance > was.distance_against:
            is_near = abs(distance - now.distance_against) <= _NORMALISER_REACH
            return (NORMALISER if is_near else AGAINST,)
    return (VOTE if abs(verdict) > 1 else TIE,)  # a tie's verdict is that of one step


def _car_in_frame(course: Course, start: CarState, car: _Car, answer: Answer) -> Suspects:
    was, differs = car.was, car.differs
    if "crossed_at" in differs and start.crossed_at in (was.crossed_at, car.got["crossed_at"]):
        return (FINISHED if start.finished else QUAD,)
    if differs & {"lap", "checkpoint"}:
        return (COUNTING,)
    if differs & _TIMES or "finished" in differs:
        return (STAMP if differs & {"crossed_at", "stamps"} else FINISHED,)
    if "lane" in differs:
        if start.lane in (was.lane, car.got["lane"]):
            return QUAD, NEAREST_LANE
        section = course.lanes.lanes[was.lane].section
        return _lane(course, section, was.level, was.lane, car.got["lane"])
    if differs == {"missed_checkpoint"}:
        return (COUNTING,)
    if was.path_point == NONE or not (differs & _TRACKER or was.is_player):
        return (UNEXPLAINED,)
    at_a_gate = (LINE,) * int(bool(differs & _TRACKER) and was.path_point != start.path_point)
    if was.is_player and not was.finished:
        return _follower(course.paths, car, "runs_to_wait" in answer) + at_a_gate
    return _stepping(course.paths, car) + at_a_gate
