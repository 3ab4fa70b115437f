"""The ways to race. A mode supplies the entrants and the next race, and says what follows it."""

import secrets
from collections.abc import Sequence
from functools import partial

from podrace.game.app import App
from podrace.game.best_times import ELIMINATION
from podrace.game.bindings import FIRST_OF_TWO, SECOND_OF_TWO, SOLO
from podrace.game.catalogue import LoadedTrack, one_car_each, tuned_car
from podrace.game.controllers import Controller, Seat
from podrace.game.screens.race_screen import Next, PausePage, RaceScreen
from podrace.game.screens.results import ResultsPage
from podrace.game.screens.screen import Flow, Ui, WaitingScreen, reporting
from podrace.game.screens.setup import EliminationPage, SetupPage
from podrace.game.session import RaceOutcome, RacePlan, Session
from podrace.sim.entrants import Entrant, field_of
from podrace.sim.settings import RaceSettings
from podrace.track.model import Track


class Mode:
    """`run` is what its line in the main menu does."""

    name = ""
    help = ""
    seats: tuple[int, ...] = (SOLO,)
    setup_page = SetupPage
    skipping = "A computer driver takes you to the line. The total is not a record of yours."

    def __init__(self, app: App) -> None:
        self.app = app

    @property
    def plan(self) -> RacePlan:
        """As the choices stand."""
        return RacePlan(self.name, self.app.catalogue.choices, self.seats)

    def run(self, ui: Ui) -> Flow[None]:
        page = self.setup_page(ui, self.plan, self.app.catalogue, self.app.best_times)
        while plan := (yield from page.show()):
            ui.stored.set(race=plan.choices)
            yield from reporting(self.race(ui, plan))

    def race(self, ui: Ui, plan: RacePlan) -> Flow[None]:
        """Loads and runs a race, as often as it is restarted."""
        step: Next | None = Next.RESTART
        while step is Next.RESTART and (session := (yield from self._load(ui, plan))):
            ui.backdrop.release()
            screen = self.screen_for(ui, session)
            try:
                step = yield from screen.show()
                while step is Next.PAUSE:
                    asked = yield from PausePage(ui, screen, self.skipping).show()
                    step = asked or (yield from screen.show())
                if step is Next.RESULTS:
                    self.app.latest_outcome = outcome = self.take(session, session.conclude())
                    step = yield from ResultsPage(ui, screen, outcome, self.app.launch.game).show()
            finally:
                if session.outcome is None and session.is_decided:
                    self.take(session, session.conclude())
                screen.close()

    def screen_for(self, ui: Ui, session: Session) -> RaceScreen:
        return RaceScreen(ui, session)

    def take(self, session: Session, outcome: RaceOutcome) -> RaceOutcome:
        """Once for each race that is decided, even if the game is closed before its results."""
        return outcome

    def session(self, plan: RacePlan, loaded: LoadedTrack, seats: Sequence[Controller]) -> Session:
        """It is called in the background, once the engine is ready."""
        from podrace.sim.race import Race

        app, track = self.app, loaded.track
        rules = self.rules(plan, track)
        race = Race(track, rules, self.entrants(loaded, rules))
        cars = [car for car, entrant in enumerate(race.entrants) if entrant.player]
        controllers = dict(zip(cars, seats, strict=True))
        return Session(plan, race, controllers, app.recordings, app.best_times)

    def rules(self, plan: RacePlan, track: Track) -> RaceSettings:
        launch = self.app.launch
        return RaceSettings(
            laps=plan.laps(track),
            cars=plan.cars(track),
            difficulty=plan.choices.difficulty,
            reverse=plan.choices.reverse,
            damage=plan.damage,
            elimination=plan.event == ELIMINATION,
            edition=launch.edition,
            seed=secrets.randbits(32) if launch.seed is None else launch.seed,
        )

    def entrants(self, loaded: LoadedTrack, rules: RaceSettings) -> list[Entrant]:
        """In grid order."""
        field = field_of(loaded.track, rules, self.players(loaded), loaded.cars)
        return one_car_each(field, loaded.cars)

    def players(self, loaded: LoadedTrack) -> list[Entrant]:
        stored, seats = self.app.stored.content.players, len(self.seats)
        cars = [tuned_car(stored, n, loaded.garage) for n in range(seats)]
        return [Entrant(stored[n].called(n, seats > 1), cars[n], player=True) for n in range(seats)]

    def _load(self, ui: Ui, plan: RacePlan) -> Flow[Session | None]:
        waiting = WaitingScreen(ui, plan.mode, self.app.catalogue.label(plan.choices.track))
        if (loaded := (yield from self._track_for(plan, waiting))) is None:
            return None
        ui.devices.close_ranks()
        seats = [Seat(number, ui.devices, ui.settings) for number in plan.seats]
        return (yield from waiting.work(partial(self.session, plan, loaded, seats)))

    def _track_for(self, plan: RacePlan, waiting: WaitingScreen) -> Flow[LoadedTrack | None]:
        loaded = yield from waiting.until(lambda: self.app.catalogue.tracks.get(plan.choices.track))
        if loaded:
            loaded.track.direction(plan.choices.reverse)  # refused now, not after compiling
        return loaded


class SingleRace(Mode):
    name = "Single race"
    help = "Start at the back of the grid, and fight your way to the front."


class SplitScreen(Mode):
    name = "Split screen"
    help = "Two players at one keyboard, or with a gamepad each."
    seats = (FIRST_OF_TWO, SECOND_OF_TWO)


class Elimination(Mode):
    name = "Elimination"
    help = "The last car on each lap is out, until one is left."
    setup_page = EliminationPage

    @property
    def plan(self) -> RacePlan:
        return super().plan._replace(event=ELIMINATION)
