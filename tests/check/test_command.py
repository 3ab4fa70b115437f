import json

import pytest

from podrace.files.container import open_container, seal_container
from podrace.files.read_track import read_track
from podrace.files.scenery import ROAD, WALL
from podrace.files.track_file import EventType, StoredEvent
from podrace.files.write_track import track_bytes
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.games import GHOST, SLAB, put, small_game
from helpers.shared import SMALL, shared


@pytest.fixture
def check(podrace):
    def run(*arguments):
        status, output, _ = podrace("check", *arguments, "--json")
        return status, {report["file"]: report for report in json.loads(output)["files"]}

    return run


def finishers(report):
    return [sorted(race["finished"]) for race in report["races"]]


def test_the_shared_game_is_clean_and_its_json_gives_nothing_away(podrace):
    status, output, _ = podrace("check", shared("game"), "--json")
    assert (status, json.loads(output)["clean"]) == (0, True)
    files = {report["file"]: report for report in json.loads(output)["files"]}
    assert len(files) == 10
    assert all(finishers(r) == [list(range(8))] * 2 for r in files.values() if r["kind"] == "track")
    counts = {"layout": 4, "release": "retail", "lap_length": 6415, "sections": 12, "drivers": 7}
    assert counts.items() <= files["FOLDBACK.BL4"].items()
    assert files["FOLDBACK.BL4"]["readings"]["a driver's car"] == ["a position in the list, from 1"]
    assert files["FOLDBACK.GHT"]["readings"] == {
        "a ghost's track": ["a position in the list, from 0"],
        "a ghost's direction": ["forward"],
        "a ghost's first time": ["lap 1"],
        "a ghost's splits": ["durations"],
    }
    assert not any(private in output for private in ("/", "shared", "Basalt", "TEST RUN", "Slab"))


def test_with_no_game_the_built_in_tracks_are_checked_and_clean(check):
    status, files = check()
    assert (status, len(files)) == (0, len(BUILTIN_TRACKS))
    assert all(finishers(report) == [list(range(8))] * 2 for report in files.values())


def test_one_bad_file_does_not_stop_the_rest_on_any_number_of_cores(check, tmp_path):
    binary = small_game(tmp_path / "Home of Alice")
    for name in ("CIRCUITS/bad.bl4", "CIRCUITS/zbad.bl4", "voitures/bad.bv4", "../bad.ght"):
        put(binary / name, b"bad")
    put(binary / "CIRCUITS/more.bl9", shared("oddities/SMALL.BL9").read_bytes())
    put(binary / "../elsewhere.ght", shared(GHOST).read_bytes())
    status, files = check(binary, "--jobs", 1)
    assert status == 1
    faulty = {
        name: report["faults"][0]["kind"] for name, report in files.items() if report["faults"]
    }
    assert faulty == dict.fromkeys(["bad.bl4", "zbad.bl4", "bad.bv4", "bad.ght"], "unreadable")
    assert finishers(files["more.bl9"]) == [list(range(8))] * 2
    assert "does not lie on" in files["elsewhere.ght"]["notes"][0]
    assert "Alice" not in json.dumps(files)
    assert check(binary, "--jobs", 2) == (status, files)


def test_a_track_is_checked_again_only_once_it_or_its_cars_change(check, tmp_path, monkeypatch):
    binary = small_game(tmp_path)
    first = check(binary)
    monkeypatch.setattr("podrace.check.track_check.track_faults", lambda track: {}[0])
    assert check(binary) == first
    for path, content in (("CIRCUITS/Loop.Bl4", "quirks/RAWSKY.BL4"), ("voitures/Dart.bv4", SLAB)):
        intact = (binary / path).read_bytes()
        put(binary / path, shared(content).read_bytes())
        assert check(binary)[1]["Loop.Bl4"]["faults"][0]["kind"] == "bug in podrace"
        put(binary / path, intact)


def test_every_quirk_races_and_what_was_assumed_is_said(check):
    status, files = check(shared("quirks"))
    tracks = [report for report in files.values() if report["kind"] == "track"]
    assert (status, len(tracks)) == (0, 8)
    assert all(finishers(report)[0] == list(range(8)) for report in tracks)
    assert files["STRAY.BL4"]["notes"][0].startswith("assumed: gate 8")
    assert files["UPRIGHT.BV4"]["readings"] == {"a car's roof": ["towards +Z"]}


def test_a_part_that_is_lost_is_a_fault_and_the_rest_races(check, tmp_path):
    container = open_container(shared(SMALL).read_bytes(), shared(SMALL), "track")
    payload, at = bytearray(container.payload), container.offsets[3]
    payload[at : at + 600] = b"\x7f" * 600
    path = put(tmp_path / "t.bl4", seal_container(container._replace(payload=payload)))
    report = check(path)[1]["t.bl4"]
    assert [fault["kind"] for fault in report["faults"]] == ["unreadable"]
    assert finishers(report) == [list(range(8))]


def test_a_bug_of_ours_is_reported_and_does_not_stop_the_rest(check, tmp_path, monkeypatch):
    monkeypatch.setenv("PODRACE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("podrace.check.track_check.track_faults", lambda track: {}[track.source])
    status, files = check(small_game(tmp_path))
    (fault,) = files["Loop.Bl4"]["faults"]
    assert (status, fault["kind"], files["SLAB.BV4"]["faults"]) == (1, "bug in podrace", [])
    assert fault["detail"].startswith("KeyError at ") and "track_check.py:" in fault["detail"]
    assert "/" not in fault["detail"]


def test_what_cannot_be_raced_by_its_nature_is_noted_and_no_fault(check):
    status, files = check(shared("oddities"))
    assert (status, len(files)) == (0, 6)
    assert any("cannot be raced in the forward" in note for note in files["OEM.BL4"]["notes"])
    assert "has no race paths" in files["NOPATHS.BL4"]["notes"][0]
    assert files["ARCADE.BL4"]["release"] == "arcade"


def test_the_table_says_who_finished_and_keeps_names_inert(podrace, tmp_path):
    track = read_track(shared(SMALL))
    events, gate = track.directions[0].events, track.directions[0].gates[1]
    track.event_types.append(EventType("Son\x1b[2J"))
    events.append(StoredEvent(len(track.event_types) - 1, 0, gate.positive_chain))
    gate.positive_chain = len(events) - 1
    status, output, _ = podrace("check", put(tmp_path / "[bold]t.bl4", track_bytes(track)))
    assert status == 0
    assert output.splitlines()[1].split()[:3] == ["[bold]t.bl4", "4", "retail"]
    assert all(
        text in output for text in ("8/8 8/8", "Grès", "Son\\x1b[2J", "No faults in 1 file.")
    )


def test_a_track_that_nobody_can_finish_names_each_kind_of_fault(podrace, tmp_path):
    track = read_track(shared(SMALL))
    for sector in track.scenery.sectors[1:]:
        sector.mesh.properties &= ~(ROAD | WALL)
    track.directions[1].paths[2].links[3].start_node = 99
    status, output, _ = podrace("check", put(tmp_path / "t.bl4", track_bytes(track)))
    assert status == 1
    assert "FAULT lane off the road: section" in output
    assert "FAULT unfinished: cars that did not finish a lap: 0, 1, 2" in output
    assert "unusable race paths: reverse hard: no lane joins the nodes of link 3" in output
    assert output.splitlines()[1].endswith(" 0/8 0/8")


def test_notices_beside_the_json_name_no_folder(podrace, tmp_path):
    binary = small_game(tmp_path / "Home of Alice")
    put(binary / "voitures/bad.bv4", b"bad"), put(binary / "scripts/Circuits.bin", b"bad")
    _, output, errors = podrace("check", binary, "--json")
    assert "bad.bv4" in errors and "Circuits.bin" in errors
    assert "Alice" not in output + errors


def test_a_single_car_or_ghost_is_listed(podrace):
    assert "Slab: acceleration 60" in podrace("check", shared(SLAB))[1]
    assert "FOLDBACK.BL4" in podrace("check", shared(GHOST))[1]


@pytest.mark.parametrize("name", ["absent.bl4", "absent.ght", "junk.bv4", "junk.txt", "empty"])
def test_input_that_cannot_be_used_exits_with_2(podrace, tmp_path, name):
    (tmp_path / "empty").mkdir()
    put(tmp_path / "junk.bv4", b"junk"), put(tmp_path / "junk.txt", b"junk")
    status, output, errors = podrace("check", tmp_path / name, "--json")
    assert (status, output) == (2, "")
    assert errors.startswith(f"podrace: {tmp_path / name}: ")
