"""Finds the gates that a move passes through, and runs their events (G1, G2, P6)."""

from podrace.rules.arithmetic import COARSE_BITS, Vector, rounded_dot
from podrace.rules.chains import follow_lane, run_chain, run_finish
from podrace.rules.order import reorder_after_backward_crossing, reorder_after_forward_crossing
from podrace.rules.record import cross_timing_gate
from podrace.rules.state import Move, Standings
from podrace.rules.tracker import return_to_lap_end, start_section
from podrace.support.fixed import ONE
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.cells import listed_near
from podrace.track.course import (
    CHECKPOINT,
    GATE_REACH_UNITS,
    LAP_LINE,
    LAP_LINE_BACKWARDS,
    NEW_SECTION,
    NONE,
    Course,
    Event,
    Gate,
    Gates,
)

ALONG = 1
AGAINST = -1
MISSED = 0

Flat = tuple[int, int]

_REACH = GATE_REACH_UNITS * ONE


@inline_kernel
def gate_crossing(gate: Gate, move: Move) -> tuple[int, int]:
    """ALONG, AGAINST or MISSED, and the 16.16 share of the move (first edition 0x42a1f0)."""
    before = plane_distance(gate, move.from_x, move.from_y, move.from_z)
    after = plane_distance(gate, move.to_x, move.to_y, move.to_z)
    if (before < 0) == (after < 0):
        return MISSED, 0
    share = abs(before) * ONE // (abs(before) + abs(after))
    x = move.from_x + ((move.to_x - move.from_x) * share >> 16)
    y = move.from_y + ((move.to_y - move.from_y) * share >> 16)
    z = move.from_z + ((move.to_z - move.from_z) * share >> 16)
    if not _within_quad(gate, (x, y, z)):
        return MISSED, 0
    return (ALONG if before < 0 else AGAINST), share


@inline_kernel
def plane_distance(gate: Gate, x: int, y: int, z: int) -> int:
    offset = (x - gate.corner_x[0], y - gate.corner_y[0], z - gate.corner_z[0])
    return rounded_dot(offset, (gate.normal_x, gate.normal_y, gate.normal_z))


@kernel
def _within_quad(gate: Gate, hit: Vector) -> bool:
    first, third = _corner_from(gate, 0, hit), _corner_from(gate, 2, hit)
    second, fourth = _corner_from(gate, 1, hit), _corner_from(gate, 3, hit)
    return _surrounds_origin(first, second, third) or _surrounds_origin(first, third, fourth)


@inline_kernel
def _corner_from(gate: Gate, corner: int, hit: Vector) -> Flat:
    """The corner as seen from the hit, without the axis on which the normal is longest."""
    x = (gate.corner_x[corner] - hit[0]) >> COARSE_BITS
    y = (gate.corner_y[corner] - hit[1]) >> COARSE_BITS
    z = (gate.corner_z[corner] - hit[2]) >> COARSE_BITS
    if abs(gate.normal_x) >= max(abs(gate.normal_y), abs(gate.normal_z)):
        return y, z
    return (x, z) if abs(gate.normal_y) >= abs(gate.normal_z) else (x, y)


@inline_kernel
def _surrounds_origin(a: Flat, b: Flat, c: Flat) -> bool:
    ab, bc, ca = a[0] * b[1] - a[1] * b[0], b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0]
    return (min(ab, bc, ca) < 0) != (max(ab, bc, ca) > 0)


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


@inline_kernel
def event_slots(gates: Gates, crossing: int) -> tuple[int, int]:
    gate = gates.quads[(crossing >> 1) % len(gates.quads)]
    first = gate.along_first if crossing & 1 else gate.against_first
    return first, first + (gate.along_count if crossing & 1 else gate.against_count)


@kernel
def run_crossing(
    course: Course, standings: Standings, index: int, move: Move, crossing: int
) -> None:
    had_finished = standings.cars[index].finished
    first, end = event_slots(course.gates, crossing)
    for slot in range(first, end):
        _run_event(course, standings, index, move, course.gates.events[slot])
    if len(course.chains.gates):
        own = course.chains.gates[(crossing >> 1) % len(course.gates.quads)]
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
