"""Builds a track file from its source: a TOML description or a centre-line CSV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from podrace.files.toml_file import parse_toml, toml_text
from podrace.files.track_file import TrackFile
from podrace.support.errors import InputError
from podrace.workshop.description import Description, Impossible
from podrace.workshop.dressing.scenery import dress
from podrace.workshop.layout.centre_line import lay_out_centre_line, read_centre_line
from podrace.workshop.layout.described import lay_out
from podrace.workshop.layout.road import Layout
from podrace.workshop.racing.events import add_events
from podrace.workshop.racing.gates import EVENT_TYPES, checkpoint_stations, section_ends
from podrace.workshop.racing.race_data import directions, drivers, pits

LEAST_SCALE, MOST_SCALE = 0.0001, 10_000


class Build(NamedTuple):
    track: TrackFile
    layout: Layout
    description: Description  # an empty one, for a centre line


def build_source(path: Path, scale: float = 1.0) -> Build:
    if not LEAST_SCALE <= scale <= MOST_SCALE:
        raise InputError("--scale", f"must be from {LEAST_SCALE} to {MOST_SCALE}, not {scale:.15g}")
    if path.suffix.lower() == ".csv":
        with _refusals(str(path)):
            return _built(lay_out_centre_line(read_centre_line(path, scale)), Description(road=[]))
    if path.suffix.lower() != ".toml":
        raise InputError(path, "is neither a description (.toml) nor a centre line (.csv)")
    if scale != 1:
        raise InputError(path, "is a description, and --scale is for centre lines")
    return _described(toml_text(path), str(path))


def build_file(path: Path) -> TrackFile:
    return build_source(path).track


def build_text(text: str, source: str = "the description") -> TrackFile:
    return _described(text, source).track


def _described(text: str, source: str) -> Build:
    description = parse_toml(text, Description, source)
    with _refusals(source):
        return _built(lay_out(description), description)


@contextmanager
def _refusals(source: str) -> Iterator[None]:
    try:
        yield
    except Impossible as error:
        raise InputError(source, str(error)) from error


def _built(layout: Layout, description: Description) -> Build:
    ends = section_ends(layout)
    track = TrackFile(
        layout=4,
        release="retail",
        directions=directions(layout, ends),
        scenery=dress(layout, description, checkpoint_stations(ends)),
        event_types=list(EVENT_TYPES),
        drivers=drivers(),
        pits=pits(layout),
        repair_seconds=description.pit.repair_seconds if description.pit else 0.0,
    )
    add_events(track, layout, description)
    return Build(track, layout, description)
