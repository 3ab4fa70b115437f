"""`podrace build`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from podrace.cli.options import ForceOption, GameOption, JsonOption

SOURCE_HELP = "A description (.toml) or a centre line (.csv)."


def build(
    source: Annotated[Path, Argument(help=SOURCE_HELP, show_default=False)],
    output: Annotated[Path, Option("-o", "--output", metavar="OUT.BL4", help="The file to write.")],
    game: GameOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a track from a description or a centre line."""
    import json

    from podrace.support.text import printable
    from podrace.track.build.output import write_built_track

    built = write_built_track(source, output, game, force=force)
    if as_json:
        print(json.dumps({"output": str(output), **built._asdict()}))
    else:
        print(
            f"Wrote {printable(str(output))}: a lap of {built.lap_length:,.0f} units, "
            f"{built.sections} sections, {built.faces:,} faces"
        )
