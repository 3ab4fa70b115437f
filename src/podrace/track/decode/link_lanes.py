"""Settles how a graph's links name their lanes, by how well each lane's points suit a link."""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate, islice, product
from typing import NamedTuple

import numpy as np

from podrace.files.track_file import StoredLink, StoredPaths
from podrace.support.records import Floats
from podrace.track.course import DISABLED_LANE, NONE
from podrace.track.geometry import lengths
from podrace.track.model import Findings, refuse_above

# A node stands mid-road at a gate; its lanes may start a wide road's width or a long step away.
NODE_TOLERANCE = 80.0
_PART_OF_A_LANE_PENALTY = 1e-3
_FAR_NODES_PENALTY = 1.0
_CLOSE_FIT = 0.1
_OFFSETS_TRIED = 3

MOST_DOUBTFUL_LINKS = 300
_MOST_MISSES = 16  # of a reading that is still believed
_LANES_TRIED = 40


class LaneNumbers:
    """Turns a section and a lane within it into one running number, from 0."""

    def __init__(self, stored: StoredPaths) -> None:
        sections, self.positions = stored.sections, stored.positions
        self.lanes = [lane for section in sections for lane in section]
        self.section_of = [index for index, section in enumerate(sections) for _ in section]
        self.counts = [len(section) for section in sections]
        self.firsts = [0, *accumulate(self.counts)]

    def within(self, section: int, lane: int) -> int:
        exists = 0 <= section < len(self.counts) and 0 <= lane < self.counts[section]
        return self.firsts[section] + lane if exists else NONE

    def points(self, lane: int) -> Floats:
        _, first, count, _ = self.lanes[lane]
        return self.positions[first : first + count]

    def is_disabled(self, lane: int) -> bool:
        return bool(self.lanes[lane].constraint & DISABLED_LANE)


class Running(NamedTuple):
    base: int

    def lane(self, name: int, section: int, numbers: LaneNumbers) -> int:
        return name - self.base if 0 <= name - self.base < len(numbers.lanes) else NONE

    def __str__(self) -> str:
        return f"one running number from {self.base}"


class InSection(NamedTuple):
    base: int

    def lane(self, name: int, section: int, numbers: LaneNumbers) -> int:
        return numbers.within(section, name - self.base)

    def __str__(self) -> str:
        return f"an index within the section, from {self.base}"


class Packed(NamedTuple):
    low_bits: int
    section_is_high: bool
    section_base: int
    lane_base: int

    def lane(self, name: int, section: int, numbers: LaneNumbers) -> int:
        high, low = divmod(name, 1 << self.low_bits)
        named_section, lane = (high, low) if self.section_is_high else (low, high)
        return numbers.within(named_section - self.section_base, lane - self.lane_base)

    def __str__(self) -> str:
        section, lane = f"section from {self.section_base}", f"lane from {self.lane_base}"
        high, low = (section, lane) if self.section_is_high else (lane, section)
        return f"packed: {high} above {self.low_bits} bits of {low}"


class InList(NamedTuple):
    """Only for the lane that carries the values: its place among the link's lanes."""

    base: int

    def __str__(self) -> str:
        return f"an index within the link's lanes, from {self.base}"


Naming = Running | InSection | Packed

NAMINGS: list[Naming] = [
    *(kind(base) for kind in (Running, InSection) for base in (0, 1)),
    *(Packed(*way) for way in product((16, 8), (True, False), (0, 1), (0, 1))),
]
_MEASURINGS: list[Naming | InList] = [InList(0), InList(1), *NAMINGS]

Reading = tuple[Naming, Naming | InList]  # of a link's list of lanes, and of its measured lane
# The likelier come first, to win ties.
_READINGS: list[Reading] = [
    *((naming, naming) for naming in NAMINGS),
    *((a, b) for a in NAMINGS for b in _MEASURINGS if a is not b),
]


class LaneFit(NamedTuple):
    misfit: float  # between the steps in value and the points' spacing; 0 is perfect
    end_gaps: float  # from the nodes to the run's ends
    offset: int  # where in the lane the link's points begin


class LinkLanes(NamedTuple):
    fit: LaneFit
    lanes: list[int]
    measured: int
    values: Floats


class LinkFitter:
    def __init__(self, stored: StoredPaths, numbers: LaneNumbers, links: list[int]) -> None:
        self._stored, self._numbers = stored, numbers
        self.fit = cache(self._measure)
        low, high = (np.full((len(stored.sections), 3), end) for end in (np.inf, -np.inf))
        for lane, section in enumerate(numbers.section_of):
            if len(points := numbers.points(lane)):
                low[section] = np.minimum(low[section], points.min(axis=0))
                high[section] = np.maximum(high[section], points.max(axis=0))
        self._near: dict[int, list[int]] = {}  # the sections close to both of each link's nodes
        for link in links:
            ends = np.array(self._ends(link))[:, None]
            near = (ends >= low - NODE_TOLERANCE) & (ends <= high + NODE_TOLERANCE)
            self._near[link] = np.flatnonzero(near.all(axis=(0, 2))).tolist()

    def read(self, link: int, reading: Reading) -> LinkLanes | None:
        stored = self._stored.links[link]
        needs_section = isinstance(reading[0], InSection) or isinstance(reading[1], InSection)
        options = [
            LinkLanes(fit, *named, stored.values)
            for section in (self._near[link] if needs_section else [NONE])
            if (named := _name_lanes(stored, reading, section, self._numbers))
            and (fit := self.fit(link, named[1]))
        ]
        return min(options, key=lambda option: option.fit.end_gaps, default=None)

    def by_geometry(self, link: int, reading: Reading | None) -> LinkLanes | None:
        """A lane that fits the values, or else one that joins the nodes; those it names first."""
        numbers, values = self._numbers, self._stored.links[link].values

        def rank(option: LinkLanes) -> tuple[float, bool, float]:
            return option.fit.misfit, numbers.is_disabled(option.measured), option.fit.end_gaps

        named = list(islice(self._lanes_named(link, reading), _LANES_TRIED))
        near = (n for s in self._near[link] for n in range(*numbers.firsts[s : s + 2]))
        for lanes in (named, list(islice(near, _LANES_TRIED))):
            options = [LinkLanes(fit, [], n, values) for n in lanes if (fit := self.fit(link, n))]
            if options := options or [refit for n in lanes if (refit := self.refit(link, n))]:
                return min(options, key=rank)._replace(lanes=named if lanes is named else [])
        return None

    def _lanes_named(self, link: int, reading: Reading | None) -> Iterator[int]:
        """Whichever of the link's numbers do name a lane."""
        own = self._stored.links[link]
        for naming, names in zip(reading or (), (own.lanes, [own.measured_lane]), strict=False):
            if not isinstance(naming, InList):
                sections = self._near[link] if isinstance(naming, InSection) else [NONE]
                lanes = (naming.lane(name, s, self._numbers) for s in sections for name in names)
                yield from (lane for lane in lanes if lane != NONE)

    def refit(self, link: int, lane: int) -> LinkLanes | None:
        """The lane's run between the link's nodes, with the link's fall in value spread over it."""
        points, stored = self._numbers.points(lane), self._stored.links[link]
        if min(len(points), len(stored.values)) < 2:
            return None
        from_start, to_end = (lengths(points - end) for end in self._ends(link))
        first = int(from_start[:-1].argmin())
        last = first + 1 + int(to_end[first + 1 :].argmin())
        along = np.r_[0, np.cumsum(lengths(np.diff(points[first : last + 1], axis=0)))]
        if max(from_start[first], to_end[last]) > NODE_TOLERANCE or along[-1] == 0:
            return None
        high, low = stored.values[[0, -1]]
        fit = LaneFit(0.0, float(from_start[first] + to_end[last]), first)
        return LinkLanes(fit, [], lane, high + (low - high) * along / along[-1])

    def _ends(self, link: int) -> tuple[Floats, Floats]:
        stored, nodes = self._stored.links[link], self._stored.nodes
        return nodes[stored.start_node - 1].position, nodes[stored.end_node - 1].position

    def _measure(self, link: int, lane: int) -> LaneFit | None:
        """A run of the lane, with a point for each value, that joins the link's nodes.

        Failing that, the whole lane, if it suits the values closely: the tolerance is only ours.
        """
        points, values = self._numbers.points(lane), self._stored.links[link].values
        spare = len(points) - len(values)
        if spare < 0 or len(values) == 0:
            return None
        start, end = self._ends(link)
        from_start, to_end = lengths(points[: spare + 1] - start), lengths(points - end)
        to_end = to_end[len(values) - 1 :]
        is_near = np.maximum(from_start, to_end) <= NODE_TOLERANCE
        gaps = np.where(is_near, from_start + to_end, np.inf)
        spacing, drops = lengths(np.diff(points, axis=0)), -np.diff(values)
        penalty = _PART_OF_A_LANE_PENALTY if spare else 0.0
        fits = [
            LaneFit(_misfit(spacing[at : at + len(drops)], drops) + penalty, float(gaps[at]), at)
            for at in np.argsort(gaps, kind="stable")[:_OFFSETS_TRIED].tolist()
            if np.isfinite(gaps[at])
        ]
        if not fits and not spare and len(drops) and _misfit(spacing, drops) < _CLOSE_FIT:
            return LaneFit(_FAR_NODES_PENALTY, float(from_start[0] + to_end[0]), 0)
        return min(fits, default=None)


def _misfit(spacing: Floats, drops: Floats) -> float:
    """Values may be scaled, as on the longer branch of a fork, so the shapes are compared."""
    if spacing.sum() <= 0 or drops.sum() <= 0:
        return float(len(drops) > 0)
    # Rounded, so that the noise of 16.16 values cannot choose between equal fits.
    return round(float(np.abs(spacing / spacing.sum() - drops / drops.sum()).sum()), 5)


def settle_link_lanes(
    stored: StoredPaths, numbers: LaneNumbers, links: list[int], findings: Findings
) -> dict[int, LinkLanes]:
    """The lanes of these links, under the reading that holds for most and fits them best.

    A link that it does not hold for goes by its geometry, or is left out.
    """
    fitter = LinkFitter(stored, numbers, links)
    reading: Reading | None = None
    settled: dict[int, LinkLanes] = {}
    best = (min(len(links) // 2, _MOST_MISSES), float("inf"), 0)
    for tried in _READINGS:
        held, misses = {}, 0
        for link in links:
            if found := fitter.read(link, tried):
                held[link] = found
            elif (misses := misses + 1) > best[0]:
                break
        else:
            misfit = sum(found.fit.misfit for found in held.values())
            disabled = sum(numbers.is_disabled(n) for found in held.values() for n in found.lanes)
            if (misses, misfit, disabled) < best:
                best, reading, settled = (misses, misfit, disabled), tried, held
    listing, measuring = reading or ("none that is known; the geometry decides",) * 2
    findings.read_as("a link's lanes", str(listing))
    findings.read_as("the lane with a link's values", str(measuring))
    refuse_above(MOST_DOUBTFUL_LINKS, len(links) - len(settled), "links that name no fitting lane")
    for link in (link for link in links if link not in settled):
        if found := fitter.by_geometry(link, reading):
            settled[link] = found
            if reading:
                findings.assume(f"link {link} does not fit its lanes, and goes by its geometry")
    return dict(sorted(settled.items()))


def _name_lanes(
    link: StoredLink, reading: Reading, section: int, numbers: LaneNumbers
) -> tuple[list[int], int] | None:
    (listing, measuring), lanes = reading, []
    for name in link.lanes:
        if (lane := listing.lane(name, section, numbers)) == NONE:
            return None
        lanes.append(lane)
    if isinstance(measuring, InList):
        place = link.measured_lane - measuring.base
        measured = lanes[place] if 0 <= place < len(lanes) else NONE
    else:
        measured = measuring.lane(link.measured_lane, section, numbers)
    named = [*lanes, measured]
    if measured == NONE or len({numbers.section_of[lane] for lane in named}) > 1:
        return None
    return (lanes, measured) if measured in lanes or not lanes else None
