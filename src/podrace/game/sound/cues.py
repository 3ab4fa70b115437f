"""What the game asks to hear. It goes to the sound process, which the game never waits for."""

import logging
import os
import queue
import random
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from podrace.files.installed import files_in
from podrace.game.background import start_module
from podrace.support.folders import data_folder

MUSIC_SUFFIXES = (".mp3", ".ogg", ".opus", ".flac", ".wav")
_MOST_MUSIC_FILES, _MOST_MUSIC_FOLDERS = 100, 2000
_MOST_CUES_WAITING = 16
_SECONDS_TO_FINISH = 1.0

log = logging.getLogger(__name__)


class Effect(StrEnum):
    MOVE = "move"
    ACCEPT = "accept"
    REFUSE = "refuse"
    COUNT = "count"
    GO = "go"
    LAP = "lap"
    FINISH = "finish"
    OUT = "out"
    RESCUE = "rescue"
    IMPACT = "impact"


class CarSound(Struct, array_like=True):
    """Each is from 0 to 1, but for the last two."""

    revs: float = 0.0
    load: float = 0.0
    wind: float = 0.0
    slide: float = 0.0
    scrape: float = 0.0
    loudness: float = 0.0
    pan: float = 0.0  # -1 is left, and 1 right
    doppler: float = 1.0


class Cue(Struct):
    volume: float
    cars: list[CarSound]  # they sound until the next cue
    effects: list[tuple[Effect, float]]  # each plays once, at this strength
    echo: float = 0.0  # from 0 to 1
    music_volume: float = 0.0
    music: list[bytes] | None = None  # files to play from now on. A path need not be Unicode


def music_folder(chosen: str) -> Path:
    return Path(os.path.expanduser(chosen)) if chosen else data_folder() / "music"  # noqa: PTH111


def playlist(chosen: str, game_music: Sequence[Path]) -> list[Path]:
    """The player's music, shuffled; or, where there is none, the game's."""
    folder = music_folder(chosen)
    folders = (Path(name) for name, _, _ in islice(os.walk(folder), _MOST_MUSIC_FOLDERS))
    files = files_in(list(folders), MUSIC_SUFFIXES)
    if chosen and not files:
        log.warning("%s holds no music (%s).", folder, ", ".join(MUSIC_SUFFIXES))
    return random.sample(files, min(len(files), _MOST_MUSIC_FILES)) or list(game_music)


class Sound:
    """During a frame, `play` effects and set `cars` and `echo`; at its end, `send` them."""

    def __init__(self, music: Sequence[Path] = ()) -> None:
        self.muted = False
        self.echo = 0.0
        self.cars: list[CarSound] = []
        self._effects: list[tuple[Effect, float]] = []
        self._cues: queue.SimpleQueue[Cue | None] = queue.SimpleQueue()
        self._new_music: list[bytes] | None = None
        self.play_music(music)
        self._speaker = start_module("podrace.game.sound.speaker")
        threading.Thread(target=self._feed, daemon=True).start()

    def play(self, effect: Effect, strength: float = 1.0) -> None:
        self._effects.append((effect, strength))

    def play_music(self, files: Sequence[Path]) -> None:
        """In turn and for ever, in place of any other."""
        self._new_music = [os.fsencode(file) for file in files]

    def send(self, volume: float, music_volume: float = 0.0) -> None:
        if self.muted:
            volume = music_volume = 0.0
        if self._cues.qsize() < _MOST_CUES_WAITING:
            music, self._new_music = self._new_music, None
            self._cues.put(Cue(volume, self.cars, self._effects, self.echo, music_volume, music))
        self.cars, self._effects, self.echo = [], [], 0.0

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
