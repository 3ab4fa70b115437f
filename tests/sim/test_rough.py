"""Terrain like the real game's: steps, wall floors, steep faces, gaps and shared roads."""

from dataclasses import replace

import numpy as np
import pytest

from podrace import FrameLog, Race, RaceSettings, load_track
from podrace.sim.state import RIDE_HEIGHT
from podrace.track.choices import Difficulty

from helpers.noisy import falls_through, noisy_race
from helpers.proving_ground import floor, ground, hold, player, speed_of, trial, wall
from helpers.rough_tracks import rough_track
from helpers.shared import ROUGH_TRACKS, shared

WIDE = (-30, 30)
LEAD_IN = floor((-50, 20), WIDE)


def solid(roads, others, flag):
    return ground([*roads, *others]) if flag == "road" else ground(roads, others)


def staircase(step, tread, count, risers):
    edges = 20 + tread * np.arange(count + 1.0)
    edges[-1] = 4000
    treads = [floor(edges[n : n + 2], WIDE, z=(n + 1) * step) for n in range(count)]
    fronts = [wall((x, -30), (x, 30), n * step, (n + 1) * step) for n, x in enumerate(edges[:-1])]
    return solid([LEAD_IN, *treads], fronts, risers)


@pytest.mark.parametrize("risers", ["road", "wall"])
@pytest.mark.parametrize(
    ("step", "tread", "count"), [(0.3, 1, 20), (0.75, 2.4, 50), (0.75, 0.8, 12), (1.4, 4, 6)]
)
def test_steps_are_climbed_at_any_speed(step, tread, count, risers):
    track = staircase(step, tread, count, risers)
    for speed, heading in [(0, 0), (5, 3), (30, -1), (60, 0.5), (90, 0), (118, 0)]:
        bodies = hold(trial(track, speed, [(15, 0, 0, heading)]), 8, throttle=0.6)
        assert bodies["position"][-1, 2] == pytest.approx(count * step + RIDE_HEIGHT, abs=0.1)
        assert not bodies["damage"].any()
        assert not bodies["rescues"].any()
        assert bodies["speed"].min() > 0.6 * speed - 0.1


@pytest.mark.parametrize("risers", ["road", "wall"])
@pytest.mark.parametrize("speed", [3, 40, 110])
def test_a_higher_step_is_a_wall(risers, speed):
    bodies = hold(trial(staircase(1.9, 50, 1, risers), speed), 6, throttle=1)
    assert bodies["position"][:, 0].max() < 20
    assert bodies["position"][:, 2].max() < 1


def test_a_low_rail_with_no_floor_on_top_is_no_step():
    bodies = hold(trial(ground(walls=[wall((20, -30), (20, 30), top=0.8)]), 40), 2, throttle=1)
    assert bodies["position"][:, 0].max() < 20


@pytest.mark.parametrize("degrees", [0, 20, 35, 50])
def test_a_floor_that_is_flagged_as_wall_carries_a_car_but_gives_no_drive(degrees):
    rise = np.tan(np.radians(degrees))
    track = ground(
        [floor((-500, -400), z=-600)], [floor((-300, 300), z=-300 * rise, rise=(rise, 0))]
    )
    x, _, z = hold(trial(track), 2, throttle=1)["position"].T
    assert x.max() < 0.1
    assert (z - x * rise) * np.cos(np.radians(degrees)) == pytest.approx(RIDE_HEIGHT, abs=0.1)


def test_a_face_that_is_flagged_as_both_gives_drive():
    assert hold(trial(ground([floor()], [floor()])), 2, throttle=1)["speed"][-1] > 25


@pytest.mark.parametrize("degrees", [20, 40, 50])
@pytest.mark.parametrize("speed", [35, 85])
def test_the_wall_under_a_lip_is_never_touched(degrees, speed):
    rise = np.tan(np.radians(degrees))
    roads = [LEAD_IN, floor((20, 30), WIDE, rise=(rise, 0)), floor((30, 4000))]
    bodies = hold(trial(ground(roads, [wall((30, -30), (30, 30), -5, 10 * rise)]), speed), 12)
    assert not bodies["scraping"].any()
    assert bodies["position"][:, 2].max() > 10 * rise + 3
    assert bodies["up"][:, 2].min() > 0.3


@pytest.mark.parametrize("flag", ["road", "wall"])
@pytest.mark.parametrize("degrees", [30, 44, 46, 55, 70, 85])
def test_no_car_goes_through_a_slope_however_it_meets_it(degrees, flag):
    rise, random = np.tan(np.radians(degrees)), np.random.default_rng(degrees)
    track = solid([floor((-4000, 20))], [floor((20, 20 + 900 / rise), rise=(rise, 0))], flag)
    for height in [0] * 12 + [3, 10, 30] * 4:
        race = trial(track, random.uniform(10, 118), [(0, 0, height, random.uniform(-75, 75))])
        race._world.bodies["velocity"][0, 2] = -height * random.uniform(0, 2)
        bodies = hold(race, 4, throttle=1)
        x, _, z = bodies["position"].T
        assert (z > np.maximum((x - 20) * rise, 0)).all()
        assert speed_of(bodies).max() <= 120 + 1e-6


def test_a_road_overhead_stops_a_car_that_is_thrown_up():
    race = trial(ground([floor(), floor(z=6)]))
    race._world.bodies["velocity"][0] = (0, 0, 110)
    heights = hold(race, 3)["position"][:, 2]
    assert 3 < heights.max() < 5
    assert heights[-1] == pytest.approx(RIDE_HEIGHT, abs=0.05)


@pytest.mark.parametrize("name", ROUGH_TRACKS)
def test_everyone_finishes_the_shared_rough_tracks_unrescued(name):
    track = load_track(shared(name))
    for seed, difficulty in enumerate(Difficulty):
        race = Race(track, RaceSettings(2, difficulty=difficulty, seed=seed))
        race.run()
        assert all(result.finished and not result.rescues for result in race.results())
        assert race.results()[-1].total < 1.3 * race.results()[0].total


def test_everyone_finishes_generated_tracks_and_no_noisy_driver_falls_through():
    rescues = 0
    for seed in range(12):
        track = rough_track(seed)
        race = Race(track, RaceSettings(2, difficulty=list(Difficulty)[seed % 3], seed=seed))
        race.run()
        assert race.standings.cars["finished"].all()
        rescues += race.bodies["rescues"].sum()
        assert len(falls_through(track, noisy_race(track, seed))) == 0
    assert rescues <= 12 * 16 / 50


@pytest.mark.parametrize("seed", [52, 124])
def test_no_car_cuts_through_the_lip_of_a_ramp(seed):
    track = rough_track(seed)
    assert len(falls_through(track, noisy_race(track, seed))) == 0


def test_the_search_for_falls_finds_one():
    log = FrameLog.empty(3, 1)
    log.bodies["position"][:, 0, 2] = (1, 0.2, -0.3)
    assert len(falls_through(ground(), log)) == 1


@pytest.mark.parametrize("name", ["CROSSING", "TWOWAY"])
def test_drivers_miss_crossing_and_oncoming_cars(name):
    """On one lane down the middle, with the field spread so that they keep meeting."""
    track = load_track(shared(f"rough/{name}.BL4"))
    if name == "TWOWAY":
        track = _down_the_middle(track)
    cars = [replace(player(speed=12 * n), player=False, level=4) for n in range(8, 0, -1)]
    race, closest, hits = Race(track, RaceSettings(30), cars), np.inf, 0
    log = FrameLog.empty(4096, 8)
    while frames := race.run(log=log):
        bodies = log.bodies[:frames]
        apart = np.linalg.norm(bodies["position"][:, :, None] - bodies["position"][:, None], axis=3)
        meets = (bodies["forward"][:, :, None] * bodies["forward"][:, None]).sum(axis=3) < 0.7
        closest = min(closest, apart[meets].min(initial=np.inf))
        hits += (meets & (apart < 6) & (bodies["impact"] > 10)[..., None]).sum() // 2
    assert closest < 20
    assert hits == 0


def _down_the_middle(track):
    course = track.course()
    points = course.lanes.lane_points.copy()
    points["y"] = points["y"] * np.clip((np.abs(points["x"]) / 65536 - 600) / 250, 0, 1)
    course = course._replace(lanes=course.lanes._replace(lane_points=points))
    direction = replace(track.direction(), courses=dict.fromkeys(Difficulty, course))
    return replace(track, directions={False: direction})
