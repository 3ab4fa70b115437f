"""The choices before a race."""

from pathlib import Path
from typing import TYPE_CHECKING

from podrace.game.background import OnDemand
from podrace.game.catalogue import LoadedTrack
from podrace.game.menus.garage import GaragePage, car_choice
from podrace.game.menus.loading import LoadingScreen
from podrace.game.menus.menu import Item, choice
from podrace.game.menus.page import Page
from podrace.game.menus.track_card import TrackCard
from podrace.game.menus.tracks import TracksPage
from podrace.game.racing.plan import Ghost, Mode, Plan, has_paths
from podrace.game.scene.camera import Viewport
from podrace.rules.clock import format_time
from podrace.track.choices import MOST_CARS, MOST_LAPS, USUAL_LAPS, Difficulty

if TYPE_CHECKING:
    from podrace.game.app import App
    from podrace.game.racing.rival import Rival


class SetupPage(Page):
    def __init__(self, app: "App", mode: Mode) -> None:
        super().__init__(app)
        self.name = self._mode = mode
        self._card = TrackCard(app)
        self._ghost: Ghost | Path = Ghost.BEST
        self._rivals = OnDemand(self._find_rivals, keep=2)

    @property
    def plan(self) -> Plan:
        """A ghost from the original holds only while the track and the direction are its own."""
        ghost = self._ghost if self._ghost in self._ghosts() else Ghost.BEST
        rival = self._ghosts()[ghost]
        suits = rival is None or rival.reverse == self.app.choices.reverse
        return Plan(self._mode, self.app.choices, ghost if suits else Ghost.BEST)

    def items(self) -> list[Item]:
        venue = self.app.venue
        loaded = venue if isinstance(venue, LoadedTrack) else None
        refused = self.app.refusal is not None
        rivals = (
            self._ghost_items() if self._mode is Mode.TIME_ATTACK else self._field_items(loaded)
        )
        return [
            Item("Start", accept=None if refused else self._start, dimmed=refused),
            *self._track_items(loaded),
            *rivals,
            *(self._car_item(player, loaded) for player in range(len(self._mode.seats))),
        ]

    def draw_side(self, viewport: Viewport) -> None:
        self._card.draw(viewport, self.plan)

    def leave(self) -> None:
        self._card.release()

    def _start(self) -> None:
        self.app.stored.set(race=self.app.choices)
        self.app.push(LoadingScreen(self.app, self.plan))

    def _track_items(self, venue: LoadedTrack | None) -> list[Item]:
        app, choices, library = self.app, self.app.choices, self.app.library
        own_laps = venue.track.laps if venue else USUAL_LAPS
        track = choice(
            "Track", library.names, choices.track, lambda n: app.choose(track=n), library.label
        )
        track.accept = lambda: app.push(TracksPage(app, self._mode, self._card))
        track.help = "Select it for the whole list."
        return [
            track,
            choice(
                "Direction",
                (False, True),
                choices.reverse,
                lambda reverse: app.choose(reverse=reverse),
                lambda reverse: "Reverse" if reverse else "Forward",
            ),
            choice(
                "Laps",
                range(1, MOST_LAPS + 1),
                choices.laps or own_laps,
                lambda laps: app.choose(laps=None if laps == own_laps else laps),
            ),
        ]

    def _field_items(self, venue: LoadedTrack | None) -> list[Item]:
        app, choices, players = self.app, self.app.choices, len(self._mode.seats)
        if venue and not app.refusal and not has_paths(venue.track, choices):
            help = "This track has no race paths for computer cars to follow."
            return [
                Item(label, "None", help=help, dimmed=True) for label in ("Rivals", "Difficulty")
            ]
        return [
            choice(
                "Rivals",
                range(MOST_CARS - players + 1),
                max(choices.cars - players, 0),
                lambda rivals: app.choose(cars=rivals + players),
                help="How many computer cars race.",
            ),
            choice(
                "Difficulty",
                list(Difficulty),
                choices.difficulty,
                lambda difficulty: app.choose(difficulty=difficulty),
                str.title,
            ),
        ]

    def _car_item(self, player: int, venue: LoadedTrack | None) -> Item:
        app = self.app
        label = f"Player {player + 1}" if self._mode is Mode.SPLIT_SCREEN else "Car"
        if venue is None:
            return Item(label, "...", dimmed=True)
        item = car_choice(app, player, venue.garage, label)
        note = label if self._mode is Mode.SPLIT_SCREEN else self._mode
        item.accept = lambda: app.push(GaragePage(app, player, venue, note))
        item.help = "Select it to see the car and change its five settings."
        return item

    def _ghost_items(self) -> list[Item]:
        ghosts = self._ghosts()

        def choose(ghost: Ghost | Path) -> None:
            self._ghost = ghost
            if rival := ghosts[ghost]:
                self.app.choose(reverse=rival.reverse, laps=rival.laps)

        def text(ghost: Ghost | Path) -> str:
            if rival := ghosts[ghost]:
                return f"{rival.path.stem} {format_time(rival.total) if rival.total else ''}"
            return (
                "Your run, older physics" if ghost is Ghost.BEST and self._is_old() else str(ghost)
            )

        help = "Ghosts that the original recorded on this track are listed here too."
        return [choice("Ghost", list(ghosts), self.plan.ghost, choose, text, help)]

    def _is_old(self) -> bool:
        """Whether the only best run to race against was set under older physics."""
        venue, times = self.app.venue, self.app.best_times
        if not isinstance(venue, LoadedTrack):
            return False
        contest = self.plan.total_contest(venue.track)
        return times.best(contest) is None and times.ghost(contest) is not None

    def _ghosts(self) -> "dict[Ghost | Path, Rival | None]":
        wanted = self._mode is Mode.TIME_ATTACK and isinstance(self.app.venue, LoadedTrack)
        found = self._rivals.get(self.app.choices.track) if wanted else None
        rivals = found if isinstance(found, list) else []
        return {Ghost.BEST: None, Ghost.NONE: None} | {rival.path: rival for rival in rivals}

    def _find_rivals(self, track: str) -> "list[Rival]":
        library = self.app.library
        if library.game is None or not library.game.ghosts:
            return []
        self.app.warm_up.wait()
        from podrace.game.racing.rival import rivals_on

        return rivals_on(library.load(track).track, library.game)
