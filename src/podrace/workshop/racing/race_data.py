"""Puts gates, lanes and the path graph together for both directions."""

import numpy as np

from podrace.files.track_file import (
    Driver,
    Pit,
    StoredDirection,
    StoredLane,
    StoredLink,
    StoredNode,
    StoredPaths,
)
from podrace.support.records import Floats
from podrace.track.choices import Difficulty
from podrace.workshop.layout.curves import distances_along
from podrace.workshop.layout.road import Layout, check_length
from podrace.workshop.racing.gates import RIDE_HEIGHT, gates_of, grid_slots
from podrace.workshop.racing.lanes import LaneLine, Way, section_ways

PIT_HEIGHT = 4.0
# Name, lane level, and behaviour on easy, normal and hard. The first car is left for the player.
DRIVERS = (
    ("Pele", 4, (2, 3, 3)),
    ("Loki", 3, (2, 3, 3)),
    ("Amirani", 7, (1, 2, 3)),
    ("Marduk", 2, (1, 2, 2)),
    ("Surt", 6, (2, 2, 3)),
    ("Maui", 1, (1, 1, 2)),
    ("Zamama", 8, (1, 1, 2)),
)


def drivers() -> list[list[Driver]]:
    return [
        [
            Driver(name, level, behaviours[difficulty], str(car))
            for car, (name, level, behaviours) in enumerate(DRIVERS, 2)
        ]
        for difficulty in range(len(Difficulty))
    ]


def pits(layout: Layout) -> list[Pit]:
    zones = []
    for road in (branch.road for branch in layout.branches if branch.is_pit):
        inside = np.flatnonzero(road.repairs)
        stations = np.array([inside[0], inside[-1] + 1, inside[-1] + 1, inside[0]])
        zones.append(Pit(road.surface(stations, road.half[stations] * [-1, -1, 1, 1]), PIT_HEIGHT))
    return zones


def directions(layout: Layout, ends: list[int]) -> list[StoredDirection]:
    main = layout.main
    middle = main.line(above=RIDE_HEIGHT)
    driven = distances_along(middle)[ends]
    check_length(driven[-1], "the lap, with its slopes,")
    ways = section_ways(layout, ends).values()
    forward = [_paths(sections, middle[ends], driven[-1] - driven) for sections in ways]
    backward = [_paths(_reversed(sections), middle[ends][::-1], driven[::-1]) for sections in ways]
    return [
        StoredDirection(*gates_of(main, ends, reverse), grid_slots(main, reverse), list(paths))
        for reverse, paths in ((False, forward), (True, backward))
    ]


def _reversed(sections: list[list[Way]]) -> list[list[Way]]:
    def turned(way: Way) -> Way:
        lanes = [LaneLine(lane.level, lane.type, lane.points[::-1]) for lane in way.lanes]
        return Way(lanes, 1 - way.shares[::-1])

    return [[turned(way) for way in ways] for ways in reversed(sections)]


def _paths(sections: list[list[Way]], gates: Floats, to_go: Floats) -> StoredPaths:
    """Lanes, nodes and links all count from 1."""
    nodes = [StoredNode(at, float(value), [], []) for at, value in zip(gates, to_go, strict=True)]
    links: list[StoredLink] = []
    lines: list[Floats] = []
    stored: list[list[StoredLane]] = []
    first = 0
    for index, ways in enumerate(sections):
        stored.append([])
        for way in ways:
            for lane in way.lanes:
                stored[-1].append(StoredLane(lane.level, first, len(lane.points), lane.type))
                lines.append(lane.points)
                first += len(lane.points)
            numbers = list(range(len(lines) - len(way.lanes) + 1, len(lines) + 1))
            values = to_go[index] + way.shares * (to_go[index + 1] - to_go[index])
            links.append(StoredLink(index + 1, index + 2, numbers, numbers[-1], values))
            nodes[index].out_links.append(len(links))
            nodes[index + 1].in_links.append(len(links))
    return StoredPaths(np.concatenate(lines), stored, float(to_go[0]), nodes, links)
