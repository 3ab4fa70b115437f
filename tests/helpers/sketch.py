"""Tiny track files with exact geometry, for testing one rule or one reading at a time."""

from typing import NamedTuple

import numpy as np

from podrace.files.scenery import WALL, Mesh, Scenery, Sector
from podrace.files.track_file import (
    END_OF_CHAIN,
    EventType,
    StoredDirection,
    StoredEvent,
    StoredGate,
    StoredLane,
    StoredLink,
    StoredNode,
    StoredPaths,
    TrackFile,
)
from podrace.support.fixed import to_fixed
from podrace.track.decode.decoder import decode_track

EVENT_NAMES = ["P-Chrono Tour", "N-Chrono Tour", "P-Chrono Inter", "N-Chrono Inter", "Troncon"]
LAP_LINE = (["P-Chrono Tour", "Troncon"], ["N-Chrono Tour"])
CHECKPOINT = (["P-Chrono Inter"], ["N-Chrono Inter"])
LAP_LENGTH = 1000


class Way(NamedTuple):
    """A link between two node positions. Its values fall by 10 a point, from `value`."""

    start: tuple
    points: list
    end: tuple
    value: float


def at(*units):
    """A position in 16.16, with zeros for the axes left out."""
    return tuple(int(n) for n in to_fixed(_spatial(units)))


def straight(start, end, y=0):
    """Along X, with a point at every 5 past a multiple of 10."""
    points = [(x, y) for x in range(start + 5, end, 10)]
    return Way((start, y), points, (end, y), LAP_LENGTH - start - 5)


def sketch(*ways, gates=None, walls=()):
    """`gates` maps an X to the chains of a gate there, 40 wide and 10 high. The line is at 0."""
    events, stored_gates = [], []
    for x, chains in ({0: LAP_LINE} | (gates or {})).items():
        corners = np.array([(x, 20, -5), (x, -20, -5), (x, -20, 5), (x, 20, 5)], float)
        firsts = [chain(names, events) for names in chains]
        stored_gates.append(StoredGate(corners, np.array([1.0, 0, 0]), *firsts))
    grid = np.array([[(-10.0, 0, 0), (1, 0, 0), (0, 1, 0)]])
    paths = [_paths(ways) if ways else None] * 3
    direction = StoredDirection(events, stored_gates, list(range(len(stored_gates))), grid, paths)
    scenery = Scenery([Sector(_wall(*wall)) for wall in walls], [])
    return TrackFile(4, "retail", scenery, [EventType(n) for n in EVENT_NAMES], [direction], [])


def decoded(file):
    return decode_track(file, "sketch", "sketch.BL4")


def course_of(*ways, **options):
    return decoded(sketch(*ways, **options)).course()


def _spatial(point):
    return np.array([*point, 0, 0][:3], float)


def chain(names, events):
    first = len(events) if names else END_OF_CHAIN
    for place, name in enumerate(names, 1):
        following = len(events) + 1 if place < len(names) else END_OF_CHAIN
        events.append(StoredEvent(EVENT_NAMES.index(name), 0, following))
    return first


def _paths(ways):
    """Each way is a lane of its own, in one section for each start node."""
    places = list(dict.fromkeys(end for way in ways for end in (way.start, way.end)))
    nodes = [StoredNode(_spatial(place), 0, [], []) for place in places]
    positions, sections, links = [], {}, []
    for index, way in enumerate(ways):
        section = sections.setdefault(way.start, [])
        section.append(StoredLane(len(section) + 1, len(positions), len(way.points), 0))
        positions += map(_spatial, way.points)
        start, end = places.index(way.start), places.index(way.end)
        values = way.value - 10.0 * np.arange(len(way.points))
        links.append(StoredLink(start + 1, end + 1, [index], index, values))
        nodes[start].out_links.append(index)
        nodes[end].in_links.append(index)
    span = np.ptp(np.concatenate([link.values for link in links])) + 10
    return StoredPaths(np.array(positions), list(sections.values()), span, nodes, links)


def _wall(start, end):
    vertices = np.array([(*start, -5), (*end, -5), (*end, 5), (*start, 5)], float)
    one, corners = np.zeros(1, np.int64), np.array([[0, 1, 2, 3]])
    brightness, uvs = np.zeros(4, np.uint8), np.zeros((1, 4, 2), np.int64)
    return Mesh(vertices, brightness, corners, np.zeros((1, 3)), one - 1, one, uvs, one + WALL)
