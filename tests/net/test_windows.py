"""Network races in the game: hosted from its menu, and joined from a second window."""

import json
import socket
from collections import Counter
from contextlib import ExitStack, closing
from time import perf_counter
from types import SimpleNamespace

import numpy as np
import pytest

from podrace import Race, RaceSettings
from podrace.files.write_track import track_bytes
from podrace.game.championship import points_for
from podrace.game.network_session import NetworkPace
from podrace.game.player_settings import Calendar, Choices, open_settings
from podrace.net.client import Client
from podrace.net.content import Holdings
from podrace.net.host import HostedRace
from podrace.net.udp import UdpPort
from podrace.net.windowless import Bot, Server
from podrace.replay.recording.recording_file import Recording
from podrace.replay.replaying import replay_file
from podrace.workshop.builder import build_text

from helpers.desktop import open_desktop, own_desktop
from helpers.game_in_process import game_in_process
from helpers.tracks_to_play import RING

SIZE = (480, 270)


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    with own_desktop(tmp_path_factory.mktemp("screen")) as desktop:
        yield desktop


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

        def options(name):
            return "--game", tmp_path / "pod", "--json", "--record", tmp_path / f"{name}.podrec"

        host = stack.enter_context(desktops["host"].play(*options("host")))
        host.shows("Main menu")
        host.press(*["Up"] * 6, "Return")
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
        host.press("Return")
        guest.shows("RING - ")
        guest.press("Escape")
        guest.shows("Race menu")
        guest.press("Return")
        for game in (host, guest):
            game.shows("RING - ")
            game.hold("Up")
        host.shows("Lap 1 of 1")
        for game in (host, guest):
            game.shows("Results")
            game.let_go("Up")
        host.press("Return")
        guest.press("Return")
        host.shows("Lobby - 1 of 2 ready")
        host.press("Escape", "Return")
        guest.shows("Not connected")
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
    recording = Recording(tmp_path / "host.podrec")
    driven = [recording.block(index).recorded for index in range(3)][-1]
    by_keys = (driven["control.autopilot"] == 0) & (driven["control.throttle"] > 0)
    assert by_keys[:, -2:].any(axis=0).all()
    assert all(replay_file(tmp_path / f"{name}.podrec").agrees for name in desktops)


def test_a_championship_is_hosted_from_the_menu(screen, monkeypatch):
    # With nobody's controls to wait for, each race is run at once.
    monkeypatch.setattr(HostedRace, "_retire_finishers", lambda race: race._sources.clear())
    address, stored = free_address(), open_settings()
    stored.set(listen=address, calendar=Calendar.RANDOM, random_races=2, race=Choices(laps=1))
    stored.save()
    with game_in_process(seed=1) as game, closing(UdpPort(address, listening=False)) as port:
        game.select("Network", "Host a race", "To the lobby")
        game.reach("1 of 1 ready")
        group, results = game.screen.group, []
        assert group.hosting.password in game.words()
        client = Client(port.send, port.address, group.hosting.password, "Bo", perf_counter())
        bot = Bot(client, Holdings())

        def reach(words):
            def has_come():
                results.extend(filter(None, [bot.update(perf_counter())]))
                return words in game.screen.title

            game.until(has_come, words)

        with port.working(client):
            game.select("Pick a championship", "Start")
            for number in (1, 2):
                game.until(lambda number=number: group.lobby.offer.round == number, "the offer")
                reach("2 of 2 ready")
                game.select("Start")
                reach("Results")
                assert "POINTS" in game.words()
                game.select("Continue")
                reach("Standings")
                game.select("Lobby")
            reach("2 of 2 ready")
            offer = client.lobby.offer
    points = Counter()
    for result in (result for checked in results for result in checked.race.results()):
        points[result.driver] += points_for(result.place)
    assert len({checked.race.track.name for checked in results}) == 2
    assert (offer.round, dict(offer.table)) == (0, points) and {"Bo", "Player"} < set(points)


def test_a_race_goes_on_under_its_menu_and_leaving_it_closes_the_lobby(screen):
    stored = open_settings()
    stored.set(listen=free_address())
    stored.save()
    with game_in_process() as game:
        game.select("Network", "Host a race", "To the lobby")
        game.reach("1 of 1 ready")
        game.select("Start")
        game.reach("Get ready")
        race = game.screen
        game.press("escape")
        game.select("Options")
        game.press("escape")
        assert (game.screen.title, race.session.is_away) == ("Race menu", True)
        game.select("Resume")
        assert (game.screen, race.session.is_away) == (race, False)
        game.press("escape")
        game.select("Leave the race")
        assert game.screen.title == "Network"


def test_a_refusal_is_shown_and_the_lobby_names_what_is_missing(screen, ring):
    with closing(UdpPort("127.0.0.1:0", listening=True)) as port, game_in_process() as game:
        server = Server(port.send, "right", 1, ring, RaceSettings())
        with port.working(server.host):
            game.select("Network")
            for password, title in (("wrong", "Not connected"), ("right", "Lobby")):
                game.select("Join by address")
                game.type(port.from_here)
                game.press("return")
                game.reach("Password")
                game.type(password)
                game.press("return")
                game.reach(title)
                if password == "wrong":
                    assert "the password is wrong" in game.screen.reason
                    game.select("Continue")
            game.until(lambda: "The track ring is not installed" in " ".join(game.words()), "why")
            game.select("Ready")
            assert not game.screen.group.is_ready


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
