"""Checks a ghost, and says how its open meanings were read."""

from pathlib import Path

from podrace.check.faults import direction_name
from podrace.check.report import FileReport, GhostFacts
from podrace.files.ghost_file import Ghost, read_ghost
from podrace.files.installed import Game
from podrace.replay.drive import ReplayOptions
from podrace.replay.ghost import open_ghost, settle_times
from podrace.support.errors import InputError
from podrace.support.fixed import ONE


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
        run = open_ghost(path, ReplayOptions(game=game))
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
