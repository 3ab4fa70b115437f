"""Network races in the game: hosted from its menu, and joined from a second window."""

import json
import socket
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from podrace import Race
from podrace.files.write_track import track_bytes
from podrace.game.network_session import NetworkPace
from podrace.game.player_settings import Choices, open_settings
from podrace.replay.replaying import replay_file
from podrace.workshop.builder import build_text

from helpers.desktop import open_desktop
from helpers.tracks_to_play import RING

SIZE = (480, 270)


def free_address():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def test_two_real_windows_race_each_other(tmp_path):
    circuits, address = tmp_path / "pod/DATA/BINARY/CIRCUITS", free_address()
    circuits.mkdir(parents=True)
    (circuits / "RING.BL4").write_bytes(track_bytes(build_text(RING)))
    stored = open_settings()
    stored.set(listen=address, race=Choices("RING", laps=1, cars=3))
    stored.save()
    with ExitStack() as stack:
        desktops = {}
        for name in ("host", "guest"):
            (tmp_path / name).mkdir()
            desktops[name] = stack.enter_context(open_desktop(tmp_path / name, SIZE))

        def pictures(moment):
            for name, desktop in desktops.items():
                Image.fromarray(desktop.pixels().astype(np.uint8)).save(
                    tmp_path / f"{moment}-{name}.png"
                )

        def options(name):
            return "--game", tmp_path / "pod", "--json", "--record", tmp_path / f"{name}.podrec"

        host = stack.enter_context(desktops["host"].play(*options("host")))
        host.shows("Main menu")
        host.press(*["Up"] * 5, "Return")
        host.shows("Network")
        host.press("Up", "Return")
        host.shows("Password")
        host.press("p", "w", "Return")
        host.shows("Network")
        host.press("Down", "Return")
        host.shows("Network race")
        host.press("Return")
        host.shows("Lobby - 1 of 1 ready")

        joining = address, "--password", "pw", "--name", "Ann", *options("guest")
        guest = stack.enter_context(desktops["guest"].play(*joining, command="join"))
        guest.shows("Lobby - 1 of 2 ready - waiting for you")
        guest.press("Return")
        host.shows("2 of 2 ready")
        pictures("lobby")
        host.press("Return")
        for game in (host, guest):
            game.shows("RING - Get ready")
            game.hold("Up")
        host.shows("Lap 1 of 1")
        pictures("race")
        for game in (host, guest):
            game.shows("Results")
            game.let_go("Up")
        pictures("results")
        host.press("Return")
        guest.press("Return")
        host.shows("Lobby - 1 of 2 ready")
        host.press("Escape", "Return")
        guest.shows("Not connected")
        pictures("left")
        guest.press("Return")
        host.shows("Network")
        host.press("Escape")
        for game in (host, guest):
            game.shows("Main menu")
            game.press("Escape", "Return")
        (status, output, errors), other = host.ended(), guest.ended()
    assert (status, output) == (0, other[1]) and other[0] == 0, errors + other[2]
    results = json.loads(output)["results"]
    assert {"Player", "Ann"} < {result["driver"] for result in results if result["finished"]}
    assert all(replay_file(tmp_path / f"{name}.podrec").agrees for name in desktops)


def test_a_correction_is_drawn_as_a_glide(ring):
    race, jump = Race(ring), [0.0]

    def correct(seconds):
        race._world.bodies["position"][0, 1] += jump.pop() if jump else 0
        return 0

    clock = SimpleNamespace(seconds=lambda now: 0.0)
    pace = NetworkPace(
        SimpleNamespace(race=race, correct=correct, entry=SimpleNamespace(clock=clock))
    )
    start, drawn, jump[0] = race.bodies["position"][0, 1], [], 2.0
    for _ in range(40):
        pace.advance(1 / 60, None)
        drawn.append(pace.bodies()["position"][0, 1] - start)
    assert drawn[0] == pytest.approx(0) and drawn[-1] == pytest.approx(2, abs=0.01)
    assert np.diff(drawn).min() > 0 and np.diff(drawn).max() < 0.35
    jump.append(50.0)
    pace.advance(1 / 60, None)
    assert pace.bodies()["position"][0, 1] - start == pytest.approx(52)
