import csv
import json

import pytest

from podrace.library import load_track

from helpers.games import small_game
from helpers.replays import race_with_player, record
from helpers.shared import FOLDBACK, GAME_TRACKS, MONZA, shared
from helpers.tracks import OVAL


@pytest.fixture
def raced(podrace, tmp_path):
    """A recording, its track, and what `podrace race` said."""
    (track := tmp_path / "oval.toml").write_text(OVAL)
    recording = tmp_path / "race.podrec"
    options = ("--laps", 1, "--cars", 3, "--reverse", "--record", recording, "--json")
    return recording, track, json.loads(podrace("race", track, *options)[1])


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_a_recording_needs_nothing_else(podrace, raced):
    recording, track, race = raced
    track.unlink()
    status, out, _ = podrace("replay", recording, "--json")
    report = json.loads(out)
    assert (status, report["first_difference"], report["results"]) == (0, None, race["results"])
    assert report["agreement"]["order"] == dict.fromkeys(("matched", "compared"), report["samples"])
    assert "No difference." in podrace("replay", recording)[1]


def test_an_exported_trace_replays_and_its_states_are_the_recorded_ones(podrace, raced, tmp_path):
    recording, track, race = raced
    trace, states, frames = (tmp_path / f"{name}.csv" for name in ("trace", "states", "frames"))
    assert podrace("replay", recording, "--trace", trace, "--states", frames)[0] == 0
    status, out, _ = podrace("replay", trace, "--track", track, "--states", states, "--json")
    assert (status, json.loads(out)["results"]) == (0, race["results"])
    ours = rows_of(states)
    assert ",".join(ours[0]) == "time,car,place,lap,checkpoint,value,wrong_way,lane,link,point"
    assert ours[3:] == rows_of(frames)
    shared_columns = [name for name in ours[0] if name != "value"]
    assert [[row[name] for name in shared_columns] for row in ours] == [
        [row[name] for name in shared_columns] for row in rows_of(trace)
    ]


def test_an_exported_trace_remembers_its_track_and_its_player(podrace, tmp_path):
    recording = record(race_with_player(load_track(), cars=2), tmp_path / "race", 500)
    podrace("replay", recording, "--trace", tmp_path / "trace.csv")
    status, out, _ = podrace("replay", tmp_path / "trace.csv")
    assert (status, "--human" in out) == (0, False)


def test_a_difference_exits_1_unless_less_is_required(podrace, raced, tmp_path):
    recording, track, _ = raced
    trace = tmp_path / "trace.csv"
    podrace("replay", recording, "--trace", trace, "--rate", 10, "--no-lanes")
    lines = trace.read_text().splitlines()
    assert lines[0] == "time,car,x,y,z,crossed_at,place,lap,checkpoint"
    cells = lines[302].split(",")
    lines[302] = ",".join([*cells[:7], "2", cells[8]])
    trace.write_text("\n".join(lines))
    status, out, _ = podrace("replay", trace, "--track", track)
    assert status == 1
    assert "First difference at 10.000 s, car 1, lap: recorded 2, computed 1." in out
    assert podrace("replay", trace, "--track", track, "--require", 0.99)[0] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,car,x,y\n0,0,1,2\n", "no column 'z'"),
        ("time,car,x,y,z\n0,0,1,2,0\n0.1,0,nan,2,0\n", "row 3, column 'x'"),
        ("time,car,x,y,z\n0,8,1,2,0\n", "row 2, column 'car': 8 is not one of 0 to 7"),
        ("time,car,x,y,z,lap\n0,0,1,2,0,0.5\n", "row 2, column 'lap': 0.5 is not a whole"),
        ("time,car,x,y,z\n0,0,1e6,2,0\n", "row 2, column 'x': 1000000 is too large"),
        ("time,car,x,y,z\n1,0,1,2,0\n0,0,1,2,0\n", "row 3: car 0's time is before"),
        ("time,car,x,y,z\n0,0,5000,2,0\n", "another track"),
    ],
)
def test_a_bad_trace_is_refused_with_its_row_or_cause(podrace, tmp_path, text, cause):
    (trace := tmp_path / "trace.csv").write_text(text)
    status, out, errors = podrace("replay", trace, "--track", "rustbelt", "--json")
    assert (status, out) == (2, "")
    assert f"{trace}: " in errors
    assert cause in errors


def test_options_that_contradict_a_recording_are_refused(podrace, raced):
    for options, cause in [
        (("--track", "rustbelt"), "another track: oval, not rustbelt"),
        (("--laps", 2), "raced with laps 1"),
        (("--human", 0), "no player's"),
        (("--rate", 5), "need --trace"),
    ]:
        status, _, errors = podrace("replay", raced[0], *options)
        assert (status, cause in errors) == (2, True), errors


def test_no_output_replaces_an_input_or_enters_the_game(podrace, raced, tmp_path):
    recording, track, _ = raced
    inside = small_game(tmp_path / "pod") / "out.png"
    before = recording.read_bytes(), track.read_bytes()
    for arguments in [
        ("replay", recording, "--states", recording),
        ("replay", recording, "--trace", recording),
        ("race", track, "--record", track),
        ("race", track, "--record", inside),
        ("replay", recording, "--states", inside),
        ("plot", "places", recording, "-o", inside),
        ("plot", "paths", track, "-o", inside),
    ]:
        assert podrace(*arguments)[0] == 2, arguments
    assert (recording.read_bytes(), track.read_bytes()) == before
    assert not inside.exists()


@pytest.mark.parametrize("track", GAME_TRACKS)
def test_ten_samples_a_second_without_lanes_reach_99_7_percent(podrace, tmp_path, track):
    recording, trace = tmp_path / "race.podrec", tmp_path / "trace.csv"
    podrace("race", shared(track), "--laps", 3, "--record", recording)
    assert recording.stat().st_size < 8_000_000
    assert podrace("replay", recording, "--trace", trace, "--rate", 10, "--no-lanes")[0] == 0
    status, out, _ = podrace(
        "replay", trace, "--track", shared(track), "--require", 0.997, "--json"
    )
    agreement = json.loads(out)["agreement"]
    assert (status, agreement["order"]["compared"] > 2000) == (0, True)
    for field in ("lap", "checkpoint", "laps", "splits", "total"):
        assert agreement[field]["matched"] == agreement[field]["compared"]
    other = MONZA if track == FOLDBACK else FOLDBACK
    assert "another track" in podrace("replay", trace, "--track", shared(other))[2]


def test_only_a_ghost_has_runs(podrace, raced):
    status, _, errors = podrace("replay", raced[0], "--run", 2)
    assert status == 2
    assert "is a recording, and only a ghost has runs" in errors
