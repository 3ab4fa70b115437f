import numpy as np
import pytest

from podrace.files.read_car import read_car
from podrace.sim.entrants import field_of
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.workshop.glb import car_glb

from helpers.field_mutation import field_mutator
from helpers.games import SLAB, record_of, write_record
from helpers.mutation import survive_mutations
from helpers.shared import shared
from helpers.tracks import OVAL, built_track


def use(path):
    car, track, settings = read_car(path), built_track(OVAL), RaceSettings(laps=1, cars=2)
    assert car_glb(car).startswith(b"glTF")
    race = Race(track, settings, field_of(track, settings, cars=[car]))
    race.run(10 * FRAMES_PER_SECOND)
    assert all(np.isfinite(race.bodies[name]).all() for name in race.bodies.dtype.names)


def in_layout(layout, folder):
    record = record_of(SLAB)
    if layout in (3, 6, 8):
        record.models.texture_chapter.palette = bytes(range(256)) * 3
        record.models.texture_chapter.pages = [bytes(256 * 256)]
    return write_record(record, folder / f"intact.bv{layout}")


@pytest.mark.parametrize("source", [3, 4, 6, 7, 8, 9, "GOURAUD", "BIKE"])
def test_damaged_cars(tmp_path, source):
    is_layout = isinstance(source, int)
    intact = in_layout(source, tmp_path) if is_layout else shared(f"quirks/{source}.BV4")
    mutate, path = field_mutator(intact, read_car), tmp_path / f"c{intact.suffix}"
    outcomes = survive_mutations(intact.read_bytes(), mutate, path, use, usual=15)
    assert outcomes["accepted"]


def test_every_kind_of_car_finishes_a_race():
    cars = [read_car(shared(f"quirks/{name}.BV4")) for name in ("UPRIGHT", "GOURAUD", "BIKE")]
    track, settings = built_track(OVAL), RaceSettings(laps=1)
    race = Race(track, settings, field_of(track, settings, cars=cars))
    race.run()
    assert {entrant.car.name for entrant in race.entrants} == {"Upright", "Gouraud", "Bike"}
    assert all(result.finished and not result.rescues for result in race.results())
