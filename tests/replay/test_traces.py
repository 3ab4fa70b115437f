"""Traces as other recorders write them (R1 to R5)."""

from dataclasses import asdict

import numpy as np
import pytest

from podrace import replay_file
from podrace.replay.drive import History
from podrace.track.course import LANE_TYPE_MASK, PIT_LANE

from helpers.replays import (
    ANSWERS,
    POSITIONS,
    at_rate,
    differing,
    driven_truth,
    race_truth,
    sample,
    small_track,
    write_trace,
)
from helpers.roads import roads_of

ORDER = {"place", "order"}


@pytest.fixture
def replay(tmp_path):
    def run(table, results=None, decimals=6, **options):
        path = write_trace(tmp_path / "trace.csv", table, results, decimals)
        return replay_file(path, small_track(), **{"laps": 2, **options})

    return run


def times_of(results):
    return [(result.car, result.total, result.laps, result.splits) for result in results]


def assert_close(found, also=()):
    """Cars race side by side for much of so short a race, so a blurred trace can misorder them."""
    assert differing(found) <= {*ORDER, *also}
    assert found.agreement["order"].share >= 0.95


def test_every_frame_with_lanes_agrees_in_everything(replay):
    truth = race_truth()
    found = replay(sample(truth, slice(None), (*POSITIONS, "lane", *ANSWERS, "wrong_way")))
    assert found.agrees()
    assert found.samples == found.agreement["order"].compared == len(truth.seconds)
    assert times_of(found.results) == times_of(truth.results)


@pytest.mark.parametrize("rate", [0.25, 1, 10, 25, 200])
def test_r1_recorded_crossing_times_give_exact_records_at_any_rate(replay, rate):
    truth = race_truth()
    found = replay(sample(truth, at_rate(truth, rate)), truth.results)
    assert differing(found) <= ORDER
    assert times_of(found.results) == times_of(truth.results)


def test_r1_without_stamps_times_come_from_the_positions(replay):
    truth = race_truth()
    found = replay(sample(truth, at_rate(truth, 10), POSITIONS), decimals=2)
    assert found.agreement == {}
    assert found.first_difference is None
    for ours, true in zip(found.results, truth.results, strict=True):
        assert (ours.car, ours.laps) == (true.car, pytest.approx(true.laps, abs=0.04))


@pytest.mark.parametrize("decimals", [2, 3, 4, 5])
@pytest.mark.parametrize("stamps", [(), ("crossed_at",)])
def test_rounded_numbers_are_no_difference(replay, decimals, stamps):
    truth = race_truth()
    table = sample(truth, at_rate(truth, 10), (*POSITIONS, *stamps, *ANSWERS))
    found = replay(table, truth.results, decimals)
    # Splits in hundredths cannot say that two cars finished in the very same frame.
    is_dead_heat = len({result.total for result in truth.results}) < len(truth.results)
    assert_close(found, also=["final_place"] * (is_dead_heat and decimals == 2 and not stamps))
    assert found.agreement["splits"].compared == sum(np.size(r.splits) for r in truth.results)


@pytest.mark.parametrize("longest", [1300, 3000, 30_000])
@pytest.mark.parametrize("stamps", [(), ("crossed_at",)])
def test_r1_holds_for_frames_of_any_length(replay, longest, stamps):
    road = roads_of(small_track(), small_track().course())[0]
    lengths = np.random.default_rng(longest).integers(700, longest, 150 * 65536 // longest)
    seconds = np.cumsum(np.r_[0, lengths]) / 65536
    cars = [
        road.at(seconds * speed - start, 0.2).positions for speed, start in ((60, 20), (70, 45))
    ]
    truth = driven_truth(np.stack(cars, axis=1), lengths, laps=2)
    found = replay(
        sample(truth, at_rate(truth, 10), (*POSITIONS, *stamps, *ANSWERS)), truth.results
    )
    assert_close(found)
    assert truth.results[-1].finished
    assert times_of(found.results) == times_of(truth.results)


def test_r4_every_frame_of_a_slow_game_gives_the_wrong_way_bit_exactly(replay):
    road = roads_of(small_track(), small_track().course())[0]
    lengths = np.random.default_rng(4).integers(2000, 9000, 1500)
    seconds = np.cumsum(np.r_[0, lengths]) / 65536
    stations = 15 * seconds + 90 * np.sin(seconds / 2) - 30
    truth = driven_truth(road.at(stations, 0).positions[:, None], lengths, players=[0], laps=2)
    table = sample(truth, slice(None), (*POSITIONS, "crossed_at", "wrong_way"))
    assert np.count_nonzero(np.diff(table["wrong_way"][:, 0])) > 10
    found = replay(table, humans=[0])
    assert np.array_equal(found.history["wrong_way"], table["wrong_way"])
    assert found.results == truth.results


def test_a_position_rounded_onto_the_line_has_not_crossed_it_early(replay):
    road = roads_of(small_track(), small_track().course())[0]
    positions = road.drive(-60, 60, pace=1.03).positions
    beside = np.abs(positions[:, 0]).argmin()
    positions[beside, 0] = -0.003
    truth = driven_truth(positions[:, None], 1024)
    table = sample(truth, slice(beside % 6, None, 6), (*POSITIONS, "lap"))
    assert truth.cars["lap"][beside : beside + 2, 0].tolist() == [0, 1]
    table["x"], table["y"], table["z"] = (table[axis].round(2) for axis in "xyz")
    assert replay(table).agrees()


def test_r2_samples_straddle_frames_and_share_clocks(replay):
    truth, rng = race_truth(), np.random.default_rng(2)
    frames = at_rate(truth, 10)[:-2]
    frames = np.sort(np.r_[frames, rng.choice(frames, 100)])
    table, newer = sample(truth, frames), sample(truth, frames + 1)
    is_late = np.arange(8) >= rng.integers(0, 40, (len(frames), 1))
    for name in ("x", "y", "z", "crossed_at", "lap", "checkpoint"):
        table[name] = np.where(is_late, newer[name], table[name])
    found = replay(table)
    assert found.samples == len(frames)
    assert_close(found)


def test_a_recorder_may_write_its_own_clock_for_the_last_finished_frame(replay):
    truth = race_truth()
    table = sample(truth, at_rate(truth, 10))
    table["time"][:-1] = np.arange(len(table["time"]) - 1)[:, None] / 10
    assert_close(replay(table, truth.results))


@pytest.mark.parametrize(("early", "matches"), [(0, True), (7, True), (8, False), (-1, False)])
def test_r2_reaches_from_its_own_clock_to_the_end_of_the_next_samples_frame(replay, early, matches):
    """A sample shows one side of a crossing, from `early` frames before it; samples are 6 apart."""
    truth = race_truth()
    crossed = int(np.flatnonzero(truth.cars["checkpoint"][:, 0] == 1)[0])
    at = crossed - max(early, 0)
    frames = np.r_[0, np.arange(at % 6 + 6, at + 60, 6)]
    table = sample(truth, frames, (*POSITIONS, "checkpoint"))
    table["checkpoint"][frames == at, 0] = early >= 0
    assert replay(table).agrees() == matches


def test_rows_before_the_signal_and_in_any_order_within_a_sample(replay):
    truth = race_truth()
    table = sample(truth, np.r_[np.zeros(30, int), at_rate(truth, 10)])
    table["time"][:20] = np.arange(-2, 0, 0.1)[:, None]
    order = np.random.default_rng(3).random(table["car"].shape).argsort(axis=1)
    found = replay({name: np.take_along_axis(c, order, 1) for name, c in table.items()})
    assert_close(found)
    assert times_of(found.results) == times_of(truth.results)


@pytest.mark.parametrize("field", [*ANSWERS, "wrong_way"])
def test_one_value_changed_in_mid_lap_is_named(replay, field):
    truth = race_truth()
    frames = at_rate(truth, 10)
    table = sample(truth, frames, (*POSITIONS, "lane", *ANSWERS, "wrong_way"))
    steady = [np.ptp(table[field][n - 2 : n + 3, 3]) == 0 for n in range(400, 500)]
    at = 400 + steady.index(True)
    table[field][at, 3] += 1
    found = replay(table)
    assert not found.agrees()
    true = table[field][at, 3] - 1
    assert asdict(found.first_difference) == {
        "time": frames[at] / 64,
        "car": 3,
        "field": field,
        "recorded": true + 1,
        "computed": true,
    }
    assert [(run.start, run.samples, run.cars) for run in found.runs] == [(frames[at] / 64, 1, [3])]


@pytest.mark.parametrize("stamps", [(), ("crossed_at",)])
@pytest.mark.parametrize("field", ["total", "laps"])
def test_a_final_record_changed_by_one_tick_is_named(replay, field, stamps):
    truth = race_truth()
    results = [asdict(result) for result in truth.results]
    results[2][field] = np.add(results[2][field], 1 / 65536).tolist()
    found = replay(sample(truth, at_rate(truth, 10), (*POSITIONS, *stamps)), results)
    assert differing(found) == {field}
    assert found.first_difference.car == results[2]["car"]


def test_final_records_cannot_move_a_crossing_beyond_its_samples(replay):
    truth = race_truth()
    results = [asdict(result) for result in truth.results]
    results[0]["splits"][0][0] += 0.3
    results[0]["splits"][0][1] -= 0.3
    assert differing(replay(sample(truth, at_rate(truth, 10), POSITIONS), results)) == {"splits"}


@pytest.mark.parametrize("has_records", [False, True])
def test_r5_a_trace_that_stops_early_is_compared_as_far_as_it_goes(replay, has_records):
    truth = race_truth()
    frames = at_rate(truth, 10)
    table = {
        name: c.ravel()[:-3] for name, c in sample(truth, frames[: len(frames) * 7 // 10]).items()
    }
    found = replay(table, truth.results if has_records else None)
    assert_close(found)
    assert [(r.finished, len(r.laps)) for r in found.results] == [(False, 1)] * 8
    assert ("laps" in found.agreement, "total" in found.agreement) == (has_records, False)


@pytest.mark.parametrize("first", [45, 130, 250])
def test_a_trace_that_begins_in_mid_race_starts_from_its_first_sample(replay, first):
    truth = race_truth()
    found = replay(sample(truth, at_rate(truth, 10)[first:]), truth.results)
    assert_close(found)
    whole = replay(sample(truth, at_rate(truth, 10)), truth.results)
    assert set(found.order_differs_at) <= set(whole.order_differs_at)
    assert [r.laps for r in found.results] == [r.laps[1:] for r in truth.results]
    assert [r.total for r in found.results] == [r.total for r in truth.results]


def links_taken(replay, road, lane=None):
    truth = driven_truth(road.drive(-30, road.length - 5, pace=5).positions[:, None], 6554)
    table = sample(truth, slice(None), POSITIONS)
    if lane is not None:
        table["lane"] = lane(truth.cars["lane"])
    drive = replay(table).history.drive
    return set(History(drive, ["link"])["link"][:, 0].tolist())


def pit_lane():
    lanes = small_track().course().lanes.lanes
    return int(np.flatnonzero(lanes["constraint"] & LANE_TYPE_MASK == PIT_LANE)[0])


def test_r3_guesses_the_branch_that_was_driven_but_never_the_pit_lane(replay):
    course = small_track().course()
    pit_link = course.paths.points[course.lanes.lanes[pit_lane()].entry].link
    roads = roads_of(small_track(), course)
    assert any(pit_link in road.links for road in roads)
    for road in roads:
        taken = links_taken(replay, road)
        assert taken >= set(road.links.tolist()) - {pit_link}
        assert pit_link not in taken


def test_a_recorded_lane_replaces_the_guess(replay):
    course = small_track().course()
    lanes, pit = course.lanes.lanes, pit_lane()
    road = roads_of(small_track(), course)[0]

    def into_the_pit(taken):
        return np.where(lanes["section"][taken] == lanes[pit].section, pit, taken)

    taken = links_taken(replay, road, into_the_pit)
    assert course.paths.points[lanes[pit].entry].link in taken
