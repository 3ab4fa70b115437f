import os
import random

import numpy as np
import pytest
from ubipod import track as pod
from ubipod.pbdf import PbdfRelease

from podrace.files.container import open_container, seal_container
from podrace.files.kinds import LARGEST_FILE
from podrace.files.read_track import read_track
from podrace.files.scenery import NO_CORNER, NO_PAGE
from podrace.support.errors import InputError

from helpers.games import SLAB, put, record_of, write_record
from helpers.same import assert_same
from helpers.shared import SMALL, shared


@pytest.fixture(scope="module")
def small():
    return read_track(shared(SMALL))


def cause_of_refusing(path):
    with pytest.raises(InputError) as refusal:
        read_track(path)
    assert refusal.value.source == str(path)
    return refusal.value.cause


def test_it_holds_what_plain_ubipod_reads(small):
    record = record_of(SMALL)
    for sector, stored in zip(small.scenery.sectors, record.route_file.sectors, strict=True):
        assert np.array_equal(sector.mesh.vertices, stored.object.positions)
        corners = [[c for c in face if c != NO_CORNER] for face in sector.mesh.corners.tolist()]
        assert corners == [face.indices[: face.index_count] for face in stored.object.faces]
    paths, hard = small.directions[1].paths[2], record.direction_reverse.difficulty_hard
    assert np.array_equal(paths.positions, hard.map_file.positions)
    assert paths.links[3].values.tolist() == hard.path_file.arcs[3].distances
    assert paths.sections[1][2].first_position == hard.map_file.sections[1].trails[2].position_start


@pytest.mark.parametrize(
    ("name", "layout", "release"),
    [("SMALL.BL3", 3, "retail"), ("SMALL.BL9", 9, "retail"), ("ARCADE.BL4", 4, "arcade")],
)
def test_each_layout_and_release_gives_the_same_track(small, name, layout, release):
    track = read_track(shared(f"oddities/{name}"))
    assert (track.layout, track.release) == (layout, release)
    assert_same(small, track, ignore=["layout", "release", "pages", "sky"])


def test_an_oem_track_has_one_direction(small):
    track = read_track(shared("oddities/OEM.BL4"))
    assert (track.release, len(track.directions)) == ("oem", 1)
    assert np.array_equal(track.directions[0].grid, small.directions[0].grid)


@pytest.mark.parametrize("stored", [3, 3 << 16])
def test_an_oem_pit_is_a_box_round_its_point(tmp_path, stored):
    record = record_of("quirks/OEMRACE.BL4", PbdfRelease.OEM)
    record.pit_filename_oem, record.pit_file_oem = "t.lev", pod.PitFile([(10.0, 20.0, 5.0)], stored)
    track = read_track(write_record(record, tmp_path / "OEM.BL4", PbdfRelease.OEM))
    (pit,) = track.pits
    assert (*pit.corners.mean(axis=0), pit.height, track.repair_seconds) == (10, 20, 3, 6, 3)


def test_rgb565_spans_the_whole_range(tmp_path):
    record = record_of(SMALL)
    record.route_file.texture_chapter.pages[0][:8] = b"\x00\xf8\xe0\x07\x1f\x00\x00\x00"
    page = read_track(write_record(record, tmp_path / "t.bl4")).scenery.pages[0]
    assert page[0, :4].tolist() == [[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]]


def test_an_offset_may_lead_into_another_block(small, tmp_path):
    container = open_container(shared(SMALL).read_bytes(), shared(SMALL), "track")
    at, gap = container.offsets[3], 3 * container.block_size + 5
    padded = container._replace(
        payload=container.payload[:at] + b"\xff" * gap + container.payload[at:],
        offsets=[offset + gap * (offset >= at) for offset in container.offsets],
    )
    assert_same(small, read_track(put(tmp_path / "padded.bl4", seal_container(padded))))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: b"", "the file is empty"),
        (lambda content: content[:3], "is not a POD track"),
        (lambda content: content[:100_000], "is cut short: the track has 100,000 of 835,584 bytes"),
        (lambda content: content[:0x8000], "is cut short"),
        (lambda content: content + b"\x1a", "is too long"),
        (lambda content: content[:70_000] + b"??" + content[70_002:], "fails its checksum"),
        (lambda content: random.Random(0).randbytes(1 << 20), "is not a POD track"),
        (lambda content: bytes(1 << 16), "is not a POD track"),
        (lambda content: shared(SLAB).read_bytes(), "is a POD file, but not a track"),
    ],
)
def test_a_broken_or_foreign_file_is_refused_with_its_cause(tmp_path, change, cause):
    assert cause in cause_of_refusing(put(tmp_path / "t.BL4", change(shared(SMALL).read_bytes())))


def test_what_is_not_a_track_file_is_refused_unread(tmp_path):
    os.truncate(put(tmp_path / "huge.bl4", b""), LARGEST_FILE + 1)
    assert cause_of_refusing(tmp_path / "absent.bl4") == "there is no such file"
    assert cause_of_refusing(tmp_path) == "is a folder, not a file"
    assert cause_of_refusing(tmp_path / "huge.bl4") == "is larger than the limit of 32 MB"
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.bl4")
        assert cause_of_refusing(tmp_path / "pipe.bl4") == "is not a regular file"
    assert "ends in one of .BL3" in cause_of_refusing(put(tmp_path / "notes.txt", b"text"))


def test_a_count_that_needs_no_bytes_is_refused_too(tmp_path):
    class Endless(list):
        def __len__(self):
            return (1 << 31) - 1

    record = record_of(SMALL)
    animation = pod.Anim(anim3ds=[pod.Anim3D(frame_object_keys=Endless())])
    record.animation_filename = "t.ani"
    record.animation_file.descriptors = [pod.AnimDescriptor(file=animation)]
    assert "1,000,000 records" in cause_of_refusing(write_record(record, tmp_path / "t.bl4"))


@pytest.mark.parametrize("index", [-1, 1000])
def test_a_face_on_a_missing_vertex_costs_only_itself(small, tmp_path, index):
    record = record_of(SMALL)
    record.route_file.sectors[4].object.faces[0].indices[1] = index
    track = read_track(write_record(record, tmp_path / "t.bl4"))
    mesh, intact = track.scenery.sectors[4].mesh, small.scenery.sectors[4].mesh
    assert mesh.properties.tolist() == [0, *intact.properties[1:]]
    assert mesh.corners.tolist() == [[0, 0, 0, 0], *intact.corners[1:].tolist()]
    assert track.flaws[0].startswith("sector 4 has a face")


def test_decoration_that_points_at_nothing_is_left_out_and_noted(small, tmp_path):
    record = record_of(SMALL)
    record.route_file.sectors[0].object.faces[0].effect_data.texture_index = 3
    record.environment_file.global_list.decorations[0].descriptor_index = 1
    record.ani_filenames = ["t.ani"]
    record.ani_files = [pod.TextureAniFile([], [pod.TextureAni(0, [])])]
    track = read_track(write_record(record, tmp_path / "t.bl4"))
    assert track.scenery.sectors[0].mesh.pages[0] == NO_PAGE
    assert len(track.scenery.props) == len(small.scenery.props) - 1
    assert (len(track.flaws), track.scenery.texture_animations) == (3, [])
