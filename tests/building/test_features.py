"""Gaps, drops, open edges, level ground, dead ends, short cuts, obstacles and machines."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from podrace import InputError, Race, RaceSettings, field_of, load_track
from podrace.files.read_track import read_track
from podrace.track.geometry import first_hits, in_units
from podrace.workshop.builder import build_text
from podrace.workshop.dressing.landmarks import MACHINES
from podrace.workshop.layout.curves import distances_along

from helpers.audit import UP, audit, height_above_road, roam
from helpers.observe import observe, start
from helpers.tracks import FIGURE_OF_EIGHT, FORK_AND_PIT, JUMP, OVAL, built_track

GAP = JUMP.replace("[[jump]]", "[[gap]]")
DROP = JUMP.partition("[[jump]]")[0].replace('name = "jump"', "drop = 10")
BYPASSED_DROP = FORK_AND_PIT.replace('"split" },', '"split" }, { at = [180, 160], drop = 6 },')
CROSSING = f"crossing = [{{ at = 200 }}]{FIGURE_OF_EIGHT}"
SKEW_CROSSING = CROSSING.replace("[200, 260]", "[330, 260], height = 14").replace(
    "[200, -260]", "[70, -260], height = 0"
)
PLAZA = f"plaza = [{{ at = 200, radius = 60 }}]{FIGURE_OF_EIGHT}"
# Out and back along y = 0, on one line, with a loop at each end.
TWO_WAY = """
two_way = [{ from = "out", to = "far" }]
road = [
  { at = [-300, -100] }, { at = [-180, -100] }, { at = [-80, 0], radius = 100, name = "out" },
  { at = [400, 0], radius = 100, name = "far" }, { at = [500, -100] }, { at = [640, -100] },
  { at = [640, 100] }, { at = [500, 100] }, { at = [400, 0], radius = 100 },
  { at = [-80, 0], radius = 100 }, { at = [-180, 100] },
  { at = [-480, 100] }, { at = [-480, -100] },
]
"""
DEAD_END = f"dead_end = [{{ from = 110, road = [{{ at = [360, 0] }}] }}]{OVAL}"
SECRET = FORK_AND_PIT + "hidden = true"
OBSTACLE = f'obstacle = [{{ kind = "pillar", at = 520, left = 2, size = 1.5 }}]{OVAL}'
OPEN_EDGE = f'open_edge = [{{ from = 420, to = 620, side = "left" }}]{OVAL}'
WALLED = [CROSSING, SKEW_CROSSING, PLAZA, TWO_WAY, DEAD_END, SECRET, OBSTACLE]
FALLS = [GAP, DROP, BYPASSED_DROP, OPEN_EDGE]
built = cache(build_text)


def has_floor(text, *points):
    return np.isfinite(
        height_above_road(built_track(text).surfaces.road, np.array(points), 8)
    ).tolist()


def is_blocked(text, one, other):
    walls = built_track(text).surfaces.walls
    return first_hits(walls, np.array([one]) + UP, np.array([other]) + UP)[1][0] >= 0


@pytest.mark.parametrize("text", WALLED + FALLS, ids=range(len(WALLED + FALLS)))
def test_it_is_sound_and_every_car_gets_round(text):
    audit(built(text), falls=text in FALLS)
    track = built_track(text)
    for reverse in track.directions:
        race = Race(track, RaceSettings(laps=1, reverse=reverse, difficulty="hard"))
        race.run()
        assert [(result.finished, result.rescues) for result in race.results()] == [(True, 0)] * 8


@pytest.mark.parametrize(
    ("text", "spot", "reach"),
    [(CROSSING, (200, 0), 20), (SKEW_CROSSING, (200, 0), 25), (PLAZA, (200, 0), 70),
     (TWO_WAY, (430, 0), 50), (DEAD_END, (350, 0), 15), (DEAD_END, (190, 0), 30)],
    ids=["crossing", "skew", "plaza", "two-way", "end", "mouth"],
)  # fmt: skip
def test_the_walls_leave_no_way_out(text, spot, reach):
    surfaces = built_track(text).surfaces
    points = np.c_[
        np.random.default_rng(0).uniform(-reach, reach, (600, 2)) + spot, np.full(600, 5)
    ]
    points[:, 2] += 0.45 - height_above_road(surfaces.road, points, 12)
    assert np.isfinite(points[:, 2]).sum() > 100
    roam(surfaces, points[np.isfinite(points[:, 2])], steps=40)


def test_what_is_described_is_there():
    assert has_floor(GAP, [22, 160, 0], [18, 160, 0], [-18, 160, 0], [-22, 160, 0]) == [1, 0, 0, 1]
    heights = height_above_road(
        built_track(DROP).surfaces.road, np.array([[2, 160, 0], [-4, 160, 0]]), 20
    )
    assert heights[1] - heights[0] == pytest.approx(10, abs=0.2)
    assert not is_blocked(CROSSING, [200, -60, 0], [200, 60, 0])
    assert not is_blocked(PLAZA, [160, -40, 0], [240, 40, 0]) and has_floor(
        PLAZA, [240, 40, 0]
    ) == [1]
    assert not is_blocked(DEAD_END, [100, 0, 0], [355, 0, 0]) and is_blocked(
        DEAD_END, [355, 0, 0], [365, 0, 0]
    )
    assert is_blocked(OBSTACLE, [20, 138, 0], [-20, 138, 0])
    assert not is_blocked(OPEN_EDGE, [0, 140, 0], [0, 100, 0]) and is_blocked(
        OPEN_EDGE, [0, 140, 0], [0, 180, 0]
    )


def test_a_slow_car_falls_into_a_gap_and_is_put_back_fast_enough():
    track = built_track(GAP)
    settings = RaceSettings(laps=1, cars=1)
    race = Race(track, settings, [replace(field_of(track, settings)[0], player=True)])
    body = race.bodies[0]
    while body.rescues == 0 and race.frame < 64 * 90:
        is_near = abs(body.position[1] - 160) < 20 and body.position[0] < 200
        race.controls["autopilot"] = not is_near
        race.controls["brake"], race.controls["throttle"] = body.speed > 25, body.speed < 20
        race.step(4)
    assert body.rescues == 1 and body.position[0] > 20
    race.controls["autopilot"] = 1
    race.run()
    assert (race.results()[0].finished, race.results()[0].rescues) == (True, 1)


def test_a_drop_leaves_no_reverse_unless_a_fork_goes_round_it():
    with pytest.raises(InputError, match="reverse"):
        built_track(DROP).direction(reverse=True)
    points = built(BYPASSED_DROP).directions[1].paths[0].positions
    assert np.linalg.norm(points[:, :2] - [180, 160], axis=1).min() > 50


def test_oncoming_lanes_keep_right():
    paths = built(TWO_WAY).directions[0].paths[2]
    steps, (x, y, _) = np.diff(paths.positions[:, 0]), paths.positions[:-1].T
    shared = (x > 0) & (x < 300) & (np.abs(steps) < 20)
    assert shared.sum() > 100 and (y * np.sign(steps))[shared].max() < -2


def test_a_car_that_turns_at_a_crossing_gains_no_lap():
    course = built_track(CROSSING).course()
    corners = np.array(
        [
            [-20, 0],
            [200, 0],
            [200, -200],
            [140, -260],
            [-160, -260],
            [-220, -200],
            [-220, -60],
            [-160, 0],
            [30, 0],
        ]
    )
    path = np.concatenate([np.linspace(a, b, 100) for a, b in pairwise(corners)])
    positions = np.c_[path, np.full(len(path), 0.5)][:, None]
    assert observe(course, start(course, positions, players=[0]), positions)["lap"].max() == 1


@pytest.mark.parametrize("name", ["caldera", "curfew", "exodus", "icefall", "canker"])
def test_the_secret_is_shorter_and_no_drivers_own_lane(name):
    track = load_track(name)
    lanes, paths = track.course().lanes.lanes, track.course().paths
    (secret,) = lanes[lanes["level"] == 9]
    assert max(entrant.level for entrant in field_of(track, RaceSettings())) < 9
    link = paths.links[paths.points[secret.entry].link]
    twins = paths.links[paths.links["start_node"] == link.start_node]
    points = in_units(paths.points)
    main, cut = (distances_along(points[t.first_point :][: t.point_count])[-1] for t in twins)
    assert main - cut > 80


def test_a_file_keeps_its_name_laps_and_machines(podrace, tmp_path):
    machines = [
        f'{{ kind = "{kind}", at = [{80 * n - 200}, -70] }}' for n, kind in enumerate(MACHINES)
    ]
    text = f'name = "Zoë 5"\nlaps = 7\nscatter = 0\nlandmark = [{", ".join(machines)}]{OVAL}'
    (source := tmp_path / "a.toml").write_text(text, encoding="utf-8")
    assert podrace("build", source, "-o", tmp_path / "A.BL4")[0] == 0
    for track in map(load_track, (source, tmp_path / "A.BL4")):
        assert (track.name, track.laps, Race(track, RaceSettings()).laps) == ("Zoë 5", 7, 7)
    file = read_track(tmp_path / "A.BL4")
    assert (len(file.scenery.animations), file.flaws) == (len(MACHINES), [])
    for model in file.scenery.animation_models:
        assert all(np.ptp(part.rotations, axis=0).max() > 0.2 for part in model.parts)
        assert max(part.mesh.pages.max() for part in model.parts) < len(file.scenery.pages)
