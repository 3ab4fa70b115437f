import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.game.best_times import BestTimes, Contest, Time
from podrace.game.bindings import SECOND_OF_TWO, SOLO, Action
from podrace.game.player_settings import Choices, Player, Settings, open_settings
from podrace.game.recordings import MOST_KEPT, Recordings, described
from podrace.support.folders import data_folder
from podrace.track.choices import Damage

VERSION_1 = Path(__file__).with_name("stored") / "1"
CONTEST = Contest("0123abcd", "Ring", False, "time attack 3", physics=1)


@pytest.fixture
def home():
    return data_folder()


def time(ticks):
    return Time(ticks, "Ember", "2027-01-02")


def test_version_1_opens_whole(home, caplog):
    shutil.copytree(VERSION_1, home, dirs_exist_ok=True)
    settings, times = open_settings().content, BestTimes()
    assert settings == Settings(
        volume=55,
        full_screen=True,
        vsync=False,
        window_size=(1024, 768),
        stick_dead_zone=20,
        pedal_dead_zone=6,
        steering_curve=10,
        rumble=False,
        bindings=settings.bindings,
        race=Choices("foundry", 5, 6, "hard", True),
        players=(Player("bonnet", "Wasp", {"Wasp": (80, 40, 70, 50, 60)}), Player()),
    )
    assert settings.bindings[SOLO].keys[Action.THROTTLE] == ["LSHIFT"]
    assert settings.bindings[SECOND_OF_TWO].pad[Action.BRAKE] == ["pedal 2-"]
    assert times.best(CONTEST) == Time(3_000_320, "Wasp", "2027-01-02", "00112233445566ff.podrec")
    assert times.best(CONTEST._replace(reverse=True, event="lap")).ticks == 990_208
    assert not caplog.messages


def test_an_editors_byte_order_mark_and_line_ends_change_nothing(home):
    text = (VERSION_1 / "settings.json").read_text()
    (home / "settings.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert open_settings().content.volume == 55


@pytest.mark.parametrize(
    "damaged",
    [
        b"",
        b'{"version": 1, "vol',
        b"\xff\x00",
        b'{"version": 1, "volume": 900}',
        b"[]",
        b"[" * 10**5,
    ],
    ids=["empty", "cut", "binary", "out of range", "foreign", "nested"],
)
def test_a_damaged_file_is_set_aside_with_a_message(home, caplog, damaged):
    (home / "settings.json").write_bytes(damaged)
    stored = open_settings()
    (aside,) = home.glob("settings-damaged-*.json")
    assert aside.name in caplog.text
    assert stored.content == Settings()
    stored.set(volume=5)
    assert stored.save()
    assert (aside.read_bytes(), open_settings().content.volume) == (damaged, 5)


def test_a_file_damaged_during_play_is_set_aside_and_written_again_whole(home):
    shutil.copy(VERSION_1 / "best-times.json", home)
    times = BestTimes()
    (home / "best-times.json").write_text("{")
    times.offer(CONTEST._replace(event="race 1"), time(9))
    times.save()
    assert [aside.read_text() for aside in home.glob("*damaged*")] == ["{"]
    assert BestTimes().best(CONTEST).ticks == 3_000_320


def test_a_damaged_file_that_cannot_be_moved_is_not_overwritten(home, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    (home / "settings.json").write_text("{")
    monkeypatch.setattr(Path, "rename", refuse)
    stored = open_settings()
    stored.set(volume=5)
    assert not stored.save()
    assert (home / "settings.json").read_text() == "{"


def test_a_newer_versions_file_is_left_as_it_is(home, caplog):
    newer = json.dumps({"version": 2, "volume": "loud"})
    (home / "settings.json").write_text(newer)
    stored = open_settings()
    stored.set(volume=5)
    assert not stored.save()
    assert (stored.content.volume, (home / "settings.json").read_text()) == (5, newer)
    assert "a newer podrace" in caplog.text


def test_two_games_keep_each_others_settings():
    one, other = open_settings(), open_settings()
    one.set(volume=5)
    other.set(rumble=False)
    assert one.save()
    assert other.save()
    assert open_settings().content == Settings(volume=5, rumble=False)


def test_games_that_save_at_the_same_moment_lose_no_time():
    def play(game):
        times = BestTimes()
        for laps in range(5):
            times.offer(CONTEST._replace(event=f"race {game}{laps}"), time(100))
            times.offer(CONTEST, time(1000 - 10 * laps + game))
            times.save()
        times.save()

    with ThreadPoolExecutor(3) as games:
        list(games.map(play, range(3)))
    times = BestTimes()
    events = [f"race {game}{laps}" for game in range(3) for laps in range(5)]
    assert all(times.best(CONTEST._replace(event=event)) for event in events)
    assert times.best(CONTEST).ticks == 960


def test_only_the_best_runs_ghost_stays_whichever_game_saves_last(home, tmp_path):
    one, other = BestTimes(), BestTimes()
    for times, ticks in ((one, 300), (one, 100), (other, 200)):
        (tmp_path / "run").write_text(str(ticks))
        assert times.offer(CONTEST, time(ticks), tmp_path / "run")
        times.save()
    assert BestTimes().ghost(CONTEST).read_text() == "100"
    assert len(list((home / "ghosts").iterdir())) == 1


def test_a_full_disk_spoils_nothing_and_the_time_is_saved_later(
    home, tmp_path, monkeypatch, caplog
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    times = BestTimes()
    (tmp_path / "run").write_text("old")
    times.offer(CONTEST, time(200), tmp_path / "run")
    times.save()
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        (tmp_path / "run").write_text("new")
        assert times.offer(CONTEST, time(100), tmp_path / "run")
        times.save()
    assert "No space left" in caplog.text
    assert (BestTimes().best(CONTEST).ticks, BestTimes().ghost(CONTEST).read_text()) == (200, "old")
    times.save()
    assert (BestTimes().best(CONTEST).ticks, BestTimes().ghost(CONTEST).read_text()) == (100, "new")


def test_a_folder_that_cannot_be_made_is_reported(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PODRACE_HOME", str(tmp_path / "file/home"))
    stored = open_settings()
    stored.set(volume=5)
    assert (stored.save(), stored.content.volume, Recordings().latest()) == (False, 5, [])
    assert "cannot be written" in caplog.text


def test_a_ghosts_name_cannot_lead_out_of_its_folder(home):
    text = (VERSION_1 / "best-times.json").read_text()
    (home / "best-times.json").write_text(text.replace("00112233445566ff", "../settings"))
    assert BestTimes().ghost(CONTEST) is None


def test_the_last_recordings_and_any_renamed_one_are_kept():
    recordings, paths = Recordings(), []
    for race in range(MOST_KEPT + 3):
        paths.append(path := recordings.file_for(f"../Ring {race}\x1b").path)
        path.touch()
        os.utime(path, (race, race))
        if race == 0:
            paths[0] = path.rename(path.with_stem("my best"))
        recordings.keep(path, "Ring", finished=True)
    assert recordings.latest() == [*paths[:2:-1], paths[0]]
    assert described(paths[5])[0].strip() == "Ring 5"


def test_version_2_of_the_times_opens_whole(home):
    shutil.copy(VERSION_1.with_name("2") / "best-times.json", home)
    top = BestTimes().top_ten(CONTEST._replace(event="lap"))
    assert [(lap.driver, lap.ticks) for lap in top] == [("Zoë", 990_208), ("Max", 1_000_000)]


def test_a_best_lap_of_version_1_begins_the_top_ten_and_nothing_is_lost(home):
    shutil.copy(VERSION_1 / "best-times.json", home)
    times, contest = BestTimes(), CONTEST._replace(reverse=True, event="lap")
    assert times.enter(contest, time(5)) == 1
    times.offer(contest, time(5))
    times.save()
    assert [lap.ticks for lap in BestTimes().top_ten(contest)] == [5, 990_208]
    assert BestTimes().best(CONTEST).ticks == 3_000_320


@given(st.lists(st.integers(1, 30), max_size=25))
def test_the_top_ten_holds_the_ten_quickest(laps):
    times = BestTimes()
    for lap in laps:
        if place := times.enter(CONTEST, entry := time(lap)):
            assert times.top_ten(CONTEST)[place - 1] is entry
    assert [lap.ticks for lap in times.top_ten(CONTEST)] == sorted(laps)[:10]


def test_two_games_both_get_into_the_top_ten():
    one, other = BestTimes(), BestTimes()
    for times, ticks in ((one, 200), (other, 100)):
        times.enter(CONTEST, time(ticks))
        times.offer(CONTEST, time(ticks))
        times.save()
    assert [lap.ticks for lap in BestTimes().top_ten(CONTEST)] == [100, 200]


def test_times_compete_only_under_the_same_damage_and_older_ones_show_under_each():
    times = BestTimes()
    times.offer(CONTEST, older := Time(50, "Car", "2027-01-01"))
    contests = [CONTEST._replace(physics=2, damage=damage) for damage in Damage]
    for ticks, contest in enumerate(contests, 100):
        time = Time(ticks, "Car", "2027-01-01")
        assert (times.enter(contest, time), times.offer(contest, time)) == (1, True)
    times.save()
    assert [[t.ticks for t in BestTimes().top_ten(c)] for c in contests] == [[100], [101], [102]]
    assert {times.older_best(contest) for contest in contests} == {older}
