"""The rules alone, against the C stand-in built natively with -O2; and the follower's cost."""

import ctypes
import tempfile
from pathlib import Path

import numpy as np

from podrace.measure.reference import compile_rules
from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.frame import run_frames
from podrace.rules.start import start_standings

import inputs
from report import Table, Target
from timing import cpu_seconds

REPEATS = 40
PLAYER = 7  # its moves go through the follower

# The order of standin_read_race's words for each car, before the stamps.
CAR_WORDS = (
    *("wrong_way_frames", "wrong_way", "wrong_way_time", "place", "lap", "checkpoint", "finished"),
    *("missed_checkpoint", "crossed_at", "best_lap", "total", "link", "path_point", "value"),
    *("run_x", "run_y", "run_z", "runs_to_wait", "distance_against", "lane"),
)


def native_library():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "standin.so")
        path.write_bytes(
            compile_rules(Path(__file__).with_name("native.c"), "-O2 -fPIC", path.name)
        )
        return ctypes.CDLL(str(path))


def words_of(table, names=None):
    return np.stack([table[name] for name in names or table.dtype.names], axis=-1)


def pointer(array):
    return array.ctypes.data_as(ctypes.c_void_p)


def course_words(course):
    """The course as standin_load_course reads it."""
    (quads, events, _, checkpoints), (sections, lanes, _), paths, _ = course
    tables = (
        quads,
        events,
        sections,
        lanes,
        paths.nodes,
        paths.links,
        paths.points,
        paths.lap_ends,
    )
    corners = words_of(quads, ["corner_x", "corner_y", "corner_z"]).reshape(-1, 12)
    chains = [f"{way}_{part}" for way in ("along", "against") for part in ("first", "count")]
    parts = [
        [*map(len, tables), checkpoints, paths.lap_length],
        np.hstack([corners, words_of(quads, ["normal_x", "normal_y", "normal_z", *chains])]),
        words_of(events),
        words_of(sections),
        words_of(lanes, ["section", "level", "constraint", "entry"]),
        words_of(paths.nodes, "xyz"),
        words_of(paths.links),
        words_of(paths.points),
        paths.lap_ends,
        words_of(paths.legs),
    ]
    return np.concatenate([np.ravel(part) for part in parts])


def starts_of(moves):
    return words_of(moves[0], ["from_x", "from_y", "from_z"])


def run_both(library, race, moves):
    """The least time that each side took, and whether they ended with the same standings."""
    course, laps, levels = (
        race._world.course,
        race.laps,
        [entrant.level for entrant in race.entrants],
    )
    positions = starts_of(moves)
    grid = np.column_stack([np.arange(len(levels)) == PLAYER, levels, positions])
    lengths = np.full(len(moves), FRAME_LENGTH)
    narrow = [pointer(words.astype(np.int32)) for words in (words_of(moves), lengths)]
    if not library.standin_load_course(pointer(course_words(course))):
        raise SystemExit("the stand-in cannot hold this course")
    ours, theirs = [], []
    for _ in range(REPEATS):
        standings = start_standings(course, positions, levels, [PLAYER], laps)
        ours.append(cpu_seconds(run_frames, course, standings, moves, lengths))
        library.standin_start_race(pointer(grid), len(grid), laps, 0)
        theirs.append(cpu_seconds(library.standin_run_frames, *narrow, len(moves)))
    cars = np.hstack([words_of(standings.cars, CAR_WORDS), standings.stamps])
    expected = np.concatenate([words_of(standings.race, ["clock", "finishers"])[0], cars.ravel()])
    found = np.zeros_like(expected)
    library.standin_read_race(pointer(found))
    return min(ours), min(theirs), np.array_equal(found, expected)


def player_seconds(race, moves):
    """A frame of the rules for a player alone: the follower, and the gates too."""
    moves, lengths = moves[:, [PLAYER]].copy(), np.full(len(moves), FRAME_LENGTH)
    starts = (race._world.course, starts_of(moves), [race.entrants[PLAYER].level], [0], race.laps)
    runs = [start_standings(*starts) for _ in range(REPEATS)]
    return min(
        cpu_seconds(run_frames, race._world.course, run, moves, lengths) for run in runs
    ) / len(moves)


def run():
    library, rows, ratios, players, differing = native_library(), [], [], [], 0
    for track in [*inputs.usual_tracks(), inputs.SMALL.track, inputs.LARGE.track]:
        race, log = inputs.logged_race(track, laps=1 if track is inputs.LARGE.track else 3)
        ours, theirs, same = run_both(library, race, log.moves)
        ratios.append(ours / theirs)
        players.append(1e9 * player_seconds(race, log.moves))
        differing += not same
        each = [1e9 * side / log.moves.size for side in (ours, theirs)]
        rows.append([track.name, *each, players[-1]])
    yield Table("rules", ["Track", "Ours, ns a car-frame", "C", "A player, ns a frame"], rows)
    yield Target("The rules alone, over C's time (worst track)", max(ratios), most=1.1)
    yield Target("Tracks on which the rules and C end differently", differing, most=0)
    yield Target("The follower with the gates, ns a frame (worst track)", max(players), most=100)
