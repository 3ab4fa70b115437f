"""One lap out of a ghost or a recording, from the lap line, to serve as a track's route."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from podrace.files.ghost_file import read_ghost
from podrace.replay.drive import History, RuledBlock
from podrace.replay.file_kinds import ReplayKind, kind_of
from podrace.replay.ghost import settle_times
from podrace.replay.recording.recording_file import Recording
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Floats
from podrace.track.geometry import in_units, lengths


def driven_lap(path: Path) -> Floats:
    """Positions in units. The fastest lap is taken, as the least likely to hold a crash."""
    laps = _ghost_laps(path) if kind_of(path) is ReplayKind.GHOST else _recorded_laps(path)
    if not laps:
        raise InputError(path, "has no whole timed lap to take as a route")
    return min(laps, key=lambda lap: lap[0])[1]


def _ghost_laps(path: Path) -> list[tuple[int, Floats]]:
    laps = []
    for run in read_ghost(path).sequences:
        times, positions = run.stored and settle_times(run.stored), run.cars[0].positions / ONE
        clock = (run.times[0] + (times.start or 0)) if times else 0
        for lap in times.laps if times else []:
            clock += lap
            earliest, latest, end = np.searchsorted(
                run.times, clock - lap * np.array([1.2, 0.5, 0])
            )
            # Lap 1 may be timed from the grid, so each lap begins where it is going to end.
            if earliest < latest and end < len(positions):
                start = earliest + lengths(positions[earliest:latest] - positions[end]).argmin()
                laps.append((lap, positions[start:end]))
    return laps


def _recorded_laps(path: Path) -> list[tuple[int, Floats]]:
    blocks: list[Floats] = []

    def keep(ruled: RuledBlock, _: object) -> None:
        blocks.append(in_units(ruled.block.moves, "to_"))

    history = History(Recording(path).drive(), ["lap"], keep)
    positions, laps = np.concatenate(blocks), []
    for car, counts in enumerate(history["lap"].T):
        crossings = np.flatnonzero(np.diff(np.maximum.accumulate(counts)) > 0).tolist()
        laps += [(end - start, positions[start:end, car]) for start, end in pairwise(crossings)]
    return laps
