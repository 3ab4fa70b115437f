import json
import os
import shutil

import pytest

from podrace.files.game_setting import save_folders
from podrace.files.installed import binary_folders, chosen_folders, find_game, refuse_output_in_game
from podrace.library import load_cars, load_track
from podrace.support.errors import InputError
from podrace.support.folders import settings_folder

from helpers.games import car_list, put, small_game, track_list
from helpers.needs import symlink
from helpers.shared import shared


def choose_game(folders):
    save_folders(chosen := chosen_folders(folders))
    return chosen


@pytest.fixture
def binary(tmp_path):
    return small_game(tmp_path / "Program Files/Pod")


def binary_of(game):
    [found] = binary_folders(*game.folders)
    return found


def listed(game):
    return [(track.name, track.path.name, track.position, track.laps) for track in game.tracks]


def test_the_shared_game_is_listed_as_far_as_its_count():
    game = find_game(shared("game"))
    assert [track.name for track in game.tracks] == [
        "FOLDBACK",
        "MONZA",
        "SUZUKA",
        "SPA",
        "ZANDVOOR",
    ]
    assert [(car.name, car.path.name) for car in game.cars] == [
        ("Slab", "SLAB.BV4"),
        ("Dart", "Dart.bv4"),
    ]
    assert [ghost.name for ghost in game.ghosts] == ["FOLDBACK.GHT"]


@pytest.mark.parametrize(
    "level",
    [".", "..", "../..", "../../..", "../../../..", "CIRCUITS", "scripts", "CIRCUITS/Loop.Bl4"],
)
def test_any_level_of_the_folder_finds_the_game(binary, level):
    assert find_game(binary / level).folder == binary.parent.parent


def test_a_folder_with_no_game_or_with_two_is_refused(binary, tmp_path):
    small_game(tmp_path / "Program Files/Pod Gold")
    (tmp_path / "empty").mkdir()
    causes = {
        "empty": "not an installed POD",
        "absent": "no such folder",
        ".": "more than one game",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            find_game(tmp_path / name)


def test_either_name_may_be_the_files_and_add_ons_follow_the_list(binary):
    records = [("Gone", "GONE", 3), ("Big Hill", "levels\\HILL.bl4", 5), ("LOOP", "loop.lev", 2)]
    put(binary / "scripts/Circuits.bin", track_list(*records))
    for name in ("hill.BL3", "Hill.bl4", "zed.bl9", "._zed.bl9", "notes.txt"):
        put(binary / "CIRCUITS" / name, b"x")
    put(binary.parent.parent / "DATA/BINARY/circuits/Extra.BL4", b"x")
    assert listed(find_game(binary)) == [
        ("Big Hill", "Hill.bl4", 1, 5),
        ("Loop", "Loop.Bl4", 2, 2),
        ("Extra", "Extra.BL4", 3, 0),
        ("zed", "zed.bl9", 4, 0),
    ]


def test_there_is_no_limit_on_the_number_of_tracks(binary):
    for number in range(1000):
        put(binary / f"CIRCUITS/add{number}.bl4", b"x")
    assert len(find_game(binary).tracks) == 1001


def test_a_damaged_list_still_leaves_the_files(binary, caplog):
    put(binary / "scripts/Circuits.bin", b"\xff\xff\xff\x7f")
    assert listed(find_game(binary)) == [("Loop", "Loop.Bl4", 0, 0)]
    assert "Circuits.bin: is a damaged list file" in caplog.text


def test_an_argument_beats_the_environment_which_beats_the_saved_folder(tmp_path, monkeypatch):
    saved, stated, given = (small_game(tmp_path / name) for name in "abc")
    assert find_game() is None
    choose_game([saved / "scripts"])
    assert binary_of(find_game()) == saved
    monkeypatch.setenv("PODRACE_GAME", str(stated))
    assert (binary_of(find_game()), binary_of(find_game(given))) == (stated, given)


def test_the_option_remembers_and_forgets_the_folder(podrace, binary, tmp_path):
    output = tmp_path / "car.glb"
    assert podrace("export", "The Slab", "-o", output, "--game", binary)[0] == 0
    status, printed, _ = podrace("export", "The Slab", "-o", output, "--json")
    assert (status, json.loads(printed)) == (0, {"output": str(output)})
    assert podrace("export", "The Slab", "-o", output, "--game", tmp_path / "absent")[0] == 2
    assert binary_of(find_game()) == binary
    assert podrace("export", "The Slab", "-o", output, "--game", "none")[0] == 2
    assert find_game() is None


def test_a_game_that_has_gone_is_done_without(binary, caplog):
    shutil.rmtree(*choose_game([binary]))
    assert find_game() is None
    assert "no longer in" in caplog.text


@pytest.mark.parametrize("damage", [b"", b"{", b"[]", b"\xff", b"[" * 100_000], ids=len)
def test_a_damaged_setting_is_set_aside(binary, damage):
    put(settings_folder() / "game-folder.json", damage)
    assert find_game() is None
    choose_game([binary])
    assert binary_of(find_game()) == binary
    assert [kept.read_bytes() for kept in settings_folder().glob("*-damaged-*")] == [damage]


def test_a_later_releases_setting_is_read_and_kept(binary, tmp_path):
    setting = {"version": 2, "folder": str(binary), "more": 1}
    path = put(settings_folder() / "game-folder.json", json.dumps(setting).encode())
    assert binary_of(find_game()) == binary
    [other] = choose_game([small_game(tmp_path / "other")])
    assert json.loads(path.read_text()) == {**setting, "folder": str(other)}


def test_a_folder_that_is_linked_into_the_game_is_part_of_it(binary, tmp_path):
    symlink(binary / "CIRCUITS", (binary / "CIRCUITS").rename(tmp_path / "other disk"))
    assert listed(find_game(binary / "CIRCUITS")) == [("Little Loop", "Loop.Bl4", 0, 2)]
    with pytest.raises(InputError, match="never changes"):
        refuse_output_in_game(binary / "CIRCUITS/Loop.Bl4")


def test_outputs_are_refused_inside_a_game_and_only_there(binary, tmp_path, monkeypatch):
    top = binary.parent.parent
    for output in (top / "a.BL4", top / "new/a.BL4", binary / "CIRCUITS/Loop.Bl4"):
        with pytest.raises(InputError, match="never changes"):
            refuse_output_in_game(output)
    refuse_output_in_game(top.parent / "a.BL4", binary)
    monkeypatch.setenv("HOME", str(top))
    monkeypatch.setenv("USERPROFILE", str(top))
    refuse_output_in_game(top / "a.BL4", binary)


def test_a_folder_that_cannot_be_read_is_not_taken_for_an_empty_one(binary, monkeypatch, caplog):
    # The tests may run as root, who can read anything.
    monkeypatch.setattr("os.access", lambda path, _: path.name != "CIRCUITS")
    assert find_game(binary).tracks == []
    assert "The folder CIRCUITS cannot be read" in caplog.text


def test_a_settings_folder_that_cannot_be_reached_holds_no_game(tmp_path, monkeypatch):
    monkeypatch.setenv("PODRACE_HOME", str(tmp_path / ("x" * 300)))
    assert find_game() is None


def test_an_install_hides_its_cd_file_by_file(binary, tmp_path):
    install = tmp_path / "install"
    put(binary / "CIRCUITS/Hill.bl4", b"on the CD")
    patched = put(install / "DATA/BINARY/circuits/HILL.BL4", b"patched")
    music = put(install / "Track02.wav", b"x")
    ghost = put(install / "Ghosts/a.ght", b"x")
    put(binary.parent.parent / "GHOSTS/A.GHT", b"x")
    game = find_game([install, binary])
    assert [track.path for track in game.tracks] == [binary / "CIRCUITS/Loop.Bl4", patched]
    assert game.tracks[0].name == "Little Loop"
    assert (game.file("Circuits", "hill.bl4"), game.file("circuits", "ill.bl4")) == (patched, None)
    assert (game.files_beside_program((".wav",)), game.ghosts) == ([music], [ghost])


def test_an_install_with_no_data_needs_its_cd_and_is_never_written_to(binary, tmp_path):
    install = put(tmp_path / "install/POD.EXE", b"x").parent
    with pytest.raises(InputError, match="add --game CD"):
        find_game(install)
    assert listed(find_game([install, binary])) == listed(find_game(binary))
    for output in (install / "a.glb", binary / "a.glb"):
        with pytest.raises(InputError, match="never changes"):
            refuse_output_in_game(output, [install, binary])


def test_an_overlay_is_remembered_and_gives_a_patched_track_the_cds_cars(podrace, binary, tmp_path):
    install, content = tmp_path / "install", (binary / "CIRCUITS/Loop.Bl4").read_bytes()
    patched = put(install / "Data/Binary/Circuits/LOOP.BL4", content)
    both = ("--game", install, "--game", binary)
    assert podrace("export", "The Slab", "-o", tmp_path / "car.glb", *both)[0] == 0
    track = load_track(patched)
    assert (track.name, load_cars(track=track)[0].name) == ("Little Loop", "The Dart")
    shutil.rmtree(binary.parent.parent)
    assert find_game().folders == (install,)
    choose_game([install])
    assert "over" not in json.loads((settings_folder() / "game-folder.json").read_text())


def test_the_environment_may_name_an_overlay(binary, tmp_path, monkeypatch):
    monkeypatch.setenv("PODRACE_GAME", f"{put(tmp_path / 'a/b', b'x').parent}{os.pathsep}{binary}")
    assert find_game().folders == (tmp_path / "a", binary.parent.parent)


def test_the_first_releases_setting_opens(binary):
    setting = {"version": 1, "folder": str(binary.parent.parent)}
    put(settings_folder() / "game-folder.json", json.dumps(setting).encode())
    assert binary_of(find_game()) == binary


def test_the_second_car_list_follows_the_first(binary):
    first = find_game(binary).cars[0]
    for name in ("AAA.BV4", "ZED.BV4"):
        put(first.path.with_name(name), b"x")
    put(binary / "scripts/Voiture2.bin", car_list(("Zed", "ZED"), ("Again", first.path.stem)))
    cars = [(car.name, car.position, car.listed) for car in find_game(binary).cars]
    assert cars[1:] == [("The Slab", 1, True), ("Zed", 2, True), ("AAA", 4, False)]


def test_a_command_that_fails_remembers_no_game(podrace, binary, tmp_path):
    for wrong in (["absent"], ["--laps", 0], ["--record", tmp_path]):
        assert podrace("race", "--game", binary, *wrong)[0] == 2
        assert find_game() is None


def test_a_remembered_game_does_not_change_a_race_unannounced(podrace, binary, tmp_path):
    race = ("race", "--laps", 1, "--json")
    plain = podrace(*race)[1]
    assert podrace(*race, "--game", binary)[1] != plain
    assert binary_of(find_game()) == binary
    assert podrace(*race) == (0, plain, "")
    assert podrace(*race, "Little Loop")[2] == ""
    loose = shutil.copy(find_game().tracks[0].path, tmp_path)
    assert "cars are those of the remembered game" in podrace(*race, loose)[2]
