"""The sound process: plays the cues that arrive on standard input, one JSON line each.

It has an interpreter to itself, so no slow frame or loading track can starve the device.
Its arguments are music files, of which it loops the first that opens.
"""

import os
import sys
import threading
import time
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
    _start_music(sys.argv[1:])
    # The last call to the mixer: a later one would hold the GIL and wait for `fill`.
    set_post_mix(fill)
    try:
        for line in sys.stdin.buffer:
            cue = msgspec.json.decode(line, type=Cue)
            with turn:
                synthesiser.take(cue)
    finally:
        with turn:
            synthesiser.take(Cue(0.0, [], []))
        time.sleep(_FADE_SECONDS)
        # Closing the device would hold the GIL while waiting for `fill`, which needs it.
        os._exit(0)


def _start_music(files: list[str]) -> None:
    for file in files:
        with suppress(pygame.error, OSError):
            pygame.mixer.music.load(file)
            pygame.mixer.music.play(-1, fade_ms=_MUSIC_FADE_MILLISECONDS)
            return


if __name__ == "__main__":
    main()
