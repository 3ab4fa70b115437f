from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

from podrace.check.track_check import track_faults
from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, MOST_IN_TOTAL
from podrace.files.read_track import read_track
from podrace.files.scenery import VISIBLE
from podrace.files.write_track import track_bytes
from podrace.library import load_cars, load_track
from podrace.sim.entrants import field_of
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.track.decode.decoder import decode_surfaces, decode_track
from podrace.track.geometry import first_hits
from podrace.workshop.builder import build_file
from podrace.workshop.builtin import BUILTIN_TRACKS, ROAD_DIGESTS, builtin_source
from podrace.workshop.builtin.bodywork import builtin_cars
from podrace.workshop.paint.materials import Material, material_page
from podrace.workshop.paint.themes import THEMES

from helpers.audit import audit, visible_scenery


@cache
def built(name):
    return build_file(builtin_source(name))


@pytest.mark.parametrize("name", BUILTIN_TRACKS)
def test_a_track_is_sound_and_light_enough_to_draw(name):
    audit(built(name), falls=name in ("caldera", "icefall", "canker"))
    meshes = [sector.mesh for sector in built(name).scenery.sectors]
    assert sum((mesh.properties & VISIBLE).sum() for mesh in meshes) < 12_500


@pytest.mark.parametrize("name", BUILTIN_TRACKS)
def test_all_cars_lap_a_track_in_about_a_minute_both_ways(name):
    track = decode_track(built(name), name, name)
    assert track_faults(track) == []
    for reverse in (False, True):
        race = Race(track, RaceSettings(laps=2, reverse=reverse))
        race.run()
        assert [(result.finished, result.rescues) for result in race.results()] == [(True, 0)] * 8
        assert 2 * 45 < race.frame / 64 < 2 * 80


@pytest.mark.parametrize("name", BUILTIN_TRACKS)
def test_a_bare_track_has_the_same_solid_faces_in_the_same_order(name):
    bare = build_file(builtin_source(name), bare=True).scenery
    assert not bare.pages
    whole = decode_surfaces(built(name).scenery)
    for own, usual in zip(chain(*decode_surfaces(bare)), chain(*whole), strict=True):
        assert np.array_equal(own, usual)


def test_a_bare_track_and_bare_cars_race_as_whole_ones_do():
    def raced(bare):
        track, settings = load_track(bare=bare), RaceSettings(laps=1)
        cars = load_cars(track=track, bare=bare)
        assert bool(track.scenery.pages) == bool(cars[0].look.pages) == (not bare)
        race = Race(track, settings, field_of(track, settings, cars=cars))
        race.run()
        return track.digest, race.digest()

    assert raced(True) == raced(False)


# A new road needs a new digest too, or old times would be kept for it.
ROADS = {
    "30acd9bf": (4921.94, 163031, 24.371),
    "ec52a6a3": (3672.84, 143795, 9.512),
    "4d74528b": (4660.75, 197698, 8.216),
    "c48dc0f0": (4098.28, 159067, 39.875),
    "d4993a28": (2960.57, 90315, 8.359),
}


@pytest.mark.parametrize("name", BUILTIN_TRACKS[3:])
def test_a_later_road_is_the_one_that_its_times_are_kept_for(name):
    """By its lap, its paved area and its walls' mean height. The first three have recordings."""
    surfaces = decode_track(built(name), name, name).surfaces
    a, b, c = surfaces.road.corners.swapaxes(0, 1)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
    found = (
        built(name).directions[0].paths[1].lap_length,
        area,
        surfaces.walls.corners[..., 2].mean(),
    )
    assert found == pytest.approx(ROADS[ROAD_DIGESTS[name][:8]], rel=2e-5, abs=0.01)


def test_no_board_of_the_other_road_shows_from_rustbelts_last_bend():
    scenery = built("rustbelt").scenery
    page = material_page(Material.CHEVRON, THEMES["rust"])
    (number,) = (n for n, own in enumerate(scenery.pages) if own is page)
    meshes = [sector.mesh for sector in scenery.sectors]
    boards = np.concatenate([m.vertices[m.corners[m.pages == number]].mean(axis=1) for m in meshes])
    theirs = boards[(np.abs(boards[:, 0] + 470) < 80) & (boards[:, 1] > 22) & (boards[:, 1] < 150)]
    theirs = theirs[theirs[:, 0] + theirs[:, 1] < -400]  # and not the fork's
    assert len(theirs) > 3
    for eye in ([-590, -64, 4], [-540, -29, 3], [-500, -9, 3]):
        eyes = np.tile(np.array(eye, float), (len(theirs), 1))
        assert (first_hits(visible_scenery(built("rustbelt")), eyes, theirs)[0] < 0.99).all()


def test_a_file_holds_the_textures_and_their_animation_exactly(tmp_path):
    (tmp_path / "T.BL4").write_bytes(track_bytes(built("foundry")))
    made, read = built("foundry").scenery, read_track(tmp_path / "T.BL4").scenery
    assert np.array_equal(made.pages, read.pages)
    assert np.array_equal(made.atmosphere.backdrop, read.atmosphere.backdrop)
    assert np.array_equal(made.texture_animations[0].faces, read.texture_animations[0].faces)


def test_the_cars_differ_and_the_manual_lists_their_settings():
    cars = builtin_cars()
    manual = (Path(__file__).parents[2] / "docs/tracks.md").read_text(encoding="utf-8")
    assert len({car.settings for car in cars}) == 8
    assert len({car.look.pages[0].tobytes() for car in cars}) == 8
    assert len({car.look.body[0][0].vertices.tobytes() for car in cars}) == 8
    for car in cars:
        assert sum(car.settings) == MOST_IN_TOTAL
        assert " | ".join(map(str, [car.name, *car.settings])) in manual


def test_each_part_is_where_its_name_says_and_shows_its_damage():
    for car in builtin_cars():
        assert len(car.look.body) == DAMAGE_STATES
        for name, *states in zip(BODY_PARTS, *car.look.body, strict=True):
            x, y, _ = states[0].vertices.mean(axis=0)
            assert (x > 0.9, x < -0.9, y > 0) == ("front" in name, "rear" in name, "left" in name)
            assert len({state.vertices.tobytes() for state in states}) == DAMAGE_STATES
        rim = car.look.wheels[0].vertices[:, [0, 2]]
        assert np.linalg.norm(rim, axis=1) == pytest.approx(car.wheel_radius, abs=1e-4)
