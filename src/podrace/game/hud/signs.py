"""What the race display says across the middle of the screen. Each sign is centred on `x`."""

import math
from collections.abc import Sequence

from podrace.game.hud import readings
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
from podrace.game.hud.readings import COUNTDOWN_FROM, PANEL_WIDTH, Moment, Split, ordinal
from podrace.rules.clock import format_gap, format_time
from podrace.support.fixed import ONE
from podrace.track.course import Paths

MARGIN = 16.0
_SIGN_RED: Colour = (0.85, 0.08, 0.06, 0.92)
_DARK_LAMP: Colour = (0.2, 0.2, 0.22, 1.0)
_FINAL_LAP_SECONDS = 2.5


def draw_signs(
    canvas: Canvas, moment: Moment, car: int, names: Sequence[str], paths: Paths
) -> None:
    seconds, state = moment.seconds, moment.state(car)
    x, y = canvas.width / 2, max(canvas.height * 0.28, 132)
    if state.eliminated:
        detail = f"{ordinal(state.place)} place, on lap {state.eliminated}"
        _draw_notice(canvas, x, y, "ELIMINATED", RED, detail)
        return
    split = readings.recent_split(moment, car)
    gate = readings.missed_gate(state, len(paths.legs) - 1)
    should_turn = True
    # Those that stay for long go at the top, which leaves the road clear.
    if gate is not None and not state.finished:
        words = "CHECKPOINT MISSED" if gate else "LAP LINE MISSED"
        way = readings.way_to_missed_gate(state, gate, paths)
        _draw_notice(canvas, x, MARGIN + 18, words, detail=way)
        should_turn = readings.is_before_gate(state, gate, paths)
    elif split:
        _draw_split(canvas, x, MARGIN, split, seconds)
    elif seconds >= 1 and moment.next_out == car:
        _draw_notice(canvas, x, MARGIN + 18, "LAST PLACE", RED, "The last car on this lap is out")
    if seconds < 1:
        _draw_start_lights(canvas, x, MARGIN + 34, seconds)
    if word := readings.countdown(seconds):
        _draw_countdown(canvas, x, y + 10, *word)
    if state.finished:
        words = f"{ordinal(state.place).upper()} PLACE" if len(moment.order) > 1 else "FINISHED"
        _draw_finish(canvas, x, y + 16, words, state.total)
        return
    if glow := readings.wrong_way_glow(state):
        _draw_wrong_way(canvas, x, y, glow, should_turn)
        y += 56
    if (loser := readings.just_out(moment)) is not None:
        _draw_notice(canvas, x, y, f"{names[loser].upper()} IS OUT", WHITE)
    elif moment.bodies["repairing"].item(car):
        _draw_notice(canvas, x, y, "REPAIRING", GREEN)
    elif (
        split
        and (split.lap + 1, split.checkpoint) == (moment.race.laps, 0)
        and seconds - split.stamp / ONE < _FINAL_LAP_SECONDS
    ):
        _draw_notice(canvas, x, y, "FINAL LAP", WHITE)


def _draw_start_lights(canvas: Canvas, x: float, y: float, seconds: float) -> None:
    opacity = min((1 - seconds) * 3, 1)
    canvas.panel(x - 76, y - 26, 152, 52, faded(GLASS, 1.3 * opacity), radius=26)
    for lamp in range(COUNTDOWN_FROM):
        lit = seconds >= lamp - COUNTDOWN_FROM
        colour = GREEN if seconds >= 0 else RED if lit else _DARK_LAMP
        canvas.disc(x + (lamp - 1) * 48, y, 21, faded(colour, 0.3 * opacity))
        canvas.disc(x + (lamp - 1) * 48, y, 17, faded(colour, opacity))


def _draw_countdown(canvas: Canvas, x: float, y: float, word: str, age: float) -> None:
    size = 96 + 40 * max(1 - age * 6, 0) ** 2
    colour = faded(GREEN if word == "GO" else WHITE, min((1 - age) * 4, 1))
    canvas.text(word, x, y, size, colour, "centre", slant=ITALIC, shadow=True)


def _draw_wrong_way(canvas: Canvas, x: float, y: float, glow: float, should_turn: bool) -> None:
    """The sign follows the bit (F9), but its arrow must not turn a car from a missed gate."""
    canvas.panel(x - 150, y - 30, 300, 60, faded(_SIGN_RED, 0.45 + 0.55 * glow), radius=8)
    canvas.panel(x - 146, y - 26, 292, 52, faded(WHITE, glow), radius=5, outline=2)
    canvas.text("WRONG WAY", x + 22 * should_turn, y, 32, WHITE, "centre", slant=ITALIC)
    if not should_turn:
        return
    bend = [
        (x - 115 + 9 * math.cos(step * math.pi / 6), y - 5 - 9 * math.sin(step * math.pi / 6))
        for step in range(7)
    ]
    canvas.line([(x - 106, y + 13), *bend, (x - 124, y + 3)], 5, WHITE)
    canvas.arrow(x - 124, y + 10, 16, math.pi / 2, WHITE)


def _draw_notice(
    canvas: Canvas, x: float, y: float, words: str, colour: Colour = AMBER, detail: str = ""
) -> None:
    room = canvas.width - 2 * (PANEL_WIDTH + MARGIN) - 44  # between the panels
    half = min(max(text_width(words, 22), text_width(detail, 14)), room) / 2 + 14
    canvas.panel(x - half, y - 18, 2 * half, 36, faded(colour, 0.94), radius=4, slant=ITALIC)
    canvas.text(words, x, y, 22, BLACK, "centre", slant=ITALIC, fit=room)
    if detail:
        canvas.panel(x - half - 6, y + 20, 2 * half, 24, faded(GLASS, 1.3), radius=4, slant=ITALIC)
        canvas.text(detail, x - 6, y + 32, 14, WHITE, "centre", fit=room + 20)


def _draw_finish(canvas: Canvas, x: float, y: float, words: str, total: int) -> None:
    canvas.panel(x - 130, y - 42, 260, 84, GLASS, radius=5)
    for square in range(26):
        for edge in (y - 42, y + 22):
            canvas.panel(x - 130 + square * 10, edge + square % 2 * 10, 10, 10, faded(WHITE, 0.85))
    canvas.text(words, x, y, 30, AMBER, "centre", slant=ITALIC, fit=240)
    canvas.text(format_time(total), x, y + 60, 24, WHITE, "centre", shadow=True)


def _draw_split(canvas: Canvas, x: float, y: float, split: Split, seconds: float) -> None:
    """`y` is its top."""
    opacity = min(max((readings.SPLIT_SECONDS - seconds + split.stamp / ONE) * 3, 0), 1)
    title = f"CHECKPOINT {split.checkpoint}" if split.checkpoint else f"LAP {split.lap}"
    canvas.panel(x - 70, y, 140, 52, faded(GLASS, opacity), radius=5)
    canvas.text(title, x, y + 12, 10, faded(GREY, opacity), "centre")
    canvas.text(format_time(split.time), x, y + 34, 26, faded(WHITE, opacity), "centre", fit=128)
    if split.compared_with is not None:
        colour = RED if split.stamp > split.compared_with else GREEN
        gap = format_gap(split.stamp, split.compared_with)
        canvas.panel(x - 48, y + 55, 96, 24, faded(colour, 0.92 * opacity), radius=4)
        canvas.text(gap, x, y + 67, 17, faded(BLACK, opacity), "centre", fit=88)
