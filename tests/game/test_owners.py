"""What a player with no terminal needs: finding the game, its report, and a log of a crash."""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import platformdirs
import pygame
import pytest

from podrace.files import usual_places
from podrace.files.game_setting import save_folders, saved_folders, trying_folders
from podrace.files.usual_places import games_in_usual_places
from podrace.game import main_loop
from podrace.game.crashes import reporting_crashes
from podrace.support.errors import InputError
from podrace.support.folders import data_folder

from helpers.desktop import own_desktop
from helpers.game_in_process import game_in_process
from helpers.games import put, small_game


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    (home / "Documents").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.delenv("WINEPREFIX", raising=False)
    monkeypatch.setattr(usual_places, "drives", lambda: [home / "D"])
    monkeypatch.setattr(usual_places, "_known_to_gog", list)
    monkeypatch.setattr(platformdirs, "user_documents_path", lambda: home / "Documents")
    return home


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with own_desktop(tmp_path_factory.mktemp("screen")):
        yield


@pytest.fixture
def dialog():
    with patch.object(pygame.display, "message_box") as box:
        yield box


def drop(hands, folder):
    pygame.event.post(pygame.Event(pygame.DROPFILE, file=str(folder)))
    hands.frames(2)


@pytest.mark.parametrize(
    "place",
    [
        "D/GOG Games/POD GOLD",
        "D/Program Files (x86)/GOG Galaxy/Games/POD Gold",
        "D/UbiSoft/Pod2_0",
        ".wine/drive_c/Program Files/Ubi Soft/POD",
        "Games/gog/pod-gold/drive_c/GOG Games/POD GOLD",
        "Games/Heroic/POD Gold",
    ],
)
def test_the_game_is_found_in_a_usual_place(home, place):
    (home / place / "DATA/Binary/circuits").mkdir(parents=True)
    (home / "D/Podcasts").mkdir(parents=True)
    assert [game.folder for game in games_in_usual_places()] == [home / place]


def test_a_found_game_is_offered_checked_and_reported(desktop, home):
    top = home / ".wine/drive_c/GOG Games/POD GOLD"
    put(small_game(top) / "voitures/CUT.BV4", b"cut short")
    earlier = put(home / "Documents/podrace-report.json", b"earlier")
    with game_in_process() as hands:
        hands.until(lambda: "Found POD" in " ".join(hands.words()), "the notice")
        hands.select("Your POD", "Use POD GOLD")
        hands.reach("Checked")
        assert "Faults in 1 of 6 files" in hands.words()
        assert list(hands.values().items())[1] == ("CUT.BV4", "1 fault")
        hands.select("Save the report")
        assert "Little Loop" in hands.app.catalogue.names
    assert saved_folders() == [top]
    report = json.loads(earlier.with_stem("podrace-report-2").read_text())
    assert (report["clean"], len(report["files"]), earlier.read_text()) == (False, 6, "earlier")


def test_a_dropped_folder_is_used_with_its_cd(desktop, home):
    (home / "install").mkdir()
    small_game(home / "disc")
    with game_in_process() as hands:
        drop(hands, home / "install")
        assert "Add its CD" in " ".join(hands.words())
        assert (hands.screen.title, saved_folders()) == ("Main menu", [])
        hands.select("Your POD", "Add its CD", "disc", "Use this folder")
        hands.reach("Checked")
    assert saved_folders() == [home / "install", home / "disc"]


def test_the_menu_s_choice_outlasts_the_command_line_s(home):
    with trying_folders([home / "named"]):
        save_folders([home / "chosen"])
    assert saved_folders() == [home / "chosen"]


@pytest.mark.parametrize("options", [[], ["--dialogs"]])
def test_a_crash_leaves_a_log_and_says_where(podrace, capsys, dialog, monkeypatch, options):
    monkeypatch.setattr(main_loop, "play", lambda launch: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        podrace("play", *options)
    (log,) = (data_folder() / "crashes").iterdir()
    assert "ZeroDivisionError" in log.read_text()
    assert str(log) in capsys.readouterr().err
    assert [str(log) in call.args[1] for call in dialog.call_args_list] == [True] * len(options)


def test_a_refusal_is_shown_but_is_no_crash(dialog):
    with pytest.raises(InputError), reporting_crashes(dialogs=True):
        raise InputError("OpenGL 3.3", "is absent")
    assert dialog.call_args.args[1] == "OpenGL 3.3: is absent"
    assert not list((data_folder() / "crashes").iterdir())


def test_a_fatal_crash_is_reported_once_by_the_next_run(dialog):
    script = "import os; from podrace.game.crashes import reporting_crashes\n"
    script += "with reporting_crashes(False): os.abort()"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode
    for _ in range(2):
        with reporting_crashes(dialogs=True):
            pass
    (call,) = dialog.call_args_list
    assert "Fatal Python error" in Path(call.args[1].partition("The log is ")[2]).read_text()
