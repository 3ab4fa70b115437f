"""`podrace export`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from podrace.cli.options import DifficultyOption, ForceOption, GameOption, JsonOption, ReverseOption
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
    from podrace.cli.exporting import export_glb
    from podrace.support.text import printable

    export_glb(file, output, game, reverse, difficulty, force)
    print(json.dumps({"output": str(output)}) if as_json else f"Wrote {printable(str(output))}")
