"""The sound process: plays the cues that arrive on standard input, one JSON line each.

It has an interpreter to itself, so no slow frame or loading track can starve the device.
Its arguments are music files, which it plays in turn, for ever.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import msgspec
import numpy as np
import pygame
from pygame._sdl2.mixer import set_post_mix  # type: ignore[import-not-found]

from podrace.game.sound.cues import Cue
from podrace.game.sound.synthesiser import RATE, Synthesiser

_BLOCK_FRAMES = 1024
_FADE_SECONDS = 0.15
_FLOAT_SAMPLES = 32
_MUSIC_FADE_MILLISECONDS = 1500


def main() -> None:
    synthesiser = Synthesiser()
    turn = threading.Lock()

    def fill(_: object, block: memoryview) -> None:
        """SDL's mixer has put the music in the block."""
        samples = np.frombuffer(block, np.float32).reshape(-1, 2)
        with turn:
            samples[:] = synthesiser.render(len(samples), samples.astype(np.float64))

    try:
        pygame.mixer.init(RATE, _FLOAT_SAMPLES, 2, _BLOCK_FRAMES, allowedchanges=0)
    except pygame.error:
        sys.exit("no sound device")
    jukebox = _Jukebox(sys.argv[1:])
    # From here on, only `queue` is safe: other calls hold the GIL and wait for `fill`.
    set_post_mix(fill)
    try:
        for line in sys.stdin.buffer:
            cue = msgspec.json.decode(line, type=Cue)
            with turn:
                synthesiser.take(cue)
            jukebox.keep_playing()
    finally:
        with turn:
            synthesiser.take(Cue(0.0, [], []))
        time.sleep(_FADE_SECONDS)
        # Closing the device would hold the GIL while waiting for `fill`, which needs it.
        os._exit(0)


class _Jukebox:
    """One file plays while the next is queued. Those that do not open are passed over."""

    def __init__(self, files: list[str]) -> None:
        self._files = deque(files)
        # The mixer reports the end of a file only as an event, and events need a video driver.
        os.environ["SDL_VIDEODRIVER"] = "dummy"
        os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"
        pygame.display.init()
        pygame.mixer.music.set_endevent(pygame.USEREVENT)
        if self._open_next(pygame.mixer.music.load):
            loops = -1 if len(self._files) == 1 else 0
            pygame.mixer.music.play(loops, fade_ms=_MUSIC_FADE_MILLISECONDS)
            self._open_next(pygame.mixer.music.queue)

    def keep_playing(self) -> None:
        if pygame.event.get(pygame.USEREVENT):
            self._open_next(pygame.mixer.music.queue)

    def _open_next(self, opener: Callable[[str], None]) -> bool:
        while self._files:
            file = self._files.popleft()
            with suppress(pygame.error, OSError):
                opener(file)
                self._files.append(file)
                return True
        return False


if __name__ == "__main__":
    main()
