"""The lanes of each section, in the forward direction."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from podrace.support.records import Floats
from podrace.track.choices import Difficulty
from podrace.track.course import PIT_LANE, RECOVERY_LANE
from podrace.workshop.layout.curves import distances_along, interpolate
from podrace.workshop.layout.road import Layout, Road
from podrace.workshop.racing.gates import RIDE_HEIGHT
from podrace.workshop.racing.racing_line import lane_room, racing_line

POINT_SPACING = 12.0
MOST_SAG = 0.4  # points close up in a hairpin, so that the line between them keeps off the wall
ORDINARY_LANE = 0
MIDDLE_LEVEL = 5
# Where each level lies across the road, from -1 at the right to 1 at the left.
LEANINGS = {1: 1.0, 2: -0.72, 3: 0.44, 4: -0.15, 5: 0.15, 6: -0.44, 7: 0.72, 8: -1.0}
FORK_LEVELS = (3, 6, 8)
# The share of the racing line in a lane; the rest is the level's own place across the road.
COMMITMENT = {Difficulty.EASY: 0.45, Difficulty.NORMAL: 0.6, Difficulty.HARD: 0.75}


class LaneLine(NamedTuple):
    level: int
    type: int
    points: Floats


class Way(NamedTuple):
    """One way through a section. Its last lane runs down the middle, and carries the values."""

    lanes: list[LaneLine]
    shares: Floats  # how much of the way lies behind each point of that lane


class _Piece(NamedTuple):
    road: Road
    stations: slice
    line: Floats
    room: Floats
    levels: list[int]
    is_pit: bool = False


def section_ways(layout: Layout, ends: list[int]) -> dict[Difficulty, list[list[Way]]]:
    """For each difficulty and section: the main road, and then any branch."""
    main = layout.main
    line, room = racing_line(main), lane_room(main)
    branches = {branch.start: branch for branch in layout.branches}
    sections = []
    for start, end in pairwise(ends):
        stations, branch = slice(start, end + 1), branches.get(start)
        diverted = list(FORK_LEVELS) if branch and not branch.is_pit else []
        levels = [level for level in LEANINGS if level not in diverted]
        pieces = [_Piece(main, stations, line[stations], room[stations], levels)]
        if branch:
            own = racing_line(branch.road, (line[stations], line[stations]))
            pieces.append(
                _Piece(
                    branch.road, slice(None), own, lane_room(branch.road), diverted, branch.is_pit
                )
            )
        sections.append(pieces)
    return {
        difficulty: [[_way(piece, commitment) for piece in pieces] for pieces in sections]
        for difficulty, commitment in COMMITMENT.items()
    }


def _way(piece: _Piece, commitment: float) -> Way:
    road = piece.road
    stations = np.arange(*piece.stations.indices(road.last + 1))
    density = np.maximum(
        np.sqrt(np.abs(road.curvature[stations]) / (8 * MOST_SAG)), 1 / POINT_SPACING
    )

    def sampled(offsets: Floats) -> tuple[Floats, Floats]:
        line = road.surface(stations, offsets, RIDE_HEIGHT)
        along = distances_along(line)
        counted = np.append(0, np.cumsum(np.diff(along) * (density[1:] + density[:-1]) / 2))
        count = max(2, round(counted[-1]))
        at = np.interp((np.arange(count) + 0.5) * counted[-1] / count, counted, along)
        return interpolate(at, along, line), at / along[-1]

    lanes = []
    for level in piece.levels:
        offsets = commitment * piece.line + (1 - commitment) * LEANINGS[level] * piece.room
        lanes.append(LaneLine(level, ORDINARY_LANE, sampled(offsets)[0]))
    if piece.is_pit:
        lanes.append(LaneLine(MIDDLE_LEVEL - 1, PIT_LANE, sampled(commitment * piece.line)[0]))
    middle, shares = sampled(np.zeros(len(stations)))
    lanes.append(LaneLine(MIDDLE_LEVEL, PIT_LANE if piece.is_pit else RECOVERY_LANE, middle))
    return Way(lanes, shares)
