"""`podrace export`"""

import json
import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from podrace.cli.options import DifficultyOption, ForceOption, GameOption, JsonOption, ReverseOption
from podrace.support.errors import InputError, printable
from podrace.track.choices import Difficulty


def export(
    file: Annotated[str, Argument(help="A track or a car: a file, or a name.", show_default=False)],
    output: Annotated[Path, Option("-o", "--output", metavar="OUT.glb", help="The file to write.")],
    reverse: ReverseOption = False,
    difficulty: DifficultyOption = Difficulty.NORMAL,
    game: GameOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a track or a car as glTF, for Blender and the like."""
    from podrace.files.outputs import MODEL, check_output
    from podrace.support.atomic import write_atomically

    # A link is followed when it is written, and may lead to the input.
    if any(path.suffix.lower() != ".glb" for path in (output, Path(os.path.realpath(output)))):
        raise InputError(output, "the output's name must end in .glb")
    check_output(output, MODEL, game, file, force=force)
    write_atomically(output, _glb(file, game, reverse, difficulty))
    print(json.dumps({"output": str(output)}) if as_json else f"Wrote {printable(str(output))}")


def _glb(source: str, game: GameOption, reverse: bool, difficulty: Difficulty) -> bytes:
    from podrace.files.kinds import CAR_SUFFIXES
    from podrace.library import find_car, load_car, locate_track, read_located
    from podrace.workshop.exporter import car_glb, track_glb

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
