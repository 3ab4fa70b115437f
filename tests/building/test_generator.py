"""Race paths from solid faces: by a route, and by a track's own gates."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from podrace import InputError, load_track
from podrace.check.track_check import track_faults
from podrace.files.read_track import read_track
from podrace.files.write_track import track_bytes
from podrace.library import load_raceable_track
from podrace.track.course import CHECKPOINT, gate_numbers
from podrace.track.geometry import QUAD_HALVES, UP, in_units, lengths

from helpers.regenerate import raced, rebuilt, rebuilt_at_an_angle, ring
from helpers.rough_tracks import rough_track
from helpers.shared import FOLDBACK, SMALL, shared
from helpers.towns import town

NOPATHS = "oddities/NOPATHS.BL4"


def assert_races_like(new, original):
    unfinished, rescues, lap = raced(new, 2)
    assert unfinished == 0 and rescues <= 1 and 0.9 < lap / raced(original, 2)[2] < 1.05


@pytest.mark.parametrize(
    ("name", "reversible"), [("LEAP", False), ("DROP", False), ("STAIRS", True), ("TWOWAY", True)]
)
def test_a_rough_track_is_found_again_in_its_faces(name, reversible):
    original = load_track(shared(f"rough/{name}.BL4"))
    new, layout = rebuilt_at_an_angle(original, 3)
    assert_races_like(new, original)
    assert track_faults(new) == []
    assert (True in new.directions) == reversible
    assert any("no reverse direction" in note for note in layout.notes) != reversible


def test_a_gap_that_lies_aslant_sends_no_car_swerving():
    assert_races_like(rebuilt_at_an_angle(rough_track(36), 36)[0], rough_track(36))


def test_no_reverse_squeezes_past_the_back_of_a_kicker():
    assert list(rebuilt_at_an_angle(rough_track(66), 66)[0].directions) == [False]


def test_both_of_foldbacks_side_roads_are_forks_and_its_other_carriageway_is_not():
    _, layout = rebuilt_at_an_angle(load_track(shared(FOLDBACK)), 1)
    spans = [layout.main.distance[[branch.start, branch.end]] for branch in layout.branches]
    assert np.abs(np.subtract(spans, [(560, 1030), (3275, 3655)])).max() < 60


def test_a_street_driven_out_and_back_has_a_side_each_way_and_a_checkpoint_at_its_end():
    track, layout = rebuilt(*town(6))
    main = layout.main
    [(start, end)] = layout.loops
    assert track_faults(track) == []
    gates = track.course().gates
    centres = in_units(gates.quads[list(gate_numbers(gates, CHECKPOINT))], "corner_").mean(axis=1)
    assert np.hypot(*(centres[:, :2] - main.plan[(start + end) // 2]).T).min() < 70
    out, back = main.line()[start - 120 : start - 60], main.line()[end:]
    assert lengths(out[:, None] - back).min() > 30
    assert [raced(track, 2, reverse=reverse)[:2] for reverse in (False, True)] == [(0, 0)] * 2


def test_a_roof_nearer_to_the_route_than_the_road_is_not_driven():
    corners, route = ring()
    roof = corners.reshape(-1, 6, 3, 3)[[*range(-6, 12)], 2:4].reshape(-1, 3, 3) + 7 * UP
    _, layout = rebuilt(np.concatenate([corners, roof]), route + 6 * UP)
    assert layout.main.height.max() < 4.5


def test_a_wall_across_the_road_is_named_with_its_place():
    corners, route = ring()
    right, left = corners[6 * 20 + 2, 0], corners[6 * 20 + 3, 2]
    wall = np.array([right - UP, left - UP, left + 5 * UP, right + 5 * UP])[QUAD_HALVES]
    with pytest.raises(InputError, match=r"from the route's point 3 .* point 4 .* ends at") as stop:
        rebuilt(np.concatenate([corners, wall]), route)
    place = json.loads("[" + stop.value.cause.split("ends at (")[1].split(")")[0] + "]")
    assert lengths(place - (right + left) / 2) < 18


@pytest.mark.parametrize(
    ("moved", "words"),
    [(30 * UP, "over 10 units from the nearest floor"), ([500, 0, 0], "not over any floor")],
)
def test_a_route_that_misses_the_mesh_is_refused(moved, words):
    corners, route = ring()
    with pytest.raises(InputError, match=words):
        rebuilt(corners, route + moved)


def test_one_stray_point_is_left_out_and_reported():
    corners, route = ring()
    route[3] *= 1.4
    [note] = rebuilt(corners, route)[1].notes
    assert "point 4" in note and "is not on the lap" in note


@pytest.mark.parametrize("command", [["race"], ["batch", "--races", "1"]])
def test_a_track_without_paths_is_raced_and_not_changed(podrace, tmp_path, command):
    path = shutil.copyfile(shared(NOPATHS), tmp_path / "FAN.BL4")
    status, _, errors = podrace(*command, path, "--laps", 1, "--json")
    assert status == 0 and "generated from its gates" in errors
    assert path.read_bytes() == shared(NOPATHS).read_bytes()


def test_generated_paths_are_cached_and_as_good_as_the_tracks_own(monkeypatch):
    track = load_raceable_track(shared(NOPATHS))
    assert_races_like(track, load_track(shared(SMALL)))
    assert track_faults(track) == []
    monkeypatch.delattr("podrace.workshop.generator.generate.generated_direction")
    again = load_raceable_track(shared(NOPATHS))
    assert np.array_equal(again.course(True).paths.points, track.course(True).paths.points)


@pytest.mark.parametrize("reverse", [False, True])
def test_only_the_way_that_is_raced_is_given_paths(reverse):
    track = load_raceable_track(shared(NOPATHS), ways=[reverse])
    assert len(track.course(reverse).paths.links) and not len(track.course(not reverse).paths.links)


@pytest.mark.parametrize("oddity", ["turned", "shuffled", "lap line only"])
def test_paths_are_made_however_the_gates_are_stored(tmp_path, oddity):
    file = read_track(shared(NOPATHS))
    file.directions = [own] = file.directions[:1]
    order = np.random.default_rng(1).permutation(len(own.gates)).tolist()
    if oddity == "turned":
        own.gates = [replace(gate, normal=-gate.normal) for gate in own.gates]
    elif oddity == "shuffled":
        own.gates = [own.gates[number] for number in order]
        own.timing_gates = [order.index(number) for number in own.timing_gates]
    else:
        own.gates, own.timing_gates = [own.gates[own.timing_gates[0]]], [0]
    (tmp_path / "T.BL4").write_bytes(track_bytes(file))
    assert_races_like(load_raceable_track(tmp_path / "T.BL4"), load_track(shared(SMALL)))


def test_a_track_with_no_way_round_says_why_it_has_no_paths(podrace, tmp_path):
    file = read_track(shared(NOPATHS))
    for sector in file.scenery.sectors[::2]:
        sector.collidable = False
    (tmp_path / "T.BL4").write_bytes(track_bytes(file))
    status, _, errors = podrace("race", tmp_path / "T.BL4")
    assert status == 2 and "none could be made" in errors and "gate" in errors


def test_the_limit_on_a_lap_holds_for_the_road_and_not_for_the_zigzag_that_found_it(monkeypatch):
    def lap_within(limit):
        for module in ("layout.stations", "generator.generate"):
            monkeypatch.setattr(f"podrace.workshop.{module}.LONGEST_LAP", limit)
        return rebuilt(*ring())[1].main.length

    length = lap_within(32_000)
    assert lap_within(int(length) + 5) == length
    with pytest.raises(InputError, match=f"the lap is {np.ceil(length):,.0f} units long"):
        lap_within(int(length) - 1)
