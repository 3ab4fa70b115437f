"""Small generated courses with all that a good track lacks.

Their graphs have dead ends, cycles, many-way forks, links of one point and exact ties. Their gates
lie at any angle, and run any events. They reach the branches that no real course does.
"""

from random import Random
from typing import Any

import numpy as np

from podrace.replay.recording.carried_track import Columns, rebuild_course
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.course import DISABLED_LANE, NEW_SECTION, NONE, Course
from podrace.track.geometry import columns_of

_NODES, _LINKS, _GATES, _SECTIONS, _LANES_IN_A_SECTION = 12, 16, 8, 4, 3
_LONG_LINK = 260  # points
_SPAN = 120  # units
_ROUND = 25 * ONE  # values are multiples of it, so that they often land exactly on a limit

_Stored = dict[str, Any]  # columns, under the names that a case file gives them


def tangled_course(seed: Random, with_paths: bool = True) -> Course:
    rng = np.random.default_rng(seed.getrandbits(64))
    checkpoints = int(rng.integers(0, 4))
    links, sections = (_LINKS, _SECTIONS) if with_paths else (0, 0)
    stored = _paths(rng, checkpoints, links)
    stored |= _lanes(rng, stored["links.first_point"], sections)
    stored |= _gates(rng, checkpoints, sections)
    return rebuild_course(Columns({name: np.array(c, np.int64) for name, c in stored.items()}))


def with_mixed_lanes(course: Course, seed: Random) -> Course:
    """Every other section's lanes get any level, type and flag.

    A track's special lanes seldom have the nearest level, so a wrong choice could go unseen.
    """
    rng, lanes = np.random.default_rng(seed.getrandbits(64)), course.lanes.lanes.copy()
    mixed = lanes["section"] % 2 == 0
    for name, column in _lane_kinds(rng, int(mixed.sum())).items():
        lanes[name][mixed] = column
    return course._replace(lanes=course.lanes._replace(lanes=lanes))


def _table(name: str, **columns: Any) -> _Stored:
    return {f"{name}.{field}": column for field, column in columns.items()}


def _lane_kinds(rng: np.random.Generator, count: int) -> dict[str, Ints]:
    levels, types = rng.integers(0, 10, count), rng.integers(0, 9, count)
    return {"level": levels, "constraint": types + DISABLED_LANE * (rng.random(count) < 0.2)}


def _paths(rng: np.random.Generator, checkpoints: int, count: int) -> _Stored:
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
    east, north = to_fixed([np.cos(angles), np.sin(angles)])
    left, right = rng.integers(0, 25 * ONE, (2, len(link)))
    bank = rng.integers(-ONE // 3, ONE // 3, len(link))

    firsts = np.cumsum(lengths) - lengths
    lanes = rng.integers(0, _SECTIONS * _LANES_IN_A_SECTION, count)
    bounds = np.sort(rng.integers(0, lap_length // _ROUND, checkpoints + 2) * _ROUND)[::-1]
    return {
        **_table("points", **columns_of(positions), value=values, link=link),
        **_table("points", heading_x=east, heading_y=north, left=left, right=right, bank=bank),
        **_table("links", start_node=starts, end_node=ends, lane=lanes),
        **_table("links", first_point=firsts, point_count=lengths),
        **_table("legs", highest=bounds[:-1], lowest=bounds[1:]),
        **_nodes(places, starts, ends),
        "lap_ends": np.sort(firsts + lengths - 1)[::4],
        "lap_length": [lap_length],
    }


def _nodes(places: Floats, starts: Ints, ends: Ints) -> _Stored:
    nodes = columns_of(places)
    for way, side, skipped in (("out", starts, 0), ("in", ends, len(starts))):
        counts = nodes[f"{way}_count"] = np.bincount(side, minlength=len(places))
        nodes[f"first_{way}"] = skipped + np.cumsum(counts) - counts
    node_links = np.concatenate([np.argsort(side, kind="stable") for side in (starts, ends)])
    return _table("nodes", **nodes) | {"node_links": node_links}


def _lanes(rng: np.random.Generator, link_starts: Ints, sections: int) -> _Stored:
    """Each has one point, at the origin."""
    counts = np.full(sections, _LANES_IN_A_SECTION)
    section, count = spread_runs(counts)[0], counts.sum()
    entries, kinds = rng.choice(link_starts, count), _lane_kinds(rng, count)
    entries[rng.random(count) < 0.4] = NONE
    return {
        **_table("sections", first_lane=np.cumsum(counts) - counts, lane_count=counts),
        **_table("lanes", section=section, entry=entries, **kinds),
        **_table("lanes", first_point=np.arange(count), point_count=np.ones(count)),
        **_table("lane_points", **columns_of(np.zeros((count, 3)))),
    }


def _gates(rng: np.random.Generator, checkpoints: int, sections: int) -> _Stored:
    # Sides along the axes and the diagonals make the normal's components tie.
    upright = rng.integers(-1, 2, (2, _GATES, 3))
    sides = upright + rng.normal(0, 0.3, upright.shape) * (np.arange(_GATES) % 2)[:, None]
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
    return {
        **_table("gates", **columns_of(corners, "corner_"), **columns_of(normals, "normal_")),
        **_table("gates", along_first=firsts[:_GATES], along_count=counts[:_GATES]),
        **_table("gates", against_first=firsts[_GATES:], against_count=counts[_GATES:]),
        **_table("events", action=actions, number=rng.integers(0, highest + 1)),
    }
