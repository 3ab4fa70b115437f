"""Every file in recordings/ is a test, and pins.json holds the versions to their answers."""

import json
import struct

import numpy as np
import pytest

from podrace import load_track, replay_file
from podrace.replay.comparison import record_of
from podrace.replay.playback import open_playback
from podrace.replay.recording import chunks
from podrace.replay.recording.columns import RECORD_FIELDS
from podrace.replay.recording.recording_file import Recording
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.track.geometry import in_units
from podrace.workshop.builtin import BUILTIN_TRACKS, ROAD_DIGESTS

from helpers import pins
from helpers.replays import differing

KEPT = sorted(pins.KEPT.glob("[!.]*"))
each_kept = pytest.mark.parametrize("path", KEPT, ids=lambda path: path.name)


@pytest.mark.parametrize("kind", pins.DIGESTS)
def test_nothing_drifts_without_a_new_version(kind):
    pinned = json.loads(pins.PINS.read_text())[kind]
    assert pinned["versions"] == pins.VERSIONS[kind], pins.__doc__
    assert pinned["digests"]
    assert pins.drifted(kind, pinned) == [], pins.__doc__


def test_the_pins_refuse_to_move_under_the_same_version(tmp_path, monkeypatch):
    stale = json.dumps({"rules": {"versions": [RULES_VERSION], "digests": {KEPT[0].name: "0"}}})
    monkeypatch.setattr(pins, "PINS", tmp_path / "pins.json")
    pins.PINS.write_text(stale)
    with pytest.raises(SystemExit, match="Raise the version"):
        pins.pin(unreleased=False)
    assert pins.PINS.read_text() == stale


def test_a_recording_of_each_format_is_kept():
    versions = {struct.unpack_from("<I", p.read_bytes(), len(chunks.SIGNATURE))[0] for p in KEPT}
    assert versions == set(range(1, chunks.VERSION + 1))


@each_kept
def test_a_kept_recording_replays(path):
    replay, header = replay_file(path), Recording(path).header
    assert differing(replay) == set(replay.explained.fields if replay.explained else [])
    assert replay.agreement["lap"].compared == replay.samples * len(replay.results) > 0
    is_current = (header.physics_version, header.rules_version) == (PHYSICS_VERSION, RULES_VERSION)
    assert ("digest" in replay.agreement) == is_current


def test_the_report_says_that_older_rules_explain_a_real_difference(podrace, tmp_path):
    trace = tmp_path / "trace.csv"
    for arguments in ([pins.KEPT / "0.1.0-brimstone.podrec", "--trace", trace], [trace]):
        status, out, _ = podrace("replay", *arguments)
        assert (status, "First difference at" in out) == (0, True)
        assert "wrong_way" in out.partition("Older rules explain")[2].partition("\n")[0]


@each_kept
def test_a_kept_recording_plays_back_as_it_was_raced(path):
    playback, recording, frames = open_playback(path), Recording(path), 0
    for load in recording.drive().blocks:
        _, moves, recorded, _ = load()
        for row in range(0, len(moves), 40):
            bodies, standings = playback.frame(frames + row + 1)
            assert np.array_equal(bodies["position"], in_units(moves[row], "to_"))
            assert np.array_equal(standings.order, recorded["order"][row])
            assert all((standings.cars[f] == recorded[f][row]).all() for f in RECORD_FIELDS)
        frames += len(moves)
    assert len(playback) == frames + 1
    if recording.ending:
        assert list(map(record_of, playback.results)) == recording.ending.results


@pytest.mark.parametrize("name", BUILTIN_TRACKS[:3])
def test_a_built_in_road_is_the_one_that_its_times_are_kept_for(name):
    """These were in 0.1.0. tests/building/test_builtin.py pins the later roads."""
    path = next(path for path in KEPT if Recording(path).header.track.digest == ROAD_DIGESTS[name])
    shown = open_playback(path).track
    assert (shown.digest, bool(shown.scenery.pages)) == (load_track(name).digest, True)
