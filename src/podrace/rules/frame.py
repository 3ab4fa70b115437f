"""One frame of the rules. Live races, replays and ghosts all come through here."""

from podrace.rules.chains import follow_lane
from podrace.rules.follower import follow_player
from podrace.rules.gates import next_crossing, run_crossing
from podrace.rules.order import eliminate_last, scan_cars_ahead
from podrace.rules.record import has_missed_gate
from podrace.rules.state import Move, Standings
from podrace.rules.tracker import step_tracker
from podrace.support.kernel import entry_kernel, inline_kernel
from podrace.support.records import Ints, Table
from podrace.track.course import NONE, Course


@entry_kernel
def run_frames(course: Course, standings: Standings, moves: Table[Move], lengths: Ints) -> None:
    """Runs `moves[frame, car]` for each of `lengths`. The shapes are not checked."""
    for frame in range(len(lengths)):
        run_frame(course, standings, moves[frame], lengths[frame])  # type: ignore[arg-type]


@inline_kernel
def run_frame(course: Course, standings: Standings, moves: Table[Move], length: int) -> None:
    """Takes each car's move, in grid order, and then advances the clock by `length`."""
    race = standings.race[0]
    for index in range(len(standings.cars)):
        car, move = standings.cars[index], moves[index]
        if car.eliminated:
            continue
        if 0 < car.constraint_ends <= race.clock:
            follow_lane(course.lanes, car)
        cross_gates(course, standings, index, move)
        if car.path_point == NONE:
            continue
        position = (move.to_x, move.to_y, move.to_z)
        if car.is_player and not car.finished:
            stepped = follow_player(course.paths, car, position, race.first_edition)
            car.wrong_way_time += 0 if car.wrong_way_off else car.wrong_way * length
            if has_missed_gate(course.paths, car, position):
                car.missed_checkpoint = 1
        else:
            stepped = step_tracker(course.paths, car, position, race.first_edition)
        if stepped and not car.finished:
            scan_cars_ahead(standings, index)
    if race.elimination:
        eliminate_last(standings)
    race.clock += length


@inline_kernel
def cross_gates(course: Course, standings: Standings, index: int, move: Move) -> None:
    crossing = NONE
    while True:
        crossing = next_crossing(course.gates, move, crossing)
        if crossing == NONE:
            break
        run_crossing(course, standings, index, move, crossing)
