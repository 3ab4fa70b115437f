"""Makes the cases of each set, leaning towards the inputs at which the rules branch."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from operator import mul
from random import Random

import numpy as np

from podrace.measure.sets.case_batch import LAPS, Inputs
from podrace.measure.sets.course_map import CourseMap, Quad, any_direction, moved, within_32_bits
from podrace.measure.vocabulary import ORIGIN, POSITION, RUN
from podrace.rules import follower
from podrace.rules.arithmetic import Vector
from podrace.rules.clock import LONGEST_FRAME, SHORTEST_FRAME
from podrace.rules.relocation import REACH, RUNS_BETWEEN_RELOCATIONS
from podrace.rules.road import FAR_ABOVE_OR_BELOW, FAR_ALONG, FAR_OUTSIDE, place_on_road
from podrace.support.fixed import LARGEST, ONE
from podrace.track.choices import MOST_CARS
from podrace.track.course import NEW_SECTION, NONE

# With their length, these make about three tenths of the cases parts of sequences.
_SHARE_OF_SEQUENCES = 0.025
_SEQUENCE_LENGTH = (8, 24)
# How many points the car is ahead of its tracker.
_LEADS = (*(-1, 0, 1, 1, 2, 5, 20) * 5, 260)
_STRAYS = (*(-3, -1, 0, 0, 0, 1, 3) * 5, -260)

_CARS = range(MOST_CARS)
_SPLIT = (5 * ONE, 30 * ONE)


def named(vector: Vector, names: tuple[str, ...] = POSITION) -> dict[str, int]:
    return dict(zip(names, vector, strict=True))


def about(rng: Random, limit: int) -> int:
    """The limit, or a number just beside it."""
    return limit + rng.choice((-1, 0, 0, 1, 1))


def tracker_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    point, kind = road.any_point(rng), rng.random()
    if kind < _SHARE_OF_SEQUENCES:
        yield from _sequence(road, rng, point, {})
        return
    if kind < 0.4 and road.forks:
        point = rng.choice(list(road.forks))
        position = _at_a_fork(road, rng, point)
    elif kind < 0.55:
        position = _between(rng, road.positions[point], road.positions[road.walk(rng, point, 1)])
    else:
        position = road.around(rng, road.walk(rng, point, rng.choice(_LEADS)))
    yield {"path_point": point, **named(position)}


def relocate_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    point, kind = road.any_point(rng), rng.random()
    if kind < _SHARE_OF_SEQUENCES:
        drive = road.drive(rng, point, rng.uniform(10, 30) * ONE)
        for origin, position in islice(pairwise(drive), rng.randint(*_SEQUENCE_LENGTH)):
            present = road.point_near(origin)
            yield {"path_point": present, **named(position), **named(origin, ORIGIN)}
        return
    position = road.around(rng, point)
    if kind < 0.2:
        x, y, z = road.positions[point]
        edge, other = about(rng, REACH) * rng.choice((-1, 1)), rng.uniform(-1, 1) * REACH
        position = within_32_bits(*rng.choice(((x + edge, y + other, z), (x + other, y + edge, z))))
    is_lost = rng.random() < 0.3
    present = road.any_point(rng) if is_lost else road.walk(rng, point, rng.randint(-9, 9))
    origin = _last_run(road, rng, rng.choice((present, point)), position)
    yield {"path_point": present, **named(position), **named(origin, ORIGIN)}


def fold_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    point = road.any_point(rng, road.bends if rng.random() < 0.6 else None)
    furthest = follower.STRETCH_STEPS + 1
    reached = road.walk(rng, point, rng.randint(-furthest, furthest))
    if rng.random() < 0.4:
        distance = _about_squared(rng, follower.FOLD_RANGE_SQUARED)
        position = moved(road.positions[reached], any_direction(rng), distance)
    else:
        position = road.around(rng, reached)
    yield {"path_point": point, **named(position)}
    if rng.random() < _SHARE_OF_SEQUENCES:  # a search must leave nothing behind for the next
        for position in islice(road.drive(rng, point, 10 * ONE), _SEQUENCE_LENGTH[0]):
            yield named(position)


def human_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    point, kind = road.any_point(rng), rng.random()
    state = _follower_state(rng)
    if kind < _SHARE_OF_SEQUENCES:
        yield from _sequence(road, rng, point, state | named(road.positions[point], RUN))
        return
    if kind < 0.15:
        yield _nearly_flagged(road, rng, point, state)
        return
    if kind < 0.48:
        point, position = _at_a_limit(road, rng, point)
        state["runs_to_wait"] = 0
    elif kind < 0.55 and road.forks:
        point = rng.choice(list(road.forks))
        position = _at_a_fork(road, rng, point)
    else:
        point = road.any_point(rng, road.bends if kind < 0.68 else None)
        position = road.around(rng, road.walk(rng, point, rng.choice(_STRAYS)))
    run = _last_run(road, rng, point, position)
    yield {"path_point": point, **named(position), **named(run, RUN), **state}


def lane_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    """A level at or beside a lane's, or half-way between two. A sequence goes on round the lap."""
    firsts, counts = road["sections.first_lane"], road["sections.lane_count"]
    section, kind = rng.randrange(len(firsts)), rng.random()
    levels = road["lanes.level"][firsts[section] :][: counts[section]] or [0]
    level = about(rng, (rng.choice(levels) + rng.choice(levels)) // 2)
    if kind < 0.4:
        level = about(rng, rng.choice(levels))
    elif kind < 0.5:
        level = rng.randint(0, 2 * max(*levels, 8))
    for onward in range(4 if rng.random() < 0.05 else 1):
        yield {"section": (section + onward) % len(firsts), "level": max(0, min(level, LARGEST))}


def _follower_state(rng: Random) -> Inputs:
    at_limits = (0, about(rng, follower.WRONG_WAY_DISTANCE), LARGEST - ONE)
    against = rng.choice(at_limits) if rng.random() < 0.4 else rng.randrange(40 * ONE)
    return {
        "is_player": 1,
        "runs_to_wait": rng.choice((0, 0, 0, 1, rng.randint(0, RUNS_BETWEEN_RELOCATIONS))),
        "distance_against": against,
        "wrong_way": int(
            rng.random() < (0.7 if against > follower.WRONG_WAY_DISTANCE + 1 else 0.1)
        ),
        "wrong_way_frames": rng.choice((0, rng.randrange(100_000))),
    }


def _sequence(road: CourseMap, rng: Random, point: int, state: Inputs) -> Iterator[Inputs]:
    drive = road.drive(rng, point, rng.uniform(3, 14) * ONE)
    yield {"path_point": point, **named(next(drive)), **state}
    for position in islice(drive, rng.randint(*_SEQUENCE_LENGTH)):
        yield named(position)


def _about_squared(rng: Random, limit: int) -> float:
    """A distance whose square, in whole units, is at the limit or just beside it."""
    return math.sqrt(about(rng, limit) + 0.5) * ONE


def _between(rng: Random, one: Vector, other: Vector) -> Vector:
    """As far from one as from the other, or nearly."""
    middle = within_32_bits(*((a + b) / 2 for a, b in zip(one, other, strict=True)))
    return moved(middle, any_direction(rng), rng.choice((0, 0.1, 1)) * ONE)


def _at_a_fork(road: CourseMap, rng: Random, last: int) -> Vector:
    """Round the node, where the node and the branches' mean give different answers."""
    node, kind = road.forks[last], rng.random()
    if kind < 0.15:
        return node if kind < 0.05 else _between(rng, node, road.positions[last])
    if kind < 0.7:  # level with the node, where a branch has only just been entered
        east, north = road.shapes[last][:2]
        abreast = moved(node, (-north, east, rng.gauss(0, 0.2) * ONE), rng.gauss(0, 8) * ONE)
        return moved(abreast, (east, north, 0), 2 ** rng.uniform(8, 17))
    spread = max(math.dist(node, road.positions[p]) for p in (last, *road.ahead[last]))
    return moved(node, any_direction(rng, 0.1), rng.uniform(0, 2) * max(spread, 5 * ONE))


def _nearly_flagged(road: CourseMap, rng: Random, point: int, state: Inputs) -> Inputs:
    """A run straight back, short or long, which ends right at F6's limit."""
    position, length = road.positions[point], rng.randint(11, 30) * ONE
    east, north = road.shapes[point][:2]
    run = moved(position, (east, north, 0), length)
    against = max(about(rng, follower.WRONG_WAY_DISTANCE - length), 0)
    state = state | {"distance_against": against, "wrong_way": 0}
    return {"path_point": point, **named(position), **named(run, RUN), **state}


def _at_a_limit(road: CourseMap, rng: Random, point: int) -> tuple[int, Vector]:
    """A tracker, and a position right at one of the limits that make the follower relocate."""
    kind, sign = rng.choice((0, 1, 1, 1, 2, 3, 4)), rng.choice((-1, 1))
    along = rng.randrange(4 * ONE)
    if kind == 0:  # only the lap line holds a tracker back this far
        point = road.any_point(rng, road.lap_ends)
        span = int(place_on_road(road.course.paths, point, road.positions[point]).span)
        return point, road.beside(point, about(rng, FAR_ALONG + 3 * span // 4) + 0.5, 0, 0)
    if kind == 1:
        x, y, _ = road.beside(point, along, 0, 0)
        z = road.positions[point][2] + sign * about(rng, follower.RELOCATION_HEIGHT)
        return point, within_32_bits(x, y, z)
    if kind == 2:
        above = sign * about(rng, FAR_ABOVE_OR_BELOW + along // 8)
        return point, road.beside(point, along, 0, above)
    if kind == 3:
        point = road.any_point(rng, road.branches)
    beyond = about(rng, FAR_OUTSIDE + along // 4)
    return point, road.beside(point, along, road.across(point, sign, beyond), 0)


def _last_run(road: CourseMap, rng: Random, point: int, position: Vector) -> Vector:
    """From behind, from ahead, or from the side, where the vote is close."""
    east, north = road.shapes[point][:2]
    turn = rng.choice((0, 0, math.pi, math.pi / 2, -math.pi / 2)) + rng.gauss(0, 0.3)
    angle = math.atan2(north, east) + turn
    direction = (math.cos(angle), math.sin(angle), rng.gauss(0, 0.3))
    kind = rng.random()
    if kind < 0.15:
        return moved(position, direction, _about_squared(rng, follower.RUN_DISTANCE_UNITS**2 - 1))
    if kind < 0.18:
        return moved(position, (0, 0, 1), 12 * ONE)
    return moved(position, direction, rng.uniform(8, 22 if kind < 0.75 else 45) * ONE)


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
    aim, side = _point_of_gate(gate, rng), rng.choice((-1, 1))
    start = _off_gate(gate, rng, aim, side)
    for _ in range(rng.choice((1, 1, 1, 4))):
        side = -side if rng.random() < 0.85 else side
        end = _off_gate(gate, rng, aim, side)
        yield {"gate": number, **named(start, ORIGIN), **named(end)}
        start = end


def _point_of_gate(gate: Quad, rng: Random) -> Vector:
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


def _off_gate(gate: Quad, rng: Random, aim: Vector, side: int) -> Vector:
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
    point = road.point_near(_point_of_gate(road.quads[gate], rng))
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
        ends = [origin + position for origin, position in zip(origins, positions, strict=True)]
        moves: Inputs = dict(zip(ORIGIN + POSITION, np.transpose(ends).tolist(), strict=True))
        moves["wanted_lane"] = [_wanted_lane(road, rng, point) for _ in _CARS]
        moves["frame_length"] = rng.randint(SHORTEST_FRAME, LONGEST_FRAME)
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
    record = _follower_state(rng) | {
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
        aim = _point_of_gate(gates[number], rng)
        for _ in range(3):
            side = -side
            yield _off_gate(gates[number], rng, aim, side)
        if rng.random() < 0.2:  # one long move, over whatever lies between
            number = rng.randrange(len(gates))


def _wanted_lane(road: CourseMap, rng: Random, point: int) -> int:
    if point == NONE or rng.random() < 0.8:
        return NONE
    lanes, paths = road.course.lanes, road.course.paths
    lane = int(paths.links["lane"][paths.points["link"][point]]) + rng.randint(-12, 20)
    return lane % len(lanes.lanes)
