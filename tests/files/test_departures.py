from types import SimpleNamespace

import pytest
from ubipod import track as pod
from ubipod.light import Light
from ubipod.pbdf import PbdfRelease

from podrace.files.container import open_container, seal_container
from podrace.files.listing import read_list
from podrace.files.read_car import read_car
from podrace.files.read_track import read_track

from helpers.games import SLAB, put, record_of, track_list, write_record
from helpers.same import assert_same
from helpers.shared import SMALL, shared


class Unnamed(int):
    """Stands in for a member of one of ubipod's enumerations."""

    value = property(int)


@pytest.fixture(scope="module")
def small():
    return read_track(shared(SMALL))


@pytest.mark.parametrize(
    ("name", "note"),
    [("EMPTY", "empty name"), ("ODDCOUNT", "rounded up"), ("ATTACK", "manoeuvre")],
)
def test_a_quirk_is_noted_and_leaves_the_race_data_whole(small, name, note):
    track = read_track(shared(f"quirks/{name}.BL4"))
    assert_same(small.directions, track.directions)
    plain = [[driver._replace(manoeuvres=()) for driver in field] for field in track.drivers]
    assert_same(small.drivers, plain)
    assert (plain != track.drivers) == (name == "ATTACK")
    assert note in track.flaws[0]


def test_a_name_may_hold_any_byte(small, tmp_path):
    assert_same(small.directions, read_track(shared("quirks/ACCENT.BL4")).directions)
    content = bytearray(track_list(("LOOP", "é?", 2)))
    content[4 + 21] = 0x81 ^ 0x50
    [record] = read_list(put(tmp_path / "circuits.bin", content))
    assert record.names == ("LOOP", "é\ufffd")


@pytest.mark.parametrize("release", [PbdfRelease.RETAIL, PbdfRelease.ARCADE])
@pytest.mark.parametrize("name", ["", "NEANT", "neant"])
@pytest.mark.parametrize("has_body", [False, True])
def test_an_unnamed_animation_file_is_read_with_or_without_a_body(
    small, tmp_path, release, name, has_body
):
    record = record_of(SMALL)
    file = pod.TextureAniFile() if has_body else SimpleNamespace(write=lambda writer: None)
    record.ani_filenames, record.ani_files = [name], [file]
    record.world.sky_arcade = 7
    track = read_track(write_record(record, tmp_path / "t.bl4", release))
    assert_same(small, track, ignore=["flaws", "release"])
    assert (track.release, len(track.flaws)) == (release.name.lower(), not has_body)


def test_an_empty_name_over_a_body_is_read_as_ubipod_does(small, tmp_path):
    record = record_of(SMALL)
    record.concurrent_hard.competitor_filename = ""
    assert_same(small, read_track(write_record(record, tmp_path / "t.bl4")))


def test_a_value_that_podrace_does_not_use_may_be_anything(tmp_path):
    record = record_of(SLAB)
    record.params.transmission = Unnamed(0)
    record.headlight = Light(type=Unnamed(7), diffusion=Unnamed(-1))
    car = read_car(write_record(record, tmp_path / "SLAB.BV4"))
    assert_same(read_car(shared(SLAB)), car, ignore=["flaws"])
    assert len(car.flaws) == 2


def test_an_unreadable_difficulty_is_lost_alone(small, tmp_path):
    container = open_container(shared(SMALL).read_bytes(), shared(SMALL), "track")
    payload, at = bytearray(container.payload), container.offsets[1]
    payload[at : at + 600] = b"\x7f" * 600
    track = read_track(put(tmp_path / "t.bl4", seal_container(container._replace(payload=payload))))
    assert track.flaws == ["a set of race paths cannot be read, and is left out"]
    assert track.directions[0].paths[1] is None
    track.directions[0].paths[1] = small.directions[0].paths[1]
    assert_same(small, track, ignore=["flaws"])
