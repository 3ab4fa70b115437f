"""Faults in a course's path graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from podrace.check.faults import Fault, Kind
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Floats, Ints
from podrace.track.course import LAP_LINE, Course, gate_numbers
from podrace.track.decode.gate_sides import GateSides
from podrace.track.decode.graph import Graph, steps_within_lap
from podrace.track.geometry import in_units

# A point is at the lap line if it is at most this much further from it than the nearest one.
_LINE_REACH = 40.0
_ENDLESS_LAP = 1 << 40


def graph_faults(course: Course) -> Iterator[Fault]:
    paths = course.paths
    positions = in_units(paths.points)
    tables = paths.nodes, paths.links, paths.node_links, paths.points
    earlier, later = steps_within_lap(Graph(course.lanes, *tables, positions, _ENDLESS_LAP))
    values, links = paths.points["value"], paths.points["link"]
    distances = _distances_from_line(course, positions)
    is_early = values >= np.median(values)
    starts, ends = _nearest(distances, is_early), _nearest(distances, ~is_early)
    within_lap = ~(ends[earlier] & starts[later])
    earlier, later = earlier[within_lap], later[within_lap]
    yield from _rising_values(course, earlier, later)
    sources, targets = links[earlier], links[later]
    reached = _reach(links[starts].tolist(), sources, targets)
    leading_on = _reach(links[ends].tolist(), targets, sources)
    for link in range(len(paths.links)):
        if link not in reached:
            yield Fault(Kind.UNREACHABLE_LINK, f"nothing leads from the lap line to link {link}")
        elif link not in leading_on:
            yield Fault(Kind.DEAD_END, f"nothing leads from link {link} to the lap line")


def _distances_from_line(course: Course, positions: Floats) -> Floats:
    lines = course.gates.quads[list(gate_numbers(course.gates, LAP_LINE))]
    nearest = np.full(len(positions), np.inf)
    for corners, normal in zip(in_units(lines, "corner_"), in_units(lines, "normal_"), strict=True):
        nearest = np.minimum(nearest, GateSides(corners, normal, [], []).distances(positions))
    return nearest


def _nearest(distances: Floats, among: Bools) -> Bools:
    return np.asarray(among & (distances <= distances[among].min(initial=np.inf) + _LINE_REACH))


def _rising_values(course: Course, earlier: Ints, later: Ints) -> Iterator[Fault]:
    """The first rise in each link."""
    points, links = course.paths.points, course.paths.links
    rises = points["value"][later] - points["value"][earlier]
    rising = np.flatnonzero(rises > 0)
    rising = rising[np.argsort(later[rising])]
    owners, firsts = np.unique(points["link"][later[rising]], return_index=True)
    for link, step in zip(owners.tolist(), rising[firsts].tolist(), strict=True):
        point = later[step] - links[link].first_point
        yield Fault(Kind.VALUE_RISES, f"link {link}, point {point}, by {rises[step] / ONE:.3g}")


def _reach(seeds: Iterable[int], sources: Ints, targets: Ints) -> set[int]:
    onward = defaultdict(list)
    between = sources != targets
    for source, target in zip(sources[between].tolist(), targets[between].tolist(), strict=True):
        onward[source].append(target)
    reached = set(seeds)
    pending = list(reached)
    while pending:
        fresh = set(onward[pending.pop()]) - reached
        reached |= fresh
        pending += fresh
    return reached
