"""Settles how a graph's links name their lanes, from the geometry."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from podrace.files.track_file import StoredLink, StoredPaths
from podrace.support.records import Floats
from podrace.track.course import NONE
from podrace.track.decode.findings import Findings, refuse_above
from podrace.track.decode.lane_names import NAMINGS, InList, InSection, LaneNumbers, Naming
from podrace.track.decode.link_fit import Fit, LinkFitter

MOST_DOUBTFUL_LINKS = 300
_MOST_MISSES = 16  # of a reading that is still believed
_LANES_TRIED = 40

Reading = tuple[Naming, Naming | InList]  # of a link's list of lanes, and of its measured lane


class LinkLanes(NamedTuple):
    fit: Fit
    lanes: list[int]
    measured: int
    values: Floats


def settle_link_lanes(
    stored: StoredPaths, numbers: LaneNumbers, links: list[int], findings: Findings
) -> dict[int, LinkLanes]:
    """The lanes of these links, under the reading that holds for most and fits them best.

    A link that it does not hold for goes by its geometry, or is left out.
    """
    fitter = LinkFitter(stored, numbers)
    sections = {link: fitter.sections_near(link) for link in links}
    reading: Reading | None = None
    settled: dict[int, LinkLanes] = {}
    best = (min(len(links) // 2, _MOST_MISSES), float("inf"), 0)
    for tried in _readings():
        held, misses = {}, 0
        for link in links:
            if found := _read(fitter, link, stored.links[link], tried, sections[link], numbers):
                held[link] = found
            elif (misses := misses + 1) > best[0]:
                break
        else:
            misfit = sum(found.fit.misfit for found in held.values())
            disabled = sum(fitter.is_disabled(n) for found in held.values() for n in found.lanes)
            if (misses, misfit, disabled) < best:
                best, reading, settled = (misses, misfit, disabled), tried, held
    listing, measuring = reading or ("none that is known; the geometry decides",) * 2
    findings.read_as("a link's lanes", str(listing))
    findings.read_as("the lane with a link's values", str(measuring))
    refuse_above(MOST_DOUBTFUL_LINKS, len(links) - len(settled), "links that name no fitting lane")
    for link in (link for link in links if link not in settled):
        named = _lanes_named(stored.links[link], reading, sections[link], numbers)
        near = (n for s in sections[link] for n in range(*numbers.firsts[s : s + 2]))
        candidates = (list(islice(lanes, _LANES_TRIED)) for lanes in (named, near))
        if found := _by_geometry(fitter, link, stored.links[link].values, *candidates):
            settled[link] = found
            if reading:
                findings.assume(f"link {link} does not fit its lanes, and goes by its geometry")
    return dict(sorted(settled.items()))


def _read(
    fitter: LinkFitter,
    index: int,
    link: StoredLink,
    reading: Reading,
    near: list[int],
    numbers: LaneNumbers,
) -> LinkLanes | None:
    needs_section = isinstance(reading[0], InSection) or isinstance(reading[1], InSection)
    options = [
        LinkLanes(fit, *named, link.values)
        for section in (near if needs_section else [NONE])
        if (named := _name_lanes(link, *reading, section, numbers))
        and (fit := fitter.fit(index, named[1]))
    ]
    return min(options, key=lambda option: option.fit.end_gaps, default=None)


def _lanes_named(
    link: StoredLink, reading: Reading | None, near: list[int], numbers: LaneNumbers
) -> Iterator[int]:
    """Whichever of the link's numbers do name a lane."""
    for naming, names in zip(reading or (), (link.lanes, [link.measured_lane]), strict=False):
        if not isinstance(naming, InList):
            sections = near if isinstance(naming, InSection) else [NONE]
            lanes = (naming.lane(name, section, numbers) for section in sections for name in names)
            yield from (lane for lane in lanes if lane != NONE)


def _by_geometry(
    fitter: LinkFitter, link: int, values: Floats, named: list[int], near: list[int]
) -> LinkLanes | None:
    """A lane that fits the values, or else one that joins the nodes; those it names come first."""

    def rank(option: LinkLanes) -> tuple[float, bool, float]:
        return option.fit.misfit, fitter.is_disabled(option.measured), option.fit.end_gaps

    for lanes in (named, near):
        options = [LinkLanes(fit, [], n, values) for n in lanes if (fit := fitter.fit(link, n))]
        options = options or [
            LinkLanes(refit[0], [], n, refit[1]) for n in lanes if (refit := fitter.refit(link, n))
        ]
        if options:
            return min(options, key=rank)._replace(lanes=named if lanes is named else [])
    return None


def _readings() -> list[Reading]:
    """Pairs for a link's list of lanes and its measured lane; the likelier first, to win ties."""
    measurings: list[Naming | InList] = [InList(0), InList(1), *NAMINGS]
    alike: list[Reading] = [(naming, naming) for naming in NAMINGS]
    return alike + [(a, b) for a in NAMINGS for b in measurings if a is not b]


def _name_lanes(
    link: StoredLink,
    listing: Naming,
    measuring: Naming | InList,
    section: int,
    numbers: LaneNumbers,
) -> tuple[list[int], int] | None:
    lanes = []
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
