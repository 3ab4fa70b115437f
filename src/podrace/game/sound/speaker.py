"""The sound process: plays the cues that arrive on standard input, one JSON line each.

It has an interpreter to itself, so no slow frame or loading track can starve the device.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import pygame
from pygame._sdl2.mixer import set_post_mix  # type: ignore[import-not-found]

from podrace.game.sound.cues import Cue
from podrace.game.sound.synthesiser import RATE, Synthesiser

_BLOCK_FRAMES = 1024
_FADE_SECONDS = 0.15
_FLOAT_SAMPLES = 32
_JUKEBOX_SECONDS = 0.02
_MUSIC_FADE_MILLISECONDS = 1500


def main() -> None:
    synthesiser = Synthesiser()
    turn = threading.Lock()

    def fill(hook: Any, block: memoryview) -> None:
        """SDL's mixer has put the music in the block."""
        samples = np.frombuffer(block, np.float32).reshape(-1, 2)
        with turn:
            samples[:] = synthesiser.render(len(samples), samples.astype(np.float64))
        if jukebox.start_if_silent():
            # Starting music unhooks this. A new hook would be undone when the old one is freed.
            hook.__init__(fill)

    def listen() -> None:
        for line in sys.stdin.buffer:
            cue = msgspec.json.decode(line, type=Cue)
            with turn:
                synthesiser.take(cue)
            if cue.music is not None:
                jukebox.change_to(cue.music)

    try:
        pygame.mixer.init(RATE, _FLOAT_SAMPLES, 2, _BLOCK_FRAMES, allowedchanges=0)
    except pygame.error:
        sys.exit("no sound device")
    jukebox = _Jukebox()
    set_post_mix(fill)
    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        while listener.is_alive():
            listener.join(_JUKEBOX_SECONDS)
            if jukebox.has_run_dry():  # and pygame has unhooked `fill`, so this cannot wait for it
                set_post_mix(None)
                set_post_mix(fill)
            jukebox.queue_next()
    finally:
        with turn:
            synthesiser.take(Cue(0.0, [], []))
        time.sleep(_FADE_SECONDS)
        # Closing the device would hold the GIL while waiting for `fill`, which needs it.
        os._exit(0)


class _Jukebox:
    """One file plays while the next is queued. Those that do not open are passed over."""

    def __init__(self) -> None:
        self._files: deque[str] = deque()
        self._is_new = self._is_playing = self._needs_next = False
        self._choosing = threading.Lock()
        # The mixer reports the end of a file only as an event, and events need a video driver.
        os.environ["SDL_VIDEODRIVER"] = "dummy"
        os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"
        pygame.display.init()
        pygame.mixer.music.set_endevent(pygame.USEREVENT)

    def change_to(self, files: list[bytes]) -> None:
        with self._choosing:
            self._files, self._is_new = deque(map(os.fsdecode, files)), True

    def has_run_dry(self) -> bool:
        """True once, if a file ended with none queued: the next was empty, or came too late."""
        with self._choosing:
            is_dry = self._is_playing and pygame.mixer.music.get_pos() < 0
            self._is_playing &= not is_dry
            return is_dry

    def queue_next(self) -> None:
        """Opens it ahead of time, and away from the device's thread."""
        with self._choosing:
            if (pygame.event.get(pygame.USEREVENT) or self._needs_next) and self._is_playing:
                self._needs_next = False
                self._open_next(pygame.mixer.music.queue)

    def start_if_silent(self) -> bool:
        """Or if the files are new. Returns whether it touched the mixer.

        Only the device's thread may call it. On any other, these calls would hold the GIL and wait
        for the mixer, which needs it.
        """
        if not self._choosing.acquire(blocking=False):
            return False
        try:
            if not self._is_new and (self._is_playing or not self._files):
                return False
            self._is_new = self._is_playing = False
            pygame.mixer.music.stop()
            if self._open_next(pygame.mixer.music.load):
                with suppress(pygame.error):
                    loops = -1 if len(self._files) == 1 else 0
                    pygame.mixer.music.play(loops, fade_ms=_MUSIC_FADE_MILLISECONDS)
                    self._is_playing = self._needs_next = True
            return True
        finally:
            self._choosing.release()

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
