import numpy as np
import pytest
from ubipod.pbdf import PbdfRelease

from podrace.files.car_file import BODY_PARTS, CarSettings
from podrace.files.read_car import read_car
from podrace.library import load_car
from podrace.support.errors import InputError

from helpers.games import DART, SLAB, put, record_of, write_record
from helpers.same import assert_same
from helpers.shared import SMALL, shared

UPRIGHT = "quirks/UPRIGHT.BV4"
WHEELS = ("wheel_fl", "wheel_fr", "wheel_rl", "wheel_rr")


def test_a_car_has_its_name_and_settings():
    car = read_car(shared(DART))
    assert (car.name, car.settings) == ("Dart", CarSettings(70, 40, 45, 50, 95))


@pytest.mark.parametrize(
    ("name", "half_width"),
    [(DART, 1.2), (UPRIGHT, 1.2), ("quirks/GOURAUD.BV4", 1.2), ("quirks/BIKE.BV4", 0.15)],
)
def test_a_car_is_turned_upright(name, half_width):
    car = read_car(shared(name))
    corners = np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]])
    assert np.allclose(car.wheel_positions, corners * [1.6, half_width, 0], atol=1e-4)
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


@pytest.mark.parametrize("name", [SLAB, UPRIGHT])
@pytest.mark.parametrize("offset", [None, (0.0, 0.0, 0.0), (500.0, 9.0, 3.0)])
def test_the_body_shows_which_way_is_up_where_the_wheels_do_not(tmp_path, name, offset):
    record = record_of(name)
    for wheel in (getattr(record.params, name) for name in WHEELS):
        wheel.offset = offset or (wheel.offset[0], 0.0, 0.0)
    car = read_car(write_record(record, tmp_path / "bike.bv4"))
    assert_same(car.look, read_car(shared(name)).look)
    assert car.wheel_positions[:, 0] == pytest.approx([1.55, 1.55, -1.55, -1.55], abs=0.06)
    assert len(car.flaws) == (offset is not None)


@pytest.mark.parametrize(
    ("name", "offset", "floor"), [(UPRIGHT, 0.5, 0.3), (SLAB, -0.5, 0.3), (UPRIGHT, 40, 0)]
)
def test_the_chassis_offset_lifts_the_body_over_the_hubs(tmp_path, name, offset, floor):
    record = record_of(name)
    record.params.chassis.offset = (0.0, 0.0, offset)
    record.params.wheel_fl.offset = (*record.params.wheel_fl.offset[:2], 7.0)
    car = read_car(write_record(record, tmp_path / "tall.bv4"))
    assert car.look.body[0][0].vertices[:, 2].min() == pytest.approx(floor, abs=1e-3)
    assert not car.wheel_positions[:, 2].any()


def test_a_track_is_not_a_car(tmp_path):
    with pytest.raises(InputError, match="not a car"):
        read_car(put(tmp_path / "track.bv4", shared(SMALL).read_bytes()))
