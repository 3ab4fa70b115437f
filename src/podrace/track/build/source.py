"""Builds a track file from its source: a TOML description or a centre-line CSV."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from podrace.files.kinds import MEGABYTE, file_content
from podrace.files.track_file import TrackFile
from podrace.support.errors import InputError
from podrace.track.build.description import Description, Impossible
from podrace.track.build.dressing.scenery import dress
from podrace.track.build.layout.centre_line import lay_out_centre_line, read_centre_line
from podrace.track.build.layout.described import lay_out
from podrace.track.build.layout.road import Layout
from podrace.track.build.racing.gates import EVENT_TYPES, checkpoint_stations, section_ends
from podrace.track.build.racing.race_data import directions, drivers, pits

LARGEST_DESCRIPTION = MEGABYTE
# The TOML parser's time and memory grow with the square of a dotted key's parts.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){32}""")


def build_file(path: Path) -> TrackFile:
    if path.suffix.lower() == ".csv":
        with _refusals(str(path)):
            return _track(lay_out_centre_line(read_centre_line(path)), Description(road=[]))
    if path.suffix.lower() != ".toml":
        raise InputError(path, "is neither a description (.toml) nor a centre line (.csv)")
    content = file_content(path, LARGEST_DESCRIPTION)
    return build_text(content.decode("utf-8-sig", errors="replace"), str(path))


def build_text(text: str, source: str = "the description") -> TrackFile:
    with _refusals(source):
        description = _parsed(text)
        return _track(lay_out(description), description)


def _parsed(text: str) -> Description:
    if "\0" in text:
        raise Impossible("is not UTF-8 text")
    if _LONG_KEY.search(text):
        raise Impossible("has a key of over 32 parts")
    try:
        return msgspec.convert(tomllib.loads(text), Description)
    except RecursionError:
        raise Impossible("is nested too deeply") from None
    except msgspec.ValidationError as error:
        raise Impossible(_in_our_words(str(error))) from error
    except ValueError as error:
        raise Impossible(f"is not valid TOML: {error}") from error


def _in_our_words(complaint: str) -> str:
    """Puts the place first, counting from 1: `$.road[2].at` becomes `road 3, at`."""
    cause, _, path = complaint.partition(" - at `$.")
    cause = cause.replace("Object contains unknown field", "unknown key")
    cause = cause.replace("Object missing required field", "missing key").replace(" | null", "")
    place = re.sub(r"\[(\d+)]", lambda index: f" {int(index[1]) + 1}", path.rstrip("`"))
    return f"{place.replace('.', ', ')}: {cause}" if place else cause


@contextmanager
def _refusals(source: str) -> Iterator[None]:
    try:
        yield
    except Impossible as error:
        raise InputError(source, str(error)) from error


def _track(layout: Layout, description: Description) -> TrackFile:
    ends = section_ends(layout)
    return TrackFile(
        layout=4,
        release="retail",
        directions=directions(layout, ends),
        scenery=dress(layout, description, checkpoint_stations(ends)),
        event_types=list(EVENT_TYPES),
        drivers=drivers(),
        pits=pits(layout),
        repair_seconds=description.pit.repair_seconds if description.pit else 0.0,
    )
