"""`capture --moves`: the stand-in runs a recorded race, and its trackers are replayed."""

import json

import pytest

from podrace import Race, RaceSettings, Recorder, replay_file

from helpers.replays import differing, race_with_player, record, small_track, turn_round


def test_the_stand_ins_trackers_agree_with_ours_in_every_frame(podrace, tmp_path):
    race, trace = race_with_player(small_track(), laps=1, cars=3, reverse=True), tmp_path / "t.csv"
    with Recorder(race, tmp_path / "race") as recorder:
        turn_round(race, recorder)
        recorder.run()
    captured = json.loads(podrace("capture", "--moves", recorder.path, "-o", trace, "--json")[1])
    found = replay_file(trace, small_track())
    assert (captured["samples"], found.agrees()) == (race.frame + 1, True)
    assert {"link", "point", "wrong_way", "order", "splits"} <= set(found.agreement)
    assert found.history["wrong_way"].any()


def test_a_planted_mistake_shows_in_the_trackers(podrace, tmp_path):
    race = race_with_player(small_track(), cars=1)
    race.hand_over(0)
    moves, trace = record(race, tmp_path / "race", 1200), tmp_path / "t.csv"
    out = podrace("capture", "--moves", moves, "-o", trace, "--plant", "f1-limit", "--seconds", 15)[
        1
    ]
    assert "961 samples" in out
    assert "point" in differing(replay_file(trace, small_track()))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "give one of them"),
        (("--pid", 1, "--moves", "race"), "give one of them"),
        (("--moves", "race", "--exe", "POD.EXE"), "--exe: needs --profile"),
        (("--moves", "race", "--rate", 10), "go with --pid"),
        (("--moves", "race", "--profile", "gold"), "functions.frame.address"),
    ],
)
def test_options_that_cannot_work_are_refused(podrace, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    record(Race(small_track(), RaceSettings(1, 1)), "race", 10)
    status, _, errors = podrace("capture", "-o", "t.csv", *options)
    assert (status, cause in errors, (tmp_path / "t.csv").exists()) == (2, True, False), errors
