"""`podrace build`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from podrace.cli.options import ForceOption, GameOption, JsonOption

SOURCE_HELP = "A description (.toml) or a centre line (.csv, .geojson, .gpx)."
SCALE_HELP = "Multiply all of a centre line's lengths: 10 for a 1:10 model, 0.3048 for feet."


def build(
    source: Annotated[Path, Argument(help=SOURCE_HELP, show_default=False)],
    output: Annotated[Path, Option("-o", "--output", metavar="OUT.BL4", help="The file to write.")],
    scale: Annotated[float, Option(metavar="FACTOR", help=SCALE_HELP)] = 1.0,
    game: GameOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a track from a description or a centre line."""
    import json

    from msgspec import to_builtins

    from podrace.support.errors import printable
    from podrace.workshop.builder import write_built_track

    built = write_built_track(source, output, game, force=force, scale=scale)
    if as_json:
        print(json.dumps({"output": str(output), **to_builtins(built)}))
        return
    print(
        f"Wrote {printable(str(output))}: a lap of {built.lap_length:,.0f} units, "
        f"{built.sections} sections, {built.faces:,} faces"
    )
    for road in built.roads:
        facts = f"width {_span(*road.widths)}, height {_span(*road.heights)}"
        if road is not built.roads[0]:
            facts += f", {road.length:,} long, from {road.start:,} to {road.end:,} along the lap"
        elif built.centre_line_length:
            facts += f", from a centre line {built.centre_line_length:,.0f} long"
        print(f"  {road.name}: {facts}")
    features = "".join(f", {kind} ({count})" for kind, count in built.features.items())
    print(f"  theme {built.theme}{features}")
    name = f"{printable(built.name)}: " if built.name else ""
    ways = "either way" if built.reversible else "one way only, since it has a drop"
    print(f"  {name}{built.laps} lap{'s' * (built.laps > 1)}, {ways}")


def _span(least: float, most: float) -> str:
    return f"{least:g}" if least == most else f"{least:g} to {most:g}"
