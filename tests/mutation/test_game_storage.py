"""Settings and best times never refuse: a damaged file is set aside, and play goes on."""

from pathlib import Path

from podrace.game.best_times import BestTimes, Contest, Time
from podrace.game.bindings import SEATS, Action, bind, restore_usual
from podrace.game.catalogue import tuned_car
from podrace.game.championship import open_championship
from podrace.game.player_settings import open_settings
from podrace.library import load_cars, load_track
from podrace.rules.clock import format_time
from podrace.sim.entrants import field_of
from podrace.sim.settings import RaceSettings
from podrace.support.folders import data_folder

from helpers.mutation import mutate_text, survive_mutations

VERSION_1 = Path(__file__).parents[1] / "game/stored/1"
CONTEST = Contest("0123abcd", "Ring", False, "time attack 3", physics=1)


def survive(name, use, folder=VERSION_1):
    def use_and_lose_nothing(path):
        content = path.read_bytes()
        use()
        for aside in path.parent.glob("*damaged*"):
            assert aside.read_bytes() == content
            aside.unlink()

    content, path = (folder / name).read_bytes(), data_folder() / name
    assert set(survive_mutations(content, mutate_text, path, use_and_lose_nothing)) == {"accepted"}


def test_damaged_settings():
    cars = load_cars()

    def use():
        stored = open_settings()
        for number in range(2):
            assert sum(tuned_car(stored.content.players, number, cars).settings) <= 300
        for seat in SEATS:
            bind(stored.content.bindings, seat, True, Action.PAUSE, "A")
            restore_usual(stored.content.bindings, seat, False)
        stored.set(volume=5)
        stored.save()

    survive("settings.json", use)


def test_damaged_best_times():
    def use():
        times = BestTimes()
        times.offer(CONTEST, Time(2_000_000, "Ember", "2027-01-02"))
        times.save()
        assert format_time(times.best(CONTEST).ticks)

    survive("best-times.json", use)


def test_a_damaged_championship():
    field = field_of(load_track(), RaceSettings())

    def use():
        championship = open_championship().content.championship
        if championship and championship.next_round:
            grid = championship.grid(field, load_cars())
            assert len({entrant.name for entrant in grid}) == 8
            assert championship.take(grid, {0: 1}).table()[0].points >= 10

    survive("championship.json", use, VERSION_1.with_name("2"))
