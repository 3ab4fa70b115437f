"""Finds the track that a recording was raced on, and tells it from others."""

from contextlib import suppress
from pathlib import PureWindowsPath

import numpy as np

from podrace.replay.recording.reader import Recording
from podrace.replay.request import Request
from podrace.support.errors import InputError
from podrace.track.library import load_track
from podrace.track.model import Track


def original_track(recording: Recording, request: Request) -> Track | None:
    """The track given, which must be the right one; or else one of the recorded name."""
    if (given := require_given_track(recording, request)) is not None:
        return given
    stored = recording.header.track
    file, folder = PureWindowsPath(stored.file), recording.path.resolve().parent
    paths = [folder / stored.file, folder / file.name] if file.name and not file.anchor else []
    for name in (*map(str, paths), PureWindowsPath(stored.name).name):
        with suppress(InputError, OSError, ValueError):
            track = load_track(name, request.game)
            if _is_raced_track(recording, track):
                return track
    return None


def require_given_track(recording: Recording, request: Request) -> Track | None:
    track = request.given_track()
    if track is not None and not _is_raced_track(recording, track):
        raced = recording.header.track.name
        other = "this version of it" if track.name == raced else track.name
        cause = f"was raced on another track: {raced}, not {other}. It needs no --track"
        raise InputError(recording.path, cause)
    return track


def _is_raced_track(recording: Recording, track: Track) -> bool:
    """The same road will do, whatever its textures or its file's layout."""
    ours, theirs = recording.track.surfaces.road.corners, track.surfaces.road.corners
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=1e-3)


def require_same_settings(recording: Recording, request: Request) -> None:
    header = recording.header
    for name in ("laps", "reverse", "difficulty", "edition"):
        if getattr(request, name) not in (None, getattr(header, name)):
            cause = f"was raced with {name} {str(getattr(header, name)).lower()}"
            raise InputError(recording.path, f"{cause}; leave --{name} out")
    players = [car for car, stored in enumerate(header.cars) if stored.player]
    if others := set(request.humans) - set(players):
        raise InputError(recording.path, f"car {min(others)} was no player's; leave --human out")
