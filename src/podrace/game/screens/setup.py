"""The choices before a race."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from podrace.game.background import OnDemand
from podrace.game.best_times import BestTimes
from podrace.game.catalogue import Catalogue
from podrace.game.ghost_cars import GhostCar, GhostChoice, ghosts_on
from podrace.game.player_settings import Settings
from podrace.game.scene.camera import Viewport
from podrace.game.screens.garage import GaragePage, car_choice
from podrace.game.screens.menu import Item, Option, choice
from podrace.game.screens.screen import Page, Ui
from podrace.game.screens.track_pages import TrackCard, TracksPage
from podrace.game.session import RacePlan
from podrace.rules.clock import format_time
from podrace.support.document import Document
from podrace.track.choices import MOST_CARS, MOST_LAPS, USUAL_LAPS, Difficulty


class SetupPage(Page[RacePlan]):
    """It finishes with the plan that it was given, under the choices that were then made."""

    def __init__(
        self,
        ui: Ui,
        plan: RacePlan,
        catalogue: Catalogue,
        stored: Document[Settings],
        best_times: BestTimes,
    ) -> None:
        super().__init__(ui)
        self.name, self._plan = plan.mode, plan
        self.catalogue, self.stored, self.best_times = catalogue, stored, best_times
        self._card = TrackCard(ui.canvas, catalogue, best_times)

    @property
    def plan(self) -> RacePlan:
        return self._plan._replace(choices=self.catalogue.choices)

    def items(self) -> list[Item]:
        refused = self.catalogue.refusal is not None
        return [
            Item("Start", dimmed=True) if refused else self.answer("Start", self.plan),
            *self.track_items(),
            *self.rival_items(),
            *map(self.car_item, range(len(self._plan.seats))),
        ]

    def draw_side(self, viewport: Viewport) -> None:
        self._card.draw(viewport, self.plan)

    def leave(self) -> None:
        self._card.release()

    def chooser(
        self,
        label: str,
        name: str,
        options: Sequence[Option],
        text: Callable[[Option], str] = str,
        help: str = "",
    ) -> Item:
        """For the field of `Choices` with that name."""
        catalogue = self.catalogue
        now = getattr(catalogue.choices, name)
        return choice(label, options, now, lambda new: catalogue.choose(**{name: new}), text, help)

    def track_items(self) -> list[Item]:
        catalogue, loaded = self.catalogue, self.catalogue.loaded
        help = "Select it for the whole list."
        track = self.chooser("Track", "track", catalogue.names, catalogue.label, help)
        track.accept = lambda: self.open(
            TracksPage(self.ui, catalogue, self._card, self.plan).show()
        )
        own_laps = loaded.track.laps if loaded else USUAL_LAPS
        return [
            track,
            self.chooser("Direction", "reverse", (False, True), ("Forward", "Reverse").__getitem__),
            choice(
                "Laps",
                range(1, MOST_LAPS + 1),
                catalogue.choices.laps or own_laps,
                lambda laps: catalogue.choose(laps=None if laps == own_laps else laps),
            ),
        ]

    def rival_items(self) -> list[Item]:
        catalogue, loaded, players = self.catalogue, self.catalogue.loaded, len(self._plan.seats)
        if loaded and not catalogue.refusal and not self.plan.has_paths(loaded.track):
            help = "This track has no race paths for computer cars to follow."
            return [Item(name, "None", help=help, dimmed=True) for name in ("Rivals", "Difficulty")]
        return [
            choice(
                "Rivals",
                range(MOST_CARS - players + 1),
                max(catalogue.choices.cars - players, 0),
                lambda rivals: catalogue.choose(cars=rivals + players),
                help="How many computer cars race.",
            ),
            self.chooser("Difficulty", "difficulty", list(Difficulty), str.title),
        ]

    def car_item(self, player: int) -> Item:
        shared, loaded = len(self._plan.seats) > 1, self.catalogue.loaded
        label = f"Player {player + 1}" if shared else "Car"
        if loaded is None:
            return Item(label, "...", dimmed=True)
        item = car_choice(self.stored, player, loaded.garage, label)
        note = label if shared else self.name
        item.accept = lambda: self.open(
            GaragePage(self.ui, self.stored, player, loaded, note).show()
        )
        item.help = "Select it to see the car and change its five settings."
        return item


class TimeAttackPage(SetupPage):
    _ghost: GhostChoice | Path = GhostChoice.BEST

    @property
    def plan(self) -> RacePlan:
        """A ghost from the original holds only while the track and the direction are its own."""
        ghosts = self._ghosts()
        car = ghosts.get(self._ghost)
        suits = car.reverse == self.catalogue.choices.reverse if car else self._ghost in ghosts
        return super().plan._replace(ghost=self._ghost if suits else GhostChoice.BEST)

    def rival_items(self) -> list[Item]:
        ghosts = self._ghosts()

        def choose(ghost: GhostChoice | Path) -> None:
            self._ghost = ghost
            if car := ghosts[ghost]:
                self.catalogue.choose(reverse=car.reverse, laps=car.laps)

        def text(ghost: GhostChoice | Path) -> str:
            if car := ghosts[ghost]:
                return f"{car.path.stem} {format_time(car.total) if car.total else ''}"
            is_old = ghost is GhostChoice.BEST and self._best_run_is_old()
            return "Your run, older physics" if is_old else str(ghost)

        help = "Ghosts that the original recorded on this track are listed here too."
        return [choice("Ghost", list(ghosts), self.plan.ghost, choose, text, help)]

    def _best_run_is_old(self) -> bool:
        loaded, times = self.catalogue.loaded, self.best_times
        contest = loaded and self.plan.total_contest(loaded.track)
        return bool(contest and times.best(contest) is None and times.ghost(contest))

    def _ghosts(self) -> dict[GhostChoice | Path, GhostCar | None]:
        found = self._found.get(self.catalogue.choices.track) if self.catalogue.loaded else None
        cars = found if isinstance(found, list) else []
        return {GhostChoice.BEST: None, GhostChoice.NONE: None} | {car.path: car for car in cars}

    @cached_property
    def _found(self) -> OnDemand[str, list[GhostCar]]:
        return OnDemand(self._find, keep=2)

    def _find(self, track: str) -> list[GhostCar]:
        game = self.catalogue.game
        if game is None or not game.ghosts:
            return []
        self.ui.warm_up.wait()
        return ghosts_on(self.catalogue.load(track).track, game)
