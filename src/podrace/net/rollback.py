"""A client's two races: one that follows the host's digests, and one that runs ahead on guesses."""

import logging
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from podrace.net.client import Entry
from podrace.net.ledger import AT_REST, AUTOPILOT, CONTROL_BYTES, Ledger, held, packed
from podrace.net.messages import FRAMES_PER_DIGEST
from podrace.rules.clock import FRAMES_PER_SECOND
from podrace.sim.state import FrameLog
from podrace.support.errors import InputError

if TYPE_CHECKING:
    from podrace.replay.recorder import Recorder
    from podrace.sim.race import Race

MOST_GUESSED = 2 * FRAMES_PER_SECOND  # frames; then the race stands still until the host is heard

log = logging.getLogger(__name__)


class CheckedRace:
    """Takes and records only frames whose digest is the host's.

    No state ever comes from the network, since compiled code would trust it. A race that differs
    is set right by running it again from the grid.
    """

    def __init__(self, race: "Race", ledger: Ledger, recorder: "Recorder | None" = None) -> None:
        self.race, self.ledger, self.recorder = race, ledger, recorder
        self.is_whole = False  # it has the host's results
        self.repairs = 0
        self.failure: InputError | None = None  # of the recording
        self._grid = race.snapshot()
        self._log = FrameLog.empty(FRAMES_PER_DIGEST, len(race.entrants))

    def follow(self) -> None:
        ledger = self.ledger
        last_digest = ledger.last_digest  # first, since the ledger grows meanwhile
        for digest in ledger.digests[self.race.frame // FRAMES_PER_DIGEST :]:
            self._run_to(self.race.frame + FRAMES_PER_DIGEST, digest)
        if last_digest and not self.is_whole:
            self._run_to(ledger.frames, last_digest)
            self.is_whole = True

    def close(self) -> None:
        """Ends the recording, at the last frame that was checked."""
        self._record(lambda recorder: recorder.close())

    def _run_to(self, end: int, digest: str) -> None:
        race, ledger, first = self.race, self.ledger, self.race.frame
        script = ledger.script(ledger.rows(first, end))
        count = race.step(len(script), self._log, script)
        if race.digest() != digest:
            self.repairs += 1
            race.restore(self._grid)
            for frame in range(0, first, 1024):
                earlier = ledger.script(ledger.rows(frame, min(frame + 1024, first)))
                race.step(len(earlier), script=earlier)
            race.step(len(script), self._log, script)
        if race.digest() != digest:
            cause = f"comes out differently here than at the host by frame {end}, even when rerun"
            raise InputError("The race", cause)
        self._record(lambda recorder: recorder.add(FrameLog._make(t[:count] for t in self._log)))

    def _record(self, write: "Callable[[Recorder], None]") -> None:
        try:
            if self.recorder:
                write(self.recorder)
        except InputError as error:
            self.failure = error
            log.warning("%s. The race goes on unrecorded.", error)


class Prediction:
    """The race that a player sees. Until the host says, others hold their controls as they were."""

    def __init__(self, race: "Race", entry: Entry, checked: CheckedRace) -> None:
        self.race, self.entry, self.checked = race, entry, checked
        self.car = entry.ledger.start.car
        place = CONTROL_BYTES * entry.ledger.players.index(self.car)
        self._own = slice(place, place + CONTROL_BYTES)
        self._guesses: dict[int, bytes] = {}  # the rows that unconfirmed frames were run with
        self._base = checked.race.snapshot()
        self._log = FrameLog.empty(1, len(race.entrants))

    def correct(self, seconds: float) -> int:
        """Takes in what the host has confirmed. Returns how many steps are due by this time."""
        race, ledger, checked = self.race, self.entry.ledger, self.checked.race
        before = checked.frame
        self.checked.follow()
        if is_stale := checked.frame != before:
            self._base = checked.snapshot()
        confirmed, due = ledger.frames, math.ceil(seconds * FRAMES_PER_SECOND)
        for frame in [frame for frame in self._guesses if frame < confirmed]:
            is_stale |= self._guesses.pop(frame) != ledger.rows(frame, frame + 1)
        # It is too late to ask the player about frames that are confirmed.
        end = max(race.frame, min(confirmed, due))
        if (is_stale or end > race.frame) and checked.frame <= end:
            self._roll_back(checked.frame, confirmed, end)
        return (due if ledger.last_digest else min(due, confirmed + MOST_GUESSED)) - race.frame

    def step(self, imitating: bool = False) -> None:
        """Runs a frame with the player's own row of `race.controls`, and sends that to the host.

        If `imitating`, what a computer driver does in this frame is sent as the player's own.
        """
        race, ledger, frame = self.race, self.entry.ledger, self.race.frame
        controls, confirmed = race.controls[self.car], ledger.frames
        own = AUTOPILOT if imitating or controls.autopilot else packed(controls)
        row = ledger.rows(frame, frame + 1) or self._with_own(self._held(confirmed), own)
        race.step(1, self._log, ledger.script(row))
        if imitating:
            own = packed(self._log.controls[0][self.car])  # type: ignore[index]
        if not ledger.last_digest:
            self._guesses[frame] = self._with_own(row, own)
            self.entry.drive(frame, own)

    def _roll_back(self, base: int, confirmed: int, end: int) -> None:
        ledger, others = self.entry.ledger, self._held(confirmed)
        for frame, row in self._guesses.items():
            self._guesses[frame] = self._with_own(others, row[self._own])
        guessed = (self._guesses.get(frame, others) for frame in range(confirmed, end))
        script = ledger.script(ledger.rows(base, min(confirmed, end)) + b"".join(guessed))
        self.race.restore(self._base)
        self.race.step(len(script), script=script)

    def _held(self, confirmed: int) -> bytes:
        ledger = self.entry.ledger
        if ledger.last_digest or not confirmed:
            return (AUTOPILOT if confirmed else AT_REST) * len(ledger.players)
        return held(ledger.rows(confirmed - 1, confirmed))

    def _with_own(self, row: bytes, own: bytes) -> bytes:
        return row[: self._own.start] + own + row[self._own.stop :]
