"""The mouse, as menu commands."""

from collections.abc import Sequence
from typing import NamedTuple

import pygame

from podrace.game.commands import Command
from podrace.game.menus.menu import Cursor

_ARROW_REACH = 22


class Target(NamedTuple):
    """Where an item was drawn, in canvas units."""

    row: int
    area: pygame.FRect
    arrows: tuple[float, float] | None  # where across its left and right ones stand


def pointed(
    event: pygame.Event, targets: Sequence[Target], cursor: Cursor, units_a_point: float
) -> Command | None:
    """Moves the cursor to what the mouse is over, and returns what a click or the wheel asks."""
    if event.type == pygame.MOUSEWHEEL and event.y:
        return Command.UP if event.y > 0 else Command.DOWN
    button = event.button if event.type == pygame.MOUSEBUTTONDOWN else None
    if button == pygame.BUTTON_RIGHT:
        return Command.BACK
    if event.type != pygame.MOUSEMOTION and button != pygame.BUTTON_LEFT:
        return None
    x, y = (along * units_a_point for along in event.pos)
    target = next((target for target in targets if target.area.collidepoint(x, y)), None)
    if target is None:
        return None
    cursor.row = target.row
    if button is None:
        return None
    for command, arrow in zip((Command.LEFT, Command.RIGHT), target.arrows or (), strict=False):
        if abs(x - arrow) < _ARROW_REACH:
            return command
    return Command.ACCEPT
