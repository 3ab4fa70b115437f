"""Builds a track file from its source."""

import tomllib
from pathlib import Path

import msgspec

from podrace.files.track_file import TrackFile
from podrace.support.errors import InputError
from podrace.track.build.description import Description, Impossible
from podrace.track.build.dressing.scenery import dress
from podrace.track.build.layout.described import lay_out
from podrace.track.build.racing.gates import EVENT_TYPES, section_ends
from podrace.track.build.racing.race_data import directions, drivers, pits


def build_file(path: Path) -> TrackFile:
    return build_text(path.read_text(encoding="utf-8-sig"), str(path))


def build_text(text: str, source: str = "the description") -> TrackFile:
    try:
        description = msgspec.convert(tomllib.loads(text), Description)
        layout = lay_out(description)
        return TrackFile(
            layout=4,
            release="retail",
            scenery=dress(layout),
            event_types=list(EVENT_TYPES),
            directions=directions(layout, section_ends(layout)),
            drivers=drivers(),
            pits=pits(layout),
            repair_seconds=description.pit.repair_seconds if description.pit else 0.0,
        )
    except (Impossible, tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(source, str(error)) from error
