import numpy as np

from podrace.files.read_car import read_car
from podrace.sim.field import field_of
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.track.export.cars import car_glb

from helpers.field_mutation import field_mutator
from helpers.games import SLAB
from helpers.mutation import survive_mutations
from helpers.shared import shared
from helpers.tracks import OVAL, built_track


def use(path):
    car, track, settings = read_car(path), built_track(OVAL), RaceSettings(laps=1, cars=2)
    assert car_glb(car).startswith(b"glTF")
    race = Race(track, settings, field_of(track, settings, cars=[car]))
    race.run(10 * FRAMES_PER_SECOND)
    assert all(np.isfinite(race.bodies[name]).all() for name in race.bodies.dtype.names)


def test_damaged_cars(tmp_path):
    mutate = field_mutator(shared(SLAB), read_car)
    outcomes = survive_mutations(shared(SLAB).read_bytes(), mutate, tmp_path / "c.bv4", use)
    assert outcomes["accepted"] and outcomes["refused"]
