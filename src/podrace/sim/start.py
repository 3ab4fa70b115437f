"""A race as it stands at the start signal."""

from collections.abc import Sequence

import numpy as np

from podrace.rules.start import start_standings
from podrace.rules.state import Move
from podrace.sim.drivers.driver import Drivers
from podrace.sim.drivers.mind import minds_of
from podrace.sim.entrants import Entrant
from podrace.sim.loop import Progress, World, run_world
from podrace.sim.physics.chassis import chassis_of
from podrace.sim.rescue import Refuge
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.sim.state import Body, Controls, FrameLog
from podrace.sim.venue import venue_of
from podrace.support.errors import InputError
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats
from podrace.track.choices import MOST_CARS
from podrace.track.course import NONE, Course
from podrace.track.model import Track

# A race is given up when no car has reached a new gate in the time of a lap at this crawl.
CRAWL = 15
LEAST_PATIENCE_SECONDS = 90
UNKNOWN_LAP_LENGTH = 9000
ROW_SPACING = 8.0  # behind a grid that has too few slots

NO_LOG = FrameLog.empty(0, 0)


def start_world(track: Track, settings: RaceSettings, entrants: Sequence[Entrant]) -> World:
    course = track.course(settings.reverse, settings.difficulty)
    count, levels = len(entrants), [entrant.level for entrant in entrants]
    if not 1 <= count <= MOST_CARS:
        raise InputError("entrants", f"a race has 1 to {MOST_CARS} cars, not {count}")
    venue = venue_of(track, course)
    lines, own_lines = venue.lines_for(levels)
    players = [car for car, entrant in enumerate(entrants) if entrant.player]
    if NONE in own_lines and len(players) < count:
        cause = "has no race paths for computer cars to follow; a player can race on it alone"
        raise InputError(track.source, ". ".join([cause, *track.unusable_paths[:1]]))
    positions, headings = _grid(track, settings.reverse, count)
    chassis = chassis_of([entrant.car for entrant in entrants], settings.damage)
    minds = minds_of(entrants, settings, chassis["top_speed"].tolist(), own_lines)
    speeds = np.zeros((count, lines.lines["count"].max(initial=0)))
    laps = settings.laps or track.laps
    patience = _patience(course)
    world = World(
        course=course,
        ground=venue.ground,
        drivers=Drivers(lines, minds, speeds, np.full(count, NONE, np.int64)),
        standings=start_standings(
            course, to_fixed(positions), levels, players, laps, settings.edition
        ),
        controls=Controls.table(count, autopilot=[not entrant.player for entrant in entrants]),
        bodies=Body.table(count, position=positions, forward=headings),
        chassis=chassis,
        refuges=Refuge.table(count),
        moves=Move.table(count, lane=NONE),
        most_gates_passed=np.zeros(count, np.int64),
        progress=Progress.table(1, frame=NONE, patience=patience, gives_up_at=patience),
        scratch=Move.table(1),
    )
    run_world(world, 0, False, NO_LOG, NO_LOG.controls)
    return world


def _grid(track: Track, reverse: bool, count: int) -> tuple[Floats, Floats]:
    grid = track.direction(reverse).grid
    if len(grid) == 0:
        raise InputError(track.source, "has no starting grid")
    slots = np.minimum(np.arange(count), len(grid) - 1)
    behind = (np.arange(count) - slots) * ROW_SPACING
    return grid[slots, 0] - grid[slots, 1] * behind[:, None], grid[slots, 1]


def _patience(course: Course) -> int:
    lap = max(int(course.paths.lap_length), 0) // ONE or UNKNOWN_LAP_LENGTH
    return (LEAST_PATIENCE_SECONDS + lap // CRAWL) * FRAMES_PER_SECOND
