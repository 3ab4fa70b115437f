"""Prints what `podrace check` found."""

from collections import defaultdict

from podrace.check.report import (
    CarFacts,
    FileReport,
    GhostFacts,
    ListFacts,
    TrackFacts,
    leading_faults,
)
from podrace.cli.tables import print_table
from podrace.support.errors import printable
from podrace.track.model import direction_name

_FAULTS_SHOWN_ALONE, _FAULTS_SHOWN_AMONG_MANY = 40, 8
_FILES_NAMED = 4
_HEADINGS = {
    TrackFacts: "Track,Layout,kB,Faces,Laps,Sections,Lanes,Gates,Drivers,Finished",
    CarFacts: "Car,Layout,kB,Faces,Pages",
    GhostFacts: "Ghost,Track,kB,Runs,Frames,Seconds,Timed laps",
    ListFacts: "List,Records",
}


def print_reports(reports: list[FileReport]) -> None:
    for kind, headings in _HEADINGS.items():
        if rows := [_row(report) for report in reports if isinstance(report.facts, kind)]:
            print_table(headings.split(","), rows)
            print()
    _print_section("Readings of the open meanings", _readings(reports))
    tracks = [report.facts for report in reports if isinstance(report.facts, TrackFacts)]
    skipped = sorted({event for facts in tracks for event in facts.skipped_events})
    _print_section("Events that podrace skips", [", ".join(skipped)] if skipped else [])
    for report in reports:
        _print_section(report.file, _details(report, alone=len(reports) == 1))
    faulty = sum(bool(report.faults) for report in reports)
    files = "1 file" if len(reports) == 1 else f"{len(reports)} files"
    print(f"Faults in {faulty} of {files}." if faulty else f"No faults in {files}.")


def _row(report: FileReport) -> list[object]:
    size = round(report.bytes / 1000)
    match report.facts:
        case TrackFacts() as t:
            laps = f"{t.laps}x{t.lap_length}" if t.lap_length else t.laps
            ways = {race.direction: f"{len(race.finished)}/{race.cars}" for race in t.races}
            finished = " ".join(ways.get(direction_name(back), "-") for back in (False, True))
            counts = [t.faces, laps, t.sections, t.lanes, t.gates, t.drivers]
            return [report.file, f"{t.layout} {t.release}", size, *counts, finished]
        case CarFacts(layout, faces, pages):
            return [report.file, layout, size, faces, pages]
        case GhostFacts(runs, frames, seconds, laps, track):
            return [report.file, track or "?", size, runs, frames, seconds, laps]
        case ListFacts(records):
            return [report.file, records]
    return []


def _print_section(title: str, lines: list[str]) -> None:
    if lines:
        print(printable(title), *(f"  {printable(line)}" for line in lines), "", sep="\n")


def _readings(reports: list[FileReport]) -> list[str]:
    """Where files differ on a meaning, each reading names those that it held for."""
    held: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for report in reports:
        for meaning, readings in report.readings.items():
            held[meaning]["; also ".join(readings)].append(report.file)
    return [
        f"{meaning}: {reading}" + (f" ({_some_of(files)})" if len(readings) > 1 else "")
        for meaning, readings in held.items()
        for reading, files in readings.items()
    ]


def _some_of(files: list[str]) -> str:
    more = len(files) - _FILES_NAMED
    return ", ".join(files[:_FILES_NAMED]) + (f" and {more} more" if more > 0 else "")


def _details(report: FileReport, alone: bool) -> list[str]:
    shown = leading_faults(
        report.faults, _FAULTS_SHOWN_ALONE if alone else _FAULTS_SHOWN_AMONG_MANY
    )
    lines = [*(report.for_owner if alone else []), *(f"note: {note}" for note in report.notes)]
    lines += [f"FAULT {fault}" for fault in shown]
    more = len(report.faults) - len(shown)
    return [*lines, f"and {more} more faults"] if more else lines
