"""Walls, other cars, damage and the pit."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podrace import CarBuild, Race
from podrace.files.car_file import BODY_PARTS
from podrace.files.track_file import Pit
from podrace.sim.physics.chassis import SPEED_LIMIT
from podrace.sim.physics.walls import WALL_REACH, walls_of
from podrace.track.cells import is_marked

from helpers.proving_ground import floor, ground, hold, speed_of, trial, wall

# In many pieces, so that their joints are tested too.
WALL_AT_Y_20 = [wall((x, 20), (x + 10, 20)) for x in range(-600, 1500, 10)]
BESIDE_A_WALL = ground(walls=WALL_AT_Y_20)


def damaged_parts(body):
    return {part for part, harm in zip(BODY_PARTS, body["damage"], strict=True) if harm > 0}


@settings(max_examples=150)
@given(
    course=st.floats(3, 177),
    facing=st.sampled_from([0, 0, 45, 90, 180]),
    gap=st.floats(4, 6),
    side=st.sampled_from([1, -1]),
)
def test_no_car_tunnels_through_a_wall_from_either_side(course, facing, gap, side):
    race = trial(BESIDE_A_WALL, starts=[(0, 20 - side * gap, 0, side * (course + facing))])
    angle = np.radians(side * course)
    race._world.bodies["velocity"][0] = SPEED_LIMIT * np.array([np.cos(angle), np.sin(angle), 0])
    bodies = hold(race, 2, throttle=1)
    assert (side * (20 - bodies["position"][:, 1])).min() > 0.8
    assert speed_of(bodies).max() <= SPEED_LIMIT + 1e-6


@pytest.mark.parametrize("size", [3, 40, 4000])  # the last needs wider cells
@pytest.mark.parametrize("is_upright", [True, False])
def test_every_place_within_reach_of_a_wall_is_marked(size, is_upright):
    random = np.random.default_rng(size)
    corners = random.uniform(-9 * size, 9 * size, (12, 1, 3)) + random.normal(0, size, (12, 3, 3))
    if is_upright:
        corners[:, 2, :2] = corners[:, 1, :2]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.copysign(np.linalg.norm(normals, axis=1), normals[:, 2])[:, None]
    walls = walls_of(corners, normals, np.ones(12))
    on_faces = np.concatenate(random.dirichlet([0.3] * 3, 200) @ corners)
    ways = random.normal(size=on_faces.shape)
    points = on_faces + 0.999 * WALL_REACH * ways / np.linalg.norm(ways, axis=1)[:, None]
    assert all(is_marked(walls.cells, walls.squares, tuple(point)) for point in points)


def test_the_road_beyond_a_walls_reach_is_not_marked():
    walls = walls_of(
        np.array([[(0.0, 0, 0), (60, 80, 0), (60, 80, 3)]]), np.array([[0.8, -0.6, 0]]), np.ones(1)
    )
    for along in range(100):
        for aside in (-WALL_REACH - 1.5, WALL_REACH + 1.5):
            point = (0.6 * along + 0.8 * aside, 0.8 * along - 0.6 * aside, 1.0)
            assert not is_marked(walls.cells, walls.squares, point)


@pytest.mark.parametrize("opening", [10, 30, 90])
def test_no_car_is_squeezed_out_of_a_wedge(opening):
    spread = 100 * np.tan(np.radians(opening / 2))
    wedge = ground(walls=[wall((-40, side * spread), (60, 0)) for side in (1, -1)])
    for heading in (-4, 0, 1, 7):
        x, y, _ = hold(trial(wedge, 95, [(0, 0, 0, heading)]), 4, throttle=1)["position"].T
        assert (np.abs(y) < (60 - x) * spread / 100).all()


def test_the_end_of_a_thin_wall_stops_a_car_that_slides_into_it():
    end_on = ground(walls=[wall((10, 0), (200, 0))])
    for y in np.linspace(-1, 1, 9):
        race = trial(end_on, starts=[(0, y, 0, 90)])
        race._world.bodies["velocity"][0] = (60, 0, 0)
        bodies = hold(race, 1)
        beyond = bodies["position"][:, 0] > 11
        assert (np.abs(bodies["position"][beyond, 1]) > 0.8).all()
        assert bodies["impact"].max() > 10


@pytest.mark.parametrize(("degrees", "kept"), [(3, 0.87), (10, 0.8), (25, 0.62)])
def test_a_glancing_hit_costs_speed_but_slides_along_the_wall(degrees, kept):
    bodies = hold(trial(BESIDE_A_WALL, 85, [(0, 16, 0, degrees)]), 2, throttle=1)
    assert bodies["scraping"].any()
    assert kept < speed_of(bodies).min() / 85 < kept + 0.07
    assert abs(np.degrees(np.arcsin(bodies["forward"][-1, 1]))) < 3 + degrees / 2


def test_a_car_steers_away_from_a_wall_that_it_is_scraping():
    race = trial(BESIDE_A_WALL, 30, [(0, 17, 0, 0)])
    assert hold(race, 2, steer=1, throttle=1)["scraping"][-8:].any()
    assert hold(race, 1, steer=-1, throttle=1)["position"][-1, 1] < 15


def test_a_wall_under_the_road_or_overhead_is_not_hit():
    walls = [wall((30, -20), (30, 20), -6, 0), wall((60, -20), (60, 20), 3.5, 9)]
    bodies = hold(trial(ground(walls=walls), 85), 2, throttle=1)
    assert not bodies["scraping"].any()


def test_a_ceiling_stops_a_car_that_is_thrown_up():
    race = trial(ground(walls=[floor((-50, 50), (-50, 50), z=5)]))
    race._world.bodies["velocity"][0] = (0, 0, 40)
    assert 2 < hold(race, 2)["position"][:, 2].max() < 4


def test_a_shunt_passes_momentum_on():
    race = trial(moving=[50, 20], starts=[(0, 0, 0, 0), (8, 0, 0, 0)])
    hold(race, 0.4)
    behind, ahead = race.bodies
    assert behind["speed"] < 35 < ahead["speed"]
    assert behind["speed"] + ahead["speed"] == pytest.approx(70, abs=2)
    assert damaged_parts(behind) == {"front left", "front right"}
    assert damaged_parts(ahead) == {"rear left", "rear right"}


@pytest.mark.parametrize("start", [(40, 0, 0, 180), (40, 0.9, 0, 180), (20, -20, 0, 90)])
def test_cars_at_top_speed_do_not_pass_through_each_other(start):
    race = trial(moving=95, starts=[(0, 0, 0, 0), start])
    hold(race, 0.4)
    assert race.bodies["velocity"][0, 0] < 75
    assert race.bodies["damage"].sum(axis=1).min() > 0.2


def test_cars_on_different_levels_do_not_touch():
    race = trial(ground([floor(), floor(z=4)]), 50, [(0, 0, 0, 0), (30, 0, 4, 180)])
    assert not hold(race, 1)["impact"].any()


def test_leaning_on_a_car_spins_neither_and_pushes_none_through_a_wall():
    race = trial(BESIDE_A_WALL, 70, [(0, 18, 0, 0), (-1, 13, 0, 12)])
    for _ in range(40):
        hold(race, 0.05, throttle=1, steer=[0, 0.5])
        assert race.bodies["position"][:, 1].max() < 19.2
        assert np.linalg.norm(np.diff(race.bodies["position"], axis=0)) > 1.6
    assert race.bodies["forward"][:, 0].min() > 0.95


@pytest.mark.parametrize(
    ("heading", "parts"),
    [(35, {"front left"}), (145, {"front right"}), (-90, {"rear left", "rear right"})],
)
def test_a_hit_damages_the_part_that_took_it(heading, parts):
    race = trial(BESIDE_A_WALL, 30 if heading > 0 else -30, [(0, 15, 0, heading)])
    bodies = hold(race, 1)
    first = bodies[np.argmax(bodies["impact"] > 0)]
    assert damaged_parts(first) == parts


def test_a_gentle_touch_or_a_race_without_damage_does_no_harm():
    for speed, damage in ((5, True), (60, False)):
        bodies = hold(trial(BESIDE_A_WALL, speed, [(0, 16, 0, 90)], damage=damage), 1)
        assert bodies["impact"].max() > 1
        assert not bodies["damage"].any()


def crashed(track):
    """A race whose car has hit the wall head on, and stands at the origin."""
    race, fresh = trial(track, 85, [(0, 10, 0, 90)]), trial(track)
    hold(race, 1)
    for field in ("position", "forward", "left", "up", "velocity", "rotation"):
        race._world.bodies[field] = fresh.bodies[field]
    return race


def test_global_damage_is_shared_and_sector_damage_pulls_to_its_side():
    def after_a_hit(damage):
        race = trial(BESIDE_A_WALL, 70, [(0, 15, 0, 35)], damage)
        hold(race, 0.5)
        world, fresh = race._world, trial(BESIDE_A_WALL, 50, [(0, -500, 0, 0)])
        for field in ("position", "forward", "left", "up", "velocity", "rotation"):
            world.bodies[field] = fresh.bodies[field]
        return hold(race, 3, throttle=1)[-1]

    shared, sector = after_a_hit("global"), after_a_hit("sector")
    assert len(set(shared["damage"])) == 1
    assert shared["damage"].sum() == pytest.approx(sector["damage"].sum(), rel=0.1)
    assert abs(shared["rotation"][2]) < 0.001 < 0.005 < sector["rotation"][2]


def test_the_heavier_car_of_two_is_pushed_less_and_harmed_less():
    race = trial(moving=30, starts=[(0, 0, 0, 0), (20, 0, 0, 180)])
    cars = [
        replace(e.car, build=CarBuild(m)) for e, m in zip(race.entrants, (1500, 750), strict=True)
    ]
    race = Race(race.track, entrants=[replace(race.entrants[0], car=car) for car in cars])
    race._world.bodies["velocity"] = 30 * race.bodies["forward"]
    hold(race, 0.5)
    assert race.bodies["velocity"][:, 0].min() > 0
    heavy, light = race.bodies["damage"].sum(axis=1)
    assert 0 < heavy < 0.7 * light


def test_damage_slows_a_car():
    whole, damaged = (
        hold(race, 15, throttle=1)["speed"]
        for race in (trial(BESIDE_A_WALL), crashed(BESIDE_A_WALL))
    )
    assert damaged[64] < 0.92 * whole[64]
    assert 0.7 * whole[-1] < damaged[-1] < 0.92 * whole[-1]


@pytest.mark.parametrize("winding", [1, -1])
def test_the_pit_repairs_a_car_in_the_tracks_repair_time(winding):
    pit = Pit(np.array(floor((-20, 20), (-8, 8))[::winding], float), 5)
    race = crashed(ground(walls=WALL_AT_Y_20, pits=[pit], repair_seconds=4))
    worst = race.bodies["damage"].max()
    bodies = hold(race, 5)
    assert bodies["repairing"].sum() / 64 == pytest.approx(4 * worst, abs=0.05)
    assert not bodies["damage"][-1].any()
    assert hold(race, 18, throttle=1)["speed"][-1] > 84


@pytest.mark.parametrize("zone", [floor((30, 60), (-8, 8)), floor((-20, 20), (-8, 8), z=9)])
def test_nothing_is_repaired_outside_the_pit(zone):
    race = crashed(ground(walls=WALL_AT_Y_20, pits=[Pit(np.array(zone, float), 5)]))
    bodies = hold(race, 1)
    assert not bodies["repairing"].any()
    assert bodies["damage"][-1].max() > 0.5
