"""The key to the overlay, and the followed car's tracker in figures."""

from podrace.game.hud.canvas import Canvas
from podrace.game.hud.colours import (
    CHECKPOINT_COLOUR,
    GLASS,
    GREY,
    LAP_LINE_COLOUR,
    SECTION_COLOUR,
    WHITE,
)
from podrace.game.hud.timing import WIDTH
from podrace.rules.state import CarState
from podrace.support.fixed import ONE
from podrace.track.course import NONE

_GATES = (
    ("Lap line", LAP_LINE_COLOUR),
    ("Checkpoint", CHECKPOINT_COLOUR),
    ("Other gate", SECTION_COLOUR),
)
_ROW = 14.0


def draw_legend(canvas: Canvas, right: float, bottom: float, car: CarState) -> None:
    figures = [("Link", car.link), ("Point", car.path_point), ("Value", car.value // ONE)]
    if car.path_point == NONE:
        figures = []
    left, top = right - WIDTH, bottom - 3 * _ROW - 10
    canvas.panel(left, top, WIDTH, bottom - top, GLASS, radius=5)
    for row, (name, colour) in enumerate(_GATES):
        y = top + 12 + row * _ROW
        canvas.panel(left + 8, y - 4, 8, 8, colour, outline=1.5)
        canvas.text(name, left + 20, y, 10, WHITE)
    for row, (name, figure) in enumerate(figures):
        y = top + 12 + row * _ROW
        canvas.text(name, left + 86, y, 10, GREY)
        canvas.text(str(figure), right - 7, y, 10, WHITE, "right")
