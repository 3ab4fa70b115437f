"""Finds each computer car's lane in each section: as recorded, or else by R3's guess."""

import numpy as np
from numpy.typing import NDArray

from podrace.replay.drive import History
from podrace.replay.trace.frames import Frames
from podrace.replay.trace.reader import Trace
from podrace.rules.tracker import is_allowed
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints
from podrace.track.course import NONE, Course
from podrace.track.geometry import dots, in_units

GUESS_SAMPLES = 20
# Those 20 samples took two seconds. A faster recorder's are spread over as long.
GUESS_SPAN = 2 * ONE


class LaneFinder:
    def __init__(self, trace: Trace, course: Course) -> None:
        self._trace, self._course = trace, course
        self._lanes, self._sections = course.lanes.lanes, course.lanes.sections
        self._points = in_units(course.lanes.lane_points)
        self._allowed: dict[int, Ints] = {}
        widest = self._sections["lane_count"].max(initial=0)
        self._counts_within_section = not (trace.optional.get("lane", np.zeros(1)) >= widest).any()
        self.guesses = 0  # that could change where a tracker starts

    def lanes(self, survey: History, frames: Frames) -> NDArray[np.int32]:
        """`Move.lane` for each frame and car. `survey` tells when each entered which section."""
        lanes = np.full((len(frames.clocks) - 1, len(self._trace.numbers)), NONE, np.int32)
        for car, rows in enumerate(self._trace.rows_of):
            taken, laps = survey["lane"][:, car], survey["lap"][:, car]
            entries = np.flatnonzero((np.diff(taken) != 0) | (np.diff(laps) > 0))
            entries = entries[taken[entries + 1] != NONE]
            if survey.drive.start.cars[car].is_player or len(entries) == 0:
                continue
            clocks = survey.clocks[entries]
            sections = self._lanes["section"][taken[entries + 1]].tolist()
            times = self._trace.times[rows]
            firsts = np.searchsorted(times, np.append(clocks, times[-1]), "right")
            chosen = [
                self._lane(section, rows[first:], times[first:], end - first)
                for section, first, end in zip(sections, firsts, firsts[1:], strict=False)
            ]
            # Each holds from half-way since the last, since placing a crossing shifts its frame.
            halves = (clocks[:-1] + clocks[1:]) // 2
            lanes[:, car] = np.array(chosen)[np.searchsorted(halves, frames.clocks[:-1])]
        return lanes

    def _lane(self, section: int, rows: Ints, times: Ints, inside: int) -> int:
        """`rows` are the car's from its entry on, and the first `inside` are in the section."""
        first, count = self._sections[section].first_lane, self._sections[section].lane_count
        if inside and "lane" in self._trace.optional:
            lane = self._trace.optional["lane"][rows[inside // 2]]
            lane += first if self._counts_within_section else 0
            if first <= lane < first + count and self._lanes[int(lane)].entry != NONE:
                return int(lane)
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
