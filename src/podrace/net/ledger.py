"""The confirmed controls of a race. With its start, they decide everything in it.

A player's frame is three bytes: the steering, or 0 for a computer driver; the throttle, under the
handbrake's bit; and the brake, under the rescue's bit. Any three bytes are lawful controls.
"""

import math
from typing import cast

import numpy as np

from podrace.net.messages import Start
from podrace.sim.state import CONTROL_STEPS, Controls
from podrace.support.records import Ints, Table

CONTROL_BYTES = 3

_TOP_BIT = 128
AUTOPILOT = bytes(CONTROL_BYTES)
AT_REST = bytes([_TOP_BIT, 0, 0])


def packed(controls: Controls) -> bytes:
    """What the controls say, whoever works them."""

    def steps(level: float, lowest: float) -> int:
        level = 0.0 if math.isnan(level) else min(max(level, lowest), 1.0)
        return math.floor(level * CONTROL_STEPS + 0.5)

    throttle = steps(controls.throttle, 0) + _TOP_BIT * bool(controls.handbrake)
    brake = steps(controls.brake, 0) + _TOP_BIT * bool(controls.rescue)
    return bytes([_TOP_BIT + steps(controls.steer, -1), throttle, brake])


def held(controls: bytes) -> bytes:
    """The same players' controls a frame later, if nobody moves: a rescue is asked for once."""
    kept = bytearray(controls)
    kept[2::CONTROL_BYTES] = bytes(brake % _TOP_BIT for brake in kept[2::CONTROL_BYTES])
    return bytes(kept)


def _meanings() -> Ints:
    """[place in a player's frame, byte, field]: the bits that it sets in a row of `Controls`."""
    top, rest = np.divmod(byte := np.arange(256), _TOP_BIT)
    steer = np.where(byte == 0, 0, byte - _TOP_BIT) / CONTROL_STEPS
    tables = [
        Controls.table(256, steer=steer, autopilot=byte == 0),
        Controls.table(256, throttle=rest / CONTROL_STEPS, handbrake=top),
        Controls.table(256, brake=rest / CONTROL_STEPS, rescue=top),
    ]
    return np.array([each.view(np.int64).reshape(256, -1) for each in tables])


_MEANINGS = _meanings()
_PLACES = np.arange(CONTROL_BYTES)


class Ledger:
    """It only grows, so one thread can add to it while another reads."""

    def __init__(self, start: Start) -> None:
        self.start = start
        self.players = [car for car, slot in enumerate(start.grid) if slot.player]
        self.row_bytes = CONTROL_BYTES * len(self.players)
        self.digests: list[str] = []  # after each FRAMES_PER_DIGEST frames
        self.last_digest: str | None = None  # once the race is over
        self._rows = bytearray()

    @property
    def frames(self) -> int:
        return len(self._rows) // self.row_bytes

    def add(self, first: int, rows: bytes) -> None:
        """Takes those that are new, unless a gap lies before them."""
        if first <= self.frames:
            self._rows += rows[(self.frames - first) * self.row_bytes :]

    def rows(self, first: int, end: int) -> bytes:
        return bytes(self._rows[first * self.row_bytes : end * self.row_bytes])

    def script(self, rows: bytes) -> Table[Controls]:
        """The rows as `Race.step` takes them."""
        players = np.frombuffer(rows, np.uint8).reshape(-1, len(self.players), CONTROL_BYTES)
        script = np.zeros((len(players), len(self.start.grid), _MEANINGS.shape[2]), np.int64)
        script[:, self.players] = _MEANINGS[_PLACES, players].sum(axis=2)
        return cast("Table[Controls]", script.view(Controls.dtype)[..., 0])
