"""`podrace build` and `podrace export`"""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from podrace.cli.options import DifficultyOption, ForceOption, GameOption, JsonOption, ReverseOption
from podrace.support.errors import InputError, printable
from podrace.track.choices import Difficulty

if TYPE_CHECKING:
    from podrace.workshop.builder import Build, Built

SOURCE_HELP = "A description (.toml), a centre line (.csv, .geojson, .gpx) or a mesh (.glb, .obj)."
OUTPUT_HELP = "The file to write: a track (.BL4) or, from a mesh, a car (.BV4)."
SCALE_HELP = "Multiply a centre line's or a mesh's lengths: 10 for a 1:10 model, 0.3048 for feet."
ROUTE_HELP = "The way round a mesh: a CSV of x, y and z, a ghost or a recording."
SETTINGS_HELP = "A car's acceleration, brakes, grip, handling and speed. Default: 60,60,60,60,60."


def build(
    source: Annotated[Path, Argument(help=SOURCE_HELP, show_default=False)],
    output: Annotated[Path, Option("-o", "--output", metavar="OUT.BL4", help=OUTPUT_HELP)],
    route: Annotated[Path | None, Option(metavar="FILE", help=ROUTE_HELP)] = None,
    settings: Annotated[str | None, Option(metavar="A,B,G,H,S", help=SETTINGS_HELP)] = None,
    scale: Annotated[float, Option(metavar="FACTOR", help=SCALE_HELP)] = 1.0,
    game: GameOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a track from a description, a centre line or a mesh; or a car from a mesh."""
    from msgspec import to_builtins

    from podrace.files.kinds import MESH_SUFFIXES
    from podrace.workshop import builder

    is_mesh = source.suffix.lower() in MESH_SUFFIXES
    is_car = is_mesh and output.suffix.upper() == ".BV4"
    if route and (is_car or not is_mesh):
        raise InputError("--route", "is for making a track from a mesh (.glb or .obj)")
    if settings and not is_car:
        raise InputError("--settings", "is for making a car (.BV4) from a mesh")
    suffix = ".BV4" if is_car else ".BL4"
    builder.check_built_output(output, suffix, game, source, route, force=force)
    builder.check_scale(scale)
    if is_car:
        _build_car(source, output, settings, scale, as_json)
        return
    made = _from_mesh(source, route, scale) if is_mesh else builder.build_source(source, scale)
    built = builder.write_build(made, source, output)
    if as_json:
        print(json.dumps({"output": str(output), **to_builtins(built)}))
    else:
        _print_track(built, output)


def _from_mesh(source: Path, route: Path | None, scale: float) -> "Build":
    from podrace.workshop.meshes.mesh_file import read_mesh_file
    from podrace.workshop.meshes.mesh_track import mesh_track, read_route, route_through

    points = None
    if route and route.suffix.lower() in (".csv", ".tsv", ".txt"):
        points = read_route(route, scale)
    elif route:
        from podrace.replay.driven_lap import driven_lap

        points = route_through(route, driven_lap(route))
    return mesh_track(read_mesh_file(source, scale), points)


def _build_car(source: Path, output: Path, stated: str | None, scale: float, as_json: bool) -> None:
    from podrace.files.write_car import car_bytes
    from podrace.support.atomic import write_atomically
    from podrace.workshop.meshes.mesh_car import car_settings, mesh_car
    from podrace.workshop.meshes.mesh_file import read_mesh_file

    settings = car_settings(stated)
    car = mesh_car(read_mesh_file(source, scale), output.stem, settings)
    write_atomically(output, car_bytes(car))
    faces = sum(len(mesh.corners) for mesh in (*car.look.body[0], *car.look.wheels))
    if as_json:
        print(json.dumps({"output": str(output), "faces": faces, "settings": settings._asdict()}))
    else:
        listed = ", ".join(f"{name} {value}" for name, value in settings._asdict().items())
        print(f"Wrote {printable(str(output))}: {faces:,} faces; {listed}")


def _print_track(built: "Built", output: Path) -> None:
    print(
        f"Wrote {printable(str(output))}: a lap of {built.lap_length:,.0f} units, "
        f"{built.sections} sections, {built.faces:,} faces"
    )
    for road in built.roads:
        facts = f"width {_span(*road.widths)}, height {_span(*road.heights)}"
        if road is not built.roads[0]:
            until = f" to {road.end:,}" * (road.end != road.start)
            facts += f", {road.length:,} long, from {road.start:,}{until} along the lap"
        elif built.centre_line_length:
            facts += f", from a centre line {built.centre_line_length:,.0f} long"
        print(f"  {road.name}: {facts}")
    features = "".join(f", {kind} ({count})" for kind, count in built.features.items())
    print(f"  theme {built.theme}{features}")
    name = f"{printable(built.name)}: " if built.name else ""
    one_way = "one way only" if built.notes else "one way only, since it has a drop"
    ways = "either way" if built.reversible else one_way
    print(f"  {name}{built.laps} lap{'s' * (built.laps > 1)}, {ways}")
    for note in built.notes:
        print(f"  note: {printable(note)}")


def _span(least: float, most: float) -> str:
    return f"{least:g}" if least == most else f"{least:g} to {most:g}"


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
    from podrace.workshop.glb import car_glb, track_glb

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
