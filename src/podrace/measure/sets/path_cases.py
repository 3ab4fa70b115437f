"""Cases for one car on the race paths: the tracker, relocation, folds, lanes and the follower."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from random import Random

from podrace.measure.sets.case_batch import Inputs
from podrace.measure.sets.course_map import (
    CourseMap,
    about,
    any_direction,
    moved,
    named,
    within_32_bits,
)
from podrace.measure.vocabulary import ORIGIN, RUN
from podrace.rules.arithmetic import Vector
from podrace.rules.follower import (
    FOLD_RANGE_SQUARED,
    RELOCATION_HEIGHT,
    RUN_DISTANCE_UNITS,
    STRETCH_STEPS,
    WRONG_WAY_DISTANCE,
)
from podrace.rules.relocation import REACH, RUNS_BETWEEN_RELOCATIONS
from podrace.rules.road import FAR_ABOVE_OR_BELOW, FAR_ALONG, FAR_OUTSIDE, place_on_road
from podrace.support.fixed import LARGEST, ONE

# With their length, these make about three tenths of the cases parts of sequences.
_SHARE_OF_SEQUENCES = 0.025
_SEQUENCE_LENGTH = (8, 24)
# How many points the car is ahead of its tracker.
_LEADS = (*(-1, 0, 1, 1, 2, 5, 20) * 5, 260)
_STRAYS = (*(-3, -1, 0, 0, 0, 1, 3) * 5, -260)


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
            yield {
                "path_point": road.point_near(origin),
                **named(position),
                **named(origin, ORIGIN),
            }
        return
    position = road.around(rng, point)
    if kind < 0.2:
        x, y, z = road.positions[point]
        edge, other = about(rng, REACH) * rng.choice((-1, 1)), rng.uniform(-1, 1) * REACH
        position = within_32_bits(*rng.choice(((x + edge, y + other, z), (x + other, y + edge, z))))
    present = (
        road.any_point(rng) if rng.random() < 0.3 else road.walk(rng, point, rng.randint(-9, 9))
    )
    origin = _last_run(road, rng, rng.choice((present, point)), position)
    yield {"path_point": present, **named(position), **named(origin, ORIGIN)}


def fold_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    point = road.any_point(rng, road.bends if rng.random() < 0.6 else None)
    reached = road.walk(rng, point, rng.randint(-STRETCH_STEPS - 1, STRETCH_STEPS + 1))
    if rng.random() < 0.4:
        distance = math.sqrt(about(rng, FOLD_RANGE_SQUARED) + 0.5) * ONE
        position = moved(road.positions[reached], any_direction(rng), distance)
    else:
        position = road.around(rng, reached)
    yield {"path_point": point, **named(position)}
    if rng.random() < _SHARE_OF_SEQUENCES:  # a search must leave nothing behind for the next
        for position in islice(road.drive(rng, point, 10 * ONE), _SEQUENCE_LENGTH[0]):
            yield named(position)


def human_cases(road: CourseMap, rng: Random) -> Iterator[Inputs]:
    point, kind = road.any_point(rng), rng.random()
    state = follower_state(rng)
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
    if kind < 0.5:
        level = (
            about(rng, rng.choice(levels)) if kind < 0.4 else rng.randint(0, 2 * max(*levels, 8))
        )
    for onward in range(4 if rng.random() < 0.05 else 1):
        yield {"section": (section + onward) % len(firsts), "level": max(0, min(level, LARGEST))}


def follower_state(rng: Random) -> Inputs:
    at_limits = (0, about(rng, WRONG_WAY_DISTANCE), LARGEST - ONE)
    against = rng.choice(at_limits) if rng.random() < 0.4 else rng.randrange(40 * ONE)
    return {
        "is_player": 1,
        "runs_to_wait": rng.choice((0, 0, 0, 1, rng.randint(0, RUNS_BETWEEN_RELOCATIONS))),
        "distance_against": against,
        "wrong_way": int(rng.random() < (0.7 if against > WRONG_WAY_DISTANCE + 1 else 0.1)),
        "wrong_way_frames": rng.choice((0, rng.randrange(100_000))),
    }


def _sequence(road: CourseMap, rng: Random, point: int, state: Inputs) -> Iterator[Inputs]:
    drive = road.drive(rng, point, rng.uniform(3, 14) * ONE)
    yield {"path_point": point, **named(next(drive)), **state}
    for position in islice(drive, rng.randint(*_SEQUENCE_LENGTH)):
        yield named(position)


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
    against = max(about(rng, WRONG_WAY_DISTANCE - length), 0)
    state = state | {"distance_against": against, "wrong_way": 0}
    return {"path_point": point, **named(position), **named(run, RUN), **state}


def _at_a_limit(road: CourseMap, rng: Random, point: int) -> tuple[int, Vector]:
    """A tracker, and a position right at one of the limits that make the follower relocate."""
    kind, sign, along = (
        rng.choice((0, 1, 1, 1, 2, 3, 4)),
        rng.choice((-1, 1)),
        rng.randrange(4 * ONE),
    )
    if kind == 0:  # only the lap line holds a tracker back this far
        point = road.any_point(rng, road.lap_ends)
        span = int(place_on_road(road.course.paths, point, road.positions[point]).span)
        return point, road.beside(point, about(rng, FAR_ALONG + 3 * span // 4) + 0.5, 0, 0)
    if kind == 1:
        x, y, _ = road.beside(point, along, 0, 0)
        z = road.positions[point][2] + sign * about(rng, RELOCATION_HEIGHT)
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
        return moved(
            position, direction, math.sqrt(about(rng, RUN_DISTANCE_UNITS**2 - 1) + 0.5) * ONE
        )
    if kind < 0.18:
        return moved(position, (0, 0, 1), 12 * ONE)
    return moved(position, direction, rng.uniform(8, 22 if kind < 0.75 else 45) * ONE)
