"""Damaged event tables, in a track file and in a carried course."""

import random
from collections import Counter
from dataclasses import astuple

import numpy as np
import pytest

from podrace.files.track_file import MacroTables, StoredConstraint, StoredEvent
from podrace.replay.recording.carried_track import Columns, course_columns, rebuild_course
from podrace.rules.chains import run_chain, run_finish
from podrace.track.decode.decoder import decode_track
from podrace.workshop.builder import build_text

from helpers.mutation import EDGE_WORDS, mutation_count, within_bounds
from helpers.observe import start
from helpers.tracks import EVENTFUL, built_track


def run_every_chain(course):
    """As plain Python, which checks the bounds that a kernel would not."""
    standings = start(course, np.zeros((1, 2, 3)), players=[0])
    for car in (0, 1):
        for along, against, constraint in course.chains.gates.tolist():
            run_chain(course.chains, standings, car, along, constraint, True)
            run_chain(course.chains, standings, car, against, constraint, True)
        run_finish(course.chains, standings, car)
    assert not standings.macros["resume"].any()
    assert (standings.macros["holds"] >= 0).all()


def damaged(rng, number):
    return rng.choice([rng.choice(EDGE_WORDS), number + rng.choice([-1, 1]), rng.randrange(30)])


def test_damaged_chains_in_a_carried_course():
    intact, outcomes = course_columns(built_track(EVENTFUL).course()), Counter()
    names = [name for name in intact if "steps" in name or "chains" in name]
    run_every_chain(rebuild_course(Columns(intact)))
    for case in range(mutation_count(400)):
        rng = random.Random(case)
        name = rng.choice(names)
        column = intact[name].copy()
        at = rng.randrange(len(column))
        column[at] = damaged(rng, column[at])
        column = rng.choice([column] * 8 + [column[1:], column[:0]])
        try:
            course = rebuild_course(Columns(intact | {name: column}))
        except ValueError:
            outcomes["refused"] += 1
            continue
        with within_bounds():
            run_every_chain(course)
        outcomes["accepted"] += 1
    assert outcomes["accepted"] and outcomes["refused"]


def test_a_carried_course_with_no_steps_is_refused():
    columns = course_columns(built_track(EVENTFUL).course())
    emptied = {name: column[:0] for name, column in columns.items() if "steps" in name}
    with pytest.raises(ValueError, match="out of range"):
        rebuild_course(Columns(columns | emptied))


def test_damaged_chains_in_a_track_cost_no_direction():
    file = build_text(EVENTFUL)
    del file.directions[1]
    direction = file.directions[0]
    direction.paths[0] = direction.paths[2] = None
    paths, timing = direction.paths[1], direction.gates[-7].positive_chain
    intact = direction.events, file.macro_events, file.macros, file.macro_tables, paths.constraints
    for case in range(mutation_count(30)):
        rng = random.Random(case)

        def some(row, rng=rng):
            return np.vectorize(lambda n: damaged(rng, n) if rng.random() < 0.1 else n)(
                row
            ).tolist()

        events, macro_events, macros, tables, constraints = intact
        direction.events = events[:timing] + [StoredEvent(*some(e)) for e in events[timing:]]
        file.macro_events = [StoredEvent(*some(event)) for event in macro_events]
        file.macros = some(macros)
        singles, pairs = astuple(tables)[:3], astuple(tables)[3:]
        file.macro_tables = MacroTables(
            *map(some, singles), *([*map(tuple, some(p))] for p in pairs)
        )
        paths.constraints = [StoredConstraint(*some(row)) for row in constraints]
        course = decode_track(file, "t", "t").course()
        run_every_chain(rebuild_course(Columns(course_columns(course))))
