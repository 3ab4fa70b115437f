"""Builds a track from its source, a description or a centre line, and writes its file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from podrace.files.installed import GameChoice
from podrace.files.outputs import TRACK, check_output
from podrace.files.toml_file import parse_toml, toml_text
from podrace.files.track_file import TrackFile
from podrace.files.write_track import track_bytes
from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.workshop.description import Description, Impossible
from podrace.workshop.dressing.dress import dress
from podrace.workshop.event_writer import add_events
from podrace.workshop.layout.centre_line import lay_out_centre_line, read_centre_line
from podrace.workshop.layout.described import lay_out
from podrace.workshop.layout.road import Layout, Road
from podrace.workshop.race_paths import directions, drivers, pits
from podrace.workshop.sections import EVENT_TYPES, checkpoint_stations, section_ends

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
            return _built(
                lay_out_centre_line(read_centre_line(path, scale)),
                Description.model_construct(road=[]),
            )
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


class BuiltRoad(Struct):
    name: str
    start: int  # along the lap
    end: int
    length: int
    widths: tuple[float, float]  # the least and the most
    heights: tuple[float, float]


class Built(Struct):
    lap_length: float
    sections: int
    faces: int
    theme: str
    roads: list[BuiltRoad]  # the lap, and then its branches
    features: dict[str, int]  # how many of each
    centre_line_length: float | None  # straight from row to row


def write_built_track(
    source: Path, output: Path, game: GameChoice = None, force: bool = False, scale: float = 1.0
) -> Built:
    # The name tells readers the layout. It also keeps the source safe, even behind a link.
    if {output.suffix.upper(), Path(os.path.realpath(output)).suffix.upper()} != {".BL4"}:
        raise InputError(output, "the output's name must end in .BL4")
    check_output(output, TRACK, game, source, force=force)
    track, layout, description = build_source(source, scale)
    write_atomically(output, track_bytes(track, str(source)))
    paths = next(filter(None, track.directions[0].paths))
    faces = sum(len(sector.mesh.corners) for sector in track.scenery.sectors)
    main = layout.main
    roads = [_summary(main, 0, main.length)]
    roads += [_summary(b.road, *main.distance[[b.start, b.end]]) for b in layout.branches]
    features = {
        key: len(listed)
        for key, listed in description
        if isinstance(listed, list) and listed and key not in ("road", "fork")
    }
    lap_length = round(paths.lap_length, 2)
    surveyed = round(main.survey.length, 2) if main.survey else None
    return Built(
        lap_length, len(paths.sections), faces, description.theme, roads, features, surveyed
    )


def _summary(road: Road, start: float, end: float) -> BuiltRoad:
    # A branch takes on the main road's width where they meet, which is not its own.
    widths = [bend.width for bend in road.bends.values()] or 2 * road.half[~road.shared]
    lengths = round(start), round(end), round(road.length)
    return BuiltRoad(road.label, *lengths, _range(widths), _range(road.height))


def _range(values: Floats | list[float]) -> tuple[float, float]:
    least, most = np.sort(np.round(values, 1))[[0, -1]] + 0  # adding 0 makes -0.0 into 0.0
    return float(least), float(most)
