"""A recording's answers: compared with the rules' and a new simulation's, or shown in our place."""

from typing import cast

import numpy as np

from podrace.files.car_file import Car, CarLook, CarSettings
from podrace.replay.comparison import Comparison, Difference, shown
from podrace.replay.drive import Drive, FrameBlock, RuledBlock
from podrace.replay.recording.columns import CONTROL_SCALES, RECORD_FIELDS, state_digest
from podrace.replay.recording.header import Header, StoredCar
from podrace.replay.recording.recording_file import Recording
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.state import Standings
from podrace.sim.entrants import Entrant, known_behaviour
from podrace.sim.race import Race
from podrace.sim.state import Controls
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, ONE
from podrace.support.records import Ints, Table
from podrace.track.course import NONE


def compare_frames(comparison: Comparison, outcome: RuledBlock, first_sample: int) -> None:
    """Every field must match in its own frame."""
    columns = outcome.stretch.recorded
    for field in (field for field in (*RECORD_FIELDS, "order") if field in columns):
        is_order = field == "order"
        recorded, computed = columns[field], outcome.order if is_order else outcome.cars[field]
        differs = recorded != computed
        counted = differs.any(axis=1) if is_order else differs
        misses = np.count_nonzero(counted)
        comparison.count(field, counted.size - misses, counted.size)
        if misses == 0:
            continue
        frames, slots = np.nonzero(differs)
        cars = computed[frames, slots] if is_order else slots
        comparison.mark(field, first_sample + frames, cars)
        values = [
            each[frames[0]].tolist() if is_order else shown(field, each[frames[0], slots[0]])
            for each in (recorded, computed)
        ]
        time = int(outcome.clocks[frames[0]]) / ONE
        comparison.differ(Difference(time, int(cars[0]), field, *values))


class RecordedStandings:
    """For showing a race that other rules decided. Each stretch is to be added, in order."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._per_lap = drive.course.gates.checkpoints + 1
        # At the start of each stretch: the stamps, and how many of each car's hold.
        self._starts = [(drive.start.stamps, np.zeros(len(drive.drivers), np.int64))]

    def add(self, stretch: FrameBlock) -> None:
        self._check(stretch.recorded)
        self._starts.append(self._stamps(-1, stretch, len(stretch.lengths)))

    def show(self, standings: Standings, index: int, stretch: FrameBlock, frames: int) -> None:
        """Makes the standings what they were after so many frames of stretch `index`."""
        for field in RECORD_FIELDS:
            standings.cars[field][:] = stretch.recorded[field][frames - 1]
        standings.order[:] = stretch.recorded["order"][frames - 1]
        standings.race["finishers"][:] = standings.cars["finished"].sum()
        standings.stamps[:] = self._stamps(index, stretch, frames)[0]

    def _stamps(self, index: int, stretch: FrameBlock, frames: int) -> tuple[Ints, Ints]:
        """None is stored, but each is `crossed_at` in the frame that its split ended."""
        (stamps, done_before), columns = self._starts[index], stretch.recorded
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
    """Stops at the first digest that differs, since nothing after it can agree."""

    def __init__(self, recording: Recording) -> None:
        header = recording.header
        self._matched = self._compared = 0
        self._difference: Difference | None = None
        self._computers = [car for car, stored in enumerate(header.cars) if not stored.player]
        self._race: Race | None = Race(recording.track, header.race_settings(), entrants_of(header))

    def follow(self, stretch: FrameBlock) -> None:
        self._compared += 1
        if (race := self._race) is None:
            return
        script = _script(stretch)
        own = np.vstack([race.controls["autopilot"], script["autopilot"]])[:, self._computers]
        if own.all():
            race.step(len(script), script=script)
        else:
            # Someone drove a computer's car, which a script does not reach.
            for controls in script:
                race.controls[:] = controls
                race.step()
        if (digest := state_digest(race.bodies, race.standings)) == stretch.digest:
            self._matched += 1
        else:
            time = race.frame * FRAME_LENGTH / ONE
            self._difference = Difference(time, None, "digest", stretch.digest, digest)
            self._race = None

    def report(self, comparison: Comparison) -> None:
        comparison.count("digest", self._matched, self._compared)
        if self._difference:
            comparison.differ(self._difference)


def _script(stretch: FrameBlock) -> Table[Controls]:
    script = np.zeros(stretch.moves.shape, Controls.dtype)
    for field, scale in CONTROL_SCALES.items():
        script[field] = stretch.recorded.get(f"control.{field}", 0) / scale
    return cast("Table[Controls]", script)


def entrants_of(header: Header) -> list[Entrant]:
    """With cars that drive as recorded, but have no look."""
    return [
        Entrant(
            stored.driver,
            _car(stored),
            stored.player,
            stored.level,
            known_behaviour(stored.behaviour),
        )
        for stored in header.cars
    ]


def _car(stored: StoredCar) -> Car:
    settings, wheels = CarSettings._make(stored.settings), np.array(stored.wheel_positions)
    return Car(stored.model, settings, wheels, stored.wheel_radius, CarLook([], [], []))
