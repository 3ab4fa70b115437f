"""Writes a built track to its file."""

import os
from pathlib import Path
from typing import NamedTuple

from podrace.files.installed import GameChoice
from podrace.files.outputs import TRACK, check_output
from podrace.files.write_track import track_bytes
from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError
from podrace.track.build.source import build_file


class Built(NamedTuple):
    lap_length: float
    sections: int
    faces: int


def write_built_track(
    source: Path, output: Path, game: GameChoice = None, force: bool = False
) -> Built:
    # The name tells readers the layout. It also keeps the source safe, even behind a link.
    if {output.suffix.upper(), Path(os.path.realpath(output)).suffix.upper()} != {".BL4"}:
        raise InputError(output, "the output's name must end in .BL4")
    check_output(output, TRACK, game, source, force=force)
    track = build_file(source)
    write_atomically(output, track_bytes(track, str(source)))
    paths = next(filter(None, track.directions[0].paths))
    faces = sum(len(sector.mesh.corners) for sector in track.scenery.sectors)
    return Built(round(paths.lap_length, 2), len(paths.sections), faces)
