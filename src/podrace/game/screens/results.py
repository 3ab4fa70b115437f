"""Places and times, over the race as it runs on."""

from functools import partial

from podrace.files.installed import GameChoice
from podrace.game.ghosts import MEDALS
from podrace.game.hud.canvas import AMBER, GREEN, GREY, ITALIC, RED, WHITE, Canvas, Colour
from podrace.game.scene.car_models import marker_colour
from podrace.game.screens import style
from podrace.game.screens.race_screen import Next, RaceScreen
from podrace.game.screens.replays import watch
from podrace.game.screens.screen import Ui, WidePage
from podrace.game.session import RaceOutcome
from podrace.rules.clock import format_gap, format_seconds, format_time
from podrace.rules.record import CarResult
from podrace.support.fixed import ONE

# Each column's right edge.
_TIME_COLUMNS = {"Total": 520, "Gap": 630, "Best lap": 740, "Wrong way": 850}
_MOST_LAPS_LISTED = 6


class ResultsPage(WidePage[Next]):
    name = "Results"

    def __init__(self, ui: Ui, race: RaceScreen, outcome: RaceOutcome, game: GameChoice) -> None:
        super().__init__(ui, race)
        self._race, self._session, self._outcome = race, race.session, outcome
        self._markers = [marker_colour(each.car) for each in race.session.race.entrants]
        self.fixed_items = [self.answer("Race again", Next.RESTART), self.answer("Menu", Next.QUIT)]
        if outcome.points is not None:
            self.fixed_items = [self.answer("Continue", Next.QUIT)]
        if outcome.recording:
            replay = partial(watch, ui, game, outcome.recording)
            self.fixed_items.insert(1, self.link("Replay", replay))

    def update(self, seconds: float) -> None:
        self._race.run(seconds)

    def draw_body(self, canvas: Canvas, left: float) -> None:
        summary = self._session.plan.summary(self._session.race.track)
        style.heading(canvas, self.name, summary, left)
        self._draw_table(left)
        self._draw_laps(left)
        self._draw_ghost(left, style.TABLE_TOP + 2.6 * style.TABLE_ROW)
        self._draw_records(left + style.WIDE)

    def _draw_table(self, left: float) -> None:
        canvas, results = self.ui.canvas, self._outcome.results
        for heading, x in (("DRIVER", 62), ("CAR", 250)):
            canvas.text(heading, left + x, style.TABLE_TOP - 14, 11, GREY)
        points = self._outcome.points
        for heading, x in _TIME_COLUMNS.items():
            heading = "Points" if points and heading == "Wrong way" else heading
            canvas.text(heading.upper(), left + x, style.TABLE_TOP - 14, 11, GREY, "right")
        # A computer took a retired player's car to the line, which earns no place and no time.
        retired = [car for car in self._outcome.handed_over if points and not points[car]]
        results = sorted(results, key=lambda result: result.car in retired)
        laps = (each.best_lap for each in results if each.best_lap and each.car not in retired)
        fastest = min(laps, default=None)
        for row, result in enumerate(results):
            own = result.car in self._session.players
            y, ink = style.table_row(canvas, left, row, style.WIDE, own)
            canvas.panel(left + 46, y - 8, 4, 16, ink if own else self._markers[result.car])
            canvas.text(result.driver, left + 62, y, 17, ink, fit=175)
            car = self._session.race.entrants[result.car].car.name
            canvas.text(car, left + 250, y, 15, ink if own else GREY, fit=160)
            cells = _time_cells(result, results[0])
            if result.car in retired:
                cells = ["Retired", "", "", "-"]
            elif points:
                cells[-1] = f"+{points[result.car]}"
            for x, cell in zip(_TIME_COLUMNS.values(), cells, strict=True):
                quickest = x == _TIME_COLUMNS["Best lap"] and result.best_lap == fastest
                colour = GREEN if quickest and not own else ink
                canvas.text(cell, left + x, y, 17, colour, "right", fit=100)

    def _draw_laps(self, left: float) -> None:
        """The players' latest laps."""
        canvas, results = self.ui.canvas, self._outcome.results
        own = (each for each in results if each.car in self._session.players and each.laps)
        for line, result in enumerate(own):
            y = style.TABLE_TOP + (len(results) + 0.6) * style.TABLE_ROW + 24 * line + 4
            has_ended, label = result.finished or result.eliminated, result.driver
            if has_ended and result.car in self._outcome.handed_over:
                label += " (computer-driven)"
            canvas.text(label, left + 4, y, 13, GREY, fit=165)
            laps = list(enumerate(result.laps, 1))[-_MOST_LAPS_LISTED:]
            for column, (lap, seconds) in enumerate(laps):
                colour = AMBER if seconds == result.best_lap else WHITE
                self._draw_time(left, y, column, f"LAP {lap}", format_seconds(seconds), colour)

    def _draw_ghost(self, left: float, y: float) -> None:
        canvas, ghost, total = self.ui.canvas, self._session.ghost, self._outcome.results[0].total
        if ghost and ghost.total and total and ghost.laps == self._session.race.laps:
            ticks = round(total * ONE)
            canvas.text("Ghost", left + 4, y, 13, GREY)
            self._draw_time(left, y, 0, "TOTAL", format_time(ghost.total), WHITE)
            colour = GREEN if ticks < ghost.total else RED
            self._draw_time(left, y, 1, "YOU", format_gap(ticks, ghost.total), colour)

    def _draw_time(
        self, left: float, y: float, column: int, label: str, time: str, colour: Colour
    ) -> None:
        x = left + 190 + 113 * column
        x += self.ui.canvas.text(label, x, y + 1, 10, GREY) + 6
        self.ui.canvas.text(time, x, y, 15, colour, fit=66)

    def _draw_records(self, right: float) -> None:
        canvas = self.ui.canvas
        for line, record in enumerate(self._outcome.records):
            y = 90 - 29 * line
            colour = next((MEDALS[each] for each in MEDALS if record.startswith(each)), GREEN)
            canvas.panel(right - 190, y - 12, 190, 24, colour, slant=ITALIC)
            canvas.text(record.upper(), right - 95, y, 15, style.INK, "centre", slant=ITALIC)


def _time_cells(result: CarResult, winner: CarResult) -> list[str]:
    """Total, gap, best lap, and time spent going the wrong way."""
    ending = f"Out, lap {result.eliminated}" if result.eliminated else "Unfinished"
    behind = result.total and winner.total and result is not winner
    return [
        format_seconds(result.total) if result.total else ending,
        f"+{format_seconds((result.total or 0) - (winner.total or 0))}" if behind else "",
        format_seconds(result.best_lap) if result.best_lap else "",
        format_seconds(result.wrong_way) if result.wrong_way else "",
    ]
