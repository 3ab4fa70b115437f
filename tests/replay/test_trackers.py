"""Traces with each car's tracker and tested points, and `--explain`."""

import json

import numpy as np
import pytest

from podrace import InputError, Race, RaceSettings, load_track, replay_file
from podrace.replay.written import export_trace
from podrace.rules.start import start_standings
from podrace.sim.entrants import field_of

from helpers.replays import (
    ANSWERS,
    FROM,
    POSITIONS,
    TRACKER,
    at_rate,
    differing,
    driven_truth,
    race_truth,
    record,
    sample,
    small_track,
    write_trace,
)
from helpers.roads import roads_of

EVERYTHING = (*POSITIONS, *FROM, *TRACKER, "crossed_at", *ANSWERS)


@pytest.fixture
def replay(tmp_path):
    def run(table, **options):
        path = write_trace(tmp_path / "trace.csv", table)
        return replay_file(path, small_track(), **{"laps": 2, **options})

    return run


def road():
    return roads_of(small_track(), small_track().course())[0]


@pytest.mark.parametrize("rate", [1, 10, 64])
def test_true_trackers_agree_and_points_of_0_do_not(replay, rate):
    table = sample(race_truth(), at_rate(race_truth(), rate), EVERYTHING)
    found = replay(table)
    assert found.agreement["point"].compared == table["point"].size
    assert differing(found) <= {"place", "order"}
    table["point"][:] = 0
    assert replay(table).agreement["point"].share < 0.5


@pytest.mark.parametrize("field", ["link", "point"])
def test_one_wrong_tracker_is_named(replay, field):
    table = sample(race_truth(), slice(0, 3000), EVERYTHING)
    table[field][2000, 5] += 7
    found = replay(table)
    first, true = found.first_difference, table[field][2000, 5] - 7
    assert (first.time, first.car, first.field, first.computed) == (2000 / 64, 5, field, true)
    (shown,) = [car for car in found.explain(first.time).cars if car.recorded]
    assert (shown.time, shown.car, shown.recorded) == (first.time, 5, {field: true + 7})


def test_a_trace_that_begins_late_starts_from_its_recorded_trackers(replay):
    found = replay(sample(race_truth(), slice(1234, 3000), EVERYTHING))
    assert found.agrees()


def test_a_players_sparse_tracker_is_compared_to_within_a_run(replay):
    positions = road().drive(-30, 2 * road().length, pace=0.9).positions
    truth = driven_truth(positions[:, None], 1024, players=[0], laps=3)
    table = sample(truth, slice(None, None, 7), (*POSITIONS, "link", "point"))
    found = replay(table, humans=[0], laps=3)
    assert min(agreement.share for agreement in found.agreement.values()) > 0.98
    table["point"][:] = 0
    assert replay(table, humans=[0], laps=3).agreement["point"].share < 0.5


def test_tested_points_make_a_slow_games_samples_its_frames(replay):
    """Even where the recorder missed one, and with no stamp to tell by."""
    lengths = np.random.default_rng(4).integers(2000, 9000, 1500)
    seconds = np.cumsum(np.r_[0, lengths]) / 65536
    stations = 15 * seconds + 90 * np.sin(seconds / 2) - 30
    truth = driven_truth(road().at(stations, 0).positions[:, None], lengths, players=[0], laps=2)
    seen = np.flatnonzero(np.arange(len(seconds)) % 10 != 5)
    table = sample(truth, seen, (*POSITIONS, *FROM, "link", "point", "wrong_way"))
    found = replay(table, humans=[0])
    assert found.agrees()
    assert np.array_equal(found.history["value"], truth.cars["value"])
    blurred = replay({name: table[name] for name in POSITIONS}, humans=[0])
    assert len(blurred.history.clocks) > len(seconds)


def test_the_rules_are_given_the_tested_points_and_not_the_positions(replay):
    table = sample(race_truth(), slice(0, 3000), EVERYTHING)
    table |= {f"to_{axis}": table[axis].copy() for axis in "xyz"}
    table["x"] -= 4
    assert replay(table).agrees()
    assert not replay({name: table[name] for name in EVERYTHING if name not in FROM}).agrees()
    with pytest.raises(InputError, match="no column 'to_y', and needs all of"):
        replay({name: table[name] for name in (*POSITIONS, "to_x")})


def test_a_car_put_over_the_line_untested_has_not_crossed_it(replay):
    stations = np.r_[-60:-30, 20:50].astype(float)
    truth = driven_truth(road().at(stations, 0).positions[:, None], 1024)
    table = sample(truth, slice(None), (*POSITIONS, *FROM))
    assert replay(table).history["lap"].max() == 1
    for name, start in zip(FROM, road().at(np.array([19.0]), 0).positions[0], strict=True):
        table[name][30] = start
    assert replay(table).history["lap"].max() == 0


def test_a_car_that_backs_over_a_section_gate_takes_its_recorded_lane_again(replay, monkeypatch):
    """Late in its stay, when the next section's lane was once given in its place."""
    drive = road().drive(-30, road().length - 30, pace=1).positions
    monkeypatch.setattr(
        "helpers.replays.start_standings",
        lambda c, at, _, *rest: start_standings(c, at, [3], *rest),
    )
    lanes = driven_truth(drive[:, None], 1024).cars["lane"][:, 0]
    entries = np.flatnonzero(np.diff(lanes))[1:]
    order = np.arange(len(drive))
    for entry in entries[::-1]:
        back = np.r_[np.full(900, entry + 9), entry + 9 : entry - 9 : -1, entry - 9 : entry + 9]
        order = np.insert(order, entry + 9, back)
    truth = driven_truth(drive[order, None], 1024)
    found = replay(sample(truth, slice(None), (*POSITIONS, *TRACKER)))
    assert np.array_equal(found.history["lane"], truth.cars["lane"])
    assert found.agrees()


@pytest.mark.parametrize("first_row", [1, 900])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_trace_that_does_not_say_is_run_the_way_that_it_drives(tmp_path, reverse, first_row):
    race = Race(small_track(), RaceSettings(1, 2, reverse=reverse))
    export_trace(record(race, tmp_path / "race"), trace := tmp_path / "trace.csv")
    trace.with_suffix(".results.json").unlink()
    lines = trace.read_text().splitlines(keepends=True)
    trace.write_text("".join([lines[0], *lines[2 * first_row - 1 :]]))
    found = replay_file(trace, small_track(), laps=1)
    assert (found.agrees(), found.history.drive.settings.reverse) == (True, reverse)
    assert any("--forwards" in note for note in found.untested) == reverse
    assert not replay_file(trace, small_track(), laps=1, reverse=not reverse).agrees()


def test_the_causes_account_for_every_change_of_order(replay):
    truth = race_truth()
    found, rules = replay(sample(truth, slice(None), EVERYTHING)), set()
    changes = np.flatnonzero(np.diff(truth.cars["place"], axis=0).any(axis=1)) + 1
    for frame in changes[:: len(changes) // 12]:
        causes = found.explain(frame / 64).causes
        last = [cause for cause in causes if cause.time == frame / 64 and cause.order][-1]
        assert last.order == np.argsort(truth.cars["place"][frame]).tolist()
        rules.update(last.rules)
    assert {"O1", "O2"} <= rules


def test_a_gate_that_changes_the_order_is_named(replay):
    """Both trackers wait at the lap's last point, so only the line tells the cars apart."""
    seconds = np.arange(200) / 64
    cars = [road().at(stations, 0).positions for stations in (0 * seconds - 0.5, 10 * seconds - 9)]
    found = replay(sample(driven_truth(np.stack(cars, axis=1), 1024), slice(None), POSITIONS))
    (cause,) = [cause for cause in found.explain(3).causes if cause.order]
    assert (cause.car, cause.order, "G6" in cause.rules) == (1, [1, 0], True)
    assert "crosses the lap line, to lap 1" in cause.what


def test_explain_prints_a_recordings_moment_or_says_why_not(podrace, tmp_path):
    settings = RaceSettings(1, 3)
    race = Race(small_track(), settings, field_of(small_track(), settings))
    path = record(race, tmp_path / "race.podrec", 600)
    moment = json.loads(podrace("replay", path, "--explain", 9.375, "--json")[1])["moment"]
    values = {car["car"]: car["state"]["value"] for car in moment["cars"] if car["time"] == 9.375}
    assert values == dict(enumerate(race.standings.cars["value"] / 65536))
    assert not any(car["recorded"] for car in moment["cars"])
    assert "Lane Link Point" in podrace("replay", path, "--explain", 0)[1]
    for time in (10, -1, "nan"):
        status, _, errors = podrace("replay", path, "--explain", time, "--states", tmp_path / "s")
        assert (status, "holds 0.000 to 9.375 s" in errors) == (2, True)
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize("field", ["link", "point"])
def test_a_tracker_that_counts_from_1_gets_a_hint(replay, field):
    table = sample(race_truth(), at_rate(race_truth(), 10), EVERYTHING)
    table[field][100, 0] += 1
    assert replay(table).hints == []
    table[field] += 1
    (hint,) = replay(table).hints
    assert f"must count {field}s from 0" in hint


def test_a_step_at_a_fork_is_named_and_other_changes_of_link_are_not(tmp_path):
    race = Race(load_track("rustbelt"), RaceSettings(8))  # Troncon usually comes first
    found, paths = replay_file(record(race, tmp_path / "race"), simulate=False), race.course.paths
    links, lanes = found.history["link"], found.history["lane"]
    has_changed = np.diff(links, axis=0) != 0
    at_fork = paths.nodes["out_count"][paths.links["end_node"][links[:-1]]] > 1
    for wanted, where in ((True, at_fork & (np.diff(lanes, axis=0) == 0)), (False, ~at_fork)):
        frame, car = np.argwhere(has_changed & where)[0]
        told = f"steps from link {links[frame, car]} to {links[frame + 1, car]} at a fork"
        causes = found.explain(found.history.clocks[frame + 1] / 65536).causes
        assert ((car, told, ["P4", "P5"]) in [(c.car, c.what, c.rules) for c in causes]) == wanted
