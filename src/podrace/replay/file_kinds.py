"""Tells recordings, traces and ghosts apart, as inputs and for the rule on outputs."""

import json
from enum import StrEnum
from pathlib import Path

from podrace.files.kinds import CAR_SUFFIXES, GHOST_SUFFIXES, MEGABYTE, TRACK_SUFFIXES, file_content
from podrace.files.outputs import FileKind
from podrace.replay.recording.chunks import SIGNATURE
from podrace.support.errors import InputError

TRACE_SUFFIXES = (".csv", ".tsv", ".txt")


def _is_results(path: Path) -> bool:
    found = json.loads(file_content(path, 4 * MEGABYTE))
    return isinstance(found, dict) and {"results"} <= found.keys() <= {"results", "race"}


RECORDING = FileKind.starting("a recording", SIGNATURE)
TRACE = FileKind.table(
    "a trace of podrace's",
    ("time", "car", "x", "y", "z"),
    (
        *("from_x", "from_y", "from_z", "lane", "link", "point"),
        *("crossed_at", "place", "lap", "checkpoint", "wrong_way"),
    ),
)
RESULTS = FileKind("a trace's results", _is_results)


class ReplayKind(StrEnum):
    RECORDING = "recording"
    TRACE = "trace"
    GHOST = "ghost"


def kind_of(path: Path) -> ReplayKind:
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
        return ReplayKind.RECORDING
    if suffix in GHOST_SUFFIXES:
        return ReplayKind.GHOST
    if suffix in TRACK_SUFFIXES + CAR_SUFFIXES:
        raise InputError(path, "is a track or a car, not a recording, a trace or a ghost")
    is_text = opening.decode("utf-8-sig", "replace").isprintable() and opening.isascii()
    return ReplayKind.TRACE if suffix in TRACE_SUFFIXES or is_text else ReplayKind.RECORDING
