"""A road as a row of cross-sections, called stations, and the places along it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from podrace.support.records import Floats, Ints
from podrace.workshop.description import Description, Faults, Impossible, Obstacle, Place
from podrace.workshop.layout import curves

SHORTEST_LAP, LONGEST_LAP = 200, 32_000  # 16.16 ends at 32,767
BARRIER_HEIGHT, BARRIER_WIDTH = 1.5, 0.8
RIGHT, LEFT = 0, 1
SIGNS = (-1, 1)  # of an offset to each side
SIDES = {"left": [LEFT], "right": [RIGHT], "both": [RIGHT, LEFT]}
WALL_MARGIN = 3.4  # from a lane to the wall: half a car, and room for error


def check_length(
    length: float, label: str, shortest: float = SHORTEST_LAP, advice: str = ""
) -> None:
    # Rounded away from the limit, which a length that is refused must not seem to meet.
    if length > LONGEST_LAP:
        limit = f"16.16 numbers hold no more than {LONGEST_LAP:,}"
        raise Impossible(f"{label} is {np.ceil(length):,.0f} units long; {limit}{advice}")
    if length < shortest:
        limit = f"needs at least {shortest}"
        raise Impossible(f"{label} is {np.floor(length):,.0f} units long, and {limit}{advice}")


class Bend(NamedTuple):
    """A description's point, before any easing."""

    station: int
    radius: float | None  # if it gives one
    width: float


class Survey(NamedTuple):
    """A centre line's points, and what messages need to quote the file."""

    rows: Floats  # x, y, the widths to the right and left, and z; without repeated points
    plan: Floats  # of every point, scaled and moved as the road is
    written: Floats
    numbers: Ints
    length: float
    noun: str


class Road:
    """Offsets are level, and positive to the left. A closed road ends on its first station."""

    def __init__(self, label: str, plan: Floats, half: Floats, closed: bool) -> None:
        count = len(plan)
        self.label = label
        self.closed = closed
        self.plan = plan
        self.half = half  # of the width
        self.height = np.zeros(count)
        self.bank = np.zeros(count)  # the rise for each unit to the left
        self.distance = curves.distances_along(plan)
        self.heading = curves.headings_of(plan, closed)
        self.left = curves.leftwards(self.heading)
        self.curvature = curves.curvature_of(plan, closed)
        self.bends: dict[str, Bend] = {}  # the description's points, as messages call them
        self.survey: Survey | None = None
        # Where a branch overlaps the main road, its surface is cut back and walls are left out.
        self.trim = np.zeros((count, 2))
        self.shared = np.zeros(count, np.bool_)
        self.creases: set[int] = set()  # stations that the faces must not smooth over
        self.meets = np.zeros(count, np.bool_)  # another pass of the lap, or a plaza, on the level
        self.slide = np.zeros((count, 2))  # in stations, to where a wall ends at such a place
        self.avoid = np.zeros(count, np.bool_)  # a car could drive round a gate here
        self.verge = np.zeros((count, 2))  # ground beyond the road, which a gate must span too
        self.bounds = np.full((count, 2), np.inf)  # how far to each side lanes may go
        # These describe the piece from each station to the next.
        self.walled = np.ones((count, 2), np.bool_)
        self.open = np.zeros((count, 2), np.bool_)  # a car can fall off
        self.screened = np.zeros((count, 2), np.bool_)  # a false wall hides a branch
        self.gap = np.zeros(count, np.bool_)
        self.ledge = np.zeros(count, np.bool_)  # a cliff, which cars can only go down
        self.crossed = np.zeros(count, np.bool_)
        self.tunnel = np.zeros(count, np.bool_)
        self.ramp = np.zeros(count, np.bool_)
        self.repairs = np.zeros(count, np.bool_)
        self.slip = np.zeros(count, np.int64)
        self.flight = np.zeros(count, np.bool_)  # a car may be in the air here
        self.depth = np.zeros(count)  # to the ground under a bridge
        self.cliffs = np.zeros(count)  # the height of a canyon's sides
        self.headroom = np.full(count, np.inf)  # to a road above

    @property
    def last(self) -> int:
        return len(self.plan) - 1

    @property
    def length(self) -> float:
        return float(self.distance[-1])

    def edge(self, side: int) -> Floats:
        """The offset at which the surface ends."""
        return np.asarray(SIGNS[side] * (self.half - self.trim[:, side]))

    def surface(
        self, stations: Ints | int, offsets: ArrayLike = 0.0, above: ArrayLike = 0.0
    ) -> Floats:
        across = np.asarray(offsets, np.float64)
        level = self.plan[stations] + self.left[stations] * across[..., None]
        height = self.height[stations] + self.bank[stations] * across + np.asarray(above)
        return np.concatenate([level, height[..., None]], axis=-1)

    def line(self, offsets: ArrayLike = 0.0, above: ArrayLike = 0.0) -> Floats:
        return self.surface(np.arange(len(self.plan)), offsets, above)

    def bearing(self, station: int) -> float:
        return float(np.arctan2(self.heading[station, 1], self.heading[station, 0]))

    def station_at(self, distance: float) -> int:
        return round(float(np.interp(distance, self.distance, np.arange(len(self.plan)))))

    def around(self, station: int, reach: float) -> Ints:
        """The stations within a distance along the road."""
        count = round(reach / curves.STATION_STEP)
        stations = np.arange(station - count, station + count + 1)
        return stations % self.last if self.closed else np.clip(stations, 0, self.last)

    def nearest_point(self, station: int) -> str:
        apart = np.abs(np.array([bend.station for bend in self.bends.values()]) - station)
        apart = np.minimum(apart, np.abs(self.last - apart)) if self.closed else apart
        return list(self.bends)[int(apart.argmin())]

    def place(self, station: int) -> str:
        (x, y), near = np.rint(self.plan[station]).astype(int), ""
        if survey := self.survey:
            index = np.linalg.norm(survey.plan - self.plan[station], axis=1).argmin()
            (x, y), near = survey.written[index], f", near {survey.noun} {survey.numbers[index]}"
        elif self.bends:
            near = f", near {self.nearest_point(station)}"
        return f"({x:.15g}, {y:.15g}), {self.distance[station]:,.0f} units along {self.label}{near}"

    def fault(self, station: int, message: str) -> Impossible:
        """The place goes where the message says `{}`."""
        return Impossible(message.replace("{}", self.place(station), 1), self.plan[station])


@dataclass
class Branch:
    road: Road
    start: int  # stations of the main road
    end: int
    is_pit: bool = False
    hidden: bool = False
    # Where its inner wall meets the main road's: the foot of each wall, and the point they face.
    noses: list[tuple[Floats, Floats]] = field(default_factory=list)


class Disc(NamedTuple):
    centre: Floats  # on the pavement
    radius: float


@dataclass
class Layout:
    main: Road
    # An empty one, for a centre line or a mesh.
    description: Description = field(default_factory=Description.model_construct)
    branches: list[Branch] = field(default_factory=list)
    dead_ends: list[Branch] = field(default_factory=list)
    plazas: dict[Road, Disc] = field(default_factory=dict)  # each is paved as a ring with no hole
    obstacles: list[tuple[Obstacle, Disc]] = field(default_factory=list)
    loops: list[tuple[int, int]] = field(default_factory=list)  # that a car could leave out
    notes: list[str] = field(default_factory=list)  # what its maker should know
    faults: Faults = field(default_factory=Faults)
    names: set[str] = field(default_factory=set)  # of points, even on roads that were refused

    @property
    def roads(self) -> list[Road]:
        return [self.main, *(branch.road for branch in self.branches + self.dead_ends)]

    @property
    def reversible(self) -> bool:
        """Whether an ordinary fork leads round each of the main road's drops."""
        drops = self.main.ledge.copy()
        for branch in self.branches:
            if not (branch.is_pit or branch.hidden or branch.road.ledge.any()):
                drops[branch.start : branch.end] = False
        return not drops.any()

    def find(self, place: Place, what: str) -> tuple[Road, int]:
        if isinstance(place, str):
            for road in self.roads:
                if bend := road.bends.get(f'point "{place}"'):
                    return road, bend.station
            unknown = f'{what} names "{place}", but no point has that name'
            raise Impossible("" if place in self.names else unknown)
        if place > self.main.length + 1:
            lap = f"the lap is {self.main.length:,.0f} long"
            raise Impossible(f"{what} names the distance {place:.15g}, but {lap}")
        return self.main, self.main.station_at(place)

    def numbered(self, key: str) -> Iterator[tuple[str, Any]]:
        """Each feature of one kind, after what messages call it."""
        return ((f"{key} {n}", each) for n, each in enumerate(getattr(self.description, key), 1))

    def places(self, key: str) -> Iterator[tuple[str, Any, Road, int]]:
        """The same, with each one's road and station. One with none is a fault, and left out."""
        for what, feature in self.numbered(key):
            with self.faults.kept():
                yield what, feature, *self.find(feature.at, what)

    def stretches(self, key: str) -> Iterator[tuple[str, Any, Road, Ints]]:
        """The same, with the stations from its start to just before its end, even over the line."""
        for what, feature in self.numbered(key):
            with self.faults.kept():
                road, start = self.find(feature.start, what)
                other, end = self.find(feature.end, what)
                if other is not road:
                    cause = f"{what} starts on {road.label} and ends on {other.label}"
                    raise road.fault(start, cause)
                is_backwards = end < start and not road.closed
                if start == end or is_backwards or (start, end) == (road.last, 0):
                    raise road.fault(start, f"{what} must end after it starts, at {{}}")
                stations = np.arange(start, end if end > start else end + road.last) % road.last
                yield what, feature, road, stations
