"""Simulates a recorded race again from its controls, and compares digests."""

from typing import cast

import numpy as np

from podrace.replay.comparison import Comparison, Difference
from podrace.replay.drive import Stretch
from podrace.replay.recording.columns import CONTROL_SCALES, state_digest
from podrace.replay.recording.describe import entrants_of
from podrace.replay.recording.header import Header
from podrace.replay.recording.reader import Recording
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.rules.clock import FRAME_LENGTH
from podrace.sim.race import Race
from podrace.sim.state import Controls
from podrace.support.fixed import ONE
from podrace.support.records import Table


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


def _script(stretch: Stretch) -> Table[Controls]:
    script = np.zeros(stretch.moves.shape, Controls.dtype)
    for field, scale in CONTROL_SCALES.items():
        script[field] = stretch.recorded.get(f"control.{field}", 0) / scale
    return cast("Table[Controls]", script)
