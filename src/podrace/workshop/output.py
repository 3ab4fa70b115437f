"""Writes a built track to its file."""

import os
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from podrace.files.installed import GameChoice
from podrace.files.outputs import TRACK, check_output
from podrace.files.write_track import track_bytes
from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.workshop.layout.road import Road
from podrace.workshop.source import build_source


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
        for key, listed in asdict(description).items()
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
