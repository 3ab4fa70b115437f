"""Checks a ghost, and says how its open meanings were read."""

from pathlib import Path

import numpy as np

from podrace.check.faults import direction_name
from podrace.check.report import FileReport, GhostFacts
from podrace.files.ghost_file import Ghost
from podrace.files.installed import Game
from podrace.files.read_ghost import read_ghost
from podrace.replay.ghost import GhostRun, open_ghost
from podrace.replay.request import Request
from podrace.support.errors import InputError
from podrace.support.fixed import ONE, to_fixed


def check_ghost(report: FileReport, path: Path, game: Game | None) -> None:
    ghost = read_ghost(path)
    runs = ghost.sequences
    report.facts = facts = GhostFacts(
        sequences=len(runs),
        frames=sum(len(run.times) for run in runs),
        seconds=round(sum(int(run.times[-1] - run.times[0]) for run in runs) / ONE, 2),
        timed_laps=sum(int((run.stored.laps > 0).sum()) for run in runs if run.stored),
    )
    if game is None:
        report.notes.append("its track cannot be looked for without --game")
        return
    try:
        run = open_ghost(path, Request(game=game))
    except InputError:
        report.notes.append("does not lie on a raceable track that it names in this game")
        return
    track = Path(run.drive.track.source)
    facts.track = track.name
    report.readings = {
        "a ghost's track": [_track_reading(ghost, track, game)],
        "a ghost's direction": [direction_name(run.drive.settings.reverse)],
        "a ghost's splits": [_split_reading(run)],
    }


def _track_reading(ghost: Ghost, track: Path, game: Game) -> str:
    if ghost.track_index is None:
        return "an id in the list"
    positions = [entry.position for entry in game.tracks if entry.path == track]
    return f"a position in the list, from {0 if ghost.track_index in positions else 1}"


def _split_reading(run: GhostRun) -> str:
    if run.sequence.stored is None or run.record is None or run.record.splits is None:
        return "not one for each checkpoint"
    durations, stored = to_fixed(run.record.splits).ravel(), run.sequence.stored.splits
    as_stored = stored[stored > 0][: len(durations)]
    if np.array_equal(as_stored, durations):
        return "durations"
    in_the_race = np.array_equal(as_stored, np.cumsum(durations))
    return f"running times in the {'race' if in_the_race else 'lap'}"
