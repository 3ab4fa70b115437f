"""Simulates a recorded race again from its controls, and compares digests."""

from typing import cast

import numpy as np

from podrace.replay.comparison import Comparison, Difference
from podrace.replay.drive import Stretch
from podrace.replay.recording.columns import CONTROL_SCALES
from podrace.replay.recording.describe import entrants_of, physics_fingerprint
from podrace.replay.recording.reader import Recording
from podrace.rules.clock import FRAME_LENGTH
from podrace.sim.race import Race
from podrace.sim.state import Controls
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Table

_OTHER_PHYSICS = (
    "Simulating again: the recording was made with other physics, so its controls no longer give"
    " the same race."
)


class Simulation:
    """Stops at the first digest that differs, since nothing after it can agree."""

    def __init__(self, recording: Recording) -> None:
        header = recording.header
        self._is_same_physics = header.physics == physics_fingerprint()
        self._matched = self._compared = 0
        self._difference: Difference | None = None
        self._computers = [car for car, stored in enumerate(header.cars) if not stored.player]
        self._race: Race | None = None
        try:
            self._race = Race(recording.track, header.race_settings(), entrants_of(header))
        except InputError:
            if self._is_same_physics:
                raise

    def follow(self, stretch: Stretch) -> None:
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
        if (digest := race.digest()) == stretch.digest:
            self._matched += 1
        else:
            time = race.frame * FRAME_LENGTH / ONE
            self._difference = Difference(time, None, "digest", stretch.digest, digest)
            self._race = None

    def report(self, comparison: Comparison, untested: list[str]) -> None:
        if self._matched < self._compared and not self._is_same_physics:
            untested.append(_OTHER_PHYSICS)
            return
        comparison.count("digest", self._matched, self._compared)
        if self._difference:
            comparison.differ(self._difference)


def _script(stretch: Stretch) -> Table[Controls]:
    script = np.zeros(stretch.moves.shape, Controls.dtype)
    for field, scale in CONTROL_SCALES.items():
        script[field] = stretch.recorded.get(f"control.{field}", 0) / scale
    return cast("Table[Controls]", script)
