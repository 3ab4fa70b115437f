"""A course's tables as positions in units, and casts at the road beneath them."""

from typing import NamedTuple

import numpy as np

from podrace.support.records import Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.course import DISABLED_LANE, Lanes
from podrace.track.geometry import Triangles, first_hits, in_units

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


def heights_over_road(road: Triangles, points: Floats, above: float, below: float) -> Floats:
    """How high each point is over the topmost road in this range of it; inf if there is none."""
    shares, _ = first_hits(road, points + above * UP, points - below * UP)
    return shares * (above + below) - above
