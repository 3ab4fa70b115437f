"""A recording's answers: compared with the rules' and a new simulation's, or shown in our place."""

import numpy as np

from podrace.replay.comparison import Comparison, Difference
from podrace.replay.drive import Drive, FrameBlock, RuledBlock
from podrace.replay.recording.columns import CONTROL_SCALES, RECORD_FIELDS, state_digest
from podrace.replay.recording.header import Header
from podrace.replay.recording.recording_file import Recording
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.rules.state import Standings
from podrace.sim.race import Race
from podrace.sim.settings import FRAME_SECONDS
from podrace.sim.state import Controls
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, ONE
from podrace.support.records import Ints
from podrace.track.course import NONE

# Fields in 16.16, which are reported in seconds or units.
_FIXED_FIELDS = ("value", "crossed_at", "best_lap", "total", "wrong_way_time")


def compare_frames(comparison: Comparison, ruled: RuledBlock, first_sample: int) -> None:
    """Every field must match in its own frame."""
    columns = ruled.block.recorded
    for field in (field for field in (*RECORD_FIELDS, "order") if field in columns):
        is_order = field == "order"
        recorded, computed = columns[field], ruled.order if is_order else ruled.cars[field]
        differs = recorded != computed
        counted = differs.any(axis=1) if is_order else differs
        comparison.count(field, misses := int(np.count_nonzero(counted)), counted.size)
        if misses:
            frames, slots = np.nonzero(differs)
            cars = computed[frames, slots] if is_order else slots
            at = frames[0] if is_order else (frames[0], slots[0])
            values = np.array([recorded[at], computed[at]])
            shown = (values / ONE if field in _FIXED_FIELDS else values).tolist()
            first = Difference(int(ruled.clocks[frames[0]]) / ONE, int(cars[0]), field, *shown)
            comparison.differ(first, first_sample + frames, cars)


class RecordedStandings:
    """For showing a race that other rules decided. Each block is to be added, in order."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._per_lap = drive.course.gates.checkpoints + 1
        # At the start of each block: the stamps, and how many of each car's hold.
        self._starts = [(drive.start.stamps, np.zeros(len(drive.drivers), np.int64))]

    def add(self, block: FrameBlock) -> None:
        self._check(block.recorded)
        self._starts.append(self._stamps(-1, block, len(block.lengths)))

    def show(self, standings: Standings, index: int, block: FrameBlock, frames: int) -> None:
        """Makes the standings what they were after so many frames of block `index`."""
        for field in RECORD_FIELDS:
            standings.cars[field][:] = block.recorded[field][frames - 1]
        standings.order[:] = block.recorded["order"][frames - 1]
        standings.race["finishers"][:] = standings.cars["finished"].sum()
        standings.stamps[:] = self._stamps(index, block, frames)[0]

    def _stamps(self, index: int, block: FrameBlock, frames: int) -> tuple[Ints, Ints]:
        """None is stored, but each is `crossed_at` in the frame that its split ended."""
        (stamps, done_before), columns = self._starts[index], block.recorded
        stamps = stamps.copy()
        done = (columns["lap"][:frames] - 1) * self._per_lap + columns["checkpoint"][:frames]
        done = np.vstack([done_before, np.maximum(done, 0)])
        for frame, car in np.argwhere(done[1:] > done[:-1]).tolist():
            stamps[car, done[frame, car] : done[frame + 1, car]] = columns["crossed_at"][frame, car]
        return stamps, done[-1]

    def _check(self, columns: dict[str, Ints]) -> None:
        """Whatever draws the standings uses them as indices."""
        drive, cars = self._drive, len(self._drive.drivers)
        paths = drive.course.paths
        ranges = dict.fromkeys(RECORD_FIELDS, (-2 * LARGEST - 2, 2 * LARGEST + 2)) | {
            "lap": (0, int(drive.start.race[0].laps) + 1),
            "checkpoint": (0, self._per_lap - 1),
            "place": (1, cars),
            "order": (0, cars - 1),
            "lane": (NONE, len(drive.course.lanes.lanes) - 1),
            "link": (NONE, len(paths.links) - 1),
            "path_point": (NONE, len(paths.points) - 1),
        }
        for field, (lowest, highest) in ranges.items():
            column = columns.get(field)
            if column is None or column.min() < lowest or column.max() > highest:
                raise InputError(drive.path, f"is damaged: '{field}' is missing or out of range")
        if (np.take_along_axis(columns["place"], columns["order"], 1) != np.arange(cars) + 1).any():
            raise InputError(drive.path, "is damaged: its places and its order disagree")


def why_not_simulated(header: Header) -> str | None:
    """Its digests are of the bodies and the standings, so they need both versions."""
    for what, recorded, ours in (
        ("physics", header.physics_version, PHYSICS_VERSION),
        ("rules", header.rules_version, RULES_VERSION),
    ):
        if recorded != ours:
            return f"it was raced under version {recorded} of the {what}, and this is {ours}"
    return None


class Simulation:
    """Races again from the controls, up to the first digest that differs: none after it agrees."""

    def __init__(self, recording: Recording) -> None:
        settings, cars = recording.header.race_settings(), recording.header.cars
        self._race: Race | None = Race(recording.track, settings, [car.entrant() for car in cars])

    def follow(self, comparison: Comparison, block: FrameBlock) -> None:
        if (race := self._race) is None:
            comparison.count("digest", 1, 1)
            return
        script = Controls.table(block.moves.shape)
        for field, scale in CONTROL_SCALES.items():
            script[field][:] = block.recorded.get(f"control.{field}", 0) / scale
        is_driven = np.vstack([race.controls["autopilot"], script["autopilot"]]) == 0
        if is_driven[:, race.standings.cars["is_player"] == 0].any():
            # Someone drove a computer's car, which a script does not reach.
            for controls in script:
                race.controls[:] = controls
                race.step()
        else:
            race.step(len(script), script=script)
        digest, time = state_digest(race.bodies, race.standings.cars), race.frame * FRAME_SECONDS
        if digest != block.digest:
            self._race = None
        comparison.check(Difference(time, None, "digest", block.digest, digest), bool(self._race))
