import re
from pathlib import Path

import numpy as np
import pytest

from podrace.check.track_check import track_faults
from podrace.files.scenery import VISIBLE
from podrace.sim.entrants import Entrant
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.sim.state import FrameLog
from podrace.track.course import PIT_LANE, RECOVERY_LANE
from podrace.track.decode.decoder import decode_track
from podrace.track.geometry import first_hits
from podrace.workshop.builder import build_text
from podrace.workshop.builtin.bodywork import builtin_cars

from helpers.audit import audit, height_above_road, lane_lines, middle_line
from helpers.random_tracks import random_description
from helpers.tracks import FIGURE_OF_EIGHT, FORK_AND_PIT, JUMP, OVAL, built_track

MANUAL = (Path(__file__).parents[2] / "docs/tracks.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
SOUND = {
    "fork": FORK_AND_PIT,
    "eight": FIGURE_OF_EIGHT,
    "shortest": "width = 12\n" + OVAL.replace("220", "38").replace("140", "50"),
    "first example": EXAMPLES[0],
    "second example": EXAMPLES[1],
    **{f"random {seed}": random_description(seed) for seed in (2, 7, 13, 21, 24)},
}


def road_height(text, x, y, near=0.0):
    points = np.array([[x, y, near]], float)
    return near - height_above_road(built_track(text).surfaces.road, points, reach=6)[0]


@pytest.mark.parametrize("name", SOUND)
def test_a_built_track_is_sound(name):
    file = build_text(SOUND[name])
    audit(file)
    assert track_faults(decode_track(file, name, name)) == []


def test_corners_are_rounded_with_the_largest_radius_that_fits():
    paths = build_text(OVAL).directions[0].paths[0]
    assert paths.lap_length == pytest.approx(600 + 2 * np.pi * 70, abs=3)


def test_height_width_and_bank_are_as_described():
    text = """road = [
        { at = [0, 0], height = 0, width = 40 },
        { at = [600, 0], height = 12, bank = 10 }, { at = [600, 400], height = 12, bank = 10 },
        { at = [-600, 400], height = 0 }, { at = [-600, 0] },
    ]"""
    assert road_height(text, 600, 200, 12) == pytest.approx(12, abs=0.1)
    rise = road_height(text, 610, 200, 12) - road_height(text, 590, 200, 12)
    assert np.degrees(np.arctan(rise / 20)) == pytest.approx(10, abs=0.2)
    starts = np.array([[0.0, 0, 1], [600, 200, 14]])
    shares, _ = first_hits(
        built_track(text).surfaces.walls, starts, starts + np.array([[0, 50, 0], [-50, 0, 0]])
    )
    assert 50 * shares == pytest.approx([20, 14], abs=0.3)


def test_a_surface_is_slippery_only_along_its_stretch_even_over_the_lap_line():
    road = built_track(f"{OVAL}surface = [{{ from = 990, to = 50, slip = 99 }}]").surfaces.road
    slippery = road.corners[road.terrain == 99].reshape(-1, 3)
    assert set(road.terrain) == {0, 99}
    assert [slippery[:, 0].min(), slippery[:, 0].max()] == pytest.approx([-48, 50], abs=3)


def test_lanes_cut_the_corners_and_the_more_so_when_harder():
    apexes = []
    for paths in build_text(OVAL).directions[0].paths:
        points = np.concatenate([lines[3] for lines in lane_lines(paths)])
        assert points[np.abs(points[:, 0]) < 30][:, 1].min() < -3  # wide on the straight
        apexes.append(points[:, 0].max())
    assert 220 - 3 > apexes[0] > apexes[1] > apexes[2]


@pytest.mark.parametrize("reverse", [False, True])
def test_every_section_offers_each_level_once_and_branches_have_their_lanes(reverse):
    paths = build_text(FORK_AND_PIT).directions[reverse].paths[1]
    for lanes in paths.sections:
        assert sorted(lane.level for lane in lanes if lane.constraint == 0) == list(range(1, 9))
    others = sorted(
        [lane.constraint for lane in lanes if lane.constraint] for lanes in paths.sections
    )
    assert others[-2:] == [[RECOVERY_LANE] * 2, [RECOVERY_LANE, PIT_LANE, PIT_LANE]]
    assert len(paths.links) == len(paths.sections) + 2
    for link in paths.links:
        start, end = paths.nodes[link.start_node - 1], paths.nodes[link.end_node - 1]
        steps = -np.diff([start.value, *link.values, end.value])
        assert steps.min() > 2 and steps.max() < 13


def test_the_repair_zone_lies_in_the_pit_lane():
    track = built_track(FORK_AND_PIT.replace("[pit]", '[pit]\nside = "left"\nrepair_seconds = 5'))
    (pit,) = track.pits
    assert pit.corners.mean(axis=0) == pytest.approx([230, 24.5, 0], abs=1.5)
    assert track.repair_seconds == 5


def test_a_level_road_gets_a_bridge_where_it_crosses_itself():
    line = middle_line(build_text(FIGURE_OF_EIGHT))
    heights = line[np.linalg.norm(line[:, :2] - [200, 0], axis=1) < 12][:, 2] - 0.45
    assert sorted(set(heights.round())) == [0, 11]


def test_the_seed_changes_the_scenery_and_not_the_race():
    first, second = build_text(OVAL), build_text(f"seed = 1\nscatter = 2\n{OVAL}")
    races = [Race(decode_track(file, "", ""), RaceSettings(laps=1)) for file in (first, second)]
    for race in races:
        race.run()
    assert races[0].digest() == races[1].digest()
    faces = [
        sum((s.mesh.properties & VISIBLE).sum() for s in f.scenery.sectors) for f in (first, second)
    ]
    assert faces[0] < faces[1]


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("height", [2, 4])
def test_every_car_flies_the_jump_and_lands(reverse, height):
    track = built_track(f"{JUMP.replace('340', '420')}height = {height}")
    race, log = (
        Race(track, RaceSettings(1, difficulty="hard", reverse=reverse)),
        FrameLog.empty(4000, 8),
    )
    frames = race.run(log=log)
    assert ((log.bodies[:frames]["wheels_down"] == 0).sum(axis=0) > 32).all()
    assert all(result.finished and not result.rescues for result in race.results())


def test_a_slow_car_drives_over_the_highest_jump():
    # The lap line is on the jump's straight, so that the car need not steer.
    text = """jump = [{ at = 300, height = 4 }]
    road = [{ at = [0, 0] }, { at = [700, 0] }, { at = [700, 160] },
            { at = [-200, 160] }, { at = [-200, 0] }]"""
    race = Race(
        built_track(text), RaceSettings(1), [Entrant("slow", builtin_cars()[0], player=True)]
    )
    for _ in range(900):
        race.controls["throttle"] = race.bodies["speed"] < 4
        race.step(8)
    assert race.bodies["position"][0, 0] > 360
    assert race.bodies["rescues"][0] == 0
