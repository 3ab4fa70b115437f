from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ubipod import track as pod
from ubipod.texture import TextureChapter

from podrace.files.media import read_picture
from podrace.files.read_scenery import read_atmosphere, settle_brightness
from podrace.files.read_track import read_track
from podrace.files.scenery import NO_MODEL, Sector
from podrace.files.write_track import mesh_record, track_bytes
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.workshop.builder import build_text

from helpers.games import plain_bytes, put, record_of, write_record
from helpers.media import animated, picture_bytes, picture_file, quartered
from helpers.same import assert_same
from helpers.scenes import wall
from helpers.shared import SMALL, shared
from helpers.tracks import OVAL

WORDS = st.integers(0, 4000) | st.integers(-(1 << 31), (1 << 31) - 1)
UPRIGHT = (1.0, 0, 0, 0, 1.0, 0, 0, 0, 1.0)


def luma(colour):
    return np.dot(list(colour.to_bytes(3)), [0.299, 0.587, 0.114])


def test_a_three_bit_colour_and_an_integer_fog_are_read_as_such():
    track = read_track(shared("quirks/RAWSKY.BL4"))
    air = track.scenery.atmosphere
    assert air.fog_distance == 900
    assert luma(air.colour) > 110
    assert [("plain integer" in flaw, "three bits (111)" in flaw) for flaw in track.flaws] == [
        (True, False),
        (False, True),
    ]


@given(WORDS, WORDS, WORDS, st.tuples(*[st.floats(-1, 1)] * 3), st.sampled_from([0, 1, 0xFFFF]))
def test_no_words_leave_a_track_dark_or_short_sighted(fog, colour, sun, light, texel):
    sky = TextureChapter(pages=[texel.to_bytes(2) * 64])
    world = pod.World(fog / ONE, bg_color=colour, sky_sun_color=sun)
    world.sky_type, world.sky_texture_chapter = 1, sky
    air = read_atmosphere(world, pod.LightFile(direction=light), [])
    assert air.fog_distance >= 900
    assert luma(air.colour) >= 48
    assert air.sun_colour == 0 or luma(air.sun_colour) >= 128
    assert air.light_direction is None or air.light_direction[2] < 0


@given(
    st.lists(st.lists(st.integers(0, 255), min_size=4, max_size=4), min_size=1), st.integers(0, 8)
)
def test_no_range_of_brightness_leaves_a_sector_dark(levels, shift):
    stored = np.array(levels) >> shift
    sectors = [Sector(replace(wall(1), brightness=row.astype(np.uint8))) for row in stored]
    settle_brightness(sectors, [])
    lit = np.array([sector.mesh.brightness for sector in sectors], int)
    assert lit.mean(axis=1).min() >= 48 and np.median(lit) >= 110
    assert (np.diff(lit.ravel()[np.argsort(stored.ravel())]) >= 0).all()


@pytest.mark.parametrize("theme", ["rust", "sulphur", "industry"])
def test_our_own_tracks_keep_their_light(theme):
    built = build_text(f'theme = "{theme}"\n{OVAL}')
    read = read_track(Path("built.bl4"), track_bytes(built))
    assert read.flaws == []
    for name in ("colour", "sun_colour", "fog_distance"):
        assert getattr(read.scenery.atmosphere, name) == getattr(built.scenery.atmosphere, name)
    for ours, theirs in zip(built.scenery.sectors, read.scenery.sectors, strict=True):
        assert np.array_equal(ours.mesh.brightness, theirs.mesh.brightness)


@pytest.mark.parametrize("layout", [3, 4, 6, 7, 8, 9])
def test_animations_are_written_and_read_back(layout):
    track = replace(animated(read_track(shared(SMALL))), layout=layout)
    read = read_track(Path(f"written.bl{layout}"), track_bytes(track))
    assert read.flaws == []
    for name in ("animations", "animation_models", "sector_animations"):
        assert_same(getattr(track.scenery, name), getattr(read.scenery, name), name, ["uvs"])


@pytest.fixture
def record():
    """Written with ubipod alone: an animation, placed once in the world and once in a sector."""
    record = record_of(SMALL)
    keys = [pod.Anim3DKey(n % 2 == 1, UPRIGHT, (n, 0, 0)) for n in range(4)]
    run = pod.Anim3D(2, False, "TRACK", [mesh_record(wall(0, properties=0))], [[k] for k in keys])
    file = record.animation_file
    record.animation_filename = "small.anc"
    file.descriptors = [
        pod.AnimDescriptor("door.ani", file=pod.Anim(6, [run])),
        pod.AnimDescriptor("wrongway.ani", file=pod.Anim(1, [], [pod.Anim2D()])),
    ]
    file.global_list.animations = [pod.Animation(0, rotation=UPRIGHT)]
    file.sector_lists = [pod.AnimationList() for _ in record.route_file.sectors]
    file.sector_lists[1].animations = [pod.Animation(0, paused=1, rotation=UPRIGHT)]
    loop = pod.SectorAniDescriptor(1, False, [record_of(SMALL).route_file.sectors[1].object], 1.0)
    loop.sync_curve = [pod.SyncStep()]
    record.ani_filenames, record.ani_files = ["ANIME SECTEUR"], [pod.SectorAniFile([loop])]
    return record


def test_a_frame_without_a_key_keeps_its_pose(record, tmp_path):
    track = read_track(write_record(record, tmp_path / "t.bl4"))
    model = track.scenery.animation_models[0]
    assert (model.frames, model.parts[0].positions[:, 0].tolist()) == (6, [1, 1, 1, 3])
    assert model.parts[0].mesh.properties.all()
    assert [placed.paused for placed in track.scenery.animations] == [False, True]
    assert (len(track.scenery.sector_animations), track.flaws) == (1, [])


@pytest.mark.parametrize(
    ("part", "change", "note"),
    [
        ("face", {"indices": [0, 1, 2, 99]}, "names a vertex"),
        ("run", {"start_frame": -1}, "starts at frame -1"),
        ("key", {"rotation": (900.0,) * 9}, "a rotation in it"),
        ("file", {"anim2ds": [pod.Anim2D()], "anim3ds": []}, "sprites"),
        ("placed", {"descriptor_index": 7}, "a model that is not there"),
        ("placed", {"rotation": (0.0,) * 9}, "its rotation"),
        ("loop", {"sector_index": 9999}, "sector 9999 is left out"),
        ("loop", {"duration": 0.0}, "takes no time"),
        ("loop", {"keys": [mesh_record(wall(20000))]}, "far from the sector"),
        ("loop", {"keys": [mesh_record(wall(0, page=99))]}, "page that is not there"),
    ],
)
def test_an_animation_that_makes_no_sense_is_left_out_with_a_note(
    record, tmp_path, part, change, note
):
    file = record.animation_file.descriptors[0].file
    run, placed = file.anim3ds[0], record.animation_file.global_list.animations[0]
    parts = {"file": file, "run": run, "face": run.objects[0].faces[0], "placed": placed}
    parts |= {"key": run.frame_object_keys[1][0], "loop": record.ani_files[0].descriptors[0]}
    vars(parts[part]).update(change)
    track = read_track(write_record(record, tmp_path / "t.bl4"))
    scenery = track.scenery
    assert len(track.flaws) == 1 and note in track.flaws[0]
    assert len(scenery.animations) == 2  # events name them by number
    if part == "placed":
        assert scenery.animations[0].model == NO_MODEL
    else:
        assert not (
            scenery.sector_animations if part == "loop" else scenery.animation_models[0].parts
        )


@pytest.mark.parametrize("paletted", [False, True])
def test_a_picture_file_gives_its_largest_picture(tmp_path, paletted):
    content = picture_bytes((68, 17), (288, 167), (68, 17), paletted=paletted)
    assert np.array_equal(
        read_picture(put(tmp_path / "a.img", content)), 255 * np.eye(3)[quartered(288, 167)]
    )


@pytest.mark.parametrize(
    ("paletted", "change", "cause"),
    [
        (False, {"palette": 0}, "do not fit"),
        (True, {"palette": -1}, "do not fit"),
        (True, {"palette": 1}, "palette"),
        (False, {"ptr": 1 << 31}, "do not fit"),
        (False, {"width": 0}, "no picture"),
        (False, {}, "noise"),
    ],
)
def test_a_picture_that_would_be_noise_is_refused(tmp_path, paletted, change, cause):
    stored = picture_file((64, 48), paletted=paletted)
    vars(stored.images[0]).update(change)
    if not change:
        stored.data = np.random.default_rng(1).bytes(len(stored.data))
    with pytest.raises(InputError, match=cause):
        read_picture(put(tmp_path / "a.img", plain_bytes(stored)))
