"""A car on open ground: its settings, its steering and its slides."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podrace import CarBuild, FrameLog, Race, RaceSettings, load_track
from podrace.files.car_file import FOUR_WHEEL_DRIVE, FRONT_DRIVE, REAR_DRIVE
from podrace.sim.state import CONTROL_STEPS, RIDE_HEIGHT
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.proving_ground import ground, hold, open_ground, player, slide_degrees, speed_of, trial


def sideways_acceleration(speed=50, steer=1, track=None, **car):
    last = hold(trial(track, speed, **car), 1.5, steer=steer, throttle=0.4)[-1]
    return last["rotation"][2] * speed_of(last)


def stopping_distance(track=None, **car):
    bodies = hold(trial(track, 60, **car), 10, brake=1)
    return bodies["position"][:, 0].max()


def test_a_car_left_alone_stays_where_it_is():
    bodies = hold(trial(), 5)
    assert np.abs(bodies["position"] - [0, 0, RIDE_HEIGHT]).max() < 1e-9
    assert (bodies["wheels_down"] == 4).all()


def test_the_usual_top_speed_is_85():
    bodies = hold(trial(), 30, throttle=1)
    assert bodies["speed"][-1] == pytest.approx(85, abs=0.5)
    assert bodies["position"][-1, 1] == pytest.approx(0, abs=1e-6)
    assert bodies["rolled"][-1] == pytest.approx(bodies["position"][-1, 0], rel=0.01)


@pytest.mark.parametrize(
    ("setting", "merit"),
    [
        ("acceleration", lambda **car: hold(trial(**car), 2, throttle=1)["speed"][-1]),
        ("speed", lambda **car: hold(trial(**car), 25, throttle=1)["speed"][-1]),
        ("brakes", lambda **car: 1 / stopping_distance(**car)),
        ("grip", sideways_acceleration),
        ("handling", lambda **car: hold(trial(moving=40, **car), 0.3, steer=1)["forward"][-1, 1]),
    ],
)
def test_each_setting_improves_what_it_names(setting, merit):
    low, middle, high = (merit(**{setting: value}) for value in (10, 50, 90))
    assert 0 < low * 1.08 < middle < high / 1.08


def test_slippery_terrain_weakens_cornering_and_braking():
    ice = ground(terrain=255)
    assert sideways_acceleration(track=ice) < 0.5 * sideways_acceleration()
    assert stopping_distance(ice) > 1.5 * stopping_distance()
    assert hold(trial(ice), 0.1)["terrain"][-1] == 255


def test_the_brake_stops_the_car_and_then_reverses_it():
    race = trial(moving=30)
    assert -18 < hold(race, 8, brake=1)["speed"][-1] < -15
    assert hold(race, 2, throttle=1)["speed"][-1] > 5


def test_half_the_steering_gives_about_half_the_turn():
    turns = np.array([sideways_acceleration(steer=steer) for steer in (0.05, 0.25, 0.5, 0.75)])
    assert turns / turns[2] == pytest.approx([0.1, 0.5, 1, 1.5], rel=0.12)
    assert sideways_acceleration(steer=-0.5) == pytest.approx(-turns[2], rel=0.02)


def test_the_lock_narrows_with_speed_and_takes_time_to_reach():
    slow, fast = (hold(trial(moving=speed), 0.5, steer=1, throttle=0.1) for speed in (5, 80))
    assert slow["steering_angle"][-1] > 5 * fast["steering_angle"][-1] > 0
    slow_seconds, fast_seconds = (np.argmax(b["steering"] == 1) / 64 for b in (slow, fast))
    assert 0.15 < slow_seconds < 0.25 < fast_seconds < 0.4


def test_a_tap_on_a_key_at_top_speed_turns_the_car_under_two_degrees():
    race = trial(moving=85)
    hold(race, 0.1, steer=1, throttle=1)
    settled = hold(race, 1, throttle=1)[-1]
    assert 0.2 < np.degrees(np.arcsin(settled["forward"][1])) < 2
    assert abs(settled["rotation"][2]) < 0.002


KEYS = st.fixed_dictionaries(
    {
        "seconds": st.floats(0.05, 1),
        "steer": st.sampled_from([-1, 0, 1]),
        "throttle": st.sampled_from([0, 1]),
        "brake": st.sampled_from([0, 0, 1]),
    }
)


@settings(max_examples=60)
@given(st.lists(KEYS, min_size=3, max_size=8), st.floats(30, 95), st.sampled_from([0, 60, 100]))
def test_no_keys_but_the_handbrake_spin_or_tip_a_car(presses, speed, setting):
    race = trial(moving=speed, grip=setting, handling=setting)
    bodies = np.concatenate([hold(race, **keys) for keys in presses])
    assert np.abs(slide_degrees(bodies[bodies["speed"] > 20])).max(initial=0) < 12
    assert bodies["up"][:, 2].min() > 0.98


def test_drive_and_balance_change_how_a_car_corners():
    def slide(*build):
        you = player()
        you = replace(you, car=replace(you.car, build=CarBuild(1000, *build)))
        race = Race(open_ground(), entrants=[you])
        hold(race, 1.5, throttle=1)
        return np.abs(slide_degrees(hold(race, 1.5, steer=1, throttle=1))).max()

    assert slide(FRONT_DRIVE) < slide(FOUR_WHEEL_DRIVE) < slide(REAR_DRIVE)
    assert slide(FOUR_WHEEL_DRIVE, -1) < slide(FOUR_WHEEL_DRIVE, 1)
    assert slide(REAR_DRIVE, 1) < 15


@pytest.mark.parametrize("speed", [30, 55, 85])
@pytest.mark.parametrize("countersteer", [0, -1])
def test_a_handbrake_slide_can_be_caught(speed, countersteer):
    race = trial(moving=speed)
    sliding = hold(race, 0.9, steer=1, handbrake=1)
    assert slide_degrees(sliding)[-1] < -12
    assert sliding["slip"][-1] > 0.9
    catching = hold(race, 0.4, steer=countersteer, throttle=1)
    caught = hold(race, 1, throttle=1)
    assert np.abs(slide_degrees(np.concatenate([catching, caught]))).max() < 55
    assert abs(slide_degrees(caught)[-1]) < 1
    assert caught["speed"][-1] > 0.6 * speed


def test_a_car_leans_out_of_a_bend_and_dips_under_braking():
    left, right = hold(trial(moving=40), 1, steer=1, throttle=0.5)["suspension"][-1, :2]
    assert right > left + 0.03
    front, rear = hold(trial(moving=60), 1, brake=1)["suspension"][-1, ::2]
    assert front > rear + 0.01


@pytest.mark.parametrize(
    ("given_value", "used"),
    [(0.3, 38 / CONTROL_STEPS), (7, 1), (-np.inf, -1), (np.nan, 0), (1e-9, 0)],
)
def test_controls_are_clamped_and_rounded(given_value, used):
    race = trial(moving=20)
    bodies = hold(race, 0.2, steer=given_value, throttle=given_value)
    assert (race.controls["steer"][0], race.controls["throttle"][0]) == (used, max(used, 0))
    assert np.isfinite(bodies["position"]).all()


@pytest.mark.parametrize("name", BUILTIN_TRACKS)
def test_keys_pressed_late_and_coarsely_still_lap_a_track_cleanly(name):
    """Each key is fully on or off, for an eighth of a second at least, and acts an eighth late."""
    track, log = load_track(name), FrameLog.empty(8000, 1)
    coach = Race(
        track,
        RaceSettings(1, difficulty="easy"),
        [replace(player(), player=False, level=4, steady=True)],
    )
    lap = log.bodies[: coach.run(log=log), 0]
    race, here, keys = Race(track, RaceSettings(1), [player()]), 0, {}
    while not race.over and here < len(lap) - 60:
        body = race.bodies[0]
        here += np.argmin(np.linalg.norm(lap["position"][here : here + 60] - body.position, axis=1))
        target = lap[min(here + 50, len(lap) - 1)]
        # Where the car will be heading once the keys already pressed have acted.
        aside = (target["position"] - body.position) @ body.left
        aside -= 0.15 * body.speed * body.rotation[2]
        wanted = min(target["speed"], lap["speed"][here] + 5)
        decided = {
            "steer": np.sign(aside) * (abs(aside) > 1.5),
            "throttle": body.speed < wanted,
            "brake": body.speed > wanted + 4,
        }
        hold(race, 1 / 8, **keys)
        keys = decided
    assert race.frame < 1.15 * coach.frame
    assert not race.bodies["damage"].any()
