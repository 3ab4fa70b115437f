"""Small generated courses with all that a good track lacks.

Their graphs have dead ends, cycles, many-way forks, links of one point and exact ties. Their gates
lie at any angle, and run any events. They reach the branches that no real course does.
"""

from random import Random

import numpy as np

from podrace.replay.recording.carried_course import Columns, course_columns, rebuild_course
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Ints, Table
from podrace.track.cells import index_boxes, spread_runs
from podrace.track.course import (
    DISABLED_LANE,
    NEW_SECTION,
    NONE,
    Course,
    Event,
    Gate,
    Gates,
    Lane,
    LanePoint,
    Lanes,
    Leg,
    Link,
    Node,
    PathPoint,
    Paths,
    Section,
)
from podrace.track.geometry import columns_of

_NODES, _LINKS, _GATES, _SECTIONS, _LANES_IN_A_SECTION = 12, 16, 8, 4, 3
_LONG_LINK = 260  # points
_SPAN = 120  # units
_ROUND = 25 * ONE  # values are multiples of it, so that they often land exactly on a limit
_NO_CELLS = index_boxes(np.zeros((0, 2), np.int64), np.zeros((0, 2), np.int64), 0)


def tangled_course(seed: Random, with_paths: bool = True) -> Course:
    rng = np.random.default_rng(seed.getrandbits(64))
    checkpoints = int(rng.integers(0, 4))
    paths = _paths(rng, checkpoints, _LINKS if with_paths else 0)
    lanes = _lanes(rng, paths)
    course = Course(_gates(rng, checkpoints, len(lanes.sections)), lanes, paths)
    # This checks every index, and makes the grids.
    return rebuild_course(Columns(course_columns(course)))


def with_mixed_lanes(course: Course, seed: Random) -> Course:
    """Every other section's lanes get any level, type and flag.

    A track's special lanes seldom have the nearest level, so a wrong choice could go unseen.
    """
    rng, lanes = np.random.default_rng(seed.getrandbits(64)), course.lanes.lanes.copy()
    mixed = lanes["section"] % 2 == 0
    for name, column in _lane_kinds(rng, int(mixed.sum())).items():
        lanes[name][mixed] = column
    return course._replace(lanes=course.lanes._replace(lanes=lanes))


def _lane_kinds(rng: np.random.Generator, count: int) -> dict[str, Ints]:
    levels, types = rng.integers(0, 10, count), rng.integers(0, 9, count)
    return {"level": levels, "constraint": types + DISABLED_LANE * (rng.random(count) < 0.2)}


def _paths(rng: np.random.Generator, checkpoints: int, count: int) -> Paths:
    places = rng.integers(0, _SPAN // 10, (_NODES if count else 0, 3)) * [10.0, 10.0, 1.0]
    starts, ends = rng.integers(0, _NODES, (2, count))
    lengths = rng.integers(1, 6, count)
    # One link takes hundreds of steps in one call.
    lengths[:1], ends[:1], places[:1, 0] = _LONG_LINK, 0, 3 * _SPAN
    link, number = spread_runs(lengths)
    share = ((number + rng.integers(0, 2, count)[link]) / lengths[link])[:, None]
    positions = places[starts[link]] * (1 - share) + places[ends[link]] * share
    positions += rng.integers(-4, 5, positions.shape) * (rng.random(count) < 0.4)[link, None]

    lap_length = int(rng.choice([150, 400, 1000])) * ONE
    angles = rng.integers(0, 8, len(link)) * np.pi / 4
    values = rng.integers(0, lap_length // _ROUND, len(link)) * _ROUND
    values[link == 0] = lap_length - number[link == 0] * ONE // 8
    points = PathPoint.table(len(link), **columns_of(positions), value=values, link=link)
    points["heading_x"][:], points["heading_y"][:] = to_fixed([np.cos(angles), np.sin(angles)])
    points["left"][:], points["right"][:] = rng.integers(0, 25 * ONE, (2, len(link)))
    points["bank"][:] = rng.integers(-ONE // 3, ONE // 3, len(link))

    firsts = np.cumsum(lengths) - lengths
    links = Link.table(count, start_node=starts, end_node=ends, first_point=firsts)
    links["point_count"][:] = lengths
    links["lane"][:] = rng.integers(0, _SECTIONS * _LANES_IN_A_SECTION, count)
    node_links = np.concatenate([np.argsort(side, kind="stable") for side in (starts, ends)])
    bounds = np.sort(rng.integers(0, lap_length // _ROUND, checkpoints + 2) * _ROUND)[::-1]
    legs = Leg.table(checkpoints + 1, highest=bounds[:-1], lowest=bounds[1:])
    lap_ends = np.sort(firsts + lengths - 1)[::4]
    nodes = _nodes(places, starts, ends)
    return Paths(nodes, links, node_links, points, legs, lap_ends, _NO_CELLS, lap_length)


def _nodes(places: Floats, starts: Ints, ends: Ints) -> Table[Node]:
    nodes = Node.table(len(places), **columns_of(places))
    for way, side, skipped in (("out", starts, 0), ("in", ends, len(starts))):
        counts = np.bincount(side, minlength=len(places))
        nodes[f"{way}_count"][:] = counts
        nodes[f"first_{way}"][:] = skipped + np.cumsum(counts) - counts
    return nodes


def _lanes(rng: np.random.Generator, paths: Paths) -> Lanes:
    first_lanes = np.arange(_SECTIONS if len(paths.points) else 0) * _LANES_IN_A_SECTION
    count = len(first_lanes) * _LANES_IN_A_SECTION
    entries = rng.choice(paths.links["first_point"], count)
    lanes = Lane.table(
        count,
        section=np.arange(count) // _LANES_IN_A_SECTION,
        **_lane_kinds(rng, count),
        first_point=np.arange(count),
        point_count=1,
        entry=np.where(rng.random(count) < 0.4, NONE, entries),
    )
    sections = Section.table(
        len(first_lanes), first_lane=first_lanes, lane_count=_LANES_IN_A_SECTION
    )
    return Lanes(sections, lanes, LanePoint.table(count))


def _gates(rng: np.random.Generator, checkpoints: int, sections: int) -> Gates:
    # Sides along the axes and the diagonals make the normal's components tie.
    sides = (
        rng.integers(-1, 2, (2, _GATES, 3))
        + rng.normal(0, 0.3, (2, _GATES, 3)) * (np.arange(_GATES) % 2)[:, None]
    )
    normals = np.cross(sides[0], sides[1])
    normals[~normals.any(axis=1), 0] = 1  # a gate with no area
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    square = np.array([[-30, -30], [30, -30], [30, 30], [-30, 30]])
    centres = rng.integers(0, _SPAN, (_GATES, 1, 3)) * [1, 1, 0.1]
    corners = centres + np.einsum("cs,sgi->gci", square, sides)
    corners[-1], normals[-1] = corners[0], normals[0]  # two gates that a move meets at once

    counts = rng.integers(0, 3, 2 * _GATES)
    firsts = np.cumsum(counts) - counts
    actions = rng.permutation(counts.sum()) % (NEW_SECTION + bool(sections))
    highest = np.where(actions == NEW_SECTION, sections - 1, checkpoints)
    quads = Gate.table(
        _GATES,
        **columns_of(corners, "corner_"),
        **columns_of(normals, "normal_"),
        along_first=firsts[:_GATES],
        along_count=counts[:_GATES],
        against_first=firsts[_GATES:],
        against_count=counts[_GATES:],
    )
    events = Event.table(len(actions), action=actions, number=rng.integers(0, highest + 1))
    return Gates(quads, events, _NO_CELLS, checkpoints)
