"""Finds the track that a recording was raced on, and tells it from others."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import numpy as np

from podrace.files.installed import game_around
from podrace.library import load_track
from podrace.replay.recording.reader import Recording
from podrace.replay.request import Request
from podrace.support.cache import load_cached, store_cached
from podrace.support.errors import InputError
from podrace.support.records import Floats, Ints
from podrace.track.model import Surfaces, Track
from podrace.workshop.builtin import BUILTIN_TRACKS

_PLACES_CACHE, _MOST_PLACES = "track-places", 1024
_CELL_UNITS = 1 / 32


def remember_place(track: Track) -> None:
    """A recording names no folder, so this machine alone keeps where the track's file was."""
    if track.source not in BUILTIN_TRACKS:
        place = os.fsencode(Path(track.source).absolute())
        store_cached(_PLACES_CACHE, track.digest, place, _MOST_PLACES)


def original_track(recording: Recording, request: Request) -> Track | None:
    """The track given, which must be the right one; or else one of the recorded name."""
    if (given := require_given_track(recording, request)) is not None:
        return given
    game = request.game or game_around(recording.path)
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


def require_given_track(recording: Recording, request: Request) -> Track | None:
    track = request.given_track()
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


def require_same_settings(recording: Recording, request: Request) -> None:
    header = recording.header
    for name in ("laps", "reverse", "difficulty", "edition"):
        if getattr(request, name) not in (None, getattr(header, name)):
            cause = f"was raced with {name} {str(getattr(header, name)).lower()}"
            raise InputError(recording.path, f"{cause}; leave --{name} out")
    players = [car for car, stored in enumerate(header.cars) if stored.player]
    if others := set(request.humans) - set(players):
        raise InputError(recording.path, f"car {min(others)} was no player's; leave --human out")
