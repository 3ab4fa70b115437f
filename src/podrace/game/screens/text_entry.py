"""A line of text, typed or spelt out with a gamepad."""

import string
import time

import pygame

from podrace.game.bindings import menu_buttons
from podrace.game.devices import Press
from podrace.game.hud.canvas import AMBER, WHITE, Canvas, faded
from podrace.game.screens import style
from podrace.game.screens.menu import Command, Item
from podrace.game.screens.screen import Flow, Page, Ui
from podrace.game.sound.cues import Effect

_COMMAND_KEYS = pygame.KMOD_CTRL | pygame.KMOD_META
_PAD_LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits + " -.:"


class TextPage(Page[str]):
    """What it begins with is selected, so that typing replaces it."""

    def __init__(self, ui: Ui, name: str, text: str, longest: int = 16, help: str = "") -> None:
        super().__init__(ui)
        self.name, self.text, self._longest, self._help = name, text, longest, help
        self._selected = bool(text)

    def show(self) -> Flow[str | None]:
        pygame.key.start_text_input()
        return super().show()

    def leave(self) -> None:
        pygame.key.stop_text_input()

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.TEXTINPUT:
            self._add(event.text)
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_BACKSPACE:
            self._delete()
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_v and event.mod & _COMMAND_KEYS:
            self._add(pygame.scrap.get_text())

    def obey(self, command: Command) -> None:
        """Space and W A S D are letters here."""
        devices = self.ui.devices
        if command == Command.BACK:
            self.finish()
        elif command == Command.ACCEPT and Press("SPACE") not in devices.presses:
            self.ui.sound.play(Effect.ACCEPT)
            self.finish(self.text.strip())
        elif devices.latest_pad:
            self._spell(command)

    def draw_list(self, canvas: Canvas, items: list[Item]) -> None:
        pad = self.ui.devices.latest_pad
        left, y = style.MARGIN, style.LIST_TOP + 40
        canvas.panel(left, y - 26, style.LIST_WIDTH, 52, style.INK, radius=6)
        canvas.panel(left, y - 26, style.LIST_WIDTH, 52, AMBER, radius=6, outline=1.5)
        width = canvas.text(self.text, left + 16, y, 26, WHITE, fit=style.LIST_WIDTH - 36)
        if self._selected:
            canvas.panel(left + 13, y - 17, width + 6, 34, faded(AMBER, 0.3), radius=3)
        elif time.monotonic() % 1 < 0.6:
            canvas.panel(left + 18 + width, y - 14, 2, 28, AMBER)
        accept, back = menu_buttons(pad)
        hints = [("Up / Down", "Letter"), ("Right", "Add"), ("Left", "Delete")] if pad else []
        style.footer(canvas, self._help, [*hints, (accept, "Done"), (back, "Cancel")])

    def _add(self, typed: str) -> None:
        kept = "" if self._selected else self.text
        self.text = (kept + "".join(filter(str.isprintable, typed)))[: self._longest]
        self._selected = False

    def _delete(self) -> None:
        self.text, self._selected = "" if self._selected else self.text[:-1], False

    def _spell(self, command: Command) -> None:
        self.ui.sound.play(Effect.MOVE)
        if command == Command.LEFT:
            self._delete()
        elif command == Command.RIGHT or self._selected or not self.text:
            self._add("a" if self.text[-1:].isalpha() and not self._selected else "A")
        else:
            place = _PAD_LETTERS.find(self.text[-1]) + (1 if command == Command.DOWN else -1)
            self.text = self.text[:-1] + _PAD_LETTERS[place % len(_PAD_LETTERS)]
