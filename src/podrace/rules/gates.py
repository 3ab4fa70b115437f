"""Finds the gates that a move crosses, and runs their events (G1, G2, P6)."""

from podrace.rules.chains import follow_lane, run_chain, run_finish
from podrace.rules.gate_test import ALONG, MISSED, gate_crossing
from podrace.rules.lanes import start_section
from podrace.rules.nearby import listed_near
from podrace.rules.order import reorder_after_backward_crossing, reorder_after_forward_crossing
from podrace.rules.record import cross_timing_gate
from podrace.rules.state import Move, Standings
from podrace.rules.tracker import return_to_lap_end
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import (
    CHECKPOINT,
    GATE_REACH_UNITS,
    LAP_LINE,
    LAP_LINE_BACKWARDS,
    NEW_SECTION,
    NONE,
    Course,
    Event,
    Gates,
)

_REACH = GATE_REACH_UNITS * ONE


@inline_kernel
def next_crossing(gates: Gates, move: Move, after: int) -> int:
    """The first crossing along the move that is later than `after`, or NONE.

    A crossing is one number, so that it sorts by share of the move and then by gate.
    """
    is_short = max(abs(move.to_x - move.from_x), abs(move.to_y - move.from_y)) <= _REACH
    start, end = listed_near(gates.cells, move.from_x, move.from_y)
    if not is_short:
        start, end = 0, len(gates.quads)
    earliest = NONE
    for slot in range(start, end):
        gate = gates.cells.items[slot] if is_short else slot
        direction, share = gate_crossing(gates.quads[gate], move)
        if direction != MISSED:
            crossing = (share * len(gates.quads) + gate) * 2 + (direction == ALONG)
            if crossing > after and (earliest == NONE or crossing < earliest):
                earliest = crossing
    return earliest


@kernel
def run_crossing(
    course: Course, standings: Standings, index: int, move: Move, crossing: int
) -> None:
    number = (crossing >> 1) % len(course.gates.quads)
    gate, had_finished = course.gates.quads[number], standings.cars[index].finished
    first = gate.along_first if crossing & 1 else gate.against_first
    count = gate.along_count if crossing & 1 else gate.against_count
    for slot in range(first, first + count):
        _run_event(course, standings, index, move, course.gates.events[slot])
    if len(course.chains.gates):
        own = course.chains.gates[number]
        first = own.along if crossing & 1 else own.against
        run_chain(course.chains, standings, index, first, own.constraint, True)
        if standings.cars[index].finished != had_finished:
            run_finish(course.chains, standings, index)


@inline_kernel
def _run_event(course: Course, standings: Standings, index: int, move: Move, event: Event) -> None:
    car = standings.cars[index]
    position = (move.to_x, move.to_y, move.to_z)
    if event.action == NEW_SECTION:
        start_section(course.lanes, course.paths, car, event.number, move.lane, position)
        follow_lane(course.lanes, car)
        return
    if event.action == LAP_LINE_BACKWARDS:
        return_to_lap_end(course.paths, car, position)
    if car.finished:
        return
    cross_timing_gate(standings, index, event, course.gates.checkpoints)
    if event.action in (LAP_LINE, CHECKPOINT):
        reorder_after_forward_crossing(standings, index)
    else:
        reorder_after_backward_crossing(standings, index)
