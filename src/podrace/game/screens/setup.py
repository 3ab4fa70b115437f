"""The choices before a race, with the list of tracks and the card that describes one."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import moderngl

from podrace.files.media import Picture
from podrace.game.background import OnDemand
from podrace.game.best_times import BestTimes
from podrace.game.catalogue import Catalogue
from podrace.game.hud.canvas import AMBER, GREY, ITALIC, RED, WHITE, Canvas
from podrace.game.hud.track_map import LARGEST, TrackMap
from podrace.game.player_settings import Settings
from podrace.game.scene.camera import Viewport
from podrace.game.screens import style
from podrace.game.screens.garage import GaragePage, car_choice
from podrace.game.screens.menu import Command, Item, Option, choice
from podrace.game.screens.screen import Page, Ui
from podrace.game.session import GhostChoice, RacedGhost, RacePlan, ghosts_on
from podrace.game.sound.cues import Effect
from podrace.rules.clock import format_time
from podrace.support.document import Document
from podrace.support.fixed import ONE
from podrace.track.choices import MOST_CARS, MOST_LAPS, USUAL_LAPS, Difficulty
from podrace.track.course import Course
from podrace.track.model import Track
from podrace.workshop.builtin import BUILTIN_TRACKS

_LEAPS = {Command.LEFT: -10, Command.RIGHT: 10}
_TOP, _HEIGHT = 32, 290
_PADDING = 20
_MAP_HEIGHT = 172


class TrackCard:
    def __init__(self, canvas: Canvas, catalogue: Catalogue, best_times: BestTimes) -> None:
        self._canvas, self._catalogue, self._best_times = canvas, catalogue, best_times
        self._map: tuple[Course, TrackMap] | None = None
        self._picture: tuple[Picture, moderngl.Texture] | None = None

    def draw(self, viewport: Viewport, plan: RacePlan) -> None:
        canvas, loaded = self._canvas, self._catalogue.loaded
        left, width = style.card(canvas, _TOP, _HEIGHT) + _PADDING, style.CARD_WIDTH - 2 * _PADDING
        name = self._catalogue.label(plan.choices.track)
        canvas.text(name.upper(), left, _TOP + 28, 22, slant=ITALIC, fit=width)
        if refusal := self._catalogue.refusal:
            style.paragraph(canvas, refusal[:400], left, _TOP + 70, width, RED)
        elif loaded is None:
            canvas.text("Loading", left + width / 2, _TOP + _HEIGHT / 2, 15, GREY, "centre")
        else:
            self._draw_facts(loaded.track, plan, left, width)
            if loaded.map is None:
                self._draw_map(viewport, loaded.track, plan, left, width)
            else:
                self._draw_picture(loaded.map, left, width)

    def release(self) -> None:
        if self._map:
            self._map[1].release()
        if self._picture:
            self._picture[1].release()
        self._map = self._picture = None

    def _draw_picture(self, picture: Picture, left: float, width: float) -> None:
        canvas = self._canvas
        if self._picture is None or self._picture[0] is not picture:
            self.release()
            self._picture = picture, canvas.load_image(picture)
        style.picture(canvas, self._picture[1], left, _TOP + 52, width, _MAP_HEIGHT)

    def _draw_facts(self, track: Track, plan: RacePlan, left: float, width: float) -> None:
        canvas, times, laps = self._canvas, self._best_times, plan.laps(track)
        length = track.course(plan.choices.reverse, plan.choices.difficulty).paths.lap_length
        contests = {
            "BEST LAP": plan.lap_contest(track),
            f"BEST {laps}-LAP TOTAL": plan.total_contest(track),
        }
        facts = {"LENGTH": (f"{length / ONE / 1000:.1f} km" if length > 0 else None, "")}
        for label, contest in contests.items():
            best, older = times.best(contest), times.older_best(contest)
            note = f"{format_time(older.ticks)} older physics" if older else ""
            facts[label] = format_time(best.ticks) if best else None, note
        bottom = _TOP + _HEIGHT - (8 if any(note for _, note in facts.values()) else 0)
        for column, (label, (fact, note)) in enumerate(facts.items()):
            x = left + (0, 0.24, 0.63)[column] * width
            canvas.text(label, x, bottom - 48, 10, GREY)
            ink = style.DIM if fact is None else AMBER if column else WHITE
            canvas.text(
                fact or "-", x, bottom - 27, 20, ink, fit=width * (0.36 if column else 0.22)
            )
            canvas.text(note, x, bottom - 7, 10, GREY, fit=width * 0.37)

    def _draw_map(
        self, viewport: Viewport, track: Track, plan: RacePlan, left: float, width: float
    ) -> None:
        """The race display's map, enlarged by drawing it in a viewport of its own."""
        canvas = self._canvas
        course = track.course(plan.choices.reverse, plan.choices.difficulty)
        if self._map is None or self._map[0] is not course:
            self.release()
            self._map = course, TrackMap(canvas, track, course)
        track_map = self._map[1]
        area = left, _TOP + 52, width, _MAP_HEIGHT
        canvas.end()
        canvas.begin(style.part_of(viewport, *area), (LARGEST[0], track_map.size[1]))
        across, down = track_map.size
        track_map.draw((canvas.width - across) / 2, (canvas.height - down) / 2)
        canvas.end()
        canvas.begin(viewport, style.LEAST_AREA)


class TracksPage(Page[None]):
    """The track under the cursor is the chosen one, so that the card and the backdrop show it."""

    name = "Tracks"

    def __init__(self, ui: Ui, catalogue: Catalogue, card: TrackCard, plan: RacePlan) -> None:
        super().__init__(ui)
        self.note = plan.mode
        self._catalogue, self._card, self._plan = catalogue, card, plan
        self.cursor.row = catalogue.names.index(plan.choices.track)
        help = (
            "" if catalogue.game else "Own POD? Start with --game DIR to add its tracks and cars."
        )
        self.fixed_items = [
            Item(
                catalogue.label(name), "Built in" * (name in BUILTIN_TRACKS), self.finish, help=help
            )
            for name in catalogue.names
        ]

    def obey(self, command: Command) -> None:
        if command in _LEAPS:
            self.cursor.row = min(
                max(self.cursor.row + _LEAPS[command], 0), len(self.fixed_items) - 1
            )
            self.ui.sound.play(Effect.MOVE)
        else:
            super().obey(command)
        if command == Command.ACCEPT:
            self._choose_row()

    def go_back(self) -> None:
        self._catalogue.choose(track=self._plan.choices.track)
        super().go_back()

    def update(self, seconds: float) -> None:
        self._choose_row()
        super().update(seconds)

    def hints(self, chosen: Item) -> list[tuple[str, str]]:
        is_long = len(self.fixed_items) > _LEAPS[Command.RIGHT]
        return [("Left / Right", "Ten at a time")] * is_long + super().hints(chosen)

    def draw_side(self, viewport: Viewport) -> None:
        self._card.draw(viewport, self._plan._replace(choices=self._catalogue.choices))

    def _choose_row(self) -> None:
        self._catalogue.choose(track=self._catalogue.names[self.cursor.row])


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

    def _ghosts(self) -> dict[GhostChoice | Path, RacedGhost | None]:
        found = self._found.get(self.catalogue.choices.track) if self.catalogue.loaded else None
        cars = found if isinstance(found, list) else []
        return {GhostChoice.BEST: None, GhostChoice.NONE: None} | {car.path: car for car in cars}

    @cached_property
    def _found(self) -> OnDemand[str, list[RacedGhost]]:
        return OnDemand(self._find, keep=2)

    def _find(self, track: str) -> list[RacedGhost]:
        game = self.catalogue.game
        if game is None or not game.ghosts:
            return []
        self.ui.warm_up.wait()
        return ghosts_on(self.catalogue.load(track).track, game)
