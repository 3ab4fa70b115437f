"""Settles how a graph's links name their lanes, from the geometry."""

from typing import NamedTuple

from podrace.files.track_file import StoredLink, StoredPaths
from podrace.track.course import NONE
from podrace.track.decode.findings import Findings, UnraceableError
from podrace.track.decode.lane_names import NAMINGS, InList, InSection, LaneNumbers, Naming
from podrace.track.decode.link_fit import Fit, LinkFitter


class LinkLanes(NamedTuple):
    fit: Fit
    lanes: list[int]
    measured: int


def settle_link_lanes(
    stored: StoredPaths, numbers: LaneNumbers, findings: Findings
) -> list[LinkLanes]:
    """Each link's lanes, under the reading that holds for all links and fits them best."""
    fitter = LinkFitter(stored, numbers)
    sections = [fitter.sections_near(link) for link in range(len(stored.links))]
    best: tuple[float, Naming, Naming | InList, list[LinkLanes]] | None = None
    furthest = 0
    for listing, measuring in _readings():
        links: list[LinkLanes] = []
        for index, link in enumerate(stored.links):
            needs_section = isinstance(listing, InSection) or isinstance(measuring, InSection)
            options = [
                LinkLanes(fit, *named)
                for section in (sections[index] if needs_section else [NONE])
                if (named := _name_lanes(link, listing, measuring, section, numbers))
                and not any(fitter.is_disabled(lane) for lane in named[0])
                and (fit := fitter.fit(index, named[1]))
            ]
            if not options:
                break
            links.append(min(options, key=lambda option: option.fit.end_gaps))
        furthest = max(furthest, len(links))
        misfit = sum(link.fit.misfit for link in links)
        if len(links) == len(stored.links) and (best is None or misfit < best[0]):
            best = (misfit, listing, measuring, links)
    if best is None:
        raise UnraceableError(
            f"link {furthest}: under no reading of its lane numbers does a lane run between its"
            " nodes with a point for each value"
        )
    findings.read_as("a link's lanes", str(best[1]))
    findings.read_as("the lane with a link's values", str(best[2]))
    return best[3]


def _readings() -> list[tuple[Naming, Naming | InList]]:
    """Pairs for a link's list of lanes and its measured lane; the likelier first, to win ties."""
    measurings: list[Naming | InList] = [InList(0), InList(1), *NAMINGS]
    alike: list[tuple[Naming, Naming | InList]] = [(naming, naming) for naming in NAMINGS]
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
