"""Rule G8, and what becomes of a car that is out."""

import numpy as np
import pytest

from podrace import FrameLog, Race, RaceSettings, Referee, field_of

from helpers.proving_ground import player
from helpers.tracks import OVAL, built_track


@pytest.mark.parametrize("seed", range(4))
def test_the_last_car_on_each_lap_is_out(seed):
    race = Race(built_track(OVAL), RaceSettings(elimination=True, seed=seed))
    log = FrameLog.empty(20000, 8)
    frames = race.run(log=log)
    assert race.laps == 7
    assert race.done.all()
    results = race.results()
    assert [result.eliminated for result in results] == [None, 7, 6, 5, 4, 3, 2, 1]
    assert [len(result.laps) for result in results] == [7, 6, 5, 4, 3, 2, 1, 0]
    assert [result.finished for result in results] == [True] + [False] * 7
    for result in results[1:]:
        out = np.argmax(log.cars["eliminated"][:, result.car] > 0)
        assert (log.cars["place"][out:frames, result.car] == result.place).all()

    start = Race(race.track, race.settings).bodies["position"]
    levels = [entrant.level for entrant in race.entrants]
    referee = Referee(race.track, start, race.settings, [], levels)
    referee.move(log.bodies["position"][:frames])
    assert referee.standings.order.tolist() == race.standings.order.tolist()


@pytest.mark.parametrize(
    ("cars", "laps", "out"), [(1, None, [None]), (4, 2, [None, None, 2, 1]), (2, 3, [None, 1])]
)
def test_any_field_and_distance_comes_to_an_end(cars, laps, out):
    race = Race(built_track(OVAL), RaceSettings(laps, cars, elimination=True))
    race.run()
    assert race.done.all()
    assert [result.eliminated for result in race.results()] == out


def test_a_player_who_is_out_pulls_up_and_is_in_nobodys_way():
    track, settings = built_track(OVAL), RaceSettings(cars=4, elimination=True)
    race = Race(track, settings, field_of(track, settings, [player()]))
    while not race.done[3]:
        race.step(8)
    assert race.standings.cars[3].eliminated == 1
    log = FrameLog.empty(20000, 4)
    script = log.controls.copy()
    script["throttle"] = 1
    bodies = log.bodies[: race.run(log=log, script=script), 3]
    assert race.done.all()
    assert np.abs(bodies["speed"]).max() < 0.5
    assert not bodies["impact"].any()


def test_a_car_that_backs_over_a_gate_stays_ahead_of_those_that_are_out():
    race = Race(built_track(OVAL), RaceSettings(cars=3, elimination=True))
    start, log = race.bodies["position"].copy(), FrameLog.empty(9000, 3)
    race.run(log=log)
    out, loser = np.argwhere(log.cars["eliminated"])[0]
    path = log.bodies["position"][: out + 1]
    referee = Referee(race.track, start, race.settings)
    referee.move(np.concatenate([path, path[::-1]]))
    assert referee.standings.cars["lap"].tolist() == [int(car == loser) for car in range(3)]
    assert referee.standings.order[-1] == loser
