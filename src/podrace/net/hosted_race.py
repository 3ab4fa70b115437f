"""The one true race, at the host. It keeps to the clock, whoever is late."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from podrace.net.content import start_of
from podrace.net.ledger import (
    AT_REST,
    AUTOPILOT,
    CONTROL_BYTES,
    FRAMES_PER_DIGEST,
    GAME_SECONDS_PER_REAL,
    Ledger,
    held,
)
from podrace.rules.clock import COUNTDOWN_REAL_SECONDS, FRAMES_PER_SECOND

if TYPE_CHECKING:
    from podrace.sim.race import Race

# In frames.
GRACE = 6  # that a frame waits for controls which are on their way
SILENT_AFTER = 48  # and then a computer driver takes the car
FURTHEST_AHEAD = 256
BETWEEN_RESCUES = FRAMES_PER_SECOND
TIME_TO_FINISH = 60 * FRAMES_PER_SECOND  # after the first player has
MOST_AT_ONCE = 256


@dataclass
class RemoteControls:
    """What one player has sent."""

    waiting: dict[int, bytes] = field(default_factory=dict)  # by frame
    newest: int = -1
    current: bytes = AT_REST
    next_rescue: int = 0

    def add(self, first: int, controls: bytes, next_frame: int) -> None:
        for frame in range(first, first + len(controls) // CONTROL_BYTES):
            one, controls = controls[:CONTROL_BYTES], controls[CONTROL_BYTES:]
            if next_frame <= frame < next_frame + FURTHEST_AHEAD:
                self.waiting.setdefault(frame, one)
            elif self.newest < frame < next_frame:
                self.current = one  # too late for its own frame, but the best there is for the next
            else:
                continue
            self.newest = max(self.newest, frame)

    def is_awaited(self, frame: int) -> bool:
        return 0 < frame - self.newest <= SILENT_AFTER

    def take(self, frame: int) -> bytes:
        if frame - self.newest > SILENT_AFTER:
            self.current = AUTOPILOT
        controls = self.waiting.pop(frame, self.current)
        self.current = held(controls)
        if controls == self.current or frame < self.next_rescue:
            return self.current
        self.next_rescue = frame + BETWEEN_RESCUES
        return controls


class HostedRace:
    def __init__(self, race: "Race", number: int) -> None:
        self._race, self.number = race, number
        self.ledger = Ledger(start_of(race, number))
        self.cars = {race.entrants[car].name: car for car in self.ledger.players}
        self._sources = {car: RemoteControls() for car in self.ledger.players}
        self._starts_at: float | None = None
        self._closes_at: int | None = None

    def count_down(self, now: float) -> None:
        self._starts_at = now + COUNTDOWN_REAL_SECONDS

    def clock(self, now: float) -> float | None:
        """The game's seconds from the start signal, once the countdown has begun."""
        return None if self._starts_at is None else (now - self._starts_at) * GAME_SECONDS_PER_REAL

    def take_controls(self, car: int, first: int, controls: bytes) -> None:
        if car in self._sources:
            self._sources[car].add(first, controls, self._race.frame)

    def advance(self, now: float) -> None:
        """Confirms the frames that are due. With no player left to finish, they all are."""
        race, ledger = self._race, self.ledger
        due = (self.clock(now) or 0) * FRAMES_PER_SECOND
        for frame in range(race.frame, race.frame + MOST_AT_ONCE):
            if race.over:
                ledger.last_digest = race.digest()
                return
            self._retire_finishers()
            awaited = any(source.is_awaited(frame) for source in self._sources.values())
            if self._sources and due <= frame + GRACE * awaited:
                return
            row = b"".join(
                self._sources[car].take(frame) if car in self._sources else AUTOPILOT
                for car in ledger.players
            )
            race.step(script=ledger.script(row))
            ledger.add(frame, row)
            if race.frame % FRAMES_PER_DIGEST == 0:
                ledger.digests.append(race.digest())

    def _retire_finishers(self) -> None:
        race, done = self._race, self._race.done.tolist()
        for car in [car for car in self._sources if done[car]]:
            del self._sources[car]
            if race.standings.cars[car].finished:
                self._closes_at = self._closes_at or race.frame + TIME_TO_FINISH
        if race.frame == self._closes_at:
            self._sources.clear()
