"""Records a race as it goes."""

import os
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

import msgspec
import numpy as np

from podrace.files.car_file import MOST_PER_SETTING
from podrace.files.installed import GameChoice
from podrace.files.outputs import RaceFile, check_output
from podrace.replay.comparison import record_of
from podrace.replay.file_kinds import RECORDING
from podrace.replay.recording import chunks
from podrace.replay.recording.carried_track import pack_track
from podrace.replay.recording.chunks import chunk_bytes
from podrace.replay.recording.columns import (
    FRAME_COLUMNS,
    POSE_COLUMNS,
    frame_bytes,
    pose_bytes,
    state_digest,
)
from podrace.replay.recording.header import Ending, Header, StoredCar, StoredTrack
from podrace.replay.recording.recording_file import Recording, remember_place
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.rules.clock import FRAME_LENGTH
from podrace.sim.race import Race
from podrace.sim.state import FrameLog
from podrace.support.atomic import naming_failure
from podrace.support.errors import InputError
from podrace.workshop.builtin import BUILTIN_TRACKS

FRAMES_PER_CHUNK = 256


def header_of(race: Race) -> Header:
    track, settings = race.track, race.settings
    cars = [
        StoredCar(
            driver=_encodable(entrant.name),
            player=bool(entrant.player),
            level=int(entrant.level),
            behaviour=int(entrant.behaviour),
            model=_encodable(entrant.car.file_name or entrant.car.name),
            settings=tuple(np.clip(entrant.car.settings, 0, MOST_PER_SETTING).tolist()),
            wheel_positions=entrant.car.wheel_positions.tolist(),
            wheel_radius=float(entrant.car.wheel_radius),
            start=(int(state.run_x), int(state.run_y), int(state.run_z)),
        )
        for entrant, state in zip(race.entrants, race.standings.cars, strict=True)
    ]
    # Recordings get shared, so they name no folder.
    file = "" if track.source in BUILTIN_TRACKS else Path(track.source).name
    return Header(
        track=StoredTrack(_encodable(track.name), _encodable(file), track.digest),
        laps=race.laps,
        difficulty=settings.difficulty,
        reverse=bool(settings.reverse),
        edition=settings.edition,
        seed=int(settings.seed),
        damage=bool(settings.damage),
        cars=cars,
        frame_columns=FRAME_COLUMNS,
        pose_columns=POSE_COLUMNS,
        physics_version=PHYSICS_VERSION,
        rules_version=RULES_VERSION,
    )


def _encodable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()


class Recorder:
    """Advances a race that has not started yet, and appends its frames every four seconds.

    A recording already at `path` stays until this one is closed, and for good if that race was
    finished and this one is not. If writing fails, InputError is raised once, and the race can
    go on unrecorded through the same calls.
    """

    def __init__(
        self,
        race: Race,
        path: str | Path | RaceFile,
        game: GameChoice = None,
        *,
        force: bool = False,
    ) -> None:
        if race.frame != 0:
            raise ValueError("a recording must begin at the start signal")
        self.race = race
        self._output = path if isinstance(path, RaceFile) else RaceFile(Path(path))
        check_output(self.path, RECORDING, game, race.track.source, force=force)
        self._opening = (
            chunks.opening_bytes()
            + chunk_bytes(chunks.HEADER, msgspec.json.encode(header_of(race)))
            + chunk_bytes(chunks.TRACK, pack_track(race.track, race.settings))
        )
        remember_place(race.track)
        self._log = FrameLog.empty(FRAMES_PER_CHUNK, len(race.entrants))
        self._written = self._logged = 0  # frames since the start
        self._file: BinaryIO | None = None
        self._closed = False

    @property
    def path(self) -> Path:
        """Where the race is: the file asked for, or NAME-2 beside it while that one is kept."""
        return self._output.path

    def step(self, frames: int = 1) -> int:
        """As `Race.step`."""
        return self.race.step(frames) if self._closed else self._advance(frames, False)

    def run(self, frames: int | None = None) -> int:
        """As `Race.run`."""
        return self.race.run(frames) if self._closed else self._advance(frames, True)

    def close(self) -> None:
        """Writes the last frames, and the records as they stand."""
        if not self._closed and self.race.frame == self._logged > 0:
            self._flush()
            records = [record_of(result) for result in self.race.results()]
            ending = msgspec.json.encode(Ending(self._written, records))
            self._append(chunk_bytes(chunks.ENDING, ending), is_last=True)
            self._stop(self.race.over or not _holds_finished_race(self._output.asked))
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
            digest = state_digest(self.race.bodies, self.race.standings)
            frames = chunk_bytes(chunks.FRAMES, frame_bytes(log, FRAME_LENGTH, digest))
            self._append(frames + chunk_bytes(chunks.POSES, pose_bytes(log)))
            self._written = self._logged

    def _append(self, content: bytes, is_last: bool = False) -> None:
        # Whatever interrupts a write, nothing may follow it.
        self._closed = True
        is_first = self._file is None
        try:
            with naming_failure(self._output.asked):
                file = self._file = self._file or self._output.open()
                file.write(self._opening + content if is_first else content)
                file.flush()
                if is_first or is_last:
                    os.fsync(file.fileno())
        except InputError:
            if is_first:
                self._output.discard()
            self._stop()
            raise
        self._closed = False

    def _stop(self, may_replace: bool = False) -> None:
        self._closed = True
        self._output.close(may_replace)


def _holds_finished_race(path: Path) -> bool:
    """Whether any car of a recording finished. One that cannot be read may well have."""
    if not RECORDING.matches(path):
        return False
    try:
        ending = Recording(path).ending
    except InputError:
        return True
    return ending is not None and any(record.finished for record in ending.results)
