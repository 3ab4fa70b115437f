"""The game as a player meets it: a process, a window on a screen, and key presses."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from podrace.files.write_track import track_bytes
from podrace.game.window import SMALLEST
from podrace.replay.playback import open_playback
from podrace.support.folders import data_folder
from podrace.workshop.builder import build_text

from helpers.desktop import open_desktop
from helpers.tracks_to_play import PLAIN, RING

SIZE = (480, 270)


@pytest.fixture
def desktop(tmp_path):
    with open_desktop(tmp_path, SIZE) as desktop:
        yield desktop


def shows_wrong_way(desktop):
    """Whether the place of the sign is mostly the sign's red."""
    red, green, blue = desktop.pixels()[62:89, 170:310].transpose(2, 0, 1)
    return ((red > 185) & (green < 45) & (blue < 45)).mean() > 0.3


def test_through_the_menu_and_the_countdown_to_the_wrong_way_sign_and_a_pause(desktop, tmp_path):
    circuits = tmp_path / "pod/DATA/BINARY/CIRCUITS"
    circuits.mkdir(parents=True)
    (circuits / "PLAIN.BL4").write_bytes(track_bytes(build_text(PLAIN)))
    recording = tmp_path / "turning.podrec"
    with desktop.play("--game", tmp_path / "pod", "--record", recording) as game:
        game.shows("Main menu")
        game.press("Down", "Down", "Down", "Return")
        game.shows("Time attack")
        game.press("Down", "Return")
        game.shows("Tracks")
        game.press("Up", "Return", "Up", "Return")
        game.shows("PLAIN - Get ready")
        assert not shows_wrong_way(desktop)

        game.hold("Up", "Left")
        game.shows("Lap 1 of 3")
        game.until(lambda: shows_wrong_way(desktop), "the wrong-way sign")

        game.press("Escape")
        game.shows("Paused")
        game.let_go("Up", "Left")
        paused = desktop.pixels()
        game.press("Down", "Down", "Return")
        game.shows("Options")
        game.press("Escape", "Up", "Up")
        game.until(lambda: np.array_equal(desktop.pixels(), paused), "the race just as it was")
        game.press("Return")
        game.shows("Lap 1 of 3")

        game.press("p")
        game.shows("Paused")
        game.press("Up", "Return")
        game.shows("Time attack")
        game.press("Escape", "Escape", "Return")
        status, _, errors = game.ended()
    assert (status, "Traceback" in errors) == (0, False)
    assert open_playback(recording).results[0].wrong_way > 0


def test_a_player_reaches_the_results_and_the_recording_replays_alike(tmp_path, podrace):
    track, recording = tmp_path / "ring.toml", tmp_path / "ring.podrec"
    track.write_text(RING)
    options = ("--laps", 1, "--cars", 3, "--seed", 1, "--record", recording, "--json")
    with (
        open_desktop(tmp_path, SMALLEST) as desktop,
        desktop.play(track, *options, SDL_AUDIODRIVER="none at all") as game,
    ):
        game.hold("w")
        game.shows("Results")
        game.let_go("w")
        game.press("Escape", "Escape", "Return")
        status, output, errors = game.ended()
    assert status == 0
    assert "no sound device" in errors
    played = json.loads(output)["results"]
    assert [result["finished"] for result in played] == [True] * 3

    status, output, _ = podrace("replay", recording, "--json")
    replayed = json.loads(output)
    assert (status, replayed["first_difference"]) == (0, None)
    assert replayed["results"] == played
    assert all(
        field["matched"] == field["compared"] > 0 for field in replayed["agreement"].values()
    )

    stored = json.loads((data_folder() / "best-times.json").read_text())
    (times,) = stored["tracks"].values()
    (own,) = (result for result in played if result["driver"] == "Player")
    assert times["times"]["forward race 1, physics 2"]["ticks"] == own["total"] * 65536


def refusal(environment, *arguments):
    command = [sys.executable, "-m", "podrace", "play", *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)
    return done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have one")
def test_without_a_display_it_says_so():
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    assert "display: there is none" in refusal(environment)


@pytest.mark.skipif(sys.platform != "linux", reason="only Mesa can be told to offer less")
def test_without_opengl_3_3_it_says_so(desktop):
    assert "OpenGL 3.3" in refusal(desktop.environment(MESA_GL_VERSION_OVERRIDE="3.0"))


def test_bad_arguments_are_refused_before_a_window_opens(podrace, tmp_path):
    track = tmp_path / "ring.toml"
    track.write_text(RING)
    for arguments, cause in [
        (["nowhere"], "no such file or track"),
        ([track, "--record", track], "also uses that file"),
        (["--record", tmp_path / "no/race.podrec"], "no such folder"),
        (["--ghost", tmp_path / "none.gho"], "no such file"),
        (["--size", "big"], "1280x720"),
    ]:
        status, _, errors = podrace("play", *arguments)
        assert (status, cause in errors) == (2, True)
    assert track.read_text() == RING
