"""Times the rules against the C stand-in, built natively with -O2, on the moves of real races.

    python benchmarks/rules_against_c.py [TRACK...]

Exits 1 if the two end with different standings, or ours takes over 1.25 times as long.
"""

import ctypes
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from podrace.measure.standin.build import build_native
from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.frame import run_frames
from podrace.rules.start import start_standings
from podrace.sim.race import Race
from podrace.sim.state import FrameLog
from podrace.track.library import load_track, track_names

SHARED_GAME = Path(__file__).resolve().parents[2] / "shared" / "game"
TARGET = 1.25
REPEATS = 25
MOST_FRAMES = 40_000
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
        path.write_bytes(build_native())
        return ctypes.CDLL(str(path))


def words_of(table, names=None):
    return np.stack([table[name] for name in names or table.dtype.names], axis=-1)


def pointer(array):
    return array.ctypes.data_as(ctypes.c_void_p)


def course_words(course):
    """The course as standin_load_course reads it."""
    (quads, events, _, checkpoints), (sections, lanes, _), paths = course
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


def moves_of_a_race(track):
    race, log = Race(track), FrameLog.empty(MOST_FRAMES, 8)
    return race, log.moves[: race.run(log=log)]


def seconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def run_both(library, race, moves, repeats):
    """The least time that each side took, and whether they ended with the same standings."""
    course, laps, levels = race.course, race.laps, [entrant.level for entrant in race.entrants]
    positions = words_of(moves[0], ["from_x", "from_y", "from_z"])
    grid = np.column_stack([np.arange(len(levels)) == PLAYER, levels, positions])
    lengths = np.full(len(moves), FRAME_LENGTH)
    narrow = [pointer(words.astype(np.int32)) for words in (words_of(moves), lengths)]
    if not library.standin_load_course(pointer(course_words(course))):
        raise SystemExit("the stand-in cannot hold this course")
    ours, theirs = [], []
    for _ in range(repeats):
        standings = start_standings(course, positions, levels, [PLAYER], laps)
        ours.append(seconds(run_frames, course, standings, moves, lengths))
        library.standin_start_race(pointer(grid), len(grid), laps, 0)
        theirs.append(seconds(library.standin_run_frames, *narrow, len(moves)))
    cars = np.hstack([words_of(standings.cars, CAR_WORDS), standings.stamps])
    expected = np.concatenate([words_of(standings.race, ["clock", "finishers"])[0], cars.ravel()])
    found = np.zeros_like(expected)
    library.standin_read_race(pointer(found))
    return min(ours), min(theirs), np.array_equal(found, expected)


def main(names):
    game = SHARED_GAME if SHARED_GAME.exists() else None
    library, passed = native_library(), True
    print(f"{'Track':<14}{'Frames':>8}{'Ours':>8}{'C':>8}  (ns a car-frame)  Ratio  Standings")
    for name in names or track_names(game):
        race, moves = moves_of_a_race(load_track(name, game))
        ours, theirs, same = run_both(library, race, moves, REPEATS)
        each = "".join(f"{1e9 * side / moves.size:>8.1f}" for side in (ours, theirs))
        verdict = "the same" if same else "DIFFERENT"
        print(f"{name:<14}{len(moves):>8}{each}{ours / theirs:>25.2f}  {verdict}")
        passed &= same and ours <= TARGET * theirs
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
