"""The standings at a trace's first sample, which need not be on the grid."""

from collections.abc import Collection

import numpy as np

from podrace.replay.drive import points_of
from podrace.replay.trace.frames import Frames
from podrace.replay.trace.locate import locate
from podrace.replay.trace.reader import Trace
from podrace.rules.start import start_standings
from podrace.rules.state import Standings
from podrace.rules.tracker import set_tracker
from podrace.sim.settings import RaceSettings
from podrace.support.fixed import ONE
from podrace.support.records import Floats
from podrace.track.course import NONE, Paths
from podrace.track.model import Track
from podrace.track.rays import lengths

# Later or further than this, the first sample is not of the start.
_LATEST_START = ONE
_FURTHEST_FROM_GRID = 50.0


def starting_standings(
    trace: Trace, track: Track, settings: RaceSettings, players: Collection[int], frames: Frames
) -> tuple[Standings, bool]:
    """The standings, and whether the race was already under way."""
    course = track.course(settings.reverse, settings.difficulty)
    positions = frames.positions[0].astype(np.int64)
    laps, levels = settings.laps or track.laps, [0] * len(positions)
    standings = start_standings(course, positions, levels, players, laps, settings.edition)
    standings.race["clock"][:] = frames.clocks[0]
    _move_stray_trackers(course.paths, standings, positions / ONE)
    slots = track.direction(settings.reverse).grid[:, 0]
    from_grid = lengths(positions[:, None] / ONE - slots).min(axis=1).max()
    under_way = bool(frames.clocks[0] > _LATEST_START or from_grid > _FURTHEST_FROM_GRID)
    if under_way:
        _take_first_sample(trace, standings, course.paths)
    return standings, under_way


def _move_stray_trackers(paths: Paths, standings: Standings, positions: Floats) -> None:
    """The rules start every tracker before the lap line, but this car may be just beyond it."""
    places = points_of(paths.points) / ONE
    for car, point, position in zip(
        standings.cars, locate(paths, positions), positions, strict=True
    ):
        if point != NONE:
            found, given = lengths(places[[point, car.path_point]] - position)
            spacing = lengths(places[point] - places[min(point + 1, len(places) - 1)])
            if given > found + spacing:
                set_tracker(paths, car, point)


def _take_first_sample(trace: Trace, standings: Standings, paths: Paths) -> None:
    cars, laps = standings.cars, standings.race[0].laps
    rows = [own[np.argmax(trace.times[own] >= 0)] for own in trace.rows_of]
    first = {name: np.nan_to_num(column[rows]) for name, column in trace.optional.items()}
    passed = (cars["value"][:, None] <= paths.legs["highest"][1:]).sum(axis=1)
    checkpoints = first.get("checkpoint", passed * (cars["path_point"] != NONE))
    cars["lap"][:] = np.clip(
        first.get("lap", "checkpoint" in first and checkpoints > 0), 0, laps + 1
    )
    cars["checkpoint"][:] = np.clip(checkpoints, 0, len(paths.legs) - 1) * (cars["lap"] > 0)
    cars["finished"][:] = cars["lap"] > laps
    standings.race["finishers"][:] = cars["finished"].sum()
    if sorted(first.get("place", [])) == list(range(1, len(cars) + 1)):
        cars["place"][:] = first["place"]
        standings.order[:] = np.argsort(cars["place"])
