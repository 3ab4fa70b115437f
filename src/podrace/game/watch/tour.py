"""A flight round a track, with no race: one car glides along the lap, and then along each fork."""

from collections.abc import Iterator

import numpy as np

from podrace.files.car_file import Car
from podrace.game.hud.readings import Moment
from podrace.game.scene.bodies import standing
from podrace.rules.state import CarState, RaceState, Standings
from podrace.sim.state import Body
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints, Table
from podrace.track.choices import Damage
from podrace.track.course import Paths
from podrace.track.geometry import UP, in_units, unit
from podrace.track.model import Track

SPEED = 50.0  # units a second
_FRAME_RATE = 25
_SMOOTHING = 2.0  # frames


class Tour:
    """It offers what the viewer uses of a `Playback`."""

    players, damage = (0,), Damage.OFF

    def __init__(self, track: Track, car: Car, reverse: bool = False) -> None:
        self.track, self.cars, self.drivers = track, [car], [track.name]
        self.course = track.course(reverse)
        flights = [_flight(self.course.paths, run) for run in _runs(self.course.paths)]
        if not flights:
            raise InputError(track.source, "has no race paths to fly along")
        for number, (bodies, _) in enumerate(flights):
            bodies["rescues"] = number  # so that the camera cuts
        self._bodies: Table[Body] = np.concatenate([f[0] for f in flights]).view(Body.dtype)  # type: ignore[assignment]
        self._points = np.concatenate([points for _, points in flights])
        self.clocks = np.arange(len(self._points)) * ONE // _FRAME_RATE
        self.duration = int(self.clocks[-1]) / ONE
        self.cuts = [int(n) / _FRAME_RATE for n in np.flatnonzero(np.diff(self._bodies["rescues"]))]

    def frame_at(self, seconds: float) -> tuple[int, float]:
        index, share = divmod(seconds * _FRAME_RATE, 1)
        return int(index), share

    def frame(self, index: int) -> Moment:
        index = min(max(index, 0), len(self._points) - 1)
        point = self.course.paths.points[self._points[index]]
        cars = CarState.table(1, path_point=self._points[index], link=point.link, value=point.value)
        order, stamps = np.zeros(1, np.int64), np.zeros((1, 1), np.int64)
        standings = Standings(RaceState.table(1, laps=1), cars, order, stamps)
        return Moment(standings, self._bodies[index : index + 1], index / _FRAME_RATE)


def _runs(paths: Paths) -> Iterator[Ints]:
    """Path points, in runs that take each link once. The first is a lap, from the line."""
    values = paths.points["value"]
    waiting = dict.fromkeys(paths.points["link"][np.argsort(-values, kind="stable")].tolist())
    is_lap = True
    while waiting:
        run: list[int] = []
        onward = [next(iter(waiting))]
        while fresh := [number for number in onward if number in waiting]:
            link = paths.links[fresh[0]]
            del waiting[fresh[0]]
            run += range(link.first_point, link.first_point + link.point_count)
            node = paths.nodes[link.end_node]
            onward = paths.node_links[node.first_out :][: node.out_count].tolist()
        if is_lap and paths.points[run[0]].link in onward:
            run = np.roll(run, -values[run].argmax()).tolist()
        is_lap = False
        if len(run) > 1:
            yield np.array(run)


def _flight(paths: Paths, run: Ints) -> tuple[Table[Body], Ints]:
    """The car in each frame, and the path point that it has last passed."""
    # SciPy would double the time that the game's imports take.
    from podrace.workshop.layout.curves import distances_along, interpolate, smoothed

    points = paths.points[run]
    along = distances_along(in_units(points))
    wanted = np.arange(0, along[-1] + SPEED / _FRAME_RATE + 1e-6, SPEED / _FRAME_RATE)
    rows = interpolate(wanted, along, np.column_stack([in_units(points), points["bank"] / ONE]))
    rows = smoothed(rows, _SMOOTHING, closed=False)
    forward = unit(np.gradient(rows[:, :3], axis=0))
    left = unit(unit(np.cross(UP, forward)) + rows[:, 3:] * UP)
    bodies = standing(np.stack([rows[:, :3], forward, left], axis=1))
    bodies["velocity"], bodies["speed"], bodies["rolled"] = forward * SPEED, SPEED, wanted
    bodies["wheels_down"] = 4
    return bodies, run[np.searchsorted(along, wanted, "right") - 1]
