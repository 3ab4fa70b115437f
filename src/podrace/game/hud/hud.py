"""The race display: one for playing and for watching."""

import math
from collections.abc import Sequence

from podrace.game.hud.canvas import (
    AMBER,
    BLACK,
    GLASS,
    GREEN,
    GREY,
    ITALIC,
    RED,
    WHITE,
    Canvas,
    Colour,
    faded,
    text_width,
)
from podrace.game.hud.overlay import draw_legend
from podrace.game.hud.readings import (
    COUNTDOWN_FROM,
    PANEL_WIDTH,
    SPLIT_SECONDS,
    LapTimes,
    Moment,
    Split,
    countdown,
    gaps_by_place,
    lap_times,
    missed_gate,
    ordinal,
    recent_split,
    way_to_missed_gate,
    wrong_way_glow,
)
from podrace.game.hud.track_map import TrackMap, draw_marker
from podrace.game.scene.camera import Viewport
from podrace.rules.clock import format_gap, format_time
from podrace.support.fixed import ONE
from podrace.track.course import Course
from podrace.track.model import Track

_SIGN_RED: Colour = (0.85, 0.08, 0.06, 0.92)
_DARK_LAMP: Colour = (0.2, 0.2, 0.22, 1.0)

RADIUS = 60.0
DAMAGE_SIZE = (46.0, 72.0)
_KILOMETRES_AN_HOUR = 3.6  # taking a unit as a metre
_FULL_SCALE = 100.0  # units a second
_TICKS = 30
_SWEEP = math.radians(250)
_UNLIT = faded(WHITE, 0.2)


COUNTER_HEIGHT = 52.0
_ROW = 19.0
_NO_TIME = '--"--'

_MARGIN = 16.0
LEAST_ROOM = (640.0, 540.0)
LEAST_ROOM_SHARED = (600.0, 350.0)
_WIDEST = 2.4  # on a wider screen the display keeps to the middle, where the eyes are
_FINAL_LAP_SECONDS = 2.5


# Signs across the middle of the screen. Each is centred on `x`.


def draw_start_lights(canvas: Canvas, x: float, y: float, seconds: float) -> None:
    opacity = min((1 - seconds) * 3, 1)
    canvas.panel(x - 76, y - 26, 152, 52, faded(GLASS, 1.3 * opacity), radius=26)
    for lamp in range(COUNTDOWN_FROM):
        lit = seconds >= lamp - COUNTDOWN_FROM
        colour = GREEN if seconds >= 0 else RED if lit else _DARK_LAMP
        canvas.disc(x + (lamp - 1) * 48, y, 21, faded(colour, 0.3 * opacity))
        canvas.disc(x + (lamp - 1) * 48, y, 17, faded(colour, opacity))


def draw_countdown(canvas: Canvas, x: float, y: float, word: str, age: float) -> None:
    size = 96 + 40 * max(1 - age * 6, 0) ** 2
    colour = faded(GREEN if word == "GO" else WHITE, min((1 - age) * 4, 1))
    canvas.text(word, x, y, size, colour, "centre", slant=ITALIC, shadow=True)


def draw_wrong_way(canvas: Canvas, x: float, y: float, glow: float) -> None:
    canvas.panel(x - 150, y - 30, 300, 60, faded(_SIGN_RED, 0.45 + 0.55 * glow), radius=8)
    canvas.panel(x - 146, y - 26, 292, 52, faded(WHITE, glow), radius=5, outline=2)
    canvas.text("WRONG WAY", x + 22, y, 32, WHITE, "centre", slant=ITALIC)
    bend = [
        (x - 115 + 9 * math.cos(step * math.pi / 6), y - 5 - 9 * math.sin(step * math.pi / 6))
        for step in range(7)
    ]
    canvas.line([(x - 106, y + 13), *bend, (x - 124, y + 3)], 5, WHITE)
    canvas.arrow(x - 124, y + 10, 16, math.pi / 2, WHITE)


def draw_notice(
    canvas: Canvas, x: float, y: float, words: str, colour: Colour = AMBER, detail: str = ""
) -> None:
    room = canvas.width - 2 * (PANEL_WIDTH + _MARGIN) - 44  # between the panels
    half = min(max(text_width(words, 22), text_width(detail, 14)), room) / 2 + 14
    canvas.panel(x - half, y - 18, 2 * half, 36, faded(colour, 0.94), radius=4, slant=ITALIC)
    canvas.text(words, x, y, 22, BLACK, "centre", slant=ITALIC, fit=room)
    if detail:
        canvas.panel(x - half - 6, y + 20, 2 * half, 24, faded(GLASS, 1.3), radius=4, slant=ITALIC)
        canvas.text(detail, x - 6, y + 32, 14, WHITE, "centre", fit=room + 20)


def draw_finish(canvas: Canvas, x: float, y: float, words: str, total: int) -> None:
    canvas.panel(x - 130, y - 42, 260, 84, GLASS, radius=5)
    for square in range(26):
        for edge in (y - 42, y + 22):
            canvas.panel(x - 130 + square * 10, edge + square % 2 * 10, 10, 10, faded(WHITE, 0.85))
    canvas.text(words, x, y, 30, AMBER, "centre", slant=ITALIC, fit=240)
    canvas.text(format_time(total), x, y + 60, 24, WHITE, "centre", shadow=True)


def draw_split(canvas: Canvas, x: float, y: float, split: Split, seconds: float) -> None:
    """`y` is its top."""
    opacity = min(max((SPLIT_SECONDS - seconds + split.stamp / ONE) * 3, 0), 1)
    title = f"CHECKPOINT {split.checkpoint}" if split.checkpoint else f"LAP {split.lap}"
    canvas.panel(x - 70, y, 140, 52, faded(GLASS, opacity), radius=5)
    canvas.text(title, x, y + 12, 10, faded(GREY, opacity), "centre")
    canvas.text(format_time(split.time), x, y + 34, 26, faded(WHITE, opacity), "centre", fit=128)
    if split.compared_with is not None:
        colour = RED if split.stamp > split.compared_with else GREEN
        gap = format_gap(split.stamp, split.compared_with)
        canvas.panel(x - 48, y + 55, 96, 24, faded(colour, 0.92 * opacity), radius=4)
        canvas.text(gap, x, y + 67, 17, faded(BLACK, opacity), "centre", fit=88)


def draw_speed(canvas: Canvas, x: float, y: float, speed: float) -> None:
    """About its centre."""
    canvas.part(_draw_dial, x, y, min(round(abs(speed) / _FULL_SCALE * _TICKS), _TICKS))
    shown = str(min(round(abs(speed) * _KILOMETRES_AN_HOUR), 999))
    canvas.text(shown, x, y, 35, WHITE, "centre", slant=ITALIC)
    canvas.text("km/h", x, y + 25, 11, GREY, "centre")
    if speed < -0.5:
        canvas.text("R", x, y + 43, 15, AMBER, "centre")


def _draw_dial(canvas: Canvas, x: float, y: float, lit: int) -> None:
    canvas.disc(x, y, RADIUS, GLASS)
    canvas.disc(x, y, RADIUS, _UNLIT, outline=1.2)
    for tick in range(_TICKS):
        share = tick / (_TICKS - 1)
        across, up = math.sin((share - 0.5) * _SWEEP), math.cos((share - 0.5) * _SWEEP)
        inner, outer = RADIUS - 12 - 4 * share, RADIUS - 7
        ends = (x + across * inner, y - up * inner), (x + across * outer, y - up * outer)
        canvas.line(ends, 4, _along((WHITE, AMBER, RED), share) if tick < lit else _UNLIT)


def draw_damage(canvas: Canvas, x: float, y: float, *damage: float) -> None:
    """The car from above, nose up, in its six parts."""
    width, height = DAMAGE_SIZE
    canvas.panel(x, y, width, height, GLASS, radius=8)
    for across in (4, width - 9):
        for down in (14, height - 26):
            canvas.panel(x + across, y + down, 5, 13, faded(WHITE, 0.45), radius=2)
    for part, harm in enumerate(damage):
        row, side = divmod(part, 2)
        colour = faded(_along((GREEN, AMBER, RED), harm), 0.6 + 0.4 * min(harm * 5, 1))
        canvas.panel(x + 11 + side * 12.7, y + 8 + row * 19, 11.3, 17.6, colour, radius=3)


def _along(stops: tuple[Colour, Colour, Colour], share: float) -> Colour:
    share = min(max(share, 0), 1) * 2
    a, b, t = (*stops[:2], share) if share < 1 else (*stops[1:], share - 1)
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t, 1.0


def draw_counter(canvas: Canvas, x: float, y: float, label: str, number: int, of: int) -> None:
    middle = y + COUNTER_HEIGHT / 2
    canvas.panel(x, y, PANEL_WIDTH, COUNTER_HEIGHT, GLASS, radius=5)
    canvas.panel(x, y + COUNTER_HEIGHT - 2.5, PANEL_WIDTH, 2.5, AMBER, right=faded(AMBER, 0.1))
    canvas.text(label, x + 11, middle + 8, 14, GREY, slant=ITALIC)
    tail = canvas.text(f"/{of}", x + PANEL_WIDTH - 11, middle + 5, 22, GREY, "right", slant=ITALIC)
    canvas.text(
        str(number), x + PANEL_WIDTH - 14 - tail, middle - 2, 42, WHITE, "right", slant=ITALIC
    )


def _draw_row(canvas: Canvas, x: float, top: float, paper: Colour, marker: Colour) -> None:
    canvas.panel(x, top, PANEL_WIDTH, _ROW - 1.5, paper, radius=3)
    draw_marker(canvas, x + 24.5, top + _ROW / 2 - 1, marker)


def draw_times(canvas: Canvas, x: float, y: float, times: LapTimes) -> None:
    rows = [
        ("THIS LAP", times.current, 19, 16),
        ("LAST", times.last, 13, 39),
        ("BEST", times.best, 13, 39 + _ROW - 1),
        ("TOTAL", times.total, 13, 39 + 2 * _ROW - 2),
    ]
    if times.to_beat is not None:
        rows.append(("TO BEAT", times.to_beat, 13, 39 + 3 * _ROW - 3))
    canvas.panel(x, y, PANEL_WIDTH, rows[-1][3] + 14, GLASS, radius=5)
    inks = {"BEST": AMBER, "TO BEAT": RED if times.total > (times.to_beat or 0) else GREEN}
    for label, ticks, size, down in rows:
        ink = GREY if ticks is None else inks.get(label, WHITE)
        shown = _NO_TIME if ticks is None else format_time(ticks)
        canvas.text(label, x + 10, y + down + (size - 10) / 3, 10, GREY)
        canvas.text(shown, x + PANEL_WIDTH - 10, y + down, size, ink, "right", fit=PANEL_WIDTH - 70)


class Hud:
    def __init__(
        self,
        canvas: Canvas,
        track: Track,
        course: Course,
        names: Sequence[str],
        colours: Sequence[Colour],
    ) -> None:
        self._canvas, self._names, self._colours = canvas, names, colours
        self._paths = course.paths
        self._map = TrackMap(canvas, track, course, colours)

    def draw(
        self,
        viewport: Viewport,
        moment: Moment,
        car: int,
        shared: bool = False,
        footer: float = 0,
        legend: bool = False,
    ) -> None:
        """`shared` is for half of a split screen, and `legend` for when the overlay shows.

        `footer` keeps so many units free along the bottom.
        """
        canvas = self._canvas
        canvas.begin(viewport, LEAST_ROOM_SHARED if shared else LEAST_ROOM)
        left = _MARGIN + (0 if shared else max(canvas.width - _WIDEST * canvas.height, 0) / 2)
        right, bottom = canvas.width - left, canvas.height - _MARGIN - footer
        self._map.draw(left, bottom - self._map.size[1], moment, car)
        self._draw_timing(left, right, moment, car, with_order=canvas.height > 460)
        body, (width, height) = moment.bodies[car], DAMAGE_SIZE
        draw_speed(canvas, right - RADIUS, bottom - RADIUS, float(body.speed))
        harms = body.damage.round(2).tolist()
        canvas.part(draw_damage, right - 2 * RADIUS - width - 6, bottom - height, *harms)
        self._draw_signs(moment, car)
        if legend:
            draw_legend(canvas, right, bottom - 2 * RADIUS - 8, moment.standings.cars[car])
        canvas.end()

    def draw_tour(self, viewport: Viewport, moment: Moment, footer: float, legend: bool) -> None:
        """With no race there is only the map, and where the car is."""
        canvas, state = self._canvas, moment.standings.cars[0]
        canvas.begin(viewport, LEAST_ROOM)
        bottom = canvas.height - _MARGIN - footer
        self._map.draw(_MARGIN, bottom - self._map.size[1], moment, 0)
        x, y, z = moment.bodies[0].position.round().astype(int).tolist()
        words = f"{moment.seconds:.1f} s     x {x}  y {y}  z {z}"
        canvas.panel(_MARGIN, _MARGIN, text_width(words, 22) + 24, 36, GLASS, radius=5)
        canvas.text(words, _MARGIN + 12, _MARGIN + 18, 22)
        if legend:
            draw_legend(canvas, canvas.width - _MARGIN, bottom, state)
        canvas.end()

    def release(self) -> None:
        self._map.release()

    def _draw_timing(
        self, left: float, right: float, moment: Moment, car: int, with_order: bool
    ) -> None:
        canvas, standings = self._canvas, moment.standings
        state, laps = standings.cars[car], int(standings.race[0].laps)
        below = _MARGIN + COUNTER_HEIGHT + 4
        if len(standings.cars) > 1:
            draw_counter(canvas, left, _MARGIN, "PLACE", state.place, len(standings.cars))
            if with_order:
                self._draw_order(left, below, moment, car)
        lap = min(max(state.lap, 1), laps)
        draw_counter(canvas, right - PANEL_WIDTH, _MARGIN, "LAP", lap, laps)
        draw_times(canvas, right - PANEL_WIDTH, below, lap_times(moment, car))

    def _draw_order(self, x: float, y: float, moment: Moment, own: int) -> None:
        canvas, right = self._canvas, x + PANEL_WIDTH - 6
        places = zip(moment.standings.order.tolist(), gaps_by_place(moment), strict=True)
        for place, (car, gap) in enumerate(places):
            top, room = y + place * _ROW, PANEL_WIDTH - 39
            ink, dim = (BLACK, BLACK) if car == own else (WHITE, GREY)
            middle = top + _ROW / 2 - 1
            canvas.part(_draw_row, x, top, AMBER if car == own else GLASS, self._colours[car])
            canvas.text(str(place + 1), x + 11, middle, 12, ink, "centre")
            if gap is not None:
                room -= canvas.text(format_gap(gap, 0), right, middle, 11, dim, "right") + 4
            canvas.text(self._names[car], x + 33, middle, 12, ink, fit=room)

    def _draw_signs(self, moment: Moment, car: int) -> None:
        canvas, standings, seconds = self._canvas, moment.standings, moment.seconds
        state = standings.cars[car]
        x, y = canvas.width / 2, max(canvas.height * 0.28, 132)
        split, gate = recent_split(moment, car), missed_gate(state, len(self._paths.legs) - 1)
        if gate is not None and not state.finished:
            # At the top, so that it leaves the road clear even under the wrong-way sign.
            words = "CHECKPOINT MISSED" if gate else "LAP LINE MISSED"
            detail = way_to_missed_gate(state, gate, self._paths)
            draw_notice(canvas, x, _MARGIN + 18, words, detail=detail)
        elif split:
            draw_split(canvas, x, _MARGIN, split, seconds)
        if seconds < 1:
            draw_start_lights(canvas, x, _MARGIN + 34, seconds)
        if word := countdown(seconds):
            draw_countdown(canvas, x, y + 10, *word)
        if state.finished:
            place = f"{ordinal(state.place).upper()} PLACE"
            words = place if len(standings.cars) > 1 else "FINISHED"
            draw_finish(canvas, x, y + 16, words, state.total)
            return
        if glow := wrong_way_glow(state):
            draw_wrong_way(canvas, x, y, glow)
            y += 56
        if moment.bodies[car].repairing:
            draw_notice(canvas, x, y, "REPAIRING", GREEN)
        elif (
            split
            and (split.lap + 1, split.checkpoint) == (standings.race[0].laps, 0)
            and seconds - split.stamp / ONE < _FINAL_LAP_SECONDS
        ):
            draw_notice(canvas, x, y, "FINAL LAP", WHITE)
