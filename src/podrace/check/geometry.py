"""A course's tables as positions in units, and casts at the road beneath them."""

from typing import NamedTuple

import numpy as np

from podrace.support.records import Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.course import DISABLED_LANE, Gate, Gates, Lanes
from podrace.track.model import Triangles
from podrace.track.positions import in_units
from podrace.track.rays import first_hits

UP = np.array([0.0, 0.0, 1.0])


class LaneLines(NamedTuple):
    """The points of the lanes that cars may take, one lane after another."""

    lanes: Lanes
    positions: Floats
    owners: Ints  # each point's lane
    places: Ints  # and its number within it

    @property
    def steps(self) -> Ints:
        """The points that have a next one in their lane."""
        return np.flatnonzero(self.places[1:] > 0)

    def name(self, lane: int) -> str:
        section = self.lanes.lanes[lane].section
        return f"section {section}, lane {lane - self.lanes.sections[section].first_lane}"


def lane_lines(lanes: Lanes) -> LaneLines:
    """Disabled lanes are left out: they may lead anywhere, and no car takes them."""
    table = lanes.lanes
    owners, places = spread_runs(table["point_count"] * (table["constraint"] & DISABLED_LANE == 0))
    positions = in_units(lanes.lane_points)[table["first_point"][owners] + places]
    return LaneLines(lanes, positions, owners, places)


def gate_events(gates: Gates, gate: Gate, along: bool) -> list[tuple[int, int]]:
    """The action and number of each event that a crossing runs, along the normal or against it."""
    first = gate.along_first if along else gate.against_first
    count = gate.along_count if along else gate.against_count
    return list(gates.events[first : first + count].tolist())


def gate_numbers(gates: Gates, action: int) -> dict[int, int]:
    """The gates that run this action, each with its event's number."""
    return {
        index: number
        for index, gate in enumerate(gates.quads)
        for along in (True, False)
        for kind, number in gate_events(gates, gate, along)
        if kind == action
    }


def heights_over_road(road: Triangles, points: Floats, above: float, below: float) -> Floats:
    """How high each point is over the topmost road in this range of it; inf if there is none."""
    shares, _ = first_hits(road, points + above * UP, points - below * UP)
    return shares * (above + below) - above
