"""Works out which files a check covers, and checks each, on every core where that pays."""

import logging
import os
import signal
import traceback
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from podrace.check.report import CarFacts, FaultKind, FileFault, FileReport, GhostFacts, ListFacts
from podrace.check.track_check import check_track
from podrace.files.car_file import Car, CarLook
from podrace.files.ghost_file import Ghost, read_ghost
from podrace.files.installed import (
    Game,
    GameChoice,
    files_in,
    find_game,
    game_around,
    game_at,
    readable,
)
from podrace.files.kinds import CAR_SUFFIXES, GHOST_SUFFIXES, TRACK_SUFFIXES
from podrace.files.listing import LISTS, TRACK_LIST, join_list, read_list
from podrace.files.media import menu_picture, music_files
from podrace.library import LocatedTrack, load_car, load_cars, locate_file, locate_track
from podrace.replay.drive import ReplayOptions
from podrace.replay.ghost import GhostRun, settle_times
from podrace.sim.batch import usable_cores
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.signals import ignoring_ctrl_c
from podrace.track.model import direction_name
from podrace.workshop.builtin import BUILTIN_TRACKS

_CALLS_NAMED = 4

# Starting a worker costs about as much as checking this many tracks.
_TRACKS_PER_WORKER = 3
_MOST_WORKERS = 8


class Subject(NamedTuple):
    kind: str  # track, car, ghost, list or music
    path: Path
    game: Game | None
    track: LocatedTrack | None = None


def find_subjects(asked: str | Path | None, game: GameChoice = None) -> list[Subject]:
    """A file, a track's name, a game or a folder of files; by default the game or the built-ins."""
    if asked is not None and os.path.isdir(asked):  # noqa: PTH112 (which would raise)
        return _folder_subjects(Path(asked), game)
    if asked is None:
        found = find_game(game)
        return _game_subjects(found) if found else [_track_subject(n, None) for n in BUILTIN_TRACKS]
    path = Path(asked)
    if _kind(path) == "track":
        return [_track_subject(asked, game)]
    return [_file_subject(path, find_game(game or game_around(path)))]


def _kind(path: Path) -> str:
    if path.name.lower() in LISTS:
        return "list"
    suffix = path.suffix.lower()
    return "car" if suffix in CAR_SUFFIXES else "ghost" if suffix in GHOST_SUFFIXES else "track"


def _track_subject(name: str | Path, game: GameChoice) -> Subject:
    found = locate_track(name, game)
    return Subject("track", found.path, find_game(game or game_around(found.path)), found)


def _file_subject(path: Path, game: Game | None) -> Subject:
    kind = _kind(path)
    return Subject(kind, path, game, locate_file(path, game) if kind == "track" else None)


def _game_subjects(game: Game) -> list[Subject]:
    files = [*game.track_files, *game.car_files, *game.ghosts, *game.list_files]
    if not files:
        raise InputError(game.folder, "holds no tracks, cars or ghosts")
    music = [Subject("music", path, game) for path in music_files(game)]
    return [_file_subject(path, game) for path in files] + music


def _folder_subjects(folder: Path, chosen: GameChoice) -> list[Subject]:
    loose = files_in(readable([folder]), TRACK_SUFFIXES + CAR_SUFFIXES + GHOST_SUFFIXES)
    game = game_around(folder, chosen) if loose else game_at(folder, chosen)
    whole = _game_subjects(game) if game else []
    folders = {subject.path.parent.resolve() for subject in whole}
    if whole and (not loose or folder.resolve() in folders):
        return whole
    if not loose:
        raise InputError(folder, "is not an installed POD, and holds no tracks, cars or ghosts")
    game = find_game(chosen or game)
    return [_file_subject(path, game) for path in loose]


def check_ghost(report: FileReport, path: Path, game: Game | None) -> None:
    ghost = read_ghost(path)
    runs = ghost.sequences
    timed = [settle_times(run.stored) for run in runs if run.stored]
    report.facts = facts = GhostFacts(
        sequences=len(runs),
        frames=sum(len(run.times) for run in runs),
        seconds=round(sum(int(run.times[-1] - run.times[0]) for run in runs) / ONE, 2),
        timed_laps=sum(len(times.laps) for times in timed),
    )
    if timed:
        first = {"lap 1" if times.start is None else "the run to the line" for times in timed}
        report.readings["a ghost's first time"] = sorted(first)
        report.readings["a ghost's splits"] = sorted({times.split_reading for times in timed})
    if any(car.lanes is not None for run in runs for car in run.cars):
        report.notes.append("stores lanes and sections, which `podrace replay` compares")
    if game is None:
        report.notes.append("its track cannot be looked for without --game")
        return
    try:
        run = GhostRun(path, ReplayOptions(game=game))
    except InputError:
        report.notes.append("does not lie on a raceable track that it names in this game")
        return
    track = Path(run.drive.track.source)
    facts.track = track.name
    report.readings |= {
        "a ghost's track": [_track_reading(ghost, track, game)],
        "a ghost's direction": [direction_name(run.drive.settings.reverse)],
    }


def _track_reading(ghost: Ghost, track: Path, game: Game) -> str:
    if ghost.track_index is None:
        return "an id in the list"
    positions = [entry.position for entry in game.tracks if entry.path == track]
    return f"a position in the list, from {0 if ghost.track_index in positions else 1}"


def picture_notes(path: Path, game: Game | None) -> list[str]:
    """For a track's file or a car's."""
    try:
        menu_picture(game if game and game.holds(path) else None, path.stem)
    except InputError as error:
        return [f"its menu picture is left out: the .IMG file {error.cause}"]
    return []


def music_notes(path: Path) -> list[str]:
    """Opens it with the decoder that the game uses, on no real device."""
    os.environ.update(SDL_AUDIODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")
    import pygame

    try:
        pygame.mixer.init()
        pygame.mixer.music.load(path)
    except (pygame.error, OSError):
        return ["is left out: it does not open as music"]
    finally:
        pygame.mixer.quit()
    return []


def check_file(subject: Subject, cars: list[Car], alone: bool) -> FileReport:
    """An unreadable file is an error if it is `alone`, and else gets a report that says so."""
    report = FileReport(subject.path.name, subject.kind)
    try:
        if subject.track:
            check_track(report, subject.track, cars)
        elif subject.kind == "car":
            _check_car(report, subject)
        elif subject.kind == "music":
            report.notes += music_notes(subject.path)
        elif subject.kind == "ghost":
            check_ghost(report, subject.path, subject.game)
        else:
            _check_list(report, subject)
        if subject.kind in ("track", "car"):
            report.notes += picture_notes(subject.path, subject.game)
    except InputError as error:
        if alone:
            raise
        report.faults.append(FileFault(FaultKind.UNREADABLE, error.cause))
    except Exception as error:
        report.faults.append(_our_bug(error))
    with suppress(OSError):
        report.bytes = subject.path.stat().st_size
    return report


def _our_bug(error: Exception) -> FileFault:
    """Where it happened, for a bug report. The error's own message might hold a path."""
    calls = traceback.extract_tb(error.__traceback__)[-_CALLS_NAMED:]
    places = ", ".join(f"{Path(call.filename).name}:{call.lineno}" for call in calls)
    return FileFault(FaultKind.OUR_BUG, f"{type(error).__name__} at {places}")


def _check_car(report: FileReport, subject: Subject) -> None:
    car = load_car(subject.path)
    faces = sum(len(mesh.corners) for mesh in (*car.look.body[0], *car.look.wheels))
    report.facts = CarFacts(int(subject.path.suffix[-1]), faces, len(car.look.pages))
    report.notes += car.flaws
    report.readings["a car's roof"] = ["towards -Z" if car.stored_upside_down else "towards +Z"]
    settings = ", ".join(f"{name} {value}" for name, value in car.settings._asdict().items())
    report.for_owner.append(f"{car.name}: {settings}")


def _check_list(report: FileReport, subject: Subject) -> None:
    records = read_list(subject.path)
    report.facts = ListFacts(len(records))
    if subject.game is None:
        return
    of_tracks = subject.path.name.lower() == TRACK_LIST
    entries = subject.game.tracks if of_tracks else subject.game.cars
    joined = join_list(records, [entry.path for entry in entries], TRACK_SUFFIXES + CAR_SUFFIXES)
    present = {entry.position for entry in joined if entry.listed}
    if absent := [str(n) for n in range(len(records)) if n not in present]:
        report.notes.append(f"records that name no file: {', '.join(absent)}")
    if add_ons := sum(not entry.listed for entry in entries):
        report.notes.append(f"add-ons that it does not list: {add_ons}")


def check_subjects(subjects: list[Subject], jobs: int | None = None) -> Iterator[FileReport]:
    """A report for each subject, in order. They all belong to one game, or to none."""
    tracks = sum(subject.kind == "track" for subject in subjects)
    # The cars are sent with each task, and a race has no use for their looks.
    cars = load_cars(subjects[0].game, bare=True) if tracks else []
    cars = [replace(car, look=CarLook([], [], [])) for car in cars]
    check = partial(check_file, cars=cars, alone=len(subjects) == 1)
    workers = jobs or min(usable_cores(), tracks // _TRACKS_PER_WORKER, _MOST_WORKERS)
    waiting = iter(subjects)
    for report in map(check, waiting):
        yield report
        # The first race compiles, and leaves that in the cache for the workers.
        if workers > 1 and not report.is_cached and getattr(report.facts, "races", None):
            break
    if rest := list(waiting):
        pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
        try:
            with ignoring_ctrl_c():  # which the workers inherit, before they import anything
                reports = pool.map(check, rest)
            yield from reports
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Notices and Ctrl-C are left to the main process."""
    logging.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
