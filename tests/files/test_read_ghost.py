import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ubipod import ghost as pod
from ubipod.binary import BinaryReader

from podrace.files.ghost_file import read_ghost
from podrace.support.errors import InputError
from podrace.support.fixed import ONE, to_fixed

from helpers.games import GHOST, plain_bytes, put
from helpers.same import assert_same
from helpers.shared import shared


def two_car_sequence(clock_key, clocks):
    channels = [(clock_key, -1), (pod.TransformKey, 5), (pod.EffectKey, 5), (pod.TransformKey, 2)]
    players = [pod.Player(2, "B", "Bo", has_stats=True, accel=9, speed=7), pod.Player(5, "A", "Al")]
    frames = [
        [clock_key(t), pod.TransformKey((n, 0, 0)), pod.EffectKey(), pod.TransformKey((0, n, 0))]
        for n, t in enumerate(clocks)
    ]
    info = pod.Info(players=players)
    return pod.Sequence([pod.Channel(*c) for c in channels], info, [pod.Frame(f) for f in frames])


def test_it_holds_what_plain_ubipod_reads():
    with BinaryReader(shared(GHOST).open("rb")) as reader:
        (stored,) = reader.any(pod.Ghost).sequences
    ghost = read_ghost(shared(GHOST))
    (run,) = ghost.sequences
    assert (ghost.track_index, ghost.track_id, ghost.reverse) == (0, None, None)
    assert np.array_equal(run.times, to_fixed([f.keys[1].time for f in stored.frames]))
    assert np.array_equal(run.cars[0].positions / ONE, [f.keys[2].position for f in stored.frames])
    assert np.array_equal(run.cars[0].left, [f.keys[2].rotation_y for f in stored.frames])
    assert np.array_equal(run.stored.splits / ONE, stored.info.times.parts)
    assert run.stored.total == run.stored.laps.sum()


def test_every_sequence_and_car_is_read(tmp_path):
    track = pod.TrackProperties(id=77, reverse=True, extended=True)
    sequences = [two_car_sequence(key, [1, 2, 4]) for key in (pod.TimeKey, pod.DeltaKey)]
    ghost = read_ghost(put(tmp_path / "two.ght", plain_bytes(pod.Ghost(track, sequences))))
    assert (ghost.track_index, ghost.track_id, ghost.reverse) == (None, 77, True)
    assert [(run.times // ONE).tolist() for run in ghost.sequences] == [[1, 2, 4], [0, 1, 3]]
    al, bo = ghost.sequences[1].cars
    assert (al.driver, al.settings, al.positions[2].tolist()) == ("Al", None, [2 * ONE, 0, 0])
    assert (bo.driver, bo.settings, bo.positions[2, 1]) == ("Bo", (9, 0, 0, 0, 7), 2 * ONE)


def test_a_bare_sequence_is_a_ghost_that_names_its_own_track(tmp_path):
    assert_same(*(read_ghost(shared(f"quirks/STARTED.{kind}")) for kind in ("SEQ", "GHT")))
    sequence = two_car_sequence(pod.TimeKey, [1, 2])
    sequence.info.track.index = 11
    assert read_ghost(put(tmp_path / "run.seq", plain_bytes(sequence))).track_index == 11


@given(st.binary(min_size=21, max_size=21))
def test_an_old_ghosts_name_buffer_may_hold_anything(tmp_path_factory, leftovers):
    content = bytearray(plain_bytes(two_car_sequence(pod.TimeKey, [1, 2])))
    at = content.index(b"Bo\0") + 43
    content[at : at + 21] = leftovers
    (run,) = read_ghost(put(tmp_path_factory.getbasetemp() / "old.seq", content)).sequences
    assert [(car.driver, car.car_name) for car in run.cars] == [("Al", "A"), ("Bo", "B")]


@pytest.mark.parametrize(
    ("clocks", "kept", "cause"),
    [
        ([1, 3, 2], None, "runs backwards after frame 1"),
        ([], None, "no run in it"),
        ([1, 2], -10, "past the end of the file"),
        ([1, 2], 8, "is not a POD ghost"),
    ],
)
def test_a_broken_ghost_is_refused_with_its_cause(tmp_path, clocks, kept, cause):
    content = plain_bytes(pod.Ghost(sequences=[two_car_sequence(pod.TimeKey, clocks)]))
    with pytest.raises(InputError, match=cause):
        read_ghost(put(tmp_path / "broken.ght", content[:kept]))
