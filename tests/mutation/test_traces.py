"""Damaged traces, and damaged results files beside them."""

import json
from dataclasses import asdict
from itertools import cycle

import pytest

from podrace import Race, RaceSettings, replay_file
from podrace.replay.trace.trace_file import results_path
from podrace.replay.written import export_trace, write_states
from podrace.support.fixed import ONE

from helpers.mutation import mutate_text, survive_mutations
from helpers.replays import record, small_track


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("damaged", [lambda trace: trace, results_path], ids=["trace", "results"])
def test_damaged_traces(tmp_path, damaged):
    trace = tmp_path / "trace.csv"
    export_trace(record(Race(small_track(), RaceSettings(2, 3)), tmp_path / "race"), trace, 0.7)

    options = cycle([[], [], ["raw-times"], ["places-from-0"], [], ["y-up", "milliseconds"]])

    def use(_):
        replay = replay_file(trace, small_track(), humans=[1], conventions=next(options))
        json.dumps(asdict(replay.explain(replay.history.clocks[-1] / ONE)), allow_nan=False)
        json.dumps(replay.as_json(), allow_nan=False)
        write_states(replay, tmp_path / "states.csv")

    path = damaged(trace)
    outcomes = survive_mutations(path.read_bytes(), mutate_text, path, use)
    assert outcomes["accepted"] and outcomes["refused"]
