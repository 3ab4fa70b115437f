"""Cases to draw over the paths: measured ones, or seeded ones for the player's follower."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.follower import RUN_DISTANCE_UNITS, WRONG_WAY_DISTANCE
from podrace.rules.frame import run_frames
from podrace.rules.state import CarState, Move, RaceState, Standings
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Ints, Table
from podrace.track.course import Course, PathPoint
from podrace.track.geometry import in_units, points_of

# The order update looks at every car ahead, so cases run in small fields.
_CASES_AT_ONCE = 128


class PlottedCases(NamedTuple):
    positions: Floats
    outcomes: Ints  # places in `kinds`
    kinds: Sequence[str]
    whose: str = ""  # the answers, if measured: then all but the first kind are mismatches


def follower_cases(course: Course, count: int, seed: int) -> PlottedCases:
    rng = np.random.default_rng(seed)
    chosen = rng.integers(len(course.paths.points), size=count)
    points = course.paths.points[chosen]
    positions, previous = _placed(points, rng)
    before = CarState.table(
        count,
        is_player=1,
        path_point=chosen,
        link=points["link"],
        value=points["value"],
        distance_against=rng.integers(WRONG_WAY_DISTANCE, size=count),
        **dict(zip(("run_x", "run_y", "run_z"), to_fixed(previous).T, strict=True)),
    )
    after = before.copy()
    for first in range(0, count, _CASES_AT_ONCE):
        batch = slice(first, first + _CASES_AT_ONCE)
        _run_frame(course, after[batch], to_fixed(positions[batch]))
    has_run = (points_of(after, "run_") != points_of(before, "run_")).any(axis=1)
    stages = {  # a case is shown as the furthest that it reached
        "moved too little to run": ~has_run,
        "with the path": has_run,
        "against the path": after["distance_against"] > before["distance_against"],
        "flagged wrong way": after["wrong_way"] > 0,
        "relocated": after["runs_to_wait"] > 0,
    }
    outcomes = (np.column_stack([*stages.values()]) * np.arange(len(stages))).max(axis=1)
    return PlottedCases(positions, outcomes, [*stages])


def _placed(points: Table[PathPoint], rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each car near its tracker's point, a few beyond the walls; and where its last run was."""
    count = len(points)
    heading = np.arctan2(points["heading_y"], points["heading_x"])
    side = rng.uniform(-1, 1, count) * np.where(rng.random(count) < 0.15, 1.8, 0.95)
    side *= np.where(side > 0, points["left"], points["right"]) / ONE
    positions = in_units(points)
    positions += _level(heading, rng.uniform(-10, 10, count)) + _level(heading + np.pi / 2, side)
    positions[:, 2] += side * points["bank"] / ONE
    turned = np.where(rng.random(count) < 0.3, np.pi, 0) + rng.normal(0, 0.4, count)
    distance = RUN_DISTANCE_UNITS * rng.uniform(0.95, 1.4, count)
    return positions, positions - _level(heading + turned, distance)


def _level(angles: Floats, lengths: Floats) -> Floats:
    return np.column_stack([lengths * np.cos(angles), lengths * np.sin(angles), 0 * angles])


def _run_frame(course: Course, cars: Table[CarState], positions: Ints) -> None:
    """The moves have no length, so no gate is crossed and only the follower acts."""
    order = np.arange(len(cars), dtype=np.int64)
    cars["place"][:] = order + 1
    moves = Move.table((1, len(cars)))
    for axis, column in zip("xyz", positions.T, strict=True):
        moves[f"from_{axis}"][:] = moves[f"to_{axis}"][:] = column
    standings = Standings(RaceState.table(1, laps=1), cars, order, np.zeros((0, 0), np.int64))
    run_frames(course, standings, moves, np.full(1, FRAME_LENGTH, np.int64))
