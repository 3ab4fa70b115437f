"""Records a race as it goes."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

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
from podrace.replay.recording.columns import FRAME_COLUMNS, POSE_COLUMNS, frame_bytes, pose_bytes
from podrace.replay.recording.header import Ending, Header, StoredCar, StoredTrack
from podrace.replay.recording.recording_file import MOST_FRAMES, Recording, remember_place
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.sim.race import Race
from podrace.sim.state import FrameLog
from podrace.support.atomic import naming_failure
from podrace.support.errors import InputError
from podrace.workshop.builtin import BUILTIN_TRACKS

FRAMES_PER_CHUNK = 256


def _header_of(race: Race, mode: str) -> Header:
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
            build=(float(build.mass), int(build.drive), float(build.balance)),
            manoeuvres=[(int(a), int(b), int(c)) for a, b, c in entrant.manoeuvres],
            steady=bool(entrant.steady),
        )
        for entrant, state in zip(race.entrants, race.standings.cars, strict=True)
        for build in [entrant.car.build]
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
        damage=settings.damage,
        elimination=bool(settings.elimination),
        cars=cars,
        frame_columns=FRAME_COLUMNS,
        pose_columns=POSE_COLUMNS,
        physics_version=PHYSICS_VERSION,
        rules_version=RULES_VERSION,
        mode=mode,
    )


def _encodable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()


class Recorder(AbstractContextManager["Recorder"]):
    """Takes a race's confirmed frames from its start, and appends them every four seconds.

    `step` and `run` advance the race and confirm as they go. `add` is for one that may roll back.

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
        mode: str = "",
    ) -> None:
        if race.frame != 0:
            raise ValueError("a recording must begin at the start signal")
        self.race = race
        self._output = path if isinstance(path, RaceFile) else RaceFile(Path(path))
        check_output(self.path, RECORDING, game, race.track.source, force=force)
        header = chunk_bytes(chunks.HEADER, msgspec.json.encode(_header_of(race, mode)))
        track = chunk_bytes(chunks.TRACK, pack_track(race.track, race.settings))
        self._opening = chunks.OPENING + header + track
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
        return self._advance(self.race.step, frames)

    def run(self, frames: int | None = None) -> int:
        """As `Race.run`."""
        return self._advance(self.race.run, MOST_FRAMES if frames is None else frames)

    def add(self, log: FrameLog) -> None:
        """Takes the frames that follow those it has. They are copied, and the race is not read."""
        while len(log.order) and not self._closed:
            room = self._room()
            count = min(len(room.order), len(log.order))
            for table in range(len(log)):
                room[table][:count] = log[table][:count]
            log = FrameLog._make(table[count:] for table in log)
            self._logged += count
            if count == len(room.order):
                self._flush()

    def close(self) -> None:
        """Writes the last frames and, if the race stands at the last of them, its records."""
        if not self._closed:
            self._flush()
            if self.race.frame == self._logged > 0:
                records = [record_of(result) for result in self.race.results()]
                ending = msgspec.json.encode(Ending(self._written, records))
                self._append(chunk_bytes(chunks.ENDING, ending), is_last=True)
                self._stop(self.race.over or not _holds_finished_race(self._output.asked))
        self._stop()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _advance(self, advance: Callable[..., int], frames: int) -> int:
        if self._closed:
            return advance(frames)
        if self.race.frame != self._logged:
            raise ValueError("the race was stepped or restored behind its recorder's back")
        first, ran = self._logged, 1
        while ran and self._logged - first < frames:
            try:
                ran = advance(frames - (self._logged - first), self._room())
            finally:
                self._logged = self.race.frame  # also on Ctrl-C
            if self._logged - self._written == FRAMES_PER_CHUNK:
                self._flush()
        return self._logged - first

    def _room(self) -> FrameLog:
        return FrameLog._make(table[self._logged - self._written :] for table in self._log)

    def _flush(self) -> None:
        if count := self._logged - self._written:
            log = FrameLog._make(table[:count] for table in self._log)
            frames = chunk_bytes(chunks.FRAMES, frame_bytes(log))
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
        return any(record.finished for record in Recording(path).results)
    except InputError:
        return True
