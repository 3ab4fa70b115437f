"""Sends cues to the sound process, and never makes the game wait for it."""

import logging
import queue
import subprocess
import threading
from contextlib import suppress

import msgspec

from podrace.game.child import start_module
from podrace.game.sound.cues import CarSound, Cue, Effect

_MOST_CUES_WAITING = 16
_SECONDS_TO_FINISH = 1.0

log = logging.getLogger(__name__)


class Sound:
    """During a frame, `play` effects and set `cars`; at its end, `send` them."""

    def __init__(self) -> None:
        self.cars: list[CarSound] = []
        self._effects: list[tuple[Effect, float]] = []
        self._cues: queue.SimpleQueue[Cue | None] = queue.SimpleQueue()
        self._speaker = start_module("podrace.game.sound.speaker")
        threading.Thread(target=self._feed, daemon=True).start()

    def play(self, effect: Effect, strength: float = 1.0) -> None:
        self._effects.append((effect, strength))

    def send(self, volume: float) -> None:
        if self._cues.qsize() < _MOST_CUES_WAITING:
            self._cues.put(Cue(volume, self.cars, self._effects))
        self.cars, self._effects = [], []

    def close(self) -> None:
        self._cues.put(None)
        try:
            self._speaker.wait(_SECONDS_TO_FINISH)
        except subprocess.TimeoutExpired:
            self._speaker.kill()
            self._speaker.wait()

    def _feed(self) -> None:
        assert self._speaker.stdin
        with suppress(OSError), self._speaker.stdin as pipe:
            while cue := self._cues.get():
                pipe.write(msgspec.json.encode(cue) + b"\n")
                pipe.flush()
            return
        if self._speaker.wait() > 0:
            log.info("There is no sound device, so the game is silent.")
