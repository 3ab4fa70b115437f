"""Slopes, banking, jumps, seams and roads above roads."""

from itertools import pairwise

import numpy as np
import pytest

from podrace.sim.physics.chassis import GRAVITY
from podrace.sim.state import RIDE_HEIGHT

from helpers.proving_ground import floor, ground, hold, speed_of, trial


def slope(rise):
    return ground([floor(z=-4000 * rise[0], rise=rise)])


def test_a_car_climbs_slower_than_it_descends():
    up, level, down = (hold(trial(slope((r, 0))), 3, throttle=1)[-1] for r in (0.2, 0, -0.2))
    assert up["speed"] + 3 < level["speed"] < down["speed"] - 3
    assert up["forward"][2] == pytest.approx(0.196, abs=0.02)


@pytest.mark.parametrize("rise", [(0.2, 0), (0, 0.4), (-0.1, -0.3)])
def test_a_parked_car_does_not_slide_down_a_slope(rise):
    positions = hold(trial(slope(rise)), 10)["position"]
    assert np.linalg.norm(positions[-1] - positions[0]) < 0.1


def cone(bank):
    """A ring about (0, 100), which rises outwards by `bank`."""
    angles = np.linspace(0, 2 * np.pi, 181)

    def at(radius, angle):
        return radius * np.sin(angle), 100 - radius * np.cos(angle), bank * (radius - 100)

    return [
        [at(r, a), at(r + 10, a), at(r + 10, b), at(r, b)]
        for a, b in pairwise(angles)
        for r in range(30, 200, 10)
    ]


def test_banking_holds_a_car_in_a_bend_that_it_would_run_wide_of():
    def widest(bank):
        race, furthest = trial(ground(cone(bank)), 68), 0
        for _ in range(60):
            x, y, _ = race.bodies["position"][0]
            radius = np.hypot(x, y - 100)
            furthest = max(furthest, radius)
            outwards = race.bodies["velocity"][0, :2] @ [x, y - 100] / radius
            steer = 0.7 + 0.1 * (radius - 100) + 0.08 * outwards
            hold(race, 1 / 16, steer=steer, throttle=float(race.bodies["speed"][0] < 68))
        return furthest

    assert widest(0.35) < 104 < 112 < widest(0)


def test_a_jump_is_ballistic_and_ends_on_the_wheels():
    ramp = [floor((-50, 20)), floor((20, 60), rise=(0.15, 0)), floor((120, 4000))]
    bodies = hold(trial(ground(ramp), 55), 5, throttle=0.5)
    flight = bodies[bodies["wheels_down"] == 0]
    assert len(flight) > 100
    assert np.diff(flight["velocity"][:100], axis=0) * 64 == pytest.approx(
        np.tile([0, 0, -GRAVITY], (99, 1)), abs=1e-6
    )
    assert bodies["impact"].max() > 10
    assert bodies["position"][:, 2].min() > 0.05
    assert bodies["position"][-1, 2] == pytest.approx(RIDE_HEIGHT, abs=0.06)
    assert bodies["speed"][-1] > 50
    assert bodies["up"][-1, 2] > 0.99


@pytest.mark.parametrize("falling", [5, 30, 60, 110])
def test_no_fall_goes_through_the_road(falling):
    for height in np.linspace(4, 6, 7):
        race = trial(starts=[(0, 0, height, 0)])
        race._world.bodies["velocity"][0] = (20, 0, -falling)
        bodies = hold(race, 4)
        assert bodies["position"][-1, 2] == pytest.approx(RIDE_HEIGHT, abs=0.03)
        assert bodies["rescues"][-1] == 0


@pytest.mark.parametrize("level", [0, 5])
def test_roads_above_roads_stay_apart(level):
    bodies = hold(trial(ground([floor(), floor(z=5)]), 80, [(0, 0, level, 0)]), 3, steer=0.4)
    assert np.abs(bodies["position"][:, 2] - level - RIDE_HEIGHT).max() < 0.15


def test_a_car_that_leaves_a_bridge_lands_on_the_road_below():
    bodies = hold(trial(ground([floor(), floor((-50, 30), z=9)]), 30, [(0, 0, 9, 0)]), 5)
    assert bodies["position"][-1, 2] == pytest.approx(RIDE_HEIGHT, abs=0.05)
    assert bodies["up"][-1, 2] > 0.99


def test_a_ramp_laid_on_a_road_is_climbed():
    ramp = floor((40, 70), (-5, 5), rise=(0.15, 0))
    assert hold(trial(ground([floor(), ramp]), 40), 3)["position"][:, 2].max() > 5


def test_cracks_and_warped_quads_cost_no_control():
    rng = np.random.default_rng(1)
    quads = [floor((x, x + 10), (y, y + 10)) for x in range(-10, 400, 10) for y in (-15, -5, 5)]
    quads = np.array(quads) + rng.uniform(-0.08, 0.08, (len(quads), 4, 3))
    bodies = hold(trial(ground(quads.tolist()), 85), 4, throttle=1)
    assert np.abs(bodies["position"][:, 1]).max() < 5
    assert np.abs(bodies["position"][:, 2] - RIDE_HEIGHT).max() < 0.3
    assert speed_of(bodies)[-1] > 82
