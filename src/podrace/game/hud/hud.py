"""The race display: one for playing and for watching."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import zip_longest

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
    Point,
    faded,
    remembered,
    text_width,
)
from podrace.game.hud.overlay import draw_legend
from podrace.game.hud.readings import PANEL_WIDTH, LapTimes, Moment, gaps_by_place, lap_times
from podrace.game.hud.signs import MARGIN, draw_signs
from podrace.game.hud.track_map import TrackMap, draw_marker
from podrace.game.scene.camera import Viewport
from podrace.rules.clock import format_gap, format_time
from podrace.track.choices import Damage
from podrace.track.course import Course
from podrace.track.model import Track

RADIUS = 60.0
DAMAGE_SIZE = (46.0, 72.0)
_KILOMETRES_AN_HOUR = 3.6  # taking a unit as a metre
_FULL_SCALE = 100.0  # units a second
_TICKS = 30
_SWEEP = math.radians(250)
_UNLIT = faded(WHITE, 0.2)
COUNTER_HEIGHT = 52.0
_ROW = 19.0
_OUT, _DOOMED = faded(GREY, 0.7), (0.55, 0.06, 0.05, 0.85)
_NO_TIME = '--"--'

LEAST_ROOM = (640.0, 540.0)
LEAST_ROOM_SHARED = (600.0, 350.0)
_WIDEST = 2.4  # on a wider screen the display keeps to the middle, where the eyes are

_gap_text = lru_cache(64)(partial(format_gap, reference=0))


def draw_speed(canvas: Canvas, x: float, y: float, speed: float) -> None:
    """About its centre."""
    _draw_dial(canvas, x, y, min(round(abs(speed) / _FULL_SCALE * _TICKS), _TICKS))
    shown = str(min(round(abs(speed) * _KILOMETRES_AN_HOUR), 999))
    canvas.text(shown, x, y, 35, WHITE, "centre", slant=ITALIC)
    canvas.text("km/h", x, y + 25, 11, GREY, "centre")
    if speed < -0.5:
        canvas.text("R", x, y + 43, 15, AMBER, "centre")


@remembered
def _draw_dial(canvas: Canvas, x: float, y: float, lit: int) -> None:
    canvas.disc(x, y, RADIUS, GLASS)
    canvas.disc(x, y, RADIUS, _UNLIT, outline=1.2)
    for tick in range(_TICKS):
        share = tick / (_TICKS - 1)
        across, up = math.sin((share - 0.5) * _SWEEP), math.cos((share - 0.5) * _SWEEP)
        inner, outer = RADIUS - 12 - 4 * share, RADIUS - 7
        ends = (x + across * inner, y - up * inner), (x + across * outer, y - up * outer)
        canvas.line(ends, 4, _along((WHITE, AMBER, RED), share) if tick < lit else _UNLIT)


@remembered
def draw_damage(canvas: Canvas, x: float, y: float, *damage: float) -> None:
    """The car from above, nose up: in its six parts, or whole."""
    width, height = DAMAGE_SIZE
    canvas.panel(x, y, width, height, GLASS, radius=8)
    for across in (4, width - 9):
        for down in (14, height - 26):
            canvas.panel(x + across, y + down, 5, 13, faded(WHITE, 0.45), radius=2)
    wide, tall = (11.3, 17.6) if len(damage) > 1 else (24, 55.6)
    for part, harm in enumerate(damage):
        row, side = divmod(part, 2)
        colour = faded(_along((GREEN, AMBER, RED), harm), 0.6 + 0.4 * min(harm * 5, 1))
        canvas.panel(x + 11 + side * 12.7, y + 8 + row * 19, wide, tall, colour, radius=3)


def _along(stops: tuple[Colour, Colour, Colour], share: float) -> Colour:
    share = min(max(share, 0), 1) * 2
    a, b, t = (*stops[:2], share) if share < 1 else (*stops[1:], share - 1)
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t, 1.0


@remembered
def draw_counter(canvas: Canvas, x: float, y: float, label: str, number: int, of: int) -> None:
    right, middle = x + PANEL_WIDTH - 11, y + COUNTER_HEIGHT / 2
    canvas.panel(x, y, PANEL_WIDTH, COUNTER_HEIGHT, GLASS, radius=5)
    canvas.panel(x, y + COUNTER_HEIGHT - 2.5, PANEL_WIDTH, 2.5, AMBER, right=faded(AMBER, 0.1))
    canvas.text(label, x + 11, middle + 8, 14, GREY, slant=ITALIC)
    tail = canvas.text(f"/{of}", right, middle + 5, 22, GREY, "right", slant=ITALIC)
    canvas.text(str(number), right - 3 - tail, middle - 2, 42, WHITE, "right", slant=ITALIC)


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
        _draw_time(canvas, x, y + down, label, ticks, size, ink)


@remembered
def _draw_time(
    canvas: Canvas, x: float, y: float, label: str, ticks: int | None, size: float, ink: Colour
) -> None:
    shown = _NO_TIME if ticks is None else format_time(ticks)
    canvas.text(label, x + 10, y + (size - 10) / 3, 10, GREY)
    canvas.text(shown, x + PANEL_WIDTH - 10, y, size, ink, "right", fit=PANEL_WIDTH - 70)


class Hud:
    def __init__(
        self,
        canvas: Canvas,
        track: Track,
        course: Course,
        names: Sequence[str],
        colours: Sequence[Colour],
        damage: Damage = Damage.SECTOR,
    ) -> None:
        self._canvas, self._names, self._colours = canvas, names, colours
        self._paths, self._damage = course.paths, damage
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
        left = MARGIN + (0 if shared else max(canvas.width - _WIDEST * canvas.height, 0) / 2)
        right, bottom = canvas.width - left, canvas.height - MARGIN - footer
        self._map.draw(left, bottom - self._map.size[1], moment, car)
        self._draw_timing(left, right, moment, car)
        bodies, (width, height) = moment.bodies, DAMAGE_SIZE
        draw_speed(canvas, right - RADIUS, bottom - RADIUS, bodies["speed"].item(car))
        if self._damage != Damage.OFF:
            parts = bodies["damage"][car, : 1 if self._damage == Damage.GLOBAL else None].tolist()
            harms = (round(100 * harm) / 100 for harm in parts)
            draw_damage(canvas, right - 2 * RADIUS - width - 6, bottom - height, *harms)
        draw_signs(canvas, moment, car, self._names, self._paths)
        if legend:
            draw_legend(canvas, right, bottom - 2 * RADIUS - 8, moment.state(car))
        canvas.end()

    def draw_tour(self, viewport: Viewport, moment: Moment, footer: float, legend: bool) -> None:
        """With no race there is only the map, and where the car is."""
        canvas, state = self._canvas, moment.state(0)
        canvas.begin(viewport, LEAST_ROOM)
        bottom = canvas.height - MARGIN - footer
        self._map.draw(MARGIN, bottom - self._map.size[1], moment, 0)
        x, y, z = moment.bodies[0].position.round().astype(int).tolist()
        words = f"{moment.seconds:.1f} s     x {x}  y {y}  z {z}"
        canvas.panel(MARGIN, MARGIN, text_width(words, 22) + 24, 36, GLASS, radius=5)
        canvas.text(words, MARGIN + 12, MARGIN + 18, 22)
        if legend:
            draw_legend(canvas, canvas.width - MARGIN, bottom, state)
        canvas.end()

    def release(self) -> None:
        self._map.release()

    def _draw_timing(self, left: float, right: float, moment: Moment, car: int) -> None:
        canvas, state, laps = self._canvas, moment.state(car), moment.race.laps
        below = MARGIN + COUNTER_HEIGHT + 4
        if len(moment.order) > 1:
            field = max(len(moment.still_in), state.place)
            draw_counter(canvas, left, MARGIN, "PLACE", state.place, field)
            if canvas.height > 460:
                self._draw_order(left, below, moment, car)
        lap = min(max(state.lap, 1), laps)
        draw_counter(canvas, right - PANEL_WIDTH, MARGIN, "LAP", lap, laps)
        draw_times(canvas, right - PANEL_WIDTH, below, lap_times(moment, car))

    def _draw_order(self, x: float, y: float, moment: Moment, own: int) -> None:
        doomed = moment.next_out
        for row, (car, gap) in enumerate(zip_longest(moment.order, gaps_by_place(moment))):
            inks = (AMBER, BLACK, BLACK) if car == own else (GLASS, WHITE, GREY)
            note = "" if gap is None else _gap_text(gap)
            if row >= len(moment.still_in):
                inks, note = (faded(GLASS, 0.6), _OUT, _OUT), "OUT"
            elif car == doomed:
                inks = RED if car == own else _DOOMED, *inks[1:]
            self._canvas.recall(self._draw_row, (x, y + row * _ROW), row + 1, car, note, *inks)

    def _draw_row(
        self, canvas: Canvas, corner: Point, place: int, car: int, note: str, *inks: Colour
    ) -> None:
        (x, top), (paper, ink, dim) = corner, inks
        middle, room = top + _ROW / 2 - 1, PANEL_WIDTH - 39
        canvas.panel(x, top, PANEL_WIDTH, _ROW - 1.5, paper, radius=3)
        draw_marker(canvas, x + 24.5, middle, self._colours[car])
        canvas.text(str(place), x + 11, middle, 12, ink, "centre")
        if note:
            room -= canvas.text(note, x + PANEL_WIDTH - 6, middle, 11, dim, "right") + 4
        canvas.text(self._names[car], x + 33, middle, 12, ink, fit=room)
