import numpy as np
import pytest

from podrace import Race, RaceSettings, Recorder, load_track
from podrace.replay.playback import open_playback

from helpers.replays import at_rate, race_truth, record, sample, small_track, write_trace
from helpers.shared import shared
from helpers.tracks import OVAL


def test_any_frame_in_any_order_is_the_races_own(tmp_path):
    race, seen = Race(small_track(), RaceSettings(1, 4)), {}
    with Recorder(race, tmp_path / "race") as recorder:
        for frame in (0, 1, 255, 256, 257, 1100):
            recorder.step(frame - race.frame)
            seen[frame] = race.bodies.copy(), [table.copy() for table in race.standings]
        recorder.run()
    playback = open_playback(tmp_path / "race", small_track())
    assert (len(playback), playback.results) == (race.frame + 1, race.results())
    assert playback.frame_at(10 + 1 / 128) == (640, 0.5)
    for frame, (bodies, standings) in reversed(seen.items()):
        shown = playback.frame(frame)
        assert all(map(np.array_equal, shown.standings, standings))
        for field in ("position", "forward", "left", "up", "damage"):
            assert shown.bodies[field] == pytest.approx(bodies[field], abs=0.005)


def test_the_track_is_found_beside_the_recording_or_else_drawn_bare(tmp_path):
    (source := tmp_path / "oval.toml").write_text(OVAL)
    path = record(Race(load_track(source)), tmp_path / "race", 10)
    assert open_playback(path).track.scenery.pages
    source.write_text(OVAL.replace("140", "150"))
    bare = open_playback(path).track.scenery
    assert (len(bare.pages), len(bare.sectors)) == (0, 2)


def test_a_traces_cars_face_the_way_they_go(tmp_path):
    truth = race_truth()
    path = write_trace(tmp_path / "trace.csv", sample(truth, at_rate(truth, 10)))
    bodies = open_playback(path, small_track()).frame(600).bodies
    assert bodies["position"] == pytest.approx(truth.positions[600], abs=0.05)
    heading = truth.positions[601] - truth.positions[599]
    heading /= np.linalg.norm(heading, axis=1, keepdims=True)
    assert bodies["forward"] == pytest.approx(heading, abs=0.05)


def test_a_ghost_drives_its_own_car():
    playback = open_playback(shared("game/Data/GHOSTS/FOLDBACK.GHT"))
    assert playback.cars[0].name.upper() == "SLAB"
    assert playback.frame(5000).bodies["up"][0, 2] > 0.9
