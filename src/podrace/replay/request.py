"""What a replay is asked to assume, and which kind of file it is given."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from podrace.files.installed import GameChoice
from podrace.files.kinds import CAR_SUFFIXES, GHOST_SUFFIXES, TRACK_SUFFIXES
from podrace.library import load_track
from podrace.replay.recording.chunks import SIGNATURE
from podrace.support.errors import InputError
from podrace.track.choices import Difficulty, Edition
from podrace.track.model import Track

TRACE_SUFFIXES = (".csv", ".tsv", ".txt")


class Kind(StrEnum):
    RECORDING = "recording"
    TRACE = "trace"
    GHOST = "ghost"


@dataclass(frozen=True)
class Request:
    """None leaves a choice to the file, and then to the usual default."""

    track: Track | str | Path | None = None
    game: GameChoice = None
    humans: tuple[int, ...] = ()
    laps: int | None = None
    reverse: bool | None = None
    difficulty: Difficulty | None = None
    edition: Edition | None = None
    run: int | None = None  # which of a ghost's, from 1

    def given_track(self) -> Track | None:
        if self.track is None or isinstance(self.track, Track):
            return self.track
        return load_track(self.track, self.game)


def kind_of(path: Path) -> Kind:
    """A recording is known by its first bytes, whatever its name."""
    try:
        if not path.is_file():
            raise InputError(path, "is not a file" if path.exists() else "there is no such file")
        with path.open("rb") as file:
            opening = file.read(len(SIGNATURE))
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    suffix = path.suffix.lower()
    if opening == SIGNATURE:
        return Kind.RECORDING
    if suffix in GHOST_SUFFIXES:
        return Kind.GHOST
    if suffix in TRACK_SUFFIXES + CAR_SUFFIXES:
        raise InputError(path, "is a track or a car, not a recording, a trace or a ghost")
    is_text = opening.decode("utf-8-sig", "replace").isprintable() and opening.isascii()
    return Kind.TRACE if suffix in TRACE_SUFFIXES or is_text else Kind.RECORDING
