"""Builds a track from its source, a description or a centre line, and writes its file."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from podrace.files.installed import GameChoice
from podrace.files.kinds import CENTRE_LINE_SUFFIXES
from podrace.files.outputs import CAR, TRACK, check_output
from podrace.files.scenery import Scenery
from podrace.files.toml_file import parse_toml
from podrace.files.track_file import Pit, StoredDirection, TrackFile
from podrace.files.write_track import track_bytes
from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.track.choices import USUAL_LAPS
from podrace.workshop.description import (
    LEAST_SCALE,
    MOST_FAULTS,
    MOST_SCALE,
    Description,
    Faults,
    Impossible,
    blaming,
    read_description,
)
from podrace.workshop.dressing.dress import check_scenery, dress, solid_scenery
from podrace.workshop.event_writer import add_events
from podrace.workshop.layout.branches import add_branches
from podrace.workshop.layout.centre_line import read_centre_line, surveyed_road
from podrace.workshop.layout.clearance import raise_bridges, settle_crossings, shape_faults
from podrace.workshop.layout.corners import point_labels, road_through
from podrace.workshop.layout.hazards import add_hazards, mark_stretches
from podrace.workshop.layout.level_ground import clear_plazas, find_meetings, level_meetings
from podrace.workshop.layout.stations import LEFT, RIGHT, Layout, Road, Survey
from podrace.workshop.race_paths import directions, drivers, pits
from podrace.workshop.sections import EVENT_TYPES, checkpoint_stations, section_ends

_NOT_FEATURES = ("road", "fork", "dead_end", "heights")


class Build(NamedTuple):
    track: TrackFile
    layout: Layout


class RefusedLayout(InputError):
    """All the faults of a source that could be read, and as much of its roads as was laid out."""

    spots: list[Floats]  # rows of x and y, for each fault
    outlines: list[Floats]


def check_scale(scale: float) -> None:
    if not LEAST_SCALE <= scale <= MOST_SCALE:
        raise InputError("--scale", f"must be from {LEAST_SCALE} to {MOST_SCALE}, not {scale:.15g}")


def build_source(path: Path, scale: float = 1.0, bare: bool = False) -> Build:
    """A `bare` track races just the same, and has nothing to look at."""
    check_scale(scale)
    named: Path | None = path
    if path.suffix.lower() in CENTRE_LINE_SUFFIXES:
        description = Description.model_construct(scale=scale)
    elif path.suffix.lower() != ".toml":
        kinds = ", ".join(CENTRE_LINE_SUFFIXES)
        raise InputError(path, f"is neither a description (.toml) nor a centre line ({kinds})")
    elif scale != 1:
        raise InputError(path, "is a description, and --scale is for centre lines")
    else:
        description, named = read_description(path)
    with blaming(named or path):
        line = read_centre_line(named, description.scale) if named else None
    return _build(description, line, str(path), bare)


def build_file(path: Path, bare: bool = False) -> TrackFile:
    return build_source(path, bare=bare).track


def build_text(text: str, source: str = "the description", bare: bool = False) -> TrackFile:
    description = parse_toml(text, Description, source)
    if description.centre_line:
        raise InputError(source, "is not a file, so it has no `centre_line` beside it")
    return _build(description, None, source, bare).track


def _build(description: Description, line: Survey | None, source: str, bare: bool) -> Build:
    faults = Faults()
    corners = line.rows[:, :2] if line else np.array([point.at for point in description.road])
    outlines = [np.vstack([corners, corners[:1]])]
    with faults.kept():
        layout = lay_out(description, line, faults)
        roads = [*layout.roads, *layout.plazas]
        outlines = [road.line(road.edge(side))[:, :2] for road in roads for side in (RIGHT, LEFT)]
        return Build(_track(layout, bare), layout)
    if len(faults) == 1:
        refusal = RefusedLayout(source, next(iter(faults)))
    else:
        more = " or more" * (len(faults) >= MOST_FAULTS)
        refusal = RefusedLayout(source, f"has {len(faults)} faults{more}", list(faults))
    refusal.spots = [np.reshape(np.array(fault.spots), (-1, 2)) for fault in faults.values()]
    refusal.outlines = outlines
    raise refusal


def lay_out(description: Description, line: Survey | None, faults: Faults) -> Layout:
    """It carries on past each fault for as long as there is a lap to work on."""
    points, ways = description.road, [*description.fork, *description.dead_end]
    every = [*points, *(point for way in ways for point in way.road)]
    names = Counter(point.name for point in every if point.name)
    faults.add(Impossible(f'{n} points are named "{name}"') for name, n in names.items() if n > 1)
    if line:
        main = surveyed_road(line, description)
    else:
        labels = point_labels(points)
        main = road_through("the lap", points, labels, description.width, True, faults)
    layout = Layout(main, description, faults=faults, names=set(names))
    with faults.kept():
        meetings = find_meetings(layout)
        if all(point.height is None for point in points) and not any(shape_faults(main)):
            with faults.kept():
                raise_bridges(main)
        level_meetings(layout, meetings)
    add_branches(layout)
    for road in layout.roads:
        faults.add(shape_faults(road))
    mark_stretches(layout)
    with faults.kept():
        settle_crossings(layout)
    clear_plazas(layout)
    add_hazards(layout)
    return layout


def new_track(ways: list[StoredDirection], scenery: Scenery, zones: list[Pit]) -> TrackFile:
    """With what every track of ours has."""
    return TrackFile(4, "retail", scenery, list(EVENT_TYPES), ways, drivers(), pits=zones)


def _track(layout: Layout, bare: bool) -> TrackFile:
    # Events are checked against an empty direction where a fault leaves no lanes to make.
    ends, ways = [], [StoredDirection([], [], [], np.zeros((0, 3, 3)), [])]
    with layout.faults.kept():
        ends = section_ends(layout)
        ways = ways if layout.faults else list(directions(layout, ends))
    track, description = new_track(ways, Scenery([], []), pits(layout)), layout.description
    track.name, track.laps = description.name or "", description.laps or 0
    track.repair_seconds = description.pit.repair_seconds if description.pit else 0.0
    add_events(track, layout)
    check_scenery(layout)
    if layout.faults:
        raise Impossible
    checkpoints = checkpoint_stations(layout, ends)
    track.scenery = solid_scenery(layout) if bare else dress(layout, checkpoints)
    return track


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
    name: str | None
    laps: int
    reversible: bool
    notes: list[str]


def check_built_output(
    output: Path, suffix: str, game: GameChoice, *inputs: Path | None, force: bool
) -> None:
    # The name tells readers the layout. It also keeps the source safe, even behind a link.
    if {output.suffix.upper(), Path(os.path.realpath(output)).suffix.upper()} != {suffix}:
        raise InputError(output, f"the output's name must end in {suffix}")
    check_output(output, TRACK if suffix == ".BL4" else CAR, game, *inputs, force=force)


def write_build(build: Build, source: Path, output: Path) -> Built:
    track, layout = build
    main, description = layout.main, layout.description
    write_atomically(output, track_bytes(track, str(source)))
    paths = next(filter(None, track.directions[0].paths))
    roads = [_summary(main, 0, main.length)]
    for branch in layout.branches + layout.dead_ends:
        roads.append(_summary(branch.road, *main.distance[[branch.start, branch.end]]))
    counts = {key: len(listed) for key, listed in description if isinstance(listed, list)}
    return Built(
        lap_length=round(paths.lap_length, 2),
        sections=len(paths.sections),
        faces=sum(len(sector.mesh.corners) for sector in track.scenery.sectors),
        theme=description.theme,
        roads=roads,
        features={key: n for key, n in counts.items() if n and key not in _NOT_FEATURES},
        centre_line_length=round(main.survey.length, 2) if main.survey else None,
        name=description.name,
        laps=description.laps or USUAL_LAPS,
        reversible=len(track.directions) > 1,
        notes=layout.notes,
    )


def _summary(road: Road, start: float, end: float) -> BuiltRoad:
    # A branch takes on the main road's width where they meet, which is not its own.
    widths = [bend.width for bend in road.bends.values()] or 2 * road.half[~road.shared]
    lengths = round(start), round(end), round(road.length)
    return BuiltRoad(road.label, *lengths, _range(widths), _range(road.height))


def _range(values: Floats | list[float]) -> tuple[float, float]:
    least, most = np.sort(np.round(values, 1))[[0, -1]] + 0  # adding 0 makes -0.0 into 0.0
    return float(least), float(most)
