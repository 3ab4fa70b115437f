"""A slice of the `balance` and `keyboard_driver` sweeps."""

from dataclasses import replace

import pytest

from podrace import CarSettings, Entrant, Race, RaceSettings, field_of, load_cars, load_track
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.scripted_drivers import (
    Coach,
    KeyDriver,
    never_braking,
    never_steering,
    steady_race,
    total_of,
)


@pytest.mark.parametrize("name", BUILTIN_TRACKS)
def test_never_steering_is_hopeless(name):
    track = load_track(name)
    limit = 1.5 * total_of(steady_race(track, "easy", 3))
    assert never_steering(track, 3, limit) >= limit


def test_never_braking_loses_on_most_tracks():
    losses = [
        never_braking(track, 3, lifts=False) / total_of(steady_race(track, "hard", 3))
        for track in map(load_track, BUILTIN_TRACKS)
    ]
    assert sum(loss >= 1.05 for loss in losses) >= 6


def test_a_starved_setting_does_not_pay():
    tracks = [load_track(name) for name in BUILTIN_TRACKS]

    def total(*points):
        car = replace(load_cars(track=tracks[0])[0], settings=CarSettings(*points))
        return sum(total_of(steady_race(track, "hard", 2, car)) for track in tracks)

    starved = [(100, 0, 100, 0, 100), (61, 19, 100, 60, 60), (61, 40, 100, 19, 80)]
    assert min(total(*points) for points in starved) > 0.98 * total()


def test_with_equal_settings_the_cars_still_differ():
    track = load_track("foundry")
    cars = [replace(car, settings=CarSettings()) for car in load_cars(track=track)]
    totals = [total_of(steady_race(track, "normal", 2, car)) for car in cars]
    assert len(set(totals)) >= len(cars) - 1
    assert 1.01 < max(totals) / min(totals) < 1.03


@pytest.mark.parametrize(("difficulty", "wins"), [("easy", True), ("hard", False)])
def test_a_person_on_keys_wins_on_easy_and_not_on_hard(difficulty, wins):
    track, settings = load_track("foundry"), RaceSettings(2, difficulty=difficulty)
    you = Entrant("You", load_cars(track=track)[0], player=True)
    race = Race(track, settings, field_of(track, settings, [you]))
    KeyDriver(Coach(track, 2), 7, 0.25, 0).drive(race)
    assert race.standings.cars[7].finished
    assert (race.standings.cars[7].place == 1) == wins
