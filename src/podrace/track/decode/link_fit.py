"""How well a lane's points suit a link."""

from typing import NamedTuple

import numpy as np

from podrace.files.track_file import StoredPaths
from podrace.support.records import Floats
from podrace.track.course import DISABLED_LANE
from podrace.track.decode.lane_names import LaneNumbers
from podrace.track.rays import lengths

# A node stands mid-road at a gate; its lanes may start a wide road's width or a long step away.
NODE_TOLERANCE = 80.0
_PART_OF_A_LANE_PENALTY = 1e-3
_FAR_NODES_PENALTY = 1.0
_CLOSE_FIT = 0.1
_OFFSETS_TRIED = 3


class Fit(NamedTuple):
    misfit: float  # between the steps in value and the points' spacing; 0 is perfect
    end_gaps: float  # from the nodes to the run's ends
    offset: int  # where in the lane the link's points begin


class LinkFitter:
    def __init__(self, stored: StoredPaths, numbers: LaneNumbers) -> None:
        self._stored, self._numbers = stored, numbers
        self._fits: dict[tuple[int, int], Fit | None] = {}
        self._low = np.full((len(stored.sections), 3), np.inf)
        self._high = -self._low
        for lane, section in enumerate(numbers.section_of):
            if len(points := self.points(lane)):
                self._low[section] = np.minimum(self._low[section], points.min(axis=0))
                self._high[section] = np.maximum(self._high[section], points.max(axis=0))

    def points(self, lane: int) -> Floats:
        _, first, count, _ = self._numbers.lanes[lane]
        return self._stored.positions[first : first + count]

    def is_disabled(self, lane: int) -> bool:
        return bool(self._numbers.lanes[lane].constraint & DISABLED_LANE)

    def sections_near(self, link: int) -> list[int]:
        """Those that come close to both of the link's nodes."""
        ends = np.array(self._ends(link))[:, None]
        near = (ends >= self._low - NODE_TOLERANCE) & (ends <= self._high + NODE_TOLERANCE)
        return [int(section) for section in np.flatnonzero(near.all(axis=(0, 2)))]

    def fit(self, link: int, lane: int) -> Fit | None:
        """A run of the lane, with a point for each value, that joins the link's nodes.

        Failing that, the whole lane, if it suits the values closely: the tolerance is only ours.
        """
        if (link, lane) not in self._fits:
            self._fits[link, lane] = self._measure(link, lane)
        return self._fits[link, lane]

    def refit(self, link: int, lane: int) -> tuple[Fit, Floats] | None:
        """The lane's run between the link's nodes, with the link's fall in value spread over it."""
        points, stored = self.points(lane), self._stored.links[link]
        if min(len(points), len(stored.values)) < 2:
            return None
        from_start, to_end = (lengths(points - end) for end in self._ends(link))
        first = int(from_start[:-1].argmin())
        last = first + 1 + int(to_end[first + 1 :].argmin())
        along = np.r_[0, np.cumsum(lengths(np.diff(points[first : last + 1], axis=0)))]
        if max(from_start[first], to_end[last]) > NODE_TOLERANCE or along[-1] == 0:
            return None
        high, low = stored.values[[0, -1]]
        fit = Fit(0.0, float(from_start[first] + to_end[last]), first)
        return fit, high + (low - high) * along / along[-1]

    def _ends(self, link: int) -> tuple[Floats, Floats]:
        stored, nodes = self._stored.links[link], self._stored.nodes
        return nodes[stored.start_node - 1].position, nodes[stored.end_node - 1].position

    def _measure(self, link: int, lane: int) -> Fit | None:
        points, values = self.points(lane), self._stored.links[link].values
        spare = len(points) - len(values)
        if spare < 0 or len(values) == 0:
            return None
        start, end = self._ends(link)
        from_start, to_end = lengths(points[: spare + 1] - start), lengths(points - end)
        to_end = to_end[len(values) - 1 :]
        gaps = np.where(
            np.maximum(from_start, to_end) <= NODE_TOLERANCE, from_start + to_end, np.inf
        )
        spacing, drops = lengths(np.diff(points, axis=0)), -np.diff(values)
        penalty = _PART_OF_A_LANE_PENALTY if spare else 0.0
        fits = [
            Fit(_misfit(spacing[at : at + len(drops)], drops) + penalty, float(gaps[at]), at)
            for at in np.argsort(gaps, kind="stable")[:_OFFSETS_TRIED].tolist()
            if np.isfinite(gaps[at])
        ]
        if not fits and not spare and len(drops) and _misfit(spacing, drops) < _CLOSE_FIT:
            return Fit(_FAR_NODES_PENALTY, float(from_start[0] + to_end[0]), 0)
        return min(fits, default=None)


def _misfit(spacing: Floats, drops: Floats) -> float:
    """Values may be scaled, as on the longer branch of a fork, so the shapes are compared."""
    if spacing.sum() <= 0 or drops.sum() <= 0:
        return float(len(drops) > 0)
    # Rounded, so that the noise of 16.16 values cannot choose between equal fits.
    return round(float(np.abs(spacing / spacing.sum() - drops / drops.sum()).sum()), 5)
