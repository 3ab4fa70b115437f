"""Checks one file of any kind."""

import traceback
from contextlib import suppress
from pathlib import Path

from podrace.check.faults import Fault, Kind
from podrace.check.media import music_notes, picture_notes
from podrace.check.report import CarFacts, FileReport, ListFacts
from podrace.check.targets import Target
from podrace.check.tracks import check_track
from podrace.files.car_file import Car
from podrace.files.listing import TRACK_LIST, join_list, read_list
from podrace.library import load_car
from podrace.support.errors import InputError

_CALLS_NAMED = 4


def check_file(target: Target, cars: list[Car], alone: bool) -> FileReport:
    """An unreadable file is an error if it is `alone`, and else gets a report that says so."""
    report = FileReport(target.path.name, target.kind)
    try:
        if target.track:
            check_track(report, target.track, cars)
            report.notes += picture_notes(target.path, target.game)
        elif target.kind == "car":
            _check_car(report, target)
            report.notes += picture_notes(target.path, target.game)
        elif target.kind == "music":
            report.notes += music_notes(target.path)
        elif target.kind == "ghost":
            from podrace.check.ghosts import check_ghost

            check_ghost(report, target.path, target.game)
        else:
            _check_list(report, target)
    except InputError as error:
        if alone:
            raise
        report.faults.append(Fault(Kind.UNREADABLE, error.cause))
    except Exception as error:
        report.faults.append(_our_bug(error))
    with suppress(OSError):
        report.bytes = target.path.stat().st_size
    return report


def _our_bug(error: Exception) -> Fault:
    """Where it happened, for a bug report. The error's own message might hold a path."""
    calls = traceback.extract_tb(error.__traceback__)[-_CALLS_NAMED:]
    places = ", ".join(f"{Path(call.filename).name}:{call.lineno}" for call in calls)
    return Fault(Kind.OUR_BUG, f"{type(error).__name__} at {places}")


def _check_car(report: FileReport, target: Target) -> None:
    car = load_car(target.path)
    faces = sum(len(mesh.corners) for mesh in (*car.look.body[0], *car.look.wheels))
    report.facts = CarFacts(int(target.path.suffix[-1]), faces, len(car.look.pages))
    report.notes += car.flaws
    report.readings["a car's roof"] = ["towards -Z" if car.stored_upside_down else "towards +Z"]
    settings = ", ".join(f"{name} {value}" for name, value in car.settings._asdict().items())
    report.for_owner.append(f"{car.name}: {settings}")


def _check_list(report: FileReport, target: Target) -> None:
    records = read_list(target.path)
    report.facts = ListFacts(len(records))
    if target.game is None:
        return
    of_tracks = target.path.name.lower() == TRACK_LIST
    entries = target.game.tracks if of_tracks else target.game.cars
    files = {entry.path.stem.casefold(): entry.path for entry in entries}
    present = {entry.position for entry in join_list(records, files) if entry.listed}
    if absent := [str(n) for n in range(len(records)) if n not in present]:
        report.notes.append(f"records that name no file: {', '.join(absent)}")
    if add_ons := sum(not entry.listed for entry in entries):
        report.notes.append(f"add-ons that it does not list: {add_ons}")
