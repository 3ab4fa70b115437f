"""Builds a track file from its source: a TOML description or a centre-line CSV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from podrace.files.checked_toml import parse_toml, toml_text
from podrace.files.track_file import TrackFile
from podrace.support.errors import InputError
from podrace.track.build.description import Description, Impossible
from podrace.track.build.dressing.scenery import dress
from podrace.track.build.layout.centre_line import lay_out_centre_line, read_centre_line
from podrace.track.build.layout.described import lay_out
from podrace.track.build.layout.road import Layout
from podrace.track.build.racing.gates import EVENT_TYPES, checkpoint_stations, section_ends
from podrace.track.build.racing.race_data import directions, drivers, pits


def build_file(path: Path) -> TrackFile:
    if path.suffix.lower() == ".csv":
        with _refusals(str(path)):
            return _track(lay_out_centre_line(read_centre_line(path)), Description(road=[]))
    if path.suffix.lower() != ".toml":
        raise InputError(path, "is neither a description (.toml) nor a centre line (.csv)")
    return build_text(toml_text(path), str(path))


def build_text(text: str, source: str = "the description") -> TrackFile:
    description = parse_toml(text, Description, source)
    with _refusals(source):
        return _track(lay_out(description), description)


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
