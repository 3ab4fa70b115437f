"""One frame of the rules. Live races, replays and ghosts all come through here."""

from podrace.rules.arithmetic import Vector
from podrace.rules.chains import follow_lane
from podrace.rules.follower import follow_player
from podrace.rules.gates import next_crossing, run_crossing
from podrace.rules.order import scan_cars_ahead
from podrace.rules.road import is_astray
from podrace.rules.state import CarState, Move, Standings
from podrace.rules.tracker import step_tracker
from podrace.support.fixed import ONE
from podrace.support.kernel import entry_kernel, inline_kernel
from podrace.support.records import Ints, Table
from podrace.track.course import NONE, Course, Paths

# How far past a checkpoint a tracker can be without having skipped it.
LEG_MARGIN = 50 * ONE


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
        if 0 < car.constraint_ends <= race.clock:
            follow_lane(course.lanes, car)
        crossing = NONE
        while True:
            crossing = next_crossing(course.gates, move, crossing)
            if crossing == NONE:
                break
            run_crossing(course, standings, index, move, crossing)
        if car.path_point == NONE:
            continue
        position = (move.to_x, move.to_y, move.to_z)
        if car.is_player and not car.finished:
            stepped = follow_player(course.paths, car, position, race.first_edition)
            car.wrong_way_time += 0 if car.wrong_way_off else car.wrong_way * length
            _notice_missed_checkpoint(course.paths, car, position)
        else:
            stepped = step_tracker(course.paths, car, position, race.first_edition)
        if stepped and not car.finished:
            scan_cars_ahead(standings, index)
    race.clock += length


@inline_kernel
def _notice_missed_checkpoint(paths: Paths, car: CarState, position: Vector) -> None:
    is_beyond = car.value < paths.legs[car.checkpoint].lowest - LEG_MARGIN
    if is_beyond and car.lap > 0 and not is_astray(paths.points[car.path_point], position):
        car.missed_checkpoint = 1
