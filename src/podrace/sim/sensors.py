"""What a car senses, and how far round it has got. Reading them changes nothing in the race."""

import threading
import weakref
from math import floor, sqrt
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.sim.drivers.character import DriverState
from podrace.sim.drivers.survey import PROBE_RADIUS
from podrace.sim.drivers.waypoints import (
    Lines,
    Waypoint,
    find_place,
    heading_of,
    is_on_road,
    keep_place,
    seen_from,
    wrapped,
)
from podrace.sim.outline import outline_of
from podrace.sim.rays import FAN_RAYS, RAY_REACH, Targets, cast_fan, fans_of, targets_of
from podrace.sim.settings import check_number
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, clamp, cross, dot, load, minus
from podrace.sim.world import World
from podrace.support.fixed import ONE
from podrace.support.kernel import entry_kernel, inline_kernel, kernel
from podrace.support.records import Floats, Record, Table
from podrace.track.choices import MOST_CARS
from podrace.track.course import NONE, Paths
from podrace.track.geometry import in_units
from podrace.track.model import Track

Singles = NDArray[np.float32]

MOST_RAYS = 256
CAR_REACH = 100.0
CAR_HEIGHTS = (4.0, 0.15)  # a car further above or below, plus this for each unit away, is unseen
BEND_ENDS = (12, 28, 48, 72, 104, 144, 192, 256)  # units ahead, of the stretches
LOOK_AHEAD = 100.0  # for grip and for jumps
SAME_WAY = 0.7  # the cosine between two lines' headings
GATE_SLACK = 0.04  # of a lap: how far progress runs on past a gate that was not crossed

# Each reading's shape and greatest usual size, in the order of a row. `cars` and `rays` follow.
FIXED_READINGS: dict[str, tuple[tuple[int, ...], float]] = {
    "velocity": ((3,), 100),
    "rotation": ((3,), 3),
    "tilt": ((2,), 1),
    "steering": ((), 1),
    "slip": ((), 1),
    "wheels_down": ((), 4),
    "wear": ((), 1),
    "offset": ((), 1),
    "heading": ((2,), 1),
    "width": ((), 100),
    "off_line": ((), 20),
    "grip": ((), 1),
    "least_speed": ((), 100),
    "to_take_off": ((), LOOK_AHEAD),
    "bends": ((len(BEND_ENDS),), 0.125),
}
ROAD_AT, AHEAD_AT = 12, 17  # where `offset` and `grip` are in a row
AHEAD_READINGS = 3 + len(BEND_ENDS)
CARS_AT = AHEAD_AT + AHEAD_READINGS
CAR_READING_SIZES = (1, CAR_REACH, 25, 50, 50)
CAR_READINGS = len(CAR_READING_SIZES)


class Milestone(Record):
    """For each waypoint. All lines measure the lap by one of them."""

    distance: float  # from the lap line
    step: float  # to the next waypoint
    ahead: Annotated[Floats, AHEAD_READINGS]


class Surroundings(NamedTuple):
    """What sensors need of a course, besides the race's own tables."""

    targets: Targets
    milestones: Table[Milestone]
    legs: Floats  # the distance at which each begins, and then the lap's length


class Sensors(NamedTuple):
    fans: NDArray[np.void]  # written to by each reading, so one thread's own
    rays: int
    nearby: int

    @property
    def dtype(self) -> np.dtype[np.void]:
        """Of a row of readings, which is also so many float32 side by side."""
        shapes = {name: shape for name, (shape, _) in FIXED_READINGS.items()}
        shapes |= {"cars": (self.nearby, CAR_READINGS), "rays": (self.rays,)}
        return np.dtype([(name, "<f4", shape) for name, shape in shapes.items()])

    @property
    def sizes(self) -> Singles:
        row = np.zeros(1, self.dtype)
        for name, (_, size) in FIXED_READINGS.items():
            row[name] = size
        row["cars"], row["rays"] = CAR_READING_SIZES, RAY_REACH
        return row.view(np.float32)


def sensors_of(rays: int, nearby: int) -> Sensors:
    check_number("rays", rays, 0, MOST_RAYS)
    check_number("nearby", nearby, 0, MOST_CARS - 1)
    return Sensors(fans_of(rays), int(rays), int(nearby))


_lock = threading.Lock()
# By the identity of a track, for as long as it lives, and then by that of its lines.
_known: dict[int, tuple[Targets, dict[int, tuple[Lines, Surroundings]]]] = {}


def surroundings_of(track: Track, world: World) -> Surroundings:
    lines = world.drivers.lines
    with _lock:
        if id(track) not in _known:
            _known[id(track)] = targets_of(outline_of(world.ground)), {}
            weakref.finalize(track, _known.pop, id(track))
        targets, courses = _known[id(track)]
        if id(lines) not in courses:
            courses[id(lines)] = lines, Surroundings(targets, *_measured(lines, world.course.paths))
        return courses[id(lines)][1]


def _measured(lines: Lines, paths: Paths) -> tuple[Table[Milestone], Floats]:
    milestones = Milestone.table(len(lines.waypoints))
    if len(lines.lines) == 0:
        return milestones, np.zeros(2)
    # The yardstick is a line of middling length, which takes neither a pit lane nor a short cut.
    lengths = lines.lines["count"] * lines.lines["spacing"]
    chosen = int(np.argsort(lengths, kind="stable")[len(lengths) // 2])
    yardstick, lap = lines._replace(lines=lines.lines[chosen : chosen + 1]), lengths[chosen]
    last = paths.points[[paths.lap_ends[0] if len(paths.lap_ends) else 0]]
    lap_end = Waypoint.table(1, position=in_units(last))
    lap_line = _abreast(yardstick, lap_end, -1.0)[0] + last["value"][0] / ONE
    for line in lines.lines:
        own = slice(line.first, line.first + line.count)
        distances = _filled_in(_abreast(yardstick, lines.waypoints[own], SAME_WAY), lap)
        milestones["distance"][own] = (distances - lap_line) % lap
        milestones["step"][own] = np.diff(distances, append=distances[0] + lap)
        milestones["ahead"][own] = _road_ahead(lines.waypoints[own], line.spacing)
    legs = lap * (1 - paths.legs["highest"][1:] / max(paths.lap_length, 1))
    return milestones, np.array([0, *legs, lap])


def _abreast(yardstick: Lines, waypoints: Table[Waypoint], agreement: float) -> Floats:
    distances = np.full(len(waypoints), np.nan)
    _find_abreast(yardstick, waypoints, agreement, DriverState.table(1), distances)
    return distances


@entry_kernel
def _find_abreast(
    yardstick: Lines,
    waypoints: Table[Waypoint],
    agreement: float,
    drivers: Table[DriverState],
    distances: Floats,
) -> None:
    """How far along a line each waypoint is that shares its road. Under 0, any waypoint will do."""
    driver = drivers[0]
    for index in range(len(waypoints)):
        position, heading = load(waypoints[index].position), heading_of(waypoints[index])
        if index == 0 or (index % 4 == 0 and np.isnan(distances[index - 1])):
            find_place(yardstick, driver, position)
        here = keep_place(yardstick, driver, position)
        is_shared = is_on_road(here, position) and dot(heading, heading_of(here)) > agreement
        if is_shared or agreement < 0:
            place, share = _place_between(yardstick, driver, position)
            distances[index] = (place + share) * yardstick.lines[0].spacing


def _filled_in(distances: Floats, lap: float) -> Floats:
    """Rising by one lap in all, and evenly where a line has a road of its own."""
    count, known = len(distances), np.flatnonzero(~np.isnan(distances))
    if len(known) == 0:
        return np.arange(count) * lap / count
    # A waypoint that was matched with another part of the lap stands out from an even pace.
    lead = distances[known] - known * lap / count
    usual = np.sort(lead % lap)[len(lead) // 2]
    lead = (lead - usual + lap / 2) % lap - lap / 2
    is_sound = np.abs(lead) < lap / 6
    known, lead = known[is_sound], lead[is_sound]
    filled = np.interp(np.arange(count), known, lead, period=count) + np.arange(count) * lap / count
    return np.asarray(np.maximum.accumulate(filled) + usual)


def _road_ahead(waypoints: Table[Waypoint], spacing: float) -> Floats:
    """`grip`, `least_speed`, `to_take_off` and `bends` at each waypoint of a line."""
    count, ends = len(waypoints), np.ceil(np.array([0, *BEND_ENDS]) / spacing).astype(np.int64)
    onwards = np.arange(count + ends[-1] + 1) % count
    turned = np.cumsum(waypoints["curvature"][onwards])[np.arange(count)[:, None] + ends]
    bends = np.diff(turned) / np.maximum(np.diff(ends), 1)
    grips = np.where(waypoints["grip"] > 0, waypoints["grip"], 1)[onwards]
    grip = np.min([grips[n : n + count] for n in range(1 + int(LOOK_AHEAD / spacing))], axis=0)
    to_take_off = np.minimum(waypoints["to_take_off"], LOOK_AHEAD)
    return np.column_stack([grip, waypoints["least_speed"], to_take_off, bends])


@inline_kernel
def _place_between(lines: Lines, driver: DriverState, position: Vector) -> tuple[int, float]:
    """The waypoint behind a car, and its share of the way to the next, with no jump at either."""
    line, index = lines.lines[driver.line], driver.waypoint
    along = seen_from(lines.waypoints[line.first + index], position)[0]
    step = 1 if along >= 0 else -1
    other, beyond = index, along
    for _ in range(3):
        index, along = other, beyond
        other = wrapped(index + step, line.count)
        beyond = seen_from(lines.waypoints[line.first + other], position)[0]
        if beyond * step < 0:
            share = along / (along - beyond)
            return (index, share) if step > 0 else (other, 1 - share)
    return driver.waypoint, 0.0


@kernel
def progress_of(world: World, surroundings: Surroundings, car: int) -> float:
    """Units from the first crossing of the lap line, over all laps."""
    lines, driver, record = (
        world.drivers.lines,
        world.drivers.states[car],
        world.standings.cars[car],
    )
    if driver.line == NONE:
        return 0.0
    index, share = _place_between(lines, driver, load(world.bodies[car].position))
    milestone = surroundings.milestones[lines.lines[driver.line].first + index]
    legs = surroundings.legs
    lap = legs[len(legs) - 1]
    # The race record says which lap it is, and bounds the place on it.
    leg = min(record.checkpoint, len(legs) - 2)
    least, most = legs[leg], legs[leg + 1]
    middle = 0.5 * (least + most)
    if record.lap == 0:
        least, most, middle = 0.5 * lap, lap, lap
    elif len(legs) == 2:
        middle = lap * (1 - record.value / world.course.paths.lap_length)
    distance = milestone.distance + share * milestone.step
    distance += lap * floor((middle - distance) / lap + 0.5)
    slack = GATE_SLACK * lap
    return float((record.lap - 1) * lap + clamp(distance, least - slack, most + slack))


@inline_kernel
def sense(
    world: World, surroundings: Surroundings, sensors: Sensors, car: int, row: Singles
) -> None:
    body, driver = world.bodies[car], world.drivers.states[car]
    position, forward, velocity = load(body.position), load(body.forward), load(body.velocity)
    row[0], row[1] = dot(velocity, forward), dot(velocity, load(body.left))
    row[2] = dot(velocity, load(body.up))
    row[3], row[4], row[5] = load(body.rotation)
    row[6], row[7], row[8], row[9] = forward[2], body.left[2], body.steering, body.slip
    row[10], row[11] = body.wheels_down, world.chassis[car].wear
    level = sqrt(forward[0] * forward[0] + forward[1] * forward[1])
    heading = (forward[0] / level, forward[1] / level, 0.0) if level > 1e-6 else (1.0, 0.0, 0.0)
    if driver.line != NONE:
        index = world.drivers.lines.lines[driver.line].first + driver.waypoint
        here = world.drivers.lines.waypoints[index]
        along, across, _ = seen_from(here, position)
        width = max(here.edge_left + here.edge_right, 1.0)
        row[ROAD_AT] = (2 * across + here.edge_right - here.edge_left) / width
        cosine, sine = dot(heading_of(here), heading), cross(heading_of(here), heading)[2]
        turn = clamp(here.curvature * along, -0.2, 0.2)  # of the road, since the waypoint
        row[ROAD_AT + 1] = clamp(cosine + turn * sine, -1.0, 1.0)
        row[ROAD_AT + 2] = clamp(sine - turn * cosine, -1.0, 1.0)
        row[ROAD_AT + 3], row[ROAD_AT + 4] = width + 2 * PROBE_RADIUS, across
        for reading in range(AHEAD_READINGS):
            row[AHEAD_AT + reading] = surroundings.milestones[index].ahead[reading]
    rays_at = CARS_AT + CAR_READINGS * sensors.nearby
    _sense_cars(world.bodies, car, heading, row[CARS_AT:rays_at])
    for number in range(len(sensors.fans)):
        fan, first = sensors.fans[number], number * FAN_RAYS
        cast_fan(surroundings.targets, world.ground.floors, position, heading, fan)
        distances = row[rays_at + first :]
        for ray in range(min(len(distances), FAN_RAYS)):
            distances[ray] = np.float32(1) / fan.nearness[ray]


@kernel
def _sense_cars(bodies: Table[Body], car: int, heading: Vector, row: Singles) -> None:
    """The nearest first."""
    for reading in range(len(row)):
        row[reading] = 0
    position, taken = load(bodies[car].position), 1 << car
    for first in range(0, len(row), CAR_READINGS):
        nearest, least = NONE, CAR_REACH
        for other in range(len(bodies)):
            if not taken >> other & 1:
                x, y, z = minus(load(bodies[other].position), position)
                away = sqrt(x * x + y * y)
                if away < least and abs(z) < CAR_HEIGHTS[0] + CAR_HEIGHTS[1] * away:
                    nearest, least = other, away
        if nearest == NONE:
            return
        taken |= 1 << nearest
        apart = minus(load(bodies[nearest].position), position)
        parting = minus(load(bodies[nearest].velocity), load(bodies[car].velocity))
        row[first], row[first + 1], row[first + 2] = (
            1,
            dot(heading, apart),
            cross(heading, apart)[2],
        )
        row[first + 3], row[first + 4] = dot(heading, parting), cross(heading, parting)[2]


@entry_kernel
def sense_all(
    world: World, surroundings: Surroundings, sensors: Sensors, rows: Singles, progress: Floats
) -> None:
    """Fills whichever of `rows` and `progress` is not empty."""
    for car in range(len(rows)):
        sense(world, surroundings, sensors, car, rows[car])
    for car in range(len(progress)):
        progress[car] = progress_of(world, surroundings, car)


def read_sensors(track: Track, world: World, rays: int, nearby: int) -> NDArray[np.void]:
    sensors = sensors_of(rays, nearby)
    readings = np.zeros(len(world.bodies), sensors.dtype)
    rows = readings.view(np.float32).reshape(len(readings), -1)
    sense_all(world, surroundings_of(track, world), sensors, rows, np.zeros(0))
    return readings


def read_progress(track: Track, world: World) -> Floats:
    progress, no_rows = np.zeros(len(world.bodies)), np.zeros((0, 0), np.float32)
    sense_all(world, surroundings_of(track, world), sensors_of(0, 0), no_rows, progress)
    return progress
