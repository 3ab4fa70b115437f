"""The standings at the start signal (G4)."""

from collections.abc import Collection, Sequence

import numpy as np

from podrace.rules.chains import follow_lane, run_start, starting_tables
from podrace.rules.lanes import choose_lane
from podrace.rules.relocation import relocate
from podrace.rules.state import CarState, RaceState, Standings
from podrace.rules.tracker import return_to_lap_end, set_tracker
from podrace.support.kernel import entry_kernel
from podrace.support.records import Ints, Table
from podrace.track.choices import MOST_LAPS, USUAL_LAPS, Edition
from podrace.track.course import NONE, Course, Lanes, Paths


def start_standings(
    course: Course,
    positions: Ints,
    levels: Sequence[int],
    players: Collection[int] = (),
    laps: int = USUAL_LAPS,
    edition: Edition | str = Edition.GOLD,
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
    race = RaceState.table(1, laps=laps, first_edition=Edition(edition) is Edition.FIRST)
    stamps = np.zeros((count, laps * (course.gates.checkpoints + 1)), np.int64)
    standings = Standings(race, cars, order, stamps, *starting_tables(course.chains))
    run_start(course.chains, standings)
    return standings


@entry_kernel
def _place_trackers(lanes: Lanes, paths: Paths, cars: Table[CarState]) -> None:
    for index in range(len(cars)):
        car = cars[index]
        position = (car.run_x, car.run_y, car.run_z)
        return_to_lap_end(paths, car, position)
        set_tracker(paths, car, relocate(paths, car.path_point, position))
        car.lane = choose_lane(lanes, lanes.lanes[paths.links[car.link].lane].section, car.level)
        follow_lane(lanes, car)
