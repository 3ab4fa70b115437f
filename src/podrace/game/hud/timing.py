"""The top of the display: place and order on the left, lap and times on the right."""

from collections.abc import Sequence

from podrace.game.hud.canvas import ITALIC, Canvas
from podrace.game.hud.colours import AMBER, BLACK, CAR_COLOURS, GLASS, GREY, WHITE, faded
from podrace.game.hud.readings import LapTimes, gaps_to_leader
from podrace.rules.clock import format_gap, format_time
from podrace.rules.state import Standings

WIDTH = 158.0
COUNTER_HEIGHT = 52.0
_ROW = 19.0
_NO_TIME = '--"--'


def draw_counter(canvas: Canvas, x: float, y: float, label: str, number: int, of: int) -> None:
    middle = y + COUNTER_HEIGHT / 2
    canvas.panel(x, y, WIDTH, COUNTER_HEIGHT, GLASS, radius=5)
    canvas.panel(x, y + COUNTER_HEIGHT - 2.5, WIDTH, 2.5, AMBER, right=faded(AMBER, 0.1))
    canvas.text(label, x + 11, middle + 8, 14, GREY, slant=ITALIC)
    tail = canvas.text(f"/{of}", x + WIDTH - 11, middle + 5, 22, GREY, "right", slant=ITALIC)
    canvas.text(str(number), x + WIDTH - 14 - tail, middle - 2, 42, WHITE, "right", slant=ITALIC)


def draw_order(
    canvas: Canvas, x: float, y: float, standings: Standings, names: Sequence[str], own: int
) -> None:
    gaps = gaps_to_leader(standings)
    for place, car in enumerate(standings.order.tolist()):
        top, ink = y + place * _ROW, BLACK if car == own else WHITE
        middle = top + _ROW / 2 - 1
        canvas.panel(x, top, WIDTH, _ROW - 1.5, AMBER if car == own else GLASS, radius=3)
        canvas.text(str(place + 1), x + 11, middle, 12, ink, "centre")
        canvas.panel(x + 20, top + 3.5, 3.5, _ROW - 8.5, ink if car == own else CAR_COLOURS[car])
        room, gap = WIDTH - 36, gaps[car]
        if gap is not None:
            dim = ink if car == own else GREY
            room -= canvas.text(format_gap(gap, 0), x + WIDTH - 6, middle, 11, dim, "right") + 4
        canvas.text(names[car], x + 29, middle, 12, ink, fit=room)


def draw_times(canvas: Canvas, x: float, y: float, times: LapTimes) -> None:
    canvas.panel(x, y, WIDTH, 32 + 3 * _ROW, GLASS, radius=5)
    rows = (
        ("THIS LAP", times.current, 19, 16),
        ("LAST", times.last, 13, 39),
        ("BEST", times.best, 13, 39 + _ROW - 1),
        ("TOTAL", times.total, 13, 39 + 2 * _ROW - 2),
    )
    for label, ticks, size, down in rows:
        ink = GREY if ticks is None else AMBER if label == "BEST" else WHITE
        shown = _NO_TIME if ticks is None else format_time(ticks)
        canvas.text(label, x + 10, y + down + (size - 10) / 3, 10, GREY)
        canvas.text(shown, x + WIDTH - 10, y + down, size, ink, "right", fit=WIDTH - 70)
