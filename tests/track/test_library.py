import subprocess
import sys

import pytest

from podrace.files.track_file import Driver
from podrace.library import cars_of, load_cars, load_track, track_names
from podrace.support.errors import InputError
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.games import put, small_game, track_list
from helpers.same import assert_same
from helpers.shared import SMALL, shared
from helpers.tracks import FORK_AND_PIT

OPEN_AND_LIST_MODULES = """
import sys
from podrace.library import load_cars, load_track
load_cars(track=load_track(sys.argv[1])), load_cars(track=load_track())
print(*sys.modules)
"""


@pytest.fixture
def binary(tmp_path):
    return small_game(tmp_path / "pod")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PODRACE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def names_of_cars(wanted, cars):
    return [car.name for car in cars_of([Driver("A", 1, 1, name) for name in wanted], cars)]


@pytest.mark.parametrize("name", ["little loop", "LOOP", "loop.bl4"])
def test_a_games_track_is_found_by_name_with_its_laps(binary, name):
    track = load_track(name, binary)
    assert (track.name, track.laps) == ("Little Loop", 2)


def test_a_file_inside_a_game_has_that_games_laps_and_cars(binary):
    track, loose = load_track(binary / "CIRCUITS/Loop.Bl4"), load_track(shared(SMALL))
    assert (track.laps, loose.laps, loose.name, loose.digest) == (2, 3, "SMALL", track.digest)
    assert [car.name for car in load_cars(track=track)] == ["The Dart", "The Slab"]
    assert len(load_cars(track=loose)) == 8


@pytest.mark.parametrize("laps", [0, 200])
def test_impossible_laps_in_the_list_become_three(binary, laps):
    put(binary / "scripts/Circuits.bin", track_list(("LOOP", "", laps)))
    assert load_track("loop", binary).laps == 3


def test_every_listed_name_opens_its_own_track(binary):
    put(binary / f"CIRCUITS/{BUILTIN_TRACKS[0]}.bl4", shared(SMALL).read_bytes())
    names = track_names(binary)
    assert names == [*BUILTIN_TRACKS, "Little Loop", f"{BUILTIN_TRACKS[0]}.bl4"]
    assert load_track(names[-1], binary).source.startswith(str(binary))
    assert load_track(names[0].upper(), binary).source == load_track().source == BUILTIN_TRACKS[0]


def test_a_description_opens_as_the_file_built_from_it(podrace, tmp_path):
    source, built = put(tmp_path / "t.toml", FORK_AND_PIT.encode()), tmp_path / "t.bl4"
    assert podrace("build", source, "-o", built)[0] == 0
    assert_same(load_track(source), load_track(built), ignore=["source", "digest", "scenery"])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("litle loop", "did you mean Little Loop"),
        ("xyzzy", f"Built in: {BUILTIN_TRACKS[0]}"),
        ("a\0.BL4", "there is no such file"),
        ("absent.BL4", "there is no such file"),
        ("x" * 5000 + ".bl4", "no such file" if sys.platform == "win32" else "cannot be read"),
    ],
    ids=range(5),
)
def test_an_unknown_track_is_refused(binary, name, cause):
    with pytest.raises(InputError, match=cause):
        load_track(name, binary)


def test_drivers_name_cars_by_position_and_failing_that_by_name(binary):
    cars, dart, slab = load_cars(binary), "The Dart", "The Slab"
    assert names_of_cars(["2", "1"], cars) == [slab, dart]
    assert names_of_cars(["1", "0"], cars) == [slab, dart]
    assert names_of_cars(["slab", "the dart"], cars) == [slab, dart]
    assert names_of_cars(["9", "", "²"], cars) == [dart, slab, dart]


def test_a_damaged_car_does_not_renumber_the_rest(binary, caplog):
    put(binary / "voitures/added.bv4", (binary / "voitures/Dart.bv4").read_bytes())
    put(binary / "voitures/Dart.bv4", b"broken")
    assert names_of_cars(["3", "2"], load_cars(binary)) == ["Dart", "The Slab"]
    assert "That car is left out" in caplog.text


def test_the_cache_returns_the_same_track_and_survives_damage(cache):
    first = load_track(shared(SMALL))
    assert_same(first, load_track(shared(SMALL)))
    (entry,) = cache.glob("tracks/*.bin")
    entry.write_bytes(entry.read_bytes()[:-100])
    assert_same(first, load_track(shared(SMALL)))


def test_a_changed_file_is_read_again(cache, tmp_path):
    path = put(tmp_path / "t.bl4", shared(SMALL).read_bytes())
    assert load_track(path).release == "retail"
    put(path, shared("oddities/ARCADE.BL4").read_bytes())
    assert load_track(path).release == "arcade"


def test_a_cache_hit_imports_no_reader_decoder_or_builder(binary):
    path = binary / "CIRCUITS/Loop.Bl4"
    load_cars(track=load_track(path)), load_cars(track=load_track())
    modules = subprocess.check_output(
        [sys.executable, "-c", OPEN_AND_LIST_MODULES, path], text=True
    )
    slow = {
        "ubipod",
        "scipy",
        "numba",
        "podrace.workshop.builder",
        "pydantic",
        "podrace.track.decode",
    }
    assert not slow & set(modules.split())
