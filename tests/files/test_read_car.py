import numpy as np
import pytest
from ubipod.pbdf import PbdfRelease

from podrace.files.car_file import BODY_PARTS, CarSettings
from podrace.files.read_car import read_car
from podrace.support.errors import InputError
from podrace.track.library import load_car

from helpers.games import DART, SLAB, put, record_of, write_record
from helpers.same import assert_same
from helpers.shared import SMALL, shared


def test_a_car_is_turned_upright():
    car = read_car(shared(DART))
    assert (car.name, car.settings) == ("Dart", CarSettings(70, 40, 45, 50, 95))
    corners = np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]])
    assert np.allclose(car.wheel_positions, corners * [1.6, 1.2, 0], atol=1e-4)
    for name, part in zip(BODY_PARTS, car.look.body[0], strict=True):
        x, y, z = middle = part.vertices.mean(axis=0)
        assert (x > 1, x < -1, y > 0, z > 0) == ("front" in name, "rear" in name, "left" in name, 1)
        outwards = part.vertices[part.corners].mean(axis=1) - middle
        assert (np.sum(outwards * part.normals, axis=1) > 0).all()


@pytest.mark.parametrize(
    ("suffix", "release"),
    [("bv7", PbdfRelease.RETAIL), ("BV9", PbdfRelease.RETAIL), ("Bv4", PbdfRelease.OEM)],
)
def test_each_layout_and_release_gives_the_same_car(tmp_path, suffix, release):
    path = write_record(record_of(DART), tmp_path / f"Dart.{suffix}", release)
    assert_same(read_car(shared(DART)), read_car(path))


def test_a_blank_palette_takes_its_twins_paint_or_else_grey(tmp_path):
    record = record_of(SLAB)
    record.models.texture_chapter.palette = bytes(768)
    record.models.texture_chapter.pages = [bytes(range(256)) * 256]
    path = write_record(record, tmp_path / "SLAB.BV3")
    assert load_car(path).look.pages[0][0, 200].tolist() == [200, 200, 200]
    twin = put(tmp_path / "slab.bv4", shared(SLAB).read_bytes())
    assert_same(load_car(path).look, read_car(twin).look)


def test_settings_beyond_the_games_limits_are_scaled_to_fit(tmp_path):
    record = record_of(SLAB)
    record.accelerate, record.brakes, record.grip, record.handling, record.speed = (
        999,
        -5,
        100,
        100,
        100,
    )
    car = read_car(write_record(record, tmp_path / "cheat.bv4"))
    assert (car.settings, len(car.flaws)) == ((75, 0, 75, 75, 75), 1)


def test_a_car_that_could_not_be_driven_is_refused(tmp_path):
    record = record_of(SLAB)
    record.params.wheel_fl.offset = (500.0, -1.2, 0.0)
    with pytest.raises(InputError, match=r"its wheelbase is 501\.60"):
        read_car(write_record(record, tmp_path / "long.bv4"))
    with pytest.raises(InputError, match="not a car"):
        read_car(put(tmp_path / "track.bv4", shared(SMALL).read_bytes()))
