"""Knows a recording, a trace and its results by their content, for the rule on outputs."""

import json
from pathlib import Path

from podrace.files.kinds import MEGABYTE, file_content
from podrace.files.outputs import FileKind
from podrace.replay.recording.chunks import SIGNATURE
from podrace.support.errors import InputError


def _is_results(path: Path) -> bool:
    found = json.loads(file_content(path, 4 * MEGABYTE))
    return isinstance(found, dict) and {"results"} <= found.keys() <= {"results", "race"}


RECORDING = FileKind.starting("a recording", SIGNATURE)
TRACE = FileKind.table(
    "a trace of podrace's",
    ("time", "car", "x", "y", "z"),
    ("lane", "link", "point", "crossed_at", "place", "lap", "checkpoint", "wrong_way"),
)
RESULTS = FileKind("a trace's results", _is_results)


def holds_finished_race(path: Path) -> bool:
    """Whether any car of a recording finished. One that cannot be read may well have."""
    from podrace.replay.recording.reader import Recording

    if not RECORDING.matches(path):
        return False
    try:
        ending = Recording(path).ending
    except InputError:
        return True
    return ending is not None and any(record.finished for record in ending.results)
