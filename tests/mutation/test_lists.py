import pytest

from podrace.files.listing import read_list
from podrace.library import load_cars, locate_track, track_names
from podrace.track.choices import MOST_LAPS

from helpers.games import car_list, put, small_game
from helpers.mutation import mutate_bytes, survive_mutations


@pytest.mark.parametrize("name", ["Circuits.bin", "VOITURES.BIN", "Voiture2.bin"])
def test_a_damaged_list_loses_no_track_or_car(tmp_path, name):
    binary = small_game(tmp_path)
    put(binary / "scripts/Voiture2.bin", car_list(("Spare", "SLAB"), ("Gone", "GONE")))

    def use(path):
        track = locate_track(track_names(binary)[-1], binary)
        assert track.path.name == "Loop.Bl4"
        assert 1 <= track.laps <= MOST_LAPS
        assert {car.file_name for car in load_cars(binary)} == {"SLAB", "Dart"}
        read_list(path)

    path = binary / "scripts" / name
    outcomes = survive_mutations(path.read_bytes(), mutate_bytes, path, use)
    assert outcomes["accepted"] and outcomes["refused"]
