"""What the display says across the middle of the screen. Each is centred on `x`."""

import math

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
from podrace.game.hud.readings import COUNTDOWN_FROM, SPLIT_SECONDS, Split
from podrace.rules.clock import format_gap, format_time
from podrace.support.fixed import ONE

_SIGN_RED: Colour = (0.85, 0.08, 0.06, 0.92)
_DARK_LAMP: Colour = (0.2, 0.2, 0.22, 1.0)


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
    half = max(text_width(words, 22), text_width(detail, 14)) / 2 + 22
    canvas.panel(x - half, y - 18, 2 * half, 36, faded(colour, 0.94), radius=4, slant=ITALIC)
    canvas.text(words, x, y, 22, BLACK, "centre", slant=ITALIC)
    if detail:
        canvas.panel(x - half - 6, y + 20, 2 * half, 24, faded(GLASS, 1.3), radius=4, slant=ITALIC)
        canvas.text(detail, x - 6, y + 32, 14, WHITE, "centre")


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
