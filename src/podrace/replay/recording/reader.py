"""Opens a recording. Its frames stay compressed until they are asked for."""

from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from podrace.files.kinds import file_content
from podrace.replay.drive import Drive, Stretch, empty_moves
from podrace.replay.recording import chunks
from podrace.replay.recording.carried_track import unpack_track
from podrace.replay.recording.chunks import Chunk
from podrace.replay.recording.columns import MOVE_FIELDS, pose_fields, unpack_columns
from podrace.replay.recording.header import Ending, Header, StoredColumn
from podrace.rules.start import start_standings
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST
from podrace.support.records import Floats, Ints

# 32,767 seconds at 64 frames a second.
MOST_FRAMES = 1 << 21

Part = TypeVar("Part", Header, Ending)


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        found = chunks.split_chunks(path, file_content(path, chunks.LARGEST_RECORDING))
        if [chunk.kind for chunk in found[:2]] != [chunks.HEADER, chunks.TRACK]:
            raise InputError(path, "is cut short or damaged: it has no header and track")
        self.header = self._json(found[0], Header)
        self.track = unpack_track(path, found[1].content(path), self.header)
        self._frames = [chunk for chunk in found if chunk.kind == chunks.FRAMES]
        self._poses = [chunk for chunk in found if chunk.kind == chunks.POSES]
        endings = [chunk for chunk in found if chunk.kind == chunks.ENDING]
        self.ending = self._json(endings[0], Ending) if endings else None
        if not self._frames:
            raise InputError(path, "is cut short: it has no frames")
        names = {column.name for column in self.header.frame_columns}
        if missing := {"length", *(f"move.{field}" for field in MOVE_FIELDS)} - names:
            raise InputError(path, f"is damaged: it has no column '{min(missing)}'")
        self._spans: dict[int, tuple[int, int]] = {}

    def drive(self) -> Drive:
        header, settings = self.header, self.header.race_settings()
        start = start_standings(
            self.track.course(settings.reverse, settings.difficulty),
            np.array([car.start for car in header.cars], np.int64),
            [car.level for car in header.cars],
            [index for index, car in enumerate(header.cars) if car.player],
            header.laps,
            header.edition,
        )
        drivers = [car.driver for car in header.cars]
        stretches = [partial(self.stretch, index) for index in range(len(self._frames))]
        numbers = list(range(len(drivers)))
        return Drive(self.path, self.track, settings, drivers, numbers, start, stretches)

    def stretch(self, index: int) -> Stretch:
        """Each may be read once those before it have been."""
        chunk = self._frames[index]
        columns, digest = self._columns(chunk, self.header.frame_columns)
        lengths = columns["length"][:, 0].copy()
        frames, clock = self._spans.get(index - 1, (0, 0))
        frames, clock = self._spans[index] = frames + len(lengths), clock + int(lengths.sum())
        if lengths.min() < 0 or clock > LARGEST + lengths[-1] or frames > MOST_FRAMES:
            raise chunk.damage(self.path, "runs the clock backwards, or past 32,767 seconds")
        if self.ending and index == len(self._frames) - 1 and frames != self.ending.frames:
            cause = f"is damaged: it has {frames:,} frames of {self.ending.frames:,}"
            raise InputError(self.path, cause)
        moves = empty_moves(len(lengths), len(self.header.cars))
        for field in MOVE_FIELDS:
            moves[field][:] = columns[f"move.{field}"]
        return Stretch(lengths, moves, columns, digest)

    def poses(self, index: int, frames: int) -> dict[str, Floats]:
        """The fields of the bodies through a stretch; none, if the file was cut before them."""
        if index >= len(self._poses):
            return {}
        columns, _ = self._columns(self._poses[index], self.header.pose_columns)
        if any(len(column) != frames for column in columns.values()):
            raise self._poses[index].damage(self.path, "has poses for other frames")
        return pose_fields(columns, self.header.pose_columns)

    def rescues(self) -> list[int] | None:
        """Each car's, by the last frame that has poses."""
        columns = self.header.pose_columns
        last = self._columns(self._poses[-1], columns)[0] if self._poses else {}
        return last["rescues"][-1].tolist() if "rescues" in last else None

    def _columns(self, chunk: Chunk, columns: list[StoredColumn]) -> tuple[dict[str, Ints], str]:
        unpacked = unpack_columns(chunk.content(self.path), columns, len(self.header.cars))
        if unpacked is None:
            raise chunk.damage(self.path, "does not hold the columns that the header lists")
        return unpacked

    def _json(self, chunk: Chunk, kind: type[Part]) -> Part:
        try:
            return msgspec.json.decode(chunk.content(self.path), type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise chunk.damage(self.path, f"cannot be read: {error}") from error
