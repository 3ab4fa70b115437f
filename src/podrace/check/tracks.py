"""Checks one track: what it holds, what is wrong with it, and how a lap of it goes."""

from podrace.check.faults import Fault, Kind, direction_name
from podrace.check.report import FileReport, ShortRace, TrackFacts
from podrace.check.track_faults import track_faults
from podrace.files.car_file import Car
from podrace.files.departures import LOST
from podrace.files.kinds import file_content
from podrace.files.track_file import TrackFile
from podrace.library import LocatedTrack, decode_located, named_cars, read_located
from podrace.sim.entrants import field_of
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.support.cache import Cache, cached, content_digest
from podrace.support.errors import InputError
from podrace.track.choices import MOST_CARS, Difficulty
from podrace.track.model import Track

# Every module that finds a fault or runs a race is imported from here, and so is in the key.
_REPORTS = Cache("checked-tracks", (__name__,), keep=2048)


def check_track(report: FileReport, found: LocatedTrack, cars: list[Car]) -> None:
    """What is found depends only on the track's bytes, its laps and the cars, so it is kept."""
    content = file_content(found.path)
    field = [
        (car.name, car.file_name, car.list_position, car.settings, car.wheel_positions.tolist())
        for car in cars
    ]
    key = ascii((found.path.suffix.lower(), content_digest(content), found.laps, field))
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
    report.faults += [Fault(Kind.UNREADABLE, flaw) for flaw in file.flaws if flaw.endswith(LOST)]
    report.notes += [flaw for flaw in file.flaws if not flaw.endswith(LOST)]
    report.notes += [f"assumed: {what}" for what in track.assumptions]
    report.faults += [Fault(Kind.UNUSABLE_PATHS, cause) for cause in track.unusable_paths]
    for reverse, refusal in track.refusals.items():
        if file.release == "oem" or reverse >= len(file.directions):
            report.notes += [refusal] * (refusal not in report.notes)
        else:
            report.faults.append(Fault(Kind.UNRACEABLE, refusal))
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
        notes.append(f"has no race paths ({way} {'/'.join(pathless)}): only a player can drive it")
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
        report.faults.append(Fault(Kind.UNRACEABLE, error.cause, way))
        return []
    race.run()
    results = race.results()
    finishers = [result for result in results if result.finished]
    if stranded := sorted(result.car for result in results if not result.finished):
        detail = f"cars that did not finish a lap: {', '.join(map(str, stranded))}"
        report.faults.append(Fault(Kind.UNFINISHED, detail, way))
    names = ", ".join(result.driver for result in finishers) or "nobody"
    report.for_owner.append(f"finished a lap ({way}): {names}")
    rescues = sum(result.rescues for result in results)
    if rescues:
        report.notes.append(f"times that a car was put back on the road ({way}): {rescues}")
    best = min((round(result.laps[0], 2) for result in finishers), default=None)
    return [ShortRace(way, len(results), [result.car for result in finishers], rescues, best)]
