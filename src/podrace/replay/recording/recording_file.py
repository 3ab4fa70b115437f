"""Opens a recording, and finds the track that it was raced on."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np

from podrace.files.installed import game_around
from podrace.files.kinds import file_content
from podrace.library import load_track
from podrace.replay.drive import Drive, FrameBlock, ReplayOptions, choices_in
from podrace.replay.recording import chunks
from podrace.replay.recording.carried_track import unpack_track
from podrace.replay.recording.chunks import Chunk
from podrace.replay.recording.columns import MOVE_FIELDS, pose_fields, unpack_columns
from podrace.replay.recording.header import Ending, Header, StoredColumn
from podrace.rules.state import Move
from podrace.support.cache import load_cached, store_cached
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST
from podrace.support.records import Floats, Ints
from podrace.track.model import Surfaces, Track
from podrace.workshop.builtin import BUILTIN_TRACKS

# 32,767 seconds at 64 frames a second.
MOST_FRAMES = 1 << 21

_PLACES_CACHE, _MOST_PLACES = "track-places", 1024
_CELL_UNITS = 1 / 32


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        found = chunks.split_chunks(path, file_content(path, chunks.LARGEST_RECORDING))
        if [chunk.kind for chunk in found[:2]] != [chunks.HEADER, chunks.TRACK]:
            raise InputError(path, "is cut short or damaged: it has no header and track")
        self.header = found[0].json(Header)
        self.track = unpack_track(path, found[1].content(), self.header)
        self._frames = [chunk for chunk in found if chunk.kind == chunks.FRAMES]
        self._poses = [chunk for chunk in found if chunk.kind == chunks.POSES]
        endings = [chunk for chunk in found if chunk.kind == chunks.ENDING]
        self.ending = endings[0].json(Ending) if endings else None
        self.results = self.ending.results if self.ending else []
        if not self._frames:
            raise InputError(path, "is cut short: it has no frames")
        self.require_columns(["length", *(f"move.{field}" for field in MOVE_FIELDS)])
        self._spans: dict[int, tuple[int, int]] = {}

    def drive(self) -> Drive:
        cars, settings = self.header.cars, self.header.race_settings()
        grid, levels = np.array([car.start for car in cars], np.int64), [car.level for car in cars]
        drivers = [car.driver for car in cars]
        blocks = [partial(self.block, index) for index in range(len(self._frames))]
        field = drivers, list(range(len(cars))), grid, self.header.players, levels
        return Drive(self.path, self.track, settings, blocks, *field)

    def require_columns(self, names: Iterable[str]) -> None:
        if missing := set(names) - {column.name for column in self.header.frame_columns}:
            raise InputError(self.path, f"is damaged: it has no column '{min(missing)}'")

    def block(self, index: int) -> FrameBlock:
        """Each may be read once those before it have been."""
        chunk = self._frames[index]
        columns, digest = self._columns(chunk, self.header.frame_columns)
        lengths = columns["length"][:, 0].copy()
        frames, clock = self._spans.get(index - 1, (0, 0))
        frames, clock = self._spans[index] = frames + len(lengths), clock + int(lengths.sum())
        if lengths.min() < 0 or clock > LARGEST + lengths[-1] or frames > MOST_FRAMES:
            raise chunk.damage("runs the clock backwards, or past 32,767 seconds")
        if self.ending and index == len(self._frames) - 1 and frames != self.ending.frames:
            cause = f"is damaged: it has {frames:,} frames of {self.ending.frames:,}"
            raise InputError(self.path, cause)
        given = {field: columns[f"move.{field}"] for field in MOVE_FIELDS}
        moves = Move.table(columns["length"].shape, **given)
        return FrameBlock(lengths, moves, columns, digest)

    def poses(self, index: int, boundaries: slice) -> dict[str, Floats]:
        """The fields of the bodies through a block; none, if the file was cut before them."""
        if index >= len(self._poses):
            return {}
        columns, _ = self._columns(self._poses[index], self.header.pose_columns)
        if any(len(column) != boundaries.stop - boundaries.start for column in columns.values()):
            raise self._poses[index].damage("has poses for other frames")
        return pose_fields(columns, self.header.pose_columns)

    def rescues(self) -> list[int] | None:
        """Each car's, by the last frame that has poses."""
        columns = self.header.pose_columns
        last = self._columns(self._poses[-1], columns)[0] if self._poses else {}
        return last["rescues"][-1].tolist() if "rescues" in last else None

    def _columns(self, chunk: Chunk, columns: list[StoredColumn]) -> tuple[dict[str, Ints], str]:
        unpacked = unpack_columns(chunk.content(), columns, len(self.header.cars))
        if unpacked is None:
            raise chunk.damage("does not hold the columns that the header lists")
        return unpacked


def remember_place(track: Track) -> None:
    """A recording names no folder, so this machine alone keeps where the track's file was."""
    if track.source not in BUILTIN_TRACKS:
        place = os.fsencode(Path(track.source).absolute())
        store_cached(_PLACES_CACHE, track.digest, place, _MOST_PLACES)


def original_track(recording: Recording, options: ReplayOptions) -> Track | None:
    """The track given, which must be the right one; or else one of the recorded name."""
    if (given := _given_track(recording, options)) is not None:
        return given
    game = options.game or game_around(recording.path)
    for name in _likely_names(recording):
        with suppress(InputError, OSError, ValueError):
            track = load_track(name, game)
            if _is_raced_track(recording, track):
                return track
    return None


def _likely_names(recording: Recording) -> Iterator[str]:
    stored = recording.header.track
    file, folder = PureWindowsPath(stored.file), recording.path.resolve().parent
    if file.name and not file.anchor:
        if place := load_cached(_PLACES_CACHE, stored.digest):
            yield os.fsdecode(bytes(place))
        yield from dict.fromkeys([str(folder / stored.file), str(folder / file.name), file.name])
    yield PureWindowsPath(stored.name).name


def _given_track(recording: Recording, options: ReplayOptions) -> Track | None:
    track = options.given_track()
    if track is not None and not _is_raced_track(recording, track):
        raced = recording.header.track.name
        other = "this version of it" if track.name == raced else track.name
        cause = f"was raced on another track: {raced}, not {other}. It needs no --track"
        raise InputError(recording.path, cause)
    return track


def _is_raced_track(recording: Recording, track: Track) -> bool:
    """The same road will do, whatever its textures, its events or its file's layout."""
    ours, theirs = recording.track.surfaces, track.surfaces
    return np.array_equal(ours.road.corners, theirs.road.corners) or (
        _road_is_in(ours, theirs) and _road_is_in(theirs, ours)
    )


def _road_is_in(surfaces: Surfaces, other: Surfaces) -> bool:
    """By corners, since a later decoder may split a face otherwise, or take it for a wall."""
    corners = np.concatenate([other.road.corners, other.walls.corners])
    found = np.zeros(3 * len(surfaces.road.corners), bool)
    # Points within a quarter of a cell share one in at least one of four staggered grids.
    for shift in np.arange(4) / 4:
        found |= np.isin(_cells(surfaces.road.corners, shift), _cells(corners, shift))
    return bool(found.all())


def _cells(points: Floats, shift: float) -> Ints:
    x, y, z = np.floor(points / _CELL_UNITS + shift).astype(np.int64).reshape(-1, 3).T
    return np.asarray(x + (y << 21) + (z << 42))


def require_as_raced(recording: Recording, options: ReplayOptions) -> None:
    _given_track(recording, options)
    header = recording.header
    for name, choice in choices_in(options).items():
        if choice != getattr(header, name):
            option = "forwards" if (name, choice) == ("reverse", False) else name
            cause = f"was raced with {name} {str(getattr(header, name)).lower()}"
            raise InputError(recording.path, f"{cause}; leave --{option} out")
    if others := set(options.humans) - set(header.players):
        raise InputError(recording.path, f"car {min(others)} was no player's; leave --human out")
