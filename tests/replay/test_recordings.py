import json
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from podrace import (
    CarSettings,
    Entrant,
    FrameLog,
    InputError,
    Race,
    RaceSettings,
    Recorder,
    load_cars,
    load_track,
    replay_file,
)
from podrace.replay.playback import open_playback
from podrace.replay.recording import chunks
from podrace.replay.recording.carried_track import Columns, course_columns, rebuild_course
from podrace.replay.recording.columns import (
    FRAME_COLUMNS,
    LARGEST_NUMBER,
    RECORD_FIELDS,
    _packed,
    pack_series,
    unpack_columns,
    unpack_series,
)
from podrace.replay.versions import RULES_VERSION, explain
from podrace.replay.written import export_trace

from helpers.replays import (
    chunks_of,
    differing,
    joined_chunks,
    race_with_player,
    record,
    small_track,
    turn_round,
)
from helpers.same import assert_same
from helpers.shared import shared


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    path = tmp_path_factory.mktemp("played") / "race.podrec"
    race = race_with_player(small_track(), laps=1, cars=4)
    with Recorder(race, path) as recorder:
        turn_round(race, recorder)
        recorder.run()
    return path, race


def changed(source, target, column, by):
    """The recording with one number changed, in frame 700 of car 3, under valid checksums."""
    parts = chunks_of(source)
    at = [n for n, (kind, _) in enumerate(parts) if kind == chunks.FRAMES][2]
    columns, digest = unpack_columns(parts[at][1], FRAME_COLUMNS, 4)
    columns[column][700 - 513, 3] += by
    parts[at] = chunks.FRAMES, _packed(list(columns.values()), digest)
    target.write_bytes(joined_chunks(parts))
    return target


def test_a_players_race_matches_in_every_field_and_simulates_again(played):
    path, race = played
    replay = replay_file(path)
    assert replay.agrees()
    assert {*RECORD_FIELDS, "order", "digest", "laps", "splits"} <= set(replay.agreement)
    assert replay.history["wrong_way"][:, 3].any()
    assert replay.results == race.results()
    assert replay.results[-1].rescues == 1
    assert (replay.samples, replay.untested) == (race.frame, [])


def test_a_tuned_car_alone_on_a_track_without_paths_replays(tmp_path):
    car = replace(load_cars()[0], settings=CarSettings(60.5, 100, 0, 30, 70))
    race = Race(load_track(shared("oddities/NOPATHS.BL4")), None, [Entrant("You", car, True)])
    race.controls["throttle"] = 1
    replay = replay_file(record(race, tmp_path / "race", 600))
    assert (replay.agrees(), replay.agreement["digest"].matched) == (True, 3)
    export_trace(tmp_path / "race", tmp_path / "trace.csv", 1)
    assert replay_file(tmp_path / "trace.csv", race.track).agreement["lap"].share == 1


def test_recording_does_not_change_a_race_however_it_is_stepped(tmp_path):
    plain, whole, stepped = (Race(small_track(), RaceSettings(1, 3)) for _ in range(3))
    plain.step(600)
    record(whole, tmp_path / "whole", 600)
    with Recorder(stepped, tmp_path / "stepped") as recorder:
        assert [recorder.step(n) for n in (1, 0, 255, 300, 44)] == [1, 0, 255, 300, 44]
    assert plain.digest() == whole.digest() == stepped.digest()
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "stepped").read_bytes()


def test_confirmed_frames_of_a_race_that_rolls_back_give_the_same_recording(tmp_path):
    whole, race = (Race(small_track(), RaceSettings(1, 3)) for _ in range(2))
    with Recorder(race, tmp_path / "confirmed") as recorder:
        for frames in (1, 255, 0, 700, 44):
            confirmed, log = race.snapshot(), FrameLog.empty(frames, 3)
            race.step(9)
            race.restore(confirmed)
            race.step(frames, log)
            recorder.add(log)
    record(whole, tmp_path / "whole", 1000)
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "confirmed").read_bytes()


def test_a_computers_car_driven_by_the_caller_simulates_again(tmp_path):
    race = Race(small_track(), RaceSettings(1, 2))
    with Recorder(race, tmp_path / "race") as recorder:
        recorder.step(100)
        race.controls[0].autopilot, race.controls[0].steer = 0, 0.3
        recorder.step(200)
    assert replay_file(tmp_path / "race").agreement["digest"].matched == 2


@pytest.mark.parametrize("field", [*RECORD_FIELDS, "order"])
def test_one_value_changed_by_one_unit_is_named(played, tmp_path, field):
    replay = replay_file(changed(played[0], tmp_path / "race", field, 1), simulate=False)
    assert differing(replay) == {field}
    assert (replay.first_difference.time, replay.first_difference.field) == (700 / 64, field)
    assert replay.first_difference.recorded != replay.first_difference.computed
    assert replay.agreement[field].compared - replay.agreement[field].matched == 1


def test_other_controls_fail_under_the_same_versions(played, tmp_path):
    replay = replay_file(changed(played[0], tmp_path / "race", "control.steer", 50))
    assert (differing(replay), replay.agrees(), replay.untested) == ({"digest"}, False, [])


@pytest.mark.parametrize("what", ["physics", "rules"])
def test_a_race_of_another_version_is_not_simulated(played, tmp_path, what):
    (path := tmp_path / "race").write_bytes(with_header(played[0], **{f"{what}_version": 1}))
    replay = replay_file(path)
    assert (differing(replay), "digest" in replay.agreement) == (set(), False)
    assert f"version 1 of the {what}" in replay.untested[0]


@pytest.mark.parametrize(
    ("version", "field", "explained"),
    [
        (1, "wrong_way", True),
        (1, "best_lap", False),
        (RULES_VERSION, "wrong_way", False),
        (RULES_VERSION + 1, "wrong_way", False),
    ],
)
def test_older_rules_explain_only_what_has_changed(
    played, tmp_path, podrace, version, field, explained
):
    path = changed(played[0], tmp_path / "race", field, 1)
    path.write_bytes(with_header(path, rules_version=version))
    status, out, _ = podrace("replay", path, "--no-simulate")
    assert (status == 0, "under version 1 of the rules, and" in out) == (explained, explained)
    assert f"car 3, {field}: recorded" in out
    assert ("upgrade podrace" in out) == (version > RULES_VERSION)


def test_an_explained_difference_does_not_hide_a_later_one(played, tmp_path):
    path = changed(played[0], tmp_path / "race", "wrong_way", 1)
    changed(path, path, "best_lap", 1).write_bytes(with_header(path, rules_version=1))
    replay = replay_file(path)
    assert (replay.first_difference.field, replay.agrees()) == ("best_lap", False)
    assert replay.as_json()["explained"]["fields"] == ["wrong_way"]


def test_older_rules_explain_nothing_in_a_race_that_they_could_not_touch(tmp_path):
    path = record(Race(small_track(), RaceSettings(1, 4)), tmp_path / "race", 800)
    changed(path, path, "value", 1).write_bytes(with_header(path, rules_version=1))
    assert (replay_file(path).explained, replay_file(path).agrees()) == (None, False)


@pytest.mark.parametrize(
    ("early", "lap", "explained"),
    [([], 0, None), (["value"], 0, ["value"]), ([], 1, ["value", "total"])],
)
def test_older_rules_explain_more_where_the_start_has_changed(early, lap, explained):
    start = deepcopy(Race(small_track()).standings)
    start.cars["lap"][0] = lap
    found = explain(["value", "total"], early, 1, start)
    assert (found and found.fields) == explained
    assert explain(["value", "total"], early, 2, start) is None


def test_a_race_under_other_rules_plays_back_as_it_was_recorded(played, tmp_path):
    path = changed(played[0], tmp_path / "race", "wrong_way_time", 5)
    path.write_bytes(with_header(path, rules_version=1))
    ours, recorded = (open_playback(each, small_track()) for each in (played[0], path))
    assert recorded.results == ours.results
    for frame in [*range(0, len(ours), 50), len(ours)]:
        expected = ours.frame(frame).standings
        expected.cars["wrong_way_time"][3] += 5 * (frame == 700)
        assert all(map(np.array_equal, recorded.frame(frame).standings, expected))
    changed(path, path, "path_point", 1 << 20)
    with pytest.raises(InputError, match="'path_point' is missing or out of range"):
        open_playback(path)


def test_a_race_that_is_killed_replays_up_to_its_last_seconds(tmp_path):
    with Recorder(Race(small_track()), tmp_path / "race") as recorder:
        recorder.step(1000)
        replay = replay_file(tmp_path / "race")
    assert (replay.samples, replay.agrees()) == (768, True)
    assert any("cut off" in note for note in replay.untested)


@pytest.mark.parametrize("padding", [0, 50_000])
def test_a_file_cut_in_a_chunk_replays_as_far_as_it_goes(played, tmp_path, padding):
    (tmp_path / "cut").write_bytes(played[0].read_bytes()[:-20_000] + bytes(padding))
    replay = replay_file(tmp_path / "cut")
    assert replay.agrees()
    assert 0 < replay.samples < played[1].frame


def test_a_stuck_players_race_ends_with_its_records_as_they_stand(tmp_path):
    race = race_with_player(small_track(), laps=1, cars=2)
    replay = replay_file(record(race, tmp_path / "race"))
    assert replay.agrees()
    assert [result.finished for result in replay.results] == [True, False]


def test_a_file_is_kept_until_there_is_a_race_to_replace_it(tmp_path):
    path = tmp_path / "race"
    path.write_text("an earlier race")
    with Recorder(Race(small_track()), path, force=True):
        pass
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("race", "an earlier race")]


def test_a_failed_write_is_told_once_and_the_race_goes_on(tmp_path):
    (folder := tmp_path / "gone").mkdir()
    race = Race(small_track())
    with Recorder(race, folder / "race") as recorder:
        folder.rmdir()
        with pytest.raises(InputError, match="cannot be written"):
            recorder.step(300)
        assert recorder.step(300) == 300


def test_a_race_stepped_past_its_recorder_is_refused(tmp_path):
    race = Race(small_track())
    with Recorder(race, tmp_path / "race") as recorder, pytest.raises(ValueError, match="behind"):
        race.step()
        recorder.step()


def without_a_chunk(path):
    parts = chunks_of(path)
    return joined_chunks(parts[:4] + parts[6:])


def with_header(path, **changes):
    (kind, header), *rest = chunks_of(path)
    return joined_chunks([(kind, json.dumps(json.loads(header) | changes).encode()), *rest])


def flipped(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 2
    return content


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: flipped(path, 13), f"version {512 + chunks.VERSION} recording, newer"),
        (lambda path: flipped(path, 0), "not a podrace recording"),
        (lambda path: flipped(path, 23), "at byte 16 has a label"),
        (lambda path: flipped(path, -3000), "checksum"),
        (lambda path: path.read_bytes()[:2000], "cut short"),
        (lambda path: b"", "empty"),
        (without_a_chunk, "frames of"),
        (lambda path: with_header(path, laps=0), r"\$.laps"),
        (lambda path: with_header(path, frame_columns=[]), "no column 'length'"),
        (lambda path: joined_chunks([(b"HEAD", bytes(2 << 20)), (b"TRAK", b"")]), "within 1 MB"),
    ],
)
def test_damage_is_named(played, tmp_path, damage, cause):
    (tmp_path / "race.podrec").write_bytes(damage(played[0]))
    with pytest.raises(InputError, match=cause):
        replay_file(tmp_path / "race.podrec")


def test_a_carried_course_comes_back_whole():
    course = small_track().course()
    columns = {name: column.ravel() for name, column in course_columns(course).items()}
    assert_same(rebuild_course(Columns(columns)), course)


@given(
    arrays(
        np.int64,
        array_shapes(min_dims=2, max_dims=2),
        elements=st.sampled_from([0, 1, -300, LARGEST_NUMBER, -LARGEST_NUMBER]),
    )
)
def test_series_come_back_exactly_and_only_from_whole_bytes(numbers):
    packed = pack_series(numbers)
    assert np.array_equal(unpack_series(packed, *numbers.shape), numbers)
    assert unpack_series(packed[:-1], *numbers.shape) is None
    assert unpack_series(packed + b"\1", *numbers.shape) is None
