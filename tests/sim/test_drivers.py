"""Computer drivers: finishing, pace, lanes, traffic and getting unstuck."""

from dataclasses import replace

import numpy as np
import pytest

from podrace import FrameLog, Race, RaceSettings, field_of, load_track
from podrace.sim.drivers.character import AGGRESSIVE, DEFENSIVE, PASSIVE
from podrace.support.fixed import ONE
from podrace.track.choices import Difficulty
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.proving_ground import player
from helpers.shared import FOLDBACK, GAME_TRACKS, MONZA, RACEABLE_ODDITIES, shared
from helpers.spoilt_tracks import ROUGHNESSES, overlapping, without_road
from helpers.tracks import FORK_AND_PIT, JUMP, OVAL, built_track


def computer(level=4, behaviour=DEFENSIVE, **car):
    return replace(player(**car), player=False, level=level, behaviour=behaviour, steady=True)


def finished_race(track, entrants=None, **settings):
    race = Race(track, RaceSettings(**settings), entrants)
    race.run()
    return race


def logged(race, frames=20000):
    log = FrameLog.empty(frames, len(race.bodies))
    ran = race.run(log=log)
    return FrameLog(*(table[:ran] for table in log))


@pytest.mark.parametrize("name", [*GAME_TRACKS, *RACEABLE_ODDITIES, *BUILTIN_TRACKS])
def test_everyone_finishes_both_ways_and_harder_is_faster(name):
    track = load_track(name if name in BUILTIN_TRACKS else shared(name))
    for reverse in (False, True):
        races = [finished_race(track, laps=1, difficulty=d, reverse=reverse) for d in Difficulty]
        assert all(result.finished and not result.rescues for r in races for result in r.results())
        easy, normal, hard = (race.results()[0].total for race in races)
        assert easy > 1.02 * normal > 1.04 * hard
        assert races[0].course.paths.lap_length / ONE / easy > 40


def test_lanes_that_overlap_at_the_gates_cost_no_time():
    track = load_track(shared(FOLDBACK))
    tidy, overlapped = (finished_race(t, laps=1).results() for t in (track, overlapping(track)))
    assert not any(result.rescues for result in overlapped)
    assert overlapped[0].total == pytest.approx(tidy[0].total, rel=0.05)


@pytest.mark.parametrize("roughen", ROUGHNESSES)
def test_everyone_finishes_on_a_rough_track(roughen):
    results = finished_race(roughen(load_track(shared(MONZA))), laps=1, difficulty="hard").results()
    assert all(result.finished for result in results)
    assert sum(result.rescues for result in results) <= 1


def test_drivers_clear_a_gap_even_from_a_rescue_on_its_ramp():
    track = without_road(built_track(JUMP), lambda x, y: (np.abs(x) < 12) & (y > 100))
    race = Race(track, RaceSettings(2, difficulty="easy"))
    while not (race.bodies["position"][0, 1] > 100 and race.bodies["position"][0, 0] < 20):
        race.step()
    race.controls["rescue"][0] = 1
    race.run()
    assert race.bodies["rescues"].tolist() == [1] + [0] * 7
    assert all(result.finished for result in race.results())


def test_a_driver_keeps_to_the_lanes_that_troncon_gives_it():
    track, forks = load_track(shared(FOLDBACK)), set()
    for level in range(1, 9):
        race = Race(track, RaceSettings(1), [computer(level)])
        log, lanes = logged(race), race.course.lanes
        for frame in range(640, len(log.order) - 64, 40):
            lane = lanes.lanes[log.cars["lane"][frame, 0]]
            points = lanes.lane_points[lane.first_point : lane.first_point + lane.point_count]
            points = np.column_stack([points["x"], points["y"]]) / ONE
            offset = points - log.bodies["position"][frame, 0, :2]
            nearest = offset[np.argmin(np.hypot(*offset.T))]
            assert abs(nearest @ log.bodies["left"][frame, 0, :2]) < 2
        forks.add(took_fork(log))
    assert forks == {False, True}


def took_fork(log):
    x, y, _ = log.bodies["position"][:, 0].T
    return y[np.abs(x - 800) < 20].min() < -80


def test_places_change_between_gates():
    log = logged(Race(load_track(shared(MONZA)), RaceSettings(1)))
    changed = (np.diff(log.order, axis=0) != 0).any(axis=1)
    at_a_gate = (np.diff(log.cars["crossed_at"], axis=0) != 0).any(axis=1)
    assert (changed & ~at_a_gate).sum() > 10


def test_the_seed_varies_the_race_with_the_same_grid():
    track = built_track(OVAL)
    entrants = field_of(track, RaceSettings())
    totals = {finished_race(track, entrants, seed=seed).results()[0].total for seed in range(5)}
    assert len(totals) == 5


def test_there_is_no_rubber_banding():
    """A leader's race is the same, to the frame, however far behind the player is."""
    track, laps = load_track(shared(MONZA)), []
    for pace in (0, 50):
        race = Race(
            track,
            RaceSettings(1),
            [replace(computer(), steady=False), player(acceleration=pace, speed=pace)],
        )
        race.step(640)
        if pace:
            race.hand_over(1)
        while not race.standings.cars[0].finished:
            race.step(64)
        laps.append(race.results()[0].splits)
    assert laps[0] == laps[1]


@pytest.mark.parametrize("behaviour", [PASSIVE, DEFENSIVE, AGGRESSIVE])
def test_a_faster_car_on_the_same_lane_gets_past_cleanly(behaviour):
    entrants = [computer(behaviour=behaviour, speed=10), computer(acceleration=40, speed=100)]
    race = finished_race(load_track(shared(FOLDBACK)), entrants, laps=1)
    assert race.standings.order.tolist() == [1, 0]
    assert not race.bodies["damage"].any()


def test_behaviour_decides_what_a_driver_does_about_a_car_behind():
    def swerve(behaviour, chaser_level):
        """How far it leaves the line that it drives alone, as the chaser comes near."""
        track, slow = load_track(shared(FOLDBACK)), computer(4, behaviour, speed=30)
        chaser = computer(chaser_level, acceleration=40, speed=70)
        alone, chased = (
            logged(Race(track, RaceSettings(1), entrants)).bodies["position"][:, :, :2]
            for entrants in ([slow], [slow, chaser])
        )
        frame = 640 + np.argmax(np.linalg.norm(chased[640:, 0] - chased[640:, 1], axis=1) < 11)
        offsets = alone[:, 0] - chased[frame, 0]
        return abs(offsets[np.argmin(np.hypot(*offsets.T)), 1])  # the straights run along X

    assert swerve(AGGRESSIVE, 4) < 0.8 < swerve(PASSIVE, 4)
    assert swerve(AGGRESSIVE, 5) < 0.3 < swerve(DEFENSIVE, 5)


def test_drivers_avoid_a_car_that_is_parked_on_their_line():
    track, settings = built_track(FORK_AND_PIT), RaceSettings(3, difficulty="hard")
    for parked_at in (500, 900, 1400):
        race = Race(track, settings, field_of(track, settings, [player()]))
        race.hand_over(7)
        race.step(parked_at)
        race.controls[7] = 0
        race.controls["handbrake"][7] = 1
        race.step(640)
        race._world.bodies["damage"] = 0  # from stopping in the thick of the race
        race.step(6400)
        assert race.standings.cars["finished"].tolist() == [1] * 7 + [0]
        assert not race.bodies["damage"][7].any()
        assert not race.bodies["rescues"].any()


@pytest.mark.parametrize("steer", [-1, -0.4, 0.3, 1])
@pytest.mark.parametrize("seconds", [1.5, 3, 6])
def test_a_driver_takes_over_from_wherever_a_player_has_got_stuck(steer, seconds):
    race = Race(built_track(FORK_AND_PIT), RaceSettings(1), [player()])
    race.controls["throttle"], race.controls["steer"] = 1, steer
    race.step(int(seconds * 64))
    race.hand_over(0)
    race.run()
    (result,) = race.results()
    assert result.finished
    assert result.total < seconds + 50
    assert result.rescues == 0


def test_a_driver_with_its_nose_in_a_wall_backs_out():
    race = Race(built_track(OVAL), RaceSettings(1), [computer()])
    race._world.bodies["position"][0, :2] = (20, 11)
    race._world.bodies["forward"][0], race._world.bodies["left"][0] = (0, 1, 0), (-1, 0, 0)
    log = logged(race)
    assert log.bodies["speed"].min() < -2
    assert race.results()[0].finished
    assert race.results()[0].rescues == 0


def test_finished_cars_drive_on():
    race = finished_race(built_track(OVAL), laps=1)
    race.step(3000)
    assert race.bodies["speed"].min() > 20


def test_a_race_on_a_hopeless_track_ends_with_its_cars_unfinished():
    race = finished_race(without_road(built_track(OVAL), lambda x, y: np.isfinite(x)))
    assert race.over
    assert race.frame < 64 * 300
    assert not any(result.finished or result.total for result in race.results())
