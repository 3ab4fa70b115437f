"""The standings at a trace's first sample, which need not be on the grid."""

from collections.abc import Collection

import numpy as np

from podrace.replay.trace.frames import Frames
from podrace.replay.trace.locate import locate
from podrace.replay.trace.reader import Trace
from podrace.rules.arithmetic import Vector
from podrace.rules.gates import plane_distance
from podrace.rules.relocation import relocate
from podrace.rules.start import start_standings
from podrace.rules.state import Standings
from podrace.rules.tracker import is_allowed, set_tracker
from podrace.sim.settings import RaceSettings
from podrace.support.fixed import ONE
from podrace.support.records import Ints
from podrace.track.course import LAP_LINE, NONE, Course, Paths, gate_events
from podrace.track.geometry import lengths, points_of
from podrace.track.model import Track

# Later or further than this, the first sample is not of the start.
_LATEST_START = ONE
_FURTHEST_FROM_GRID = 50.0
_BESIDE_THE_LINE = 25 * ONE
_SAME_STRETCH = 100 * ONE


def starting_standings(
    trace: Trace, track: Track, settings: RaceSettings, players: Collection[int], frames: Frames
) -> tuple[Standings, bool]:
    """The standings, and whether the race was already under way."""
    course = track.course(settings.reverse, settings.difficulty)
    positions = frames.positions[0].astype(np.int64)
    laps, levels = settings.laps or track.laps, [0] * len(positions)
    standings = start_standings(course, positions, levels, players, laps, settings.edition)
    standings.race["clock"][:] = frames.clocks[0]
    slots = track.direction(settings.reverse).grid[:, 0]
    from_grid = lengths(positions[:, None] / ONE - slots).min(axis=1).max()
    under_way = bool(frames.clocks[0] > _LATEST_START or from_grid > _FURTHEST_FROM_GRID)
    # On the grid, trackers start as they do in a race.
    if under_way or standings.cars["lap"].any():
        _place_trackers(course, standings, positions)
    if under_way:
        _leave_forbidden_links(course, standings, positions)
        _take_first_sample(trace, standings, course.paths)
    return standings, under_way


def _place_trackers(course: Course, standings: Standings, positions: Ints) -> None:
    """The rules start every tracker before the lap line, but a car may be just beyond it."""
    paths, values = course.paths, course.paths.points["value"]
    for car, point in enumerate(locate(paths, positions / ONE).tolist()):
        if point == NONE:
            continue
        position = tuple(positions[car].tolist())
        if min(values[point], paths.lap_length - values[point]) < _BESIDE_THE_LINE:
            if not _is_beyond_the_line(course, position):
                continue
            point = relocate(paths, int(values.argmax()), position, (0, 0, 0))
        set_tracker(paths, standings.cars[car], point)


def _is_beyond_the_line(course: Course, position: Vector) -> bool:
    for gate in course.gates.quads:
        for is_along in (True, False):
            if any(action == LAP_LINE for action, _ in gate_events(course.gates, gate, is_along)):
                return bool(plane_distance(gate, *position) >= 0) == is_along
    return False


def _leave_forbidden_links(course: Course, standings: Standings, positions: Ints) -> None:
    """As in R3, a computer car's tracker stays off links that no allowed lane uses."""
    points, lanes = course.paths.points, course.lanes.lanes[course.lanes.lanes["entry"] != NONE]
    links = points["link"][lanes["entry"]]
    forbidden = np.setdiff1d(links, links[[is_allowed(lane) for lane in lanes]])
    for car, position in zip(standings.cars, positions, strict=True):
        if car.link in forbidden and not car.is_player:
            is_level = np.abs(points["value"] - car.value) < _SAME_STRETCH
            others = np.flatnonzero(is_level & ~np.isin(points["link"], forbidden))
            if len(others):
                distances = lengths((points_of(points[others]) - position) / ONE)
                set_tracker(course.paths, car, int(others[distances.argmin()]))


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
