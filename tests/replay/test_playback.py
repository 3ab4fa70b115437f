import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from podrace import InputError, Race, RaceSettings, Recorder, load_track
from podrace.replay.playback import open_playback
from podrace.replay.recording import recording_file
from podrace.replay.written import export_trace
from podrace.track.model import Surfaces

from helpers.replays import at_rate, chunks_of, race_truth, record, sample, small_track, write_trace
from helpers.shared import SMALL, shared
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


@pytest.fixture
def private(tmp_path):
    """A description in a folder with a telling name, and a recording made on it elsewhere."""
    (source := tmp_path / "alice" / "oval.toml").parent.mkdir()
    source.write_text(f"{OVAL}\n# {tmp_path}\n")
    return source, record(Race(load_track(source)), tmp_path / "race", 10)


def test_a_recording_and_its_trace_name_no_folder(private, tmp_path):
    source, path = private
    stored = {"name": "oval", "file": "oval.toml", "digest": load_track(source).digest}
    assert json.loads(chunks_of(path)[0][1])["track"] == stored
    export_trace(path, tmp_path / "trace.csv")
    written = [content for _, content in chunks_of(path)]
    written += [each.read_bytes() for each in tmp_path.glob("trace.*")]
    assert not any(b"alice" in content for content in written)


@pytest.mark.parametrize("folder", ["alice", ".", "current", "game/DATA/BINARY/CIRCUITS"])
def test_the_track_is_found_where_it_is_likely_to_be(tmp_path, monkeypatch, folder):
    for name in ("alice", "current", "game/DATA/BINARY/CIRCUITS"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "current")
    monkeypatch.setattr(recording_file, "_PLACES_CACHE", str(tmp_path / "places"))
    source = Path(shutil.copy(shared(SMALL), tmp_path / "alice"))
    path = record(Race(load_track(source)), tmp_path / "race", 10)
    moved = source.rename(tmp_path / folder / source.name)
    game = tmp_path / "game" if folder.startswith("game") else None
    assert Path(open_playback(path, game=game).track.source).samefile(moved)


def test_a_track_keeps_its_recordings_until_its_road_changes(private):
    source, path = private
    source.write_text(f"# Another file.\n{OVAL}")
    assert open_playback(path).track.scenery.pages
    source.write_text(OVAL.replace("140", "150"))
    bare = open_playback(path).track.scenery
    assert (len(bare.pages), len(bare.sectors)) == (0, 2)


def test_a_road_is_known_however_its_faces_are_sorted_or_rounded(private):
    track = load_track(private[0])
    road, walls = track.surfaces

    def with_corners(corners):
        as_walls = walls._replace(corners=np.concatenate([walls.corners, corners[:9]]))
        return replace(track, surfaces=Surfaces(road._replace(corners=corners[:8:-1]), as_walls))

    assert open_playback(private[1], with_corners(road.corners - 0.002)).track.scenery.pages
    dented = road.corners.copy()
    dented[20, 0, 2] -= 0.1
    with pytest.raises(InputError, match="another track"):
        open_playback(private[1], with_corners(dented))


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
