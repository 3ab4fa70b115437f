"""The compiled loop of every replay."""

from podrace.rules.frame import run_frame
from podrace.rules.state import CarState, Move, Standings
from podrace.support.kernel import entry_kernel
from podrace.support.records import Ints, Table
from podrace.track.course import Course


@entry_kernel
def run_logged(
    course: Course,
    standings: Standings,
    moves: Table[Move],
    lengths: Ints,
    cars: Table[CarState],
    order: Ints,
) -> None:
    """Runs `moves[frame, car]`, and notes in `cars` and `order` how each frame ended."""
    for frame in range(len(lengths)):
        run_frame(course, standings, moves[frame], lengths[frame])  # type: ignore[arg-type]
        for car in range(len(standings.cars)):
            cars[frame, car] = standings.cars[car]
            order[frame, car] = standings.order[car]
