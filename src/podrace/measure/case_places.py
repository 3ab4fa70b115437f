"""Where on a track the cases of a file lie, and which of them differ from our rules."""

from collections import Counter
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.measure.case_file import CaseReader
from podrace.measure.comparing import Compared
from podrace.measure.sets.case_batch import RULES
from podrace.measure.sets.course_map import listed_columns
from podrace.measure.vocabulary import POSITION
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints
from podrace.track.choices import Difficulty
from podrace.track.course import Course
from podrace.track.geometry import points_of
from podrace.track.model import Track


class CasePlaces(NamedTuple):
    reverse: bool
    difficulty: Difficulty
    positions: Floats
    outcomes: Ints  # places in `kinds`, of which the first is for cases that do not differ
    kinds: list[str]
    credit: str


def case_places(path: Path, track: Track, reverse: bool, difficulty: Difficulty) -> CasePlaces:
    """The course is whichever of the track's the file holds, the one asked for if several are."""
    saved, positions, verdicts = CaseReader(path, "saved"), [], []
    ways = product((reverse, False, len(track.directions) > 1), (difficulty, *Difficulty))
    courses = [(way, _identity(track.course(*way))) for way in dict.fromkeys(ways)]
    chosen, known = None, None
    for batch in saved:
        if batch.set_name in ("normalise", "tangle"):
            continue
        if batch.course is not known:
            known, columns = batch.course, _identity(batch.course)
            found = next((way for way, own in courses if own == columns), None)
            if found is None or chosen not in (None, found):
                cause = f"was saved on {saved.heading.track}, and its course is not {track.name}'s"
                raise InputError(path, cause)
            chosen = found
        compared = Compared(batch, None if saved.own else RULES, saved.side)
        if (where := _positions(compared)) is not None:
            positions.append(where / ONE)
            verdicts += [batch.set_name * bool(compared.differs(n)) for n in range(len(where))]
    if chosen is None or not positions:
        raise InputError(path, "has no cases with a place on the track")
    (reverse, difficulty), (credit, _) = chosen, saved.credit()
    names, outcomes = np.unique(["", *verdicts], return_inverse=True)
    kinds = ["recorded" if saved.own else "matches our rules", *(f"{n} differs" for n in names[1:])]
    return CasePlaces(reverse, difficulty, np.vstack(positions), outcomes[1:], kinds, credit)


def _identity(course: Course) -> list[list[int]]:
    """Without what a set may change, or an earlier release left out."""
    kept = ("gates.corner", "points.x", "points.y", "lanes.first")
    return [column for name, column in listed_columns(course).items() if name.startswith(kept)]


def _positions(compared: Compared) -> Ints | None:
    batch, before, course = compared.batch, compared.rules.before, compared.batch.course
    named = set().union(*(case.inputs for case in batch.cases))
    cars = [_car_to_show(compared, index) for index in range(len(batch.cases))]
    rows = np.arange(len(cars))
    if "x" in named:
        return np.column_stack([before[axis][rows, cars] for axis in POSITION])
    if "path_point" in named and len(course.paths.points):
        return points_of(course.paths.points)[before["path_point"][rows, cars]]
    if "section" in named and len(course.lanes.lane_points):
        lanes = course.lanes.sections["first_lane"].take(before["section"], mode="clip")
        firsts = course.lanes.lanes["first_point"].take(lanes, mode="clip")
        return points_of(course.lanes.lane_points).take(firsts, axis=0, mode="clip")
    return None


def _car_to_show(compared: Compared, index: int) -> int:
    """The one with most differences, or else the calling car."""
    ours, theirs, function = compared.ours[index], compared.theirs[index], compared.batch.function
    names = [
        name for name in compared.differs(index) if function.is_per_car(name) and name != "order"
    ]
    field = range(function.cars) if function.cars > 1 else ()
    cars = Counter(car for name in names for car in field if ours[name][car] != theirs[name][car])
    return cars.most_common(1)[0][0] if cars else int(compared.rules.before["car"][index])
