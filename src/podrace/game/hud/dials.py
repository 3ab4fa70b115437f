"""The car's own instruments: speed, and damage."""

import math

from podrace.game.hud.canvas import ITALIC, Canvas
from podrace.game.hud.colours import AMBER, GLASS, GREEN, GREY, RED, WHITE, Colour, faded
from podrace.support.records import Floats

RADIUS = 60.0
DAMAGE_SIZE = (46.0, 72.0)
_KILOMETRES_AN_HOUR = 3.6  # taking a unit as a metre
_FULL_SCALE = 100.0  # units a second
_TICKS = 30
_SWEEP = math.radians(250)
_UNLIT = faded(WHITE, 0.2)


def draw_speed(canvas: Canvas, x: float, y: float, speed: float) -> None:
    """About its centre."""
    canvas.disc(x, y, RADIUS, GLASS)
    canvas.disc(x, y, RADIUS, _UNLIT, outline=1.2)
    lit = abs(speed) / _FULL_SCALE * _TICKS
    for tick in range(_TICKS):
        share = tick / (_TICKS - 1)
        across, up = math.sin((share - 0.5) * _SWEEP), math.cos((share - 0.5) * _SWEEP)
        inner, outer = RADIUS - 12 - 4 * share, RADIUS - 7
        ends = (x + across * inner, y - up * inner), (x + across * outer, y - up * outer)
        canvas.line(ends, 4, _along((WHITE, AMBER, RED), share) if tick + 0.5 < lit else _UNLIT)
    shown = str(min(round(abs(speed) * _KILOMETRES_AN_HOUR), 999))
    canvas.text(shown, x, y, 35, WHITE, "centre", slant=ITALIC)
    canvas.text("km/h", x, y + 25, 11, GREY, "centre")
    if speed < -0.5:
        canvas.text("R", x, y + 43, 15, AMBER, "centre")


def draw_damage(canvas: Canvas, x: float, y: float, damage: Floats) -> None:
    """The car from above, nose up, in its six parts."""
    width, height = DAMAGE_SIZE
    canvas.panel(x, y, width, height, GLASS, radius=8)
    for across in (4, width - 9):
        for down in (14, height - 26):
            canvas.panel(x + across, y + down, 5, 13, faded(WHITE, 0.45), radius=2)
    for part, harm in enumerate(damage.tolist()):
        row, side = divmod(part, 2)
        colour = faded(_along((GREEN, AMBER, RED), harm), 0.6 + 0.4 * min(harm * 5, 1))
        canvas.panel(x + 11 + side * 12.7, y + 8 + row * 19, 11.3, 17.6, colour, radius=3)


def _along(stops: tuple[Colour, Colour, Colour], share: float) -> Colour:
    share = min(max(share, 0), 1) * 2
    a, b, t = (*stops[:2], share) if share < 1 else (*stops[1:], share - 1)
    return a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t, 1.0
