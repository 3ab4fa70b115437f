import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from podrace import InputError, replay_file
from podrace.files.ghost_file import read_ghost
from podrace.files.track_file import Driver
from podrace.replay import ghost as ghosts
from podrace.replay.playback import open_playback
from podrace.track.choices import Difficulty

from helpers.games import put
from helpers.replays import computer_sequence, differing, small_track
from helpers.shared import FOLDBACK, MONZA, SMALL, shared

GHOST = "game/Data/GHOSTS/FOLDBACK.GHT"


@pytest.fixture
def run(monkeypatch):
    """The shared ghost's run, to change before it is replayed."""
    ghost = read_ghost(shared(GHOST))
    monkeypatch.setattr(ghosts, "read_ghost", lambda _: ghost)
    return ghost.sequences[0]


def test_the_shared_ghosts_times_are_reproduced_exactly():
    stored = read_ghost(shared(GHOST)).sequences[0].stored
    replay = replay_file(shared(GHOST))
    [result] = replay.results
    assert np.array_equal(np.multiply(result.splits, 65536), stored.splits)
    assert np.array_equal(np.multiply(result.laps, 65536), stored.laps[:3])
    counts = {field: (each.matched, each.compared) for field, each in replay.agreement.items()}
    assert counts == {"laps": (3, 3), "splits": (12, 12), "total": (1, 1)}


def test_away_from_its_game_a_ghost_needs_the_game_or_the_right_track(tmp_path):
    path = shutil.copy(shared(GHOST), tmp_path)
    assert replay_file(path, game=shared("game")).track == "FOLDBACK"
    assert replay_file(path, shared(FOLDBACK)).agrees()
    with pytest.raises(InputError, match="give --track"):
        replay_file(path)
    with pytest.raises(InputError, match="another track"):
        replay_file(path, shared(MONZA))


@pytest.mark.parametrize("field", ["laps", "splits"])
def test_a_stored_time_changed_by_one_tick_is_named(run, field):
    getattr(run.stored, field).flat[1] += 1
    assert differing(replay_file(shared(GHOST))) == {field}


@pytest.mark.parametrize("axis", [1, None])
def test_splits_may_be_running_times(run, axis):
    run.stored.splits = np.cumsum(run.stored.splits, axis).reshape(3, 4)
    assert replay_file(shared(GHOST)).agreement["splits"].matched == 12


def test_the_order_of_the_positions_gives_the_direction(run):
    run.cars[0], run.stored = replace(run.cars[0], positions=run.cars[0].positions[::-1]), None
    replay = replay_file(shared(GHOST))
    assert replay.history.drive.settings.reverse
    assert replay.results[0].finished
    assert replay.agreement == {}


def test_a_ghost_that_misses_a_checkpoint_fails(run):
    run.cars[0].positions[1000:2000, 2] += 100 << 16
    assert {"laps", "total"} <= differing(replay_file(shared(GHOST)))


@pytest.fixture
def stored(monkeypatch):
    """The times of the ghost that has a start time, to change before it is replayed."""
    ghost = read_ghost(shared("quirks/STARTED.GHT"))
    monkeypatch.setattr(ghosts, "read_ghost", lambda _: ghost)
    return ghost.sequences[0].stored


def replay_started(kind="GHT"):
    return replay_file(shared(f"quirks/STARTED.{kind}"), shared(SMALL))


def matches(replay):
    assert differing(replay) == set()
    return {field: each.matched for field, each in replay.agreement.items()}


@pytest.mark.parametrize("kind", ["GHT", "SEQ"])
def test_the_run_to_the_line_and_three_laps_are_reproduced_exactly(kind, podrace):
    assert matches(replay_started(kind)) == {"start": 1, "laps": 3, "splits": 12, "total": 1}
    path = shared(f"quirks/STARTED.{kind}")
    assert open_playback(path, shared(SMALL)).results[0].total == 8881535 / 65536
    [report] = json.loads(podrace("check", path, "--json")[1])["files"]
    assert report["timed_laps"] == 3
    assert report["readings"]["a ghost's first time"] == ["the run to the line"]


@pytest.mark.parametrize("index", range(4))
def test_each_of_the_four_times_is_compared(stored, index):
    stored.laps[index] += 1
    replay = replay_started()
    assert differing(replay) == {"laps" if index else "start"}
    assert replay.first_difference.recorded == stored.laps[index] / 65536
    assert replay.first_difference.time == stored.laps[: index + 1].sum() / 65536


@pytest.mark.parametrize("axis", ["durations", 1, None])
@pytest.mark.parametrize(
    "from_the_signal", ["nothing", "total", "total splits", "total splits lap"]
)
def test_a_time_may_run_from_the_line_or_from_the_signal(stored, axis, from_the_signal):
    start = stored.laps[0]
    stored.total -= start * ("total" not in from_the_signal)
    stored.splits[0, 0] += start * ("splits" in from_the_signal)
    stored.laps[1] += start * ("lap" in from_the_signal)
    if axis != "durations":
        stored.splits = np.cumsum(stored.splits, axis).reshape(3, 4)
    assert matches(replay_started()) == {"start": 1, "laps": 3, "splits": 12, "total": 1}


def test_a_start_time_is_known_without_splits(stored):
    stored.splits[:] = 0
    assert matches(replay_started()) == {"start": 1, "laps": 3, "total": 1}


def test_a_race_may_be_shorter_or_longer_than_its_stored_laps(stored):
    whole, stored.total = stored.total, stored.laps[:2].sum()
    assert matches(replay_started()) == {"start": 1, "laps": 1, "splits": 4, "total": 1}
    stored.total, stored.laps[2:] = whole, 0
    replay = replay_started()
    assert matches(replay) == {"start": 1, "laps": 1, "splits": 4, "total": 1}
    assert len(replay.results[0].laps) == 3


@pytest.mark.parametrize("level", [1, 6])
@pytest.mark.parametrize("numbering", [{}, {"first": 1, "within": False, "late": 1}])
def test_a_computer_cars_lanes_and_sections_are_compared(tmp_path, level, numbering):
    path = put(tmp_path / "run.seq", computer_sequence(level, **numbering))
    replay = replay_file(path, small_track())
    assert set(matches(replay)) == {"lane", "section"}
    assert replay.agreement["lane"].compared > replay.samples / 2


@pytest.mark.parametrize("field", ["lane", "section"])
def test_another_lane_or_section_in_one_frame_is_named(tmp_path, monkeypatch, field):
    ghost = read_ghost(path := put(tmp_path / "run.seq", computer_sequence(1)))
    monkeypatch.setattr(ghosts, "read_ghost", lambda _: ghost)
    getattr(ghost.sequences[0].cars[0], f"{field}s")[200] += 1
    replay = replay_file(path, small_track())
    assert (differing(replay), replay.first_difference.time) == ({field}, 200 * 4 / 64)
    assert [run.samples for run in replay.runs] == [1]


def test_a_listed_driver_is_held_to_its_own_lane_number(tmp_path):
    path = put(tmp_path / "run.seq", computer_sequence(0))
    for level, differs in ((0, set()), (2, {"lane"})):
        drivers = {Difficulty.NORMAL: [Driver("Zed", level, 2, "")]}
        track = replace(small_track(), drivers=drivers)
        assert differing(replay_file(path, track, difficulty=Difficulty.NORMAL)) == differs
