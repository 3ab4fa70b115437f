import copy
import random
from functools import cache

import numpy as np
import pytest

from podrace.files.read_track import read_track
from podrace.files.track_file import END_OF_CHAIN, EventType, StoredEvent, StoredLink, StoredNode
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.track.choices import Difficulty
from podrace.track.course import (
    CHECKPOINT,
    CHECKPOINT_BACKWARDS,
    DISABLED_LANE,
    LAP_LINE,
    LAP_LINE_BACKWARDS,
    NEW_SECTION,
)
from podrace.track.geometry import in_units

from helpers import sketch as sketches
from helpers.shared import FOLDBACK, GAME_TRACKS, RACEABLE_ODDITIES, SMALL, SPA, SUZUKA, shared
from helpers.sketch import decoded, sketch, straight


@cache
def stored(name):
    return read_track(shared(name))


def one_course(name):
    """A copy of a shared track, with only its first course, to rewrite."""
    file = copy.copy(stored(name))
    direction = copy.copy(file.directions[0])
    direction.paths = [None, copy.deepcopy(direction.paths[1]), None]
    direction.gates = copy.deepcopy(direction.gates)
    file.directions = [direction]
    return file, direction.paths[1]


@cache
def original(name):
    return decoded(one_course(name)[0]).course()


def chains(course, gate):
    quad, events = course.gates.quads[gate], course.gates.events.tolist()
    runs = (quad.along_first, quad.along_count), (quad.against_first, quad.against_count)
    return [events[first : first + count] for first, count in runs]


@pytest.mark.parametrize("name", GAME_TRACKS + RACEABLE_ODDITIES)
def test_shared_tracks_decode_to_consistent_graphs(name):
    track = decoded(stored(name))
    for course in (track.course(way, level) for way in (False, True) for level in Difficulty):
        paths, lanes = course.paths, course.lanes
        assert course.gates.checkpoints == 3
        assert not (lanes.lanes["constraint"][paths.links["lane"]] & DISABLED_LANE).any()
        started = course.gates.events[course.gates.events["action"] == NEW_SECTION]["number"]
        assert sorted(started) == list(range(len(lanes.sections)))
        for link in paths.links:
            points = paths.points[link.first_point : link.first_point + link.point_count]
            ends = in_units(paths.nodes[[link.start_node, link.end_node]])
            assert (np.diff(points["value"]) < 0).all()
            assert np.linalg.norm(in_units(points)[[0, -1]] - ends, axis=1).max() < 15


def test_values_measure_the_distance_to_the_line():
    paths = original(SUZUKA).paths
    to_go = np.cumsum(np.linalg.norm(np.diff(in_units(paths.points), axis=0), axis=1)[::-1])[::-1]
    assert paths.points["value"][:-1] / ONE == pytest.approx(to_go + 6, rel=0.03)
    assert paths.lap_length / ONE == pytest.approx(to_go[0] + 12, rel=0.03)


NAMINGS = {
    "running from 0": lambda running, section, lane: running,
    "running from 1": lambda running, section, lane: running + 1,
    "in the section from 0": lambda running, section, lane: lane,
    "in the section from 1": lambda running, section, lane: lane + 1,
    "section high": lambda running, section, lane: section << 16 | lane,
    "section high, from 1": lambda running, section, lane: section + 1 << 16 | lane + 1,
    "lane high": lambda running, section, lane: lane << 16 | section,
    "bytes": lambda running, section, lane: section << 8 | lane + 1,
}


@pytest.mark.parametrize("measured", ["alike", 0, 1, "in the section from 0"])
@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize(("name", "base"), [(FOLDBACK, 1), (SMALL, 0)])
def test_every_way_of_naming_lanes_gives_the_same_course(name, base, naming, measured):
    file, paths = one_course(name)
    places = [(s, n) for s, section in enumerate(paths.sections) for n in range(len(section))]

    def renamed(number, way):
        return NAMINGS[way](number - base, *places[number - base])

    for link in paths.links:
        if measured in (0, 1):
            link.measured_lane = link.lanes.index(link.measured_lane) + measured
        else:
            way = naming if measured == "alike" else measured
            link.measured_lane = renamed(link.measured_lane, way)
        link.lanes = [renamed(number, naming) for number in link.lanes]
    course = decoded(file).course()
    assert course.paths.points.tobytes() == original(name).paths.points.tobytes()
    assert course.lanes.lanes.tobytes() == original(name).lanes.lanes.tobytes()


@pytest.mark.parametrize("repeated", [0, 7, -1])
def test_repeated_lane_points_are_dropped(repeated):
    def with_repeat(rows):
        return np.insert(rows, repeated, rows[repeated], axis=0)

    file, paths = one_course(FOLDBACK)
    runs, first = [], 0
    for section in paths.sections:
        for index, lane in enumerate(section):
            runs.append(with_repeat(paths.positions[lane.first_position :][: lane.position_count]))
            section[index] = lane._replace(first_position=first, position_count=len(runs[-1]))
            first += len(runs[-1])
    paths.positions = np.concatenate(runs)
    for link in paths.links:
        link.values = with_repeat(link.values)
    course, before = decoded(file).course(), original(FOLDBACK)
    assert course.paths.points.tobytes() == before.paths.points.tobytes()
    assert course.lanes.lanes.tobytes() == before.lanes.lanes.tobytes()
    assert course.lanes.lane_points.tobytes() == before.lanes.lane_points.tobytes()


@pytest.mark.parametrize(
    ("cut", "shared_points"), [(1, 0), (2, 0), (20, 0), (46, 0), (20, 1), (20, 3)]
)
def test_a_link_may_cover_part_of_a_lane(cut, shared_points):
    file, paths = one_course(SPA)
    link, before = paths.links[2], original(SPA).paths
    middle = in_units(before.points)[before.links[2].first_point + cut - 1 :][:2].mean(axis=0)
    paths.nodes.append(StoredNode(middle, 0, [len(paths.links) + 1], [3]))
    paths.nodes[link.end_node - 1].in_links = [len(paths.links) + 1]
    rest = link.values[cut:]
    paths.links.append(
        StoredLink(len(paths.nodes), link.end_node, link.lanes, link.measured_lane, rest)
    )
    link.end_node, link.values = len(paths.nodes), link.values[: cut + shared_points]
    course = decoded(file).course()
    fields = ["value", "x", "y", "z"]
    assert sorted(course.paths.points[fields].tolist()) == sorted(before.points[fields].tolist())
    assert course.paths.points[course.lanes.lanes[24].entry].value == link.values[0] * ONE


def test_chains_are_exchanged_if_the_lanes_cross_the_line_backwards():
    file, _ = one_course(SMALL)
    for gate in file.directions[0].gates:
        gate.normal = -gate.normal
    track = decoded(file)
    assert chains(track.course(), 0) == chains(original(SMALL), 0)[::-1]
    assert track.course().gates.checkpoints == 3
    assert track.readings["positive crossing"] == ["against the normal"]


def test_gates_are_numbered_by_the_paths_not_by_their_order_in_the_file():
    file, _ = one_course(FOLDBACK)
    file.directions[0].gates.reverse()
    course = decoded(file).course()
    assert [chains(course, 11 - n) for n in range(12)] == [
        chains(original(FOLDBACK), n) for n in range(12)
    ]


def test_gates_on_parallel_branches_are_one_checkpoint():
    side_road = straight(100, 300, y=50)._replace(start=(100, 0), end=(300, 0))
    ways = straight(0, 100), straight(100, 300), side_road, straight(300, 500)
    file = sketch(*ways, gates=dict.fromkeys([400, 200, 220, 50], sketches.CHECKPOINT))
    file.directions[0].gates[3].corners[:, 1] += 50
    course = decoded(file).course()
    assert [chains(course, gate)[0][0][1] for gate in range(1, 5)] == [3, 2, 2, 1]
    assert course.paths.legs["lowest"][:3].tolist() == [955 * ONE, 805 * ONE, 605 * ONE]


@pytest.mark.parametrize(
    "bridge", [[(-1, y, 6) for y in (0, 10, 20)], [(x, 0, 6) for x in (1, -9)]]
)
def test_a_road_just_above_a_gate_is_not_taken_for_its_own(bridge):
    track = decoded(sketch(straight(0, 200), sketches.Way(bridge[0], bridge, bridge[-1], 700)))
    assert chains(track.course(), 0)[0] == [(LAP_LINE, 0), (NEW_SECTION, 0)]


def test_event_names_become_actions():
    course = sketches.course_of(straight(0, 200), gates={100: sketches.CHECKPOINT})
    assert chains(course, 0) == [[(LAP_LINE, 0), (NEW_SECTION, 0)], [(LAP_LINE_BACKWARDS, 0)]]
    assert chains(course, 1) == [[(CHECKPOINT, 1)], [(CHECKPOINT_BACKWARDS, 1)]]


def test_macros_are_expanded_cycles_end_and_other_events_are_skipped():
    file = sketch(straight(0, 200))
    file.event_types += [EventType("MACRO", (b"\1\0\0\0",)), EventType("Son Source")]
    file.macros = [END_OF_CHAIN, 0]
    file.macro_events = [StoredEvent(4, 0, 1), StoredEvent(5, 0, 0)]
    events = file.directions[0].events
    events[:2] = StoredEvent(6, 0, 1), StoredEvent(5, 0, len(events))
    events += [StoredEvent(0, 0, len(events) + 1), StoredEvent(0, 0, 0)]
    track = decoded(file)
    assert chains(track.course(), 0)[0] == [(NEW_SECTION, 0), (LAP_LINE, 0)]
    assert track.skipped_events == ["Son Source"]


def test_the_road_is_measured_to_its_walls():
    points = original(FOLDBACK).paths.points[:40]
    assert (points["left"] + points["right"]) / ONE == pytest.approx(40, abs=0.1)
    assert (points["y"] + points["left"]) / ONE == pytest.approx(-2, abs=0.1)


def set_link(**changes):
    return lambda direction: vars(direction.paths[1].links[3]).update(changes)


def same_path_points(course, name):
    fields = ["value", "x", "y", "z"]
    return course.paths.points[fields].tolist() == original(name).paths.points[fields].tolist()


@pytest.mark.parametrize(
    "damage",
    [set_link(measured_lane=999), set_link(lanes=[999]), set_link(lanes=[-5], measured_lane=-5)],
)
def test_a_link_that_misnames_its_lanes_goes_by_its_geometry(damage):
    file, _ = one_course(SPA)
    damage(file.directions[0])
    track = decoded(file)
    assert same_path_points(track.course(), SPA)
    assert track.assumptions == [
        "link 3 does not fit its lanes, and goes by its geometry (forward normal)"
    ]


def test_lanes_named_in_a_way_that_we_do_not_know_are_found_by_geometry():
    file, paths = one_course(SPA)
    for link in paths.links:
        link.lanes, link.measured_lane = [0x500000 + 16 * n for n in link.lanes], -1
    track = decoded(file)
    assert track.course().paths.points["value"].tolist() == (
        original(SPA).paths.points["value"].tolist()
    )
    assert "geometry" in track.readings["a link's lanes"][0]


def test_values_that_fit_no_lane_are_spread_over_the_links_own():
    file, paths = one_course(SMALL)
    paths.links[3].values = np.linspace(*paths.links[3].values[[0, -1]], 500)
    points, before = decoded(file).course().paths.points, original(SMALL).paths.points
    assert points["value"] / ONE == pytest.approx(before["value"] / ONE, abs=3)


def test_a_link_may_list_a_disabled_lane():
    track = decoded(stored("quirks/FLAGGED.BL4"))
    course, intact = (t.course(False, "hard") for t in (track, decoded(stored(SMALL))))
    assert course.paths.points.tobytes() == intact.paths.points.tobytes()
    assert (track.assumptions, track.unusable_paths) == ([], [])


def test_nodes_may_stand_far_from_their_lanes():
    file, paths = one_course(SMALL)
    for node in paths.nodes:
        node.position[2] += 200
    assert same_path_points(decoded(file).course(), SMALL)


def test_a_section_of_disabled_lanes_is_opened_only_if_a_lap_needs_it():
    turn_off = straight(100, 200, y=50)._replace(start=(100, 0))
    side_road = straight(200, 300, y=50)._replace(end=(300, 0))
    file = sketch(straight(0, 100), straight(100, 300), turn_off, side_road, straight(300, 500))
    for section, disabled in ((2, 1), (0, 0)):
        for lanes in (paths.sections[section] for paths in file.directions[0].paths):
            lanes[:] = [lane._replace(constraint=DISABLED_LANE) for lane in lanes]
        lanes = decoded(file).course().lanes.lanes
        assert np.count_nonzero(lanes["constraint"] & DISABLED_LANE) == disabled


def test_the_nodes_own_lists_are_not_needed():
    file, paths = one_course(SMALL)
    paths.nodes[2].out_links = [77]
    assert same_path_points(decoded(file).course(), SMALL)


@pytest.mark.parametrize("changes", [{"end_node": 0}, {"values": np.zeros(0)}])
def test_a_senseless_link_costs_its_branch_or_else_its_difficulty(changes):
    file, paths = one_course(FOLDBACK)
    file.directions[0].paths[2] = stored(FOLDBACK).directions[0].paths[2]
    fork = next(node for node in paths.nodes if len(node.out_links) > 1)
    vars(paths.links[fork.out_links[1] - 1]).update(changes)
    track = decoded(file)
    assert len(track.course().paths.links) == len(paths.links) - 1
    assert "so it is left out (forward normal)" in track.assumptions[0]
    vars(paths.links[fork.out_links[0] - 1]).update(changes)
    track = decoded(file)
    assert track.course() is track.course(False, "hard")
    assert track.unusable_paths[0].endswith("a lap needs it; those of hard are used")


def test_a_player_can_drive_where_no_race_paths_make_sense():
    file, paths = one_course(SMALL)
    paths.positions = np.zeros((9, 3))
    track = decoded(file)
    assert (len(track.course().paths.links), track.course().gates.checkpoints) == (0, 3)
    assert track.unusable_paths[0].startswith("forward normal: no lane joins the nodes of link 0")


def test_a_grid_slot_without_axes_faces_as_the_others_do():
    file, _ = one_course(SMALL)
    intact = file.directions[0].grid
    file.directions[0].grid = grid = intact.copy()
    grid[0, 1:], grid[3, 2] = 0, 0
    assert decoded(file).direction().grid == pytest.approx(intact, abs=0.1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: setattr(d, "gates", d.gates[1:]), "no gate is a lap line"),
        (lambda d: setattr(d, "grid", d.grid[:0]), "no starting grid"),
    ],
)
def test_a_direction_that_makes_no_sense_is_refused_with_the_place_named(damage, cause):
    file, _ = one_course(SMALL)
    damage(file.directions[0])
    with pytest.raises(InputError, match=rf"sketch\.BL4: .*forward direction: .*{cause}"):
        decoded(file).course()


def test_an_oem_track_has_surfaces_but_cannot_be_raced():
    track = decoded(stored("oddities/OEM.BL4"))
    assert len(track.surfaces.road.corners) > 0
    assert not track.skipped_events
    with pytest.raises(InputError, match="OEM track does not name its events"):
        track.course()


def test_without_race_paths_the_file_lists_the_checkpoints():
    course = decoded(stored("oddities/NOPATHS.BL4")).course(reverse=True)
    events = course.gates.events
    assert len(course.paths.points) == 0
    assert sorted(events[events["action"] == CHECKPOINT]["number"]) == [1, 2, 3]


def test_an_oem_track_is_raced_if_its_gates_confirm_the_numbers():
    oem, retail = decoded(stored("quirks/OEMRACE.BL4")), decoded(stored(SMALL))
    assert np.array_equal(oem.course().gates.events, retail.course().gates.events)
    assert "inferred numbers" in oem.assumptions[0]


@pytest.mark.parametrize(("moved", "cause"), [(slice(1), "event 25"), (slice(1, None), "event 36")])
def test_an_oem_track_whose_gates_stand_elsewhere_is_refused(moved, cause):
    file = copy.deepcopy(stored("quirks/OEMRACE.BL4"))
    for gate in file.directions[0].gates[moved]:
        gate.corners = gate.corners + 3000
    with pytest.raises(InputError, match=cause):
        decoded(file).course()


def test_a_stray_troncon_costs_only_its_gate():
    stray, sound = decoded(stored("quirks/STRAY.BL4")), decoded(stored(SMALL))
    assert np.array_equal(stray.course().gates.events, sound.course().gates.events)
    assert "gate 8, a Troncon where no lane begins" in stray.assumptions[0]


def test_a_broken_chain_keeps_what_comes_before_the_break():
    file = sketch(straight(0, 200))
    events = file.directions[0].events
    events[1] = events[1]._replace(next=999)
    track = decoded(file)
    assert chains(track.course(), 0)[0] == [(LAP_LINE, 0), (NEW_SECTION, 0)]
    assert "names event 999" in track.assumptions[0]


def damage_paths(paths, rng):
    link, section = rng.choice(paths.links), rng.choice(paths.sections)
    number, lane = rng.choice([-1, 0, 1, 2, 7, 40, 1 << 16]), rng.randrange(len(section))
    match rng.randrange(6):
        case 0:
            setattr(link, rng.choice(["start_node", "end_node", "measured_lane"]), number)
        case 1:
            link.lanes = [*link.lanes[: rng.randrange(9)], number]
        case 2:
            link.values = link.values[: rng.randrange(30)]
        case 3:
            section[lane] = section[lane]._replace(**{rng.choice(section[lane]._fields): number})
        case 4:
            section[:] = [lane._replace(constraint=DISABLED_LANE) for lane in section]
        case 5:
            rng.choice(paths.nodes).position[0] += number


@pytest.mark.parametrize("seed", range(30))
def test_damaged_race_paths_never_cost_the_direction(seed):
    rng = random.Random(seed)
    file, paths = one_course(rng.choice([SMALL, FOLDBACK]))
    for _ in range(rng.randint(1, 4)):
        damage_paths(paths, rng)
    track = decoded(file)
    links, lanes = track.course().paths.links, track.course().lanes.lanes
    assert (len(links) == 0) == bool(track.unusable_paths)
    assert (links["point_count"] > 0).all() and (lanes["point_count"][links["lane"]] > 0).all()
    assert (lanes["entry"] < len(track.course().paths.points)).all()
