"""Exports whichever track or car a name or a path means."""

import os
from pathlib import Path

from podrace.files.installed import GameChoice
from podrace.files.kinds import CAR_SUFFIXES
from podrace.files.outputs import MODEL, check_output
from podrace.library import find_car, load_car, locate_track, read_located
from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError
from podrace.track.choices import Difficulty
from podrace.workshop.export.cars import car_glb
from podrace.workshop.export.tracks import track_glb


def export_glb(
    source: str | Path,
    output: Path,
    game: GameChoice = None,
    reverse: bool = False,
    difficulty: Difficulty = Difficulty.NORMAL,
    force: bool = False,
) -> None:
    # A link is followed when it is written, and may lead to the input.
    if any(path.suffix.lower() != ".glb" for path in (output, Path(os.path.realpath(output)))):
        raise InputError(output, "the output's name must end in .glb")
    check_output(output, MODEL, game, source, force=force)
    write_atomically(output, _glb(source, game, reverse, difficulty))


def _glb(source: str | Path, game: GameChoice, reverse: bool, difficulty: Difficulty) -> bytes:
    if Path(source).suffix.lower() in CAR_SUFFIXES:
        return car_glb(load_car(Path(source)))
    try:
        found = locate_track(source, game)
    except InputError:
        if car := find_car(str(source), game):
            return car_glb(car)
        raise
    file = read_located(found)
    if reverse and len(file.directions) < 2:
        raise InputError(found.source, "has no reverse direction")
    return track_glb(file, found.name, reverse, difficulty)
