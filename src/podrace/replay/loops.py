"""The rules' compiled loops for replays. They are apart so that other edits compile nothing."""

import numpy as np

from podrace.rules.frame import run_frame
from podrace.rules.relocation import road_under
from podrace.rules.state import CarState, Move, Standings
from podrace.support.fixed import to_fixed
from podrace.support.kernel import entry_kernel
from podrace.support.records import Floats, Ints, Table
from podrace.track.course import NONE, Course, Paths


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


def locate(paths: Paths, positions: Floats) -> Ints:
    """The point whose road each position is on, or NONE."""
    points = np.full(len(positions), NONE)
    if len(paths.points) and len(positions):
        _locate(paths, np.ascontiguousarray(to_fixed(positions)), points)
    return points


@entry_kernel
def _locate(paths: Paths, positions: Ints, points: Ints) -> None:
    for row in range(len(points)):
        position = (positions[row, 0], positions[row, 1], positions[row, 2])
        points[row] = road_under(paths, NONE, position)
