"""A championship as it is played: set up, raced, saved after each race, and celebrated."""

import dataclasses
import logging

from msgspec.structs import replace

from podrace.game.app import App
from podrace.game.catalogue import LoadedTrack, one_car_each
from podrace.game.championship import (
    Championship,
    Round,
    open_championship,
    points_for,
    scoring_places,
)
from podrace.game.modes import Mode
from podrace.game.screens.championship_pages import (
    AfterStandings,
    ChampionshipPage,
    ReplacePage,
    StandingsPage,
)
from podrace.game.screens.finale import EndingPage, PodiumPage
from podrace.game.screens.screen import Flow, Ui, reporting
from podrace.game.session import RaceOutcome, RacePlan, Session
from podrace.library import all_cars
from podrace.sim.entrants import Entrant
from podrace.sim.settings import RaceSettings
from podrace.track.choices import MOST_CARS, Difficulty

log = logging.getLogger(__name__)


class ChampionshipMode(Mode):
    name = "Championship"
    help = "Seven rivals, points for every race, and one seat on the last ship out."
    skipping = "You retire from this race, and score no points."

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._saved = open_championship()

    @property
    def championship(self) -> Championship:
        assert self._saved.content.championship
        return self._saved.content.championship

    def run(self, ui: Ui) -> Flow[None]:
        app = self.app
        page = ChampionshipPage(ui, self.plan, app.catalogue, app.best_times)
        page.saved = self._saved.content.all
        try:
            while plan := (yield from page.show()):
                if plan.stage:
                    self._keep(page.saved[page.cursor.row])
                if plan.stage or (yield from self._begin(ui, plan)):
                    yield from reporting(self._play(ui))
                    return
        finally:
            self._saved.save()

    def players(self, loaded: LoadedTrack) -> list[Entrant]:
        """Under the name that the points were scored in."""
        (player,) = super().players(loaded)
        entered = (each.name for each in self.championship.contenders if each.player)
        return [dataclasses.replace(player, name=next(entered, player.name))]

    def entrants(self, loaded: LoadedTrack, rules: RaceSettings) -> list[Entrant]:
        grid = self.championship.grid(super().entrants(loaded, rules), loaded.garage)
        return one_car_each(grid, loaded.cars)

    def take(self, session: Session, outcome: RaceOutcome) -> RaceOutcome:
        places = scoring_places(outcome.results, outcome.handed_over)
        self._keep(self.championship.take(session.race.entrants, places))
        return outcome._replace(points={car: points_for(place) for car, place in places.items()})

    def _begin(self, ui: Ui, plan: RacePlan) -> Flow[bool]:
        held, app = self._saved.content.championship, self.app
        if held and held.is_under_way and not (yield from ReplacePage(ui, held).show()):
            return False
        self._keep(new_championship(app, plan), given_up=held)
        return True

    def _play(self, ui: Ui) -> Flow[None]:
        catalogue, menus_choices = self.app.catalogue, self.app.catalogue.choices
        try:
            while True:
                championship = self.championship
                coming = championship.next_round
                track = coming.track if coming else menus_choices.track
                catalogue.choices = replace(championship.choices, track=track)
                is_easy = championship.choices.difficulty is Difficulty.EASY
                plan = self.plan._replace(stage=championship.stage, one_attempt=not is_easy)
                page = StandingsPage(ui, championship, plan, catalogue)
                match (yield from page.show()):
                    case AfterStandings.RACE:
                        yield from reporting(self.race(ui, plan))
                    case AfterStandings.CALL_OFF:
                        self._keep(championship.call_off())
                    case AfterStandings.PODIUM:
                        return (yield from self._celebrate(ui))
                    case _:
                        return
        finally:
            catalogue.choices = menus_choices

    def _celebrate(self, ui: Ui) -> Flow[None]:
        table, game = self.championship.table(), self.app.catalogue.game
        yield from PodiumPage(ui, table, all_cars(game)).show()
        yield from EndingPage(ui, table).show()

    def _keep(self, championship: Championship, given_up: Championship | None = None) -> None:
        self._saved.change(lambda saved: saved.keep(championship, given_up))
        known = len(self._saved.content.others)
        self._saved.save()
        if len(self._saved.content.others) > known:
            log.info("Another game has saved a championship too. Both are kept.")


def new_championship(app: App, plan: RacePlan) -> Championship:
    """As its page has set it up."""
    app.stored.set(race=plan.choices)
    names = app.stored.content.calendar_of(app.catalogue.names, app.launch.seed)
    rounds = tuple(Round(name, app.catalogue.label(name)) for name in names)
    return Championship(rounds, replace(plan.choices, cars=MOST_CARS, reverse=False))
