"""Setting up a championship, and its standings between races."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from functools import partial

from podrace.game.catalogue import Catalogue
from podrace.game.championship import POINTS, Championship, Round, points_for
from podrace.game.hud.canvas import AMBER, GREEN, GREY, ITALIC, RED, WHITE, Canvas, Point, faded
from podrace.game.hud.readings import ordinal
from podrace.game.player_settings import Calendar
from podrace.game.screens import style
from podrace.game.screens.garage import GaragePage
from podrace.game.screens.menu import Item, choice
from podrace.game.screens.screen import Page, Ui, WidePage
from podrace.game.screens.setup import SetupPage
from podrace.game.screens.track_pages import TracksPage, chooser
from podrace.game.session import RacePlan
from podrace.track.choices import MOST_CARS, MOST_LAPS

_CALENDARS = {Calendar.ALL: "All", Calendar.RANDOM: "At random", Calendar.CHOSEN: "Your choice"}
_STORY = (
    "The moon is breaking up, and its colony has fled. One ship is left, with one seat in it. "
    "Eight drivers have agreed how to settle who takes it."
)
_TABLE_WIDTH, _CALENDAR_WIDTH = 560, 280
_ROUNDS_SHOWN = 8


class ChampionshipPage(SetupPage):
    """It finishes with a plan. One with a `stage` is for the saved one under the cursor."""

    saved: Sequence[Championship] = ()

    def items(self) -> list[Item]:
        start = self.answer("Start a new one" if self.saved else "Start", self.plan)
        laps: list[int | None] = [None, *range(1, MOST_LAPS + 1)]
        return [
            *map(self._saved_item, self.saved),
            start.only_if(self._tracks(), "Choose some tracks first."),
            *self.track_items(),
            chooser(self.catalogue, "Laps", "laps", laps, lambda n: str(n or "Each track's own")),
            *self.difficulty_items(),
            *self.player_items(),
        ]

    def track_items(self) -> list[Item]:
        stored, now, races = self.ui.stored, self.ui.settings.calendar, len(self._tracks())
        text = _CALENDARS.__getitem__
        items = [choice("Tracks", list(Calendar), now, lambda new: stored.set(calendar=new), text)]
        if now is Calendar.RANDOM:
            counts = range(1, len(self.catalogue.names) + 1)
            items.append(choice("Races", counts, races, lambda n: stored.set(random_races=n)))
        elif now is Calendar.CHOSEN:
            choose = partial(self.show_tracks, CalendarPage)
            items.append(self.link("Choose them", choose, value=f"{races} chosen"))
        return items

    def draw_side(self, canvas: Canvas) -> None:
        if saved := next(iter(self.saved[self.cursor.row :]), None):
            rounds = list(saved.rounds)
        elif self.ui.settings.calendar is Calendar.RANDOM:
            rounds = [Round("", "Drawn at the start")] * len(self._tracks())
        else:
            rounds = [Round(name, self.catalogue.label(name)) for name in self._tracks()]
        left, width = style.card(canvas, style.LIST_TOP, 300)
        _draw_calendar(canvas, rounds, saved, (left, style.LIST_TOP + 26), width)

    def _saved_item(self, saved: Championship) -> Item:
        label = "Continue" if saved.next_round else "The last one"
        help = f"On {saved.choices.difficulty}, as it was begun."
        return self.answer(label, self.plan._replace(stage=saved.stage), help, saved.stage)

    def _tracks(self) -> list[str]:
        return self.ui.settings.calendar_of(self.catalogue.names)


class CalendarPage(TracksPage):
    """Selecting a track adds it to the end of the championship, or takes it out."""

    back = "Done"

    def items(self) -> list[Item]:
        catalogue, help = self.catalogue, "Select tracks in the order to race them."
        chosen = self.ui.settings.calendar_of(catalogue.names)
        races = {name: f"Race {number}" for number, name in enumerate(chosen, 1)}
        return [
            Item(catalogue.label(name), races.get(name, ""), partial(self._toggle, name), help=help)
            for name in catalogue.names
        ]

    def _toggle(self, name: str) -> None:
        chosen = self.ui.settings.chosen_tracks
        wanted = [each for each in chosen if each != name] if name in chosen else [*chosen, name]
        self.ui.stored.set(chosen_tracks=wanted)


class ReplacePage(Page[bool]):
    name = "Start again?"
    note = "Championship"

    def __init__(self, ui: Ui, held: Championship) -> None:
        super().__init__(ui)
        help = f"The saved one has run {held.done} of its {len(held.rounds)} races."
        self.fixed_items = [
            self.answer("Keep the saved one", False, help),
            self.answer("Replace it", True, f"{help} Its points will be lost."),
        ]


class AfterStandings(Enum):
    RACE = auto()
    CALL_OFF = auto()
    PODIUM = auto()


class StandingsPage(WidePage[AfterStandings]):
    """The catalogue's chosen track is the next race's."""

    name = "Standings"

    def __init__(
        self, ui: Ui, championship: Championship, plan: RacePlan, catalogue: Catalogue
    ) -> None:
        super().__init__(ui)
        self._championship, self._plan, self._catalogue = championship, plan, catalogue

    def items(self) -> list[Item]:
        coming, loaded = self._championship.next_round, self._catalogue.loaded
        leave = self.answer("Menu", None, "The championship is saved after each race.")
        if coming is None:
            has_winner = bool(self._championship.contenders)
            return [self.answer("To the podium", AfterStandings.PODIUM)] * has_winner + [leave]
        if self._refusal() or loaded is None:
            # A refusal can come at any moment, and must not put this under the cursor.
            help = "Nobody scores in it, and it cannot be run later."
            call_off = self.answer("Call this race off", AfterStandings.CALL_OFF, help)
            waiting = [Item("Race", dimmed=True), Item("Garage", dimmed=True), leave]
            return [*waiting, call_off] if self._refusal() else waiting
        garage = GaragePage(self.ui, 0, loaded, coming.label)
        help = self._plan.summary(loaded.track) + "  ·  no restarts" * self._plan.one_attempt
        return [
            self.answer("Race", AfterStandings.RACE, help),
            self.link("Garage", garage.show, "Change your car, or set it up for this track."),
            leave,
        ]

    def draw_body(self, canvas: Canvas, left: float) -> None:
        championship, coming = self._championship, self._championship.next_round
        note = f"Next: {coming.label}  ·  {self._plan.stage}" if coming else "Championship"
        name = self.name if championship.done else "Last ship off Io"
        style.heading(canvas, name if coming else "Final standings", note, left)
        if championship.contenders:
            _draw_standings(canvas, championship, left)
        else:
            _draw_story(canvas, left)
        corner = left + style.WIDE - _CALENDAR_WIDTH, style.TABLE_TOP - 14
        _draw_calendar(canvas, championship.rounds, championship, corner, _CALENDAR_WIDTH)
        if coming and (refusal := self._refusal()):
            style.paragraph(canvas, f"{coming.label}: {refusal}"[:230], left, 394, style.WIDE, RED)

    def _refusal(self) -> str | None:
        loaded = self._catalogue.loaded
        if loaded and not self._catalogue.refusal and not self._plan.has_paths(loaded.track):
            return "It has no race paths for your rivals to follow."
        return self._catalogue.refusal


def _draw_standings(canvas: Canvas, championship: Championship, left: float) -> None:
    table, right = championship.table(), left + _TABLE_WIDTH
    run = [number for number, each in enumerate(championship.rounds) if each.places]
    before = [each.contender for each in (championship.table(run[-1]) if run[1:] else table)]
    columns = {"WINS": right - 200, "LAST RACE": right - 100, "POINTS": right - 14}
    canvas.text("DRIVER", left + 76, style.TABLE_TOP - 14, 11, GREY)
    for heading, x in columns.items():
        canvas.text(heading, x, style.TABLE_TOP - 14, 11, GREY, "right")
    for row, (contender, points, places) in enumerate(table[:MOST_CARS]):
        y, ink = style.table_row(canvas, left, row, _TABLE_WIDTH, contender.player)
        if gained := before.index(contender) - row:
            colour = ink if contender.player else GREEN if gained > 0 else RED
            canvas.arrow(left + 52, y, 10, math.copysign(math.pi / 2, -gained), colour)
        canvas.text(contender.name, left + 76, y, 17, ink, fit=220)
        latest = f"+{points_for(places[-1])}" if any(places[-1:]) else "-"
        quiet = ink if contender.player else GREY
        canvas.text(str(places.count(1) or ""), columns["WINS"], y, 15, quiet, "right")
        canvas.text(latest, columns["LAST RACE"], y, 15, quiet, "right")
        canvas.text(str(points), columns["POINTS"], y, 20, ink, "right", slant=ITALIC)


def _draw_calendar(
    canvas: Canvas,
    rounds: Sequence[Round],
    running: Championship | None,
    corner: Point,
    width: float,
) -> None:
    """The rounds around the next one, with the player's place in each that has been run."""
    (left, top), done = corner, running.done if running else 0
    players = [each.name for each in running.contenders if each.player] if running else []
    first = max(min(done - _ROUNDS_SHOWN // 2, len(rounds) - _ROUNDS_SHOWN), 0)
    canvas.text(style.counted(len(rounds), "race").upper(), left, top, 11, GREY)
    for row, each in enumerate(rounds[first : first + _ROUNDS_SHOWN]):
        y, is_next = top + 14 + (row + 0.5) * style.TABLE_ROW, running and first + row == done
        ink = AMBER if is_next else WHITE if each.places is None else GREY
        if is_next:
            canvas.panel(left - 6, y - 13, width + 12, 26, AMBER, radius=3, outline=1)
        canvas.text(str(first + row + 1), left + 10, y, 14, style.DIM, "centre")
        canvas.text(each.label, left + 32, y, 16, ink, fit=width - 120)
        place = each.places.get(players[0], 0) if each.places and players else 0
        words = ordinal(place) if place else "Retired" if each.places else "Called off"
        if each.places is not None or is_next:
            colour = AMBER if is_next or place == 1 else GREY
            canvas.text("Next" if is_next else words, left + width, y, 15, colour, "right")
    if (more := len(rounds) - first - _ROUNDS_SHOWN) > 0:
        y = top + 24 + _ROUNDS_SHOWN * style.TABLE_ROW
        canvas.text(f"and {more} more", left + 32, y, 12, GREY)


def _draw_story(canvas: Canvas, left: float) -> None:
    for line, words in enumerate(style.wrapped(_STORY, 21, _TABLE_WIDTH - 40)):
        canvas.text(words, left, 150 + 32 * line, 21)
    canvas.text("POINTS", left, 280, 11, GREY)
    for column, points in enumerate(POINTS):
        x = left + 65 * column
        canvas.panel(x, 294, 60, 62, faded(WHITE, 0.08), radius=3)
        canvas.text(ordinal(column + 1), x + 30, 309, 12, GREY, "centre")
        canvas.text(str(points), x + 30, 335, 26, AMBER, "centre", slant=ITALIC)
