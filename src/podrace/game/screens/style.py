"""How every menu looks."""

import math
from collections.abc import Sequence

import moderngl
from pygame import FRect

from podrace.game.hud.canvas import AMBER, GREY, ITALIC, WHITE, Canvas, Colour, faded, text_width
from podrace.game.scene.camera import Viewport
from podrace.game.screens.menu import Cursor, Item, ItemArea

LEAST_AREA = (960, 540)
MARGIN = 48
LIST_WIDTH = 420
LIST_TOP = 120
ROW_HEIGHT = 33
FOOTER_HEIGHT = 78
CARD_WIDTH = LEAST_AREA[0] - 3 * MARGIN - LIST_WIDTH

INK: Colour = (0.035, 0.025, 0.035, 1.0)
RUST: Colour = (0.96, 0.42, 0.09, 1.0)
DIM: Colour = (0.55, 0.55, 0.6, 1.0)

WIDE = LEAST_AREA[0] - 2 * MARGIN
TABLE_TOP, TABLE_ROW = 136, 29

_VALUE_WIDTH = 210
_CLOSE_ROW = 30


def part_of(canvas: Canvas, x: float, y: float, width: float, height: float) -> Viewport:
    """The pixels of an area that is given in a menu's units."""
    scale, whole = canvas.scale, canvas.viewport
    left, bottom = round(x * scale), whole.height - round((y + height) * scale)
    return Viewport(left, bottom, max(round(width * scale), 1), max(round(height * scale), 1))


def shade_left(canvas: Canvas) -> None:
    """Darkens the backdrop where a list stands."""
    # On a whole pixel, where the two parts join without a seam.
    edge = round((MARGIN + LIST_WIDTH - 30) * canvas.scale) / canvas.scale
    canvas.panel(-2, -2, edge + 2, canvas.height + 4, faded(INK, 0.9), right=faded(INK, 0.74))
    canvas.panel(edge, -2, 220, canvas.height + 4, faded(INK, 0.74), right=faded(INK, 0))


def veil(canvas: Canvas, top: float, bottom: float) -> None:
    """Darkens the whole screen, between two opacities."""
    width, height = canvas.width + 4, canvas.height + 4
    canvas.panel(-2, -2, width, height, faded(INK, top), bottom=faded(INK, bottom))


def heading(canvas: Canvas, text: str, note: str = "", left: float = MARGIN) -> None:
    canvas.text(note.upper(), left, 42, 13, AMBER, fit=LIST_WIDTH)
    canvas.text(text.upper(), left + 2, 74, 38, slant=ITALIC, fit=LIST_WIDTH)
    canvas.panel(left, 102, LIST_WIDTH, 2, RUST, right=faded(RUST, 0))


def card(canvas: Canvas, top: float, height: float, padding: float = 20) -> tuple[float, float]:
    """A panel at the right of the screen. Returns the left edge and the width of its contents."""
    left = canvas.width - MARGIN - CARD_WIDTH
    canvas.panel(left, top, CARD_WIDTH, height, faded(INK, 0.9), radius=8)
    canvas.panel(left, top, CARD_WIDTH, height, faded(WHITE, 0.12), radius=8, outline=1)
    return left + padding, CARD_WIDTH - 2 * padding


def picture(
    canvas: Canvas, image: moderngl.Texture, x: float, y: float, width: float, height: float
) -> None:
    """As large as fits in the middle of the area."""
    scale = min(width / image.width, height / image.height)
    across, down = image.width * scale, image.height * scale
    canvas.image(image, x + (width - across) / 2, y + (height - down) / 2, across, down)


def table_row(
    canvas: Canvas, left: float, row: int, width: float, own: bool
) -> tuple[float, Colour]:
    """A numbered stripe, lit for a player's. Returns its middle, and the ink to write on it in."""
    y = TABLE_TOP + (row + 0.5) * TABLE_ROW
    ink, paper = (INK, AMBER) if own else (WHITE, faded(WHITE, 0.08))
    canvas.panel(left, y - TABLE_ROW / 2 + 1, width, TABLE_ROW - 2, paper, radius=3)
    canvas.text(str(row + 1), left + 22, y, 19, ink, "centre", slant=ITALIC)
    return y, ink


def bar(canvas: Canvas, x: float, y: float, width: float, share: float, colour: Colour) -> None:
    canvas.panel(x, y - 4, width, 8, faded(colour, 0.22), slant=ITALIC)
    canvas.panel(x, y - 4, width * min(max(share, 0), 1), 8, colour, slant=ITALIC)


def paragraph(
    canvas: Canvas, text: str, x: float, y: float, width: float, colour: Colour = GREY
) -> None:
    for number, line in enumerate(wrapped(text, 15, width)):
        canvas.text(line, x, y + 21 * number, 15, colour, fit=width)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def wrapped(text: str, size: float, width: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def footer(canvas: Canvas, help: str, hints: Sequence[tuple[str, str]]) -> None:
    """What the chosen item is for, over which buttons do what."""
    width = canvas.width - 2 * MARGIN
    canvas.text(help, MARGIN, canvas.height - 60, 14, GREY, shadow=True, fit=width)
    button_hints(canvas, hints, MARGIN, canvas.height - 30)


def button_hints(canvas: Canvas, hints: Sequence[tuple[str, str]], x: float, y: float) -> None:
    for button, meaning in hints:
        width = max(text_width(button, 11) + 14, 22)
        canvas.panel(x, y - 10, width, 20, faded(WHITE, 0.86), radius=5)
        canvas.text(button, x + width / 2, y, 11, INK, "centre")
        x += width + canvas.text(meaning, x + width + 7, y, 13, WHITE, shadow=True) + 28


def item_list(canvas: Canvas, items: Sequence[Item], cursor: Cursor, top: float) -> list[ItemArea]:
    """Its rows close up a little, if that saves scrolling."""
    space = canvas.height - FOOTER_HEIGHT - top
    pitch = _CLOSE_ROW if _CLOSE_ROW <= space / len(items) < ROW_HEIGHT else ROW_HEIGHT
    room = max(int(space / pitch), 1)
    shown = cursor.scroll(len(items), room)
    areas = [
        item_row(canvas, items[row], row, cursor, MARGIN, top + (line + 0.5) * pitch, LIST_WIDTH)
        for line, row in enumerate(shown)
    ]
    if len(shown) < len(items):
        x, height = MARGIN + LIST_WIDTH + 14, room * ROW_HEIGHT
        thumb = max(height * room / len(items), 16)
        travelled = (height - thumb) * shown.start / (len(items) - room)
        canvas.panel(x, top, 4, height, faded(WHITE, 0.15), radius=2)
        canvas.panel(x, top + travelled, 4, thumb, AMBER, radius=2)
    return areas


def item_row(
    canvas: Canvas, item: Item, row: int, cursor: Cursor, left: float, y: float, width: float
) -> ItemArea:
    """`y` is its middle."""
    chosen = row == cursor.row
    if chosen:
        canvas.panel(left - 6, y - 15, width + 6, 30, AMBER, slant=ITALIC, right=RUST)
    ink = INK if chosen else DIM if item.dimmed else WHITE
    value_ink = INK if chosen else DIM if item.dimmed else AMBER
    room = width - 30 - (min(text_width(item.value, 17) + 44, _VALUE_WIDTH) if item.value else 0)
    canvas.text(item.label.upper(), left + 10, y, 18, ink, slant=ITALIC, fit=room)
    right = left + width - 30
    if item.bar is None:
        taken = canvas.text(item.value, right, y, 17, value_ink, "right", fit=_VALUE_WIDTH - 20)
    else:
        taken = 156
        canvas.text(item.value, right, y, 17, value_ink, "right")
        bar(canvas, right - taken, y, taken - 40, item.bar, value_ink)
    arrows = (right - taken - 14, right + 14) if item.step else None
    if chosen and arrows:
        canvas.arrow(arrows[0], y, 10, math.pi, INK)
        canvas.arrow(arrows[1], y, 10, 0, INK)
    return ItemArea(row, FRect(left, y - ROW_HEIGHT / 2, width, ROW_HEIGHT), arrows)
