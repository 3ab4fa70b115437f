import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.game.championship import POINTS, Championship, Round, open_championship, scoring_places
from podrace.game.player_settings import Choices
from podrace.library import load_cars, load_track
from podrace.sim.entrants import Entrant, field_of
from podrace.sim.settings import RaceSettings
from podrace.support.folders import data_folder

from helpers.shared import FOLDBACK, shared

SAMPLE = Path(__file__).with_name("stored") / "2/championship.json"


def begun(races):
    return Championship(tuple(Round(f"t{n}", f"T{n}") for n in range(races)), Choices())


def raced(championship, *orders):
    """Each order is of grid slots, winner first."""
    car = load_cars()[0]
    entrants = [Entrant(name, car, player=name == "H") for name in "ABCDEFGH"]
    for order in orders:
        championship = championship.take(entrants, {car: n for n, car in enumerate(order, 1)})
    return championship


@given(st.lists(st.permutations(range(8)), min_size=1, max_size=6))
def test_every_race_gives_out_the_same_points_and_the_table_falls(orders):
    table = raced(begun(6), *orders).table()
    points = [standing.points for standing in table]
    assert points == sorted(points, reverse=True)
    assert sum(points) == sum(POINTS) * len(orders)


def test_a_tie_goes_to_the_most_wins_and_then_to_the_latest_race():
    def leaders(*orders):
        return [(each.contender.name, each.points) for each in raced(begun(3), *orders).table()[:2]]

    assert leaders([0, 1, 2, 3, 4, 5, 6, 7], [7, 1, 0, 3, 4, 5, 6, 2]) == [("A", 16), ("B", 16)]
    assert leaders([0, 1, 2, 3, 4, 5, 6, 7], [1, 0, 2, 3, 4, 5, 6, 7]) == [("B", 18), ("A", 18)]


def test_the_rivals_are_the_same_on_any_track_and_the_leader_starts_last():
    cars, championship, fields = load_cars(), begun(3), []
    for name in ("rustbelt", shared(FOLDBACK), "foundry"):
        player = Entrant("Loki", cars[0], player=True)  # a rival's name
        field = field_of(load_track(name), RaceSettings(seed=len(fields)), [player], cars)
        grid = championship.grid(field, cars)
        order = [each.contender.name for each in championship.table()] or ["Loki"]
        assert [entrant.name for entrant in grid[::-1]][: len(order)] == order
        fields.append({(each.name, each.car.name, each.player, each.behaviour) for each in grid})
        championship = championship.take(grid, {car: car + 1 for car in range(8)})
    assert fields[0] == fields[1] == fields[2]
    assert len(championship.contenders) == 8
    assert [each.name for each in championship.contenders if each.player] == ["Loki"]


def test_a_rival_whose_car_has_gone_races_in_another():
    cars = load_cars()
    field = field_of(load_track(), RaceSettings(), cars=cars)
    lost = [replace(each, car=replace(each.car, name="Gone", file_name="")) for each in field]
    grid = begun(2).take(lost, {}).grid(field, cars)
    assert {each.car.name for each in grid} == {each.car.name for each in field}


def test_a_game_that_is_behind_does_not_undo_anothers_races():
    start, one, other = begun(3), open_championship(), open_championship()
    for saved, races in ((one, 2), (other, 1)):
        new = raced(start, *[range(8)] * races)
        saved.change(lambda content, new=new: content.keep(new))
        assert saved.save()
    assert open_championship().content.championship.done == 2


def test_version_1_opens_whole(caplog):
    shutil.copy(SAMPLE, data_folder())
    championship = open_championship().content.championship
    assert (championship.next_round.track, championship.choices.laps) == ("brimstone", 2)
    table = [(each.contender.name, each.points) for each in championship.table()]
    assert table == [("Zoë", 10), ("Loki", 8), ("Pele", 0)]
    assert not caplog.messages


@pytest.mark.parametrize("change", [{"rounds": []}, {"contenders": [{"name": 1}]}])
def test_a_damaged_championship_is_set_aside(change):
    stored = json.loads(SAMPLE.read_bytes())
    stored["championship"] |= change
    (data_folder() / "championship.json").write_text(json.dumps(stored))
    assert open_championship().content.championship is None
    assert len(list(data_folder().glob("championship-damaged-*"))) == 1


def test_two_games_keep_a_championship_each_until_one_is_given_up():
    games = [(open_championship(), begun(3)) for _ in range(2)]
    for races in (0, 1, 2):
        for saved, start in games:
            new = raced(start, *[range(8)] * races)
            saved.change(lambda content, new=new: content.keep(new))
            assert saved.save() and saved.content.championship == new
    held = open_championship().content
    second, first = held.all
    assert [(e.identity, e.done) for e in (first, second)] == [(s.identity, 2) for _, s in games]
    held.keep(new := begun(2), given_up=second)
    assert held.all == [new, first]


def test_the_win_goes_to_the_first_who_did_not_retire():
    results = [
        SimpleNamespace(car=c, place=n, finished=c != 5) for n, c in enumerate((7, 2, 0, 5), 1)
    ]
    assert scoring_places(results, retired=[7]) == {2: 1, 0: 2, 7: 0, 5: 0}
