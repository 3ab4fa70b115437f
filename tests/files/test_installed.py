import json
import shutil

import pytest

from podrace.files.installed import choose_game, find_game, refuse_output_in_game
from podrace.support.errors import InputError
from podrace.support.folders import settings_folder

from helpers.games import put, small_game, track_list
from helpers.shared import shared


@pytest.fixture
def binary(tmp_path):
    return small_game(tmp_path / "Program Files/Pod")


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
    choose_game(saved / "scripts")
    assert find_game().binary == saved
    monkeypatch.setenv("PODRACE_GAME", str(stated))
    assert (find_game().binary, find_game(given).binary) == (stated, given)


def test_the_option_remembers_and_forgets_the_folder(podrace, binary, tmp_path):
    output = tmp_path / "car.glb"
    assert podrace("export", "The Slab", "-o", output, "--game", binary)[0] == 0
    status, printed, _ = podrace("export", "The Slab", "-o", output, "--json")
    assert (status, json.loads(printed)) == (0, {"output": str(output)})
    assert podrace("export", "The Slab", "-o", output, "--game", tmp_path / "absent")[0] == 2
    assert find_game().binary == binary
    assert podrace("export", "The Slab", "-o", output, "--game", "none")[0] == 2
    assert find_game() is None


def test_a_game_that_has_gone_is_done_without(binary, caplog):
    shutil.rmtree(choose_game(binary))
    assert find_game() is None
    assert "no longer in" in caplog.text


@pytest.mark.parametrize("damage", [b"", b"{", b"[]", b"\xff", b"[" * 100_000], ids=len)
def test_a_damaged_setting_is_set_aside(binary, damage):
    put(settings_folder() / "game-folder.json", damage)
    assert find_game() is None
    choose_game(binary)
    assert find_game().binary == binary
    assert [kept.read_bytes() for kept in settings_folder().glob("*.damaged-*")] == [damage]


def test_a_later_releases_setting_is_read_and_kept(binary, tmp_path):
    setting = {"version": 2, "folder": str(binary), "more": 1}
    path = put(settings_folder() / "game-folder.json", json.dumps(setting).encode())
    assert find_game().binary == binary
    other = choose_game(small_game(tmp_path / "other"))
    assert json.loads(path.read_text()) == {**setting, "folder": str(other)}


def test_a_folder_that_is_linked_into_the_game_is_part_of_it(binary, tmp_path):
    (binary / "CIRCUITS").symlink_to((binary / "CIRCUITS").rename(tmp_path / "other disk"))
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
    refuse_output_in_game(top / "a.BL4", binary)


def test_a_folder_that_cannot_be_read_is_not_taken_for_an_empty_one(binary, monkeypatch, caplog):
    # The tests may run as root, who can read anything.
    monkeypatch.setattr("os.access", lambda path, _: path.name != "CIRCUITS")
    assert find_game(binary).tracks == []
    assert "The folder CIRCUITS cannot be read" in caplog.text


def test_a_settings_folder_that_cannot_be_reached_holds_no_game(tmp_path, monkeypatch):
    monkeypatch.setenv("PODRACE_HOME", str(tmp_path / ("x" * 300)))
    assert find_game() is None
