"""Checks one track: what it holds, what is wrong with it, and how a lap of it goes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np

from podrace.check import gate_faults, lane_faults
from podrace.check.report import FaultKind, FileFault, FileReport, Found, ShortRace, TrackFacts
from podrace.files.car_file import Car
from podrace.files.departures import LOST
from podrace.files.kinds import file_content
from podrace.files.track_file import TrackFile
from podrace.library import LocatedTrack, decode_located, named_cars, read_located
from podrace.sim.entrants import field_of
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.support.cache import Cache, cached
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Floats, Ints
from podrace.track.choices import MOST_CARS, Difficulty
from podrace.track.course import LAP_LINE, Course
from podrace.track.decode.decoder import floors_and_walls
from podrace.track.decode.graph import reachable, steps_within_lap
from podrace.track.geometry import Triangles, in_units
from podrace.track.model import Direction, Surfaces, Track, direction_name

# A point is at the lap line if it is at most this much further from it than the nearest one.
_LINE_REACH = 40.0
_ENDLESS_LAP = 1 << 40

# Every module that finds a fault or runs a race is imported from here, and so is in the key.
_REPORTS = Cache("checked-tracks", (__name__,), keep=2048)


def graph_faults(course: Course) -> Iterator[Found]:
    paths = course.paths
    positions = in_units(paths.points)
    earlier, later = steps_within_lap(paths._replace(lap_length=_ENDLESS_LAP))
    values, links = paths.points["value"], paths.points["link"]
    lines = [gate for gate in gate_faults.sides_of(course.gates) if gate.runs(LAP_LINE)]
    distances = reduce(np.minimum, (line.distances(positions) for line in lines))
    is_early = values >= np.median(values)
    starts, ends = _nearest(distances, is_early), _nearest(distances, ~is_early)
    within_lap = ~(ends[earlier] & starts[later])
    earlier, later = earlier[within_lap], later[within_lap]
    yield from _rising_values(course, earlier, later)
    sources, targets = links[earlier], links[later]
    reached = _reach(links[starts].tolist(), sources, targets)
    leading_on = _reach(links[ends].tolist(), targets, sources)
    for link in range(len(paths.links)):
        if link not in reached:
            yield FaultKind.UNREACHABLE_LINK, f"nothing leads from the lap line to link {link}"
        elif link not in leading_on:
            yield FaultKind.DEAD_END, f"nothing leads from link {link} to the lap line"


def _nearest(distances: Floats, among: Bools) -> Bools:
    return np.asarray(among & (distances <= distances[among].min(initial=np.inf) + _LINE_REACH))


def _rising_values(course: Course, earlier: Ints, later: Ints) -> Iterator[Found]:
    """The first rise in each link."""
    points, links = course.paths.points, course.paths.links
    rises = points["value"][later] - points["value"][earlier]
    rising = np.flatnonzero(rises > 0)
    rising = rising[np.argsort(later[rising])]
    owners, firsts = np.unique(points["link"][later[rising]], return_index=True)
    for link, step in zip(owners.tolist(), rising[firsts].tolist(), strict=True):
        point = later[step] - links[link].first_point
        yield FaultKind.VALUE_RISES, f"link {link}, point {point}, by {rises[step] / ONE:.3g}"


def _reach(seeds: Iterable[int], sources: Ints, targets: Ints) -> set[int]:
    onward = defaultdict(list)
    between = sources != targets
    for source, target in zip(sources[between].tolist(), targets[between].tolist(), strict=True):
        onward[source].append(target)
    return reachable(seeds, onward.__getitem__)


def track_faults(track: Track) -> list[FileFault]:
    faults = []
    for reverse, direction in track.directions.items():
        try:
            found = _direction_faults(direction, track.surfaces)
        except InputError as error:
            found = {(FaultKind.TOO_CROWDED, error.cause): []}
        way = direction_name(reverse)
        faults += [FileFault(*fault, way, difficulties) for fault, difficulties in found.items()]
    return faults


def _direction_faults(direction: Direction, surfaces: Surfaces) -> dict[Found, list[str]]:
    """Each fault once, with the difficulties that share it."""
    ground, _ = floors_and_walls(surfaces)
    faults = {fault: list[str]() for fault in lane_faults.grid_faults(direction.grid, ground)}
    for difficulty, course in direction.courses.items():
        of_slots = gate_faults.slot_faults(direction.grid, course.gates, course.paths)
        for fault in dict.fromkeys([*of_slots, *_course_faults(course, ground, surfaces.walls)]):
            faults.setdefault(fault, []).append(difficulty.value)
    return faults


def _course_faults(course: Course, ground: Triangles, walls: Triangles) -> Iterator[Found]:
    if len(course.paths.links) == 0:
        yield from gate_faults.gates_off_the_road(course.gates, ground)
        yield from gate_faults.backward_checkpoints(course.gates, ground)
        return
    lines = lane_faults.lane_lines(course.lanes)
    yield from graph_faults(course)
    yield from lane_faults.off_road_faults(lines, ground)
    yield from lane_faults.wall_faults(lines, ground, walls)
    yield from gate_faults.gates_missed(lines, course.gates)


def check_track(report: FileReport, found: LocatedTrack, cars: list[Car]) -> None:
    """What is found depends only on the track's bytes, its laps and the cars, so it is kept."""
    content = file_content(found.path)
    field = [
        (car.name, car.file_name, car.list_position, car.settings, car.wheel_positions.tolist())
        for car in cars
    ]
    key = ascii((found.path.suffix.lower(), found.digest(content), found.laps, field))
    fresh = FileReport(report.file, report.kind)

    def check() -> FileReport:
        _check(fresh, found, read_located(found, content), cars)
        return fresh

    kept = cached(_REPORTS, key, check)
    vars(report).update(vars(kept), file=report.file, is_cached=kept is not fresh)


def _check(report: FileReport, found: LocatedTrack, file: TrackFile, cars: list[Car]) -> None:
    track = decode_located(found, file)
    report.facts = facts = _facts(file, track)
    report.readings = {**track.readings, **_car_readings(track, cars)}
    lost = [flaw for flaw in file.flaws if flaw.endswith(LOST)]
    report.faults += [FileFault(FaultKind.UNREADABLE, flaw) for flaw in lost]
    report.notes += [flaw for flaw in file.flaws if not flaw.endswith(LOST)]
    report.notes += [f"assumed: {what}" for what in track.assumptions]
    report.faults += [FileFault(FaultKind.UNUSABLE_PATHS, cause) for cause in track.unusable_paths]
    for reverse, refusal in track.refusals.items():
        if file.release == "oem" or reverse >= len(file.directions):
            report.notes += [refusal] * (refusal not in report.notes)
        else:
            report.faults.append(FileFault(FaultKind.UNRACEABLE, refusal))
    report.faults += track_faults(track)
    for reverse in track.directions:
        report.notes += _shortcomings(track, reverse)
        if len(track.course(reverse).paths.links):
            facts.races += _short_race(report, track, reverse, cars)


def _facts(file: TrackFile, track: Track) -> TrackFacts:
    forward = file.directions[0]
    paths = forward.paths[list(Difficulty).index(Difficulty.NORMAL)]
    return TrackFacts(
        layout=file.layout,
        release=file.release,
        sectors=len(file.scenery.sectors),
        faces=sum(len(sector.mesh.corners) for sector in file.scenery.sectors),
        pages=len(file.scenery.pages),
        laps=track.laps,
        lap_length=round(paths.lap_length) if paths else 0,
        sections=len(paths.sections) if paths else 0,
        lanes=sum(map(len, paths.sections)) if paths else 0,
        links=len(paths.links) if paths else 0,
        gates=len(forward.gates),
        drivers=len(track.drivers[Difficulty.NORMAL]),
        skipped_events=track.skipped_events,
    )


def _car_readings(track: Track, cars: list[Car]) -> dict[str, list[str]]:
    held = [how for drivers in track.drivers.values() for _, how in named_cars(drivers, cars)]
    return {"a driver's car": list(dict.fromkeys(held))} if held else {}


def _shortcomings(track: Track, reverse: bool) -> list[str]:
    """What a track may lack without being damaged."""
    direction, way, notes = track.direction(reverse), direction_name(reverse), []
    pathless = [level for level, course in direction.courses.items() if not len(course.paths.links)]
    if pathless:
        courses = f"{way} {'/'.join(pathless)}"
        notes.append(f"has no race paths ({courses}): `race` and `play` generate them")
    if len(direction.grid) < MOST_CARS:
        notes.append(f"has only {len(direction.grid)} grid slots ({way})")
    return notes


def _short_race(
    report: FileReport, track: Track, reverse: bool, cars: list[Car]
) -> list[ShortRace]:
    settings, way = RaceSettings(laps=1, reverse=reverse), direction_name(reverse)
    try:
        race = Race(track, settings, field_of(track, settings, cars=cars))
    except InputError as error:
        report.faults.append(FileFault(FaultKind.UNRACEABLE, error.cause, way))
        return []
    race.run()
    results = race.results()
    finishers = [result for result in results if result.finished]
    if stranded := sorted(result.car for result in results if not result.finished):
        detail = f"cars that did not finish a lap: {', '.join(map(str, stranded))}"
        report.faults.append(FileFault(FaultKind.UNFINISHED, detail, way))
    names = ", ".join(result.driver for result in finishers) or "nobody"
    report.for_owner.append(f"finished a lap ({way}): {names}")
    rescues = sum(result.rescues for result in results)
    if rescues:
        report.notes.append(f"times that a car was put back on the road ({way}): {rescues}")
    best = min((round(result.laps[0], 2) for result in finishers), default=None)
    return [ShortRace(way, len(results), [result.car for result in finishers], rescues, best)]
