"""A lone player's car, from positions only."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace import replay_file
from podrace.replay.drive import boundaries_at
from podrace.replay.trace.curve import knots_of, positions_at
from podrace.replay.trace.trace_run import occurs
from podrace.support.fixed import ONE

from helpers.replays import small_track, write_trace
from helpers.roads import roads_of


@pytest.fixture(scope="module")
def road():
    return roads_of(small_track(), small_track().course())[0]


def states(folder, positions, rate=10, car=0):
    table = {"time": np.arange(len(positions)) / rate, "car": np.full(len(positions), car)}
    table.update(zip("xyz", positions.T, strict=True))
    path = write_trace(folder / "trace.csv", table, decimals=3)
    replay = replay_file(path, small_track(), humans=[car])
    assert [result.car for result in replay.results] == [car]
    names = ("lap", "checkpoint", "wrong_way", "value")
    at = boundaries_at(replay.history.clocks, replay.trace.times)
    return {name: replay.history[name][at, 0] for name in names}


@pytest.mark.parametrize("rate", [4, 10, 60])
def test_a_u_turn_is_flagged_between_20_and_80_units_and_clears(tmp_path, road, rate):
    legs = [(-30, 700), (700, 500), (500, 900)]
    stations = np.concatenate([np.arange(a, b, np.sign(b - a) * 40 / rate) for a, b in legs])
    flagged = stations[states(tmp_path, road.at(stations, 0).positions, rate)["wrong_way"] == 1]
    assert 620 <= flagged[0] <= 680
    assert 500 <= flagged[-1] <= 580


@pytest.mark.parametrize("start", [1, 3, 20, 60, 95, 400, 1200, -60, -4])
def test_a_trace_may_start_anywhere(tmp_path, road, start):
    drive = road.drive(start, start + 200, pace=5)
    seen = states(tmp_path, drive.positions, car=5)
    lap = small_track().course().paths.lap_length / ONE
    gaps = np.abs(seen["value"] / ONE - drive.values)
    assert np.minimum(gaps, lap - gaps).max() < 25
    assert abs(seen["value"][0] / ONE - drive.values[0]) < 25
    assert not seen["wrong_way"].any()
    assert seen["lap"][-1] == (start <= 20)  # near the grid, a start past the line is on lap 1


def test_a_teleport_is_one_move_and_gains_no_checkpoint(tmp_path, road):
    drive = road.drive(-30, 100, pace=5).then(
        road.drive(road.length - 400, road.length + 50, pace=5)
    )
    seen = states(tmp_path, drive.positions)
    assert (seen["lap"].max(), seen["checkpoint"].max(), seen["wrong_way"][-1]) == (1, 0, 0)


def test_being_put_back_down_the_road_votes_as_any_run_does_and_then_clears(tmp_path, road):
    drive = road.drive(-30, 300, pace=5).then(road.drive(200, 500, pace=5))
    flagged = states(tmp_path, drive.positions)["wrong_way"]
    assert (flagged[:60].any(), flagged.any(), flagged[-1]) == (False, True, 0)


def test_a_car_that_stops_just_short_of_the_line_does_not_overshoot_it(tmp_path):
    x = np.r_[np.arange(-60.05, 0, 6), [-0.05] * 5, np.arange(-0.05, -20, -3)]
    knots = knots_of(np.arange(len(x)) * 6554, np.column_stack([x, 0 * x, 0 * x]))
    assert positions_at(knots, np.arange(0, knots.times[-1], 100))[:, 0].max() < 0


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.data())
def test_occurs_agrees_with_a_plain_search(numbers, data):
    first = data.draw(st.integers(0, len(numbers) - 1))
    last = data.draw(st.integers(first, len(numbers) - 1))
    wanted = np.arange(-1, 5)
    found = occurs(np.array(numbers, np.int8), wanted, np.full(6, first), np.full(6, last))
    assert found.tolist() == [number in numbers[first : last + 1] for number in wanted]
