"""Picks places on a course, leaning towards those where the rules branch."""

import math
from collections.abc import Iterator
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from podrace.measure.vocabulary import course_tables
from podrace.replay.recording.carried_track import course_columns
from podrace.rules.arithmetic import Vector
from podrace.rules.follower import STRETCH_STEPS
from podrace.support.fixed import LARGEST, ONE
from podrace.support.records import Ints
from podrace.track.course import NONE, Course
from podrace.track.geometry import points_of

_SHARPEST_BENDS = 40


def within_32_bits(x: float, y: float, z: float) -> Vector:
    if -LARGEST < x < LARGEST and -LARGEST < y < LARGEST and -LARGEST < z < LARGEST:
        return round(x), round(y), round(z)
    x, y, z = (max(-LARGEST - 1, min(round(axis), LARGEST)) for axis in (x, y, z))
    return x, y, z


def moved(position: Vector, direction: tuple[float, float, float], distance: float) -> Vector:
    """The position, so far along a direction of any length."""
    scale = distance / (math.hypot(*direction) or 1)
    (x, y, z), (a, b, c) = position, direction
    return within_32_bits(x + a * scale, y + b * scale, z + c * scale)


def any_direction(rng: Random, steepness: float = 0.3) -> tuple[float, float, float]:
    return rng.gauss(), rng.gauss(), rng.gauss() * steepness


def listed_columns(course: Course) -> dict[str, list[int]]:
    return {name: column.ravel().tolist() for name, column in course_columns(course).items()}


class Quad(NamedTuple):
    """A gate in plain numbers, which are far quicker to read than a record's."""

    axes: list[list[int]]  # the corners' X, Y and Z
    normal: Vector


class CourseMap:
    def __init__(self, course: Course) -> None:
        self.course, paths, tables = course, course.paths, course_tables(course)
        points, links, nodes = tables["points"], tables["links"], tables["nodes"]
        corners, normals = (points_of(course.gates.quads, part) for part in ("corner_", "normal_"))
        self.quads = list(map(Quad, corners.swapaxes(1, 2).tolist(), _vectors(normals)))
        self.positions = _vectors(points_of(paths.points))
        self.shapes = paths.points[["heading_x", "heading_y", "left", "right", "bank"]].tolist()
        self.ahead = [[] if point == NONE else [point] for point in points["next"].tolist()]
        self.behind = [[] if point == NONE else [point] for point in points["previous"].tolist()]
        for link, last in enumerate(links["last_point"].tolist()):
            for onward in nodes["out_links"][links["end_node"][link]].tolist():
                if onward != NONE:
                    first = int(links["first_point"][onward])
                    self.ahead[last].append(first)
                    self.behind[first].append(last)

        ends = links["end_node"]
        forks = nodes["out_count"][ends] > 1
        at_forks = _vectors(points_of(paths.nodes)[ends[forks]])
        self.forks = dict(zip(links["last_point"][forks].tolist(), at_forks, strict=True))
        self.lap_ends: list[int] = paths.lap_ends.tolist()
        self.bends = _sharpest_bends(points["heading_x"], points["heading_y"])
        is_branch = (nodes["out_count"][links["start_node"]] > 1) | (nodes["in_count"][ends] > 1)
        self.branches: list[int] = np.flatnonzero(is_branch[points["link"]]).tolist()
        lap_starts = [first for last in self.lap_ends for first in self.ahead[last]]
        link_ends = [*links["first_point"].tolist(), *links["last_point"].tolist()]
        haunts = [*self.forks], self.lap_ends + lap_starts, link_ends, self.bends, self.branches
        self._haunts = [haunt for haunt in haunts if haunt]

    def __getitem__(self, name: str) -> list[int]:
        """A column of the course, as a case file has it."""
        return self.columns[name]

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        return listed_columns(self.course)

    def point_near(self, position: Vector) -> int:
        points = self.course.paths.points
        gaps = sum(np.abs(points[axis] - part) for axis, part in zip("xyz", position, strict=True))
        return int(np.argmin(gaps)) if len(points) else NONE

    def any_point(self, rng: Random, favourites: list[int] | None = None) -> int:
        if favourites:
            return rng.choice(favourites)
        if rng.random() < 0.25:
            return rng.randrange(len(self.positions))
        haunt = rng.choice(rng.choice(self._haunts))
        return self.walk(rng, haunt, rng.choice((0, 0, 0, -1, 1, -2)))

    def walk(self, rng: Random, point: int, steps: int) -> int:
        """A point so many steps on, or back, down any branch and over the lap line."""
        neighbours = self.ahead if steps > 0 else self.behind
        for _ in range(abs(steps)):
            point = rng.choice(neighbours[point] or [point])
        return point

    def beside(self, point: int, along: float, leftwards: float, above: float) -> Vector:
        """The position with these offsets from the road at a point."""
        (x, y, z), (east, north, _, _, bank) = self.positions[point], self.shapes[point]
        scale = ONE / (east * east + north * north or 1)
        return within_32_bits(
            x + (along * east - leftwards * north) * scale,
            y + (along * north + leftwards * east) * scale,
            z + above + leftwards * bank / ONE,
        )

    def across(self, point: int, share: float, beyond: float = 0) -> float:
        """The leftward offset at a share of the way to a wall: the right one if negative."""
        _, _, left, right, _ = self.shapes[point]
        return float(share * left + beyond if share >= 0 else share * right - beyond)

    def around(self, rng: Random, point: int) -> Vector:
        """Mostly on the road; sometimes over a wall, in the air, or anywhere at all."""
        kind = rng.random()
        if kind < 0.02:
            return moved(self.positions[point], any_direction(rng, 1), 2 ** rng.uniform(22, 33))
        if kind < 0.06:
            return self.positions[point]
        side = self.across(point, rng.uniform(-1, 1) * (1 if kind < 0.8 else 2.5))
        above = rng.uniform(0, 1) if rng.random() < 0.85 else rng.uniform(-14, 14)
        return self.beside(point, rng.uniform(-15, 15) * ONE, side, above * ONE)

    def drive(self, rng: Random, point: int, pace: float) -> Iterator[Vector]:
        """Positions `pace` apart, of a car that wanders, turns round, jumps and is rescued."""
        way, side, above = rng.choice((1, 1, -1)), rng.uniform(-1, 1), 0.0
        position = self.positions[point]
        while True:
            if rng.random() < 0.12:
                way = -way if way > 0 or rng.random() < 0.6 else way
            side = max(-1.5, min(side + rng.uniform(-0.3, 0.3), 1.5))
            above = rng.uniform(5, 14) * ONE if rng.random() < 0.04 else above / 2
            is_rescued = rng.random() < 0.02
            point = self.any_point(rng) if is_rescued else self.walk(rng, point, way)
            x, y, z = self.beside(point, 0, self.across(point, side), above)
            a, b, c = position[0] - x, position[1] - y, position[2] - z
            frames = 1 if is_rescued else max(1, min(round(math.hypot(a, b, c) / pace), 20))
            for left in reversed(range(frames)):
                position = x + a * left // frames, y + b * left // frames, z + c * left // frames
                yield position


def _vectors(points: Ints) -> list[Vector]:
    return [(x, y, z) for x, y, z in points.tolist()]


def _sharpest_bends(east: Ints, north: Ints) -> list[int]:
    likeness = east * np.roll(east, -STRETCH_STEPS) + north * np.roll(north, -STRETCH_STEPS)
    entries = np.argsort(likeness, kind="stable")[:_SHARPEST_BENDS].tolist()
    return [(entry + step) % len(east) for entry in entries for step in range(STRETCH_STEPS + 1)]
