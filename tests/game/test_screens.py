import shutil
from unittest.mock import patch

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace import load_track
from podrace.game import window
from podrace.game.bindings import SOLO, Action
from podrace.game.championship import open_championship
from podrace.game.hud.readings import ordinal
from podrace.game.player_settings import Calendar, open_settings
from podrace.game.screens import style, time_attack_page
from podrace.game.screens.menu import Cursor
from podrace.game.sound.cues import Sound
from podrace.library import load_cars
from podrace.rules.clock import format_seconds
from podrace.support.errors import InputError
from podrace.track.choices import Difficulty

from helpers.desktop import own_desktop
from helpers.game_in_process import LONG_FRAME, game_in_process
from helpers.games import put, small_game
from helpers.media import picture_bytes, tone_file
from helpers.pads import VirtualPad
from helpers.replays import keep_first_release_run
from helpers.shared import SMALL, shared
from helpers.tracks_to_play import RING
from helpers.waiting import wait_until


@pytest.fixture(scope="module", autouse=True)
def desktop(tmp_path_factory):
    with own_desktop(tmp_path_factory.mktemp("screen")) as desktop:
        yield desktop


@pytest.fixture
def ring(tmp_path):
    (tmp_path / "ring.toml").write_text(RING)
    return str(tmp_path / "ring.toml")


@given(st.integers(1, 300), st.integers(1, 20), st.lists(st.integers(0, 299)))
def test_a_list_always_shows_its_cursor_and_fills_its_room(count, room, rows):
    cursor = Cursor()
    for cursor.row in rows:
        shown = cursor.scroll(count, room)
        assert cursor.row in shown
        assert len(shown) == min(count, room)


def test_a_gamepad_alone_starts_a_race_and_unplugging_it_pauses():
    with game_in_process() as hands:
        pad = VirtualPad()
        hands.frames()
        hands.push(pad, "A", "DPAD_DOWN", "DPAD_DOWN", "DPAD_RIGHT", "DPAD_DOWN", "DPAD_LEFT")
        hands.push(pad, *["DPAD_UP"] * 3, "A")
        hands.reach("Get ready")
        race = hands.screen.session.race
        assert (race.settings.reverse, race.laps, len(race.entrants)) == (True, 2, 8)

        pad.move(pygame.CONTROLLER_AXIS_TRIGGERRIGHT, 0.0)
        hands.until(lambda: race.frame > 64, "the start")
        assert 0.4 < race.controls[7].throttle < 0.6
        hands.push(pad, "START")
        assert hands.screen.title == "Paused"
        hands.push(pad, "DPAD_DOWN", "START")
        assert "Lap 1" in hands.screen.title

        pad.unplug()
        frame = race.frame
        hands.frames(3, LONG_FRAME)
        assert (hands.screen.title, race.frame) == ("Paused", frame)
        other = VirtualPad()
        hands.frames()
        hands.push(other, "A", "Y")
        hands.frames(1, LONG_FRAME)
        assert race.bodies[7].rescues == 1
    assert open_settings().content.race.reverse


def test_the_garage_holds_the_five_settings_to_300_and_remembers_them():
    with game_in_process() as hands:
        hands.select("Single race")
        hands.until(lambda: hands.values()["Car"] != "...", "the cars")
        hands.select("Car")
        car = hands.screen.car
        assert sum(car.settings) == 300
        hands.go_to("brakes")
        hands.press("right", "left", "left", "down", "right", "right", "right")
        tuned = car.settings._replace(brakes=car.settings.brakes - 10, grip=car.settings.grip + 10)
        assert hands.screen.car.settings == tuned
    assert list(open_settings().content.players[0].setups.values()) == [tuned]


def test_a_game_brings_its_pictures_music_and_cars_and_the_built_in_cars_stay(tmp_path):
    binary = small_game(tmp_path / "pod")
    put(binary / "Mimg/LOOP.img", picture_bytes((288, 167), (68, 17)))
    put(binary / "Mimg/dart.IMG", picture_bytes((333, 257), paletted=True))
    put(binary / "Mimg/SLAB.IMG", b"no picture")
    music = put(tmp_path / "pod/TRACK02.Wav", tone_file(440))

    def shows_a_picture():
        with patch.object(style, "picture", side_effect=style.picture) as picture:
            hands.frames()
        return [call.args[1].size for call in picture.call_args_list]

    with game_in_process(game=binary, choices={"track": "Little Loop"}) as hands:
        assert hands.app.catalogue.music == [music]
        hands.select("Single race")
        hands.until(lambda: hands.values()["Car"] != "...", "the cars")
        assert shows_a_picture() == [(288, 167)]
        hands.select("Car")
        shown = {}
        for _ in range(3):
            shown[hands.screen.car.name] = shows_a_picture()
            hands.press("right")
        assert shown == {"The Dart": [(333, 257)], "The Slab": [], load_cars()[0].name: []}
        chosen = hands.screen.car.name
        hands.press("escape")
        hands.select(hands.screen.items()[0].label)
        hands.reach("Get ready")
        *rivals, player = (entrant.car.name for entrant in hands.screen.session.race.entrants)
        assert (set(rivals), player) == ({"The Dart", "The Slab"}, chosen)
        assert chosen == load_cars()[1].name


def test_a_rebound_key_drives_and_restart_and_replay_work(ring):
    with game_in_process(track=ring, choices={"laps": 1, "cars": 2}) as hands:
        hands.reach("Get ready")
        hands.press("escape")
        hands.select("Options", "Controls", "Accelerate")
        hands.press("k")
        assert hands.values()["Accelerate"] == "K"
        hands.press("escape", "escape", "escape")
        first = hands.screen.session
        hands.press("c", "f3", "f5")
        hands.reach("Get ready")
        assert hands.screen.session is not first
        hands.key("k")
        hands.reach("Results")
        assert hands.app.latest_outcome.records == ["New best lap", "New best total"]
        hands.select("Replay")
        hands.until(lambda: "Space " in hands.words(), "the viewer's keys")
        pad = VirtualPad()
        hands.frames()
        hands.push(pad, "A")
        assert {"A ", "B ", "Space "} & set(hands.words()) == {"A ", "B "}
        hands.push(pad, "B")
        hands.select("Menu", "Replays")
        place = next(r.place for r in hands.app.latest_outcome.results if r.driver == "Player")
        listed = {"ring": f"Single race  ·  {ordinal(place)}"}
        hands.until(lambda: hands.values() == listed, "the mode and the result")
    settings = open_settings().content
    assert settings.bindings[SOLO].keys[Action.THROTTLE] == ["K"]
    assert settings.players[0].camera == "far"


def test_two_players_drive_their_own_cars_on_their_own_halves(desktop, ring):
    with game_in_process(track=ring) as hands:
        hands.press("escape")
        hands.select("Split screen", "Start")
        hands.reach("Get ready")
        race = hands.screen.session.race
        hands.key("up")
        hands.until(lambda: race.frame > 128, "the start")
        assert race.bodies["speed"][6] < 1 < 15 < race.bodies["speed"][7]
        hands.press("p")
        for _ in range(10):
            hands.frames(1, LONG_FRAME)
            assert hands.screen.cursor.row == 0, "the held accelerator moved the menu's cursor"
        hands.press("p")
        top, bottom = desktop.pixels().reshape(2, 100, 320, 3)
        assert min(top.std(), bottom.std(), abs(top - bottom).mean()) > 5


def test_a_long_list_scrolls_past_tracks_that_cannot_be_raced(tmp_path):
    circuits = tmp_path / "DATA/BINARY/CIRCUITS"
    circuits.mkdir(parents=True)
    for number in range(200):
        (circuits / f"BAD{number:03}.BL4").write_bytes(b"not a track")
    shutil.copy(shared("oddities/OEM.BL4"), circuits)
    shutil.copy(shared(SMALL), circuits)
    with game_in_process(game=tmp_path) as hands:
        hands.select("Single race", "Track")
        hands.press("right", "right", "return")
        assert hands.values()["Track"].startswith("BAD01")
        hands.until(lambda: hands.app.catalogue.refusal, "the refusal")
        assert hands.app.catalogue.refusal.startswith("It cannot be opened: ")
        hands.select("Start", "Track")
        assert "Ten at a time" in hands.words()
        hands.press(*["left"] * 3, "up", "up")
        hands.until(lambda: "OEM" in (hands.app.catalogue.refusal or ""), "the reason")
        assert " ".join(hands.words()).count("cannot be raced") == 1
        assert hands.screen.cursor.first_shown > 190
        hands.press("escape")
        assert hands.values()["Track"].startswith("BAD01")


def test_the_main_menu_and_the_longest_setup_need_no_scrolling():
    with game_in_process() as hands:
        assert {"SINGLE RACE", "QUIT"} <= set(hands.words())
        hands.select("Split screen")
        assert {"START", "PLAYER 2'S NAME"} <= set(hands.words())


def test_a_short_list_of_tracks_offers_no_leaps():
    with game_in_process() as hands:
        hands.select("Single race", "Track")
        assert {"Select", "Ten at a time"} & set(hands.words()) == {"Select"}


def test_without_race_paths_nobody_is_promised_a_drive_to_the_line(monkeypatch):
    monkeypatch.setattr("podrace.game.catalogue.load_raceable_track", load_track)
    with game_in_process(track=str(shared("oddities/NOPATHS.BL4"))) as hands:
        hands.reach("Get ready")
        hands.press("escape")
        hands.go_to("Skip to the results")
        assert any("you will not finish" in words for words in hands.words())
        hands.press("return")
        words = hands.words()
        assert ("Unfinished" in words, words.count("Player")) == (True, 1)


def test_a_time_attack_against_the_games_ghost_says_whose_gap_it_shows():
    with game_in_process(
        game=shared("game"), ghost=shared("game/Data/GHOSTS/FOLDBACK.GHT")
    ) as hands:
        hands.reach("Get ready")
        hands.press("escape")
        hands.select("Skip to the results")
        ghost = hands.words()
        ghost = ghost[ghost.index("Ghost") :]
        assert ghost[1:4] == ["TOTAL", "5'12\"03", "YOU"]
        assert ghost[4].startswith("-")


@pytest.mark.parametrize(
    ("is_software", "asked", "given"), [(True, 4, 0), (False, 4, 4), (False, 4096, 0)]
)
def test_edges_are_multisampled_only_where_that_is_cheap_and_on_offer(
    monkeypatch, desktop, is_software, asked, given
):
    monkeypatch.setattr(window, "_SAMPLES", asked)
    if not is_software:
        monkeypatch.setattr(window, "is_software", lambda context: False)
    with window.Window(size=desktop.size) as opened:
        assert pygame.display.gl_get_attribute(pygame.GL_MULTISAMPLESAMPLES) == given
        flags = pygame.display.gl_get_attribute(pygame.GL_CONTEXT_FLAGS)
        assert flags == pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG

        def shows_red():
            opened.events()
            opened.begin().clear(1, 0, 0)
            opened.present()
            return (desktop.pixels()[:50] == (255, 0, 0)).all()  # clear of the pointer

        wait_until(shows_red, "the picture")
        assert not opened.closed


def test_a_track_on_the_command_line_that_cannot_be_raced_is_an_error():
    track = str(shared("oddities/OEM.BL4"))
    with pytest.raises(InputError, match="OEM"), game_in_process(track=track) as hands:
        hands.reach("Get ready")


def test_the_mouse_works_the_menus():
    def click(label, arrow=None):
        row = list(hands.values()).index(label)
        target = hands.screen.areas[row]
        x = target.rect.centerx - 100 if arrow is None else target.arrows[arrow]
        place = (x * hands.loop.ui.canvas.scale, target.rect.centery * hands.loop.ui.canvas.scale)
        pygame.event.post(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=place))
        hands.frames()

    with game_in_process() as hands:
        click("Options")
        click("volume", arrow=0)
        click("Rumble")
    assert (open_settings().content.volume, open_settings().content.rumble) == (75, False)


def test_times_under_older_physics_are_shown_as_such():
    keep_first_release_run()
    with game_in_process() as hands:
        hands.app.catalogue.choose(track="foundry", laps=1)
        hands.select("Time attack")
        hands.until(lambda: "BEST LAP" in hands.words(), "the track")
        assert hands.words().count("1'19\"94 older physics") == 2
        assert hands.values()["Ghost"] == "Your run, older physics"


@pytest.fixture
def ring_game(tmp_path, ring, podrace):
    """A game of four small tracks, which a car that is never steered gets round."""
    circuits = tmp_path / "pod/DATA/BINARY/CIRCUITS"
    assert podrace("build", ring, "-o", tmp_path / "ring.BL4")[0] == 0
    for name in "ABCD":
        put(circuits / f"{name}.BL4", (tmp_path / "ring.BL4").read_bytes())
    return circuits


def test_a_whole_championship_outlives_quitting_and_a_track_that_has_gone(ring_game):
    def race():
        hands.until(lambda: hands.screen.items()[0].accept, "the track")
        hands.select("Race")
        hands.reach("Get ready")
        fields.append({(each.name, each.car.name) for each in hands.screen.session.race.entrants})

    fields = []
    with game_in_process(game=ring_game.parent, choices={"laps": 1}) as hands:
        hands.select("Championship", "Name")
        hands.type("Zoë")
        hands.press("return")
        hands.go_to("Tracks")
        hands.press("left")
        hands.select("Choose them", "D", "A", "B", "C")
        hands.press("escape")
        hands.select("Start")
        race()
        hands.drive_to_the_flag()
        hands.reach("Results")
        hands.frames()
        assert "POINTS" in hands.words()
        with patch.object(Sound, "send", autospec=True) as send:
            hands.frames()
        assert max(car.loudness for car in send.call_args.args[0].cars) > 0
        assert open_championship().content.championship.done == 1  # as a kill would find it
        first = {each.driver: each.place for each in hands.app.latest_outcome.results}
        hands.select("Continue")
        race()
        hands.drive_to_the_flag()  # and the window is closed before the results

    (ring_game / "B.BL4").unlink()
    with game_in_process(game=ring_game.parent) as hands:
        hands.select("Championship")
        assert hands.values()["Continue"] == "Race 3 of 4"
        hands.select("Start a new one", "Keep the saved one", "Continue")
        hands.until(lambda: "Call this race off" in hands.values(), "the refusal")
        assert list(hands.values())[:3] == ["Race", "Garage", "Menu"]  # as while it loaded
        assert "no such file or track" in " ".join(hands.words())
        hands.select("Call this race off")
        race()
        hands.press("escape")
        hands.select("Skip to the results")
        assert "Retired" in hands.words()
        hands.select("Continue")
        championship = open_championship().content.championship
        table = championship.table()
        assert {str(each.points) for each in table} <= set(hands.words())
        hands.select("To the podium")
        assert f"{table[0].contender.name.upper()} WINS" in hands.words()
        hands.select("Continue")
        hands.frames(20, LONG_FRAME)
        assert any("THE SEAT" in words for words in hands.words())
        hands.select("Main menu", "Championship")
        assert hands.values()["The last one"] == "Finished"
    assert fields[0] == fields[1] == fields[2]
    assert [each.track for each in championship.rounds] == list("DABC")
    assert (championship.rounds[0].places, championship.rounds[2].places) == (first, {})
    (own,) = (each for each in table if each.contender.player)
    assert (own.contender.name, [place > 0 for place in own.places]) == ("Zoë", [True, True, False])


def test_a_ghost_is_exported_and_imported_from_the_menu(ring, tmp_path, monkeypatch):
    def drop(path):
        pygame.event.post(pygame.Event(pygame.DROPFILE, file=str(path)))
        hands.frames()

    (tmp_path / "post").mkdir()
    monkeypatch.setattr(time_attack_page, "user_downloads_path", lambda: tmp_path)
    with game_in_process(track=ring, choices={"laps": 1}) as hands:
        hands.press("escape")
        hands.select("Time attack")
        hands.until(lambda: "GOLD" in hands.words(), "the medals")
        assert hands.values()["Ghost"] == "Bronze"
        hands.select("Start")
        hands.drive_to_the_flag()
        hands.reach("Results")
        total = format_seconds(hands.app.latest_outcome.results[0].total)
        hands.select("Menu", "Export your ghost", "post", "Use this folder")
        (sent,) = (tmp_path / "post").iterdir()
        hands.app.catalogue.choose(track="foundry", laps=5)
        hands.select("Import a ghost")
        drop(ring)
        hands.until(lambda: "ring.toml" in " ".join(hands.words()), "the refusal")
        hands.select("Import a ghost", sent.name)
        hands.reach("Time attack")
        hands.until(lambda: hands.values()["Ghost"] == f"{total} {sent.stem}", "the ghost")
        assert (hands.values()["Track"], hands.values()["Laps"]) == ("ring", "1")
        hands.press("escape")
        hands.select("Top tens")
        assert {"Player", total} <= set(hands.words())


def test_a_name_is_typed_or_spelt_with_a_gamepad():
    with game_in_process() as hands:
        hands.select("Split screen", "Player 2's name")
        hands.press("space", "w")
        hands.type("A very long name indeed")
        hands.press("backspace", "return")
        pad = VirtualPad()
        hands.go_to("Player 1's name")
        hands.push(pad, "A", "DPAD_DOWN", "DPAD_DOWN", "DPAD_RIGHT", "DPAD_UP", "DPAD_RIGHT")
        hands.push(pad, "DPAD_LEFT", "A")
        pad.unplug()
    assert [player.name for player in open_settings().content.players] == ["BZ", "A very long n"]


def test_damage_is_offered_by_difficulty_and_an_elimination_reaches_its_results(ring):
    def offered():
        hands.go_to("Damage")
        return {hands.press("right") or hands.values()["Damage"] for _ in range(3)}

    with game_in_process(track=ring, choices={"cars": 3}) as hands:
        hands.press("escape")
        hands.select("Elimination")
        assert "Laps" not in hands.values()
        assert offered() == {"Global", "Sector"}
        hands.select("Difficulty")
        assert offered() == {"Sector"}
        hands.select("Difficulty")
        assert offered() == {"Off", "Global", "Sector"}
        hands.press("right")
        assert hands.values()["Damage"] == "Off"
        hands.select("Start")
        hands.reach("Get ready")
        rules = hands.screen.session.race.settings
        assert (rules.damage, rules.elimination, rules.laps) == ("off", True, 2)
        hands.drive_to_the_flag()
        hands.reach("Results")
        assert {"Out, lap 1", "Out, lap 2"} <= set(hands.words())


@pytest.mark.parametrize("difficulty", [Difficulty.EASY, Difficulty.NORMAL])
def test_only_an_easy_championship_race_can_be_run_again(ring_game, difficulty):
    with game_in_process(game=ring_game.parent, choices={"difficulty": difficulty}) as hands:
        hands.app.stored.set(calendar=Calendar.CHOSEN, chosen_tracks=hands.app.catalogue.names[:1])
        hands.select("Championship", "Start")
        hands.until(lambda: hands.screen.items()[0].accept, "the track")
        hands.select("Race")
        hands.reach("Lap 1")
        race = hands.screen
        hands.press("escape")
        ways_out = {item.label for item in hands.screen.items() if item.accept}
        hands.press("escape", "f5")
        is_easy = difficulty is Difficulty.EASY
        assert ("Restart" in ways_out, "Quit the race" in ways_out) == (is_easy, is_easy)
        assert (hands.screen is not race) == is_easy
