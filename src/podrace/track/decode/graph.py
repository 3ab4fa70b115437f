"""Decodes one course's lanes, nodes, links and path points, and the steps between them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np

from podrace.files.track_file import StoredLink, StoredPaths
from podrace.support.fixed import to_fixed
from podrace.support.records import Bools, Floats, Ints, Table
from podrace.track import course
from podrace.track.cells import spread_runs
from podrace.track.course import DISABLED_LANE, NONE, Lanes, Link, Node, PathPoint, Paths
from podrace.track.decode import link_lanes
from podrace.track.decode.link_lanes import NODE_TOLERANCE, LaneNumbers, LinkLanes
from podrace.track.geometry import columns_of, dots, lengths
from podrace.track.model import Findings, UnraceableError, refuse_above

SAME_PLACE = 0.05

MOST_SECTIONS = 2_000
MOST_LANES = 20_000
MOST_LINKS = 5_000
MOST_LINKS_AT_A_NODE = 32
MOST_LANE_POINTS = 2_000_000
MOST_PATH_POINTS = 100_000

Item = TypeVar("Item")


def reachable(seeds: Iterable[Item], onward: Callable[[Item], Iterable[Item]]) -> set[Item]:
    """The seeds, and everything that they lead to."""
    reached = set(seeds)
    pending = list(reached)
    while pending:
        fresh = set(onward(pending.pop())) - reached
        reached |= fresh
        pending += fresh
    return reached


def moves_on(points: Floats) -> Bools:
    """Which points are somewhere else than the one before."""
    return np.asarray(lengths(np.diff(points, axis=0, prepend=np.inf)) > SAME_PLACE)


def kept_of_links(stored: StoredPaths, runs: list[Floats]) -> list[Ints]:
    """Which of each link's points stay. Where two links overlap, the later keeps the stretch."""
    kept = [np.flatnonzero(moves_on(run)) for run in runs]
    onward: list[list[Floats]] = [[] for _ in stored.nodes]  # each link's first step
    for link, run, rows in zip(stored.links, runs, kept, strict=True):
        onward[link.start_node - 1].append(run[[0, rows[:2][-1]]])
    for node, steps in zip(stored.nodes, onward, strict=True):
        if len(steps) > 1:  # at a fork, the node itself follows (P5)
            steps.append(np.array([node.position] * 2))
    return [
        rows[: _count_before(run[rows], np.reshape(onward[link.end_node - 1], (-1, 2, 3)))]
        for link, run, rows in zip(stored.links, runs, kept, strict=True)
    ]


def _count_before(points: Floats, steps: Floats) -> int:
    """How many points come before all of these steps, of those that run the same way."""
    count = len(points)
    while count > 1:
        heading, offsets = points[count - 1] - points[count - 2], steps[:, 0] - points[count - 1]
        is_passed = (dots(offsets, heading) <= 0) & (dots(steps[:, 1] - steps[:, 0], heading) > 0)
        if not (is_passed | (lengths(offsets) <= SAME_PLACE)).any():
            break
        count -= 1
    return count


class Graph(NamedTuple):
    lanes: Lanes
    nodes: Table[Node]
    links: Table[Link]
    node_links: Ints
    points: Table[PathPoint]  # without the road's shape
    positions: Floats  # of the points
    lap_length: int


def decode_graph(stored: StoredPaths, findings: Findings) -> Graph:
    stored = _within_limits(stored, findings)
    numbers = LaneNumbers(stored)
    stored, named = _usable_links(stored, numbers, findings)
    _open_needed_lanes(stored, numbers, named, findings)
    nodes, node_links = _nodes(stored)
    counts, positions, values = _path_points(stored, numbers, named)
    links = Link.table(
        len(counts),
        start_node=[link.start_node - 1 for link in stored.links],
        end_node=[link.end_node - 1 for link in stored.links],
        first_point=np.cumsum(counts) - counts,
        point_count=counts,
        lane=[link.measured for link in named],
    )
    owners = np.repeat(np.arange(len(counts)), counts)
    points = PathPoint.table(len(values), **columns_of(positions), value=values, link=owners)
    lanes = _lanes(numbers, _entries(numbers, named, links["first_point"].tolist(), positions))
    return Graph(lanes, nodes, links, node_links, points, positions, _lap(stored, values, findings))


def _path_points(
    stored: StoredPaths, numbers: LaneNumbers, named: list[LinkLanes]
) -> tuple[Ints, Floats, Ints]:
    """How many each link has, then all their positions and values."""
    runs = [numbers.points(link.measured)[link.fit.offset :][: len(link.values)] for link in named]
    kept = kept_of_links(stored, runs)
    positions = [run[rows] for run, rows in zip(runs, kept, strict=True)]
    values = [link.values[rows] for link, rows in zip(stored.links, kept, strict=True)]
    return (
        np.array([len(rows) for rows in kept], np.int64),
        np.concatenate([np.zeros((0, 3)), *positions]),
        to_fixed(np.concatenate([np.zeros(0), *values])),
    )


def _within_limits(stored: StoredPaths, findings: Findings) -> StoredPaths:
    """A lane whose points are not in the file has none."""
    refuse_above(MOST_SECTIONS, len(stored.sections), "sections")
    refuse_above(MOST_LANES, sum(map(len, stored.sections)), "lanes")
    refuse_above(MOST_LINKS, max(len(stored.links), len(stored.nodes)), "links or nodes")
    refuse_above(MOST_PATH_POINTS, sum(len(link.values) for link in stored.links), "path points")
    sections = [list(section) for section in stored.sections]
    for number, section in enumerate(sections):
        for index, (_, first, count, _) in enumerate(section):
            if count < 0 or (count and not 0 <= first <= len(stored.positions) - count):
                findings.assume(f"section {number} has a lane without its points, which is unused")
                section[index] = section[index]._replace(first_position=0, position_count=0)
    points = sum(lane.position_count for section in sections for lane in section)
    refuse_above(MOST_LANE_POINTS, points, "lane points")
    return replace(stored, sections=sections)


def _usable_links(
    stored: StoredPaths, numbers: LaneNumbers, findings: Findings
) -> tuple[StoredPaths, list[LinkLanes]]:
    """The paths without the links that make no sense, as long as a lap can do without them."""
    if not stored.links:
        return stored, []
    findings.read_as("a node's links", _node_lists_reading(stored))
    joined = [
        index
        for index, link in enumerate(stored.links)
        if all(1 <= node <= len(stored.nodes) for node in (link.start_node, link.end_node))
    ]
    named = link_lanes.settle_link_lanes(stored, numbers, joined, findings)
    links = [replace(stored.links[index], values=found.values) for index, found in named.items()]
    refuse_above(MOST_PATH_POINTS, sum(len(link.values) for link in links), "path points")
    lost = [index for index in range(len(stored.links)) if index not in named]
    if lost and not _makes_a_lap(links, stored.links):
        raise UnraceableError(f"no lane joins the nodes of link {lost[0]}, and a lap needs it")
    for index in lost:
        findings.assume(f"no lane joins the nodes of link {index}, so it is left out")
    return replace(stored, links=links), list(named.values())


def _open_needed_lanes(
    stored: StoredPaths, numbers: LaneNumbers, named: list[LinkLanes], findings: Findings
) -> None:
    """If every lap leads through a section whose lanes are all disabled, the flag is not heeded."""
    open_sections = {
        section
        for section, lane in zip(numbers.section_of, numbers.lanes, strict=True)
        if lane.position_count and not lane.constraint & DISABLED_LANE
    }
    is_open = [numbers.section_of[link.measured] in open_sections for link in named]
    if all(is_open) or _makes_a_lap(list(compress(stored.links, is_open)), stored.links):
        return
    for index in (link.measured for link in named):
        if (section := numbers.section_of[index]) not in open_sections:
            findings.assume(f"section {section} has only disabled lanes, and one of them is used")
            lane = numbers.lanes[index]
            numbers.lanes[index] = lane._replace(constraint=lane.constraint & ~DISABLED_LANE)


def _makes_a_lap(kept: list[StoredLink], links: list[StoredLink]) -> bool:
    """Whether the kept links lead from about the highest value of all to about the lowest."""
    if not kept:
        return False
    values = np.concatenate([link.values for link in links])
    top, bottom = values.max() - NODE_TOLERANCE, values.min() + NODE_TOLERANCE
    leaving = defaultdict(list)
    for index, link in enumerate(kept):
        leaving[link.start_node].append(index)
    starts = [index for index, link in enumerate(kept) if link.values.max() >= top]
    reached = reachable(starts, lambda index: leaving.pop(kept[index].end_node, []))
    return any(kept[index].values.min() <= bottom for index in reached)


def _node_lists_reading(stored: StoredPaths) -> str:
    """Only for `check`: the links' own end nodes decide."""
    ends = {
        (node, side, index)
        for index, link in enumerate(stored.links)
        for side, node in enumerate((link.start_node, link.end_node))
    }
    listed = [
        (number, side, link)
        for number, node in enumerate(stored.nodes, 1)
        for side, links in enumerate((node.out_links, node.in_links))
        for link in links
    ]
    for base in (0, 1):
        if ends == {(node, side, link - base) for node, side, link in listed}:
            return f"from {base}"
    return "not as the links have it, so unused"


def _nodes(stored: StoredPaths) -> tuple[Table[Node], Ints]:
    lists: list[list[int]] = [[] for _ in range(2 * len(stored.nodes))]
    for index, link in enumerate(stored.links):
        lists[2 * link.start_node - 2].append(index)
        lists[2 * link.end_node - 1].append(index)
    counts = np.array([len(links) for links in lists], np.int64)
    refuse_above(MOST_LINKS_AT_A_NODE, int(counts.max(initial=0)), "links at one node")
    firsts = np.cumsum(counts) - counts
    nodes = Node.table(
        len(stored.nodes),
        **columns_of(np.array([node.position for node in stored.nodes]).reshape(-1, 3)),
        first_out=firsts[::2],
        out_count=counts[::2],
        first_in=firsts[1::2],
        in_count=counts[1::2],
    )
    return nodes, np.array([link for links in lists for link in links], np.int64)


def _entries(
    numbers: LaneNumbers, named: list[LinkLanes], first_points: list[int], positions: Floats
) -> list[int]:
    """For each lane, the first point of the link that carries it away from its gate."""
    firsts: list[list[int]] = [[] for _ in numbers.lanes]
    for link, first_point in zip(named, first_points, strict=True):
        for lane_number in {*link.lanes, link.measured}:
            firsts[lane_number].append(first_point)
    entries = []
    for lane, candidates in zip(numbers.lanes, firsts, strict=True):
        if lane.constraint & DISABLED_LANE or lane.position_count == 0 or not named:
            entries.append(NONE)
            continue
        start = numbers.positions[lane.first_position]
        if lengths(positions[candidates] - start).min(initial=np.inf) > NODE_TOLERANCE:
            candidates = first_points
        entries.append(candidates[lengths(positions[candidates] - start).argmin()])
    return entries


def _lanes(numbers: LaneNumbers, entries: list[int]) -> Lanes:
    level, first, count, constraint = np.array(numbers.lanes, np.int64).reshape(-1, 4).T
    first = np.where(count > 0, first, 0)
    kept = moves_on(numbers.positions)
    kept[first[count > 0]] = True
    renumbered, counts = np.r_[0, np.cumsum(kept)], numbers.counts
    return Lanes(
        course.Section.table(len(counts), first_lane=numbers.firsts[:-1], lane_count=counts),
        course.Lane.table(
            len(level),
            section=numbers.section_of,
            level=level,
            constraint=constraint,
            first_point=renumbered[first],
            point_count=renumbered[first + count] - renumbered[first],
            entry=entries,
        ),
        course.LanePoint.table(int(kept.sum()), **columns_of(numbers.positions[kept])),
    )


def _lap(stored: StoredPaths, values: Ints, findings: Findings) -> int:
    """P2: the header word, unless it cannot be the length of a lap with these values."""
    if len(values) == 0:
        return 0
    header, span = int(to_fixed(stored.lap_length)), int(values.max() - values.min())
    is_plausible = 0.9 * span <= header <= 1.5 * span
    findings.read_as("lap length", "the header word" if is_plausible else "the span of the values")
    return header if is_plausible else span


def steps_within_lap(graph: Graph | Paths) -> tuple[Ints, Ints]:
    """The earlier and the later point of each step that does not cross the lap line."""
    links, nodes = graph.links, graph.nodes
    lasts = links["first_point"] + links["point_count"] - 1
    inner = np.setdiff1d(np.arange(len(graph.points)), lasts)
    arriving, branch = spread_runs(nodes["out_count"][links["end_node"]])
    leaving = graph.node_links[nodes["first_out"][links["end_node"][arriving]] + branch]
    earlier = np.concatenate([inner, lasts[arriving]])
    later = np.concatenate([inner + 1, links["first_point"][leaving]])
    values = graph.points["value"]
    within = values[later] - values[earlier] <= graph.lap_length >> 1
    return earlier[within], later[within]


def lap_ends(graph: Graph) -> Ints:
    """The points with no step onwards, other than dead ends in the middle of the lap."""
    values = graph.points["value"]
    if len(values) == 0:
        return np.zeros(0, np.int64)
    stuck = np.setdiff1d(np.arange(len(values)), steps_within_lap(graph)[0])
    ends = np.union1d(stuck, [values.argmin()])
    return np.asarray(ends[values[ends] <= values.min() + graph.lap_length // 16], np.int64)
