"""Decodes one course's lanes, nodes, links and path points."""

from typing import NamedTuple

import numpy as np

from podrace.files.track_file import StoredPaths
from podrace.support.fixed import to_fixed
from podrace.support.records import Floats, Ints, Table
from podrace.track.course import (
    DISABLED_LANE,
    NONE,
    Lane,
    LanePoint,
    Lanes,
    Link,
    Node,
    PathPoint,
    Section,
)
from podrace.track.decode.findings import Findings, UnraceableError, refuse_above
from podrace.track.decode.lane_names import LaneNumbers
from podrace.track.decode.link_fit import NODE_TOLERANCE
from podrace.track.decode.link_lanes import LinkLanes, settle_link_lanes
from podrace.track.decode.repeats import kept_of_links, moves_on
from podrace.track.positions import columns_of
from podrace.track.rays import lengths

MOST_SECTIONS = 2_000
MOST_LANES = 20_000
MOST_LINKS = 5_000
MOST_LINKS_AT_A_NODE = 32
MOST_LANE_POINTS = 2_000_000
MOST_PATH_POINTS = 100_000


class Graph(NamedTuple):
    lanes: Lanes
    nodes: Table[Node]
    links: Table[Link]
    node_links: Ints
    points: Table[PathPoint]  # without the road's shape
    positions: Floats  # of the points
    lap_length: int


def decode_graph(stored: StoredPaths, findings: Findings) -> Graph:
    numbers = LaneNumbers(stored.sections)
    _validate(stored, numbers)
    nodes, node_links = _nodes(stored, findings)
    named = settle_link_lanes(stored, numbers, findings) if stored.links else []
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
    lanes = _lanes(stored, numbers, _entries(stored, numbers, named, links, positions))
    return Graph(lanes, nodes, links, node_links, points, positions, _lap(stored, values, findings))


def _path_points(
    stored: StoredPaths, numbers: LaneNumbers, named: list[LinkLanes]
) -> tuple[Ints, Floats, Ints]:
    """How many each link has, then all their positions and values."""
    starts = [numbers.lanes[link.measured].first_position + link.fit.offset for link in named]
    runs = [
        stored.positions[start : start + len(link.values)]
        for start, link in zip(starts, stored.links, strict=True)
    ]
    kept = kept_of_links(stored, runs)
    positions = [run[rows] for run, rows in zip(runs, kept, strict=True)]
    values = [link.values[rows] for link, rows in zip(stored.links, kept, strict=True)]
    return (
        np.array([len(rows) for rows in kept], np.int64),
        np.concatenate([np.zeros((0, 3)), *positions]),
        to_fixed(np.concatenate([np.zeros(0), *values])),
    )


def _validate(stored: StoredPaths, numbers: LaneNumbers) -> None:
    refuse_above(MOST_SECTIONS, len(stored.sections), "sections")
    refuse_above(MOST_LANES, len(numbers.lanes), "lanes")
    refuse_above(MOST_LINKS, max(len(stored.links), len(stored.nodes)), "links or nodes")
    refuse_above(MOST_PATH_POINTS, sum(len(link.values) for link in stored.links), "path points")
    for index, (_, first, count, _) in enumerate(numbers.lanes):
        if count < 0 or (count and not 0 <= first <= len(stored.positions) - count):
            raise UnraceableError(
                f"lane {index} takes {count} points from number {first}, of {len(stored.positions)}"
            )
    refuse_above(MOST_LANE_POINTS, sum(n.position_count for n in numbers.lanes), "lane points")
    for index, link in enumerate(stored.links):
        if not all(1 <= node <= len(stored.nodes) for node in (link.start_node, link.end_node)):
            raise UnraceableError(f"link {index} ends at a node that does not exist")
        if len(link.values) == 0:
            raise UnraceableError(f"link {index} has no values")


def _nodes(stored: StoredPaths, findings: Findings) -> tuple[Table[Node], Ints]:
    """The links' own end nodes decide; each node's lists must agree with them."""
    lists: list[list[int]] = [[] for _ in range(2 * len(stored.nodes))]
    for index, link in enumerate(stored.links):
        lists[2 * link.start_node - 2].append(index)
        lists[2 * link.end_node - 1].append(index)
    written = [set(links) for node in stored.nodes for links in (node.out_links, node.in_links)]
    disagreements = [
        [
            link
            for derived, listed in zip(lists, written, strict=True)
            for link in set(derived) ^ {number - base for number in listed}
        ]
        for base in (0, 1)
    ]
    if all(disagreements):
        link_number = min(disagreements, key=len)[0]
        raise UnraceableError(f"link {link_number}: its ends and the nodes' lists disagree")
    if stored.links:
        findings.read_as("a node's links", f"from {disagreements.index([])}")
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
    stored: StoredPaths,
    numbers: LaneNumbers,
    named: list[LinkLanes],
    links: Table[Link],
    positions: Floats,
) -> list[int]:
    """For each lane, the first point of the link that carries it away from its gate."""
    firsts: list[list[int]] = [[] for _ in numbers.lanes]
    for link, first_point in zip(named, links["first_point"].tolist(), strict=True):
        for lane_number in {*link.lanes, link.measured}:
            firsts[lane_number].append(first_point)
    entries = []
    for lane, candidates in zip(numbers.lanes, firsts, strict=True):
        if lane.constraint & DISABLED_LANE or lane.position_count == 0 or not named:
            entries.append(NONE)
            continue
        start = stored.positions[lane.first_position]
        distances = lengths(positions[candidates] - start)
        if distances.min(initial=np.inf) <= NODE_TOLERANCE:
            entries.append(candidates[distances.argmin()])
        else:
            entries.append(int(links["first_point"][_nearest_link(links, positions, start)]))
    return entries


def _nearest_link(links: Table[Link], positions: Floats, start: Floats) -> int:
    return int(lengths(positions[links["first_point"]] - start).argmin())


def _lanes(stored: StoredPaths, numbers: LaneNumbers, entries: list[int]) -> Lanes:
    level, first, count, constraint = np.array(numbers.lanes, np.int64).reshape(-1, 4).T
    first = np.where(count > 0, first, 0)
    kept = moves_on(stored.positions)
    kept[first[count > 0]] = True
    renumbered = np.r_[0, np.cumsum(kept)]
    return Lanes(
        Section.table(
            len(numbers.counts), first_lane=numbers.firsts[:-1], lane_count=numbers.counts
        ),
        Lane.table(
            len(level),
            section=numbers.section_of,
            level=level,
            constraint=constraint,
            first_point=renumbered[first],
            point_count=renumbered[first + count] - renumbered[first],
            entry=entries,
        ),
        LanePoint.table(int(kept.sum()), **columns_of(stored.positions[kept])),
    )


def _lap(stored: StoredPaths, values: Ints, findings: Findings) -> int:
    """P2: the header word, unless it cannot be the length of a lap with these values."""
    if len(values) == 0:
        return 0
    header, span = int(to_fixed(stored.lap_length)), int(values.max() - values.min())
    is_plausible = 0.9 * span <= header <= 1.5 * span
    findings.read_as("lap length", "the header word" if is_plausible else "the span of the values")
    return header if is_plausible else span
