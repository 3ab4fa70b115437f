"""Roads to drive generated cars along: routes through a course's graph, a unit at a time."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from podrace.support.fixed import ONE
from podrace.track.geometry import first_hits, in_units

from helpers.rough_tracks import INBOUND, OUTBOUND

UP = np.array([0.0, 0.0, 1.0])
WALL_CLEARANCE = 1.5
_WIDEST = 70.0
_STEEPEST_SWERVE = 0.4


def routes(paths):
    """Lists of links from line to line that between them take every link."""
    starts = paths.points["value"][paths.links["first_point"]]
    first_node = paths.links[starts.argmax()].start_node
    found = []
    for choice in range(paths.nodes["out_count"].max()):
        route, node = [], paths.nodes[first_node]
        while node.out_count and (not route or paths.links[route[-1]].end_node != first_node):
            route.append(int(paths.node_links[node.first_out + choice % node.out_count]))
            node = paths.nodes[paths.links[route[-1]].end_node]
        found.append(route)
    return found


class Drive(NamedTuple):
    """Positions, with the truth about each."""

    positions: np.ndarray
    values: np.ndarray
    links: np.ndarray

    def then(self, other):
        return Drive(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))

    def travelled(self):
        steps = np.linalg.norm(np.diff(self.positions, axis=0), axis=1)
        return np.concatenate([[0], np.cumsum(steps)])


class Road:
    """One route. A station is a distance along it from the lap line, and may be in any lap."""

    def __init__(self, track, course, route):
        self.surfaces, paths = track.surfaces, course.paths
        points = np.concatenate([paths.points[paths.points["link"] == link] for link in route])
        corners = in_units(points)
        steps = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
        marks = np.cumsum(steps) - steps[0] / 2
        self.length = round(steps.sum())
        marks *= self.length / steps.sum()
        stations = np.arange(self.length)
        dense = [np.interp(stations, marks, axis, period=self.length) for axis in corners.T]
        self.centre = gaussian_filter1d(np.stack(dense, axis=1), 3, axis=0, mode="wrap")
        self.values = np.interp(stations, marks, points["value"] / ONE)
        self.links = points["link"][np.searchsorted(marks, stations).clip(max=len(marks) - 1)]
        bank = np.interp(stations, marks, points["bank"] / ONE, period=self.length)
        heading = np.roll(self.centre, -4, axis=0) - np.roll(self.centre, 4, axis=0)
        left = np.cross(UP, heading)
        left /= np.linalg.norm(left, axis=1, keepdims=True)
        self.across = left + bank[:, None] * UP
        turning = np.cross(left, np.roll(left, -1, axis=0))[:, 2]
        self.room = {side: self._room(side, turning) for side in (1, -1)}

    def _room(self, side, turning):
        """How far a car can go to one side, without swerving or looping inside a bend."""
        eyes = self.centre + 0.5 * UP
        shares, _ = first_hits(self.surfaces.walls, eyes, eyes + side * _WIDEST * self.across)
        room = np.minimum(shares, 1) * _WIDEST
        unwalled, out = np.flatnonzero(np.isinf(shares)), np.arange(2, _WIDEST + 1, 2)
        if len(unwalled):
            probes = self.centre[unwalled, None] + side * out[:, None] * self.across[unwalled, None]
            above, below = (probes.reshape(-1, 3) + height * UP for height in (3, -3))
            has_floor = first_hits(self.surfaces.road, above, below)[1].reshape(-1, len(out)) >= 0
            room[unwalled] = 2 * np.cumprod(has_floor, axis=1).sum(axis=1)
        room -= WALL_CLEARANCE
        return _without_swerves(np.minimum(room, 0.8 / np.maximum(side * turning, 1e-6)))

    def at(self, stations, sides):
        """`sides` runs from -1, along the right wall, to 1, along the left."""
        stations = np.asarray(stations, float)
        sides = np.broadcast_to(sides, stations.shape)
        before = np.floor(stations).astype(int)
        share = (stations - before)[:, None]
        ends = []
        for index in (before % self.length, (before + 1) % self.length):
            room = np.where(sides > 0, self.room[1][index], self.room[-1][index])
            ends.append(self.centre[index] + (sides * room)[:, None] * self.across[index])
        here = before % self.length
        return Drive(ends[0] * (1 - share) + ends[1] * share, self.values[here], self.links[here])

    def drive(self, start, end, side=0.0, pace=1.0):
        return self.at(np.arange(start, end, pace if end > start else -pace), side)

    def turn(self, station, from_side, to_side, way):
        """Half an ellipse across the road, for a car that was going `way` (1 or -1)."""
        angles = np.linspace(0, np.pi, 60)
        sides = (from_side + to_side) / 2 + (from_side - to_side) / 2 * np.cos(angles)
        return self.at(station + way * 4 * np.sin(angles), sides)

    def weave(self, start, end, rng, pace=1.0):
        """Wanders from wall to wall."""
        stations = np.arange(start, end, pace)
        marks = start + np.cumsum(rng.uniform(40, 250, int(end - start) // 40 + 2)) - 40
        return self.at(
            stations, np.interp(stations, marks, rng.uniform(-1.5, 1.5, len(marks)).clip(-1, 1))
        )


class RoughRoad(Road):
    """A generated track's own ribbon, which its sparse lanes only hint at."""

    def __init__(self, rough, track, course):
        self.surfaces, self.length = track.surfaces, round(rough.length)
        along = np.linspace(0, rough.length, self.length, endpoint=False)
        self.centre, self.values = rough.on_road(along, 0), rough.length - along
        self.across = (rough.on_road(along, 1) - self.centre) / rough.half
        points = course.paths.points
        nearest = np.searchsorted(-points["value"] / ONE, -self.values).clip(max=len(points) - 1)
        self.links = points["link"][nearest]
        self.room = {}
        for side in (1, -1):
            is_shared = np.zeros(self.length, bool)
            for start, end in (rough.straights[n] for n in (OUTBOUND, INBOUND) if rough.is_two_way):
                is_shared |= (start < along) & (along < end)
            is_shared &= side * self.across[:, 1] * self.centre[:, 1] < 0
            self.room[side] = _without_swerves(rough.half * (1 + 2 * is_shared) - WALL_CLEARANCE)


def _without_swerves(room):
    for _ in range(int(_WIDEST / _STEEPEST_SWERVE)):
        beside = np.minimum(np.roll(room, 1), np.roll(room, -1))
        room = np.minimum(room, beside + _STEEPEST_SWERVE)
    return room.clip(min=0)


def roads_of(track, course):
    return [Road(track, course, route) for route in routes(course.paths)]
