"""Pages that ask for one thing: a line of text, a file or a folder."""

import os
import string
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pygame

from podrace.files.usual_places import drives
from podrace.game.bindings import menu_buttons
from podrace.game.devices import Press
from podrace.game.hud.canvas import AMBER, WHITE, Canvas, faded
from podrace.game.screens import style
from podrace.game.screens.menu import Command, Cursor, Item
from podrace.game.screens.screen import Flow, Page, Ui
from podrace.game.sound.cues import Effect
from podrace.support.errors import printable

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


class FilesPage(Page[Path]):
    """With `suffixes` it finishes with such a file, and without them with a folder.

    Whatever is dropped on the window finishes it too. It opens at `folder`, or else at home.
    """

    def __init__(
        self, ui: Ui, name: str, folder: Path | None = None, suffixes: tuple[str, ...] = ()
    ) -> None:
        super().__init__(ui)
        self.name, self._suffixes = name, suffixes
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 (which would raise)
        self._enter(folder if folder and folder.is_dir() else home)

    def take_dropped(self, path: Path) -> None:
        self.finish(path)

    def _enter(self, folder: Path) -> None:
        folders, files = [], []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if entry.is_dir() and not entry.name.startswith("."):
                        folders.append(entry.name)
                    elif entry.name.lower().endswith(self._suffixes):
                        files.append(entry.name)
        self.folder, self.note, self.cursor = folder, folder.name or str(folder), Cursor()
        where = "In" if files or not self._suffixes else f"No {' or '.join(self._suffixes)} file in"
        help = f"{where} {printable(str(folder))}. You can also drop one on this window."
        items = [] if self._suffixes else [self.answer("Use this folder", folder, help)]
        items += [self.answer(printable(name), folder / name, help) for name in _in_order(files)]
        ways = [
            ("Up a folder", "", folder.parent),
            *((str(each), "Drive", each) for each in drives() if folder.parent == folder != each),
            *((name, "Folder", folder / name) for name in _in_order(folders)),
        ]
        self.fixed_items = items + [
            Item(printable(name), kind, partial(self._enter, path), help=help)
            for name, kind, path in ways
        ]


def _in_order(names: list[str]) -> list[str]:
    return sorted(names, key=str.casefold)
