"""Cases for a whole field of cars: the order between gates, and whole frames."""

from collections.abc import Iterator
from random import Random

import numpy as np

from podrace.measure.profile.vocabulary import ORIGIN
from podrace.measure.sets.batch import LAPS, Case, Inputs
from podrace.measure.sets.path_cases import RUN, follower_state
from podrace.measure.sets.terrain import Terrain, any_direction, moved
from podrace.measure.sets.vector_cases import named, off_gate, point_of_gate
from podrace.rules.arithmetic import Vector
from podrace.support.fixed import ONE
from podrace.track.choices import MOST_CARS
from podrace.track.course import NEW_SECTION, NONE

_CARS = range(MOST_CARS)
_FRAME_LENGTHS = (700, 30_000)  # N6
_SPLIT = (5 * ONE, 30 * ONE)


def order_cases(terrain: Terrain, rng: Random) -> Iterator[Case]:
    """Cars that mostly share a lap, a checkpoint and a stretch of road, in any order."""
    point = terrain.any_point(rng)
    points = [
        terrain.any_point(rng)
        if rng.random() < 0.2
        else terrain.walk(rng, point, rng.randint(-3, 3))
        for _ in _CARS
    ]
    field = _side_by_side(_progress(terrain, rng))
    yield Case({"car": rng.choice(_CARS), "path_point": points, **field})
    for _ in range(rng.choice((0, 0, 0, 0, 0, 4))):
        yield Case({"car": rng.choice(_CARS)}, carried=True)


def frame_cases(terrain: Terrain, rng: Random) -> Iterator[Case]:
    """Cars that drive about near one gate, or shuttle over it."""
    gate = _any_gate(terrain, rng)
    point = _point_near(terrain, point_of_gate(terrain.course.gates.quads[gate], rng))
    cars, drives = _progress(terrain, rng), []
    for car in cars:
        start = NONE if point == NONE else terrain.walk(rng, point, rng.randint(-3, 1))
        if start != NONE and rng.random() < 0.75:
            drives.append(terrain.drive(rng, start, rng.uniform(2, 20) * ONE))
        else:
            drives.append(_shuttle(terrain, rng, gate))
        car |= _race_record(terrain, rng, car) | {"path_point": start}
    positions = [next(drive) for drive in drives]
    for car, position in zip(cars, positions, strict=True):
        car |= named(moved(position, any_direction(rng), rng.uniform(0, 10) * ONE), RUN)
    state = _side_by_side(cars)
    state["clock"] = max(map(max, state["stamps"])) + rng.randint(*_SPLIT)
    state["finishers"] = sum(state["finished"])
    for frame in range(rng.choice((1, 1, 8, 30))):
        origins, positions = positions, [next(drive) for drive in drives]
        moves = {
            **dict(zip(ORIGIN, map(list, zip(*origins, strict=True)), strict=True)),
            **dict(zip("xyz", map(list, zip(*positions, strict=True)), strict=True)),
            "wanted_lane": [_wanted_lane(terrain, rng, point) for _ in _CARS],
            "frame_length": rng.randint(*_FRAME_LENGTHS),
        }
        yield Case(moves, carried=True) if frame else Case(state | moves)


def _progress(terrain: Terrain, rng: Random) -> list[Inputs]:
    last = terrain.course.gates.checkpoints
    lap, checkpoint = rng.randint(0, LAPS), rng.choice((0, last, rng.randint(0, last)))
    cars = []
    for place in rng.sample(_CARS, MOST_CARS):
        own_lap = lap if rng.random() < 0.75 else rng.randint(0, LAPS)
        own_checkpoint = checkpoint if rng.random() < 0.65 else rng.randint(0, last)
        progress = {"lap": own_lap, "checkpoint": own_checkpoint if own_lap else 0}
        cars.append({"place": place + 1, "is_player": int(rng.random() < 0.25), **progress})
    return cars


def _race_record(terrain: Terrain, rng: Random, car: Inputs) -> Inputs:
    splits = LAPS * (terrain.course.gates.checkpoints + 1)
    longest = min(_SPLIT[1], (1 << 29) // splits)
    split = rng.randint(longest // 4, longest)
    record = follower_state(rng) | {
        "is_player": car["is_player"],
        "level": rng.randint(0, 12),
        "finished": int(rng.random() < 0.05),
        "missed_checkpoint": int(rng.random() < 0.2),
        "stamps": [int((number + rng.random()) * split) for number in range(splits)],
    }
    return record | ({"lap": LAPS + 1, "checkpoint": 0} if record["finished"] else {})


def _side_by_side(cars: list[Inputs]) -> Inputs:
    return {name: [car[name] for car in cars] for name in cars[0]}


def _any_gate(terrain: Terrain, rng: Random) -> int:
    """Timing gates are few among the sections' gates, so each kind of event gets a like share."""
    gates = terrain.course.gates
    events = np.flatnonzero(gates.events["action"] == rng.randint(0, NEW_SECTION)).tolist() or [0]
    event = rng.choice(events)
    for way in ("along", "against"):
        place = event - gates.quads[f"{way}_first"]
        for gate in np.flatnonzero((place >= 0) & (place < gates.quads[f"{way}_count"])):
            return int(gate)
    return rng.randrange(len(gates.quads))


def _point_near(terrain: Terrain, position: Vector) -> int:
    points = terrain.course.paths.points
    gaps = sum(np.abs(points[axis] - part) for axis, part in zip("xyz", position, strict=True))
    return int(np.argmin(gaps)) if len(points) else NONE


def _shuttle(terrain: Terrain, rng: Random, number: int) -> Iterator[Vector]:
    gates, side = terrain.course.gates.quads, rng.choice((-1, 1))
    while True:
        aim = point_of_gate(gates[number], rng)
        for _ in range(3):
            side = -side
            yield off_gate(gates[number], rng, aim, side)
        if rng.random() < 0.2:  # one long move, over whatever lies between
            number = rng.randrange(len(gates))


def _wanted_lane(terrain: Terrain, rng: Random, point: int) -> int:
    if point == NONE or rng.random() < 0.8:
        return NONE
    lanes, paths = terrain.course.lanes, terrain.course.paths
    lane = int(paths.links["lane"][paths.points["link"][point]]) + rng.randint(-12, 20)
    return lane % len(lanes.lanes)
