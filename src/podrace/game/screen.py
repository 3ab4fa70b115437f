"""One thing that the window can show."""

from typing import TYPE_CHECKING

import pygame

from podrace.game.bindings import SOLO
from podrace.game.commands import Command
from podrace.game.scene.camera import Viewport

if TYPE_CHECKING:
    from podrace.game.app import App


class Screen:
    """Screens stand in a stack. Only the top one is given input, updated and drawn."""

    first_seat = SOLO  # whose controls a menu over it shows first

    def __init__(self, app: "App") -> None:
        self.app = app

    @property
    def title(self) -> str:
        """For the window's title bar."""
        raise NotImplementedError

    def obey(self, command: Command) -> None:
        pass

    def handle(self, event: pygame.Event) -> None:
        """Takes each event as it comes, for what commands do not cover: the mouse, above all."""

    def update(self, seconds: float) -> None:
        pass

    def draw(self, viewport: Viewport) -> None:
        raise NotImplementedError

    def leave(self) -> None:
        """It has been taken off the stack, or the game is ending."""
