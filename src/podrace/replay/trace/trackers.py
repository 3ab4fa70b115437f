"""Where a trace's trackers start, and each computer car's lane in each section (R3)."""

import numpy as np
from numpy.typing import NDArray

from podrace.replay.drive import Drive, History
from podrace.replay.loops import locate
from podrace.replay.trace.timing import STAMP_SLACK, Frames
from podrace.replay.trace.trace_file import TRACKER, Trace
from podrace.rules.arithmetic import Vector
from podrace.rules.gates import plane_distance
from podrace.rules.relocation import relocate
from podrace.rules.state import Standings
from podrace.rules.tracker import is_allowed, set_tracker
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints
from podrace.track.course import LAP_LINE, NONE, Course, Paths, gate_events
from podrace.track.geometry import dots, in_units, lengths, points_of
from podrace.track.model import Track

# Later or further than this, the first sample is not of the start.
_LATEST_START = ONE
_FURTHEST_FROM_GRID = 50.0
_BESIDE_THE_LINE = 25 * ONE
_SAME_STRETCH = 100 * ONE

GUESS_SAMPLES = 20
# Those 20 samples took two seconds. A faster recorder's are spread over as long.
GUESS_SPAN = 2 * ONE


def settle_start(trace: Trace, drive: Drive) -> bool:
    """Puts `drive.start` where the trace begins, and says whether the race was under way."""
    course, standings = drive.course, drive.start
    from_grid = from_the_grid(drive.track, drive.settings.reverse, drive.grid / ONE)
    under_way = bool(drive.clock > _LATEST_START or from_grid > _FURTHEST_FROM_GRID)
    # On the grid, trackers start as they do in a race.
    if under_way or standings.cars["lap"].any():
        _place_trackers(course, standings, drive.grid)
    if under_way:
        _leave_forbidden_links(course, standings, drive.grid)
        _take_first_sample(trace, standings, course.paths)
    return under_way


def from_the_grid(track: Track, reverse: bool, positions: Floats) -> float:
    """How far the furthest of these cars is from any slot."""
    slots = track.direction(reverse).grid[:, 0]
    return float(lengths(positions[:, None] - slots).min(axis=1).max())


def _place_trackers(course: Course, standings: Standings, positions: Ints) -> None:
    """The rules start every tracker before the lap line, but a car may be just beyond it."""
    paths, values = course.paths, course.paths.points["value"]
    for car, point in enumerate(locate(paths, positions / ONE).tolist()):
        if point == NONE:
            continue
        position = tuple(positions[car].tolist())
        if min(values[point], paths.lap_length - values[point]) < _BESIDE_THE_LINE:
            if not _is_beyond_the_line(course, position):
                continue
            point = relocate(paths, int(values.argmax()), position, (0, 0, 0))
        set_tracker(paths, standings.cars[car], point)


def _is_beyond_the_line(course: Course, position: Vector) -> bool:
    for gate in course.gates.quads:
        for is_along in (True, False):
            if any(action == LAP_LINE for action, _ in gate_events(course.gates, gate, is_along)):
                return bool(plane_distance(gate, *position) >= 0) == is_along
    return False


def _leave_forbidden_links(course: Course, standings: Standings, positions: Ints) -> None:
    """As in R3, a computer car's tracker stays off links that no allowed lane uses."""
    points, lanes = course.paths.points, course.lanes.lanes[course.lanes.lanes["entry"] != NONE]
    links = points["link"][lanes["entry"]]
    forbidden = np.setdiff1d(links, links[[is_allowed(lane) for lane in lanes]])
    for car, position in zip(standings.cars, positions, strict=True):
        if car.link in forbidden and not car.is_player:
            is_level = np.abs(points["value"] - car.value) < _SAME_STRETCH
            others = np.flatnonzero(is_level & ~np.isin(points["link"], forbidden))
            if len(others):
                distances = lengths((points_of(points[others]) - position) / ONE)
                set_tracker(course.paths, car, int(others[distances.argmin()]))


def _take_first_sample(trace: Trace, standings: Standings, paths: Paths) -> None:
    cars, laps = standings.cars, standings.race[0].laps
    rows = [own[np.argmax(trace.times[own] >= 0)] for own in trace.rows_of]
    first = {name: np.nan_to_num(column[rows]) for name, column in trace.optional.items()}
    if all(name in trace.optional for name in TRACKER):
        for car, link, point in zip(cars, *(trace.optional[n][rows] for n in TRACKER), strict=True):
            if link < len(paths.links) and point < paths.links[int(link)].point_count:
                set_tracker(paths, car, paths.links[int(link)].first_point + int(point))
    passed = (cars["value"][:, None] <= paths.legs["highest"][1:]).sum(axis=1)
    checkpoints = first.get("checkpoint", passed * (cars["path_point"] != NONE))
    has_begun = "checkpoint" in first and checkpoints > 0
    cars["lap"][:] = np.clip(first.get("lap", has_begun), 0, laps + 1)
    cars["checkpoint"][:] = np.clip(checkpoints, 0, len(paths.legs) - 1) * (cars["lap"] > 0)
    cars["finished"][:] = cars["lap"] > laps
    standings.race["finishers"][:] = cars["finished"].sum()
    if sorted(first.get("place", [])) == list(range(1, len(cars) + 1)):
        cars["place"][:] = first["place"]
        standings.order[:] = np.argsort(cars["place"])


class LaneFinder:
    def __init__(self, trace: Trace, course: Course) -> None:
        self._trace, self._course = trace, course
        self._lanes, self._sections = course.lanes.lanes, course.lanes.sections
        self._points = in_units(course.lanes.lane_points)
        self._allowed: dict[int, Ints] = {}
        widest = self._sections["lane_count"].max(initial=0)
        self._counts_within_section = not (trace.optional.get("lane", np.zeros(1)) >= widest).any()
        self.guesses = 0  # that could change where a tracker starts
        self.unusable = 0  # of the recorded lanes

    def take_first_lanes(self, start: Standings) -> None:
        """The grid's lanes decide nothing, but are shown."""
        for car, rows in zip(start.cars, self._trace.rows_of, strict=True):
            if car.lane != NONE:
                lane = self._recorded(self._lanes[car.lane].section, rows[0])
                car.lane = car.lane if lane == NONE else lane

    def lanes(self, survey: History, frames: Frames) -> NDArray[np.int32]:
        """`Move.lane` for each frame and car. `survey` tells when each entered which section."""
        lanes = np.full((len(frames.clocks) - 1, len(self._trace.numbers)), NONE, np.int32)
        for car, rows in enumerate(self._trace.rows_of):
            taken, laps = survey["lane"][:, car], survey["lap"][:, car]
            entries = np.flatnonzero((np.diff(taken) != 0) | (np.diff(laps) > 0))
            entries = entries[taken[entries + 1] != NONE]
            if car in survey.drive.players or len(entries) == 0:
                continue
            clocks = survey.clocks[entries]
            sections = self._lanes["section"][taken[entries + 1]].tolist()
            times = self._trace.times[rows]
            firsts = np.searchsorted(times, np.append(clocks, times[-1]), "right")
            chosen = [
                self._lane(section, rows[first:], times[first:], end - first)
                for section, first, end in zip(sections, firsts, firsts[1:], strict=False)
            ]
            # Each holds from a little early, since placing a crossing shifts its frame; but no
            # earlier, since a car may back over the last section's gate and enter that again.
            early = times[np.maximum(firsts[1:-1] - 2, 0)] - STAMP_SLACK
            starts = np.maximum((clocks[:-1] + clocks[1:]) // 2, early)
            lanes[:, car] = np.array(chosen)[np.searchsorted(starts, frames.clocks[:-1])]
        return lanes

    def _lane(self, section: int, rows: Ints, times: Ints, inside: int) -> int:
        """`rows` are the car's from its entry on, and the first `inside` are in the section."""
        if inside and "lane" in self._trace.optional:
            if (lane := self._recorded(section, rows[inside // 2])) != NONE:
                return lane
            self.unusable += int(self._trace.optional["lane"][rows[inside // 2]] >= 0)
        allowed = self._allowed_lanes(section)
        if len(allowed) == 0 or len(rows) == 0:
            return NONE
        if inside and "link" in self._trace.optional:
            links = self._course.paths.points["link"][self._lanes["entry"][allowed]]
            on_link = allowed[links == self._trace.optional["link"][rows[inside // 2]]]
            if len(on_link):
                return int(on_link[0])
        self.guesses += 1
        count = max(GUESS_SAMPLES, int(np.searchsorted(times, times[0] + GUESS_SPAN)))
        count = min(count, max(inside, 1))
        driven = self._trace.positions[rows[: count : max(count // GUESS_SAMPLES, 1)]]
        return int(min(allowed, key=lambda lane: self._misfit(lane, driven)))

    def _recorded(self, section: int, row: int) -> int:
        """The row's lane, if that is a usable one of the section; or NONE."""
        first, count = self._sections[section].first_lane, self._sections[section].lane_count
        lane = self._trace.optional["lane"][row] if "lane" in self._trace.optional else np.nan
        lane += first if self._counts_within_section else 0
        is_usable = first <= lane < first + count and self._lanes[int(lane)].entry != NONE
        return int(lane) if is_usable else NONE

    def _allowed_lanes(self, section: int) -> Ints:
        """Those that P7 allows; none where all of them start the tracker at one point."""
        if section not in self._allowed:
            lanes = np.flatnonzero(self._lanes["section"] == section)
            lanes = lanes[[is_allowed(self._lanes[int(lane)]) for lane in lanes]]
            is_choice = len(set(self._lanes["entry"][lanes])) > 1
            self._allowed[section] = lanes if is_choice else lanes[:0]
        return self._allowed[section]

    def _misfit(self, lane: int, driven: Floats) -> float:
        """The sum of squared distances from the positions to the lane."""
        first, count = self._lanes[lane].first_point, self._lanes[lane].point_count
        points = self._points[first : first + count]
        steps = np.diff(points, axis=0, append=points[-1:])
        offsets = driven[:, None] - points
        shares = np.clip(dots(offsets, steps) / np.maximum(dots(steps, steps), 1e-9), 0, 1)
        gaps = offsets - shares[..., None] * steps
        return float(dots(gaps, gaps).min(axis=1).sum())
