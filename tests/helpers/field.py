"""A few cars on a course, moved by the test a frame at a time."""

import numpy as np

from podrace.rules.frame import run_frames
from podrace.rules.tracker import set_tracker
from podrace.support.fixed import ONE

from helpers.observe import moves_through, start
from helpers.sketch import at


class Field:
    def __init__(self, course, *positions, **options):
        self.course = course
        self.positions = np.array([at(*np.atleast_1d(p)) for p in positions]) / ONE
        self.standings = start(course, self.positions[None], **options)
        self.cars = self.standings.cars

    @property
    def order(self):
        return self.standings.order.tolist()

    def put(self, car, x, **record):
        """Stands a car, and its tracker, at the path point with this X."""
        point = int(np.flatnonzero(self.course.paths.points["x"] == x * ONE)[0])
        set_tracker(self.course.paths, self.cars[car], point)
        self.positions[car] = np.array([self.course.paths.points[point][a] for a in "xyz"]) / ONE
        for axis, word in zip("xyz", at(*self.positions[car]), strict=True):
            self.cars[car][f"run_{axis}"] = word
        for name, value in record.items():
            self.cars[car][name] = value
        return self

    def move(self, car, *targets, length=1024, lane=-1):
        """One frame for each target, in which the other cars stand still."""
        for target in targets:
            before = self.positions.copy()
            self.positions[car] = np.array(at(*np.atleast_1d(target))) / ONE
            moves = moves_through(np.array([before, self.positions]))
            moves["lane"] = lane
            run_frames(self.course, self.standings, moves, np.array([length]))
        return self

    def tracker(self, car=0):
        point = self.course.paths.points[self.cars[car].path_point]
        return point.x / ONE, point.y / ONE
