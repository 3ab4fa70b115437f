"""Runs a race's fixed steps against the real clock (N6), whatever the frame rate."""

from collections.abc import Callable

from podrace.game.scene.bodies import between
from podrace.rules.clock import (
    COUNTDOWN_REAL_SECONDS,
    FRAME_LENGTH,
    LONGEST_FRAME,
    TICKS_PER_REAL_MILLISECOND,
)
from podrace.sim.race import Race
from podrace.sim.state import Body
from podrace.support.fixed import ONE
from podrace.support.records import Table

_TICKS_PER_REAL_SECOND = 1000 * TICKS_PER_REAL_MILLISECOND


class Pace:
    def __init__(self, race: Race, countdown: float = COUNTDOWN_REAL_SECONDS) -> None:
        self.race = race
        self._ticks = -countdown * _TICKS_PER_REAL_SECOND
        self._steps = 0
        self._before = race.bodies.copy()

    @property
    def seconds(self) -> float:
        """On the game's clock, from the start signal."""
        return self._ticks / ONE

    def advance(self, real_seconds: float, step: Callable[[], object]) -> None:
        """Calls `step` until the race is at or just past the clock. A stall loses real time."""
        self._ticks += min(real_seconds * _TICKS_PER_REAL_SECOND, LONGEST_FRAME)
        while self._steps * FRAME_LENGTH < self._ticks:
            self._before[:] = self.race.bodies
            step()
            self._steps += 1

    def bodies(self) -> Table[Body]:
        """Where the cars are at the clock, between the last two steps."""
        share = 1 - (self._steps - max(self._ticks, 0) / FRAME_LENGTH)
        return between(self._before, self.race.bodies, share)
