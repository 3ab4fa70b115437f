"""The standings at the start signal (G4)."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from podrace.rules.arithmetic import Vector
from podrace.rules.chains import follow_lane, run_start, starting_tables
from podrace.rules.frame import cross_gates
from podrace.rules.gates import AGAINST, ALONG, gate_crossing, plane_distance
from podrace.rules.relocation import relocate
from podrace.rules.state import CarState, Move, RaceState, Standings
from podrace.rules.tracker import choose_lane, return_to_lap_end, set_tracker
from podrace.support.fixed import ONE
from podrace.support.kernel import entry_kernel
from podrace.support.records import Ints, Table
from podrace.track.choices import MOST_LAPS, USUAL_LAPS, Edition
from podrace.track.course import LAP_LINE, NONE, Course, Gate, Lanes, Paths, gate_events

# A car that starts up to this far past the lap line has crossed it, from a little way behind.
FURTHEST_PAST_THE_LINE = 150 * ONE
RUN_UP = 20 * ONE


def start_standings(
    course: Course,
    positions: Ints,
    levels: Sequence[int],
    players: Collection[int] = (),
    laps: int = USUAL_LAPS,
    edition: Edition | str = Edition.GOLD,
    elimination: bool = False,
) -> Standings:
    """Cars in grid order at their 16.16 `positions`; `players` get the follower."""
    if not 1 <= laps <= MOST_LAPS:
        raise ValueError(f"a race has 1 to {MOST_LAPS} laps, not {laps}")
    count = len(positions)
    order = np.arange(count, dtype=np.int64)
    cars = CarState.table(count, level=levels, place=order + 1)
    cars["is_player"] = [car in players for car in range(count)]
    cars["run_x"], cars["run_y"], cars["run_z"] = np.transpose(positions)
    for unset in ("crossed_at", "lane", "link", "path_point"):
        cars[unset][:] = NONE
    if len(course.paths.points):
        _place_trackers(course.lanes, course.paths, cars)
    is_first = Edition(edition) is Edition.FIRST
    race = RaceState.table(1, laps=laps, first_edition=is_first, elimination=elimination)
    stamps = np.zeros((count, laps * (course.gates.checkpoints + 1)), np.int64)
    standings = Standings(race, cars, order, stamps, *starting_tables(course.chains))
    run_start(course.chains, standings)
    _cross_line_from_grid(course, standings, positions)
    return standings


def _cross_line_from_grid(course: Course, standings: Standings, positions: Ints) -> None:
    """Begins lap 1 for each car on or past the lap line, which would otherwise drive one more."""

    def counts(gate: Gate, way: int) -> bool:
        return LAP_LINE in dict(gate_events(course.gates, gate, way == ALONG))

    lines = [
        (gate, way)
        for gate in course.gates.quads[_gates_near(course.gates.quads, positions)]
        for way in (ALONG, AGAINST)
        if counts(gate, way) and not counts(gate, -way)
    ]
    for index, slot in enumerate(map(tuple, np.asarray(positions).tolist())):
        moves = (
            move
            for gate, way in lines
            for move in _run_ups(course.paths, standings.cars[index], slot, gate, way)
            if gate_crossing(gate, move)[0] == way
        )
        if (move := next(moves, None)) is not None:
            cross_gates(course, standings, index, move)


def _gates_near(quads: Table[Gate], positions: Ints) -> Ints:
    is_near = np.ones(len(quads), np.bool_)
    for axis, slots in zip("xy", np.transpose(positions), strict=False):
        corners = quads[f"corner_{axis}"]
        is_near &= corners.max(axis=1) >= slots.min() - FURTHEST_PAST_THE_LINE
        is_near &= corners.min(axis=1) <= slots.max() + FURTHEST_PAST_THE_LINE
    return np.flatnonzero(is_near)


def _run_ups(paths: Paths, car: CarState, slot: Vector, gate: Gate, way: int) -> Iterator[Move]:
    """Moves to the slot: square to the gate and, since roads bend and climb, from the lap's end."""
    past = way * plane_distance(gate, *slot)
    if not 0 <= past <= FURTHEST_PAST_THE_LINE:
        return
    normal = gate.normal_x, gate.normal_y, gate.normal_z
    origins = [[at - (way * (past + RUN_UP) * n >> 16) for at, n in zip(slot, normal, strict=True)]]
    if car.path_point in paths.lap_ends or car.value > paths.lap_length >> 1:
        origins += [
            [end.x - (RUN_UP * end.heading_x >> 16), end.y - (RUN_UP * end.heading_y >> 16), end.z]
            for end in paths.points[paths.lap_ends]
        ]
    for origin in origins:
        yield np.array([(*origin, *slot, NONE)], Move.dtype).view(np.recarray)[0]


@entry_kernel
def _place_trackers(lanes: Lanes, paths: Paths, cars: Table[CarState]) -> None:
    for index in range(len(cars)):
        car = cars[index]
        position = (car.run_x, car.run_y, car.run_z)
        return_to_lap_end(paths, car, position)
        set_tracker(paths, car, relocate(paths, car.path_point, position, (0, 0, 0)))
        car.lane = choose_lane(lanes, lanes.lanes[paths.links[car.link].lane].section, car.level)
        follow_lane(lanes, car)
