"""Records a race as it goes."""

import os
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

import msgspec

from podrace.files.installed import GameChoice
from podrace.replay.outputs import check_output
from podrace.replay.recording import chunks
from podrace.replay.recording.carried_track import pack_track
from podrace.replay.recording.chunks import chunk_bytes
from podrace.replay.recording.columns import frame_bytes, pose_bytes
from podrace.replay.recording.describe import header_of
from podrace.replay.recording.header import Ending
from podrace.replay.records import record_of
from podrace.rules.clock import FRAME_LENGTH
from podrace.sim.race import Race
from podrace.sim.state import FrameLog
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError

FRAMES_PER_CHUNK = 256


class Recorder:
    """Advances a race that has not started yet, and appends its frames every four seconds.

    A file already at `path` stays until there are frames to replace it with. If writing fails,
    InputError is raised once, and the race can go on unrecorded through the same calls.
    """

    def __init__(self, race: Race, path: str | Path, game: GameChoice = None) -> None:
        if race.frame != 0:
            raise ValueError("a recording must begin at the start signal")
        self.race, self.path = race, Path(path)
        check_output(self.path, game, race.track.source)
        self._opening = (
            chunks.opening_bytes()
            + chunk_bytes(chunks.HEADER, msgspec.json.encode(header_of(race, self.path)))
            + chunk_bytes(chunks.TRACK, pack_track(race.track, race.settings))
        )
        self._log = FrameLog.empty(FRAMES_PER_CHUNK, len(race.entrants))
        self._written = self._logged = 0  # frames since the start
        self._file: BinaryIO | None = None
        self._closed = False

    def step(self, frames: int = 1) -> int:
        """As `Race.step`."""
        return self.race.step(frames) if self._closed else self._advance(frames, False)

    def run(self, frames: int | None = None) -> int:
        """As `Race.run`."""
        return self.race.run(frames) if self._closed else self._advance(frames, True)

    def close(self) -> None:
        """Writes the last frames, and the records as they stand."""
        if self._closed:
            return
        if self.race.frame == self._logged > 0:
            self._flush()
            records = [record_of(result) for result in self.race.results()]
            ending = msgspec.json.encode(Ending(self._written, records))
            self._append(chunk_bytes(chunks.ENDING, ending), is_last=True)
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    def _advance(self, frames: int | None, until_over: bool) -> int:
        if self.race.frame != self._logged:
            raise ValueError("the race was stepped or restored behind its recorder's back")
        advance = self.race.run if until_over else self.race.step
        first = self._logged
        while frames is None or self._logged - first < frames:
            row = self._logged - self._written
            wanted = FRAMES_PER_CHUNK if frames is None else frames - (self._logged - first)
            try:
                ran = advance(wanted, FrameLog._make(table[row:] for table in self._log))
            finally:
                self._logged = self.race.frame  # also on Ctrl-C
            if self._logged - self._written == FRAMES_PER_CHUNK:
                self._flush()
            if ran == 0:
                break
        return self._logged - first

    def _flush(self) -> None:
        if count := self._logged - self._written:
            log = FrameLog._make(table[:count] for table in self._log)
            frames = chunk_bytes(chunks.FRAMES, frame_bytes(log, FRAME_LENGTH, self.race.digest()))
            self._append(frames + chunk_bytes(chunks.POSES, pose_bytes(log)))
            self._written = self._logged

    def _append(self, content: bytes, is_last: bool = False) -> None:
        # Whatever interrupts a write, nothing may follow it.
        self._closed = True
        try:
            if self._file is None:
                self._file = self._create(self._opening + content)
            else:
                self._file.write(content)
                self._file.flush()
            if is_last:
                os.fsync(self._file.fileno())
        except OSError as error:
            self._stop()
            raise InputError(self.path, f"cannot be written: {error.strerror or error}") from error
        self._closed = False

    def _create(self, content: bytes) -> BinaryIO:
        with atomic_file(self.path) as file:
            file.write(content)
            created = os.fstat(file.fileno())
        appended = self.path.open("ab")
        if not os.path.samestat(created, os.fstat(appended.fileno())):
            appended.close()
            raise InputError(self.path, "cannot be written: another race is being recorded there")
        return appended

    def _stop(self) -> None:
        self._closed = True
        if self._file is not None:
            with suppress(OSError):
                self._file.close()
