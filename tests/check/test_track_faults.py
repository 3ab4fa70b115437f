import copy

import numpy as np
import pytest

from podrace.check.track_check import track_faults
from podrace.files.read_track import read_track
from podrace.files.scenery import ROAD, WALL
from podrace.files.track_file import StoredNode
from podrace.track.decode.decoder import decode_track

from helpers.shared import FOLDBACK, GAME_TRACKS, shared
from helpers.tracks import FIGURE_OF_EIGHT, FORK_AND_PIT, JUMP, built_track

EASY_FORWARD, PATHLESS = "(forward easy)", "(forward normal/hard)"
ALL_FORWARD = "(forward easy/normal/hard)"
ROUGH = ("STAIRS", "STAIRS2", "LEAP", "DROP", "WALLFLOR", "TWOWAY", "CROSSING")


@pytest.fixture(scope="module")
def intact():
    return read_track(shared(FOLDBACK))


@pytest.fixture
def track(intact):
    """One course is enough to damage, and six times as quick."""
    track = copy.deepcopy(intact)
    del track.directions[1]
    track.directions[0].paths[1:] = [None, None]
    return track


def faults(track):
    return [str(fault) for fault in track_faults(decode_track(track, "t", "t"))]


def lane_points(track, section, lane):
    paths = track.directions[0].paths[0]
    _, first, count, _ = paths.sections[section][lane]
    return paths.positions[first : first + count]


def remove_faces(track, bit, x_from, x_to):
    for mesh in (sector.mesh for sector in track.scenery.sectors):
        x = mesh.vertices[mesh.corners[:, :3], 0].mean(axis=1)
        mesh.properties[(x_from < x) & (x < x_to)] &= ~bit


@pytest.mark.parametrize(
    "text", [FORK_AND_PIT, FIGURE_OF_EIGHT, JUMP], ids=["fork", "bridge", "jump"]
)
def test_forks_bridges_and_jumps_are_no_faults(text):
    assert track_faults(built_track(text)) == []


@pytest.mark.parametrize("rise", [0.0625, 3, 5000])
def test_a_value_that_rises(track, rise):
    values = track.directions[0].paths[0].links[-2].values
    values[10] = values[9] + rise
    assert faults(track) == [f"value rises: link 12, point 10, by {rise:.3g} {EASY_FORWARD}"]


def test_a_value_that_rises_at_a_node(track):
    track.directions[0].paths[0].links[1].values += 20
    (fault,) = faults(track)
    assert fault.startswith("value rises: link 1, point 0, by 7.7")


def test_an_unreachable_link(track):
    paths = track.directions[0].paths[0]
    fork = next(node for node in paths.nodes if len(node.out_links) > 1)
    branch = fork.out_links.pop()
    paths.nodes.append(StoredNode(fork.position, fork.value, [branch], []))
    paths.links[branch - 1].start_node = len(paths.nodes)
    expected = f"unreachable link: nothing leads from the lap line to link {branch - 1}"
    assert faults(track) == [f"{expected} {EASY_FORWARD}"]


def test_a_dead_end(track):
    paths = track.directions[0].paths[0]
    merge = next(node for node in paths.nodes if len(node.in_links) > 1)
    branch = merge.in_links.pop()
    paths.nodes.append(StoredNode(merge.position, merge.value, [], [branch]))
    paths.links[branch - 1].end_node = len(paths.nodes)
    expected = f"dead end: nothing leads from link {branch - 1} to the lap line"
    assert faults(track) == [f"{expected} {EASY_FORWARD}"]


@pytest.mark.parametrize("shift", [(0, 0, 8), (0, 0, -5), (0, -70, 60)])
def test_a_lane_off_the_road(track, shift):
    lane_points(track, 0, 2)[10:13] += shift
    assert faults(track) == [
        f"lane off the road: section 0, lane 2, points 10 to 12 {EASY_FORWARD}"
    ]


def test_a_lane_just_off_an_unfenced_edge_is_no_jump(track):
    remove_faces(track, WALL, -np.inf, np.inf)
    points = lane_points(track, 0, 2)
    points[:, 1] = -41.5
    points[10:13, 1] = -42.5
    assert faults(track) == [
        f"lane off the road: section 0, lane 2, points 10 to 12 {EASY_FORWARD}"
    ]


@pytest.mark.parametrize("end", [112, 140, 300])
def test_a_hole_with_no_ramp_is_no_jump(track, end):
    remove_faces(track, ROAD, 100, end)
    assert faults(track)[0].startswith("lane off the road: section 0, lane 1, point")


def test_a_lane_through_a_wall(track):
    lane_points(track, 0, 2)[20, 1] = 20  # on the opposite carriageway
    assert faults(track) == [
        f"lane through a wall: section 0, lane 2, after point 19 {EASY_FORWARD}"
    ]


@pytest.mark.parametrize(
    ("gate", "role"), [(0, "the lap line"), (3, "a checkpoint"), (1, "its start")]
)
def test_a_gate_that_some_lanes_miss(track, gate, role):
    corners = track.directions[0].gates[gate].corners
    corners[:2], corners[2:] = (
        [edge[0], edge.mean(axis=0)] for edge in (corners[:2], corners[:1:-1])
    )
    corners[2:] = corners[:1:-1].copy()
    found = faults(track)
    assert all(fault.startswith("gate missed: section") for fault in found)
    named = [
        fault for fault in found if f"section {gate}," in fault and f"gate {gate}, {role}" in fault
    ]
    assert 0 < len(named) < 8


def test_a_checkpoint_that_every_lane_misses(track):
    track.directions[0].gates[3].corners[:, 2] += 30
    expected = f"gate missed: no lane passes through gate 3, a checkpoint {EASY_FORWARD}"
    assert expected in faults(track)
    assert f"gate missed: no road passes through gate 3, a checkpoint {PATHLESS}" in faults(track)


def test_a_checkpoint_that_faces_backwards(track):
    track.directions[0].gates[3].normal *= -1
    assert faults(track) == [f"faces backwards: gate 3, a checkpoint {ALL_FORWARD}"]


@pytest.mark.parametrize("name", [*GAME_TRACKS, *(f"rough/{name}.BL4" for name in ROUGH)])
def test_without_lanes_the_road_shows_a_backward_checkpoint_and_accuses_no_other(name):
    track = read_track(shared(name))
    del track.directions[1:]
    track.directions[0].paths = [None] * 3
    assert faults(track) == []
    gate = track.directions[0].timing_gates[1]
    track.directions[0].gates[gate].normal *= -1
    expected = [f"faces backwards: gate {gate}, a checkpoint {ALL_FORWARD}"]
    is_in_doubt = "TWOWAY" in name or "CROSSING" in name
    assert faults(track) == expected or (is_in_doubt and faults(track) == [])


@pytest.mark.parametrize("slot", [0, 5])
def test_a_grid_slot_that_faces_backwards(track, slot):
    track.directions[0].grid[slot, 1:] *= -1
    assert faults(track) == [f"faces backwards: grid slot {slot} {ALL_FORWARD}"]


def test_a_grid_that_faces_backwards(track):
    track.directions[0].grid[:, 1:] *= -1
    assert faults(track) == [
        *(f"faces backwards: grid slot {slot} {EASY_FORWARD}" for slot in range(8)),
        f"faces backwards: the grid faces away from the lap line {PATHLESS}",
    ]


@pytest.mark.parametrize("name", [*ROUGH, "ONLINE"])
def test_rough_terrain_is_no_fault_but_a_slot_past_the_line_is(name):
    expected = [f"grid slot past the line: slot 0 {ALL_FORWARD}"] * (name == "ONLINE")
    assert faults(read_track(shared(f"rough/{name}.BL4"))) == expected


@pytest.mark.parametrize("name", ["STAIRS", "DROP"])
def test_steps_too_high_to_climb_are_walls(name):
    track = read_track(shared(f"rough/{name}.BL4"))
    direction = track.directions[0]
    direction.paths[1:] = [None, None]
    if name == "DROP":  # driven up the cliff
        for lane in range(len(direction.paths[0].sections[0])):
            lane_points(track, 0, lane)[33:38] = lane_points(track, 0, lane)[37:32:-1].copy()
    else:
        for points in (
            direction.paths[0].positions,
            *(s.mesh.vertices for s in track.scenery.sectors),
        ):
            points[:, 2] *= 3
    assert any(fault.startswith("lane through a wall: section 0") for fault in faults(track))


@pytest.mark.parametrize("shift", [(0, 0, 30), (0, 0, -60), (0, -500, 0)])
def test_a_track_with_no_lanes_on_which_no_lap_can_count(track, shift):
    track.directions[0].paths[0] = None
    assert faults(track) == []
    track.directions[0].gates[0].corners += shift
    assert faults(track) == [
        "gate missed: no road passes through gate 0, the lap line (forward easy/normal/hard)"
    ]


def test_a_grid_slot_in_the_air(track):
    track.directions[0].grid[2, 0, 2] += 5
    track.directions[0].grid[5, 0, 1] -= 100
    assert faults(track) == [
        "grid slot in the air: slot 2 is 5.4 above the road (forward)",
        "grid slot in the air: slot 5 has no road under it (forward)",
    ]
