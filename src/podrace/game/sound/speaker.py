"""The sound process: plays the cues that arrive on standard input, one JSON line each.

It has an interpreter to itself, so no slow frame or loading track can starve the device.
"""

import os
import sys
import threading
import time

import msgspec
import numpy as np
import pygame
from pygame._sdl2 import audio, sdl2

from podrace.game.sound.cues import Cue
from podrace.game.sound.synthesiser import Synthesiser
from podrace.game.sound.waves import RATE

_BLOCK_FRAMES = 1024
_FADE_SECONDS = 0.15


def main() -> None:
    synthesiser = Synthesiser()
    turn = threading.Lock()

    def fill(_: audio.AudioDevice, block: memoryview) -> None:
        samples = np.frombuffer(block, "<f4").reshape(-1, 2)
        with turn:
            samples[:] = synthesiser.render(len(samples))

    try:
        sdl2.init_subsystem(sdl2.INIT_AUDIO)
        device = audio.AudioDevice(None, False, RATE, audio.AUDIO_F32LSB, 2, _BLOCK_FRAMES, 0, fill)
    except (sdl2.error, pygame.error):
        sys.exit("no sound device")
    device.pause(0)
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


if __name__ == "__main__":
    main()
