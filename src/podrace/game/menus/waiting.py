"""Waits until another screen is ready, and says what for."""

import logging
import math
from typing import TYPE_CHECKING

from podrace.game.commands import Command
from podrace.game.hud.canvas import AMBER, GREY, ITALIC, WHITE, faded
from podrace.game.menus import style
from podrace.game.scene.camera import Viewport
from podrace.game.screen import Screen
from podrace.support.errors import InputError

if TYPE_CHECKING:
    from podrace.game.app import App

_COMPILING = "First run: compiling the engine for this machine. It takes under a minute, just once."
_QUIET_SECONDS = 0.3  # a short wait shows nothing, so that a restart does not flash
_STRIPES = 12

log = logging.getLogger(__name__)


class WaitingScreen(Screen):
    """What cannot be loaded is reported, or if the command line `demanded` it, ends the program."""

    def __init__(self, app: "App", note: str, name: str, demanded: bool = False) -> None:
        super().__init__(app)
        self._note, self._name, self._demanded = note, name, demanded
        self._seconds = 0.0

    @property
    def title(self) -> str:
        return "Compiling" if self.app.warm_up.compiling else "Loading"

    def awaited(self) -> Screen | None:
        """Asked each frame, until it gives the screen that takes this one's place."""
        raise NotImplementedError

    def obey(self, command: Command) -> None:
        if command == Command.BACK:
            self.app.pop()

    def update(self, seconds: float) -> None:
        self._seconds += seconds
        try:
            if screen := self.awaited():
                self.app.pop()
                self.app.push(screen)
        except InputError as error:
            if self._demanded:
                raise
            self.app.pop()
            log.warning("%s", error)

    def draw(self, viewport: Viewport) -> None:
        canvas = self.app.canvas
        opacity = min(max((self._seconds - _QUIET_SECONDS) * 4, 0), 1)
        canvas.begin(viewport, style.LEAST_AREA)
        x, y, name = canvas.width / 2, canvas.height / 2, self._name.upper()
        canvas.text(self._note.upper(), x, y - 76, 14, faded(AMBER, opacity), "centre")
        canvas.text(name, x, y - 34, 54, faded(WHITE, opacity), "centre", slant=ITALIC, fit=800)
        for stripe in range(_STRIPES):
            glow = 0.2 + 0.8 * max(math.sin(self._seconds * 4 - stripe * 0.45), 0) ** 2
            left = x + (stripe - _STRIPES / 2) * 26
            canvas.panel(left, y + 14, 20, 10, faded(style.RUST, glow * opacity), slant=2 * ITALIC)
        words = _COMPILING if self.app.warm_up.compiling else "Loading"
        canvas.text(words, x, y + 56, 15, faded(GREY, opacity), "centre")
        canvas.end()
