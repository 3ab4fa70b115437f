"""Cases for the normaliser, the gate test, the order between gates, and whole frames."""

from collections.abc import Iterator
from operator import mul
from random import Random

import numpy as np

from podrace.measure.sets.case_batch import LAPS, Inputs
from podrace.measure.sets.course_map import (
    CourseMap,
    Quad,
    about,
    any_direction,
    moved,
    named,
    within_32_bits,
)
from podrace.measure.sets.path_cases import follower_state
from podrace.measure.vocabulary import ORIGIN, RUN
from podrace.rules.arithmetic import Vector
from podrace.support.fixed import ONE
from podrace.track.choices import MOST_CARS
from podrace.track.course import NEW_SECTION, NONE

_CARS = range(MOST_CARS)
_FRAME_LENGTHS = (700, 30_000)  # N6
_SPLIT = (5 * ONE, 30 * ONE)


def normalise_cases(_road: CourseMap, rng: Random) -> Iterator[Inputs]:
    bits = rng.uniform(0, 32)

    def component() -> float:
        kind = rng.random()
        if kind < 0.3:
            return 0 if kind < 0.2 else about(rng, 1 << round(bits)) * rng.choice((-1, 1))
        return rng.uniform(-1, 1) * float(2 ** (bits if kind < 0.8 else rng.uniform(0, 32)))

    # It has no state of its own, and a sequence shows that it keeps none.
    for _ in range(8 if rng.random() < 0.03 else 1):
        yield named(within_32_bits(component(), component(), component()))


def gate_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    """One move, or a few that join up, so that a car that stops on the plane crosses only once."""
    number = rng.randrange(len(road.quads))
    gate = road.quads[number]
    aim, side = point_of_gate(gate, rng), rng.choice((-1, 1))
    start = off_gate(gate, rng, aim, side)
    for _ in range(rng.choice((1, 1, 1, 4))):
        side = -side if rng.random() < 0.85 else side
        end = off_gate(gate, rng, aim, side)
        yield {"gate": number, **named(start, ORIGIN), **named(end)}
        start = end


def point_of_gate(gate: Quad, rng: Random) -> Vector:
    """Inside the quad, on an edge or the diagonal, or a little outside."""

    def share() -> float:
        kind = rng.random()
        if kind < 0.25:
            return rng.choice((0, 1)) + rng.choice((0, rng.gauss(0, 0.0002)))
        return rng.random() if kind < 0.85 else rng.uniform(-0.5, 1.5)

    u = share()
    v = u if rng.random() < 0.1 else share()
    weights = ((1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v)
    return within_32_bits(*(sum(map(mul, weights, corners)) for corners in gate.axes))


def off_gate(gate: Quad, rng: Random, aim: Vector, side: int) -> Vector:
    """A point on one side of the plane, often so near that the dot product's rounding decides."""
    normal, kind = gate.normal, rng.random()
    if kind > 0.6:
        distance = 2 ** rng.uniform(12, 21 if kind < 0.97 else 31)
        astray = moved(aim, any_direction(rng, 1), distance * rng.choice((0, 0.5)))
        return moved(astray, normal, side * distance)
    corner = [corners[0] for corners in gate.axes]
    offset = [aim[axis] - corner[axis] for axis in range(3)]
    if kind < 0.2:  # an odd half unit makes a product end in exactly one half
        offset = [part // ONE * ONE + ONE // 2 for part in offset]
    main = max(range(3), key=lambda axis: abs(normal[axis]))
    distance = side * (rng.uniform(0, 2) if kind < 0.45 else rng.uniform(0, 1000))
    excess = sum(offset[axis] * normal[axis] for axis in range(3)) - distance * ONE
    offset[main] -= round(excess / (normal[main] or 1))
    return within_32_bits(*(corner[axis] + offset[axis] for axis in range(3)))


def order_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    """Cars that mostly share a lap, a checkpoint and a stretch of road, in any order."""
    point = road.any_point(rng)
    points = [
        road.any_point(rng) if rng.random() < 0.2 else road.walk(rng, point, rng.randint(-3, 3))
        for _ in _CARS
    ]
    field = _side_by_side(_progress(road, rng))
    yield {"car": rng.choice(_CARS), "path_point": points, **field}
    for _ in range(rng.choice((0, 0, 0, 0, 0, 4))):
        yield {"car": rng.choice(_CARS)}


def frame_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    """Cars that drive about near one gate, or shuttle over it."""
    gate = _any_gate(road, rng)
    point = road.point_near(point_of_gate(road.quads[gate], rng))
    cars, drives = _progress(road, rng), []
    for car in cars:
        start = NONE if point == NONE else road.walk(rng, point, rng.randint(-3, 1))
        if start != NONE and rng.random() < 0.75:
            drives.append(road.drive(rng, start, rng.uniform(2, 20) * ONE))
        else:
            drives.append(_shuttle(road, rng, gate))
        car |= _race_record(road, rng, car) | {"path_point": start}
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
            "wanted_lane": [_wanted_lane(road, rng, point) for _ in _CARS],
            "frame_length": rng.randint(*_FRAME_LENGTHS),
        }
        yield moves if frame else state | moves


def _progress(road: CourseMap, rng: Random) -> list[Inputs]:
    last = road.course.gates.checkpoints
    lap, checkpoint = rng.randint(0, LAPS), rng.choice((0, last, rng.randint(0, last)))
    cars = []
    for place in rng.sample(_CARS, MOST_CARS):
        own_lap = lap if rng.random() < 0.75 else rng.randint(0, LAPS)
        own_checkpoint = checkpoint if rng.random() < 0.65 else rng.randint(0, last)
        progress = {"lap": own_lap, "checkpoint": own_checkpoint if own_lap else 0}
        cars.append({"place": place + 1, "is_player": int(rng.random() < 0.25), **progress})
    return cars


def _race_record(road: CourseMap, rng: Random, car: Inputs) -> Inputs:
    splits = LAPS * (road.course.gates.checkpoints + 1)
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


def _any_gate(road: CourseMap, rng: Random) -> int:
    """Timing gates are few among the sections' gates, so each kind of event gets a like share."""
    gates = road.course.gates
    events = np.flatnonzero(gates.events["action"] == rng.randint(0, NEW_SECTION)).tolist() or [0]
    event = rng.choice(events)
    for way in ("along", "against"):
        place = event - gates.quads[f"{way}_first"]
        for gate in np.flatnonzero((place >= 0) & (place < gates.quads[f"{way}_count"])):
            return int(gate)
    return rng.randrange(len(gates.quads))


def _shuttle(road: CourseMap, rng: Random, number: int) -> Iterator[Vector]:
    gates, side = road.quads, rng.choice((-1, 1))
    while True:
        aim = point_of_gate(gates[number], rng)
        for _ in range(3):
            side = -side
            yield off_gate(gates[number], rng, aim, side)
        if rng.random() < 0.2:  # one long move, over whatever lies between
            number = rng.randrange(len(gates))


def _wanted_lane(road: CourseMap, rng: Random, point: int) -> int:
    if point == NONE or rng.random() < 0.8:
        return NONE
    lanes, paths = road.course.lanes, road.course.paths
    lane = int(paths.links["lane"][paths.points["link"][point]]) + rng.randint(-12, 20)
    return lane % len(lanes.lanes)
