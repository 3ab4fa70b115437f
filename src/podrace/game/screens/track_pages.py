"""The list of tracks, the card that describes one, and its top ten."""

from collections.abc import Callable, Sequence
from functools import partial

from podrace.game.best_times import TOP, BestTimes, lap_contest
from podrace.game.catalogue import Catalogue
from podrace.game.ghosts import MEDALS
from podrace.game.hud.canvas import AMBER, GREY, ITALIC, RED, WHITE, Canvas, faded
from podrace.game.hud.track_map import LARGEST, TrackMap
from podrace.game.scene.camera import Viewport
from podrace.game.screens import style
from podrace.game.screens.menu import Command, Item, Option, choice, field_choice
from podrace.game.screens.screen import Flow, Page, Result, Ui
from podrace.game.session import RacePlan
from podrace.game.sound.cues import Effect
from podrace.rules.clock import format_time
from podrace.support.fixed import ONE
from podrace.track.choices import Damage
from podrace.track.model import Track
from podrace.workshop.builtin import BUILTIN_TRACKS

_LEAPS = {Command.LEFT: -10, Command.RIGHT: 10}
_TOP, _HEIGHT = 32, 290
_MAP_HEIGHT = 172


class TrackCardPage(Page[Result]):
    """It stands beside a card that describes the chosen track."""

    def __init__(self, ui: Ui, plan: RacePlan, catalogue: Catalogue, best_times: BestTimes) -> None:
        super().__init__(ui)
        self.given, self.catalogue, self.best_times = plan, catalogue, best_times

    @property
    def plan(self) -> RacePlan:
        """The one that it was given, under the choices that have been made since."""
        return self.given._replace(choices=self.catalogue.choices)

    def show_tracks(self, kind: type["TracksPage"]) -> Flow[None]:
        return kind(self.ui, self.plan, self.catalogue, self.best_times).show()

    def draw_side(self, canvas: Canvas) -> None:
        loaded = self.catalogue.loaded
        left, width = _draw_track_card(canvas, self.catalogue, _HEIGHT)
        area = left, _TOP + 52, width, _MAP_HEIGHT
        if refusal := self.catalogue.refusal:
            style.paragraph(canvas, refusal[:400], left, _TOP + 70, width, RED)
        elif loaded is None:
            canvas.text("Loading", left + width / 2, _TOP + _HEIGHT / 2, 15, GREY, "centre")
        else:
            self._draw_facts(canvas, loaded.track, left, width)
            if loaded.map is None:
                self._draw_map(canvas, loaded.track, style.part_of(canvas, *area))
            else:
                image = self.kept("map", loaded.map, partial(canvas.load_image, loaded.map))
                style.picture(canvas, image, *area)

    def _draw_facts(self, canvas: Canvas, track: Track, left: float, width: float) -> None:
        plan, times = self.plan, self.best_times
        length = track.course(plan.choices.reverse, plan.choices.difficulty).paths.lap_length
        contests = {
            "BEST LAP": plan.lap_contest(track),
            f"BEST {plan.laps(track)}-LAP TOTAL": plan.total_contest(track),
        }
        facts = {"LENGTH": (f"{length / ONE / 1000:.1f} km" if length > 0 else None, "")}
        for label, contest in contests.items():
            best, older = times.best(contest), times.older_best(contest)
            note = f"{format_time(older.ticks)} older physics" if older else ""
            facts[label] = format_time(best.ticks) if best else None, note
        bottom = _TOP + _HEIGHT - (8 if any(note for _, note in facts.values()) else 0)
        for column, (label, (fact, note)) in enumerate(facts.items()):
            x, room = left + (0, 0.24, 0.63)[column] * width, (0.36 if column else 0.22) * width
            canvas.text(label, x, bottom - 48, 10, GREY)
            ink = style.DIM if fact is None else AMBER if column else WHITE
            canvas.text(fact or "-", x, bottom - 27, 20, ink, fit=room)
            canvas.text(note, x, bottom - 7, 10, GREY, fit=width * 0.37)

    def _draw_map(self, canvas: Canvas, track: Track, area: Viewport) -> None:
        """The race display's map, enlarged by drawing it in a viewport of its own."""
        choices, whole = self.catalogue.choices, canvas.viewport
        course = track.course(choices.reverse, choices.difficulty)
        track_map = self.kept("map", course, partial(TrackMap, canvas, track, course))
        canvas.end()
        canvas.begin(area, (LARGEST[0], track_map.size[1]))
        across, down = track_map.size
        track_map.draw((canvas.width - across) / 2, (canvas.height - down) / 2)
        canvas.end()
        canvas.begin(whole, style.LEAST_AREA)


class TracksPage(TrackCardPage[None]):
    """The track under the cursor is the chosen one, so that the card and the backdrop show it."""

    name = "Tracks"

    def show(self) -> Flow[None]:
        catalogue, self.note = self.catalogue, self.given.mode
        self.cursor.row = catalogue.names.index(catalogue.choices.track)
        help = "" if catalogue.game else "Own POD? Add its tracks and cars in the main menu."
        origins = dict.fromkeys(BUILTIN_TRACKS, "Built in")
        self.fixed_items = [
            Item(catalogue.label(name), origins.get(name, ""), self.finish, help=help)
            for name in catalogue.names
        ]
        return super().show()

    def obey(self, command: Command) -> None:
        if command in _LEAPS:
            last = len(self.fixed_items) - 1
            self.cursor.row = min(max(self.cursor.row + _LEAPS[command], 0), last)
            self.ui.sound.play(Effect.MOVE)
        else:
            super().obey(command)
        if command == Command.ACCEPT:
            self._choose_row()

    def go_back(self) -> None:
        self.catalogue.choose(track=self.given.choices.track)
        super().go_back()

    def update(self, seconds: float) -> None:
        self._choose_row()
        super().update(seconds)

    def hints(self, chosen: Item) -> list[tuple[str, str]]:
        is_long = len(self.fixed_items) > _LEAPS[Command.RIGHT]
        return [("Left / Right", "Ten at a time")] * is_long + super().hints(chosen)

    def _choose_row(self) -> None:
        self.catalogue.choose(track=self.catalogue.names[self.cursor.row])


class TopTenPage(Page[None]):
    name = "Top tens"
    damage = Damage.SECTOR

    def __init__(self, ui: Ui, catalogue: Catalogue, best_times: BestTimes) -> None:
        super().__init__(ui)
        self._catalogue, self._best_times = catalogue, best_times

    def items(self) -> list[Item]:
        help = "Each player's best lap of each race counts, in any mode."
        apart = "Laps compete only with those under the same damage. Time attack has Sector."
        return [
            track_choice(self._catalogue, help),
            direction_choice(self._catalogue),
            field_choice("Damage", self, "damage", {each: each.title() for each in Damage}, apart),
        ]

    def draw_side(self, canvas: Canvas) -> None:
        catalogue = self._catalogue
        left, width = _draw_track_card(canvas, catalogue, 400)
        times = []
        if loaded := catalogue.loaded:
            contest = lap_contest(loaded.track, catalogue.choices.reverse, self.damage)
            times = self._best_times.top_ten(contest)
            if older := self._best_times.older_best(contest):
                words = f"{format_time(older.ticks)} under older physics"
                canvas.text(words, left + width, _TOP + 384, 11, GREY, "right")
        colours = dict(enumerate(reversed(MEDALS.values())))
        for row in range(TOP):
            y, colour = _TOP + 70 + 32 * row, colours.get(row, WHITE)
            canvas.panel(left - 8, y - 15, width + 16, 30, faded(WHITE, 0.06), radius=3)
            canvas.text(str(row + 1), left + 10, y, 17, colour, "centre", slant=ITALIC)
            if row < len(times):
                lap = times[row]
                canvas.text(lap.driver, left + 32, y, 16, colour, fit=120)
                canvas.text(lap.car, left + 162, y - 6, 11, GREY, fit=100)
                canvas.text(lap.date, left + 162, y + 7, 10, style.DIM, fit=100)
                canvas.text(format_time(lap.ticks), left + width, y, 17, colour, "right")


def _draw_track_card(canvas: Canvas, catalogue: Catalogue, height: float) -> tuple[float, float]:
    left, width = style.card(canvas, _TOP, height)
    name = catalogue.label(catalogue.choices.track)
    canvas.text(name.upper(), left, _TOP + 28, 22, slant=ITALIC, fit=width)
    return left, width


def chooser(
    catalogue: Catalogue,
    label: str,
    name: str,
    options: Sequence[Option],
    text: Callable[[Option], str] = str,
    help: str = "",
) -> Item:
    """For the field of `Choices` with that name."""
    now = getattr(catalogue.choices, name)
    return choice(label, options, now, lambda new: catalogue.choose(**{name: new}), text, help)


def track_choice(catalogue: Catalogue, help: str) -> Item:
    return chooser(catalogue, "Track", "track", catalogue.names, catalogue.label, help)


def direction_choice(catalogue: Catalogue) -> Item:
    text = ("Forward", "Reverse").__getitem__
    return chooser(catalogue, "Direction", "reverse", (False, True), text)
