"""Being put back on the road, and what the rules make of it."""

from dataclasses import replace

import numpy as np
import pytest

from podrace import Race, RaceSettings, field_of
from podrace.sim.state import RIDE_HEIGHT, FrameLog
from podrace.support.fixed import ONE

from helpers.proving_ground import floor, ground, hold, player, trial, wall
from helpers.spoilt_tracks import with_walls, without_road, without_walls
from helpers.tracks import FIGURE_OF_EIGHT, OVAL, built_track


def lone_player(track, laps=2, reverse=False):
    race = Race(track, RaceSettings(laps, reverse=reverse), [player()])
    race.hand_over(0)
    return race


def rescue(race):
    """Returns how many moves it took."""
    race.controls["rescue"] = 1
    for moves in range(20):
        race.step()
        if not race.bodies["rescued"][0]:
            return moves
    raise AssertionError("the rescue does not end")


def timing_gates_reached(race):
    """The frame in which a fresh copy of this race passes each of them."""
    copy, log = lone_player(race.track, race.laps, race.settings.reverse), FrameLog.empty(9000, 1)
    frames = copy.run(log=log)
    return np.flatnonzero(np.diff(log.cars["crossed_at"][:frames, 0])) + 2


def test_a_rescue_stands_the_car_on_its_line_a_little_further_back():
    race = lone_player(built_track(OVAL))
    race.step(1200)
    before = race.bodies[0].copy()
    assert rescue(race) == 1
    after = race.bodies[0]
    assert -25 < (after.position - before.position) @ before.forward < -2
    assert after.forward @ before.forward > 0.9
    assert after.position[2] == pytest.approx(RIDE_HEIGHT, abs=0.01)
    assert abs(after.speed) < 1
    assert race.results()[0].rescues == 1
    assert race.controls["rescue"][0] == 0


@pytest.mark.parametrize("reverse", [False, True])
def test_a_rescue_at_any_moment_near_a_gate_gains_nothing_and_loses_no_lap(reverse):
    race = lone_player(built_track(OVAL), reverse=reverse)
    clean = lone_player(race.track, reverse=reverse)
    clean.run()
    for gate in timing_gates_reached(race)[:-1]:
        race.step(int(gate) - 12 - race.frame)
        for _ in range(14):
            race.step(2)
            kept = race.snapshot()
            rescue(race)
            race.run()
            assert 0.5 < race.results()[0].total - clean.results()[0].total < 6
            race.restore(kept)


def test_a_car_that_falls_past_a_gate_comes_back_through_it():
    race = lone_player(without_walls(built_track(OVAL)))
    gates, longest = timing_gates_reached(race), 0
    clean = lone_player(race.track)
    clean.run()
    for gate in gates[1:-1]:
        race.step(int(gate) - 14 - race.frame)
        kept = race.snapshot()
        for sideways in (-25, -8, 8, 25):
            race._world.bodies["velocity"][0] += race.bodies["left"][0] * sideways + [0, 0, 12]
            log = FrameLog.empty(5000, 1)
            frames = race.run(log=log)
            longest = max(longest, log.bodies["rescued"][:frames].sum())
            assert race.results()[0].total - clean.results()[0].total < 16
            race.restore(kept)
    assert longest > 1


def test_a_driver_that_falls_from_a_bridge_is_put_back_on_the_bridge():
    race = lone_player(without_walls(built_track(FIGURE_OF_EIGHT)), laps=1)
    while np.hypot(*(race.bodies["position"][0, :2] - [200, 0])) > 6 or race.frame < 800:
        race.step()
    height = race.bodies["position"][0, 2]
    race._world.bodies["velocity"][0] = (14, 0, 0)
    race._world.bodies["position"][0, 0] += 22
    log = FrameLog.empty(300, 1)
    race.step(300, log)
    assert log.bodies["position"][:, 0, 2].min() < height - 8
    assert log.bodies["rescues"][-1, 0] == 1
    assert log.bodies["position"][log.bodies["rescued"] == 1][-1, 2] > height - 2


def test_a_player_who_drives_off_the_world_is_brought_back():
    race = trial(ground([floor((-20, 60), (-20, 20))]), 30)
    bodies = hold(race, 6)
    assert bodies["rescues"][-1] == 1
    assert bodies["position"][-1] == pytest.approx([57, 0, RIDE_HEIGHT], abs=3)


def test_a_car_on_its_roof_is_righted():
    race = trial()
    race._world.bodies["up"] *= -1
    race._world.bodies["left"] *= -1
    assert hold(race, 4)["up"][-1, 2] > 0.99


def test_every_move_starts_where_the_last_ended_and_ends_at_the_car():
    track, settings = built_track(OVAL), RaceSettings()
    race, log = Race(track, settings, field_of(track, settings, [player()])), FrameLog.empty(900, 8)
    script = log.controls.copy()
    script["throttle"], script["rescue"][::150] = 1, 1
    race.step(900, log, script)
    assert race.bodies["rescues"].tolist() == [0] * 7 + [6]
    for axis, name in enumerate("xyz"):
        assert (log.moves[f"from_{name}"][1:] == log.moves[f"to_{name}"][:-1]).all()
        assert (
            np.abs(log.moves[f"to_{name}"] - log.bodies["position"][..., axis] * ONE).max() <= 0.5
        )


def test_a_rescued_car_is_set_down_clear_of_the_others_and_is_not_hit():
    race = Race(built_track(OVAL), RaceSettings(9, difficulty="hard"))
    race.step(300)
    log = FrameLog.empty(128, 8)
    for turn in range(30):
        cars = [turn % 8, (turn + 1) % 8, (turn + 3) % 8]
        before = race.bodies["damage"][cars].sum()
        race.controls["rescue"][cars] = 1
        race.step(128, log)
        for car in cars:
            positions = log.bodies["position"][np.flatnonzero(log.bodies["rescued"][:, car])[-1]]
            assert np.sort(np.linalg.norm(positions - positions[car], axis=1))[1] > 5
        assert race.bodies["damage"][cars].sum() == before
        race.step(100)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda track: with_walls(track, [wall((40, 100), (40, 180), top=60)]),
        lambda track: without_road(track, lambda x, y: (np.abs(x) < 110) & (y > 100)),
    ],
)
@pytest.mark.parametrize("is_player", [False, True])
def test_a_car_that_keeps_failing_is_put_down_beyond_and_gains_nothing(spoil, is_player):
    clean = lone_player(built_track(OVAL), laps=1)
    race = Race(spoil(clean.track), RaceSettings(1), [replace(player(), player=is_player)])
    race.hand_over(0)
    clean.run(), race.run()
    (result,), (driven,) = race.results(), clean.results()
    assert result.finished
    assert 2 <= result.rescues <= 6
    assert (np.array(result.splits) > np.array(driven.splits) - 0.3).all()
    assert result.total > driven.total + 5


def test_asking_for_rescues_again_and_again_gains_no_ground():
    race = lone_player(built_track(OVAL))
    race.step(200)
    race.controls[0] = 0
    start = race.bodies["position"][0, 0]
    for _ in range(8):
        rescue(race)
        race.step(100)
        assert race.bodies["position"][0, 0] < start
    assert race.standings.cars[0].wrong_way == 0


@pytest.mark.parametrize("gate", range(5))
def test_a_rescue_returns_a_player_to_before_a_gate_that_was_missed(gate):
    race = lone_player(built_track(OVAL))
    race.step(int(timing_gates_reached(race)[gate]) - 20)
    progress = race.standings.cars[["lap", "checkpoint"]].tolist()
    bodies = race._world.bodies
    for leap in ([0, 0, 70], 32 * bodies["forward"][0], [0, 0, -69]):  # over the top of it
        bodies["position"][0] += leap
        race.step()
    race.step(50)
    assert race.standings.cars[["lap", "checkpoint"]].tolist() == progress
    rescue(race)
    assert race.standings.cars[0].wrong_way == 0
    race.step(200)
    assert race.standings.cars[["lap", "checkpoint"]].tolist() > progress
    race.run()
    assert race.results()[0].finished
    assert race.results()[0].total < 60
