"""Where on a track the cases of a file lie, and which of them differ from our rules."""

from collections import Counter
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.measure.case_file import CaseReader
from podrace.measure.comparing import RULES, Compared, Side, compare_batch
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
    verdicts: list[str]  # for each case, the name of its set if it differs, and otherwise ""
    credit: str
    is_compared: bool  # false for a function that our rules lack


def case_places(path: Path, track: Track, reverse: bool, difficulty: Difficulty) -> CasePlaces:
    """The course is whichever of the track's the file holds, the one asked for if several are."""
    saved, positions, verdicts = CaseReader(path, "saved"), [], []
    ways = product(
        dict.fromkeys((reverse, False, len(track.directions) > 1)), (difficulty, *Difficulty)
    )
    courses = [(way, _identity(track.course(*way))) for way in ways]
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
        compared = compare_batch(batch, None if saved.own else RULES, Side(saved.side, ""))
        if (where := _positions(compared, batch.course)) is not None:
            positions.append(where / ONE)
            pairs = zip(compared.ours, compared.theirs, strict=True)
            verdicts += [batch.set_name * bool(ours and ours != theirs) for ours, theirs in pairs]
    if chosen is None or not positions:
        raise InputError(path, "has no cases with a place on the track")
    reverse, difficulty = chosen
    return CasePlaces(
        reverse, difficulty, np.vstack(positions), verdicts, saved.credit()[0], not saved.own
    )


def _identity(course: Course) -> list[list[int]]:
    """Without what a set may change, or an earlier release left out."""
    columns = listed_columns(course)
    return [
        columns[name]
        for name in columns
        if name.startswith(("gates.corner", "points.x", "points.y", "lanes.first"))
    ]


def _positions(compared: Compared, course: Course) -> Ints | None:
    batch, before = compared.batch, compared.rules.before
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
    ours, theirs = compared.ours[index], compared.theirs[index]
    lists = [
        name
        for name in ours
        if name != "order"
        and ours[name] != theirs[name]
        and compared.batch.function.cars > 1
        and isinstance(ours[name], list)
    ]
    cars = Counter(
        car for name in lists for car, value in enumerate(ours[name]) if value != theirs[name][car]
    )
    return cars.most_common(1)[0][0] if cars else int(compared.rules.before["car"][index])
